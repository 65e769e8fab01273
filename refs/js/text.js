// Text from the page, made fit to print.
import { isInline, shownChildren } from "./dom.js";

/** @param {string} text */
export const collapse = (text) => text.replace(/[\s\u200b]+/g, " ").trim();

/**
 * @param {string} text
 * @param {number} most
 */
export function shorten(text, most) {
  return text.length <= most ? text : `${text.slice(0, most).replace(/[\ud800-\udbff]$/, "")}…`;
}

/**
 * A JSON string that also escapes what could move a terminal's cursor or reorder a line.
 * @param {string} text
 */
export const quote = (text) =>
  JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/**
 * The text that el shows, a line to a block. Unlike innerText it enters shadow roots.
 * @param {Element} el
 * @param {(el: Element) => boolean} [skip]
 */
export function shownText(el, skip) {
  let text = "";
  let open = false;
  const endLine = () => {
    if (open) text += "\n";
    open = false;
  };
  /** @param {Element} at */
  const visit = (at) => {
    const style = getComputedStyle(at);
    if (style.display === "none" || skip?.(at)) return;
    if (at.localName === "br") {
      text += "\n";
      open = false;
      return;
    }
    const cell = style.display === "table-cell";
    const block = !cell && !isInline(style.display) && !style.display.startsWith("inline");
    if (block) endLine();
    if (cell && open) text += "\t";
    const keepSpace = style.whiteSpaceCollapse !== "collapse";
    for (const child of shownChildren(at, style)) {
      if (child instanceof Element) visit(child);
      if (typeof child !== "string" || style.visibility !== "visible") continue;
      let run = keepSpace ? child : child.replace(/[ \t\r\n]+/g, " ");
      if (!keepSpace && (!open || text.endsWith(" "))) run = run.replace(/^ /, "");
      text += run;
      if (run) open = !run.endsWith("\n");
    }
    if (block) endLine();
  };
  visit(el);
  return text.replace(/\n$/, "");
}

/** @param {string} text */
export const cssString = (text) => `"${text.replace(/["\\\p{Cc}]/gu, (c) => `\\${c.charCodeAt(0).toString(16)} `)}"`;
