// What the rows of a structure hold, with samples, for structures.js.
//
// A table's values are offered by the names of their columns, and all others by selectors. Each must
// be one that cells.js can read.

/**
 * A place in a row that has values.
 * @typedef {object} Column
 * @property {string} column the name of its column or its label, or ""
 * @property {string} selector from that cell, or else from the row
 * @property {string} caption
 * @property {number} rows how many of the sampled rows have it
 * @property {Record<string, string[]>} samples under "text", or an attribute's name
 */

/** How many elements of a row are read for each column that may be offered. */
const ELEMENTS_PER_COLUMN = 8;
const VALUE_ATTRIBUTES = /^(href|src|alt|title|datetime|content|aria-label|data-.*)$/;
const MAX_VALUE_ATTRIBUTES = 4;
/** A table may have this many columns, whatever its rank. */
const MAX_NAMED_COLUMNS = 120;
/** What a cell may hold besides its text. */
const VALUES_IN_CELLS = "a[href], img, time, input, select, [title], [aria-label]";
const SAMPLES_PER_VALUE = 2;
const MAX_SAMPLE_LENGTH = 60;
const MAX_CAPTION_LENGTH = 40;

/**
 * The element's own text nodes, with a space for each other child.
 * @param {Element} element
 */
function ownTextOf(element) {
  return [...childrenOf(element)].map((node) => (node instanceof Text ? node.data : " ")).join("");
}

/**
 * Whether a selector starts with a class or an id, and so may fit other rows, and in this row finds
 * no other element first.
 * @param {string} selector
 * @param {Element} element
 * @param {Element} row
 */
