// Finding what repeats in a document, and what each repetition holds, so that a model can name
// both. It serves page/actions/extract.rs.
//
// A repetition is a row, whatever its tag. Every selector that is offered here must be one that
// rows.js can read.

/**
 * Like siblings, and the compound selector that they share.
 * @typedef {{ compound: string, rows: Element[] }} SiblingGroup
 */

/**
 * The groups of siblings, all over the document, that one selector describes.
 * @typedef {{ compound: string, rowCount: number, groups: Element[][] }} Repetition
 */

/**
 * A place in a row that has values.
 * @typedef {object} Column
 * @property {string} selector from the row
 * @property {string} caption
 * @property {number} rows how many of the sampled rows have it
 * @property {Record<string, string[]>} samples under "text", or an attribute's name
 */

const MAX_STRUCTURES = 6;
/** How many repetitions are scored, those with the most rows first. */
const MAX_SCORED_REPETITIONS = 150;
/** Up to this many like lists are offered one by one as well. */
const MAX_SEPARATE_LISTS = 4;
const NON_ROW_TAGS = /^(td|th|option|br|col|path|source|b|i|em|strong|code)$/;
/** A class makes a group of its own if at least this share of like siblings has it. */
const MIN_SUBGROUP_SHARE = 0.25;
const MAX_SUBGROUPS = 2;
/** What goes into a structure's score, and where each part stops counting. */
const SCORING = {
  sampledRows: 6,
  textRead: 2000,
  maxTextLength: 120,
  maxElements: 5,
  shadowRootElements: 3,
  maxRows: 200,
  rowCountExponent: 0.8,
  navigationWeight: 0.1,
};
const ROWS_SAMPLED_FOR_COLUMNS = 40;
/** How many structures count as leading, and get more columns. */
const LEADING_STRUCTURES = 2;
/** With this many rows in its best structure, a page is a list and not a single record. */
const MIN_LIST_PAGE_ROWS = 10;
const MAX_COLUMNS = { leading: 30, other: 12, listPageBody: 15, recordPageBody: 60 };
/** How many elements of a row are read for each column that may be offered. */
const ELEMENTS_PER_COLUMN = 8;
const VALUE_ATTRIBUTES = /^(href|src|alt|title|datetime|content|aria-label|data-.*)$/;
const MAX_VALUE_ATTRIBUTES = 4;
const SAMPLES_PER_VALUE = 2;
const MAX_SAMPLE_LENGTH = 60;
const MAX_CAPTION_LENGTH = 40;

/** The repeated structures, best first, and in the main frame the body as a single record. */
function findStructures() {
  const repeated = bestRepeatedSelectors().map(({ selector, score }, rank) => {
    const rows = queryAllDeep(selector).filter((row) => !isHeaderRow(row));
    const sample = sampleOf(rows, ROWS_SAMPLED_FOR_COLUMNS);
    const maxColumns = rank < LEADING_STRUCTURES ? MAX_COLUMNS.leading : MAX_COLUMNS.other;
    return {
      selector,
      worth: score,
      rows: rows.length,
      hidden: rows.filter((row) => !isRowShown(row)).length,
      sampled: sample.length,
      columns: columnsOf(sample, maxColumns),
    };
  });
  if (!document.body || !isMainFrame()) return repeated;

  const isListPage = repeated[0]?.rows >= MIN_LIST_PAGE_ROWS;
  const maxBodyColumns = isListPage ? MAX_COLUMNS.listPageBody : MAX_COLUMNS.recordPageBody;
  const columns = columnsOf([document.body], maxBodyColumns);
  return [...repeated, { selector: "body", worth: 0, rows: 1, hidden: 0, sampled: 1, columns }];
}

/**
 * About `size` items: the first ones, and others spread over the rest.
 * @template T
 * @param {T[]} items
 * @param {number} size
 * @returns {T[]}
 */
function sampleOf(items, size) {
  const stride = Math.ceil((items.length * 2) / size);
  return items.filter((_, index) => index < size / 2 || index % stride === 0);
}

