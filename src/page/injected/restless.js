// Finding lines that the page adds and removes by itself, as a live feed does, for
// page/effect/diff.rs.
//
// A change is the page's own only if two things say so: the tracker knows that no action caused it,
// and its element has also changed while no action was under way. In doubt it is the action's.
//
// Where the scripts come after the page, the tracker cannot see a timer that was already running.
// There the first sign is that no event lies behind the change, and the second must be stronger.

const MAX_OWN_TEXTS = 100;
/** A longer text is a part of the page that is drawn anew, with whatever an action put into it. */
const MAX_OWN_TEXT_LENGTH = 2000;
/** An element that changed this often between actions has a timer. Once may be a late effect. */
const CHANGES_TO_HAVE_A_TIMER = 2;
/** The probe sends some of these itself, and what they change is seen only after they are over. */
const SIMULATED_EVENTS = ["input", "change", "click", "keydown", "paste", "drop"];

/**
 * How often each element's text has changed between actions.
 * @type {WeakMap<Node, number>}
 */
const changesBetweenActions = new WeakMap();
let followsSimulatedEvent = false;
/**
 * What the page has added to them or removed by itself since the last snapshot, without spaces.
 * @type {string[]}
 */
let ownTexts = [];

/** @type {(nodes: Iterable<Node>) => string} */
const squeezedTextOf = (nodes) =>
  [...nodes]
    .map((node) => node.textContent)
    .join("")
    .replace(/\s+/g, "");

/**
 * Listens for `SIMULATED_EVENTS`.
 * @param {Event} event
 */
function recordSimulatedEvent(event) {
  if (!WAS_INJECTED_LATE || event.isTrusted || followsSimulatedEvent) return;
  followsSimulatedEvent = true;
  nextTask().then(() => (followsSimulatedEvent = false));
}

/**
 * How often an element must have changed between actions, for what the code now running does to it
 * to be the page's own.
 */
function changesNeededToBeOwn() {
  const cause = askCause();
  if (cause === TRACKER_CAUSE.page) return isActing ? 1 : 0;
  const followsEvent = !!window.event || followsSimulatedEvent;
  const mayBeUnseenTimer =
    WAS_INJECTED_LATE && cause === TRACKER_CAUSE.unknownDuringAction && !followsEvent;
  return mayBeUnseenTimer ? CHANGES_TO_HAVE_A_TIMER : Infinity;
}

/**
 * It must be called before the task that made the mutations ends, or their cause is lost.
 * @param {MutationRecord[]} records
 */
function recordOwnChanges(records) {
  if (!lastSnapshot || ownTexts.length >= MAX_OWN_TEXTS) return;
  const relevant = records.slice(0, MAX_RECORDS_PER_BATCH).flatMap((record) => {
    const node = rewrittenNodeOf(record);
    if (!node) return [];
    const changes = changesBetweenActions.get(node) ?? 0;
    return !isActing || changes > 0 ? [{ record, node, changes }] : [];
  });
  if (!relevant.length) return;
  const changesNeeded = changesNeededToBeOwn();
  for (const { record, node, changes } of relevant) {
    if (changes < changesNeeded) continue;
    const isRewrite = record.type === "characterData";
    const added = squeezedTextOf(isRewrite ? [record.target] : record.addedNodes);
    const removed = squeezedTextOf(record.removedNodes);
    if (added === removed || added.length + removed.length > MAX_OWN_TEXT_LENGTH) continue;
    if (!isActing) changesBetweenActions.set(node, changes + 1);
    ownTexts.push(added, removed);
  }
}

/**
 * The page's own changes since the last call, and the texts of the lines that they only pushed out
 * of view.
 * @param {Line[]} lines those in view now
 */
function takeOwnTexts(lines) {
  const texts = ownTexts.filter(Boolean);
  ownTexts = [];
  if (!texts.length) return texts;
  const inView = new Set(lines.map(lineTextOf));
  const gone = comparedLineTexts.filter((text) => text && !inView.has(text));
  if (!gone.length) return texts;
  const rendered = (document.body?.innerText ?? "").replace(/\s+/g, "");
  const squeezed = gone.map((text) => text.replace(/\s+/g, ""));
  return [...texts, ...squeezed.filter((text) => rendered.includes(text))];
}

/**
 * The text of each line that the next snapshot will be compared with.
 * @type {string[]}
 */
let comparedLineTexts = [];
