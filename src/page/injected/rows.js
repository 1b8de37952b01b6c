// Copying rows, for page/actions/extract.rs, and telling the new ones from those already taken as
// a list grows, scrolls or is replaced.
//
// Rows may be equal, and a virtual list uses its elements again for other rows. So neither a row's
// values nor its element alone say that it was taken.

/**
 * How to read one value from a row.
 * @typedef {object} Field
 * @property {string} selector from the row; "+" first for the element after the row, and "::text"
 *   last for an element's own text alone
 * @property {"text" | "link" | "attribute"} take
 * @property {string} attribute
 * @property {boolean} all whether to take every match, as a list
 */

/** @typedef {string | string[] | null} FieldValue */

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
/** @typedef {{ decimal: string, units: [string, number][] }} NumberStyle */

/**
 * @typedef {object} Harvest
 * @property {FieldValue[][]} rows
 * @property {number} matched
 * @property {boolean} replaced
 * @property {boolean} gap
 * @property {NumberStyle | null} numbers
 * @property {number} lastAnswered the id of the last request that has had a good answer
 */

/** How many rows before the last one taken must agree too, for it to be found again. */
const OVERLAP_CONTEXT_ROWS = 3;
/** A row whose position differs by less than this has not moved. */
const POSITION_TOLERANCE = 2;
/** Scales a row's left edge down, so that it only orders rows that are side by side. */
const LEFT_EDGE_DIVISOR = 1e5;
/** The powers of ten that some language has a word for. */
const COMPACT_POWERS = [3, 4, 5, 6, 7, 8, 9, 12];

/**
 * The rows that the document held at the last harvest.
 * @type {Row[]}
 */
let harvestedRows = [];

/** @type {(row: Element) => boolean} */
const isRowShown = (row) => row.checkVisibility?.() || isRendered(row);

/** @type {(row: Row) => boolean} */
const hasValues = ({ values }) => values.some((value) => value?.length);

// ---- Reading values ----

/**
 * The URL that an element shows or links to, as it is written.
 * @param {Element} element
 */
function linkTargetOf(element) {
  const link = hasAttribute(element, "src")
    ? element
    : (element.closest("a[href]") ?? element.querySelector("a[href], img[src]"));
  if (!link) return null;
  return attributeOf(link, "href") ?? attributeOf(link, "src");
}

/**
 * A URL made absolute, or null if it is missing or invalid.
 * @param {string | null} url
 * @param {Element} element where it was found
 */
function resolveUrl(url, element) {
  if (url === null) return null;
  return URL.parse(url, element.baseURI)?.href ?? null;
}

/**
 * The value that a field takes from an element that its selector matched.
 * @param {Element} element
 * @param {Field} field
 * @param {boolean} ownTextOnly
 * @param {boolean} includeHidden
 */
function takeValue(element, { take, attribute }, ownTextOnly, includeHidden) {
  if (take === "text") {
    const text = ownTextOnly ? ownTextOf(element) : textOf(element, includeHidden);
    return normalizeSpace(text) || null;
  }
  if (take === "link") return resolveUrl(linkTargetOf(element), element);
  if (/^(href|src)$/.test(attribute)) return resolveUrl(attributeOf(element, attribute), element);
  return isPassword(element) ? null : attributeOf(element, attribute);
}

/**
 * A function that reads the field from a row.
 * @param {Field} field
 * @param {boolean} hasShadowRoots whether the document has any
 * @returns {(row: Element, includeHidden: boolean) => FieldValue}
 */
