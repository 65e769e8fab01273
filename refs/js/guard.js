// Checks trusted input as it arrives, and stops any that would reach the wrong element.
import { closest, contains, elementAt, focused } from "./dom.js";
import { lineFor } from "./items.js";
import { roleOf } from "./roles.js";
import { watch } from "./settle.js";
import { replaceUndo } from "./table.js";
import { fieldValue } from "./values.js";

/**
 * How far the input got: "" for none, "pressed", "done", "missed" when it was
 * stopped before anything had it, "interrupted" when it was stopped half-way.
 * @type {{state: string, stray: Element | null, link: string}}
 */
let verdict = { state: "", stray: null, link: "" };

/** @type {Element[]} the fields that took keys, in order */
let typedInto = [];

/** A guard that the CLI never collects, because it was killed, must not block the person. */
const lifetime = 3000;
let lastSeen = 0;

/**
 * Tells the CLI at once too, since a navigation or a dialog may leave it no way to ask.
 * @param {string} state
 */
function decide(state) {
  verdict.state = state;
  Reflect.get(window, "__chromeUseSignal")?.(state);
}

/** @param {Event} event */
function block(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * @param {string[]} types
 * @param {(event: Event) => void} check
 */
function arm(types, check) {
  watch();
  const armed = new AbortController();
  lastSeen = performance.now();
  replaceUndo("guard", () => armed.abort());
  verdict = { state: "", stray: null, link: "" };
  /** @param {Event} event */
  const listener = (event) => {
    if (event.timeStamp - lastSeen > lifetime) return armed.abort();
    if (!event.isTrusted) return;
    check(event);
    if (!event.defaultPrevented) lastSeen = performance.now();
  };
  for (const type of types) addEventListener(type, listener, { capture: true, signal: armed.signal });
  return armed.signal;
}

/**
 * A link that opens a tab would put that tab in front of the person's, so the CLI opens it instead.
 * @param {MouseEvent} event
 */
function divertNewTab(event) {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  if (!link || event.defaultPrevented || link.hasAttribute("download") || !/^https?:$/.test(link.protocol)) return;
  const blank =
    (link.target || document.querySelector("base")?.target) === "_blank" && !link.relList.contains("opener");
  if (event.button === 2 || !(blank || event.ctrlKey || event.metaKey || event.shiftKey || event.button === 1)) return;
  event.preventDefault();
  verdict.link = link.href;
}

/**
 * @param {Element[]} surfaces the elements that the press may land on
 * @param {string} last the event that completes the gesture
 * @param {number} clicks
 */
export function guardPointer(surfaces, last, clicks) {
  /** @type {Event[]} */
  const presses = [];
  let releases = 0;
  const isChoice = closest(surfaces[0] ?? null, (el) => /^(option|menuitem)$/.test(roleOf(el))) !== null;
  const types = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];
  const signal = arm(types, (event) => {
    if (verdict.state === "done") return verdict.stray ? block(event) : undefined;
    if (verdict.state === "missed" || verdict.state === "interrupted") return block(event);
    const { clientX, clientY } = /** @type {MouseEvent} */ (event);
    const target = /** @type {Element} */ (event.composedPath()[0]);
    // A closed shadow root hides the real target from this listener.
    const hit =
      surfaces.some((el) => contains(target, el) && el !== target) && target.shadowRoot === null
        ? elementAt(clientX, clientY)
        : target;
    // A label passes its click on to its control.
    const forwarded =
      event.type === "click" && surfaces.some((el) => el instanceof HTMLLabelElement && el.control === target);
    if (forwarded || surfaces.some((el) => contains(el, hit))) {
      if (event.type.endsWith("down")) presses.push(event);
      if (event.type === "click") releases++;
      // A list may choose on the release and close, which leaves nothing to click.
      if (event.type === last || (isChoice && last === "click" && event.type === "mouseup")) decide("done");
      else if (!verdict.state) decide("pressed");
      return;
    }
    verdict.stray = hit;
    // Menus open, and options are chosen, on the press; what is under the release is then another element.
    const opensOnPress = closest(
      surfaces[0] ?? null,
      (el) => el.ariaExpanded === "true" || /^(option|tab|menuitem|slider)$/.test(roleOf(el)),
    );
    // A text box needs only the press too, and its picker may slide over it.
    const tookFocus = surfaces[0] === focused() && fieldValue(surfaces[0]) !== null;
    const enough = opensOnPress || tookFocus || presses.some((press) => press.defaultPrevented);
    decide(!verdict.state ? "missed" : enough && releases === clicks - 1 ? "done" : "interrupted");
    block(event);
  });
  addEventListener("click", divertNewTab, { signal, once: true });
  addEventListener("auxclick", divertNewTab, { signal, once: true });
}

/**
 * @param {Element} el the field that the keys are for
 */
export function guardKeys(el) {
  typedInto = [el];
  arm(["keydown", "keypress", "beforeinput"], (event) => {
    if (verdict.state === "missed" || verdict.state === "interrupted") return block(event);
    const current = typedInto[typedInto.length - 1];
    const now = focused();
    if (now && !contains(current, now) && isNextBox(current, now)) typedInto.push(now);
    else if (!contains(current, now)) {
      verdict.stray = now;
      decide(verdict.state ? "interrupted" : "missed");
      return block(event);
    }
    if (!verdict.state) decide("done");
  });
}

/**
 * A code that is split over several boxes moves the focus on as each fills.
 * @param {Element} from
 * @param {Element} to
 */
const isNextBox = (from, to) =>
  from instanceof HTMLInputElement &&
  to instanceof HTMLInputElement &&
  from.value.length === from.maxLength &&
  to.maxLength > 0;

/** Takes the guard down and says what it saw. */
export function collectGuard() {
  replaceUndo("guard");
  const { state, stray, link } = verdict;
  const boxes = typedInto.length > 1 ? typedInto.map(fieldValue).join("") : "";
  typedInto = [];
  return { state, link, boxes, line: stray && state !== "done" ? lineFor(stray) : "" };
}
