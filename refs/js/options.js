// The options of native selects and of ARIA comboboxes and listboxes.
import { closest, contains, elementsIn, isVisible, parentOf, referenced } from "./dom.js";
import { announce, requireOperable } from "./fields.js";
import { lineFor } from "./items.js";
import { nameOf } from "./names.js";
import { roleOf } from "./roles.js";
import { watch } from "./settle.js";
import { Refusal } from "./table.js";
import { collapse, quote, shorten, shownText } from "./text.js";
import { fieldValue, isDisabled } from "./values.js";

/** @typedef {{el: Element, label: string, value: string | null}} Choice */

const mostChoices = 30;

/** @param {Choice[]} choices */
function list(choices) {
  const shown = choices.slice(0, mostChoices).map(({ el, label, value }) => {
    const also = value !== null && value !== label ? ` (${quote(shorten(value, 40))})` : "";
    return `${quote(shorten(label, 60))}${also}${isDisabled(el) ? " disabled" : ""}`;
  });
  return (
    (shown.join(", ") || "none") + (choices.length > mostChoices ? ` and ${choices.length - mostChoices} more` : "")
  );
}

/**
 * @param {Choice[]} choices
 * @param {string} wanted a value or a label
 */
function choose(choices, wanted) {
  const label = collapse(wanted);
  let found = choices.filter((choice) => choice.value === wanted || choice.label === label);
  if (!found.length) found = choices.filter((choice) => choice.label.toLowerCase() === label.toLowerCase());
  // A list may repeat its favourites at the top.
  const distinct = found.some((choice) => choice.value === null || choice.value !== found[0].value);
  if (found.length > 1 && distinct) throw new Refusal("option_ambiguous", `${quote(wanted)} could mean ${list(found)}`);
  if (!found.length)
    throw new Refusal("option_not_found", `there is no option ${quote(wanted)}; the choices are ${list(choices)}`);
  if (isDisabled(found[0].el))
    throw new Refusal("option_disabled", `${quote(wanted)} is disabled; the choices are ${list(choices)}`);
  return found[0];
}

/**
 * @param {{values: string[]}} args
 * @param {Element} el
 * @returns {string | null} the value to expect, or null if el is not a native select
 */
export function selectNative({ values }, el) {
  if (!(el instanceof HTMLSelectElement)) return null;
  requireOperable(el);
  if (values.length > 1 && !el.multiple) throw new Refusal("value_rejected", "it takes one option");
  const choices = [...el.options].map((option) => ({ el: option, label: collapse(option.label), value: option.value }));
  const chosen = values.map((value) => choose(choices, value).el);
  watch();
  el.focus();
  if (el.multiple) for (const option of el.options) option.selected = chosen.includes(option);
  else el.selectedIndex = /** @type {HTMLOptionElement} */ (chosen[0]).index;
  const want = fieldValue(el);
  const labels = chosen.map((option) => /** @type {HTMLOptionElement} */ (option).label);
  lastChoice = labels.map((label) => ({ label, elsewhere: listsWith(label).filter((list) => list !== el).length }));
  announce(el);
  return want;
}

/** @type {{label: string, elsewhere: number}[]} */
let lastChoice = [];

/** @param {string} label */
const listsWith = (label) =>
  [...document.querySelectorAll("select")].filter((list) => [...list.options].some((option) => option.label === label));

/**
 * Whether the page has answered a choice by moving its options to another list.
 * @param {unknown} _
 * @param {HTMLSelectElement} el
 */
export const movedChoice = (_, el) =>
  lastChoice.every(({ label, elsewhere }) => !listsWith(label).includes(el) && listsWith(label).length > elsewhere);

/**
 * The box that stands in for a native select which a library has hidden.
 * @param {unknown} _
 * @param {Element} el
 */
export function standIn(_, el) {
  const hidden = el instanceof HTMLSelectElement && (!isVisible(el) || el.offsetWidth <= 2 || el.ariaHidden === "true");
  const beside = hidden && el.nextElementSibling;
  const box = beside && [beside, ...elementsIn(beside)].find((inner) => roleOf(inner) === "combobox");
  return box ? lineFor(box) : "";
}

/** @param {Element} el */
function optionsOf(el) {
  const lists = roleOf(el) === "listbox" ? [el] : [...referenced(el, "aria-controls"), ...referenced(el, "aria-owns")];
  const all = elementsIn(document).filter((inner) => inner.localName !== "option" && roleOf(inner) === "option");
  if (lists.length) return all.filter((option) => lists.some((holder) => contains(holder, option)));
  // With no link to its list, a combobox has the nearest open one.
  if (el.ariaExpanded === "false") return [];
  const open = all.filter(isVisible);
  const around = closest(el, (up) => open.some((option) => contains(up, option)));
  return open.filter((option) => around && contains(around, option));
}

/** @param {Element} el @returns {Choice} */
const choiceOf = (el) => ({
  el,
  label: nameOf(el, "option"),
  value: el.getAttribute("data-value") ?? el.getAttribute("value"),
});

/**
 * @param {unknown} _
 * @param {Element} el
 */
export function listState(_, el) {
  const typable = el instanceof HTMLInputElement && !el.readOnly;
  return { open: optionsOf(el).some(isVisible), typable, pressable: lineFor(pressTarget(el)) };
}

/**
 * Libraries park the text box of a filled combobox off screen; its frame takes the press.
 * @param {Element} el
 */
const pressTarget = (el) =>
  closest(el, (up) => up.getBoundingClientRect().width > 8 && up.getBoundingClientRect().right > 0) ?? el;

/**
 * @param {{value: string}} args
 * @param {Element} el
 */
export function findOption({ value }, el) {
  const { el: option, label } = choose(optionsOf(el).filter(isVisible).map(choiceOf), value);
  const multiple = closest(option, (up) => up.ariaMultiSelectable === "true") !== null;
  // A single list marks the option under the cursor as selected too.
  return { line: lineFor(option), label, chosen: multiple && option.ariaSelected === "true" };
}

/**
 * Whether the closed box, or the list, now shows the option as chosen.
 * @param {{label: string}} args
 * @param {Element} el
 */
export function showsChoice({ label }, el) {
  const marked = (/** @type {Element} */ option) => option.ariaSelected === "true" || option.ariaChecked === "true";
  if (optionsOf(el).some((option) => marked(option) && collapse(option.textContent).includes(label))) return true;
  if (roleOf(el) === "listbox") return false;
  /** @type {Element | null} */
  let box = el;
  for (let level = 0; box && box !== document.body && level < 3; level++, box = parentOf(box)) {
    if (level && elementsIn(box).some((inner) => inner !== el && roleOf(inner) === "combobox")) break;
    const text = collapse(
      `${fieldValue(box) ?? ""} ${shownText(box, (inner) => /^(listbox|option)$/.test(roleOf(inner)))}`,
    );
    if (text.includes(label)) return true;
  }
  return false;
}
