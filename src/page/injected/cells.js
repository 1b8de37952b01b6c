// Reading the fields of rows, for rows.js, and those of a page that a row links to.

/**
 * How to read one value from a row.
 * @typedef {object} Field
 * @property {string} [column] the name of a column or a label, as in grid.js
 * @property {string} selector from the row, or from the column's cell; "+" first for the element
 *   after the row, and "::text" last for an element's own text alone
 * @property {"text" | "link" | "attribute" | "source"} take
 * @property {string} attribute
 * @property {boolean} all whether to take every match, as a list
 */

/** @typedef {string | string[] | null} FieldValue */

/**
 * It gives undefined if the field's cell or element is not there, which it may yet be.
 * @typedef {(row: Element, includeHidden: boolean) => FieldValue | undefined} FieldReader
 */

/** A selector that starts with a table's cell by its position, and the rest of it. */
const CELL_BY_POSITION =
  /^(?::scope *)?>? *(?:td|th|\*)?:(?:nth-child\((\d+)\)|first-child)( .*)?$/s;

/**
 * The URL that an element shows or links to, as it is written.
 * @param {Element} element
 */
function linkTargetOf(element) {
  const link = hasAttribute(element, "src")
    ? element
    : (element.closest("a[href]") ??
      element.querySelector("a[href]") ??
      element.querySelector("img[src]"));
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
    const isShown = includeHidden || isRowShown(element);
    return (isShown && seenTextOf(element, includeHidden, ownTextOnly)) || null;
  }
  if (take === "link") return resolveUrl(linkTargetOf(element), element);
  if (/^(href|src)$/.test(attribute)) return resolveUrl(attributeOf(element, attribute), element);
  return isPassword(element) ? null : attributeOf(element, attribute);
}

/**
 * A function that reads the field from a row.
 * @param {Field} field
 * @param {boolean} hasShadowRoots whether the document has any
 * @returns {FieldReader}
 */
function fieldReader(field, hasShadowRoots) {
  if (field.take === "source") return () => null;
  const [, plus, path, textSuffix] = /^\s*(\+?)\s*(.*?)(::text)?\s*$/s.exec(field.selector) ?? [];
  const byPosition = plus ? null : CELL_BY_POSITION.exec(path);

  /**
   * The matches in the light DOM, or if there are none, those in shadow roots.
   * @param {Element | null | undefined} base
   * @param {string} relative
   * @returns {Element[]}
   */
  function matchesIn(base, relative) {
    if (!base) return [];
    if (!relative) return [base];
    const selector = relative.startsWith(">") ? `:scope ${relative}` : relative;
    const matches = [...base.querySelectorAll(selector)];
    return matches.length || !hasShadowRoots ? matches : queryAllDeep(selector, base);
  }

  /** @param {Element} row */
  function matchesOf(row) {
    if (field.column) {
      const cell = cellNamed(row, field.column);
      return cell === undefined ? undefined : matchesIn(cell, path);
    }
    // A position means the column, wherever merged cells have moved its element to.
    if (byPosition && row instanceof HTMLTableRowElement && [...row.cells].some(cellGapsOf)) {
      const [, position = "1", rest = ""] = byPosition;
      const cell = slotsOf(row)[Number(position) - 1];
      return matchesIn(/td:/.test(path) && cell?.localName === "th" ? null : cell, rest.trim());
    }
    const bases = plus ? [row.nextElementSibling] : partsOf(row);
    const matches = bases.flatMap((base) => matchesIn(base, path));
    return matches.length ? matches : undefined;
  }

  return (row, includeHidden) => {
    const matches = matchesOf(row);
    if (!matches) return undefined;
    /** @type {(match: Element) => string | null} */
    const take = (match) => takeValue(match, field, !!textSuffix, includeHidden);
    if (field.all) return matches.map(take).filter((value) => value !== null);
    // A page may have one element for each size of screen, of which one shows.
    const first = includeHidden ? matches[0] : (matches.find(isRowShown) ?? matches[0]);
    return first ? take(first) : null;
  };
}

/**
 * The column that a field's selector finds by position, and a selector within it that gives the same
 * values. Null if there is none.
 * @param {Field} field
 * @param {Element[]} rows
 * @returns {[string, string] | null}
 */
