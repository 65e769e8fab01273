// What only the CLI can see, through the DevTools protocol: listeners and closed shadow roots.
import { elementsIn, shadowOf } from "./dom.js";
import { table } from "./table.js";

/**
 * The elements that listen for presses, as of the last walk.
 * @type {WeakSet<Node>}
 */
export let listening = new WeakSet();

/**
 * @param {number[]} backendIds
 * @returns {number[]} those that the CLI has yet to introduce
 */
export function setListening(backendIds) {
  listening = new WeakSet();
  for (const id of backendIds) {
    const node = table.backendNodes.get(id)?.deref();
    if (node) listening.add(node);
  }
  return backendIds.filter((id) => !table.backendNodes.has(id));
}

/**
 * @param {{ids: number[], absent: number[]}} args
 * @param {Node[]} nodes
 */
export function introduce({ ids, absent }, ...nodes) {
  for (const id of absent) table.backendNodes.set(id, null);
  nodes.forEach((node, i) => {
    table.backendNodes.set(ids[i], new WeakRef(node));
    if (node instanceof ShadowRoot) table.closedRoots.set(node.host, node);
  });
}

/**
 * Compares the closed roots in Chrome's markup of the page with those that are known.
 * @param {{count: number, searched: boolean}} args
 * @returns {boolean} whether some are missing
 */
export function countClosedRoots({ count, searched }) {
  const known = count && elementsIn(document).filter((el) => shadowOf(el)?.mode === "closed").length;
  if (searched || !count) table.falseRoots = count - known;
  return count - known !== table.falseRoots;
}
