// Reads many elements at once as plain records, for site actions.
import { elementsIn, inViewport, isVisible } from "./dom.js";
import { ask } from "./inspect.js";
import { follow, matchesOf, orInvalid } from "./query.js";
import { collapse, shorten } from "./text.js";
import { checkedState } from "./values.js";

/**
 * A part of a state projection. With no selector and no xpath, it is about the element that holds it.
 * @typedef {object} Field
 * @property {string} [id]
 * @property {string} [selector]
 * @property {string} [xpath]
 * @property {string} [closest]
 * @property {string} [attribute]
 * @property {string} [property]
 * @property {boolean} [trim]
 * @property {boolean} [required]
 * @property {boolean} [many]
 * @property {unknown} [default]
 * @property {Record<string, Field>} [fields]
 */

/** @param {Element} el */
const textOf = (el) => String(ask({ what: "text" }, el));

/**
 * The matches that can be seen, each with its place among all of them.
 * @param {{steps: import("./query.js").Step[], most: number, chars: number}} args
 */
export function visibleMatches({ steps, most, chars }) {
  const all = orInvalid(() => follow(steps, document, elementsIn(document)));
  const seen = all.map(({ el }, place) => ({ el, place })).filter(({ el }) => isVisible(el));
  const matches = seen.slice(0, most).map(({ el, place }) => {
    const box = el.getBoundingClientRect();
    const text = shorten(collapse(textOf(el)), chars);
    return { place, tag: el.localName, text, box: box.toJSON(), inViewport: inViewport(box) };
  });
  return { count: seen.length, matches };
}

/** @type {Record<string, (el: Element) => unknown>} */
const properties = {
  innerText: textOf,
  textContent: (el) => el.textContent,
  value: (el) => (el.matches("input, textarea") ? textOf(el) : "value" in el ? el.value : null),
  checked: (el) => checkedState(el) === true,
  ariaLabel: (el) => el.getAttribute("aria-label"),
  boundingClientRect: (el) => el.getBoundingClientRect().toJSON(),
};

/**
 * @param {Field} field
 * @param {Document | Element} scope
 */
function elementsFor({ selector, xpath, closest }, scope) {
  const from = closest && scope instanceof Element ? scope.closest(closest) : scope;
  if (!from || !(selector || xpath)) return from instanceof Element ? [from] : [];
  const step = { kind: xpath ? "xpath" : "css", value: xpath || selector || "" };
  return matchesOf(from, step, elementsIn(from)).map(({ el }) => el);
}

/**
 * @param {Field} field
 * @param {Element[]} found
 * @param {string} path
 * @param {string[]} missing gains the path of each required field that is absent
 * @returns {unknown}
 */
function read(field, found, path, missing) {
  const values = (field.many ? found : found.slice(0, 1)).map((el) => {
    if (field.fields) {
      const entries = Object.entries(field.fields);
      return Object.fromEntries(
        entries.map(([name, inner]) => [name, read(inner, elementsFor(inner, el), `${path}.${name}`, missing)]),
      );
    }
    const value = field.attribute ? el.getAttribute(field.attribute) : properties[field.property ?? "innerText"](el);
    return typeof value === "string" && field.trim !== false ? collapse(value) : value;
  });
  if (field.required && (values[0] ?? "") === "") missing.push(path);
  return field.many ? values : (values[0] ?? field.default ?? null);
}

/** @param {{extract: Field[]}} args */
export function records({ extract }) {
  /** @type {string[]} */
  const missing = [];
  const found = extract.map((part) => orInvalid(() => elementsFor(part, document)));
  const values = extract.map((part, i) =>
    orInvalid(() => read({ ...part, many: part.many !== false }, found[i], part.id ?? "", missing)),
  );
  return { values, counts: found.map((all) => all.length), missing };
}
