// The page's main content as plain HTML, which the CLI turns into Markdown.
import { elementsIn, isInline, isVisible, shownChildren } from "./dom.js";
import { roleOf } from "./roles.js";

const keptTags = new Set(
  "a b blockquote br caption code del em h1 h2 h3 h4 h5 h6 hr i img li ol p pre s strong table tbody td tfoot th thead tr ul".split(
    " ",
  ),
);
const furniture = /^(navigation|search|complementary|banner|contentinfo|button|menu|menubar|toolbar)$/;

/** @param {string} text */
const asHTML = (text) => text.replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);

/** @param {Element} el */
function attributesOf(el) {
  if (el instanceof HTMLAnchorElement && /^(https?|mailto|file):/.test(el.href)) return ` href="${asHTML(el.href)}"`;
  if (el instanceof HTMLImageElement)
    return ` alt="${asHTML(el.alt)}" src="${asHTML(el.src.startsWith("data:") ? "data:" : el.src)}"`;
  return el instanceof HTMLOListElement ? ` start="${el.start}"` : "";
}

/**
 * @param {Element} el
 * @param {boolean} urls
 * @returns {string}
 */
function markup(el, urls) {
  const style = getComputedStyle(el);
  if (style.display === "none" || style.visibility !== "visible" || el.ariaHidden === "true") return "";
  const role = roleOf(el);
  if ((furniture.test(role) && el.localName !== "summary") || (el instanceof HTMLImageElement && !el.alt)) return "";
  const inner = shownChildren(el, style)
    .map((child) => (typeof child === "string" ? asHTML(child) : markup(child, urls)))
    .join("");
  if (role === "heading" && el.ariaLevel)
    return `<h${Math.min(+el.ariaLevel || 2, 6)}>${inner}</h${Math.min(+el.ariaLevel || 2, 6)}>`;
  if (!urls && el instanceof HTMLImageElement) return asHTML(`(image: ${el.alt})`);
  const attributes = !urls && el.localName === "a" ? "" : attributesOf(el);
  if (el.localName === "br" || el.localName === "hr" || el.localName === "img") return `<${el.localName}${attributes}>`;
  if (keptTags.has(el.localName) && (el.localName !== "a" || attributes))
    return `<${el.localName}${attributes}>${inner}</${el.localName}>`;
  return isInline(style.display) || style.display.startsWith("inline") ? inner : `<div>${inner}</div>`;
}

/** @param {{urls: boolean}} args */
export function article({ urls }) {
  const all = elementsIn(document);
  /** @param {string} role */
  const only = (role) => {
    const found = all.filter((el) => roleOf(el) === role && isVisible(el));
    return found.length === 1 ? found[0] : null;
  };
  const root = only("main") ?? only("article") ?? document.body ?? document.documentElement;
  return root ? markup(root, urls) : "";
}
