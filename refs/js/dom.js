// The page as it is rendered: the flat tree through shadow roots and slots.
import { table } from "./table.js";

// A form's fields shadow its properties by name, so links are read from the prototype.
/** @param {string} name */
const link = (name) =>
  /** @type {(this: Node) => Node | null} */ (Object.getOwnPropertyDescriptor(Node.prototype, name)?.get);
const parentNode = link("parentNode");
const firstChild = link("firstChild");
const nextSibling = link("nextSibling");

/** @type {WeakMap<Element, CSSStyleDeclaration>} */
const styles = new WeakMap();

/**
 * An element's computed style. The object stays current, and making one costs more than reading it.
 * @param {Element} el
 */
export function styleOf(el) {
  let style = styles.get(el);
  if (!style) {
    style = getComputedStyle(el);
    styles.set(el, style);
  }
  return style;
}

/** @param {Element} el */
export const shadowOf = (el) => el.shadowRoot ?? table.closedRoots.get(el) ?? null;

/**
 * @param {Element} el
 * @returns {Node[]}
 */
export function childrenOf(el) {
  if (el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    if (assigned.length) return assigned;
  }
  const nodes = [];
  for (let node = firstChild.call(shadowOf(el) ?? el); node; node = nextSibling.call(node)) nodes.push(node);
  return nodes;
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const parent = parentNode.call(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const root = shadowOf(parent);
  if (!root) return parent;
  const slot = /** @type {Element} */ (node).assignedSlot;
  return slot ?? [...root.querySelectorAll("slot")].find((s) => s.assignedNodes().includes(node)) ?? parent;
}

/**
 * The nearest element that passes, from el upward.
 * @param {Element | null} el
 * @param {(el: Element) => unknown} test
 */
export function closest(el, test) {
  let at = el;
  while (at && !test(at)) at = parentOf(at);
  return at;
}

/**
 * @param {Node} outer
 * @param {Element | null} inner
 */
export const contains = (outer, inner) => closest(inner, (el) => el === outer) !== null;

/**
 * Every element under scope in document order, those in shadow roots too.
 * @param {Document | Element | ShadowRoot} scope
 * @param {Element[]} [found]
 */
export function elementsIn(scope, found = []) {
  const own = scope instanceof Element && shadowOf(scope);
  if (own) elementsIn(own, found);
  const all = scope.querySelectorAll("*");
  for (let i = 0, n = all.length; i < n; i++) {
    found.push(all[i]);
    const root = shadowOf(all[i]);
    if (root) elementsIn(root, found);
  }
  return found;
}

/**
 * @param {Element} el
 * @param {string} name an attribute that lists ids
 */
export function referenced(el, name) {
  const root = /** @type {Document} */ (el.getRootNode());
  const ids = el.getAttribute(name)?.split(/\s+/) ?? [];
  return ids.map((id) => root.getElementById?.(id)).filter((found) => found != null);
}

/** The focused element, inside whatever shadow roots. */
export function focused() {
  let el = document.activeElement;
  for (let inner = el; inner; inner = shadowOf(inner)?.activeElement ?? null) el = inner;
  return el;
}

/**
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  while (el) {
    const root = shadowOf(el);
    let inner = root?.elementFromPoint(x, y);
    // Slotted text is reported as its host, and belongs to what holds the slot.
    if (root && inner === el) inner = root.elementsFromPoint(x, y).find((under) => under.getRootNode() === root);
    if (!inner || inner === el || inner.getRootNode() !== root) return inner ?? el;
    el = inner;
  }
  return el;
}

/**
 * The boxes that el is painted in.
 * @param {Element} el
 * @returns {DOMRect[]}
 */
export function boxesOf(el) {
  const own = [...el.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
  if (own.length) return own;
  // Floats and display: contents leave a parent with no box of its own.
  const style = getComputedStyle(el);
  if (style.display === "none" || style.overflow !== "visible") return [];
  return childrenOf(el).flatMap((child) => {
    if (child instanceof Element) return boxesOf(child);
    const range = new Range();
    range.selectNode(child);
    return [...range.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
  });
}

/** @param {Element} el */
export function isRendered(el) {
  if (el.checkVisibility({ visibilityProperty: true })) return true;
  const style = getComputedStyle(el);
  const boxless = style.display === "contents" || el instanceof HTMLOptionElement;
  const holder = boxless && closest(parentOf(el), (up) => up.checkVisibility() || !isBoxless(up));
  return !!holder && style.visibility === "visible" && holder.checkVisibility();
}

/** @param {Element} el */
const isBoxless = (el) => el instanceof HTMLOptGroupElement || getComputedStyle(el).display === "contents";

/** @param {Element} el */
export const isVisible = (el) => isRendered(el) && (el === document.body || boxesOf(el).length > 0);

/** @param {DOMRect} box */
export const inViewport = (box) => box.bottom >= 0 && box.right >= 0 && box.top < innerHeight && box.left < innerWidth;

/** Elements whose children are never shown as text. */
export const opaque = new Set(
  "script style template noscript head title desc defs textarea select datalist iframe frame video audio".split(" "),
);

/** @param {string} display */
export const isInline = (display) => display === "inline" || display === "contents" || display.startsWith("ruby");

/**
 * The child elements, and the text between them. Touching a text node from this
 * world costs an object, which an element that holds only text can spare.
 * @param {Element} el
 * @param {string} [tag]
 * @returns {(Element | string)[]}
 */
export function contentOf(el, tag = el.localName) {
  if (opaque.has(tag)) return [];
  if (el.childElementCount === 0 && tag !== "slot" && !shadowOf(el)) return [el.textContent];
  const content = [];
  for (const node of childrenOf(el)) {
    if (node instanceof Text) content.push(node.data);
    else if (node instanceof Element) content.push(node);
  }
  return content;
}

/**
 * The content that is laid out.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {string} [tag]
 * @param {boolean} [mayHide] false if el is known to have no hidden attribute
 */
export function shownChildren(el, style, tag = el.localName, mayHide = true) {
  if (tag === "details" && !el.hasAttribute("open")) {
    return contentOf(el).filter((child) => typeof child !== "string" && child.localName === "summary");
  }
  return mayHide && el.hasAttribute("hidden") && style.contentVisibility === "hidden" ? [] : contentOf(el, tag);
}

/** Resolves in a task of its own, after those that the page has queued. */
export const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });

/** Resolves once a frame has run. Chrome runs none in an off-screen frame of another origin. */
export const nextFrame = () =>
  new Promise((resolve) => {
    const limit = setTimeout(resolve, 100);
    requestAnimationFrame(() => {
      clearTimeout(limit);
      nextTask().then(resolve);
    });
  });
