// Calls chrome-use mcp through the official client. Each argument is "list", or JSON: [tool, arguments, cancel after ms].
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [flags, ...calls] = process.argv.slice(2);
const client = new Client({ name: "golden", version: "1" });
const args = ["mcp", ...flags.split(" ").filter(Boolean)];
await client.connect(new StdioClientTransport({ command: "chrome-use", args, env: process.env }));
const results = [];
for (const call of calls) {
  if (call === "list") {
    const list = await client.listTools();
    results.push({ ...list, small: Buffer.byteLength(JSON.stringify(list)) < 8000 });
    continue;
  }
  const [name, input, cancelAfter] = JSON.parse(call);
  const signal = cancelAfter && AbortSignal.timeout(cancelAfter);
  const result = client.callTool({ name, arguments: input }, undefined, { signal, timeout: 20000 });
  results.push(await result.catch((error) => ({ threw: signal?.aborted ? "cancelled" : error.message })));
}
await client.close();
console.log(JSON.stringify(results));
