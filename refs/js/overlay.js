// What is drawn over the page for the person. It adds no element, so no script,
// selector or snapshot meets it, and it can take no click.
import { scrollTo } from "./aim.js";
import { inViewport, isVisible } from "./dom.js";
import { Refusal, replaceUndo, table } from "./table.js";
import { cssString } from "./text.js";

/** @typedef {{text: string, stamp: number}} Badge the stamp tells one command from the next */

const lingers = 5000;
const badge = { text: "", stamp: 0, timer: 0 };

/**
 * @param {string} name
 * @param {"::before" | "::after"} pseudo
 * @param {string} style
 */
function drawOnRoot(name, pseudo, style) {
  const sheet = new CSSStyleSheet({ media: "screen" });
  sheet.replaceSync(
    `:root${pseudo} { all: initial; position: fixed; z-index: 2147483647; pointer-events: none; ${style} }`,
  );
  replaceUndo(name, () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
  });
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}

/** @param {Badge} next with no text, it takes the badge away */
export function showBadge({ text, stamp }) {
  if (stamp === badge.stamp && text === badge.text) return;
  const same = text === badge.text && table.undo.badge;
  clearTimeout(badge.timer);
  Object.assign(badge, { text, stamp, timer: setTimeout(() => replaceUndo("badge"), lingers) });
  if (same) return;
  replaceUndo("badge");
  const root = document.documentElement;
  // The page's own use of the pseudo-element comes first.
  if (!text || !root || getComputedStyle(root, "::after").content !== "none") return;
  drawOnRoot(
    "badge",
    "::after",
    `content: ${cssString(text)}; right: 12px; bottom: 12px; max-width: 50vw; padding: 4px 10px; border-radius: 12px;
    background: #4b2fd0; color: #fff; font: 12px/16px system-ui, sans-serif;`,
  );
}

/**
 * @param {unknown} _
 * @param {Element} el
 */
export function highlight(_, el) {
  if (!isVisible(el)) throw new Refusal("element_hidden");
  if (!inViewport(el.getBoundingClientRect())) scrollTo(el, "center");
  const outline = { outline: "3px solid #ff2d78", outlineOffset: "-1px" };
  const animation = el.animate([outline, outline], lingers);
  replaceUndo("highlight", () => animation.cancel());
}

/** @param {{step: number}} args */
export function grid({ step }) {
  const wasOn = !!table.undo.grid;
  replaceUndo("grid");
  if (wasOn) return false;
  const lines = (/** @type {string} */ side) => `linear-gradient(to ${side}, #ff2d7855 1px, transparent 1px)`;
  drawOnRoot(
    "grid",
    "::before",
    `content: ""; inset: 0; background: ${lines("right")}, ${lines("bottom")}; background-size: ${step}px ${step}px;`,
  );
  return true;
}
