// Copying rows, for page/actions/extract.rs, and telling the new ones from those already taken as
// a list grows, scrolls or is replaced.
//
// Rows may be equal, and a virtual list uses its elements again for other rows. So neither a row's
// values nor its element alone say that it was taken.

/**
 * @typedef {object} Row
 * @property {Element} element
 * @property {FieldValue[]} values
 * @property {string} key the values, in a form that can be compared
 * @property {number} position from `listPositionOf`
 */

/**
 * How the document's rows follow on from those of the last harvest.
 * @typedef {object} RowUpdate
 * @property {number} firstNew an index into `harvestedRows`
 * @property {boolean} replaced whether they are another list, such as the next page
 * @property {boolean} gap whether a scroll may have skipped rows
 */

/** @typedef {"nothing" | "scroll" | "click"} PagingStep */

/**
 * A row as Rust reads it. `place` is for a row of a table.
 * @typedef {object} WireRow
 * @property {FieldValue[]} values
 * @property {{ label: string, inFooter: boolean, isLast: boolean } | null} place
 */

/**
 * @typedef {object} Harvest
 * @property {WireRow[]} rows
 * @property {WireRow[]} footer the rows that stay below the others, new or not
 * @property {number} matched
 * @property {boolean} replaced
 * @property {boolean} gap
 * @property {boolean} undrawn whether a grid left out cells of a column that it has
 * @property {([string, string] | null)[]} [columns] from `columnOfField`, at the first harvest
 * @property {string} language
 * @property {number} lastAnswered the id of the last request that has had a good answer
 */

/** How many rows before the last one taken must agree too, for it to be found again. */
const OVERLAP_CONTEXT_ROWS = 3;
/** A row whose position differs by less than this has not moved. */
const POSITION_TOLERANCE = 2;
/** Scales a row's left edge down, so that it only orders rows that are side by side. */
const LEFT_EDGE_DIVISOR = 1e5;
const MAX_ROW_LABEL_LENGTH = 80;

/**
 * The rows that the document held at the last harvest.
 * @type {Row[]}
 */
let harvestedRows = [];

/** @type {(row: Element) => boolean} */
const isRowShown = (row) => row.checkVisibility?.() || isRendered(row);

/** @type {(row: Row) => boolean} */
const hasValues = ({ values }) => values.some((value) => value?.length);

/**
 * Where a row is in its list, which scrolling does not change: its ARIA index, or else its offset.
 * @param {Element} element
 * @param {Element | null} pane
 */
function listPositionOf(element, pane) {
  const index = element.ariaRowIndex ?? element.ariaPosInSet;
  if (index) return Number(index);
  const { top, left } = boxOf(element);
  const isInnerPane = pane && pane !== document.scrollingElement;
  const scrolled = isInnerPane ? pane.scrollTop - boxOf(pane).top : scrollY;
  return Math.round(top + scrolled) + left / LEFT_EDGE_DIVISOR;
}

// ---- Telling the new rows ----

/**
 * Whether the row at `index`, and the few before it, are those that the last harvest ended with.
 * @param {Row[]} rows
 * @param {number} index
 */
function endsLikeLastHarvest(rows, index) {
  for (let back = 0; back <= Math.min(index, OVERLAP_CONTEXT_ROWS); back++) {
    const harvested = harvestedRows[harvestedRows.length - 1 - back];
    if (harvested && harvested.key !== rows[index - back].key) return false;
  }
  return true;
}

/**
 * Where the rows that follow the last harvest begin, after a scroll. Null if the two have no row in
 * common.
 * @param {Row[]} rows
 */
function endOfOverlap(rows) {
  const last = harvestedRows[harvestedRows.length - 1];
  const ends = [...rows.keys()].filter((index) => endsLikeLastHarvest(rows, index));
  if (!ends.length) return null;
  // Rows may be equal, and then only their positions tell them apart.
  /** @type {(index: number) => number} */
  const distanceAt = (index) => Math.abs(rows[index].position - last.position);
  const nearest = ends.reduce((best, end) => (distanceAt(end) < distanceAt(best) ? end : best));
  return nearest + 1;
}

/**
 * Whether the first and the last harvested rows are as they were, so that the list has only grown.
 * @param {Element[]} elements
 * @param {(element: Element) => Row} readRow
 */
function harvestIsIntact(elements, readRow) {
  if (!harvestedRows.length) return false;
  const first = harvestedRows[0];
  const last = harvestedRows[harvestedRows.length - 1];
  /** @type {(row: Row) => boolean} */
  const isUnchanged = (row) =>
    elements.includes(row.element) && readRow(row.element).key === row.key;
  if (!isUnchanged(first) || !isUnchanged(last)) return false;
  return Math.abs(readRow(first.element).position - first.position) < POSITION_TOLERANCE;
}

