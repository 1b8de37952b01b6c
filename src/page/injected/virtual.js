// Panes that draw only their rows in view: reading and searching one by scrolling through it.
//
// A pane counts as virtual only once scrolling it has been seen to draw other text. It is scrolled
// back afterwards, unless what was looked for is in view.

/** The share of a pane's height that is blank, at the least, if it has rows that are not drawn. */
const UNDRAWN_SHARE = 0.3;
/** A pane with more text nodes than this draws all that it has. */
const MAX_VIRTUAL_NODES = 3000;
const SWEEP_MS = 8000;
const SWEEP_STRIDE = 0.9;
/** How long rows that come from the network are waited for. */
const ROWS_WAIT_MS = 800;
/** Pieces of one line that are further apart than this are cells. */
const CELL_GAP_PX = 12;

/**
 * The text that was gathered from each pane for the `read` under way.
 * @type {Map<Element, string>}
 */
const sweptTexts = new Map();

/**
 * The pane's text nodes that are drawn, with their boxes. Null if it has very many.
 * @param {Element} pane
 */
function drawnTextsIn(pane) {
  const range = new Range();
  const texts = [];
  for (const node of flatDescendants(pane)) {
    if (!(node instanceof Text) || !node.data) continue;
    if (texts.length === MAX_VIRTUAL_NODES) return null;
    range.selectNodeContents(node);
    const box = range.getClientRects()[0];
    if (box) texts.push({ node, box });
  }
  return texts;
}

/**
 * The `scrollTop` that shows the middle of a large blank stretch at either end of a pane, or null.
 * @param {Element} pane
 */
function blankStretchOf(pane) {
  const texts = pane.scrollHeight > pane.clientHeight * 1.5 ? drawnTextsIn(pane) : null;
  if (!texts?.length) return null;
  const origin = (pane === document.scrollingElement ? 0 : boxOf(pane).top) - pane.scrollTop;
  const tops = [0, ...texts.map(({ box }) => box.top - origin), pane.scrollHeight];
  tops.sort((a, b) => a - b);
  const least = Math.max(pane.clientHeight, pane.scrollHeight * UNDRAWN_SHARE);
  const end = tops.findIndex((top, index) => index > 0 && top - tops[index - 1] > least);
  return end < 0 ? null : (tops[end - 1] + tops[end] - pane.clientHeight) / 2;
}

/**
 * Whether a pane is known to be virtual, or looks so: it has many rows, and then none.
 * @param {Element} pane
 */
function hasUndrawnRows(pane) {
  const rowsInView = pane.querySelectorAll("*").length > 8;
  return rowsInView && blankStretchOf(pane) !== null;
}

/**
 * Scrolls, and waits until the pane shows text there.
 * @param {Element} pane
 * @param {number} top
 */
async function scrollAndDraw(pane, top) {
  pane.scrollTo({ top, behavior: "instant" });
  await nextFrame();
  const deadline = performance.now() + ROWS_WAIT_MS;
  for (;;) {
    await nextFrame();
    const port = scrollportOf(pane);
    const texts = drawnTextsIn(pane) ?? [];
    const isDrawn = texts.some(({ box }) => overlaps(box, port) && box.top > centreOf(port)[1]);
    if (isDrawn || performance.now() > deadline) return texts;
  }
}

/** The panes in view, and the page, that draw other text when they are scrolled. */
async function virtualPanes() {
  const { controls } = listView(viewportBox());
  const scrolling = controls.flatMap(({ element }) => paneAround(element, "y") ?? []);
  const found = [];
  for (const pane of new Set([...scrolling, document.scrollingElement])) {
    const blank = pane && canScroll(pane, "y") ? blankStretchOf(pane) : null;
    if (!pane || blank === null) continue;
    const { scrollTop } = pane;
    const first = drawnTextsIn(pane)?.map(({ node }) => ({ node, text: node.data })) ?? [];
    await scrollAndDraw(pane, blank);
    const dropped = first.filter(({ node, text }) => !node.isConnected || node.data !== text);
    // One text may be a clock.
    if (dropped.length > 2) found.push(pane);
    await scrollAndDraw(pane, scrollTop);
  }
  return found;
}

