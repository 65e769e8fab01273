// Finds what really scrolls, and says where it is.
import { scrollTo } from "./aim.js";
import { boxesOf, closest, contains, elementAt, elementsIn, inViewport, isVisible, nextFrame } from "./dom.js";
import { lineFor } from "./items.js";
import { watch } from "./settle.js";
import { Refusal } from "./table.js";

const page = () => document.scrollingElement ?? document.documentElement;

/**
 * @param {Element} el
 * @param {boolean} across
 */
const rangeOf = (el, across) => (across ? el.scrollWidth - el.clientWidth : el.scrollHeight - el.clientHeight);

/**
 * @param {Element} el
 * @param {boolean} across
 */
function scrolls(el, across) {
  if (rangeOf(el, across) < 2) return false;
  /** @param {Element | null} of */
  const overflow = (of) => (of ? getComputedStyle(of)[across ? "overflowX" : "overflowY"] : "visible");
  const root = overflow(document.documentElement);
  // The body's overflow goes to the viewport unless the root has its own.
  if (el === page()) return !/hidden|clip/.test(root === "visible" ? overflow(document.body) : root);
  return (
    el !== document.documentElement && (el !== document.body || root !== "visible") && /auto|scroll/.test(overflow(el))
  );
}

/** @param {Element} el */
function sightOf(el) {
  const box = el === page() ? new DOMRect(0, 0, innerWidth, innerHeight) : el.getBoundingClientRect();
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  return new DOMRect(
    left,
    top,
    Math.max(0, Math.min(box.right, innerWidth) - left),
    Math.max(0, Math.min(box.bottom, innerHeight) - top),
  );
}

/** @param {boolean} across */
function mainScroller(across) {
  const all = elementsIn(document);
  const modal = all.findLast((el) => el.matches(":modal, [aria-modal=true]") && isVisible(el));
  const area = (/** @type {Element} */ el) => sightOf(el).width * sightOf(el).height;
  const panes = all
    .filter((el) => el !== page() && scrolls(el, across) && isVisible(el) && area(el) > 0)
    .sort((a, b) => area(b) - area(a));
  const inModal = modal && panes.find((pane) => contains(modal, pane) || contains(pane, modal));
  // A stray margin gives many app shells a few pixels of page scroll.
  const pageFirst = scrolls(page(), across) && (!panes.length || rangeOf(page(), across) > 64);
  return inModal || (pageFirst ? page() : (panes[0] ?? page()));
}

/**
 * @param {Element} el
 * @param {boolean} across
 */
function positionOf(el, across) {
  const range = scrolls(el, across) ? rangeOf(el, across) : 0;
  const at = Math.round(across ? el.scrollLeft : el.scrollTop);
  const style = getComputedStyle(el);
  const reversed = across ? style.direction === "rtl" : style.flexDirection === "column-reverse";
  return { at: reversed ? at + range : at, range, line: el === page() ? "" : lineFor(el) };
}

/** @type {Element | null} */
let scroller = null;

/**
 * Chooses the scroller, and a point at which the wheel reaches it and nothing inside it.
 * @param {{across: boolean}} args
 * @param {Element} [el]
 */
export function beginScroll({ across }, el) {
  const canScroll = (/** @type {Element} */ up) => scrolls(up, across);
  const chosen = el
    ? canScroll(el)
      ? el
      : (elementsIn(el).find(canScroll) ?? closest(el, canScroll))
    : mainScroller(across);
  if (!chosen) throw new Refusal("not_scrollable");
  scroller = chosen;
  if (chosen !== page() && !inViewport(chosen.getBoundingClientRect())) scrollTo(chosen, "center");
  watch();
  const sight = sightOf(chosen);
  const takesWheel = (/** @type {Element} */ up) =>
    canScroll(up) || up.matches("iframe, canvas, embed, object, input, select");
  const points = [0.5, 0.1, 0.9, 0.01].flatMap((x) =>
    [0.5, 0.1, 0.9].map((y) => ({ x: sight.left + sight.width * x, y: sight.top + sight.height * y })),
  );
  const point = points.find(({ x, y }) => (closest(elementAt(x, y), takesWheel) ?? page()) === chosen);
  return { ...positionOf(chosen, across), point };
}

/**
 * Waits for the scroll to stop.
 * @param {{across: boolean, from: number, to: number, wheeled: boolean}} args
 */
export async function endScroll({ across, from, to, wheeled }) {
  const el = scroller ?? page();
  if (!wheeled) el.scrollBy({ [across ? "left" : "top"]: to - from, behavior: "instant" });
  const at = () => positionOf(el, across).at;
  for (let still = 0, frames = 0; at() !== to && still < (at() === from ? 20 : 4) && frames < 90; frames++) {
    const before = at();
    await nextFrame();
    still = at() === before ? still + 1 : 0;
  }
  return positionOf(el, across);
}

/**
 * @param {unknown} _
 * @param {Element} el
 */
export async function scrollIntoView(_, el) {
  if (!isVisible(el)) throw new Refusal("element_hidden");
  watch();
  scrollTo(el, el.getBoundingClientRect().height > innerHeight ? "start" : "center");
  await nextFrame();
  if (!boxesOf(el).some(inViewport))
    throw new Refusal("element_hidden", "it lies outside the part of the page that can be scrolled to");
}

/**
 * Scrolls only as far as it takes to show all of el.
 * @param {unknown} _
 * @param {Element} el
 */
export async function reveal(_, el) {
  if (!isVisible(el)) throw new Refusal("element_hidden");
  const box = el.getBoundingClientRect();
  const clear =
    box.top >= 0 &&
    box.bottom <= innerHeight &&
    contains(el, elementAt(box.left + box.width / 2, box.top + box.height / 2));
  if ((clear && window === top) || box.height > innerHeight) return;
  scrollTo(el, "center");
  await nextFrame();
  await nextFrame();
}
