// Finds a point at which a press really reaches an element.
import { boxesOf, closest, contains, elementAt, focused, isVisible, nextFrame, parentOf } from "./dom.js";
import { guardPointer } from "./guard.js";
import { lineFor } from "./items.js";
import { labelsOf } from "./names.js";
import { isWidget, roleOf } from "./roles.js";
import { Refusal } from "./table.js";
import { codeSurface, fieldValue, isDisabled } from "./values.js";

/** @typedef {{x: number, y: number}} Point */

/** The middle first, then outward. */
const spread = [0.5, 0.25, 0.75, 0.06, 0.94];

/** @type {ScrollLogicalPosition[]} The middle avoids sticky bars; the edges avoid what floats there. */
const alignments = ["center", "start", "end"];

/**
 * The part of a box that the viewport and the scrollers around el leave in sight.
 * @param {DOMRect} box
 * @param {Element} el
 * @param {boolean} clipped whether to mind the scrollers, which do not clip every descendant
 */
function inSight(box, el, clipped) {
  let { left, top, right, bottom } = box;
  /** @param {{left: number, top: number, right: number, bottom: number}} edge */
  const clip = (edge) => {
    [left, top] = [Math.max(left, edge.left), Math.max(top, edge.top)];
    [right, bottom] = [Math.min(right, edge.right), Math.min(bottom, edge.bottom)];
  };
  clip({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });
  for (let up = parentOf(el); clipped && up && up !== document.body; up = parentOf(up)) {
    if (getComputedStyle(up).overflow !== "visible") clip(up.getBoundingClientRect());
  }
  return right - left >= 1 && bottom - top >= 1 ? new DOMRect(left, top, right - left, bottom - top) : null;
}

/** @param {Element} el */
function* pointsOn(el) {
  for (const clipped of [false, true]) {
    for (const whole of (el instanceof HTMLAreaElement ? areaBoxes(el) : boxesOf(el)).slice(0, 8)) {
      const box = inSight(whole, el, clipped);
      if (!box) continue;
      for (const y of spread)
        for (const x of spread) yield { x: box.left + box.width * x, y: box.top + box.height * y };
    }
  }
}

/** @param {HTMLAreaElement} area */
const imageOf = (area) => document.querySelector(`img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`);

/** @param {HTMLAreaElement} area */
function areaBoxes(area) {
  const image = imageOf(area)?.getBoundingClientRect();
  if (!image) return [];
  const n = area.coords.split(/[\s,]+/).map(Number);
  const corners = area.shape.startsWith("circ") ? [n[0] - n[2], n[1] - n[2], n[0] + n[2], n[1] + n[2]] : n;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, i) => i % 2 === axis));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return [ys.length ? new DOMRect(image.left + x, image.top + y, Math.max(...xs) - x, Math.max(...ys) - y) : image];
}

/**
 * The elements that take a press on behalf of el.
 * @param {Element} el
 */
function surfacesOf(el) {
  const code = codeSurface(el);
  if (code) return [code];
  return el.matches("input:is([type=checkbox], [type=radio], [type=file])") ? [el, ...labelsOf(el)] : [el];
}

/**
 * @param {Element[]} surfaces
 * @returns {{point?: Point, cover?: Element}}
 */
function search(surfaces) {
  let cover;
  /** @type {Map<Element, Point>} */
  const nested = new Map();
  for (const surface of surfaces) {
    for (const point of pointsOn(surface)) {
      const hit = elementAt(point.x, point.y);
      const owner = closest(hit, (up) => surfaces.includes(up) || isWidget(up));
      if (owner && surfaces.includes(owner)) return { point };
      if (owner && contains(surface, owner)) nested.set(owner, nested.get(owner) ?? point);
      else cover ??= hit ?? undefined;
    }
  }
  // A wrapper that one control fills stands for that control.
  if (nested.size === 1 && surfaces.length === 1) return { point: [...nested.values()][0] };
  return { cover: cover ?? nested.keys().next().value };
}

/**
 * What to name as the cover: the dialog or floating box that the hit belongs to.
 * @param {Element} hit
 * @param {Element} el
 */
function coverOf(hit, el) {
  const apart = (/** @type {Element} */ up) => !contains(up, el);
  const dialog = closest(hit, (up) => roleOf(up).endsWith("dialog") && apart(up));
  return dialog ?? closest(hit, (up) => /fixed|sticky/.test(getComputedStyle(up).position) && apart(up)) ?? hit;
}

