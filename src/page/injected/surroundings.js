// The text around a control, which tells it from others of the same role and name: its row, the
// text before it, and its section.
//
// These texts are stored in recordings and compared on later runs, so a change in how they are
// chosen or cut can break a replay.

/**
 * An ancestor of a control, with the texts that it adds to those of nearer ones.
 * @typedef {{ container: Element, texts: string[] }} TextLevel
 */

/**
 * What tells a control's row from the rows of its duplicates, as a locator stores it.
 * @typedef {object} RowDescription
 * @property {string} row the text that names the row
 * @property {string[]} row_also further texts that it must have
 * @property {number} row_depth how many text levels from the control these reach
 * @property {string} row_selector for exported scripts; "" if none finds just this row
 */

const ROW_SELECTOR = "tr, li, article, [role=row], [role=listitem]";
const HEADING_SELECTOR = "h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]";
const LANDMARK_SELECTOR = "dialog, [role=dialog], nav, header, footer, aside, form[aria-label]";
const MAX_TEXT_LEVELS = 3;
const MAX_LEVEL_NODES = 400;
const MAX_LEVEL_TEXTS = 24;
const MAX_CONTEXT_LENGTH = 80;
const MAX_EXTRA_ROW_TEXTS = 6;
/** How many elements before a control are tried for its heading, before all of a page is. */
const NEARBY_HEADING_ELEMENTS = 100;

/** @type {(text: string) => boolean} */
const hasLetterOrDigit = (text) => /[\p{L}\p{N}]/u.test(text);

/** @type {(text: string) => string} */
const toContextText = (text) => truncate(normalizeSpace(text), MAX_CONTEXT_LENGTH);

/**
 * Whether the element's text is rendered, and is not a button's or a field's.
 * @param {Element} element
 */
function showsStaticText(element) {
  return isRendered(element) && !element.closest("button, select, textarea, [contenteditable]");
}

/**
 * The text around a control, nearest first. A wrapper adds no text, and so no level.
 * @param {Candidate} control
 */
function textLevelsOf({ element, surface }) {
  const ownParts = [surface, ...labelsOf(element)];
  /** @type {Set<Text>} */
  const seen = new Set();
  /** @type {TextLevel[]} */
  const levels = [];
  for (const container of inclusiveAncestors(parentOf(surface))) {
    const { texts, isTooLarge } = unseenTextsIn(container, ownParts, seen);
    if (texts.length) levels.push({ container, texts });
    if (levels.length === MAX_TEXT_LEVELS || isTooLarge || container === document.body) break;
  }
  return levels;
}

/**
 * The first static texts in a container that have not been seen yet.
 * @param {Element} container
 * @param {Element[]} ownParts the control and its labels, whose text is left out
 * @param {Set<Text>} seen gets the text nodes that are read
 */
function unseenTextsIn(container, ownParts, seen) {
  const texts = [];
  let nodeCount = 0;
  for (const node of flatDescendants(container)) {
    const isPastLimit = nodeCount > MAX_LEVEL_NODES;
    nodeCount++;
    if (isPastLimit || texts.length >= MAX_LEVEL_TEXTS) break;
    if (!(node instanceof Text) || seen.has(node) || !hasLetterOrDigit(node.data)) continue;
    seen.add(node);
    const parent = /** @type {Element} */ (parentOf(node));
    if (!showsStaticText(parent) || ownParts.some((part) => flatContains(part, parent))) continue;
    texts.push(toContextText(node.data));
  }
  return { texts, isTooLarge: nodeCount > MAX_LEVEL_NODES };
}

/**
 * The text that the control comes after, within its nearest text level.
 * @param {Element} surface
 * @param {TextLevel | undefined} level
 */
function precedingTextOf(surface, level) {
  if (!level?.container.contains(surface)) return "";
  const walker = document.createTreeWalker(level.container, NodeFilter.SHOW_TEXT);
  walker.currentNode = surface;
  while (walker.previousNode()) {
    const { parentElement: parent, data: text } = /** @type {Text} */ (walker.currentNode);
    if (parent && hasLetterOrDigit(text) && showsStaticText(parent)) return toContextText(text);
  }
  return "";
}

/**
 * The last rendered heading in `container` that ends before `element`.
 * @param {Element} element
 * @param {Element} container
 */
function headingBefore(element, container) {
  /** @type {(heading: Element) => boolean} */
  const qualifies = (heading) =>
    heading.compareDocumentPosition(element) === Node.DOCUMENT_POSITION_FOLLOWING &&
    isRendered(heading);

  if (container.contains(element)) {
    const walker = document.createTreeWalker(container, NodeFilter.SHOW_ELEMENT);
    walker.currentNode = element;
    for (let steps = 0; steps < NEARBY_HEADING_ELEMENTS; steps++) {
      const earlier = /** @type {Element | null} */ (walker.previousNode());
      if (!earlier || earlier === container) return undefined;
      if (matchesSelector(earlier, HEADING_SELECTOR) && qualifies(earlier)) return earlier;
    }
  }
  const headings = Element.prototype.querySelectorAll.call(container, HEADING_SELECTOR);
  return [...headings].findLast(qualifies);
}

