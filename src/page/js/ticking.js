// Text that changes by itself between actions (clocks, tickers, rotating banners) is no progress.

const FIGURE = /\d+(?:[:.,]\d+)*/g;
/** How often each figure of a line, or a whole line, has changed unprompted. @type {Map<string, number>} */
const ticks = new Map();
/** @type {string[]} */
let lastLines = [];

/** @param {Line} line */
const wordsOf = (line) => (line.kind === "text" ? line.text : line.kind === "control" ? line.control.name : "");
/** @param {string} words */
const shapeOf = (words) => words.replace(FIGURE, "#");

/** @param {string} key */
function countTick(key) {
  if (ticks.size > 2000) ticks.clear();
  ticks.set(key, (ticks.get(key) ?? 0) + 1);
}

/** Compares the page as it is before an action with how it was last seen. @param {Line[]} lines */
function learnTicks(lines) {
  const now = lines.map(wordsOf);
  if (now.length !== lastLines.length) return;
  now.forEach((words, at) => {
    const was = lastLines[at];
    if (words === was) return;
    if (shapeOf(words) !== shapeOf(was)) return countTick(`line ${at} of ${now.length}`);
    const old = was.match(FIGURE) ?? [];
    return words.match(FIGURE)?.forEach((figure, n) => figure !== old[n] && countTick(`${n} ${shapeOf(words)}`));
  });
}

/** The line without what ticks in it. A single change may be a late result, so it takes two. @param {string} words @param {number} at @param {number} count */
function steadyPart(words, at, count) {
  if (!ticks.size) return words;
  if ((ticks.get(`line ${at} of ${count}`) ?? 0) >= 2) return "";
  const shape = shapeOf(words);
  let n = 0;
  return words.replace(FIGURE, (figure) => ((ticks.get(`${n++} ${shape}`) ?? 0) >= 2 ? "#" : figure));
}