/**
 * Reads only the rows after the last harvested one, and adds them to `harvestedRows`.
 * @param {Element[]} elements
 * @param {(element: Element) => Row} readRow
 * @param {number} maxRows
 * @returns {RowUpdate}
 */
function appendRows(elements, readRow, maxRows) {
  const firstNew = harvestedRows.length;
  const start = elements.indexOf(harvestedRows[firstNew - 1].element) + 1;
  const added = elements.slice(start, start + maxRows).map(readRow);
  harvestedRows = harvestedRows.concat(added.filter(hasValues));
  return { firstNew, replaced: false, gap: false };
}

/**
 * How rows that were all read anew follow on from `harvestedRows`.
 * @param {Row[]} rows
 * @param {PagingStep} step
 * @returns {RowUpdate} with `firstNew` as an index into `rows`
 */
function compareWithHarvest(rows, step) {
  if (!harvestedRows.length) return { firstNew: 0, replaced: true, gap: false };

  if (step === "scroll") {
    const overlapEnd = endOfOverlap(rows);
    if (overlapEnd !== null) return { firstNew: overlapEnd, replaced: false, gap: false };
    const lastPosition = harvestedRows[harvestedRows.length - 1].position;
    return {
      firstNew: rows.filter((row) => row.position <= lastPosition).length,
      replaced: false,
      gap: rows.length > 0 && rows[0].position > lastPosition,
    };
  }

  const hasGrown =
    rows.length >= harvestedRows.length &&
    harvestedRows.every((row, index) => row.key === rows[index].key);
  if (hasGrown) return { firstNew: harvestedRows.length, replaced: false, gap: false };
  return { firstNew: 0, replaced: step === "click", gap: false };
}

/**
 * Makes rows that were all read anew the `harvestedRows`, if any of them is new.
 * @param {Row[]} rows
 * @param {PagingStep} step
 * @returns {RowUpdate}
 */
function replaceRows(rows, step) {
  const update = compareWithHarvest(rows, step);
  if (update.firstNew >= rows.length) return { ...update, firstNew: harvestedRows.length };
  harvestedRows = rows;
  return update;
}

// ---- Tables ----

/**
 * @param {Row} row
 * @returns {WireRow}
 */
function toWireRow({ element, values }) {
  if (!isGridRow(element)) return { values, place: null };
  const cells = element instanceof HTMLTableRowElement ? [...element.cells] : [];
  const first = cells.find((cell) => !isBlank(cell.textContent))?.textContent;
  const label = normalizeSpace(first ?? values.flat().find(Boolean) ?? "");
  const place = {
    label: truncate(label, MAX_ROW_LABEL_LENGTH),
    inFooter: matchesSelector(element, FOOTER_ROWS),
    isLast: !element.nextElementSibling,
  };
  return { values, place };
}

/**
 * One element for each row that the selector matches, without headings.
 * @param {(Element | Document | ShadowRoot)[]} scopes
 * @param {string} selector
 * @param {boolean} takesHidden
 */
function rowElementsOf(scopes, selector, takesHidden) {
  const matches = scopes
    .flatMap((scope) => [...scope.querySelectorAll(selector)])
    .filter((row) => (takesHidden || isRowShown(row)) && !isHeaderRow(row));
  const matched = new Set(matches);
  const all = matches.filter((row) => partsOf(row).find((part) => matched.has(part)) === row);
  // A footer that stays while the rows scroll would pass for the last of them.
  const body = all.filter((row) => !matchesSelector(row, FOOTER_ROWS));
  const footer = all.filter((row) => matchesSelector(row, FOOTER_ROWS));
  return body.length ? { body, footer } : { body: footer, footer: [] };
}

/**
 * Refuses a column that the table does not have, since its values would all be missing.
 * @param {Field[]} fields
 * @param {(at: number) => boolean} isFound
 * @param {Iterable<string>} names
 * @returns {Refusal | null}
 */
function checkColumns(fields, isFound, names) {
  const name = fields.find((field, at) => field.column && !isFound(at))?.column;
  return name ? { refusal: { noSuchColumn: { name, columns: [...names] } } } : null;
}

// ---- What Rust calls ----

/**
 * The rows that are new since the last call.
 * @param {object} request
 * @param {string} request.rows their selector
 * @param {Field[]} request.fields
 * @param {boolean} request.hidden whether to take hidden rows too
 * @param {PagingStep} request.after what was done since the last call
 * @param {number} request.most how many new rows to read
 * @returns {Promise<Harvest | Refusal>}
 */
