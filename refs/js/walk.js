// The one walk over the page that finds its controls, text and structure.
import { isInline, isRendered, shadowOf, shownChildren, styleOf } from "./dom.js";
import { elementItem, plainItem } from "./items.js";
import { listening } from "./listeners.js";
import { labelsOf, nameOf } from "./names.js";
import { contentRoles, groupRoles, isEditor, liveRoles, roleOf, widgetRoles } from "./roles.js";
import { Refusal, table } from "./table.js";
import { collapse, quote, shorten } from "./text.js";
import { codeSurface, fieldValue } from "./values.js";

/** @import { Item } from "./items.js" */

/**
 * What an element inherits from those around it.
 * @typedef {object} Around
 * @property {string} cursor
 * @property {boolean} [muted] its text is already in a name, or is hidden from readers
 * @property {boolean} [pressed] a press here goes to a control around it
 * @property {boolean} [unlisted] it is aria-hidden
 * @property {boolean} [delegated] its list listens on behalf of its items
 * @property {boolean} [preformatted]
 */

const mostDepth = 1500;
const telling =
  "[role], [tabindex], [aria-hidden], [aria-live], [inert], [hidden], [draggable], [contenteditable], .native-edit-context";
/** With no telling attribute, listener or style, these only hold their content. */
const plainTags = new Set("span div p code em strong b i li ul ol td dd dt dl pre small sup sub br tbody".split(" "));
/** The built-in elements that can have a shadow root. */
const hostTags = /^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$|-/;
const alwaysGrouped =
  /^(alertdialog|banner|complementary|contentinfo|dialog|form|main|menu|navigation|search|tablist)$/;

/** @param {Item[]} items @returns {number} */
const controlsIn = (items) => items.reduce((n, item) => n + +item.flags.includes("c") + controlsIn(item.children), 0);

/**
 * The prose of some items, in which a link is only its words.
 * @param {Item[]} items
 * @returns {string}
 */
const proseOf = (items) =>
  items
    .map((item) =>
      item.flags.includes("c") && !/^(link|clickable)$/.test(item.kind) ? "" : item.name || proseOf(item.children),
    )
    .filter(Boolean)
    .join(" ");

/** @param {Item[]} items */
const withoutText = (items) => items.filter((item) => item.kind !== "" && item.kind !== "img");

export class Walk {
  /** @type {Item[]} */
  items = [];
  /** @type {Element[]} custom elements that may have a closed shadow root */
  hosts = [];
  #text = "";
  /** @type {Element | null} */
  #textHolder = null;
  #preformatted = false;
  #depth = 0;
  /** @type {Set<Element>} those with an attribute that can matter; asking each element costs far more */
  #marked = new Set();

  /** @param {Element} root */
  constructor(root) {
    this.#mark(document);
    for (let up = root.getRootNode(); up instanceof ShadowRoot; up = up.host.getRootNode()) this.#mark(up);
    this.#marked.add(root);
    if (document.body) this.#marked.add(document.body);
    this.#visit(root, { cursor: "" });
    this.#endText();
  }

