// What a field holds, and which values must never be printed.
import { closest, elementsIn } from "./dom.js";
import { isEditor, roleOf } from "./roles.js";
import { table } from "./table.js";
import { collapse, shownText } from "./text.js";

/**
 * CodeMirror 5, Monaco and Ace take keys in a hidden textarea and paint the text elsewhere.
 * @param {Element} el
 */
export function codeSurface(el) {
  if (el.localName !== "textarea" && !el.matches(".native-edit-context")) return null;
  const editor = el.closest(".CodeMirror, .monaco-editor, .ace_editor");
  return editor?.querySelector(".CodeMirror-code, .view-lines, .ace_text-layer") ?? null;
}

/** @param {Element} el */
const isDecoration = (el) => el.matches(".cm-placeholder, .CodeMirror-gutter-wrapper, [data-slate-placeholder]");

/**
 * @param {Element} el
 * @returns {string | null} null for an element that holds no value
 */
export function fieldValue(el) {
  const surface = codeSurface(el) ?? (isEditor(el) ? el : null);
  if (surface) return shownText(surface, isDecoration).replace(/[\u200b\ufeff]/g, "");
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => option.label).join(", ");
  if (el instanceof HTMLTextAreaElement) return el.value;
  if (el instanceof HTMLInputElement) {
    if (el.type === "file") return [...(el.files ?? [])].map((file) => file.name).join(", ");
    return ["button", "submit", "reset", "image", "checkbox", "radio"].includes(el.type) ? null : el.value;
  }
  if (el instanceof HTMLProgressElement && el.position < 0) return null;
  if (el instanceof HTMLProgressElement || el instanceof HTMLMeterElement) return String(el.value);
  const stated = el.getAttribute("aria-valuetext") ?? el.getAttribute("aria-valuenow");
  if (stated !== null || !el.hasAttribute("role")) return stated;
  if (!["textbox", "searchbox", "combobox"].includes(roleOf(el))) return null;
  const input = elementsIn(el).find((inner) => inner instanceof HTMLInputElement && inner.value);
  return input ? null : collapse(shownText(el, (inner) => roleOf(inner) === "listbox"));
}

/** @param {string} value */
function isCardNumber(value) {
  const digits = value.replace(/[ -]/g, "");
  if (!/^[2-6]\d{12,18}$/.test(digits)) return false;
  const sum = [...digits]
    .reverse()
    .reduce((total, d, i) => total + (i % 2 ? ((+d * 2) % 10) + (+d > 4 ? 1 : 0) : +d), 0);
  return sum % 10 === 0;
}

/**
 * A password stays secret after a "show password" button has changed its type.
 * @param {Element} el
 * @param {string} value
 */
export function isSecret(el, value) {
  if (el instanceof HTMLInputElement) {
    const purpose = `${el.getAttribute("autocomplete")} ${el.name} ${el.id}`;
    const hidden = el.type === "password" || getComputedStyle(el).getPropertyValue("-webkit-text-security") !== "none";
    if (hidden || /(current|new)-password|cc-(number|csc)|card.?(num|no\b)|\bcv[vc]\b/i.test(purpose))
      table.secrets.add(el);
  }
  return table.secrets.has(el) || isCardNumber(value);
}

/**
 * @param {Element} el
 * @returns {boolean | "mixed" | null} null for an element that cannot be ticked
 */
export function checkedState(el) {
  if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio")) {
    return el.indeterminate && el.type === "checkbox" ? "mixed" : el.checked;
  }
  if (!/^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/.test(roleOf(el))) return null;
  const stated = el.getAttribute("aria-checked");
  return stated === "mixed" ? stated : stated === "true";
}

/** @param {Element} el */
export const isDisabled = (el) =>
  el.matches(":disabled") ||
  (el.shadowRoot !== null && el.hasAttribute("disabled")) ||
  closest(el, (up) => up.getAttribute("aria-disabled") === "true") !== null;

/** @param {Element} el */
export const isReadonly = (el) =>
  el.getAttribute("aria-readonly") === "true" ||
  ((el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) && el.readOnly);