function columnOfField(field, rows) {
  if (field.column || !/:(nth-|first-|last-)|\+/.test(field.selector)) return null;
  const read = fieldReader(field, false);
  const sample = rows.filter((row) => !isBand(row)).slice(0, ROWS_SAMPLED_FOR_COLUMNS);
  const wanted = JSON.stringify(sample.map((row) => read(row, false) ?? null));
  if (!/"/.test(wanted)) return null;
  // What follows the cell's position, or nothing.
  const inner =
    /:(?:nth|first|last)-[\w-]+(?:\([^)]*\))?(?!.*\b(?:td|th|tr|dd):)(.*)$/s
      .exec(field.selector)?.[1]
      .trim() ?? "";
  const places = [...namedCellsOf(sample[0]).keys()].flatMap((column) => {
    const selector = [inner, ""].find((selector) => {
      const readNamed = fieldReader({ ...field, column, selector }, false);
      return JSON.stringify(sample.map((row) => readNamed(row, false) ?? null)) === wanted;
    });
    return selector === undefined ? [] : [/** @type {[string, string]} */ ([column, selector])];
  });
  // Where two columns hold the same, the position decides.
  const position = Number(CELL_BY_POSITION.exec(field.selector)?.[1]);
  const atPosition = [...namedCellsOf(sample[0]).keys()][position - 1];
  return onlyItem(places) ?? places.find(([column]) => column === atPosition) ?? null;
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

/**
 * The tag of the language that the page declares for an element, or "".
 * @param {Element} element
 */
function languageOf(element) {
  const declaring = flatClosest(element, (ancestor) => attributeOf(ancestor, "lang"));
  return (declaring && attributeOf(declaring, "lang")) ?? "";
}

/**
 * Reads rows through all the columns of their grid, which is scrolled as far as the fields need.
 * @param {Element[]} rows
 * @param {FieldReader[]} readers
 * @param {Element} pane
 */
async function readAcrossColumns(rows, readers, pane) {
  /** @type {Map<Element, (FieldValue | undefined)[]>} */
  const valuesByRow = new Map(rows.map((row) => [row, readers.map(() => undefined)]));
  /** @type {Set<string>} */
  const names = new Set();
  function readDrawn() {
    for (const name of namedCellsOf(rows[0]).keys()) names.add(name);
    for (const [row, values] of valuesByRow) {
      for (const [at, read] of readers.entries()) {
        if (values[at] === undefined) values[at] = read(row, false);
      }
    }
    const all = [...valuesByRow.values()];
    return readers.map((_, at) => all.filter((values) => values[at] !== undefined).length);
  }
  // A busy grid draws a column in some rows first, and may pause before the others.
  async function look() {
    let counts = readDrawn();
    const isUneven = () => counts.some((count) => count > 0 && count < rows.length);
    for (let idle = 0; idle < MAX_IDLE_LOOKS && isUneven();) {
      await sleep(LOOK_PAUSE_MS);
      await gridDrawn(pane);
      const before = String(counts);
      counts = readDrawn();
      idle = String(counts) === before ? idle + 1 : 0;
    }
    return counts.every((count) => count > 0);
  }
  if (!(await look())) await sweepColumns(pane, look);
  return { valuesByRow, names };
}

/**
 * The fields of the whole page, and how the page was answered.
 * @param {{ fields: Field[], hidden: boolean }} request
 */
function readRecord({ fields, hidden }) {
  const refusal = checkSelectors("body", fields);
  if (refusal) return refusal;
  const { body } = document;
  const hasShadowRoots = scopesUnder(document).length > 1;
  /** @type {(field: Field) => FieldValue} */
  function read(field) {
    const reader = fieldReader(field, hasShadowRoots);
    const shown = reader(body, false);
    return (hidden && !shown?.length ? reader(body, true) : shown) ?? (field.all ? [] : null);
  }
  const timing = navigationTiming();
  return {
    values: fields.map((field) => (body ? read(field) : null)),
    language: body ? languageOf(body) : "",
    url: location.href,
    document: DOCUMENT_ID,
    status: timing?.responseStatus ?? null,
    asksForPassword: [...document.querySelectorAll("input[type=password]")].some(isRendered),
    isHtml: /html/.test(document.contentType),
  };
}