/**
 * Scrolls through a pane from its top.
 * @param {Element} pane
 * @param {(texts: { node: Text, box: Box }[]) => boolean} take gets the texts that each step
 *   brings into view, each once, and says whether to stop there
 * @returns {Promise<{ stopped: boolean, percent: number }>} with how much of it was gone through
 */
async function sweep(pane, take) {
  const startTop = pane.scrollTop;
  const deadline = performance.now() + SWEEP_MS;
  const stride = Math.max(1, Math.floor(heightOf(scrollportOf(pane)) * SWEEP_STRIDE));
  let top = 0;
  let isAtEnd = false;
  while (!isAtEnd && performance.now() < deadline) {
    const texts = await scrollAndDraw(pane, top);
    isAtEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - SCROLL_SLACK_PX;
    // At the end the pane scrolls by less than a stride.
    const from = scrollportOf(pane).top + (isAtEnd ? top - pane.scrollTop : 0);
    const to = isAtEnd ? Infinity : from + stride;
    const band = texts.filter(({ box }) => (top === 0 || box.top >= from) && box.top < to);
    if (take(band)) return { stopped: true, percent: 100 };
    top = pane.scrollTop + stride;
  }
  const percent = isAtEnd ? 100 : Math.floor((100 * top) / pane.scrollHeight);
  await scrollAndDraw(pane, startTop);
  return { stopped: false, percent };
}

/**
 * Texts as lines from top to bottom, since a list may reuse its elements in any order.
 * @param {{ node: Text, box: Box }[]} texts
 */
function toDrawnLines(texts) {
  /** @type {{ top: number, bottom: number, parts: { node: Text, box: Box }[] }[]} */
  const rows = [];
  for (const text of texts.toSorted((a, b) => a.box.top - b.box.top)) {
    const row = rows.at(-1);
    if (row && centreOf(text.box)[1] < row.bottom) row.parts.push(text);
    else rows.push({ top: text.box.top, bottom: text.box.bottom, parts: [text] });
  }
  return rows.map(({ parts }) => {
    parts.sort((a, b) => a.box.left - b.box.left);
    const pieces = parts.map(({ node, box }, index) => {
      const isApart = index > 0 && box.left - parts[index - 1].box.right > CELL_GAP_PX;
      return (isApart ? " | " : "") + node.data;
    });
    return normalizeSpace(pieces.join(""));
  });
}

/** Gathers the whole text of each virtual pane into `sweptTexts`. */
async function sweepVirtualPanes() {
  for (const pane of await virtualPanes()) {
    /** @type {string[]} */
    const lines = [];
    /** @type {(element: Element) => boolean} */
    const staysInView = (element) =>
      element !== pane && /^(sticky|fixed)$/.test(getComputedStyle(element).position);
    const { percent } = await sweep(pane, (band) => {
      const isFirst = lines.length === 0;
      const shown = band.filter(({ node }) => {
        const parent = parentOf(node);
        if (!parent || !isRendered(parent)) return false;
        const holder = flatClosest(parent, (element) => element === pane || staysInView(element));
        return isFirst || holder === pane;
      });
      lines.push(...toDrawnLines(shown));
      return false;
    });
    if (percent < 100) lines.push(`(this list is long: only its first ${percent}% were read)`);
    sweptTexts.set(pane, lines.join("\n"));
  }
}

/**
 * Scrolls the virtual panes until one draws the text.
 * @param {{ text: string }} request
 * @returns {Promise<{ found: boolean, percent: number }>} with the least share that was searched
 */
async function seekUndrawnText({ text }) {
  const wanted = foldText(text);
  let least = 100;
  for (const pane of await virtualPanes()) {
    const { stopped, percent } = await sweep(pane, (band) =>
      foldText(band.map(({ node }) => node.data).join("")).includes(wanted),
    );
    if (stopped) return { found: true, percent };
    least = Math.min(least, percent);
  }
  return { found: false, percent: least };
}

/** Whether a pane in view seems to have rows that are not drawn. */
function showsVirtualPane() {
  const { controls } = listView(viewportBox());
  return controls.some((control) => isPane(control) && hasUndrawnRows(control.element));
}
