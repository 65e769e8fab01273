// Readies fields for typing, sets those that take no keys, and reads them back.
import { scrollTo } from "./aim.js";
import { closest, contains, elementsIn, focused, inViewport, isRendered } from "./dom.js";
import { guardKeys } from "./guard.js";
import { lineFor } from "./items.js";
import { isUsable } from "./query.js";
import { isEditor, roleOf } from "./roles.js";
import { watch } from "./settle.js";
import { Refusal, table } from "./table.js";
import { checkedState, codeSurface, fieldValue, isDisabled, isReadonly, isSecret } from "./values.js";

/** The input types that are set whole, each with an example of its format. */
const formats = new Map([
  ["date", "2027-03-04"],
  ["time", "14:30"],
  ["datetime-local", "2027-03-04T14:30"],
  ["month", "2027-03"],
  ["week", "2027-W09"],
  ["color", "#ff8800"],
  ["range", "50"],
]);

/** @param {Element} el */
const takesText = (el) =>
  isEditor(el) ||
  codeSurface(el) !== null ||
  el.matches(
    "textarea, input:not([type=checkbox], [type=radio], [type=file], [type=button], [type=submit], [type=reset], [type=image], [type=hidden])",
  );

/** @type {Record<string, (el: Element) => boolean>} */
const wanted = {
  text: takesText,
  check: (el) => checkedState(el) !== null,
  select: (el) => el.localName === "select" || /^(combobox|listbox)$/.test(roleOf(el)) || el.ariaHasPopup === "listbox",
  file: (el) => el.matches("input[type=file]"),
};

/**
 * The field that el is, labels, lies in or wraps.
 * @param {string} kind
 * @param {Element} el
 */
export function fieldFor(kind, el) {
  const test = wanted[kind];
  const around = kind === "text" && el instanceof HTMLElement && el.isContentEditable ? closest(el, isEditor) : null;
  const direct = [el, el.closest("label")?.control, around].find((field) => field && test(field));
  if (direct || el === document.body || el === document.documentElement) return direct ?? null;
  const inside = elementsIn(el).filter((inner) => test(inner) && (kind === "file" || isUsable(inner)));
  const boxes = inside.filter((inner) => roleOf(inner) !== "listbox");
  return inside.length === 1 ? inside[0] : kind === "select" && boxes.length === 1 ? boxes[0] : null;
}

/**
 * @param {{kind: string}} args
 * @param {Element} el
 */
export function field({ kind }, el) {
  const found = fieldFor(kind, el);
  return found ? lineFor(found) : "";
}

/**
 * @param {unknown} _
 * @param {Element} el
 */
export function readField(_, el) {
  const value = fieldValue(el);
  return {
    value: value ?? "",
    secret: value !== null && isSecret(el, value),
    checked: String(checkedState(el)),
    radio: roleOf(el).endsWith("radio"),
    maxLength: "maxLength" in el ? el.maxLength : -1,
    line: lineFor(el),
  };
}

/**
 * @param {Element} el
 * @param {boolean} [hiddenToo]
 */
export function requireOperable(el, hiddenToo) {
  if (!hiddenToo && !isUsable(el)) throw new Refusal("element_hidden");
  if (isDisabled(el)) throw new Refusal("element_disabled");
  const modal = [...document.querySelectorAll(":modal, [aria-modal=true]")].findLast(isRendered);
  const blocked = closest(el, (up) => up.hasAttribute("inert")) || (modal?.matches(":modal") && !contains(modal, el));
  if (blocked)
    throw modal ? new Refusal("element_covered", "", lineFor(modal)) : new Refusal("element_disabled", "it is inert");
}

/**
 * @param {unknown} _
 * @param {Element} el
 */
export function focus(_, el) {
  const target = /** @type {HTMLElement} */ (el instanceof HTMLLabelElement ? (el.control ?? el) : el);
  requireOperable(target);
  watch();
  if (!inViewport(target.getBoundingClientRect())) scrollTo(target, "center");
  target.focus({ preventScroll: true });
  // A custom element's own focus method is not visible from this world.
  const inner =
    contains(target, focused()) || !target.shadowRoot
      ? null
      : elementsIn(target.shadowRoot).find(
          (part) => part instanceof HTMLElement && part.tabIndex >= 0 && isRendered(part),
        );
  if (inner instanceof HTMLElement) inner.focus({ preventScroll: true });
  const now = focused();
  if (!contains(target, now)) throw new Refusal("not_focusable", "", now && now !== document.body ? lineFor(now) : "");
}