/**
 * Whether the row holds a table's column headers.
 * @param {Element} row
 */
function isHeaderRow(row) {
  if (row.localName === "tr") return !row.querySelector("td");
  return explicitRoleOf(row) === "row" && !!row.querySelector("[role=columnheader]");
}

/**
 * The element's own text nodes, with a space for each other child.
 * @param {Element} element
 */
function ownTextOf(element) {
  return [...childrenOf(element)].map((node) => (node instanceof Text ? node.data : " ")).join("");
}

// ---- Rows ----

/**
 * The elements that have each stable class.
 * @param {Element[]} elements
 */
function groupByClass(elements) {
  /** @type {Map<string, Element[]>} */
  const byClass = new Map();
  for (const element of elements) {
    for (const name of stableClassesOf(element)) {
      const members = byClass.get(name);
      if (members) members.push(element);
      else byClass.set(name, [element]);
    }
  }
  return [...byClass].map(([name, members]) => ({ name, members }));
}

/**
 * The groups of like siblings: by tag, and by each class that only some of them have.
 * @param {Element[]} siblings
 */
function siblingGroups(siblings) {
  /** @type {SiblingGroup[]} */
  const groups = [];
  for (const [tag, rows] of Map.groupBy(siblings, (sibling) => sibling.localName)) {
    if (rows.length < 2 || NON_ROW_TAGS.test(tag) || NON_RENDERED_TAGS.has(tag)) continue;
    const type = CSS.escape(tag);
    const classes = groupByClass(rows);
    const shared = classes.find(({ members }) => members.length === rows.length);
    groups.push({ compound: shared ? `${type}.${shared.name}` : type, rows });

    const minMembers = Math.max(2, rows.length * MIN_SUBGROUP_SHARE);
    const partial = classes.filter(
      ({ members }) => members.length >= minMembers && members.length < rows.length,
    );
    for (const { name, members } of partial.slice(0, MAX_SUBGROUPS)) {
      groups.push({ compound: `${type}.${name}`, rows: members });
    }
  }
  return groups;
}

/**
 * A selector for children of `parent`, by way of their parent and grandparent.
 * @param {Element | Document | ShadowRoot} parent
 * @param {string} compound the children's
 */
function childSelectorOf(parent, compound) {
  if (!(parent instanceof Element)) return compound;
  const selector = `${compoundSelectorOf(parent)} > ${compound}`;
  const grandparent = parent.parentElement;
  return grandparent ? `${compoundSelectorOf(grandparent)} > ${selector}` : selector;
}

/** Every repetition in the document, by its selector. */
function findRepetitions() {
  /** @type {Map<string, Repetition>} */
  const repetitions = new Map();
  const scopes = scopesUnder(document);
  for (const parent of scopes.flatMap((scope) => [scope, ...scope.querySelectorAll(":not(tr)")])) {
    const hasSiblings = parent.childElementCount > 1;
    if (!hasSiblings) continue;
    for (const { compound, rows } of siblingGroups([...parent.children])) {
      const selector = childSelectorOf(parent, compound);
      const repetition = repetitions.get(selector) ?? { compound, rowCount: 0, groups: [] };
      repetition.rowCount += rows.length;
      repetition.groups.push(rows);
      repetitions.set(selector, repetition);
    }
  }
  return repetitions;
}

/**
 * How much one row has to tell, by its text and its elements.
 * @param {Element} row
 */
function rowScoreOf(row) {
  const textLength = normalizeSpace(textOf(row).slice(0, SCORING.textRead)).length;
  const lightElements = 1 + row.querySelectorAll("*").length;
  const elements = lightElements + (shadowRootOf(row) ? SCORING.shadowRootElements : 0);
  return Math.min(SCORING.maxTextLength, textLength) * Math.min(SCORING.maxElements, elements);
}

/**
 * How much a structure has to tell; 0 if it is hidden.
 * @param {Element[]} rows one group of its rows
 * @param {number} rowCount in all of its groups
 */
