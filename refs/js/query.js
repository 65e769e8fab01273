// Finds the elements that a selector names. refs/selector.go parses it into steps.
import { closest, contains, contentOf, elementsIn, isInline, isRendered, isVisible, shadowOf, styleOf } from "./dom.js";
import { frameOf, isFrame } from "./frames.js";
import { linesFor } from "./items.js";
import { listening } from "./listeners.js";
import { labelsOf, nameOf } from "./names.js";
import { isWidget, roleOf } from "./roles.js";
import { labelOf, markedRow } from "./rows.js";
import { survey } from "./snapshot.js";
import { Refusal } from "./table.js";
import { collapse, shownText } from "./text.js";
import { codeSurface, fieldValue } from "./values.js";

/**
 * @typedef {object} Step
 * @property {string} kind
 * @property {string} value
 * @property {string} [name]
 * @property {string} [row]
 * @property {boolean} [exact]
 * @property {boolean} [matchCase]
 */

/**
 * A lower rank is a better match: 0 is exact, 2 differs in case, 4 is a part; 1 more for what is no control.
 * @typedef {{el: Element, rank: number}} Match
 */

const mostListed = 10;

/**
 * @param {string | null} text
 * @param {string} wanted
 * @param {Step} step
 * @returns {number} -1 for no match
 */
function rankOf(text, wanted, step) {
  if (!text || text.length < wanted.length) return text === wanted ? 0 : -1;
  const have = collapse(text);
  if (have === wanted) return 0;
  if (step.exact) return -1;
  if (step.matchCase) return have.includes(wanted) ? 4 : -1;
  const [a, b] = [have.toLowerCase(), wanted.toLowerCase()];
  return a === b ? 2 : a.includes(b) ? 4 : -1;
}

/** @param {Element} el */
const isControl = (el) =>
  isWidget(el) || el.hasAttribute("onclick") || (el instanceof HTMLLabelElement && el.control !== null);

/**
 * The innermost elements that hold a text, each replaced by the control around it.
 * @param {Element} scope
 * @param {Step} step
 */
function byText(scope, step) {
  const wanted = collapse(step.value);
  /** @type {Match[]} */
  const found = [];
  /** @param {Element} el @returns {string | null} null once a match has used the text */
  const visit = (el) => {
    const button = el instanceof HTMLInputElement && /^(button|submit|reset)$/.test(el.type);
    const stated = button ? el.value : (el.getAttribute("aria-label") ?? el.getAttribute("alt"));
    const { display } = styleOf(el);
    let text = "";
    for (const child of contentOf(el)) text += typeof child === "string" ? child : (visit(child) ?? "\0");
    const ranks = [text, stated].map((candidate) => rankOf(candidate, wanted, step)).filter((rank) => rank >= 0);
    if (ranks.length) found.push({ el, rank: Math.min(...ranks) });
    if (display === "none") return "";
    if (ranks.length) return null;
    return isInline(display) && el.localName !== "br" ? text : ` ${text} `;
  };
  visit(scope);
  return found.map(({ el, rank }) => {
    const around = closest(el, isControl);
    // An icon's hidden caption stands for its control. A hidden item of a menu does not stand for the menu's button.
    const named = () =>
      !!around && !shownText(around).trim() && collapse(around.textContent ?? "") === collapse(el.textContent ?? "");
    const control = (isRendered(el) || named()) && around;
    if (!control || roleOf(control) === "textbox") {
      return { el, rank: rank + (listening.has(el) || styleOf(el).cursor === "pointer" ? 0 : 1) };
    }
    // "<b>Delete</b> all" holds the word exactly, but is not a button called Delete.
    const partial =
      control !== el &&
      isRendered(el) &&
      rankOf(nameOf(control, roleOf(control), true), wanted, { ...step, exact: false }) === 4;
    return { el: control, rank: partial && !step.exact ? 4 : rank };
  });
}

/**
 * @param {Document | Element} scope
 * @param {string} selector
 * @param {Element[]} all
 * @returns {Element[]}
 */
function byCSS(scope, selector, all) {
  const roots = [scope, ...all].map((el) => el instanceof Element && shadowOf(el)).filter((root) => !!root);
  const direct = new Set([scope, ...roots].flatMap((root) => [...root.querySelectorAll(selector)]));
  if (!roots.length) return [...direct];
  if (direct.size) return all.filter((el) => direct.has(el));
  // "host inner" may cross a shadow boundary, which CSS itself never does.
  const [head, ...rest] = selector.match(/(?:\[[^\]]*\]|\([^)]*\)|\\.|\s*[>+~,]\s*|\S)+/g) ?? [];
  if (!head || !rest.length || selector.includes(",") || !CSS.supports(`selector(${head})`)) return [];
  return byCSS(scope, head, all).flatMap((el) => byCSS(el, rest.join(" "), elementsIn(el)));
}

/**
 * @param {Document | Element} scope
 * @param {Step} step
 * @param {Element[]} all
 * @returns {Match[]}
 */
