// The probe's end of the conversation with tracker.js. Events are delivered synchronously across worlds.

const LISTENS = { press: 1, drop: 2, hover: 4, wheel: 8, grab: 16 };
let trackerAnswer = 0;
/** The file input whose chooser the current action tried to open. @type {HTMLInputElement | null} */
let chooser = null;

/** @param {string} question @param {EventTarget} target */
function askTracker(question, target = window) {
  trackerAnswer = 0;
  EventTarget.prototype.dispatchEvent.call(
    target,
    new Event(`browse-url:${question}`, { composed: true }),
  );
  return trackerAnswer;
}

/** @type {Record<string, (event: any) => void>} */
const FROM_TRACKER = {
  "browse-url:answer": (event) => (trackerAnswer = Number(event.detail) || 0),
  "browse-url:chooser": (event) =>
    (chooser = event.relatedTarget instanceof HTMLInputElement ? event.relatedTarget : null),
  "browse-url:courier": ({ relatedTarget: courier }) =>
    courier?.addEventListener("browse-url:arrived", () => {
      const root = courier.getRootNode();
      if (root instanceof ShadowRoot) closedRoots.set(root.host, root);
    }),
};
