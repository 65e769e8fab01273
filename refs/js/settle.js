// Waits for the rendering that an action started, and for nothing else.
import { elementsIn, nextFrame, nextTask, shadowOf } from "./dom.js";
import { replaceUndo, table } from "./table.js";
import { checkedState, fieldValue } from "./values.js";

/** The longest wait for a timer that the action set. Most debouncing is within it. */
const timerCap = 350;
/** The longest wait for a page that keeps changing or animating. */
const renderCap = 400;

const seen = { changes: 0, reshaped: false, announced: false, scrolls: 0, timer: 0, frame: 0 };

// Ids count up across all of a window's worlds, so a jump shows that the page took some.
function nextIds() {
  const ids = { timer: setTimeout(() => {}), frame: requestAnimationFrame(() => {}) };
  clearTimeout(ids.timer);
  cancelAnimationFrame(ids.frame);
  return ids;
}

/** @param {MutationRecord} record */
const isOnlyText = ({ type, addedNodes, removedNodes }) =>
  type !== "attributes" && [...addedNodes, ...removedNodes].every((node) => node instanceof Text);

const loud =
  "dialog, [aria-modal], [role=dialog], [role=alertdialog], [role=alert], [role=status], [aria-live], [aria-invalid=true]";

/** @param {MutationRecord} record */
const announces = ({ target, addedNodes }) =>
  (target instanceof Element ? target : target.parentElement)?.closest(loud) ||
  [...addedNodes].some((node) => node instanceof Element && (node.matches(loud) || node.querySelector(loud)));

/** Starts noting what the page does. */
export function watch() {
  const observer = new MutationObserver((records) => {
    seen.changes += records.length;
    seen.reshaped ||= !records.every(isOnlyText);
    seen.announced ||= records.slice(0, 200).some(announces);
  });
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  for (const root of [document, ...elementsIn(document).map(shadowOf)]) if (root) observer.observe(root, everything);
  const noteScroll = () => seen.scrolls++;
  addEventListener("scroll", noteScroll, true);
  const stop = () => {
    observer.disconnect();
    removeEventListener("scroll", noteScroll, true);
    clearTimeout(expiry);
  };
  const expiry = setTimeout(stop, 30_000);
  replaceUndo("watch", stop);
  Object.assign(seen, { changes: 0, reshaped: false, announced: false, scrolls: 0 }, nextIds());
}

/** @param {Animation} animation */
function showsOrHides(animation) {
  const { effect, playState } = animation;
  if (playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
  if (Number(effect.getComputedTiming().endTime) - Number(animation.currentTime) > renderCap) return false;
  return effect
    .getKeyframes()
    .some((frame) =>
      ["opacity", "visibility", "height", "maxHeight", "transform", "display"].some((key) => key in frame),
    );
}

/**
 * @param {{again: boolean, frame: boolean, field?: number}} args again follows a request, frame
 *   waits for one in any case, and field is the id of one whose value may change with no mutation
 * @returns what has happened to the document since watch began
 */
export async function settle({ again, frame, field: id }) {
  const field = table.byId.get(id ?? 0)?.element.deref();
  if (!table.undo.watch) watch();
  const ids = nextIds();
  const timers = !again && ids.timer > seen.timer + 1;
  const state = () => `${seen.changes} ${field && fieldValue(field)} ${field && checkedState(field)}`;
  const first = state();
  // Frameworks schedule their rendering as tasks, and their effects as tasks after that.
  await nextTask();
  await nextTask();
  // New text that has stopped changing starts no transition and brings no element into view.
  const unfinished = seen.reshaped || (seen.changes > 0 && state() !== first);
  if (frame || again || timers || unfinished || seen.scrolls || ids.frame > seen.frame + 1) {
    const start = performance.now();
    while (timers && state() === first && performance.now() - start < timerCap) await nextFrame();
    const end = performance.now() + renderCap;
    for (let busy = true; busy && performance.now() < end; ) {
      const before = state() + seen.scrolls;
      await nextFrame();
      busy = state() + seen.scrolls !== before || (seen.changes > 0 && document.getAnimations().some(showsOrHides));
    }
  }
  return { mutated: seen.changes > 0, announced: seen.announced };
}