function byRole(scope, step, all) {
  const role = step.value.toLowerCase();
  /** @param {string} name */
  const rank = (name) => (step.name === undefined ? 0 : rankOf(name, collapse(step.name), step));
  if (step.row === undefined && !/^(clickable|draggable|scrollable|iframe|canvas)$/.test(role)) {
    return all.filter((el) => roleOf(el) === role && isUsable(el)).map((el) => ({ el, rank: rank(nameOf(el, role)) }));
  }
  /** @param {string} cells */
  const holds = (cells) => ` | ${cells} | `.includes(` | ${step.row} | `);
  // The cells that label a row come before its others.
  return survey()
    .elements.filter(({ el, kind }) => kind === role && (scope === document || contains(scope, el)))
    .map(({ el, caption, row }) => {
      const own = rank(caption);
      if (own < 0 || step.row === undefined || holds(row?.label ?? "")) return { el, rank: own };
      const node = (row ?? markedRow(el, caption))?.node;
      return { el, rank: node && holds(labelOf(node, caption, Infinity)) ? own + 1 : -1 };
    });
}

/** @type {Record<string, string>} */
const attributes = { placeholder: "placeholder", alt: "alt", title: "title", testid: "data-testid" };

/**
 * @param {Document | Element} scope
 * @param {Step} step
 * @param {Element[]} all
 * @returns {Match[]}
 */
export function matchesOf(scope, step, all) {
  switch (step.kind) {
    case "css":
      return byCSS(scope, step.value, all).map((el) => ({ el, rank: 0 }));
    case "xpath": {
      const found = document.evaluate(step.value, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      const nodes = Array.from({ length: found.snapshotLength }, (_, i) => found.snapshotItem(i));
      return nodes.filter((node) => node instanceof Element).map((el) => ({ el, rank: 0 }));
    }
    case "text": {
      const root = scope instanceof Element ? scope : (document.body ?? document.documentElement);
      return root ? byText(root, step) : [];
    }
    case "role":
      return byRole(scope, step, all);
    case "has-role":
      return scope instanceof Element && roleOf(scope) === step.value.toLowerCase() ? [{ el: scope, rank: 0 }] : [];
    case "has-text": {
      if (!(scope instanceof Element)) return [];
      const texts = [shownText(scope), scope.getAttribute("aria-label"), fieldValue(scope)];
      const ranks = texts.map((text) => rankOf(text, collapse(step.value), step)).filter((rank) => rank >= 0);
      return ranks.length ? [{ el: scope, rank: Math.min(...ranks) }] : [];
    }
    case "label":
      return all
        .filter((el) => labelsOf(el).length || el.hasAttribute("aria-label") || el.hasAttribute("aria-labelledby"))
        .map((el) => ({ el, rank: rankOf(nameOf(el, roleOf(el)), collapse(step.value), step) }));
    default: {
      const exact = step.exact || step.kind === "testid";
      return all.map((el) => ({
        el,
        rank: rankOf(el.getAttribute(attributes[step.kind]), collapse(step.value), { ...step, exact }),
      }));
    }
  }
}

/**
 * Whether a person can see el, or the label or editor that stands for it.
 * @param {Element} el
 */
export function isUsable(el) {
  if (el instanceof HTMLOptionElement || el instanceof HTMLAreaElement)
    return el instanceof HTMLAreaElement || isRendered(el);
  const standsBehindLabel = el.matches("input:is([type=checkbox], [type=radio], [type=file])");
  return isVisible(codeSurface(el) ?? el) || (standsBehindLabel && labelsOf(el).some(isVisible));
}

/**
 * @param {Step[]} steps
 * @param {Document | Element} scope
 * @param {Element[]} all
 */
export function follow(steps, scope, all) {
  /** @type {Match[] | null} */
  let matches = null;
  for (const step of steps) {
    /** @type {Match[]} */
    const found = matches
      ? matches.flatMap(({ el }) => matchesOf(el, step, elementsIn(el)))
      : matchesOf(scope, step, all);
    /** @type {Map<Element, Match>} */
    const best = new Map();
    for (const match of found) {
      if (match.rank >= 0 && match.rank < (best.get(match.el)?.rank ?? 9)) best.set(match.el, match);
    }
    matches = [...best.values()];
  }
  return matches ?? [];
}

/**
 * Runs a search, and refuses a selector that the browser cannot read.
 * @template T
 * @param {() => T} search
 */
export function orInvalid(search) {
  try {
    return search();
  } catch (error) {
    if (error instanceof DOMException || error instanceof TypeError)
      throw new Refusal("invalid_selector", error.message);
    throw error;
  }
}

/**
 * @param {{steps: Step[], pick?: number, countOnly?: boolean}} args pick takes one match by its place
 * @param {Element} [root]
 */
export function query({ steps, pick, countOnly }, root) {
  const scope = root ?? document;
  const all = elementsIn(scope);
  let matches = orInvalid(() => follow(steps, scope, all));
  const frames = all.filter((el) => isFrame(el) && el.clientWidth > 1 && isRendered(el)).map(frameOf);
  const total = matches.length;
  if (pick !== undefined) matches = matches.slice(pick, pick + 1);
  // What is hidden, or behind a modal dialog, yields to what is not.
  const modal = all.findLast((el) => el.localName === "dialog" && el.matches(":modal"));
  for (const match of matches) match.rank += !isUsable(match.el) ? 20 : modal && !contains(modal, match.el) ? 10 : 0;
  const rank = matches.reduce((least, match) => Math.min(least, match.rank), 99);
  const best = matches.filter((match) => match.rank === rank).map((match) => match.el);
  return { total, rank, count: best.length, frames, lines: countOnly ? [] : linesFor(best.slice(0, mostListed)) };
}
