// Finding lines that the page adds and removes by itself, as a live feed does, for
// page/effect/diff.rs.
//
// A change is the page's own only if two things say so: the tracker knows that no action caused it,
// and its element has also changed while no action was under way. In doubt it is the action's.

const MAX_OWN_TEXTS = 100;
/** A longer text is a part of the page that is drawn anew, with whatever an action put into it. */
const MAX_OWN_TEXT_LENGTH = 2000;

/**
 * Elements whose text has changed between actions.
 * @type {WeakSet<Node>}
 */
const restlessElements = new WeakSet();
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
 * It must be called before the task that made the mutations ends, or their cause is lost.
 * @param {MutationRecord[]} records
 */
function recordOwnChanges(records) {
  if (!lastSnapshot || ownTexts.length >= MAX_OWN_TEXTS) return;
  const relevant = records.slice(0, MAX_RECORDS_PER_BATCH).filter((record) => {
    const node = rewrittenNodeOf(record);
    return node && (!isActing || restlessElements.has(node));
  });
  if (!relevant.length || askCause() !== TRACKER_CAUSE.page) return;
  for (const record of relevant) {
    const isRewrite = record.type === "characterData";
    const added = squeezedTextOf(isRewrite ? [record.target] : record.addedNodes);
    const removed = squeezedTextOf(record.removedNodes);
    if (added === removed || added.length + removed.length > MAX_OWN_TEXT_LENGTH) continue;
    restlessElements.add(rewrittenNodeOf(record) ?? record.target);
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
