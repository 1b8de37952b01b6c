// Scrolling, and finding text, for page/actions/scroll.rs.
//
// Every scroll is instant, whatever the page's `scroll-behavior`, so that it can be measured at
// once. A pane is an element that scrolls, or the page itself.

/** @typedef {"x" | "y"} Axis */

/**
 * Where a text was found.
 * @typedef {object} TextMatch
 * @property {Text} node the node in which it begins
 * @property {Element} parent
 * @property {number} foldedOffset where it begins in the node's folded text
 */

/** How much of the view one scroll moves. The rest stays, so nothing is lost under a sticky bar. */
const SCROLL_STRIDE = 0.8;
const MAX_TEXT_MATCHES = 1000;
/** How many characters of a match are measured to find its line. */
const MATCH_SAMPLE_LENGTH = 8;

/**
 * Whether a person can scroll the element on this axis.
 * @param {Element} element
 * @param {Axis} axis
 */
function canScroll(element, axis) {
  if (element !== document.scrollingElement) {
    return scrollableAxes(element, getComputedStyle(element))[axis];
  }
  const { body, documentElement } = document;
  const style = getComputedStyle(body && propagatesOverflow(body) ? body : documentElement);
  const overflow = axis === "x" ? style.overflowX : style.overflowY;
  const { above, below, left, right } = scrollExtentOf(element);
  const room = axis === "x" ? left + right : above + below;
  return overflow !== "hidden" && overflow !== "clip" && room > 0;
}

/**
 * The nearest pane around the element that can scroll on this axis.
 * @param {Element} element
 * @param {Axis} axis
 */
function paneAround(element, axis) {
  const page = document.scrollingElement;
  const pane = flatClosest(element, (ancestor) => ancestor !== page && canScroll(ancestor, axis));
  if (pane) return pane;
  return page && canScroll(page, axis) ? page : null;
}

/** @type {(element: Element) => Box} */
const boxInViewport = (element) => intersect(boxOf(element), viewportBox());

/**
 * The part of the viewport that shows a pane's content.
 * @param {Element | null} pane
 */
function scrollportOf(pane) {
  return !pane || pane === document.scrollingElement ? viewportBox() : boxInViewport(pane);
}

/**
 * The largest pane or frame in view that is not covered.
 * @param {Axis} axis
 */
function largestPane(axis) {
  const { controls, lines } = listView(viewportBox());
  const elements = [document.body, ...controls.map(({ element }) => element)];
  const panes = elements.filter((element) => element && canScroll(element, axis));
  const frames = lines.filter((line) => line.kind === "frame").map((line) => line.element);
  const candidates = [...panes, ...frames];
  candidates.sort((a, b) => areaOf(boxInViewport(b)) - areaOf(boxInViewport(a)));
  return candidates[0] ?? null;
}

/**
 * How far one scroll in this direction goes. It is negative towards the top or the left.
 * @param {Element} pane
 * @param {string} direction
 * @param {Axis} axis
 */
function scrollDistance(pane, direction, axis) {
  if (direction === "top") return -pane.scrollHeight;
  if (direction === "bottom") return pane.scrollHeight;
  const scrollport = scrollportOf(pane);
  const stride = (axis === "x" ? widthOf(scrollport) : heightOf(scrollport)) * SCROLL_STRIDE;
  return direction === "up" || direction === "left" ? -stride : stride;
}

/**
 * Scrolls the pane around an element; without one, the page or its largest pane. What a script
 * scrolls ("wheel") and what lies in a frame ("frame") are left to Rust.
 * @param {{ direction: string, id: number | null }} request
 */
async function scrollPane({ direction, id }) {
  const axis = direction === "left" || direction === "right" ? "x" : "y";
  let pane;
  if (id === null) {
    pane = paneAround(document.documentElement, axis) ?? largestPane(axis);
  } else {
    const element = elementOf(id);
    if (!element?.isConnected) return { outcome: "gone" };
    pane = paneAround(element, axis);
    if (scrollsByWheelWithin(element, pane)) return { outcome: "wheel" };
  }
  if (!pane) return { outcome: "nothing" };
  if (isFrame(pane)) return { outcome: "frame", id: idOf(pane) };

  const isPage = pane === document.scrollingElement;
  const distance = scrollDistance(pane, direction, axis);
  const { scrollLeft: oldLeft, scrollTop: oldTop } = pane;
  const offset = axis === "x" ? { left: distance } : { top: distance };
  pane.scrollBy({ ...offset, behavior: "instant" });
  const moved = Math.abs(pane.scrollLeft - oldLeft) + Math.abs(pane.scrollTop - oldTop);
  await nextFrame();
  return { outcome: "scrolled", moved: Math.round(moved), page: isPage && isMainFrame() };
}