async function harvest({
  rows: selector,
  fields,
  hidden: takesHidden,
  after: step,
  most: maxRows,
}) {
  const scopes = scopesUnder(document);
  const badSelector = checkSelectors(selector, fields);
  if (badSelector) return badSelector;
  const readers = fields.map((field) => fieldReader(field, scopes.length > 1));
  let { body: elements, footer } = rowElementsOf(scopes, selector, takesHidden);
  if (step === "nothing") harvestedRows = [];
  const lastAnswered = askTracker("answered");
  const nothing = { rows: [], footer: [], replaced: false, gap: false, undrawn: false };
  if (!elements.length) return { ...nothing, matched: 0, language: "", lastAnswered };

  const columnPane = columnPaneOf(elements[0]);
  if (columnPane) {
    await gridDrawn(columnPane);
    ({ body: elements, footer } = rowElementsOf(scopes, selector, takesHidden));
    if (!elements.length) return { ...nothing, matched: 0, language: "", lastAnswered };
  }
  const swept =
    columnPane && (await readAcrossColumns([...elements, ...footer], readers, columnPane));
  /** @type {(element: Element) => (FieldValue | undefined)[]} */
  const foundIn = (element) =>
    swept?.valuesByRow.get(element) ??
    readers.map((read) => read(element, takesHidden && !isRowShown(element)));
  if (isGridRow(elements[0])) {
    /** @type {(at: number) => boolean} */
    const isFound = (at) => elements.some((element) => foundIn(element)[at] !== undefined);
    const badColumn = checkColumns(
      fields,
      isFound,
      swept?.names ?? namedCellsOf(elements[0]).keys(),
    );
    if (badColumn) return badColumn;
  }

  const pane = paneAround(elements[0], "y");
  let undrawn = false;
  /** @type {(element: Element) => Row} */
  const readRow = (element) => {
    const found = foundIn(element);
    const lacksCell = fields.some((field, at) => field.column && found[at] === undefined);
    undrawn ||= !!swept && lacksCell && found.some((value) => value?.length);
    const values = found.map((value, at) => value ?? (fields[at].all ? [] : null));
    const position = listPositionOf(element, pane);
    return { element, values, key: JSON.stringify(values), position };
  };
  // Absolutely positioned rows may be in any order in the document.
  const isUnordered = getComputedStyle(elements[0]).position === "absolute";
  let update;
  if (!isUnordered && harvestIsIntact(elements, readRow)) {
    update = appendRows(elements, readRow, maxRows);
  } else {
    const wanted = elements.slice(0, harvestedRows.length + maxRows);
    const rows = wanted.map(readRow).filter(hasValues);
    if (isUnordered) rows.sort((a, b) => a.position - b.position);
    update = replaceRows(rows, step);
  }
  return {
    rows: harvestedRows.slice(update.firstNew).map(toWireRow),
    undrawn,
    columns: step === "nothing" ? fields.map((field) => columnOfField(field, elements)) : [],
    footer: footer.map(readRow).filter(hasValues).map(toWireRow),
    matched: elements.length,
    replaced: update.replaced,
    gap: update.gap,
    language: languageOf(elements[0]),
    lastAnswered,
  };
}

/**
 * Scrolls the list to its start, to the last row taken, or to its end.
 * @param {{ to: "start" | "last" | "end" }} request
 * @returns {Promise<{ moved: boolean, wheel: boolean }>} `wheel` if a script scrolls the list
 */
async function scrollRows({ to }) {
  const row = harvestedRows.findLast(({ element }) => element.isConnected && isRowShown(element));
  if (!row) return { moved: false, wheel: false };
  const pane = paneAround(row.element, "y");
  const wheel = !!flatClosest(row.element, scrollsByWheel);
  if (!pane) return { moved: false, wheel };

  // An endless list loads when its sentinel comes into view. If the browser has not yet seen the
  // last rows push it out, scrolling back to it is no change, and nothing more is loaded.
  await renderingUpdated(pane);
  const oldTop = pane.scrollTop;
  let distance;
  if (to === "last") {
    const paneTop = pane === document.scrollingElement ? 0 : boxOf(pane).top;
    distance = Math.max(0, boxOf(row.element).top - paneTop);
  } else {
    distance = to === "end" ? pane.scrollHeight : -pane.scrollHeight;
  }
  pane.scrollBy({ top: distance, behavior: "instant" });
  const moved = Math.abs(pane.scrollTop - oldTop) >= 1;
  if (moved) await renderingUpdated(pane);
  return { moved, wheel };
}

/**
 * How many elements match a row selector.
 * @param {{ rows: string }} request
 * @returns {number | Refusal}
 */
function countRows({ rows: selector }) {
  try {
    return queryAllDeep(selector).length;
  } catch {
    return { refusal: { badRowSelector: selector } };
  }
}
