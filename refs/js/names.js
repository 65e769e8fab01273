// Accessible names, by the W3C's Accessible Name and Description Computation.
import { contentOf, isInline, isRendered, opaque, referenced, shownChildren, styleOf } from "./dom.js";
import { contentRoles, groupRoles, roleOf } from "./roles.js";
import { collapse, shorten } from "./text.js";
import { fieldValue, isSecret } from "./values.js";

/**
 * @typedef {object} Trail
 * @property {Element} root the element being named
 * @property {Set<Element>} seen
 * @property {boolean} [referred] inside an aria-labelledby target
 * @property {boolean} [hidden] that target is hidden, so hidden content counts
 */

/** @type {Map<Node, Map<Element | null, HTMLLabelElement[]>>} */
const labelsByRoot = new Map();

/** Must run before each operation, since the page has changed in between. */
export const forgetLabels = () => labelsByRoot.clear();

/**
 * `el.labels` searches the whole tree on each call; this searches it once.
 * @param {Element} el
 */
export function labelsOf(el) {
  if (!("labels" in el)) return [];
  const root = /** @type {Document} */ (el.getRootNode());
  let labels = labelsByRoot.get(root);
  if (!labels) {
    labels = Map.groupBy(root.querySelectorAll("label"), (label) => /** @type {Element | null} */ (label.control));
    labelsByRoot.set(root, labels);
  }
  return labels.get(el) ?? [];
}

/**
 * @param {Element} el
 * @param {"::before" | "::after"} which
 */
function generated(el, which) {
  const style = getComputedStyle(el, which);
  const content = style.content;
  if (content === "none" || content === "normal" || style.display === "none") return "";
  /** @type {string[]} */
  const tokens = content.match(/url\("(?:[^"\\]|\\.)*"\)|"(?:[^"\\]|\\.)*"|\//g) ?? [];
  // What follows a slash is the content's text alternative.
  const strings = tokens.slice(tokens.indexOf("/") + 1).filter((token) => token.startsWith('"'));
  const text = strings
    .map((token) => token.slice(1, -1))
    .join("")
    .replace(/\\([0-9a-f]{1,6}) ?|\\(.)/gi, (_, hex, c) => c ?? String.fromCodePoint(Number.parseInt(hex, 16)));
  return isInline(style.display) && !tokens.includes("/") ? text : ` ${text} `;
}

/**
 * @param {Element} el
 * @param {Trail} trail
 */
function fromContent(el, trail) {
  const style = styleOf(el);
  const visible = trail.hidden || style.visibility === "visible";
  let text = generated(el, "::before");
  for (const child of trail.hidden ? contentOf(el) : shownChildren(el, style)) {
    if (text.length > 2000) break;
    if (typeof child === "string") text += visible ? child.replace(/\s+/g, " ") : "";
    else text += ofDescendant(child, trail);
  }
  return text + generated(el, "::after");
}

/**
 * @param {Element} el
 * @param {Trail} trail
 */
function ofDescendant(el, trail) {
  if (trail.seen.has(el) || (opaque.has(el.localName) && !("labels" in el))) return el === trail.root ? " " : "";
  const { display } = styleOf(el);
  if (!trail.hidden && (display === "none" || el.getAttribute("aria-hidden") === "true")) return "";
  if (el.localName === "br") return " ";
  const role = roleOf(el);
  if (/^(textbox|searchbox|combobox|listbox|slider|spinbutton|progressbar|meter)$/.test(role)) {
    const value = fieldValue(el);
    if (value) return isSecret(el, value) ? " " : ` ${value} `;
  }
  trail.seen.add(el);
  const stated = authored(el, trail) || native(el, trail);
  if (stated) return ` ${stated} `;
  const apart = !trail.referred && groupRoles.has(role) && el.localName !== "table" && el.localName !== "details";
  const text = apart && role !== "banner" && role !== "contentinfo" ? "" : fromContent(el, trail);
  const title = !text.trim() && (role || trail.referred) && el.getAttribute("title");
  if (title) return ` ${title} `;
  return isInline(display) ? text : ` ${text} `;
}

/**
 * @param {Element} el
 * @param {Trail} trail
 * @returns {string}
 */
function authored(el, trail) {
  if (!trail.referred && el.hasAttribute("aria-labelledby")) {
    const parts = (el.ariaLabelledByElements ?? referenced(el, "aria-labelledby")).map((part) => {
      const hidden = !isRendered(part) || part.closest("[aria-hidden=true]") !== null;
      return ofDescendant(part, { root: trail.root, seen: new Set(part === el ? [] : [el]), referred: true, hidden });
    });
    const text = parts.join(" ").trim();
    if (text) return text;
  }
  return el.getAttribute("aria-label")?.trim() ?? "";
}

const captions = new Map([
  ["fieldset", "legend"],
  ["table", "caption"],
  ["svg", "title"],
]);

const defaultButtonText = new Map([
  ["submit", "Submit"],
  ["reset", "Reset"],
  ["image", "Submit"],
  ["file", "Choose File"],
]);

/**
 * @param {Element} el
 * @param {Trail} trail
 * @returns {string}
 */
function native(el, trail) {
  const labels = labelsOf(el).filter((label) => !trail.seen.has(label));
  for (const label of labels) trail.seen.add(label);
  const labelled = labels
    .filter(isRendered)
    .map((label) => label.getAttribute("aria-label") || fromContent(label, trail))
    .join(" ");
  if (labelled.trim()) return labelled;
  if (el instanceof HTMLInputElement) {
    if (el.type === "image") return el.alt || el.value || el.title || "Submit";
    if (el.type === "button") return el.value;
    const text = defaultButtonText.get(el.type);
    return text && el.type !== "file" ? (el.getAttribute("value") ?? text) : (text ?? "");
  }
  if (el.localName === "img" || el.localName === "area") return el.getAttribute("alt") ?? "";
  if (el.localName === "option" || el.localName === "optgroup") return el.getAttribute("label") ?? "";
  const tag = captions.get(el.localName);
  const caption = tag && el.querySelector(`:scope > ${tag}`);
  if (!caption) return "";
  return tag === "title" ? caption.textContent : fromContent(caption, trail);
}

/**
 * @param {Element} el
 * @param {string} role
 * @param {boolean} [byContent] name it by its text even if its role would not
 */
export function nameOf(el, role, byContent = false) {
  const trail = { root: el, seen: new Set([el]) };
  const name =
    collapse(authored(el, trail) || native(el, trail)) ||
    ((byContent || contentRoles.has(role)) && collapse(fromContent(el, trail))) ||
    collapse(el.getAttribute("title") || el.getAttribute("placeholder") || el.getAttribute("aria-placeholder") || "");
  return shorten(name, byContent ? 80 : 200);
}