/**
 * The heading or the landmark that the control stands under, or "".
 * @param {Element} surface
 */
function sectionOf(surface) {
  let child = surface;
  for (const container of inclusiveAncestors(parentOf(surface))) {
    // Across a shadow boundary, the child on the way up stands for the control.
    const heading = headingBefore(container.contains(surface) ? surface : child, container);
    if (heading) return truncate(contentTextOf(heading), MAX_CONTEXT_LENGTH);
    if (matchesSelector(container, LANDMARK_SELECTOR)) {
      return attributeOf(container, "aria-label") ?? container.localName;
    }
    child = container;
  }
  return "";
}

/** @type {(levels: TextLevel[]) => string[]} */
const textsOfLevels = (levels) => levels.flatMap(({ texts }) => texts);

/**
 * The text levels that make up the control's row: those that hold none of its duplicates.
 * @param {Fingerprint} own
 * @param {Fingerprint[]} duplicates
 */
function rowLevelsOf({ control, levels, attributes }, duplicates) {
  const row = flatClosest(control.surface, (ancestor) => matchesSelector(ancestor, ROW_SELECTOR));
  if (!duplicates.length) {
    // The only row of a list is still one row of it, unless the control names its own subject.
    const actsOnRow = !attributes.href && /^(button|link|clickable)$/.test(control.role);
    if (!row || !actsOnRow) return [];
  }
  const exclusive = levels.filter(
    ({ container }) => !duplicates.some((other) => flatContains(container, other.control.surface)),
  );
  const withinRow = exclusive.filter(({ container }) => row && flatContains(row, container));
  return withinRow.length || !duplicates.length ? withinRow : exclusive;
}

/**
 * Whether a text may be what its row is about, as any word or long number may. Prices, counts and
 * the row's place in the list change.
 * @param {string} text
 * @param {boolean} isFirstInRow
 */
function mayIdentifyRow(text, isFirstInRow) {
  if (!/\d/.test(text)) return true;
  const hasLongNumber = /(?<![\d.,])\d{3,}(?![\d.,])/.test(text);
  const isOrdinal = /^\d\d?\.?$/.test(text);
  return hasLongNumber || (isFirstInRow && !isOrdinal);
}

/**
 * Chooses the text that names a row, and those that it must have as well. A heading needs no more.
 * @param {Element} container
 * @param {string[]} texts all of the row's
 * @param {string[]} unique those that no duplicate's row has
 */
function chooseRowTexts(container, texts, unique) {
  if (!unique.length) return { main: texts[0], extra: texts.filter((text) => text !== texts[0]) };
  const heading = Element.prototype.querySelector.call(container, HEADING_SELECTOR);
  const headingText = normalizeSpace(heading?.textContent ?? "");
  if (unique.includes(headingText)) return { main: headingText, extra: [] };

  const main = unique.find((text) => /\p{L}/u.test(text)) ?? unique[0];
  const extra = unique
    .filter((text) => mayIdentifyRow(text, text === texts[0]))
    .slice(0, MAX_EXTRA_ROW_TEXTS)
    .filter((text) => text !== main);
  return { main, extra };
}

/**
 * A selector that, with the row's text, finds this row and none of the duplicates', or "".
 * @param {Element} container
 * @param {string} text
 * @param {Fingerprint} own
 * @param {Fingerprint[]} duplicates
 */
function rowSelectorOf(container, text, own, duplicates) {
  const selector = matchesSelector(container, "tr, li, article, fieldset")
    ? container.localName
    : compoundSelectorOf(container);
  if (text.endsWith("…") || !container.contains(own.control.surface)) return "";
  /** @type {(other: Element) => boolean} */
  const alsoMatches = (other) =>
    other.matches(selector) && !!other.textContent?.toLowerCase().includes(text.toLowerCase());
  const isAmbiguous = duplicates.some(({ control }) => flatClosest(control.surface, alsoMatches));
  return isAmbiguous ? "" : selector;
}

/**
 * What tells the control's row from those of its duplicates. Null if nothing does.
 * @param {Fingerprint} own
 * @param {Fingerprint[]} duplicates
 * @returns {RowDescription | null}
 */
function describeRow(own, duplicates) {
  const levels = rowLevelsOf(own, duplicates);
  const container = levels.at(-1)?.container;
  if (!container) return null;
  const texts = textsOfLevels(levels.toReversed());
  const otherRows = duplicates.map((other) => textsOfLevels(other.levels.slice(0, levels.length)));
  if (otherRows.some((other) => texts.every((text) => other.includes(text)))) return null;

  const unique = texts.filter((text) => !otherRows.some((other) => other.includes(text)));
  const { main, extra } = chooseRowTexts(container, texts, unique);
  const chosen = [main, ...extra];
  const farthest = levels.findLastIndex((level) =>
    chosen.some((text) => level.texts.includes(text)),
  );
  return {
    row: main,
    row_also: extra,
    row_depth: farthest + 1,
    row_selector: rowSelectorOf(container, main, own, duplicates),
  };
}
