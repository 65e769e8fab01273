// Where to drop, and whether a drag had any effect.
import { scrollTo } from "./aim.js";
import { elementsIn, isVisible, nextFrame } from "./dom.js";
import { Refusal, replaceUndo } from "./table.js";

/** @type {{layout: string, start: Event | null, dropped: boolean, opaque: boolean}} */
const dragged = { layout: "", start: null, dropped: false, opaque: false };

/** Classes and ghosts come and go in every drag, so only text and places count. */
function layout() {
  const places = elementsIn(document.body).map((el) => {
    if (!(el instanceof HTMLElement || el instanceof SVGElement)) return "";
    const { left, top, width, height, transform, translate } = el.style;
    const drawn =
      el instanceof SVGElement ? [...el.attributes].filter((a) => a.name !== "class").map((a) => a.value) : "";
    return `${el.localName}${el.id}${el.childElementCount}${left}${top}${width}${height}${transform}${translate}${drawn}${"value" in el ? el.value : el.ariaValueNow}`;
  });
  return `${document.title}${document.body.textContent}${places.join()}`;
}

/**
 * @param {unknown} _
 * @param {Element} el
 */
export function beginDrag(_, el) {
  Object.assign(dragged, { layout: layout(), start: null, dropped: false, opaque: el.localName === "canvas" });
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  addEventListener("dragstart", (start) => Object.assign(dragged, { start }), options);
  addEventListener("drop", () => Object.assign(dragged, { dropped: true }), options);
  replaceUndo("drag", () => listening.abort());
}

/** Whether the page has begun an HTML5 drag. */
export const isDragging = () => dragged.start?.defaultPrevented === false;

export function endDrag() {
  replaceUndo("drag");
  return { dropped: dragged.dropped, changed: dragged.opaque || layout() !== dragged.layout };
}

/**
 * @param {unknown} _
 * @param {Element} el
 */
export async function dropPoint(_, el) {
  if (!isVisible(el)) throw new Refusal("element_hidden");
  const middle = () => {
    const box = el.getBoundingClientRect();
    return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  };
  const { x, y } = middle();
  if (x < 0 || y < 0 || x >= innerWidth || y >= innerHeight) {
    scrollTo(el, "center");
    await nextFrame();
  }
  return middle();
}
