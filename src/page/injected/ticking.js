// Text that changes by itself between actions (clocks, tickers, rotating banners) is no progress.

const FIGURE = /\d+(?:[:.,]\d+)*/g;
/** How often each figure of a line, or a whole line, has changed unprompted. @type {Map<string, number>} */
const ticks = new Map();
/** @type {string[]} */
let lastLines = [];

/** Elements whose text was rewritten since the last action ended: when first, and whether again later. @type {Map<Node, { first: number, again: boolean }>} */
const rewritten = new Map();
const TICKS_APART_MS = 200;

/** @param {MutationRecord[]} records */
function noteRewrites(records) {
  if (acting) return rewritten.clear();
  const now = performance.now();
  for (const { type, target } of records.slice(0, 50)) {
    const element =
      type === "childList" ? target : type === "characterData" ? target.parentNode : null;
    const known = element && rewritten.get(element);
    if (known) known.again ||= now > known.first + TICKS_APART_MS;
    else if (element instanceof Element && !element.firstElementChild && rewritten.size < 200)
      rewritten.set(element, { first: now, again: false });
  }
}

/** @param {Line} line */
const wordsOf = (line) =>
  line.kind === "text" ? line.text : line.kind === "control" ? line.control.name : "";
/** @param {string} words */
const shapeOf = (words) => words.replace(FIGURE, "#");

/** @param {string} key @param {number} count */
function countTick(key, count) {
  if (ticks.size > 2000) ticks.clear();
  ticks.set(key, (ticks.get(key) ?? 0) + count);
}

/** Compares the page as it is before an action with how it was last seen. @param {Line[]} lines */
function learnTicks(lines) {
  const now = lines.map(wordsOf);
  const running = [...rewritten].flatMap(
    ([node, { again }]) => (again && squeeze(node.textContent ?? "")) || [],
  );
  rewritten.clear();
  if (now.length !== lastLines.length) return;
  now.forEach((words, at) => {
    const was = lastLines[at];
    if (words === was) return;
    const count = running.some((text) => words.includes(text)) ? 2 : 1;
    if (shapeOf(words) !== shapeOf(was)) return countTick(`line ${at} of ${now.length}`, count);
    const old = was.match(FIGURE) ?? [];
    return words
      .match(FIGURE)
      ?.forEach((figure, n) => figure !== old[n] && countTick(`${n} ${shapeOf(words)}`, count));
  });
}

/** The line without what ticks in it. A single change may be a late result, so it takes two. @param {string} words @param {number} at @param {number} count */
function steadyPart(words, at, count) {
  if (!ticks.size) return words;
  if ((ticks.get(`line ${at} of ${count}`) ?? 0) >= 2) return "";
  const shape = shapeOf(words);
  let n = 0;
  return words.replace(FIGURE, (figure) =>
    (ticks.get(`${n++} ${shape}`) ?? 0) >= 2 ? "#" : figure,
  );
}