function structureScoreOf(rows, rowCount) {
  const rowScores = sampleOf(rows, SCORING.sampledRows).map(rowScoreOf);
  rowScores.sort((a, b) => a - b);
  const median = rowScores[rowScores.length >> 1];
  if (!rows.some(isRendered)) return 0;
  const size = Math.min(rowCount, SCORING.maxRows) ** SCORING.rowCountExponent;
  const weight = rows[0].closest("nav, footer, aside") ? SCORING.navigationWeight : 1;
  return median * size * weight;
}

/**
 * Selectors for the groups of a repetition one by one, if it has a few. Like lists may be the
 * sections of one list, or different lists.
 * @param {Repetition} repetition
 */
function separateListsOf({ compound, groups }) {
  if (groups.length < 2 || groups.length > MAX_SEPARATE_LISTS) return [];
  return groups.flatMap((rows) => {
    const parent = rows[0].parentElement;
    if (!parent) return [];
    const selector = `${uniqueSelectorOf(parent)} > ${compound}`;
    return [{ selector, score: structureScoreOf(rows, rows.length) }];
  });
}

/** The selectors of the repeated structures, those with the most to tell first. */
function bestRepeatedSelectors() {
  const repetitions = [...findRepetitions()];
  repetitions.sort(([, a], [, b]) => b.rowCount - a.rowCount);
  return repetitions
    .slice(0, MAX_SCORED_REPETITIONS)
    .flatMap(([selector, repetition]) => {
      const separateLists = separateListsOf(repetition);
      const score = structureScoreOf(repetition.groups[0], repetition.rowCount);
      return [{ selector, score }, ...separateLists];
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_STRUCTURES);
}

// ---- Columns ----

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
 * What an element offers: its text, and the attributes that may be values.
 * @param {Element} element
 * @returns {{ source: string, value: string }[]}
 */
function offeredValuesOf(element) {
  const attributes = element.getAttributeNames().filter((name) => VALUE_ATTRIBUTES.test(name));
  const isTextual =
    /^(td|th|a|dd|h\d|input|select)$/.test(element.localName) || !isBlank(ownTextOf(element));
  const values = [];
  if (isTextual) values.push({ source: "text", value: textOf(element, true) });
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
 * The header of a table's column, or the label before a value.
 * @param {Element} element
 */
function columnCaptionOf(element) {
  const cell = element.closest("td");
  const topCell = cell?.closest("table")?.rows[0]?.cells[cell.cellIndex];
  const label = topCell?.localName === "th" ? topCell : (cell ?? element).previousElementSibling;
  if (!label || !/^(th|dt|label)$/.test(label.localName)) return "";
  return truncate(normalizeSpace(textOf(label)), MAX_CAPTION_LENGTH);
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
    descendants.push(node);
    if (descendants.length > maxColumns * ELEMENTS_PER_COLUMN) break;
  }
  if (!isBody) return [base, ...descendants];
  return descendants.filter((element) => isRendered(element) && !element.closest("nav, footer"));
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

/**
 * The columns that these rows have. A selector that starts with "+" is for a row's continuation.
 * @param {Element[]} rows
 * @param {number} maxColumns
 */
function columnsOf(rows, maxColumns) {
  /** @type {Map<string, Column>} */
  const columns = new Map();

  /**
   * Adds the values in a row, or in its continuation.
   * @param {Element} base
   * @param {Element} row
   */
  function collect(base, row) {
    const prefix = base === row ? "" : "+ ";
    for (const element of columnCandidatesIn(base, row === document.body, maxColumns)) {
      const values = offeredValuesOf(element);
      if (!values.length) continue;
      const selector = (prefix + selectorWithinRow(element, base)).trim();
      let column = columns.get(selector);
      if (!column) {
        if (columns.size >= maxColumns) continue;
        column = { selector, caption: columnCaptionOf(element), rows: 0, samples: {} };
        columns.set(selector, column);
      }
      addToColumn(column, values);
    }
  }

  for (const row of rows) {
    const continuation = continuationOf(row, rows);
    collect(row, row);
    if (continuation) collect(continuation, row);
  }
  return [...columns.values()];
}
