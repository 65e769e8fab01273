// The operations that the CLI can call, and the one entry point to them.
import { aim, aimThrough, outOfFrame, reaim } from "./aim.js";
import { clipboardField, clipboardText, pushState, storage } from "./app.js";
import { article } from "./article.js";
import { nextFrame } from "./dom.js";
import { beginDrag, dropPoint, endDrag, isDragging } from "./drag.js";
import { beginEdit, beginUpload, field, focus, hasFocus, keyboardTarget, paste, readField } from "./fields.js";
import { frameOf, rememberFrame } from "./frames.js";
import { collectGuard } from "./guard.js";
import { handoff } from "./handoff.js";
import { isStill, landmarksOf, markShown } from "./identity.js";
import { ask, boxes, hasContent, pageFacts, viewport } from "./inspect.js";
import { encode, lineFor } from "./items.js";
import { countClosedRoots, introduce } from "./listeners.js";
import { loginFields, submitFor } from "./login.js";
import { forgetLabels } from "./names.js";
import { findOption, listState, movedChoice, selectNative, showsChoice, standIn } from "./options.js";
import { grid, highlight, showBadge } from "./overlay.js";
import { isUsable, query } from "./query.js";
import { records, visibleMatches } from "./records.js";
import { forgetRows } from "./rows.js";
import { beginScroll, endScroll, reveal, scrollIntoView } from "./scroll.js";
import { settle, watch } from "./settle.js";
import { snapshot, survey } from "./snapshot.js";
import { Refusal, replaceUndo, table } from "./table.js";
import { vitals } from "./vitals.js";

/** @type {Record<string, (args: any, ...nodes: any[]) => unknown>} */
const operations = {
  aim,
  aimThrough,
  article,
  ask,
  beginDrag,
  beginEdit,
  beginScroll,
  beginUpload,
  boxes,
  clipboardField,
  clipboardText,
  collectGuard,
  countClosedRoots,
  dropPoint,
  endDrag,
  endScroll,
  field,
  findOption,
  focus,
  grid,
  hasContent,
  hasFocus,
  introduce,
  isDragging,
  keyboardTarget,
  listState,
  loginFields,
  markShown,
  movedChoice,
  nextFrame,
  outOfFrame,
  pageFacts,
  paste,
  pushState,
  query,
  readField,
  reaim,
  records,
  rememberFrame,
  reveal,
  scrollIntoView,
  selectNative,
  settle,
  showsChoice,
  snapshot,
  standIn,
  storage,
  submitFor,
  viewport,
  visibleMatches,
  vitals,
  watch,
  describe: (_, el) => ({ line: lineFor(el), usable: isUsable(el), ...landmarksOf(el) }),
  origin: () => window.origin,
  hasModelContext: () => "modelContext" in document || "modelContext" in navigator,
  handoff,
  highlight,
  frameOf: (_, el) => frameOf(el),
  tidy: () => Object.keys(table.undo).map((name) => replaceUndo(name)),
};

/**
 * @param {number} id
 * @param {boolean} asShown refuse an element that is no longer what the caller was shown
 */
function elementOf(id, asShown) {
  // A walk passes the id on to the one element that has taken its place, if there is one.
  if (table.byId.get(id)?.alone && !table.byId.get(id)?.element.deref()?.isConnected) survey();
  const entry = table.byId.get(id);
  const el = entry?.element.deref();
  if (!entry || !el?.isConnected || el.ownerDocument !== document) throw new Refusal("element_gone");
  if (asShown && !isStill(el, entry.shown)) throw new Refusal("page_changed", entry.shown.label, currentLine(el));
  return el;
}

/**
 * Only a walk of the page can tell which row an element is in now.
 * @param {Element} el
 */
function currentLine(el) {
  const item = survey().elements.find((other) => other.el === el);
  return item ? encode(item, 0, null) : lineFor(el);
}

/**
 * @param {{op: string, args: unknown, id?: number, of?: string, asShown?: boolean, badge?: import("./overlay.js").Badge}} call
 *   id names an element of the document `of`
 * @param {Node[]} nodes
 */
export async function run({ op, args, id, of, asShown, badge }, ...nodes) {
  if (badge) showBadge(badge);
  forgetLabels();
  forgetRows();
  try {
    if (id && of !== table.document) throw new Refusal("other_document");
    const subjects = id ? [elementOf(id, !!asShown)] : nodes;
    if (op === "element") return subjects[0];
    return { document: table.document, value: await operations[op](args, ...subjects) };
  } catch (error) {
    if (error instanceof Refusal) return { document: table.document, refusal: { ...error } };
    if (error instanceof RangeError) return { document: table.document, refusal: { code: "page_too_deep" } };
    throw error;
  }
}
