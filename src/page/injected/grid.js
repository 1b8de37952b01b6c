// A table as a grid: each cell of a row under the name of its column.
//
// A column's name is its headings from the top down, as "Land / km". It comes from an HTML table's
// merged cells, or from an ARIA grid, which may split a row in parts and draw only some columns. A
// page that is one record has labels in place of headings.

/** @typedef {Map<string, Element | null>} NamedCells null where a merged cell leaves the column empty */

const ARIA_CELLS = "[role=gridcell], [role=cell], [role=rowheader]";
const ARIA_GRIDS = "[role=grid], [role=treegrid], [role=table]";
/** What ties a grid's cell to its heading: ARIA, Tabulator, AG Grid and MUI. */
const COLUMN_KEYS = ["aria-colindex", "tabulator-field", "col-id", "data-field"];
const FOOTER_ROWS = "tfoot > tr, .ag-row-pinned, .tabulator-calcs";
const HEADING_NOISE = /\[[^\]]{1,20}\]|[▲▼△▽▴▾↑↓↕⇅\p{Co}]|:\s*$/gu;
const HEADING_SEPARATOR = " / ";
/** How far above a table its headings may be, in a table of their own that does not scroll. */
const SPLIT_TABLE_DEPTH = 3;

/**
 * What is known of the present frame, for each table, heading or row.
 * @type {Map<Element, any>[]}
 */
const gridCaches = [];

/**
 * A function that works its result out once for each element, until `forgetGrids`.
 * @template T
 * @param {(element: Element) => T} find
 * @returns {(element: Element) => T}
 */
function oncePerFrame(find) {
  const cache = new Map();
  gridCaches.push(cache);
  return (element) => {
    if (!cache.has(element)) cache.set(element, find(element));
    return cache.get(element);
  };
}

function forgetGrids() {
  for (const cache of gridCaches) cache.clear();
}

/**
 * A heading that is hidden, as beside one that stays in view, still names its column.
 * @param {Element} heading
 */
function headingTextOf(heading) {
  const text = seenTextOf(heading) || normalizeSpace(textOf(heading, true)) || heading.ariaLabel;
  return normalizeSpace((text ?? "").replace(HEADING_NOISE, ""));
}

// ---- HTML tables ----

/**
 * The cell in each column of a row: one that spans rows is in each, and one that spans columns is
 * followed by nulls.
 * @param {HTMLTableRowElement} row
 */
function slotsOf(row) {
  return [...row.cells].flatMap((cell) => {
    const gaps = cellGapsOf(cell);
    return gaps ? [...gaps.before, cell, ...gaps.after] : [cell];
  });
}

/** @type {(row: HTMLTableRowElement) => (Element | null)[]} */
const shownSlotsOf = (row) =>
  slotsOf(row).filter((cell) => !cell || getComputedStyle(cell).display !== "none");

/**
 * Whether the row is one cell across the table, as a title or the heading of a section is.
 * @param {Element} row
 */
const isBand = (row) =>
  row instanceof HTMLTableRowElement && row.cells.length === 1 && row.cells[0].colSpan > 1;

/**
 * Whether a row at the top of a table with no `thead` holds headings.
 * @param {HTMLTableRowElement} row
 */
function looksLikeHeadings(row) {
  const filled = [...row.cells].filter((cell) => !isBlank(cell.textContent));
  /** @type {(cell: Element) => boolean} */
  const isBold = (cell) =>
    [cell, ...cell.children].some(
      (part) =>
        part.textContent.trim() === cell.textContent.trim() &&
        Number(getComputedStyle(part).fontWeight) >= BOLD_WEIGHT,
    );
  if (filled.length && filled.every((cell) => cell.localName === "th")) return true;
  const hasFigures = filled.some((cell) => /\d/.test(cell.textContent));
  return row.rowIndex === 0 && filled.length > 1 && !hasFigures && filled.every(isBold);
}

const headingRowsOf = oncePerFrame((element) => {
  const table = /** @type {HTMLTableElement} */ (element);
  if (table.tHead?.rows.length) return [...table.tHead.rows];
  const rows = [];
  for (const row of table.rows) {
    if (!looksLikeHeadings(row)) break;
    rows.push(row);
  }
  return rows;
});

/**
 * The table before this one that has its headings and nothing else.
 * @param {Element} table
 */
function headingTableBefore(table) {
  for (const ancestor of [...inclusiveAncestors(table)].slice(0, SPLIT_TABLE_DEPTH)) {
    const before = ancestor.previousElementSibling;
    const other = before instanceof HTMLTableElement ? before : before?.querySelector("table");
    if (other?.tHead && other.rows.length === other.tHead.rows.length) return other;
  }
  return null;
}