function fieldReader(field, hasShadowRoots) {
  const [, plus, path, textSuffix] = /^\s*(\+?)\s*(.*?)(::text)?\s*$/s.exec(field.selector) ?? [];
  const selector = path.startsWith(">") ? `:scope ${path}` : path;
  const ownTextOnly = !!textSuffix;

  /**
   * The matches in the light DOM, or if there are none, those in shadow roots.
   * @param {Element | null} base
   * @returns {Element[]}
   */
  function matchesIn(base) {
    if (!base) return [];
    if (!selector) return [base];
    if (field.all) {
      const matches = [...base.querySelectorAll(selector)];
      if (matches.length) return matches;
    } else {
      const match = base.querySelector(selector);
      if (match) return [match];
    }
    return hasShadowRoots ? queryAllDeep(selector, base) : [];
  }

  return (row, includeHidden) => {
    const matches = matchesIn(plus ? row.nextElementSibling : row);
    const values = matches.map((match) => takeValue(match, field, ownTextOnly, includeHidden));
    return field.all ? values.filter((value) => value !== null) : (values[0] ?? null);
  };
}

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

/**
 * One part of a number as a locale writes it, or "".
 * @param {string} locale
 * @param {number} number
 * @param {string} type
 * @param {Intl.NumberFormatOptions} options
 */
function formattedPart(locale, number, type, options = {}) {
  const format = new Intl.NumberFormat(locale, { numberingSystem: "latn", ...options });
  return format.formatToParts(number).find((part) => part.type === type)?.value ?? "";
}

/**
 * A locale's short and long words for thousands, millions and so on, each with its power of ten.
 * @param {string} locale
 */
function compactUnitsOf(locale) {
  /** @type {[string, number][]} */
  const units = [];
  for (const power of COMPACT_POWERS) {
    for (const compactDisplay of /** @type {const} */ (["short", "long"])) {
      const options = { notation: /** @type {const} */ ("compact"), compactDisplay };
      const unit = formattedPart(locale, 2 * 10 ** power, "compact", options);
      if (unit) units.push([unit, power]);
    }
  }
  return units;
}

/**
 * How the element's language writes numbers. Null if it declares none that the browser knows.
 * @param {Element} element
 * @returns {NumberStyle | null}
 */
function numberStyleOf(element) {
  const declaring = flatClosest(element, (ancestor) => attributeOf(ancestor, "lang"));
  const language = declaring && attributeOf(declaring, "lang")?.replace("_", "-");
  try {
    const [locale] = Intl.NumberFormat.supportedLocalesOf(language ?? []);
    if (!locale) return null;
    return { decimal: formattedPart(locale, 1.5, "decimal"), units: compactUnitsOf(locale) };
  } catch {
    return null;
  }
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

/**
 * Refuses if the browser cannot parse one of the selectors.
 * @param {string} rowSelector
 * @param {Field[]} fields
 * @returns {Refusal | null}
 */
function checkSelectors(rowSelector, fields) {
  try {
    document.querySelector(rowSelector);
    for (const field of fields) {
      const plainCss = field.selector.replace(/^\s*[+>\s]*|::text\s*$/g, "");
      document.querySelector(plainCss || "*");
    }
    return null;
  } catch (error) {
    return { refusal: { badFieldSelector: String(error).replace(/^.*?: '/, "'") } };
  }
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
 * @returns {Harvest | Refusal}
 */
function harvest({ rows: selector, fields, hidden: takesHidden, after: step, most: maxRows }) {
  const scopes = scopesUnder(document);
  const refusal = checkSelectors(selector, fields);
  if (refusal) return refusal;
  const readers = fields.map((field) => fieldReader(field, scopes.length > 1));
  const elements = scopes
    .flatMap((scope) => [...scope.querySelectorAll(selector)])
    .filter((row) => (takesHidden || isRowShown(row)) && !isHeaderRow(row));
  if (step === "nothing") harvestedRows = [];
  const lastAnswered = askTracker("answered");
  if (!elements.length) {
    return { rows: [], matched: 0, replaced: false, gap: false, numbers: null, lastAnswered };
  }

  const pane = paneAround(elements[0], "y");
  /** @type {(element: Element) => Row} */
  const readRow = (element) => {
    const includeHidden = takesHidden && !isRowShown(element);
    const values = readers.map((read) => read(element, includeHidden));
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
    rows: harvestedRows.slice(update.firstNew).map(({ values }) => values),
    matched: elements.length,
    replaced: update.replaced,
    gap: update.gap,
    numbers: numberStyleOf(elements[0]),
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
