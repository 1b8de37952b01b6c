// Finding text that changes by itself between actions: clocks, tickers, rotating banners.
//
// Such a change is no progress, so each line is also sent without it. Only what changes while no
// action is under way counts as a tick.

const NUMBER_PATTERN = /\d+(?:[:.,]\d+)*/g;
/** A single change may be a late result, so it takes this many to count as ticking. */
const TICKS_TO_IGNORE = 2;
/** Rewrites that are closer together than this are one change. */
const TICKS_APART_MS = 200;
const MAX_TICK_COUNTS = 2000;
const MAX_REWRITTEN_ELEMENTS = 200;
const MAX_RECORDS_PER_BATCH = 50;

/**
 * How often a whole line, or a number in a line, has changed by itself.
 * @type {Map<string, number>}
 */
const tickCounts = new Map();
/**
 * The text of each line of the last snapshot.
 * @type {string[]}
 */
let lastLineTexts = [];
/**
 * Elements whose text was rewritten since the last action ended: when first, and whether again.
 * @type {Map<Node, { firstAt: number, repeated: boolean }>}
 */
const rewrittenElements = new Map();

/** @type {(index: number, lineCount: number) => string} */
const lineTickKey = (index, lineCount) => `line ${index} of ${lineCount}`;

/** @type {(index: number, maskedLine: string) => string} */
const numberTickKey = (index, maskedLine) => `${index} ${maskedLine}`;

/**
 * The text with "#" in place of each number.
 * @param {string} text
 */
const maskNumbers = (text) => text.replace(NUMBER_PATTERN, "#");

/**
 * The words of a line: its text, or its control's name.
 * @param {Line} line
 */
function lineTextOf(line) {
  if (line.kind === "text") return line.text;
  return line.kind === "control" ? line.control.name : "";
}

/**
 * The node whose text a mutation may have rewritten.
 * @param {MutationRecord} record
 */
function rewrittenNodeOf({ type, target }) {
  if (type === "childList") return target;
  return type === "characterData" ? target.parentNode : null;
}

/**
 * Records which elements had their text rewritten while no action was under way.
 * @param {MutationRecord[]} records
 */
function recordRewrites(records) {
  if (isActing) {
    rewrittenElements.clear();
    return;
  }
  const now = performance.now();
  for (const record of records.slice(0, MAX_RECORDS_PER_BATCH)) {
    const node = rewrittenNodeOf(record);
    const known = node && rewrittenElements.get(node);
    if (known) {
      if (now > known.firstAt + TICKS_APART_MS) known.repeated = true;
      continue;
    }
    const holdsOnlyText = node instanceof Element && !node.firstElementChild;
    if (holdsOnlyText && rewrittenElements.size < MAX_REWRITTEN_ELEMENTS) {
      rewrittenElements.set(node, { firstAt: now, repeated: false });
    }
  }
}

/** The texts of the elements that were rewritten more than once. It forgets all rewrites. */
function takeRepeatedlyRewrittenTexts() {
  const texts = [...rewrittenElements]
    .filter(([, { repeated }]) => repeated)
    .map(([node]) => normalizeSpace(node.textContent ?? ""))
    .filter(Boolean);
  rewrittenElements.clear();
  return texts;
}

/**
 * Counts changes of a line or a number.
 * @param {string} key
 * @param {number} ticks
 */
function addTicks(key, ticks) {
  if (tickCounts.size > MAX_TICK_COUNTS) tickCounts.clear();
  tickCounts.set(key, (tickCounts.get(key) ?? 0) + ticks);
}

/**
 * Compares the page as it is before an action with the last snapshot, and counts what changed.
 * @param {Line[]} lines
 */
function learnTicks(lines) {
  const texts = lines.map(lineTextOf);
  const tickingTexts = takeRepeatedlyRewrittenTexts();
  if (texts.length !== lastLineTexts.length) return;
  for (const [lineIndex, text] of texts.entries()) {
    const oldText = lastLineTexts[lineIndex];
    if (text === oldText) continue;
    const ticks = tickingTexts.some((part) => text.includes(part)) ? TICKS_TO_IGNORE : 1;
    const masked = maskNumbers(text);
    if (masked !== maskNumbers(oldText)) {
      addTicks(lineTickKey(lineIndex, texts.length), ticks);
      continue;
    }
    const oldNumbers = oldText.match(NUMBER_PATTERN) ?? [];
    const numbers = text.match(NUMBER_PATTERN) ?? [];
    for (const [index, number] of numbers.entries()) {
      if (number !== oldNumbers[index]) addTicks(numberTickKey(index, masked), ticks);
    }
  }
}

/** @type {(key: string) => boolean} */
const isTicking = (key) => (tickCounts.get(key) ?? 0) >= TICKS_TO_IGNORE;

/**
 * A line's text without what ticks in it.
 * @param {string} text
 * @param {number} lineIndex
 * @param {number} lineCount
 */
function withoutTicks(text, lineIndex, lineCount) {
  if (!tickCounts.size) return text;
  if (isTicking(lineTickKey(lineIndex, lineCount))) return "";
  const masked = maskNumbers(text);
  let index = 0;
  return text.replace(NUMBER_PATTERN, (number) => {
    const key = numberTickKey(index, masked);
    index++;
    return isTicking(key) ? "#" : number;
  });
}
