// The ref table. It lives on the isolated world's window, apart from this code,
// so an upgraded CLI finds it as it was: only ever add fields to it.

/**
 * What an element was when the caller saw it.
 * @typedef {object} Identity
 * @property {string} role
 * @property {string} name
 * @property {boolean} byContent whether a nameless element goes by its text
 * @property {WeakRef<Node> | null} row
 * @property {string} label the row's first `pieces` pieces of text
 * @property {number} pieces
 */

/**
 * @typedef {object} Entry
 * @property {number} id counts from 1 in each document; the CLI maps it to a ref
 * @property {WeakRef<Element>} element
 * @property {string} kind the role as printed
 * @property {Identity} shown
 * @property {Identity} latest
 * @property {boolean} alone no other element had its identity in the last walk that met it
 * @property {string} [frameId]
 * @property {WeakRef<Window>} [frameWindow]
 */

/**
 * @typedef {object} Table
 * @property {number} version
 * @property {string} document
 * @property {number} lastId
 * @property {Map<number, Entry>} byId
 * @property {WeakMap<Element, Entry>} byElement
 * @property {WeakMap<Element, ShadowRoot>} closedRoots
 * @property {WeakSet<Element>} checkedHosts custom elements that hide no closed root
 * @property {number} falseRoots closed roots in the page's markup that are only text
 * @property {Map<number, WeakRef<Node> | null>} backendNodes
 * @property {WeakSet<Element>} secrets
 * @property {Record<string, (() => void) | undefined>} undo how to remove each thing that was put in the page
 */

const holder = /** @type {{__chromeUseRefs: Table}} */ (/** @type {unknown} */ (window));

// An element's id can shadow a missing global, but is never an own property.
if (!Object.hasOwn(window, "__chromeUseRefs")) {
  holder.__chromeUseRefs = {
    version: 1,
    document: crypto.getRandomValues(new BigUint64Array(1))[0].toString(36),
    lastId: 0,
    byId: new Map(),
    byElement: new WeakMap(),
    closedRoots: new WeakMap(),
    checkedHosts: new WeakSet(),
    falseRoots: 0,
    backendNodes: new Map(),
    secrets: new WeakSet(),
    undo: {},
  };
}

export const table = holder.__chromeUseRefs;

/** A reason not to go on, which the CLI turns into an error or waits out. */
export class Refusal {
  /**
   * @param {string} code
   * @param {string} [detail]
   * @param {string} [line] a snapshot line for the element that is in the way
   */
  constructor(code, detail = "", line = "") {
    this.code = code;
    this.detail = detail;
    this.line = line;
  }
}

/**
 * Removes what was last put in the page under a name, and notes how to remove the next.
 * @param {string} name
 * @param {() => void} [undo]
 */
export function replaceUndo(name, undo) {
  table.undo[name]?.();
  table.undo[name] = undo;
}
