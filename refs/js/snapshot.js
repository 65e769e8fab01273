// Turns a walk into the lines that the CLI receives.
import { closest, contains, elementAt, elementsIn, focused, inViewport } from "./dom.js";
import { frameOf, isFrame } from "./frames.js";
import { register } from "./identity.js";
import { encode } from "./items.js";
import { setListening } from "./listeners.js";
import { table } from "./table.js";
import { Walk } from "./walk.js";

/** @import { Item } from "./items.js" */

/**
 * @param {Item[]} items
 * @param {(item: Item, depth: number) => void} visit
 */
function eachItem(items, visit, depth = 0) {
  for (const item of items) {
    visit(item, depth);
    if (item.children.length) eachItem(item.children, visit, depth + 1);
  }
}

/**
 * Drops text that only repeats the name of the control beside it or the group around it.
 * @param {Item[]} items
 * @param {string} groupName
 * @returns {Item[]}
 */
function withoutEchoes(items, groupName) {
  /** @param {Item | undefined} other @param {string} text */
  const names = (other, text) => other?.name === text && other.role !== "link" && other.flags.includes("c");
  for (const item of items) if (item.children.length) item.children = withoutEchoes(item.children, item.name);
  return items.filter(({ el, kind, name, children }, i) => {
    // A widget's own parts and its label take presses only on its behalf.
    const part = kind === "clickable" && name !== "" && !children.length;
    if ((kind === "" || part) && name === groupName) return false;
    const caption = kind === "" || (part && el.localName === "label");
    return !(caption && (names(items[i + 1], name) || names(items[i - 1], name)));
  });
}

/**
 * Walks the page, or the part under root, and gives its elements their ids.
 * @param {Element} [root]
 */
export function survey(root) {
  const walk = new Walk(root ?? document.documentElement);
  const tree = withoutEchoes(walk.items, "");
  /** @type {Item[]} */
  const elements = [];
  eachItem(tree, (item) => /[cgh]/.test(item.flags) && elements.push(item));
  register(elements, !root);
  return { tree, elements, hosts: walk.hosts };
}

/**
 * The top modal dialog, with the popups and alerts that pages put outside it.
 * @param {Item[]} tree
 * @param {Item[]} elements
 */
function modalPart(tree, elements) {
  const modals = elements.filter((item) => item.flags.includes("M") && isOnScreen(item.el));
  if (!modals.length) return null;
  const onTop = modals.findLast(({ el }) => {
    const box = el.getBoundingClientRect();
    return contains(el, elementAt(box.left + box.width / 2, box.top + box.height / 2));
  });
  const modal = onTop ?? modals[modals.length - 1];
  const part = [modal];
  let passed = false;
  /** @param {Item[]} items */
  const gather = (items) => {
    for (const item of items) {
      if (item === modal) passed = true;
      else if (item.kind === "alert" || (passed && /^(listbox|menu|dialog|status)$/.test(item.kind))) part.push(item);
      else gather(item.children);
    }
  };
  gather(tree);
  eachItem(part, (item) => {
    item.flags += "m";
  });
  return part;
}

/** @param {Element} el */
function isOnScreen(el) {
  const box = el.getBoundingClientRect();
  const slidAway = box.right <= 0 || box.left >= innerWidth;
  return (
    !slidAway &&
    (el.checkVisibility({ opacityProperty: true }) || el.getAnimations().length > 0 || el.matches(":modal"))
  );
}

/**
 * @param {Item[]} tree
 * @param {Item[]} elements
 */
function numberUnits(tree, elements) {
  /** @type {Map<Node, number>} */
  const units = new Map();
  for (const { row } of elements) if (row) units.set(row.node, units.get(row.node) ?? units.size + 1);
  eachItem(tree, (item) => {
    const row = item.row?.node ?? closest(item.el, (up) => units.has(up));
    item.unit = (row && units.get(row)) ?? 0;
  });
}

/**
 * @param {{listeners: number[], hostsChecked: boolean, urls: boolean, units: boolean, whole: boolean}} args
 * @param {Element} [root]
 */
export function snapshot({ listeners, hostsChecked, urls, units, whole }, root) {
  const strangers = setListening(listeners);
  if (strangers.length) return { strangers, hasFrames: elementsIn(document).some(isFrame) };
  /** @type {string[]} */
  const lines = [];
  const page = { title: document.title, url: location.href };
  if (!document.documentElement) return { ...page, lines: "" };

  const { tree, elements, hosts } = survey(root);
  if (hosts.length && !hostsChecked) return { uncheckedHosts: true };
  for (const host of hosts) table.checkedHosts.add(host);
  if (units) numberUnits(tree, elements);
  const modal = root ? null : modalPart(tree, elements);
  const active = focused();
  eachItem(modal ?? tree, (item, depth) => {
    if (!whole && inViewport(item.el.getBoundingClientRect())) item.flags += "v";
    lines.push(encode(item, depth, active, urls));
  });
  const frames = elements.filter((item) => item.flags.includes("f") && (!modal || item.flags.includes("m")));
  return { ...page, lines: lines.join("\n"), frames: frames.map((item) => frameOf(item.el)) };
}
