// One line of a snapshot, and its form on the wire. refs/node.go reads it.
import { focused } from "./dom.js";
import { hintOf } from "./hints.js";
import { register } from "./identity.js";
import { nameOf } from "./names.js";
import { groupRoles, roleOf, widgetRoles } from "./roles.js";
import { stateOf } from "./states.js";
import { table } from "./table.js";
import { quote } from "./text.js";

/**
 * @typedef {object} Item
 * @property {Element} el for text, the element that holds it
 * @property {string} role
 * @property {string} kind the role as printed; empty for text
 * @property {string} caption the name that identifies the element
 * @property {boolean} byContent
 * @property {string} name the name or text as printed
 * @property {string} state
 * @property {string} flags letters that refs/node.go explains
 * @property {Item[]} children
 * @property {number} id 0 for a line with no ref
 * @property {import("./rows.js").Row | null} row
 * @property {string} context the row's label, if it is to be printed
 * @property {number} unit a number shared by the lines of one row or item
 */

/**
 * @param {Element} el
 * @param {string} kind
 * @param {string} name
 * @param {string} flags
 * @returns {Item}
 */
export const plainItem = (el, kind, name, flags) => ({
  el,
  role: "",
  kind,
  caption: name,
  byContent: false,
  name,
  state: "",
  flags,
  children: [],
  id: 0,
  row: null,
  context: "",
  unit: 0,
});

/**
 * @param {Element} el
 * @param {string} role
 * @param {string} kind
 * @param {string} flags
 * @param {boolean} [byContent]
 */
export function elementItem(el, role, kind, flags, byContent = false) {
  const item = plainItem(el, kind, nameOf(el, role, byContent), flags);
  item.role = role;
  item.byContent = byContent;
  if (flags.includes("c")) item.state = stateOf(el, role, item.name);
  // Icon fonts draw with private-use characters, and a lone symbol says little more.
  if (flags !== "g" && !/[^\p{Co}\s]/u.test(item.name)) {
    const hint = hintOf(el, flags.includes("c") && kind !== "textbox");
    if (hint) item.state = `hint=${quote(hint)} ${item.state}`.trim();
  }
  return item;
}

/**
 * @param {Item} item
 * @param {number} depth
 * @param {Element | null} active
 * @param {boolean} [urls]
 */
export function encode(item, depth, active, urls) {
  const flags = item.id && item.el === active && item.flags.includes("c") ? `${item.flags}o` : item.flags;
  const url = urls && item.id && item.el instanceof HTMLAnchorElement ? quote(item.el.href) : "";
  const context = item.context && quote(item.context);
  return `${depth}\t${item.id}\t${flags}\t${item.kind}\t${quote(item.name)}\t${item.state}\t${context}\t${url}\t${item.unit}`;
}

/**
 * Lines for elements that a selector or an error picked out.
 * @param {Element[]} elements
 */
export function linesFor(elements) {
  const items = elements.map((el) => {
    const role = roleOf(el);
    const known = table.byElement.get(el);
    const holdsOthers = groupRoles.has(role) || el.matches("html, body, iframe");
    const byContent = known?.shown.byContent ?? (!widgetRoles.has(role) && !holdsOthers);
    return elementItem(el, role, role || known?.kind || el.localName.replace(/[^\w-]/g, ""), "c", byContent);
  });
  register(items, false);
  const active = focused();
  return items.map((item) => encode(item, 0, active));
}

/** @param {Element} el */
export const lineFor = (el) => linesFor([el])[0];