/** The name of each column of a table. None if it has no headings. */
const columnNamesOf = oncePerFrame((table) => {
  const owner = headingRowsOf(table).length ? table : headingTableBefore(table);
  const rows = owner ? headingRowsOf(owner) : [];
  /** @type {Set<string>[]} */
  const paths = [];
  for (const row of rows.filter((row) => !isBand(row) && !row.querySelector("select"))) {
    let text = "";
    for (const [column, cell] of shownSlotsOf(row).entries()) {
      if (cell) text = headingTextOf(cell);
      paths[column] ??= new Set();
      if (text) paths[column].add(text);
    }
  }
  const names = paths.map(
    (path, column) => [...path].join(HEADING_SEPARATOR) || `column ${column + 1}`,
  );
  return names.map((name, column) => {
    const earlier = names.slice(0, column).filter((other) => other === name).length;
    return earlier ? `${name} (${earlier + 1})` : name;
  });
});

// ---- ARIA grids ----

/** @type {(row: Element) => Element | null} */
const ariaGridOf = (row) =>
  row.localName !== "tr" && explicitRoleOf(row) === "row" ? row.closest(ARIA_GRIDS) : null;

const rowsByIndexOf = oncePerFrame((grid) =>
  Map.groupBy(grid.querySelectorAll("[role=row][aria-rowindex]"), (row) => row.ariaRowIndex),
);

/**
 * The elements that make up a row, which are several where columns are pinned.
 * @param {Element} row
 * @returns {Element[]}
 */
function partsOf(row) {
  const grid = row.ariaRowIndex ? ariaGridOf(row) : null;
  return (grid && rowsByIndexOf(grid).get(row.ariaRowIndex)) ?? [row];
}

/** @type {(element: Element) => boolean} */
const isPinned = (element) =>
  !!flatClosest(element, (part) => {
    const isColumnPart = matchesSelector(part, `${ARIA_CELLS}, [role=columnheader]`);
    return isColumnPart && getComputedStyle(part).position === "sticky";
  });

/**
 * Whether a heading stands over the middle of a cell or of another heading.
 * @param {Element} heading
 * @param {Element} below
 */
function standsOver(heading, below) {
  if (heading.ariaColIndex && below.ariaColIndex) {
    const offset = Number(below.ariaColIndex) - Number(heading.ariaColIndex);
    return offset >= 0 && offset < Number(heading.ariaColSpan ?? 1);
  }
  const { left, right } = boxOf(heading);
  const [middle] = centreOf(boxOf(below));
  // Pinned columns lie over those that have scrolled under them.
  return left <= middle && middle < right && isPinned(heading) === isPinned(below);
}

/**
 * The key of the column that first had each name. It lasts, since columns come and go.
 * @type {WeakMap<Element, Map<string, string>>}
 */
const namesTaken = new WeakMap();

/** @type {(element: Element, name: string | undefined) => string | null} */
const columnKeyOf = (element, name) => (name ? attributeOf(element, name) : null);

/** The columns that a grid has drawn, each with its lowest heading. */
const ariaColumnsOf = oncePerFrame((grid) => {
  const headings = [...grid.querySelectorAll("[role=columnheader]")].filter(isRendered);
  /** @type {(heading: Element) => string} */
  const ownText = (heading) => {
    const isGroup = heading.querySelector("[role=columnheader]");
    const title = isGroup ? heading.firstElementChild : heading;
    return title ? headingTextOf(title) : "";
  };
  /** @type {(a: Element, b: Element) => boolean} */
  const isAbove = (a, b) =>
    a !== b && (a.contains(b) || (boxOf(a).bottom <= boxOf(b).top + 1 && standsOver(a, b)));
  const titled = headings.filter((heading) => ownText(heading));
  const lowest = titled.filter((heading) => !titled.some((other) => isAbove(heading, other)));
  const keyName = COLUMN_KEYS.find((name) =>
    lowest.every((heading) => hasAttribute(heading, name)),
  );
  const taken = namesTaken.get(grid) ?? new Map();
  namesTaken.set(grid, taken);
  const columns = lowest.map((heading, index) => {
    const path = [...titled.filter((other) => isAbove(other, heading)), heading].map(ownText);
    const name = [...new Set(path)].join(HEADING_SEPARATOR);
    const key = columnKeyOf(heading, keyName) ?? String(index + 1);
    const isTaken = (taken.get(name) ?? key) !== key;
    if (!isTaken) taken.set(name, key);
    return { heading, key, name: isTaken ? `${name} (${key})` : name };
  });
  return { columns, keyName };
});

/**
 * @param {Element} row
 * @param {Element} grid
 * @returns {NamedCells}
 */
