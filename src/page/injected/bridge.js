// The probe's end of the conversation with tracker.js, which runs in the page's own world.
//
// Events are delivered synchronously across worlds, so an answer is there when its question's
// dispatch returns. The page can send the same events, so nothing in them is trusted.

/** The bits of the tracker's answer to "listeners": the kinds of listener that an element has. */
const LISTENS_FOR = { press: 1, drop: 2, hover: 4, wheel: 8, grab: 16 };
/** The tracker's answers to "busy". */
const TRACKER_STATE = { idle: 0, working: 1, overdue: 2 };

/** The tracker's answers to "cause": what the code now running follows from. */
const TRACKER_CAUSE = { action: 1, page: 2, unknownDuringAction: 3 };

/** @type {unknown} */
let trackerAnswer = 0;
/**
 * The file input whose chooser the current action tried to open.
 * @type {HTMLInputElement | null}
 */
let fileChooserInput = null;

/**
 * Sends the tracker a message, and returns its answer, or 0 if it gave none.
 * @param {"begin" | "end" | "busy" | "listeners" | "timers" | "answered" | "unanswered" | "sent" | "requests" | "responses"} question
 * @param {EventTarget} target
 */
function askTracker(question, target = window) {
  trackerAnswer = 0;
  const event = new Event(`browse-url:${question}`, { composed: true });
  EventTarget.prototype.dispatchEvent.call(target, event);
  return Number(trackerAnswer) || 0;
}

/** What caused the code that is now running, as one of `TRACKER_CAUSE`. */
function askCause() {
  trackerAnswer = 0;
  // Only a `relatedTarget` carries an object from one world to another.
  const question = new FocusEvent("browse-url:cause", { relatedTarget: window.event?.target });
  EventTarget.prototype.dispatchEvent.call(window, question);
  return Number(trackerAnswer) || 0;
}

/**
 * The log of requests.js as JSON text, which Rust reads as it would any text of the page's.
 * @param {"sent" | "requests" | "responses"} part the requests that actions caused, all of them, or
 *   the JSON of responses.js
 */
function requestLog(part) {
  askTracker(part);
  return typeof trackerAnswer === "string" ? trackerAnswer : "";
}

/**
 * The `LISTENS_FOR` bits of the element's event listeners.
 * @param {Element} element
 */
const listenersOf = (element) => askTracker("listeners", element);

/** @type {Record<string, (event: any) => void>} */
const TRACKER_EVENT_HANDLERS = {
  "browse-url:answer": (event) => {
    trackerAnswer = event.detail;
  },
  "browse-url:event": (event) => receivePageEvent(event),
  "browse-url:download": () => {
    clickedDownloadLink = true;
  },
  "browse-url:chooser": ({ relatedTarget: input }) => {
    fileChooserInput = input instanceof HTMLInputElement ? input : null;
  },
  // The tracker puts this element into a closed shadow root for a moment, to show us the root.
  "browse-url:courier": ({ relatedTarget: courier }) => {
    courier?.addEventListener("browse-url:arrived", () => {
      const root = courier.getRootNode();
      if (root instanceof ShadowRoot) closedRoots.set(root.host, root);
    });
  },
};
