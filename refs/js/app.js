// An application's own state: its storage and its history, and the clipboard.
import { watch } from "./settle.js";
import { Refusal } from "./table.js";

/** @param {{area: "local" | "session", set?: [string, string][], clear?: boolean}} args */
export function storage({ area, set, clear }) {
  try {
    const store = area === "local" ? localStorage : sessionStorage;
    if (clear) store.clear();
    for (const [key, value] of set ?? []) store.setItem(key, value);
    // A key such as "length" is no property, so each is asked for by its place.
    const keys = Array.from({ length: store.length }, (_, i) => store.key(i) ?? "");
    return keys.sort().map((key) => [key, store.getItem(key)]);
  } catch (error) {
    if (error instanceof DOMException && error.name === "SecurityError")
      throw new Refusal("page_restricted", "this page has no storage of its own");
    throw new Refusal("value_rejected", "the storage is full, so the value was not set");
  }
}

/** @param {{url: string}} args */
export function pushState({ url }) {
  watch();
  try {
    history.pushState({}, "", url);
  } catch {
    throw new Refusal("navigation_failed", `a page of ${location.origin} cannot move to that URL`);
  }
  // Routers learn of a move that they did not make from this event alone.
  dispatchEvent(new PopStateEvent("popstate", { state: {} }));
  return location.href;
}

/** @param {{text: string | null}} args what a copy from the field puts on the clipboard */
export function clipboardField({ text }) {
  const area = document.createElement("textarea");
  area.oncopy = (event) => {
    event.clipboardData?.setData("text/plain", text ?? "");
    event.preventDefault();
  };
  area.value = "-";
  area.onpaste = (event) => {
    area.dataset.pasted = event.clipboardData?.getData("text/plain");
  };
  document.body.replaceChildren(area);
  area.focus();
  area.select();
}

export const clipboardText = () => document.querySelector("textarea")?.dataset.pasted ?? "";