  /** @param {Document | ShadowRoot} tree */
  #mark(tree) {
    for (const el of tree.querySelectorAll(telling)) this.#marked.add(el);
  }

  #endText() {
    if (!this.#textHolder) return;
    const text = this.#preformatted ? this.#text.replace(/^\n+|\s+$/g, "") : collapse(this.#text);
    // What stands between two links is often only punctuation.
    if (/[^\s,.;:|()·•-]/.test(text)) this.items.push(plainItem(this.#textHolder, "", text, ""));
    this.#text = "";
    this.#textHolder = null;
    this.#preformatted = false;
  }

  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   */
  #content(el, style, around, tag = el.localName) {
    let visible;
    for (const child of shownChildren(el, style, tag, this.#marked.has(el))) {
      if (typeof child !== "string") this.#visit(child, around);
      else if (!around.muted) {
        if (!this.#textHolder && !around.preformatted && !child.trim()) continue;
        visible ??= style.visibility === "visible";
        if (!visible) continue;
        this.#textHolder ??= el;
        this.#preformatted ||= !!around.preformatted;
        this.#text += child;
      }
    }
  }

  /**
   * The items inside el, kept apart from those before and after it.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   */
  #inside(el, style, around) {
    this.#endText();
    const outer = this.items;
    this.items = [];
    this.#content(el, style, around);
    this.#endText();
    const inner = this.items;
    this.items = outer;
    return inner;
  }

  /** @param {Item[]} items */
  #add(items) {
    this.#endText();
    for (const item of items) this.items.push(item);
  }

  /**
   * @param {Element} el
   * @param {Around} outer
   */
  #visit(el, outer) {
    const style = styleOf(el);
    const { display } = style;
    if (display === "none") return;
    if (this.#depth > mostDepth) throw new Refusal("page_too_deep", String(mostDepth));
    const tag = el.localName;
    const { cursor } = style;
    const marked = this.#marked.has(el);
    if (marked && el.hasAttribute("inert")) return;
    let around = cursor === outer.cursor ? outer : { ...outer, cursor };
    if (marked && el.getAttribute("aria-hidden") === "true") {
      // Hidden from readers and parked where no scrolling reaches, it is hidden from everyone.
      const box = el.getBoundingClientRect();
      if (box.width > 0 && box.right + scrollX < -1000 && style.direction === "ltr") return;
      around = { ...around, muted: true, unlisted: true };
    }
    if (tag === "pre") around = { ...around, preformatted: true };
    const shadow = hostTags.test(tag) && shadowOf(el);
    if (shadow) this.#mark(shadow);
    else if (tag.includes("-") && !table.checkedHosts.has(el)) this.hosts.push(el);
    const inline = isInline(display);
    const spaced = !inline && display.startsWith("inline");
    if (spaced) this.#text += this.#text && " ";
    else if (tag === "br" && around.preformatted) this.#text += "\n";
    else if (!inline || tag === "br") this.#endText();

    const still = !marked && cursor === outer.cursor && !outer.delegated && !listening.has(el);
    const plain = still && plainTags.has(tag) && (inline || style.overflow === "visible");
    this.#depth++;
    if (plain || !this.#special(el, style, inline, outer, around)) this.#content(el, style, around, tag);
    this.#depth--;

    if (spaced) this.#text += this.#text && " ";
    else if (!inline) this.#endText();
  }

  /**
   * Lists el if it is more than a box around its content.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {boolean} inline
   * @param {Around} outer
   * @param {Around} around
   */
  #special(el, style, inline, outer, around) {
    const role = roleOf(el);
    const tag = el.localName;
    const pressable = isPressable(el, outer, around);
    const pane = !inline && scrollPosition(el, style);
    const live = liveRoles.has(role) || /^(polite|assertive)$/.test(el.getAttribute("aria-live") ?? "");
    if (!role && !pressable && !pane && !live && !/^(label|legend|caption|i?frame|canvas|video|audio|svg)$/.test(tag))
      return false;
    if (style.visibility !== "visible") return false;

    if (widgetRoles.has(role) || codeSurface(el)) this.#widget(el, role, style, around);
    else if (tag === "iframe" || tag === "frame") this.#frame(el);
    else if (el instanceof HTMLLabelElement && el.control) this.#label(el, el.control, style, around);
    else if (tag === "canvas" || el.matches("video, audio")) this.#add([elementItem(el, role, tag, "c")]);
    else if (role === "row" && !el.querySelector("table, [role=table], h1, h2, h3, form, nav, iframe"))
      this.#row(el, style, around, pressable);
    else if (live) this.#live(el, role, style, around);
    else if (groupRoles.has(role) || pane) this.#group(el, role, style, around, pane);
    else if (pressable) this.#pressable(el, role, style, around, pressable);
    else if (role === "heading") this.#heading(el, style, around);
    else if (role === "img" || tag === "svg") return this.#image(el, role, around);
    else if (role === "progressbar" || role === "meter") this.#gauge(el, role);
    else if (tag === "legend" || tag === "caption")
      this.#content(el, style, { ...around, muted: !el.parentElement?.ariaLabel });
    else return false;
    return true;
  }

  /**
   * @param {Element} el
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   */
  #widget(el, role, style, around) {
    // Such an element is a stand-in that the page keeps for its own use.
    if (around.unlisted && el.getAttribute("tabindex") === "-1") return;
    const item = elementItem(el, role, role || "textbox", "c");
    if (el.getAttribute("draggable") === "true") item.state = `${item.state} draggable`.trim();
    if (el.firstElementChild || el.shadowRoot || item.name.endsWith("…")) {
      const said = contentRoles.has(role) ? !item.name.endsWith("…") : role !== "listbox";
      const inner = { ...around, muted: around.muted || said, pressed: role === "link" || role === "button" };
      if (!isEditor(el)) item.children = this.#inside(el, style, inner);
    }
    this.#add([item]);
  }

  /** @param {Element} el */
  #frame(el) {
    if (el.clientWidth > 1 && el.clientHeight > 1) this.#add([elementItem(el, "", "iframe", "gf")]);
  }

  /**
   * @param {HTMLLabelElement} el
   * @param {HTMLElement} control
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   */
  #label(el, control, style, around) {
    const role = roleOf(control);
    if (
      !isRendered(control) &&
      labelsOf(control).find(isRendered) === el &&
      control.matches("[type=checkbox], [type=radio], [type=file]")
    ) {
      this.#add([elementItem(control, role, role, "c")]);
    }
    const renamed = control.hasAttribute("aria-label") || !widgetRoles.has(role);
    this.#content(el, style, { ...around, muted: around.muted || !renamed, pressed: true });
  }

  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   * @param {string} pressable
   */
  #row(el, style, around, pressable) {
    const operable = pressable !== "" || el.hasAttribute("aria-selected");
    const row = operable ? elementItem(el, "row", "row", "cr", true) : plainItem(el, "row", "", "r");
    const cells = [];
    const outer = this.items;
    for (const cell of shownChildren(el, style)) {
      if (!(cell instanceof Element)) continue;
      this.items = [];
      this.#visit(cell, { ...around, delegated: false });
      this.#endText();
      cells.push(proseOf(this.items));
      row.children.push(...withoutText(this.items));
    }
    this.items = outer;
    while (cells.at(-1) === "") cells.pop();
    row.name = cells.join(" | ");
    this.#add(row.name || operable ? [row] : row.children);
  }

  /**
   * @param {Element} el
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   */
  #live(el, role, style, around) {
    const inner = this.#inside(el, style, around);
    const text = proseOf(inner);
    // Some apps mark a whole view as live.
    if (!text || (role !== "alert" && (text.length > 300 || controlsIn(inner) > 3))) return this.#add(inner);
    const urgent = role === "alert" || el.getAttribute("aria-live") === "assertive";
    const item = plainItem(el, urgent ? "alert" : "status", shorten(text, 1000), "a");
    item.children = withoutText(inner).filter((child) => !/[ah]/.test(child.flags));
    this.#add([item]);
  }

  /**
   * @param {Element} el
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   * @param {string | false} pane
   */
  #group(el, role, style, around, pane) {
    const inner = this.#inside(el, style, { ...around, delegated: delegates(el) });
    const grouping = groupRoles.has(role);
    const item = elementItem(el, role, grouping ? role : "scrollable", pane ? "gk" : "g");
    if (pane) item.state = `${item.state} ${pane}`.trim();
    const isDialog = role.endsWith("dialog");
    if (isDialog && (el.matches(":modal") || el.ariaModal === "true")) item.flags += "M";
    if (isDialog) item.flags += "k";
    item.children = inner;
    const worthALine = pane || ((inner.length || isDialog) && (item.name || alwaysGrouped.test(role)));
    this.#add(worthALine ? [item] : inner);
  }

  /**
   * An element with no widget role that reacts to a press.
   * @param {Element} el
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   * @param {string} why
   */
  #pressable(el, role, style, around, why) {
    if (why === "listener" && delegates(el)) return this.#content(el, style, { ...around, delegated: true });
    const inner = this.#inside(el, style, { ...around, delegated: false });
    const controls = controlsIn(inner);
    const ownText = inner.some((item) => !item.flags.includes("c"));
    if (why !== "draggable" && controls && !ownText) return this.#add(inner);
    if (why === "listener" || why === "focusable") {
      const isItem = role === "listitem" || el.hasAttribute("onclick") || hasListeningSibling(el);
      const large = inner.length > 4 || proseOf(inner).length > 200;
      if ((controls || large) && (!isItem || inner.length > 12)) return this.#add(inner);
    }
    if (!inner.length && !el.getClientRects()[0]?.height) return;
    const kind = why === "draggable" ? why : /^(gridcell|columnheader|separator)$/.test(role) ? role : "clickable";
    const item = elementItem(el, role, kind, "c", true);
    item.children = item.name.endsWith("…") ? inner : withoutText(inner).filter((child) => child.kind !== "heading");
    this.#add([item]);
  }

  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Around} around
   */
  #heading(el, style, around) {
    const inner = this.#inside(el, style, { ...around, muted: true });
    const item = elementItem(el, "heading", "heading", "h");
    const level = Number(el.getAttribute("aria-level") ?? el.localName.match(/^h(\d)$/)?.[1]) || 2;
    item.state = `level=${level}`;
    if (level === 1) item.flags += "k";
    this.#add(item.name && !around.muted ? [item, ...inner] : inner);
  }

  /**
   * @param {Element} el
   * @param {string} role
   * @param {Around} around
   */
  #image(el, role, around) {
    const name = around.muted ? "" : nameOf(el, role);
    if (name) this.#add([plainItem(el, "img", name, "")]);
    const map = el instanceof HTMLImageElement && el.useMap.slice(1);
    if (map) {
      const areas = document.querySelectorAll(`map[name="${CSS.escape(map)}"] area[href]`);
      this.#add([...areas].map((area) => elementItem(area, "link", "link", "c")));
    }
    return el.localName !== "svg";
  }

  /**
   * @param {Element} el
   * @param {string} role
   */
  #gauge(el, role) {
    const item = plainItem(el, role, nameOf(el, role), "k");
    const value = fieldValue(el);
    item.state = value === null ? "" : `value=${quote(value)}`;
    this.#add([item]);
  }
}

