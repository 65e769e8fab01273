// The row or item that a control belongs to, which tells one Delete from the next.
import { closest, isInline, parentOf, shownChildren, styleOf } from "./dom.js";
import { roleOf } from "./roles.js";
import { collapse, shorten } from "./text.js";

/** @typedef {{node: Node, pieces: number, label: string}} Row */

const mostPieces = 6;

/** @type {Map<Node, string[]>} */
const piecesByRow = new Map();

/** Must run before each operation, since the page has changed in between. */
export const forgetRows = () => piecesByRow.clear();

/**
 * The first few runs of text in a row, its heading before the rest.
 * @param {Node} row
 */
function piecesOf(row) {
  const known = piecesByRow.get(row);
  if (known) return known;
  /** @type {string[]} */
  const pieces = [];
  let run = "";
  const endRun = () => {
    const piece = run && shorten(collapse(run), 60);
    if (/[\p{L}\p{N}]/u.test(piece) && !pieces.includes(piece)) pieces.push(piece);
    run = "";
  };
  /** @param {Node | string} node */
  const visit = (node) => {
    if (typeof node === "string") run += node;
    else if (node instanceof Text) run += node.data;
    if (!(node instanceof Element) || pieces.length >= mostPieces) return;
    if (node.localName === "button" || node.getAttribute("role") === "button") return endRun();
    const style = styleOf(node);
    const { display } = style;
    if (display === "none") return;
    const apart = !isInline(display) || node.localName === "a" || node.localName === "br";
    if (apart) endRun();
    if (node.localName === "img") run += node.getAttribute("alt") ?? "";
    shownChildren(node, style).forEach(visit);
    if (apart) endRun();
  };
  if (row instanceof Element && row.localName !== "tr") {
    run = row.getAttribute("aria-label") ?? "";
    endRun();
    const heading = row.querySelector("h1, h2, h3, h4, h5, h6, legend, [role=heading]");
    if (heading) visit(heading);
  }
  visit(row);
  endRun();
  piecesByRow.set(row, pieces);
  return pieces;
}

/**
 * @param {Node} row
 * @param {string} name the control's own name, which says nothing about its row
 */
const otherPieces = (row, name) => piecesOf(row).filter((piece) => piece !== name);

/**
 * @param {Node} row
 * @param {string} name
 * @param {number} pieces
 */
export const labelOf = (row, name, pieces) => otherPieces(row, name).slice(0, pieces).join(" | ");

/**
 * A bare number may be only a position, so a label runs to the first piece with a letter.
 * @param {Node | null} node
 * @param {string} name
 * @returns {Row | null}
 */
function rowFrom(node, name) {
  const all = node ? otherPieces(node, name) : [];
  if (!node || !all.length) return null;
  const pieces = all.findIndex((piece) => /\p{L}/u.test(piece)) + 1 || 1;
  return { node, pieces, label: labelOf(node, name, pieces) };
}

/** @param {Element} el */
const isRow = (el) =>
  el.localName === "tr" || el.localName === "li" || (el.hasAttribute("role") && /^(row|listitem)$/.test(roleOf(el)));

/**
 * The table row or list item around a control.
 * @param {Element} el
 * @param {string} name
 */
export const markedRow = (el, name) =>
  rowFrom(
    closest(parentOf(el), (up) => isRow(up) && otherPieces(up, name).length),
    name,
  );

/** @param {Element} el */
function textBeside(el) {
  let node = el.previousSibling;
  while (node && (node instanceof Comment || !piecesOf(node).length)) node = node.previousSibling;
  return node;
}

/**
 * The rows of controls that look alike, labelled so as to tell them apart. Where
 * the markup has no rows, a control's row is the largest box that holds it alone.
 * @param {Element[]} twins
 * @param {string} name
 */
export function rowsOf(twins, name) {
  /** @type {Map<Element, boolean>} whether an ancestor holds several of them */
  const shared = new Map();
  for (const el of twins) {
    for (let up = parentOf(el); up && !shared.get(up); up = parentOf(up)) shared.set(up, shared.has(up));
  }
  const rows = twins.map((el) => {
    const box = closest(el, (up) => shared.get(parentOf(up) ?? up) !== false) ?? el;
    const marked = markedRow(el, name);
    if (marked && !shared.get(/** @type {Element} */ (marked.node))) return marked;
    return (box === el ? null : rowFrom(box, name)) ?? marked ?? rowFrom(textBeside(box), name);
  });
  for (let round = 1; round < mostPieces; round++) {
    const alike = Map.groupBy(
      rows.filter((row) => row !== null),
      (row) => row.label,
    );
    const clashes = [...alike.values()].filter((same) => same.some((row) => whole(row) !== whole(same[0])));
    if (!clashes.length) break;
    for (const row of clashes.flat()) row.label = labelOf(row.node, name, ++row.pieces);
  }
  return rows;
}

/** @param {Row} row */
const whole = (row) => piecesOf(row.node).join("\n");