/** @param {Element} el */
async function isMoving(el) {
  const moved = (/** @type {Animation} */ a) =>
    a.playState === "running" &&
    a.effect instanceof KeyframeEffect &&
    a.effect.getComputedTiming().endTime !== Infinity &&
    !!a.effect.target &&
    contains(a.effect.target, el);
  const root = /** @type {Document} */ (el.getRootNode());
  const running = [...document.getAnimations(), ...(root === document ? [] : root.getAnimations())].filter(moved);
  if (!running.length) return false;
  await nextFrame();
  const before = JSON.stringify(el.getBoundingClientRect());
  const times = running.map((a) => a.currentTime);
  // On a busy machine, frames can pass while an animation's clock stands.
  const stands = (/** @type {Animation} */ a, /** @type {number} */ i) => moved(a) && a.currentTime === times[i];
  let frames = 0;
  do await nextFrame();
  while (++frames < 20 && running.some(stands));
  return JSON.stringify(el.getBoundingClientRect()) !== before;
}

/**
 * @param {{press: boolean, guard: string, clicks: number, patient: boolean}} args
 *   press needs el enabled; guard names the event that completes the gesture
 * @param {Element} el
 */
export async function aim({ press, guard, clicks, patient }, el) {
  if (press && el instanceof HTMLOptionElement && el.closest("select")) throw new Refusal("native_option");
  const surfaces = surfacesOf(el);
  const shown = surfaces.filter((surface) =>
    isVisible((surface instanceof HTMLAreaElement && imageOf(surface)) || surface),
  );
  if (!shown.length) throw new Refusal("element_hidden");
  const control = el instanceof HTMLLabelElement ? (el.control ?? el) : (closest(el, isWidget) ?? el);
  if (press && isDisabled(control)) throw new Refusal("element_disabled");
  if (patient && (await isMoving(shown[0]))) throw new Refusal("element_moving");

  let found = search(surfaces);
  for (const surface of shown) {
    for (const block of alignments) {
      if (found.point) break;
      scrollTo(surface, block);
      // Sticky bars and lazy content react to a scroll in the next frame.
      await nextFrame();
      found = search(surfaces);
    }
  }
  if (found.point) {
    if (guard) guardPointer(surfaces, guard, clicks);
    const active = focused();
    return { ...found.point, leavesField: !!active && fieldValue(active) !== null && !contains(el, active) };
  }
  if (!found.cover) throw new Refusal("element_hidden", "it lies outside the part of the page that can be scrolled to");
  const cover = coverOf(found.cover, el);
  if (!contains(cover, el)) throw new Refusal("element_covered", "", lineFor(cover));
  if (getComputedStyle(el).pointerEvents === "none")
    throw new Refusal("element_disabled", "it takes no pointer events");
  throw new Refusal("element_hidden", "it is clipped, inert or behind its own container");
}

/**
 * Where to release a press that is on el: where it began, unless el has moved from under it.
 * @param {Point} pressed
 * @param {Element} el
 */
export function reaim(pressed, el) {
  const surfaces = surfacesOf(el);
  const stays = surfaces.some((surface) => contains(surface, elementAt(pressed.x, pressed.y)));
  return (!stays && search(surfaces).point) || pressed;
}

/**
 * @param {Element} el
 * @param {ScrollLogicalPosition} block
 */
export function scrollTo(el, block) {
  const image = el instanceof HTMLAreaElement ? imageOf(el) : null;
  const boxed = image ?? (el.getClientRects().length ? el : (el.firstElementChild ?? parentOf(el)));
  boxed?.scrollIntoView({ block, inline: block === "center" ? "nearest" : "center", behavior: "instant" });
}

/**
 * Where a point inside a frame lies in this document.
 * @param {Point} point
 * @param {Element} frame
 */
export function outOfFrame({ x, y }, frame) {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = box.width / /** @type {HTMLElement} */ (frame).offsetWidth || 1;
  return {
    x: box.left + (frame.clientLeft + Number.parseFloat(style.paddingLeft) + x) * scale,
    y: box.top + (frame.clientTop + Number.parseFloat(style.paddingTop) + y) * scale,
  };
}

/**
 * Carries a point out of a frame, and checks that nothing here covers it.
 * @param {Point & {guard: string}} args
 * @param {Element} frame
 */
export async function aimThrough(args, frame) {
  let hit = null;
  for (let attempt = 0; attempt < 2; attempt++) {
    const point = outOfFrame(args, frame);
    hit = elementAt(point.x, point.y);
    if (hit === frame) {
      // The press belongs in the frame, so any that arrives here has gone astray.
      if (args.guard) guardPointer([], args.guard, 1);
      return point;
    }
    if (attempt) break;
    scrollTo(frame, "center");
    scrollBy({ top: outOfFrame(args, frame).y - innerHeight / 2, behavior: "instant" });
    await nextFrame();
    await nextFrame();
  }
  if (!hit || !isVisible(frame)) throw new Refusal("element_hidden", "its frame is out of sight");
  throw new Refusal("element_covered", "", lineFor(coverOf(hit, frame)));
}
