// A log of what happens in the page and may be over before the next snapshot: messages such as
// errors and toasts, copies to the clipboard, and the prompts that prompts.js declines.
//
// Each entry has a number, so Rust can tell what is new between any two snapshots. Only a message
// that a sighted person could read is logged.

/**
 * As `PageEvent` in types/page_event.rs reads it.
 * @typedef {object} PageEvent
 * @property {number} id
 * @property {string} kind
 * @property {string} text
 * @property {Element} [element] a message's
 */

const MAX_PAGE_EVENTS = 12;
const MAX_MESSAGE_LENGTH = 300;
const MAX_COPIED_LENGTH = 1000;
/** A message that lasts less than this is not read by anyone. */
const MESSAGE_POLL_MS = 60;
/** A region that has changed this often between actions is a ticker. */
const TICKER_CHANGES = 3;
const MESSAGE_CLASSES = "error|errors|errorlist|alert|toast|snackbar|flash|notification|negative";
const MESSAGE_CLASS = new RegExp(`(^|[\\s_-])(${MESSAGE_CLASSES})($|[\\s_-])`, "i");
const MESSAGE_SELECTOR = `[role=alert], [role=status], [aria-live], ${MESSAGE_CLASSES.split("|")
  .map((word) => `[class*=${word} i]`)
  .join()}`;
/** A message that only says to wait is no news once it is gone. */
const PROGRESS_MESSAGE = /(\.\.\.|…)$|^(loading|please wait)\b/i;

/** @type {PageEvent[]} */
const pageEvents = [];
let lastPageEventId = 0;
/**
 * What each message element last said, and how often it changed between actions.
 * @type {WeakMap<Element, { text: string, unprompted: number }>}
 */
const knownMessages = new WeakMap();
/**
 * The texts of the messages in the last snapshot. One that is drawn anew is no new message.
 * @type {Set<string>}
 */
let standingMessages = new Set();
/** @type {Set<Element>} */
const changedMessages = new Set();

/**
 * @param {string} kind
 * @param {string} text
 * @param {Element} [element]
 */
function logPageEvent(kind, text, element) {
  pageEvents.push({ id: ++lastPageEventId, kind, text, element });
  if (pageEvents.length > MAX_PAGE_EVENTS) pageEvents.shift();
}

/**
 * Takes an event from prompts.js. The page can send the same, so it is as little trusted as text.
 * @param {{ detail: unknown }} event with the kind, a space, and the text
 */
function receivePageEvent({ detail }) {
  const [, kind, text] = /^(copied|passkey|appLink) (.*)$/s.exec(String(detail)) ?? [];
  if (kind) logPageEvent(kind, truncate(text, MAX_COPIED_LENGTH));
}

/**
 * Whether the element is meant for messages, by its role or its class.
 * @param {Element} element
 */
function isMessageRegion(element) {
  if (/^(alert|status)$/.test(explicitRoleOf(element))) return true;
  if (/^(assertive|polite)$/.test(attributeOf(element, "aria-live") ?? "")) return true;
  return MESSAGE_CLASS.test(attributeOf(element, "class") ?? "");
}

/**
 * What a message region shows, or "" if it shows nothing or is more than a message.
 * @param {Element} region
 */
function messageTextOf(region) {
  if (!region.isConnected || region === document.body || !isRendered(region)) return "";
  const isPartOfControl = region.closest("a, button, label, option, [contenteditable]");
  if (isPartOfControl || region.querySelector("input, select, textarea, table")) return "";
  const { width, height, right } = region.getBoundingClientRect();
  const isTiny = Math.min(width, height) < MIN_FRAGMENT_PX;
  const clips = isTiny && getComputedStyle(region).overflow !== "visible";
  if (clips || right + scrollX < 0) return "";
  const text = contentTextOf(region, {
    maxLength: MAX_MESSAGE_LENGTH,
    atAGlance: true,
    skips: (part) => part.localName === "button" || isForScreenReaders(part),
  });
  return text.length <= MAX_MESSAGE_LENGTH && /\p{L}{2}/u.test(text) ? text : "";
}

/** @type {(element: Element) => boolean} */
const isForScreenReaders = (element) =>
  getComputedStyle(element).overflow !== "visible" && areaOf(boxOf(element)) <= UNREADABLE_AREA;

/**
 * Reads a region, and logs what it says if that is news.
 * @param {Element} region
 * @param {boolean} mayBeNews false for one that has only come into view
 */
function readMessage(region, mayBeNews) {
  const text = messageTextOf(region);
  const known = knownMessages.get(region) ?? { text: "", unprompted: 0 };
  if (text === known.text) return text;
  const unprompted = known.unprompted + Number(!isActing && text !== "");
  knownMessages.set(region, { text, unprompted });
  if (!text || !mayBeNews || unprompted >= TICKER_CHANGES || standingMessages.has(text)) {
    return text;
  }
  // Regions nest, and each would say the same.
  const isLogged = pageEvents.some(
    (event) =>
      event.element &&
      event.element !== region &&
      (event.text.includes(text) || text.includes(event.text)) &&
      !areUnrelated(event.element, region),
  );
  if (!isLogged) logPageEvent("message", text, region);
  return text;
}

function readChangedMessages() {
  for (const region of changedMessages) readMessage(region, true);
  changedMessages.clear();
}

/**
 * Notes the message regions that mutations touch. They are read later, since that takes a layout.
 * @param {MutationRecord[]} records
 */
function watchMessages(records) {
  const wasIdle = changedMessages.size === 0;
  for (const { target, addedNodes } of records.slice(-MAX_RECORDS_PER_BATCH)) {
    const element = target instanceof Element ? target : target.parentElement;
    const regions = [element && Element.prototype.closest.call(element, MESSAGE_SELECTOR)];
    for (const node of [...addedNodes].slice(0, MAX_RECORDS_PER_BATCH)) {
      if (!(node instanceof Element)) continue;
      regions.push(node, Element.prototype.querySelector.call(node, MESSAGE_SELECTOR));
    }
    for (const region of regions) {
      if (region && isMessageRegion(region)) changedMessages.add(region);
    }
  }
  if (wasIdle && changedMessages.size) untrackedSetTimeout(readChangedMessages, MESSAGE_POLL_MS);
}

/**
 * The log as Rust reads it, brought up to date with the regions in view.
 * @param {Walk["messages"]} inView
 */
function currentPageEvents(inView) {
  readChangedMessages();
  const texts = inView.map(({ element, touched }) =>
    readMessage(element, touched || !lastSnapshot),
  );
  standingMessages = new Set(texts);
  return pageEvents.flatMap(({ id, kind, text, element }) => {
    const gone = !!element && messageTextOf(element) !== text;
    return gone && PROGRESS_MESSAGE.test(text) ? [] : [{ id, kind, text, gone }];
  });
}