/**
 * Whether a script scrolls something around the element that is nearer than its pane.
 * @param {Element} element
 * @param {Element | null} pane
 */
function scrollsByWheelWithin(element, pane) {
  for (const ancestor of inclusiveAncestors(element)) {
    if (ancestor === pane) return false;
    if (scrollsByWheel(ancestor)) return true;
  }
  return false;
}

/**
 * Scrolls a frame into view. Not every browser scrolls the page around a frame of another site.
 * @param {{ id: number }} request
 */
function showFrame({ id }) {
  const frame = elementOf(id);
  if (!frame || overlaps(boxOf(frame), viewportBox())) return;
  frame.scrollIntoView({ block: "center", behavior: "instant" });
}

/**
 * The text as it is searched: in lower case, with plain quotes, and without white space, so that a
 * match may run across elements and lines.
 * @param {string} text
 */
function foldText(text) {
  return text
    .toLowerCase()
    .replace(/[\u00ad\u200b]/g, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, "");
}

/** The document's folded text, its text nodes with where each starts in that, and its frames. */
function indexDocumentText() {
  let text = "";
  /** @type {Text[]} */
  const nodes = [];
  /** @type {number[]} */
  const starts = [];
  /** @type {number[]} */
  const frames = [];
  const root = document.documentElement;
  for (const node of root ? flatDescendants(root) : []) {
    if (node instanceof Element) {
      if (isFrame(node) && isRendered(node)) frames.push(idOf(node));
    } else if (node instanceof Text) {
      const folded = foldText(node.data);
      if (!folded) continue;
      nodes.push(node);
      starts.push(text.length);
      text += folded;
    }
  }
  return { text, nodes, starts, frames };
}

/**
 * The rendered matches of a text, how many more are hidden, and the ids of this document's frames.
 * @param {string} query
 */
function searchText(query) {
  const wanted = foldText(query);
  const { text, nodes, starts, frames } = indexDocumentText();
  /** @type {TextMatch[]} */
  const matches = [];
  let hidden = 0;
  let nodeIndex = 0;
  let offset = wanted ? text.indexOf(wanted) : -1;
  while (offset >= 0 && matches.length < MAX_TEXT_MATCHES) {
    while (starts[nodeIndex + 1] <= offset) nodeIndex++;
    const node = nodes[nodeIndex];
    const parent = parentOf(node);
    if (parent && isRendered(parent)) {
      matches.push({ node, parent, foldedOffset: offset - starts[nodeIndex] });
    } else {
      hidden++;
    }
    offset = text.indexOf(wanted, offset + wanted.length);
  }
  return { matches, hidden, frames };
}

/**
 * A range over the first characters of a match.
 * @param {TextMatch} match
 */
function rangeAtMatch({ node, foldedOffset }) {
  let offset = 0;
  let foldedLength = 0;
  while (foldedLength < foldedOffset && offset < node.length - 1) {
    foldedLength += foldText(node.data[offset]).length;
    offset++;
  }
  const range = new Range();
  range.setStart(node, offset);
  range.setEnd(node, Math.min(node.length, offset + MATCH_SAMPLE_LENGTH));
  return range;
}

/**
 * Scrolls to a match's element and, in a text taller than the view, on to the very line.
 * @param {TextMatch} match
 */
function scrollToMatch(match) {
  match.parent.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const range = rangeAtMatch(match);
  const pane = paneAround(match.parent, "y");
  const scrollport = scrollportOf(pane);
  const line = range.getBoundingClientRect();
  if (!line.height || encloses(scrollport, line)) return;
  const [, middle] = centreOf(scrollport);
  pane?.scrollBy({ top: line.top - middle, behavior: "instant" });
}

/**
 * Counts the matches of a text, and scrolls to the one at index `show`, if that is given.
 * @param {{ text: string, show: number | null }} request
 */
async function findText({ text, show }) {
  const { matches, hidden, frames } = searchText(text);
  const match = show === null ? null : matches[show];
  if (match) {
    scrollToMatch(match);
    await nextFrame();
  }
  return { count: matches.length, hidden, frames };
}