/**
 * Sets a value as the browser's own picker would. React notices, because the
 * setter that it wraps belongs to the page's world.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function setWhole(input, text) {
  const probe = /** @type {HTMLInputElement} */ (input.cloneNode());
  probe.value = text;
  const same =
    input.type === "range"
      ? text.trim() !== "" && Number(probe.value) === Number(text)
      : probe.value === text.toLowerCase();
  if (input.type === "range" && !same)
    throw new Refusal(
      "value_rejected",
      `it takes ${input.min || 0} to ${input.max || 100} in steps of ${input.step || 1}`,
    );
  if (input.type === "color" ? !same : text && !probe.value)
    throw new Refusal("value_rejected", `a ${input.type} field takes the form ${formats.get(input.type)}`);
  input.value = text;
  announce(input);
  return probe.value;
}

/** @param {Element} el */
export function announce(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @type {WeakRef<Element> | undefined} the element that the caller last sent keys to */
let lastKeyed;

/**
 * @param {{text: string, replace: boolean, secret: boolean}} args
 * @param {Element} el
 * @returns what the CLI must do next: nothing for "set", else send the text
 */
export function beginEdit({ text, replace, secret }, el) {
  if (!takesText(el)) throw new Refusal("not_editable");
  requireOperable(el);
  if (isReadonly(el)) throw new Refusal("element_readonly");
  const input = el instanceof HTMLInputElement ? el : null;
  if (input && /[\r\n]/.test(replace ? text : text.replace(/\n$/, "")))
    throw new Refusal("value_rejected", "it holds one line, and the text has several");
  if (input?.type === "number" && replace && text && !/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text.trim())) {
    throw new Refusal("value_rejected", "it takes only a number");
  }
  // A caret that the page or a click put somewhere is no place that the caller chose.
  const selected =
    "selectionStart" in el && "selectionEnd" in el
      ? el.selectionStart !== el.selectionEnd
      : !getSelection()?.isCollapsed;
  const hadFocus = focused() === el && (lastKeyed?.deref() === el || selected);
  lastKeyed = new WeakRef(el);
  focus(null, el);
  if (secret) table.secrets.add(el);
  if (input && formats.has(input.type)) return { mode: "set", want: setWhole(input, text) };

  const before = fieldValue(el) ?? "";
  const plain = !codeSurface(el) && (input ?? (el instanceof HTMLTextAreaElement ? el : null));
  let want = replace ? text : before + text;
  if (plain && replace) plain.select();
  else if (plain && hadFocus && plain.selectionStart !== null) {
    want = before.slice(0, plain.selectionStart) + text + before.slice(plain.selectionEnd ?? 0);
  } else if (plain) {
    plain.select();
    getSelection()?.modify("move", "forward", "documentboundary");
  }
  guardKeys(el);
  return { mode: plain ? (input ? "line" : "lines") : "editor", want, before, hadFocus };
}

/**
 * The element that has the keyboard, which may be a frame.
 * @param {{watch: boolean}} args
 */
export function keyboardTarget(args) {
  if (args.watch) watch();
  const el = focused();
  if (!el || (el === document.body && !isEditor(el))) return { line: "" };
  if (args.watch) lastKeyed = new WeakRef(el);
  return { line: lineFor(el), editable: takesText(el), frame: /^i?frame$/.test(el.localName) };
}

/**
 * @param {unknown} _
 * @param {Element} el
 */
export const hasFocus = (_, el) => contains(el, focused());

/**
 * @param {{count: number}} args
 * @param {Element} el
 */
export function beginUpload({ count }, el) {
  requireOperable(el, true);
  if (count > 1 && !el.hasAttribute("multiple")) throw new Refusal("value_rejected", "it takes one file");
  watch();
}

/**
 * Offers text to an editor as a paste, without touching the person's clipboard.
 * @param {{text: string}} args
 * @param {Element} el
 * @returns {boolean} whether the editor took it
 */
export function paste({ text }, el) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  return contains(el, focused()) && !el.dispatchEvent(event);
}
