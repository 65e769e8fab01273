// Plain questions about an element or the page.
import { boxesOf, closest, elementAt, elementsIn, isRendered, isVisible, shadowOf } from "./dom.js";
import { fieldFor } from "./fields.js";
import { Refusal, table } from "./table.js";
import { shownText } from "./text.js";
import { checkedState, fieldValue, isDisabled, isSecret } from "./values.js";

const keyStyles = `display position color background-color font-family font-size font-weight line-height
  margin padding border border-radius opacity z-index overflow`.split(/\s+/);

/** @type {Record<string, (el: Element, names: string[]) => unknown>} */
const questions = {
  text(el) {
    const value = el.matches("input, textarea, select") ? (fieldValue(el) ?? el.getAttribute("value") ?? "") : null;
    if (value !== null) return isSecret(el, value) ? "(hidden)" : value;
    if (!isRendered(el)) return el.textContent;
    const composed = el.localName === "slot" || el.querySelector("slot") || [el, ...elementsIn(el)].some(shadowOf);
    // biome-ignore lint/performance/useDomNodeTextContent: the rendered text is what is asked for
    return el instanceof HTMLElement && !composed ? el.innerText : shownText(el).trim();
  },
  html: (el) => el.innerHTML || (shadowOf(el)?.innerHTML ?? ""),
  value(el) {
    const field = el.matches("input, select, button, option, output")
      ? el
      : (fieldFor("text", el) ?? fieldFor("select", el) ?? el);
    if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map((option) => option.value).join(",");
    const value = fieldValue(field) ?? ("value" in field ? String(field.value) : null);
    if (value === null) throw new Refusal("wrong_element", "has no value");
    return value;
  },
  attr: (el, [name]) => el.getAttribute(name),
  href: (el) => el.closest("a")?.href || el.querySelector("a")?.href || "",
  box(el) {
    const boxes = el.getClientRects().length ? [el.getBoundingClientRect()] : boxesOf(el);
    if (!boxes.length) throw new Refusal("element_hidden");
    const [x, y] = [Math.min(...boxes.map((b) => b.left)), Math.min(...boxes.map((b) => b.top))];
    return {
      x,
      y,
      width: Math.max(...boxes.map((b) => b.right)) - x,
      height: Math.max(...boxes.map((b) => b.bottom)) - y,
    };
  },
  styles(el, names) {
    const style = getComputedStyle(el);
    return Object.fromEntries((names.length ? names : keyStyles).map((name) => [name, style.getPropertyValue(name)]));
  },
  visible: isVisible,
  enabled: (el) => !isDisabled(el),
  checked(el) {
    const box = fieldFor("check", el);
    if (!box) throw new Refusal("wrong_element", "is not a checkbox, radio or switch");
    return checkedState(box) === true;
  },
};

/**
 * @param {{what: string, names?: string[]}} args
 * @param {Element} el
 */
export const ask = ({ what, names }, el) => questions[what](el, names ?? []);

export function pageFacts() {
  const entry = /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType("navigation")[0]);
  return {
    title: document.title,
    url: location.href,
    readyState: document.readyState,
    status: entry?.responseStatus ?? 0,
  };
}

export function viewport() {
  const root = document.scrollingElement ?? document.documentElement;
  return {
    x: scrollX,
    y: scrollY,
    width: innerWidth,
    height: innerHeight,
    pageWidth: Math.max(root?.scrollWidth ?? 0, 1),
    pageHeight: Math.max(root?.scrollHeight ?? 0, innerHeight),
    ratio: devicePixelRatio,
  };
}

/**
 * The box of each element that can be seen where it is, or null.
 * @param {{ids: number[]}} args
 */
export function boxes({ ids }) {
  return ids.map((id) => {
    const el = table.byId.get(id)?.element.deref();
    const shown = el && (isVisible(el) ? el : /** @type {HTMLInputElement} */ (el).labels?.[0]);
    const box = shown && boxesOf(shown)[0];
    if (!shown || !box) return null;
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    const top = elementAt(x, y);
    const inSight = x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
    const isOwn = top && (closest(top, (other) => other === shown) || top.closest("label")?.control === el);
    if (inSight ? !isOwn : window !== window.top) return null;
    return { x: box.left, y: box.top, width: box.width, height: box.height };
  });
}

/** Whether a picture of this part of the viewport should show more than one colour. @param {DOMRect} area */
export function hasContent(area) {
  return elementsIn(document).some((el) => {
    const hasText = [...el.childNodes].some((node) => node instanceof Text && node.data.trim());
    if (!((hasText || el.matches("img, canvas, video, svg, iframe, input")) && isVisible(el))) return false;
    const box = el.getBoundingClientRect();
    return (
      box.right > area.x && box.left < area.x + area.width && box.bottom > area.y && box.top < area.y + area.height
    );
  });
}
