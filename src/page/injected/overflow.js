// CSS overflow: what scrolls, how far it can, and what it clips.
//
// The root's overflow, or else the body's, belongs to the viewport and not to that element.

/** Less room to scroll than this is rounding. */
const SCROLL_SLACK_PX = 2;
/** A shorter text node is taken whole if any of it is in view. */
const LONG_TEXT_LENGTH = 300;
/** How many characters are measured at each step of the search through a text node. */
const TEXT_SAMPLE_LENGTH = 16;

/**
 * Whether the element's overflow applies to the viewport.
 * @param {Element} element
 */
function propagatesOverflow(element) {
  const root = document.documentElement;
  if (element === root) return true;
  return element === document.body && getComputedStyle(root).overflow === "visible";
}

/** @type {(overflow: string) => boolean} */
const allowsScrolling = (overflow) => overflow === "auto" || overflow === "scroll";

/**
 * The axes on which a person can scroll the element itself.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function scrollableAxes(element, style) {
  if (propagatesOverflow(element)) return { x: false, y: false };
  const x =
    allowsScrolling(style.overflowX) && element.scrollWidth > element.clientWidth + SCROLL_SLACK_PX;
  const y =
    allowsScrolling(style.overflowY) &&
    element.scrollHeight > element.clientHeight + SCROLL_SLACK_PX;
  return { x, y };
}

/**
 * How many pixels the pane can scroll in each direction.
 * @param {Element} pane
 */
function scrollExtentOf(pane) {
  const isPage = pane === document.scrollingElement;
  const isQuirksPage = isPage && document.compatMode !== "CSS1Compat";
  const width = isQuirksPage ? innerWidth : pane.clientWidth;
  const height = isQuirksPage ? innerHeight : pane.clientHeight;
  const rangeX = Math.max(0, pane.scrollWidth - width);
  const rangeY = Math.max(0, pane.scrollHeight - height);
  // Right-to-left and bottom-up panes count from their far end, in negative numbers.
  const { direction, flexDirection } = getComputedStyle((isPage && document.body) || pane);
  const isBottomUp = flexDirection === "column-reverse" && !isPage;
  const left = direction === "rtl" ? rangeX + pane.scrollLeft : pane.scrollLeft;
  const above = isBottomUp ? rangeY + pane.scrollTop : pane.scrollTop;
  /** @type {(length: number) => number} */
  const round = (length) => (length < SCROLL_SLACK_PX ? 0 : Math.round(length));
  return {
    above: round(above),
    below: round(rangeY - above),
    left: round(left),
    right: round(rangeX - left),
  };
}

/**
 * Whether content that overflows the element's box could reach the view.
 * @param {Element} element
 * @param {Box} box
 * @param {Box} view
 */
function mayOverflowInto(element, box, view) {
  if (box.right === box.left || box.bottom === box.top) return true;
  if (box.top >= view.bottom) return false;
  // Content runs out on the left in a right-to-left page.
  const { scrollWidth } = element;
  const left = Math.min(box.left, box.right - scrollWidth);
  const right = Math.max(box.right, box.left + scrollWidth);
  return overlaps({ left, top: box.top, right, bottom: box.top + element.scrollHeight }, view);
}

/**
 * The element's own clip, narrowed to its box on each axis on which it clips its content.
 * @param {Layout} layout
 * @returns {Box}
 */
function clipOfChildren({ element, box, style, display, clip }) {
  if (style.overflow === "visible" || display === "inline" || display === "contents") return clip;
  if (propagatesOverflow(element)) return clip;
  const { left, right } = style.overflowX === "visible" ? clip : box;
  const { top, bottom } = style.overflowY === "visible" ? clip : box;
  return intersect(clip, { left, top, right, bottom });
}

/**
 * The part of a text node that lies in `clip`, found by bisection so that a huge node costs little.
 * @param {Text} node
 * @param {Box} clip
 * @returns {{ text: string, box: Box } | null}
 */
function textInView(node, clip) {
  const range = new Range();
  range.selectNodeContents(node);
  const box = range.getBoundingClientRect();
  if (!overlaps(box, clip)) return null;
  if (node.length < LONG_TEXT_LENGTH || encloses(clip, box)) return { text: node.data, box };
  const start = bisectText(node, range, (glyphs) => glyphs.bottom > clip.top);
  const end = bisectText(node, range, (glyphs) => glyphs.top >= clip.bottom);
  const prefix = start > 0 ? "…" : "";
  const suffix = end < node.length ? "…" : "";
  return { text: prefix + node.data.slice(start, end) + suffix, box: intersect(box, clip) };
}

/**
 * The first offset in a text node at which `isPast` holds.
 * @param {Text} node
 * @param {Range} range to measure with
 * @param {(glyphs: Box) => boolean} isPast
 */
function bisectText(node, range, isPast) {
  let low = 0;
  let high = node.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    range.setStart(node, middle);
    range.setEnd(node, Math.min(node.length, middle + TEXT_SAMPLE_LENGTH));
    if (isPast(range.getBoundingClientRect())) high = middle;
    else low = middle + 1;
  }
  return low;
}
