// Gives elements their ids, and tells whether one is still what the caller was shown.
import { contains } from "./dom.js";
import { nameOf } from "./names.js";
import { roleOf } from "./roles.js";
import { labelOf, markedRow, rowsOf } from "./rows.js";
import { table } from "./table.js";
import { cssString } from "./text.js";

/** @import { Item } from "./items.js" */
/** @import { Entry, Identity } from "./table.js" */

/** @param {Identity} identity */
const keyOf = (identity) => `${identity.role}\n${identity.name}\n${identity.label}`;

/**
 * @param {Element} el
 * @param {Identity} shown
 */
export function isStill(el, shown) {
  const role = roleOf(el);
  if (role !== shown.role || nameOf(el, role, shown.byContent) !== shown.name) return false;
  if (!shown.row) return true;
  const row = shown.row.deref();
  if (!row?.isConnected || labelOf(row, shown.name, shown.pieces) !== shown.label) return false;
  // In flat markup the "row" is the text before the control.
  return contains(row, el) || (row.parentNode !== null && contains(row.parentNode, el) && !isRowElement(row));
}

/** @param {Node} node */
const isRowElement = (node) => node instanceof Element && /^(row|listitem)$/.test(roleOf(node));

/**
 * Links to one place are interchangeable, so they need no row.
 * @param {Item[]} twins
 */
function leadToOnePlace(twins) {
  const href = twins[0].el.getAttribute("href");
  return !!href && !/^(#$|javascript:)/.test(href) && twins.every((twin) => twin.el.getAttribute("href") === href);
}

/**
 * Works out each item's row, and prints it for those that have a twin.
 * @param {Item[]} items
 * @returns {Identity[]}
 */
function identities(items) {
  const controls = items.filter((item) => item.flags.includes("c"));
  for (const twins of Map.groupBy(
    controls,
    (item) => `${item.kind}\n${item.caption || item.state.match(/^hint="[^"]*"/)}`,
  ).values()) {
    const { caption, role } = twins[0];
    if (twins.length > 1 && !leadToOnePlace(twins)) {
      const elements = twins.map((twin) => twin.el);
      rowsOf(elements, caption).forEach((row, i) => {
        twins[i].row = row;
        twins[i].context = row?.label ?? "";
      });
    } else if (role !== "link" || leadsNowhere(twins[0].el)) {
      twins[0].row = markedRow(twins[0].el, caption);
    }
  }
  return items.map(({ role, caption, byContent, row }) => ({
    role,
    name: caption,
    byContent,
    row: row ? new WeakRef(row.node) : null,
    label: row?.label ?? "",
    pieces: row?.pieces ?? 0,
  }));
}

/** @param {Element} el */
const leadsNowhere = (el) =>
  el.closest("tr, [role=row]") !== null || /^(#?$|javascript:)/.test(el.getAttribute("href") ?? "");

/** Entries whose element has left the page, by identity. Each was the only one of its kind. */
function vacancies() {
  /** @type {Map<string, Entry>} */
  const vacant = new Map();
  for (const entry of table.byId.values()) {
    const el = entry.element.deref();
    if (el?.isConnected) continue;
    if (entry.alone) vacant.set(keyOf(entry.shown), entry);
    // Endless feeds and re-rendering apps would otherwise fill the table.
    if (!el && (!entry.alone || table.lastId - entry.id > 100_000)) table.byId.delete(entry.id);
  }
  return vacant;
}

/**
 * Sets each item's id. In a walk of the whole page, an element that has taken the
 * place of one with the same role, name and row takes its id too.
 * @param {Item[]} items
 * @param {boolean} whole
 */
export function register(items, whole) {
  const all = identities(items);
  const alike = whole ? Map.groupBy(all, keyOf) : null;
  const vacant = whole ? vacancies() : null;
  items.forEach((item, i) => {
    const latest = all[i];
    const key = keyOf(latest);
    const alone = alike?.get(key)?.length === 1;
    let entry = table.byElement.get(item.el);
    if (!entry || entry.element.deref() !== item.el) {
      const id = (alone && vacant?.get(key)?.id) || ++table.lastId;
      entry = { id, element: new WeakRef(item.el), kind: item.kind, shown: latest, latest, alone };
      table.byId.set(id, entry);
      table.byElement.set(item.el, entry);
    }
    // The entry that one of its twins left must not pass to a later twin.
    const left = vacant?.get(key);
    if (left) left.alone = false;
    if (whole) Object.assign(entry, { alone, kind: item.kind });
    else if (!latest.row && isStill(item.el, entry.shown)) Object.assign(latest, entry.shown);
    table.byId.set(entry.id, entry);
    entry.latest = latest;
    if (keyOf(entry.shown) === keyOf(latest)) entry.shown = latest;
    else item.flags += "x";
    item.id = entry.id;
  });
}

/**
 * Notes that the caller has now seen these elements as they last were.
 * @param {{ids: number[], of: string}} args
 */
export function markShown({ ids, of }) {
  if (of !== table.document) return;
  for (const id of ids) {
    const entry = table.byId.get(id);
    if (entry) entry.shown = entry.latest;
  }
}

/**
 * What finds el in another load of its page, besides its role and name.
 * @param {Element} el
 */
export function landmarksOf(el) {
  const name = ["data-testid", "name", "id", "class"].find((attribute) => el.getAttribute(attribute));
  const css = name ? `${CSS.escape(el.localName)}[${name}=${cssString(el.getAttribute(name) ?? "")}]` : "";
  return { row: table.byElement.get(el)?.shown.label ?? "", css };
}
