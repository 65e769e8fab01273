// The best clue to what a nameless control is for.
import { elementsIn } from "./dom.js";
import { collapse, shorten } from "./text.js";

/** @param {string | null | undefined} url */
function fileName(url) {
  if (!url || url.startsWith("data:")) return "";
  return url.match(/#([\w-]+)$/)?.[1] ?? url.split(/[?#]/)[0].split("/").filter(Boolean).pop() ?? "";
}

/** @param {Element} el */
const classesOf = (el) => el.getAttribute("class")?.split(/\s+/).filter(Boolean) ?? [];

/** @param {Element} el */
function textBefore(el) {
  if (!el.matches("input, select, textarea")) return "";
  const side = el.matches("[type=checkbox], [type=radio]") ? "nextSibling" : "previousSibling";
  let node = el[side];
  while (node && !(node instanceof Element && node.localName !== "br") && !node.textContent?.trim()) node = node[side];
  const beside = node ?? el.parentElement?.previousElementSibling;
  if (
    beside instanceof Comment ||
    (beside instanceof Element && beside.matches("script, style, :is(button, a, select, textarea), :has(input)"))
  )
    return "";
  const text = collapse(beside?.textContent ?? "");
  return text.length <= 40 ? text : "";
}

const iconClass = /^(?:fa|bi|mdi|icon|glyphicon|lucide|ti|ri|ion|octicon)-(?!(?:solid|regular|fw|lg|sm|\dx)$)./;

/** @type {((el: Element) => string | null | undefined)[]} */
const clues = [
  (el) => el.getAttribute("title") ?? el.getAttribute("data-tooltip") ?? el.getAttribute("data-placeholder"),
  (el) => el.getAttribute("aria-label") ?? el.getAttribute("alt"),
  (el) => (el.localName === "title" ? el.textContent : ""),
  textBefore,
  (el) => (el.localName === "img" ? fileName(el.getAttribute("src")) : ""),
  (el) => (el.localName === "use" ? fileName(el.getAttribute("href") ?? el.getAttribute("xlink:href")) : ""),
  (el) => el.getAttribute("data-icon") ?? classesOf(el).find((name) => iconClass.test(name)),
  (el) => (el.getAttribute("aria-hidden") === "true" && el.localName !== "svg" ? el.textContent : ""),
  (el) => el.getAttribute("data-testid") ?? el.getAttribute("data-test") ?? el.getAttribute("name"),
  (el) => el.getAttribute("id") && `#${el.getAttribute("id")}`,
  (el) => (el.localName === "a" ? fileName(el.getAttribute("href")) : ""),
  (el) => classesOf(el).slice(0, 3).join(" "),
];

/**
 * @param {Element} el
 * @param {boolean} deep whether what is inside el speaks for it
 */
export function hintOf(el, deep) {
  const parts = deep ? [el, ...elementsIn(el).slice(0, 12)] : [el];
  for (const clue of clues) {
    for (const part of parts) {
      const hint = collapse(clue(part) ?? "");
      if (hint) return shorten(hint, 40);
    }
  }
  return "";
}
