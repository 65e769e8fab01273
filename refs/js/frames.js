// The frame elements of a document. The CLI enters each frame by itself.
import { lineFor } from "./items.js";
import { table } from "./table.js";

/** @param {Element} el */
export const isFrame = (el) => el.localName === "iframe" || el.localName === "frame";

/** @param {Element} el */
const windowOf = (el) => /** @type {HTMLIFrameElement} */ (el).contentWindow;

/**
 * An element that is moved in the document gets a new frame, so its id is kept with its window.
 * @param {Element} el
 */
export function frameOf(el) {
  if (!table.byElement.has(el)) lineFor(el);
  const entry = table.byElement.get(el);
  return { id: entry?.id, frameId: entry?.frameWindow?.deref() === windowOf(el) ? entry?.frameId : "" };
}

/**
 * @param {{frameId: string}} args
 * @param {Element} el
 */
export function rememberFrame({ frameId }, el) {
  const entry = table.byElement.get(el);
  const inner = windowOf(el);
  if (entry && inner) Object.assign(entry, { frameId, frameWindow: new WeakRef(inner) });
}
