// The banner that asks the person to take over, and to say when they are done.
import { elementsIn } from "./dom.js";
import { replaceUndo } from "./table.js";

/** The CLI asks many times a second, so a longer silence means that it was killed. */
const abandonedAfter = 3000;

const banner = { host: /** @type {HTMLElement | null} */ (null), timer: 0 };

/** @param {string} message */
function makeBanner(message) {
  const host = document.createElement("div");
  host.popover = "manual";
  host.style.cssText = `all: initial; position: fixed; inset: auto 0 0; display: flex; gap: 12px; align-items: center;
    padding: 12px 16px; background: #4b2fd0; color: #fff; font: 15px/1.4 system-ui, sans-serif;`;
  const text = document.createElement("span");
  text.style.flex = "1";
  text.textContent = `Your agent asks: ${message}`;
  const buttons = ["Done", "Cancel"].map((label) => {
    const button = document.createElement("button");
    button.textContent = label;
    button.style.cssText = "font: inherit; padding: 4px 16px;";
    // Only a real press counts, and the signal outlives a page that leaves at once.
    button.onclick = (event) => event.isTrusted && Reflect.get(window, "__chromeUseSignal")(`handoff ${label}`);
    return button;
  });
  host.attachShadow({ mode: "closed" }).append(text, ...buttons);
  replaceUndo("handoff", () => host.remove());
  return host;
}

/** @param {{message: string}} args with no message, it takes the banner away */
export function handoff({ message }) {
  clearTimeout(banner.timer);
  const end = () => {
    replaceUndo("handoff");
    banner.host = null;
  };
  if (!message) return end();
  banner.timer = setTimeout(end, abandonedAfter);
  banner.host ??= makeBanner(message);
  // Outside a modal dialog it would be inert.
  const holder = elementsIn(document).findLast((el) => el.matches("dialog:modal")) ?? document.documentElement;
  if (banner.host.parentNode !== holder) {
    holder.append(banner.host);
    banner.host.showPopover();
  }
}
