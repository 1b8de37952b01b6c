// Finding what repeats in a document, so that a model can name it. It serves page/actions/extract/.
//
// A repetition is a row, whatever its tag. columns.js says what each holds.

/**
 * Like siblings, and the compound selector that they share.
 * @typedef {{ compound: string, rows: Element[] }} SiblingGroup
 */

/**
 * The groups of siblings, all over the document, that one selector describes.
 * @typedef {{ compound: string, rowCount: number, groups: Element[][] }} Repetition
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

/** The repeated structures, best first, and in the main frame the body as a single record. */
async function findStructures() {
  const repeated = [];
  for (const [rank, { selector, score }] of bestRepeatedSelectors().entries()) {
    const rows = queryAllDeep(selector).filter((row) => !isHeaderRow(row));
    const sample = sampleOf(rows, ROWS_SAMPLED_FOR_COLUMNS);
    const maxColumns = rank < LEADING_STRUCTURES ? MAX_COLUMNS.leading : MAX_COLUMNS.other;
    if (!rows.length) continue;
    repeated.push({
      selector,
      worth: score,
      rows: rows.length,
      hidden: rows.filter((row) => !isRowShown(row)).length,
      sampled: sample.length,
      columns: await columnsOf(sample, maxColumns),
    });
  }
  if (!document.body || !isMainFrame()) return repeated;
  const isListPage = repeated[0]?.rows >= MIN_LIST_PAGE_ROWS;
  return [...repeated, await describeRecord({ isListPage })];
}

/**
 * The whole page as one record.
 * @param {{ isListPage: boolean }} request
 */
async function describeRecord({ isListPage }) {
  const maxColumns = isListPage ? MAX_COLUMNS.listPageBody : MAX_COLUMNS.recordPageBody;
  const columns = document.body ? await columnsOf([document.body], maxColumns) : [];
  return { selector: "body", worth: 0, rows: 1, hidden: 0, sampled: 1, columns };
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
    if (matchesSelector(rows[0], `${ARIA_CELLS}, [role=columnheader]`)) continue;
    const type = CSS.escape(tag);
    // A grid's classes tell each row's state.
    if (rows.every(ariaGridOf)) {
      groups.push({ compound: `${type}[role=row]`, rows });
      continue;
    }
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
