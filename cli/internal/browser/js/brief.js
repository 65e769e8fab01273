// Prints a logged object as a console would, in few bytes. It runs in the page's own
// world, and calls no getter, so that looking changes nothing.

/** @param {unknown} logged */
export function brief(logged) {
  let left = 60;
  /** @type {unknown[]} */
  const path = [];

  /** @param {any} value @returns {string} */
  const print = (value) => {
    left--;
    if (typeof value === "string") return JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}…` : value);
    if (typeof value === "function") return `ƒ ${value.name}`;
    if (value === null || typeof value !== "object" || value instanceof Error || value instanceof RegExp)
      return String(value);
    if (value instanceof Date) return value.toJSON();
    if (value instanceof Node) return `<${value.nodeName.toLowerCase()}>`;
    if (path.includes(value)) return "[circular]";
    if (path.length > 4 || value === globalThis) return "{…}";
    path.push(value);
    const parts = [];
    const isList = Array.isArray(value) || value instanceof Set;
    for (const member of isList || value instanceof Map ? value : Object.keys(value)) {
      if (left < 0) {
        parts.push("…");
        break;
      }
      if (isList) parts.push(print(member));
      else if (value instanceof Map) parts.push(`${print(member[0])} => ${print(member[1])}`);
      else parts.push(`${member}: ${print(Object.getOwnPropertyDescriptor(value, member)?.value)}`);
    }
    path.pop();
    return isList ? `[${parts.join(", ")}]` : `{${parts.join(", ")}}`;
  };
  return print(logged);
}
