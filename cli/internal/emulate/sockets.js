// Keeps WebSockets to the allowed hosts. Chrome's interception and network rules both let a handshake through.

/** @param {string[]} hosts each is a host, or "*." and a host for it and all below it */
export function limitSockets(hosts) {
  if (typeof document === "undefined") {
    limitWorker(hosts);
    return;
  }
  const named = hosts.flatMap((host) => [host, host.replace("*.", "")]).filter((host) => !host.startsWith("["));
  const meta = document.createElement("meta");
  meta.httpEquiv = "Content-Security-Policy";
  meta.content = `connect-src http: https: data: blob: ${named.map((host) => `ws://${host}:* ws://${host}.:*`).join(" ")}`;
  // The policy counts only inside a head, and stays when its element has gone.
  const head = document.createElement("head");
  head.append(meta);
  (document.documentElement ?? document).append(head);
  head.remove();
}

/** A worker from the network takes no policy from its page. @param {string[]} hosts */
function limitWorker(hosts) {
  /** @param {string} host */
  const allows = (host) => hosts.some((own) => own === host || (own[0] === "*" && `.${host}`.endsWith(own.slice(1))));
  const scope = /** @type {any} */ (globalThis);
  for (const name of ["WebSocket", "WebSocketStream"].filter((name) => scope[name])) {
    scope[name] = new Proxy(scope[name], {
      construct(target, [url, ...rest], made) {
        const allowed = allows(new URL(url, location.href).hostname.replace(/\.$/, ""));
        // Chrome refuses port 1 without a connection, so the socket fails as any other would.
        return Reflect.construct(target, [allowed ? url : "wss://localhost:1", ...rest], made);
      },
    });
  }
}
