// The state that follows a control's name on its line.
import { referenced } from "./dom.js";
import { collapse, quote, shorten } from "./text.js";
import { checkedState, codeSurface, fieldValue, isDisabled, isReadonly, isSecret } from "./values.js";

const mostOptions = 15;
const namedTypes = new Set("password date time datetime-local month week color file".split(" "));

/**
 * @param {Element} el
 * @returns {string | null} null while el is valid, else the page's message
 */
function invalidMessage(el) {
  const field = "validity" in el ? /** @type {HTMLInputElement} */ (el) : null;
  const broken = field?.willValidate && !field.validity.valid;
  // An untouched required field is not an error yet.
  const native = broken && (!field.validity.valueMissing || el.matches(":user-invalid"));
  if (!native && (el.getAttribute("aria-invalid") ?? "false").match(/^(false|)$/)) return null;
  for (const source of ["aria-errormessage", "aria-describedby"]) {
    const parts = referenced(el, source).filter((part) => part.checkVisibility());
    const text = collapse(parts.map((part) => part.textContent).join(" "));
    if (text && (!native || source === "aria-errormessage")) return text;
  }
  return field?.validationMessage ?? "";
}

/**
 * @param {Element} el
 * @param {string} name
 */
function valueState(el, name) {
  const value = fieldValue(el);
  const secret = value !== null && isSecret(el, value);
  if (!value || (value === name && el.localName !== "input" && el.localName !== "select")) return "";
  if (secret) return "value=(hidden)";
  const most = el.localName === "input" ? 200 : 1000;
  return `value=${quote(shorten(value, most))}${value.length > most ? ` length=${value.length}` : ""}`;
}

/** @param {HTMLSelectElement} select */
function optionsState(select) {
  const labels = [...select.options].filter((o) => !o.matches(":disabled") && !o.hidden).map((o) => o.label);
  const more = labels.length > mostOptions ? `,+${labels.length - mostOptions}` : "";
  const shown = labels.slice(0, mostOptions).map((label) => quote(shorten(label, 60)));
  return `${select.multiple ? "multiple " : ""}options=[${shown.join(",")}${more}]`;
}

/**
 * @param {Element} el
 * @param {string} role
 * @param {string} name
 */
export function stateOf(el, role, name) {
  const states = [];
  /** @param {string} state */
  const aria = (state) => el.getAttribute(`aria-${state}`);
  if (role !== "link") {
    if (el instanceof HTMLInputElement && namedTypes.has(el.type)) states.push(`type=${el.type}`);
    if (codeSurface(el)) states.push("type=code");
    states.push(valueState(el, name));
    const checked = checkedState(el) ?? aria("checked") === "true";
    if (checked) states.push(checked === "mixed" ? "checked=mixed" : "checked");
    if (aria("pressed") === "true") states.push("pressed");
    if (isReadonly(el)) states.push("readonly");
    if (el.matches(":required") || aria("required") === "true") states.push("required");
    const invalid = invalidMessage(el);
    if (invalid !== null) states.push(invalid ? `invalid=${quote(shorten(invalid, 200))}` : "invalid");
  }
  if (aria("selected") === "true") states.push("selected");
  if ((aria("current") ?? "false") !== "false") states.push("current");
  const expanded = el.localName === "summary" ? String(el.parentElement?.hasAttribute("open")) : aria("expanded");
  if (expanded === "true" || expanded === "false") states.push(expanded === "true" ? "expanded" : "collapsed");
  if (role === "link" ? aria("disabled") === "true" : isDisabled(el)) states.push("disabled");
  if (el instanceof HTMLSelectElement) states.push(optionsState(el));
  return states.filter(Boolean).join(" ");
}
