// Merged table cells. A row is written with one value for each column, so that a value stays under
// its heading: a cell that spans rows is repeated in each, and one that spans columns is followed by
// empty ones.

/**
 * The columns just before and after a cell that it does not fill itself: each has the cell of an
 * earlier row that reaches into it, or null.
 * @typedef {{ before: (Element | null)[], after: (Element | null)[] }} CellGaps
 */

/** At the end of a row, a wider span only means "the rest of it". */
const MAX_COLUMN_SPAN = 30;
const MAX_REPEATED_CELL_LENGTH = 60;

/** @type {WeakMap<Element, { mutationCount: number, gaps: Map<Element, CellGaps> }>} */
const gapsByRowGroup = new WeakMap();

/**
 * The gaps around the cells of a `tbody` or the like, beyond which no cell reaches.
 * @param {Element} group
 */
function findCellGaps(group) {
  /** @type {Map<Element, CellGaps>} */
  const gaps = new Map();
  if (!group.querySelector(":scope > tr > :is([rowspan], [colspan])")) return gaps;
  /** @type {({ cell: Element | null, lastRow: number } | undefined)[]} by column */
  const reaching = [];
  const rows = [...group.children].filter((row) => row instanceof HTMLTableRowElement);
  for (const [rowIndex, row] of rows.entries()) {
    let column = 0;
    const takeReaching = () => {
      const cells = [];
      for (let above; (above = reaching[column]) && above.lastRow >= rowIndex; column++) {
        cells.push(above.cell);
      }
      return cells;
    };
    for (const cell of row.cells) {
      const before = takeReaching();
      const isLast = cell === row.cells[row.cells.length - 1];
      const width = isLast ? Math.min(cell.colSpan, MAX_COLUMN_SPAN) : cell.colSpan;
      const lastRow = cell.rowSpan === 0 ? Infinity : rowIndex + cell.rowSpan - 1;
      for (let offset = 0; offset < width; offset++) {
        reaching[column++] = { cell: offset === 0 ? cell : null, lastRow };
      }
      const after = [...Array(width - 1).fill(null), ...(isLast ? takeReaching() : [])];
      if (before.length || after.length) gaps.set(cell, { before, after });
    }
  }
  return gaps;
}

/**
 * The columns that merged cells take up beside this one. Null if there are none.
 * @param {Element} cell
 */
function cellGapsOf(cell) {
  const group = cell instanceof HTMLTableCellElement && cell.parentElement?.parentElement;
  if (!group) return null;
  let known = gapsByRowGroup.get(group);
  if (known?.mutationCount !== mutationCount) {
    known = { mutationCount, gaps: findCellGaps(group) };
    gapsByRowGroup.set(group, known);
  }
  return known.gaps.get(cell) ?? null;
}

/**
 * The texts of those columns.
 * @param {Element} cell
 * @returns {{ before: string[], after: string[] } | null}
 */
function mergedTextsBeside(cell) {
  const gaps = cellGapsOf(cell);
  if (!gaps) return null;
  /** @type {(merged: Element | null) => string} */
  const repeated = (merged) =>
    merged ? truncate(contentTextOf(merged, { atAGlance: true }), MAX_REPEATED_CELL_LENGTH) : "";
  return { before: gaps.before.map(repeated), after: gaps.after.map(repeated) };
}