function identifiesInRow(selector, element, row) {
  const startsWithName = /^[\w-]+[.#][^:]*( |$)/.test(selector);
  return startsWithName && (row.querySelector(selector) ?? element) === element;
}

/**
 * A selector that leads from a row to an element in it; "" for the row itself.
 * @param {Element} element
 * @param {Element} row
 */
function selectorWithinRow(element, row) {
  if (element === row) return "";
  if (row === document.body) return uniqueSelectorOf(element);
  let selector = selectorAmongSiblings(element);
  let ancestor = element.parentElement;
  while (!identifiesInRow(selector, element, row)) {
    if (ancestor === row) return `> ${selector}`;
    if (!ancestor) break;
    selector = `${selectorAmongSiblings(ancestor)} > ${selector}`;
    ancestor = ancestor.parentElement;
  }
  return selector;
}

/**
 * Whether the element's children are the pieces of one figure, as a price's sign, dollars and cents.
 * @param {Element} element
 */
function isSplitFigure(element) {
  return (
    element.childElementCount > 1 &&
    /^\s*\p{Sc}?[\d\s.,]{2,14}\p{Sc}?\s*$/u.test(element.textContent)
  );
}

/**
 * What an element offers: its text, and the attributes that may be values.
 * @param {Element} element
 * @param {boolean} includeHidden
 * @returns {{ source: string, value: string }[]}
 */
function offeredValuesOf(element, includeHidden) {
  const attributes = element.getAttributeNames().filter((name) => VALUE_ATTRIBUTES.test(name));
  const isTextual =
    /^(td|th|a|dd|h\d|input|select)$/.test(element.localName) ||
    matchesSelector(element, ARIA_CELLS) ||
    !isBlank(ownTextOf(element)) ||
    isSplitFigure(element);
  const values = [];
  if (isTextual) values.push({ source: "text", value: seenTextOf(element, includeHidden) });
  for (const name of attributes.slice(0, MAX_VALUE_ATTRIBUTES)) {
    values.push({ source: name, value: attributeOf(element, name) ?? "" });
  }
  // An empty element may show a value by a class, as a rating's stars do.
  if (element.classList.length > 1 && !element.firstElementChild && !isTextual) {
    values.push({ source: "class", value: attributeOf(element, "class") ?? "" });
  }
  return values.filter(({ value }) => !isBlank(value));
}

/**
 * The label before a value.
 * @param {Element} element
 */
function columnCaptionOf(element) {
  const label = (element.closest("td") ?? element).previousElementSibling;
  if (!label || !/^(th|dt|label)$/.test(label.localName)) return "";
  return truncate(seenTextOf(label), MAX_CAPTION_LENGTH);
}

/**
 * The next element, if the row goes on in it, as a term does in its definition.
 * @param {Element} row
 * @param {Element[]} rows
 */
function continuationOf(row, rows) {
  const next = row.nextElementSibling;
  if (!next || row === document.body) return null;
  if (next.localName !== row.localName) return next;
  if (!row.className || next.classList.contains(row.classList[0])) return null;
  return rows.every(({ className }) => className === row.className) ? next : null;
}

/**
 * The elements of a row that may hold values. Those of the body are only its visible content.
 * @param {Element} base the row, or its continuation
 * @param {boolean} isBody
 * @param {number} maxColumns
 */
function columnCandidatesIn(base, isBody, maxColumns) {
  const descendants = [];
  for (const node of flatDescendants(base)) {
    if (!(node instanceof Element)) continue;
    if (isBody && (node.closest("nav, footer") || !isRendered(node))) continue;
    descendants.push(node);
    if (descendants.length > maxColumns * ELEMENTS_PER_COLUMN) break;
  }
  return isBody ? descendants : [base, ...descendants];
}

/**
 * Counts a row for the column, and keeps its values as samples while there are few.
 * @param {Column} column
 * @param {{ source: string, value: string }[]} values
 */
function addToColumn(column, values) {
  column.rows++;
  for (const { source, value } of values) {
    column.samples[source] ??= [];
    const samples = column.samples[source];
    if (samples.length >= SAMPLES_PER_VALUE) continue;
    samples.push(truncate(normalizeSpace(value), MAX_SAMPLE_LENGTH));
  }
}

/** The columns that some rows have, as they are found. */
class ColumnSurvey {
  /** @param {number} maxUnnamed */
  constructor(maxUnnamed) {
    this.maxUnnamed = maxUnnamed;
    this.room = { named: MAX_NAMED_COLUMNS, unnamed: maxUnnamed };
    /** @type {Map<string, Column>} */
    this.columns = new Map();
    /**
     * The names whose cells have been counted for each row.
     * @type {Map<Element, Set<string>>}
     */
    this.counted = new Map();
  }

  /**
   * Adds what an element offers.
   * @param {Element} row
   * @param {Element} element
   * @param {string} name of its column, or ""
   * @param {() => string} findSelector
   */
  add(row, element, name, findSelector) {
    const values = offeredValuesOf(element, !isRowShown(row));
    const isCell = name && !findSelector();
    if (!values.length && !isCell) return;
    const selector = findSelector();
    const key = `${name}\n${selector}`;
    let column = this.columns.get(key);
    if (!column) {
      if (this.room[name ? "named" : "unnamed"]-- <= 0) return;
      const caption = name ? "" : columnCaptionOf(element);
      column = { column: name, selector, caption, rows: 0, samples: {} };
      this.columns.set(key, column);
    }
    if (values.length) addToColumn(column, values);
  }

  /**
   * Adds the row's cells that have a name, and that are drawn now.
   * @param {Element} row
   */
  addNamedCells(row) {
    const counted = this.counted.get(row) ?? new Set();
    this.counted.set(row, counted);
    for (const [name, cell] of namedCellsOf(row)) {
      if (!cell || counted.has(name)) continue;
      counted.add(name);
      const hasParts = cell.childElementCount > 1 && !ariaGridOf(row);
      const inner = [...cell.querySelectorAll(hasParts ? "*" : VALUES_IN_CELLS)];
      for (const element of [cell, ...inner.slice(0, ELEMENTS_PER_COLUMN)]) {
        this.add(row, element, name, () => selectorWithinRow(element, cell));
      }
    }
  }

  /**
   * Adds the other values in a row, or in its continuation, whose selectors start with "+".
   * @param {Element} base
   * @param {Element} row
   */
  addOthers(base, row) {
    const named = [...namedCellsOf(row).values()];
    const isTableRow = isGridRow(row) && named.length > 0 && base === row;
    const candidates = isTableRow
      ? []
      : columnCandidatesIn(base, row === document.body, this.maxUnnamed);
    const prefix = base === row ? "" : "+ ";
    for (const element of candidates) {
      if (named.some((cell) => cell?.contains(element) || cell?.previousElementSibling === element))
        continue;
      this.add(row, element, "", () => (prefix + selectorWithinRow(element, base)).trim());
    }
  }
}

/**
 * The columns that these rows have, drawn or not.
 * @param {Element[]} rows
 * @param {number} maxColumns of those that have no name
 */
async function columnsOf(rows, maxColumns) {
  const survey = new ColumnSurvey(maxColumns);
  function look() {
    for (const row of rows) survey.addNamedCells(row);
    return false;
  }
  const pane = columnPaneOf(rows[0]);
  if (pane) {
    const { scrollLeft } = pane;
    await sweepColumns(pane, look);
    pane.scrollTo({ left: scrollLeft, behavior: "instant" });
    await gridDrawn(pane);
  }
  look();
  for (const row of rows) {
    const continuation = continuationOf(row, rows);
    survey.addOthers(row, row);
    if (continuation) survey.addOthers(continuation, row);
  }
  return [...survey.columns.values()];
}