/**
 * @param {Element} el
 * @param {Around} outer
 * @param {Around} around
 * @returns {string} the evidence, or nothing
 */
function isPressable(el, outer, around) {
  if (outer.pressed || el === document.body || el === document.documentElement) return "";
  const cursor = around.cursor === outer.cursor ? "" : around.cursor;
  if (cursor === "grab" || cursor === "move" || el.getAttribute("draggable") === "true") return "draggable";
  if (cursor === "pointer") return delegates(el, true) ? "listener" : "cursor";
  if (listening.has(el)) return "listener";
  if (
    outer.delegated &&
    (el.localName === "li" || el.localName === "tr") &&
    !el.querySelector("a, button, input, select, th")
  )
    return "cursor";
  return el.getAttribute("tabindex") === "0" && !around.unlisted ? "focusable" : "";
}

/**
 * A list that listens does so for its items.
 * @param {Element} el
 * @param {boolean} [listens]
 */
const delegates = (el, listens = listening.has(el)) => listens && /^(ul|ol|table|tbody)$/.test(el.localName);

/** @param {Element} el */
const hasListeningSibling = (el) =>
  [el.previousElementSibling, el.nextElementSibling].some(
    (other) => other?.localName === el.localName && listening.has(other),
  );

/**
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @returns {string | false} how far a pane is scrolled, if el is one
 */
function scrollPosition(el, style) {
  const { overflow } = style;
  if (overflow === "visible" || !/auto|scroll/.test(overflow) || el === document.documentElement) return false;
  if (el === document.body && getComputedStyle(document.documentElement).overflow === "visible") return false;
  const down = style.overflowY === "hidden" ? 0 : el.scrollHeight - el.clientHeight;
  if (down > 4) return `scroll=${Math.round((100 * Math.abs(el.scrollTop)) / down)}%`;
  // A wide block of code is read whole without scrolling.
  const across = style.overflowX === "hidden" || el.localName === "pre" ? 0 : el.scrollWidth - el.clientWidth;
  return across > 4 && `scrollx=${Math.round((100 * Math.abs(el.scrollLeft)) / across)}%`;
}
