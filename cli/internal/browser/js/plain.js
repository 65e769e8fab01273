// Turns the result of an eval into JSON data. It runs in the page's own world,
// where built-ins may be replaced, so it leans on syntax and few of them.

/**
 * @param {unknown} result
 */
export async function plain(result) {
  const mostDepth = 60;
  /** @type {unknown[]} */
  const path = [];

  /** @param {Node} node */
  const markup = (node) => {
    if (node.nodeType !== 1) return `${node.nodeName} ${node.nodeValue ?? ""}`.trim();
    const el = /** @type {Element} */ (node);
    let tag = `<${el.localName}`;
    for (let i = 0; i < el.attributes.length; i++)
      tag += ` ${el.attributes[i].name}="${el.attributes[i].value.slice(0, 80)}"`;
    const text = el.textContent.replace(/\s+/g, " ").trim();
    return text ? `${tag}>${text.length > 80 ? `${text.slice(0, 80)}…` : text}</${el.localName}>` : `${tag}>`;
  };

  /** @param {any} value @param {string} type @returns {unknown} */
  const members = (value, type) => {
    /** @type {unknown[]} */
    const list = [];
    /** @type {Record<string, unknown>} */
    const record = { __proto__: null };
    if (/^(Map|Headers|URLSearchParams|FormData)$/.test(type)) {
      let named = true;
      for (const [key, member] of value) {
        named &&= typeof key === "string" && !(key in record);
        list[list.length] = [convert(key), convert(member)];
        if (named) record[key] = convert(member);
      }
      return named ? record : list;
    }
    if (typeof value[Symbol.iterator] === "function") {
      for (const member of value) if (list.push(convert(member)) > 1e6) break;
      return list;
    }
    if (typeof value.toJSON === "function") return convert(value.toJSON());
    for (const key in value) {
      try {
        if (typeof value[key] !== "function" || Object.hasOwn(value, key)) record[key] = convert(value[key]);
      } catch (error) {
        record[key] = `[threw ${error}]`;
      }
    }
    return record;
  };

  /** @param {any} value @returns {unknown} */
  const convert = (value) => {
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "number") return value * 0 === 0 ? value : `${value}`;
    if (typeof value === "symbol") return value.toString();
    if (typeof value === "function") return `[function ${value.name}]`;
    if (value === null || typeof value !== "object") return value;
    const type = {}.toString.call(value).slice(8, -1);
    if (type === "Window" || type === "Promise") return `[${type}]`;
    if (type === "RegExp" || type === "Error" || type === "DOMException") return `${value}`;
    if (type !== "Object" && typeof value.nodeType === "number") return markup(value);
    if (path.includes(value)) return "[circular]";
    if (path.length > mostDepth) return "[too deep]";
    path.push(value);
    try {
      return members(value, type);
    } finally {
      path.pop();
    }
  };

  const value = await result;
  // Chrome prints a bare NaN or BigInt better than a string would.
  return typeof value === "number" || typeof value === "bigint" ? value : convert(value);
}