function ariaCellsOf(row, grid) {
  const { columns, keyName } = ariaColumnsOf(grid);
  const named = new Map();
  for (const cell of partsOf(row).flatMap((part) => [...part.querySelectorAll(ARIA_CELLS)])) {
    const key = columnKeyOf(cell, keyName);
    const column = columns.find((column) =>
      key === null ? standsOver(column.heading, cell) : column.key === key,
    );
    if (column && !named.has(column.name)) named.set(column.name, cell);
  }
  return named;
}

// ---- Records ----

/**
 * The values in definition lists and in tables of two columns, by their labels.
 * @param {Element} record
 * @returns {NamedCells}
 */
function labelledValuesIn(record) {
  const named = new Map();
  for (const label of record.querySelectorAll("dt, tr > :first-child:nth-last-child(2)")) {
    const value = label.nextElementSibling;
    const table = label.localName === "dt" ? null : label.closest("table");
    if (!value || !/^(dd|td)$/.test(value.localName) || (table && columnNamesOf(table).length))
      continue;
    const name = headingTextOf(label);
    if (name && name.length <= MAX_CAPTION_LENGTH && !named.has(name)) named.set(name, value);
  }
  return named;
}

// ---- Any row ----

/**
 * Whether the row holds a table's column headings.
 * @param {Element} row
 */
function isHeaderRow(row) {
  if (!(row instanceof HTMLTableRowElement)) {
    return explicitRoleOf(row) === "row" && !!row.querySelector("[role=columnheader]");
  }
  const table = row.closest("table");
  return !row.querySelector("td") || (!!table && headingRowsOf(table).includes(row));
}

/**
 * Whether the row is under headings, so that a name which is not among them is a fault.
 * @param {Element} row
 */
const isGridRow = (row) => row instanceof HTMLTableRowElement || !!ariaGridOf(row);

/** The cells of a row that have a name, in their order. */
const namedCellsOf = oncePerFrame((row) => {
  const grid = ariaGridOf(row);
  if (grid) return ariaCellsOf(row, grid);
  const table = row.closest("table");
  if (!(row instanceof HTMLTableRowElement) || !table) return labelledValuesIn(row);
  const names = columnNamesOf(table);
  const slots = isBand(row) || !names.length ? [] : shownSlotsOf(row);
  return new Map(names.map((name, column) => [name, slots[column] ?? null]));
});

/**
 * The cell in the column with this name, in any case. Undefined if the row has no such column.
 * @param {Element} row
 * @param {string} name
 */
function cellNamed(row, name) {
  const cells = namedCellsOf(row);
  if (cells.has(name)) return cells.get(name);
  const wanted = normalizeSpace(name.replace(HEADING_NOISE, "")).toLowerCase();
  const alike = onlyItem([...cells.keys()].filter((other) => other.toLowerCase() === wanted));
  return alike === null ? undefined : cells.get(alike);
}

// ---- Grids that draw only the columns in view ----

/** How much of its width a grid is scrolled by at a time. */
const SWEEP_STEP_SHARE = 0.8;
const MAX_SWEEP_STEPS = 200;
const MAX_DRAWING_MS = 1000;
/** How often a row that lacks a cell of the others is looked at again, while nothing more comes. */
const MAX_IDLE_LOOKS = 3;
const LOOK_PAUSE_MS = 50;

/**
 * Waits until the grid has stopped drawing, which may take it several frames.
 * @param {Element} pane
 */
async function gridDrawn(pane) {
  const deadline = performance.now() + MAX_DRAWING_MS;
  let countBefore;
  do {
    countBefore = mutationCount;
    await renderingUpdated(pane);
  } while (mutationCount !== countBefore && performance.now() < deadline);
  forgetGrids();
  forgetVeils();
}

/**
 * The pane that scrolls the columns of a row's ARIA grid, if there is one.
 * @param {Element} row
 */
function columnPaneOf(row) {
  const panes = ariaGridOf(row) ? partsOf(row).map((part) => paneAround(part, "x")) : [];
  return panes.find((pane) => pane && pane !== document.scrollingElement) ?? null;
}

/**
 * Scrolls through the columns from the nearer end, and looks at each place until `look` has enough.
 * @param {Element} pane
 * @param {() => boolean | Promise<boolean>} look
 */
async function sweepColumns(pane, look) {
  /** @param {number} distance */
  async function move(distance) {
    const before = pane.scrollLeft;
    pane.scrollBy({ left: distance, behavior: "instant" });
    const moved = Math.abs(pane.scrollLeft - before) >= 1;
    if (moved) await gridDrawn(pane);
    return moved;
  }
  const { left, right } = scrollExtentOf(pane);
  const direction = left <= right ? 1 : -1;
  await move(-direction * pane.scrollWidth);
  for (let steps = 0; steps < MAX_SWEEP_STEPS && !(await look()); steps++) {
    if (!(await move(direction * pane.clientWidth * SWEEP_STEP_SHARE))) return;
  }
}
