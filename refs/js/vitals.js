// The Web Vitals, from the entries that the browser has kept.
import { nextFrame } from "./dom.js";
import { lineFor } from "./items.js";

/** The slowest event of each interaction. The browser keeps only those over 104 ms, so this listens from the start. */
const interactions = new Map();

/** @param {any[]} entries */
function noteInteractions(entries) {
  for (const { interactionId, duration } of entries)
    if (interactionId) interactions.set(interactionId, Math.max(duration, interactions.get(interactionId) ?? 0));
}

const interactionObserver = new PerformanceObserver((list) => noteInteractions(list.getEntries()));
for (const type of ["event", "first-input"])
  interactionObserver.observe(/** @type {any} */ ({ type, buffered: true, durationThreshold: 16 }));

/** @param {string} type @returns {any[]} */
function keptEntries(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/** The largest burst of shifts: each under a second after the last, and five seconds in all. */
function layoutShift() {
  let [worst, sum, first, last] = [0, 0, 0, -Infinity];
  for (const { hadRecentInput, startTime, value } of keptEntries("layout-shift")) {
    if (hadRecentInput) continue;
    if (startTime - last >= 1000 || startTime - first >= 5000) [sum, first] = [0, startTime];
    sum += value;
    [worst, last] = [Math.max(worst, sum), startTime];
  }
  return worst;
}

export async function vitals() {
  // A paint is reported a frame or two after it is made.
  for (let i = 0; i < 3; i++) await nextFrame();
  noteInteractions(interactionObserver.takeRecords());
  const slowest = [...interactions.values()].sort((a, b) => b - a);
  const largest = keptEntries("largest-contentful-paint").at(-1);
  const count = /** @type {any} */ (performance).interactionCount ?? slowest.length;
  return {
    lcp: largest?.startTime,
    lcpElement: largest?.element ? lineFor(largest.element) : "",
    cls: layoutShift(),
    inp: slowest[Math.min(Math.floor(count / 50), slowest.length - 1)],
    fcp: keptEntries("paint").find((entry) => entry.name === "first-contentful-paint")?.startTime,
    ttfb: keptEntries("navigation")[0]?.responseStart,
  };
}
