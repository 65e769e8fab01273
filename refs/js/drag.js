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
 * @param {import("./aim.js").Point | null} at from the element's corner
 * @param {Element} el
 */
export async function dropPoint(at, el) {
  if (!isVisible(el)) throw new Refusal("element_hidden");
  const point = () => {
    const { left, top, width, height } = el.getBoundingClientRect();
    if (at && (at.x >= width || at.y >= height))
      throw new Refusal("wrong_element", `is ${width}×${height}, so that point is outside it`);
    return { x: left + (at?.x ?? width / 2), y: top + (at?.y ?? height / 2) };
  };
  const inSight = ({ x, y } = point()) => x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
  if (!inSight()) {
    scrollTo(el, "center");
    await nextFrame();
  }
  if (at && !inSight()) throw new Refusal("element_hidden", "that point of it is out of view");
  return point();
}
