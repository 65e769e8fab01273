// Guesses the parts of a sign-in form.
import { closest, contains, elementsIn, isVisible } from "./dom.js";
import { lineFor } from "./items.js";
import { nameOf } from "./names.js";
import { roleOf } from "./roles.js";
import { isDisabled, isReadonly } from "./values.js";

/** @param {HTMLInputElement} el */
const purposeOf = (el) =>
  `${el.getAttribute("autocomplete")} ${el.type} ${el.name} ${el.id} ${el.placeholder} ${nameOf(el, "textbox")}`;

/** @param {Element} el */
const formOf = (el) => closest(el, (up) => up.localName === "form");

/** Two-step forms keep the other step's field for password managers, where nobody can see it. @param {Element} el */
function isOffered(el) {
  const box = el.getBoundingClientRect();
  const seen = box.width > 2 && box.height > 2 && box.right + scrollX > 0 && box.bottom + scrollY > 0;
  return seen && isVisible(el) && !closest(el, (up) => up.getAttribute("aria-hidden") === "true");
}

export function loginFields() {
  const inputs = elementsIn(document)
    .filter((el) => el instanceof HTMLInputElement)
    .filter(isOffered);
  const secrets = inputs.filter((el) => el.type === "password");
  // A form with a second password field sets a new one.
  const passwords = secrets.filter((el) => !secrets.some((other) => other !== el && formOf(other) === formOf(el)));
  const password = passwords.find((el) => !/new-password/.test(purposeOf(el))) ?? passwords[0];
  const names = inputs
    .slice(0, password ? inputs.indexOf(password) : undefined)
    .filter((el) => /^(text|email|tel)$/.test(el.type) && !isReadonly(el) && !isDisabled(el))
    .filter((el) => !/search|one-time-code|newsletter|subscri/i.test(purposeOf(el)))
    .filter((el) => !password || formOf(el) === formOf(password));
  const likely = names.filter((el) => /user|e-?mail|log-?in|account|identifier|phone/i.test(purposeOf(el)));
  const username = password
    ? (likely.at(-1) ?? (formOf(password) ? names.at(-1) : undefined))
    : (likely.find((el) => /username/.test(purposeOf(el))) ?? likely[0]);
  return { username: username ? lineFor(username) : "", password: password ? lineFor(password) : "" };
}

/**
 * The nearest button after a field that says it signs in, else its form's own.
 * @param {unknown} _
 * @param {Element} field
 */
export function submitFor(_, field) {
  const form = formOf(field);
  const all = elementsIn(document);
  const buttons = all
    .slice(all.indexOf(field))
    .filter((el) => roleOf(el) === "button" && isOffered(el) && (!form || contains(form, el)));
  const says = (/** @type {Element} */ el) =>
    /^(sign ?[io]n|log ?[io]n|next|continue|submit)\W*$/i.test(nameOf(el, "button"));
  const own = buttons.filter((el) => form && "type" in el && el.type === "submit");
  const button = buttons.find(says) ?? (own.length === 1 ? own[0] : undefined);
  return button ? lineFor(button) : "";
}
