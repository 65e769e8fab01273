// Roles, by WAI-ARIA and the HTML Accessibility API Mappings.
import { closest, parentOf } from "./dom.js";

/** @param {string} words */
const setOf = (words) => new Set(words.split(/\s+/));

/** Roles that a person operates. */
export const widgetRoles = setOf(`button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio
  option radio scrollbar searchbox slider spinbutton switch tab textbox treeitem
  doc-backlink doc-biblioref doc-glossref doc-noteref`);

/** Roles that give their content a context. */
export const groupRoles = setOf(`alertdialog banner complementary contentinfo dialog form grid group main menu menubar
  navigation radiogroup region search table tablist tabpanel toolbar tree treegrid`);

export const liveRoles = setOf("alert status log");

/** Roles that take their name from their content. */
export const contentRoles = setOf(`button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox
  menuitemradio option radio row rowheader switch tab tooltip treeitem
  doc-backlink doc-biblioref doc-glossref doc-noteref`);

const otherRoles = setOf(`application article blockquote caption code definition document feed figure generic img image
  list listitem marquee math meter none note paragraph presentation progressbar rowgroup separator term timer`);

const ariaRoles = new Set([...widgetRoles, ...groupRoles, ...liveRoles, ...contentRoles, ...otherRoles]);

const tagRoles = new Map(
  `article:article aside:complementary button:button details:group dialog:dialog fieldset:group figure:figure form:form
  h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading hr:separator li:listitem main:main menu:list
  meter:meter nav:navigation ol:list optgroup:group option:option output:status p:paragraph progress:progressbar
  search:search table:table textarea:textbox tr:row ul:list`
    .split(/\s+/)
    .map((pair) => /** @type {[string, string]} */ (pair.split(":"))),
);

const inputRoles = new Map(
  `button:button submit:button reset:button image:button file:button checkbox:checkbox radio:radio range:slider
  number:spinbutton search:searchbox hidden:`
    .split(/\s+/)
    .map((pair) => /** @type {[string, string]} */ (pair.split(":"))),
);

/** @param {Element} el */
export function isEditor(el) {
  if (!(el instanceof HTMLElement)) return false;
  if (el === document.body && document.designMode === "on") return true;
  return el.hasAttribute("contenteditable") && el.isContentEditable && !el.parentElement?.isContentEditable;
}

/** @param {Element} el */
function nativeRole(el) {
  switch (el.localName) {
    case "a":
    case "area":
      return el.hasAttribute("href") || el.hasAttribute("xlink:href") ? "link" : "";
    case "input": {
      const { type, list } = /** @type {HTMLInputElement} */ (el);
      return list && !["range", "color"].includes(type) ? "combobox" : (inputRoles.get(type) ?? "textbox");
    }
    case "select": {
      const { multiple, size } = /** @type {HTMLSelectElement} */ (el);
      return size > 1 || (multiple && size !== 1) ? "listbox" : "combobox";
    }
    case "summary":
      return el.parentElement?.localName === "details" ? "button" : "";
    case "img":
      return el.getAttribute("alt") === "" ? "" : "img";
    case "section":
      return el.hasAttribute("aria-label") || el.hasAttribute("aria-labelledby") ? "region" : "";
    case "header":
    case "footer":
      if (closest(parentOf(el), (up) => /^(article|aside|main|nav|section|dialog)$/.test(up.localName))) return "";
      return el.localName === "header" ? "banner" : "contentinfo";
    case "td":
      return /grid$/.test(el.closest("table")?.getAttribute("role") ?? "") ? "gridcell" : "cell";
    case "th":
      return el.getAttribute("scope") === "row" ? "rowheader" : "columnheader";
    default:
      return isEditor(el) ? "textbox" : (tagRoles.get(el.localName) ?? "");
  }
}

/**
 * @param {Element} el
 * @returns {string} empty for an element with no role
 */
export function roleOf(el) {
  const role = el
    .getAttribute("role")
    ?.toLowerCase()
    .split(/\s+/)
    .find((word) => ariaRoles.has(word));
  if (!role) return nativeRole(el);
  if (role !== "none" && role !== "presentation" && role !== "generic") return role === "image" ? "img" : role;
  // A focusable element cannot give up its role.
  const native = nativeRole(el);
  return widgetRoles.has(native) ? native : "";
}

/** @param {Element} el */
export const isWidget = (el) => widgetRoles.has(roleOf(el));
