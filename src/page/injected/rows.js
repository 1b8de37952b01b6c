// Copying rows, and telling the new ones from those already taken as a list grows, scrolls or is replaced.

/** @typedef {{ selector: string, take: "text" | "link" | "attribute", attribute: string, all: boolean }} Field */
/** @typedef {{ element: Element, values: (string | string[] | null)[], key: string, place: number }} Row */
/** The rows that the document held at the last harvest. @type {Row[]} */
let harvested = [];

/** @param {Element} row */
const isShownRow = (row) => row.checkVisibility?.() || isDrawn(row);

/** @param {Element} element @param {Field} field @param {boolean} own @param {boolean} hidden */
function fieldValue(element, { take, attribute }, own, hidden) {
  if (take === "text") return squeeze(own ? ownText(element) : textOf(element, hidden)) || null;
  if (take === "attribute" && !/^(href|src)$/.test(attribute))
    return isPassword(element) ? null : attributeOf(element, attribute);
  const link =
    take === "attribute" || hasAttribute(element, "src")
      ? element
      : (element.closest("a[href]") ?? element.querySelector("a[href], img[src]"));
  const address =
    link &&
    (take === "attribute"
      ? attributeOf(link, attribute)
      : (attributeOf(link, "href") ?? attributeOf(link, "src")));
  return address === null ? null : (URL.parse(address, element.baseURI)?.href ?? null);
}

/** @param {Field} field @param {boolean} shadows @returns {(row: Element, hidden: boolean) => string | string[] | null} */
function readerOf(field, shadows) {
  const [, beside, path, own] = /^\s*(\+?)\s*(.*?)(::text)?\s*$/s.exec(field.selector) ?? [];
  const selector = path.startsWith(">") ? `:scope ${path}` : path;
  return (row, hidden) => {
    const base = beside ? row.nextElementSibling : row;
    const light = !base
      ? []
      : !selector
        ? [base]
        : field.all
          ? [...base.querySelectorAll(selector)]
          : [base.querySelector(selector) ?? []].flat();
    const values = (base && shadows && !light.length ? deepAll(selector, base) : light).map(
      (element) => fieldValue(element, field, !!own, hidden),
    );
    return field.all ? values.filter((value) => value !== null) : (values[0] ?? null);
  };
}

/** Where a row is in its list, which scrolling does not change. @param {Element} element @param {Element | null} pane */
function placeOf(element, pane) {
  const index = element.ariaRowIndex ?? element.ariaPosInSet;
  if (index) return Number(index);
  const { top, left } = boxOf(element);
  return (
    Math.round(
      top +
        (pane && pane !== document.scrollingElement ? pane.scrollTop - boxOf(pane).top : scrollY),
    ) +
    left / 1e5
  );
}

/** Where the rows that follow the last harvest begin, after a scroll. Null if the two have no row in common. @param {Row[]} rows */
function endOfOverlap(rows) {
  const last = harvested[harvested.length - 1];
  const continues = (/** @type {number} */ at) =>
    rows
      .slice(Math.max(0, at - 3), at + 1)
      .reverse()
      .every((row, back) => row.key === (harvested[harvested.length - 1 - back] ?? row).key);
  const ends = [...rows.keys()].filter((at) => rows[at].key === last.key && continues(at));
  // Rows may be equal, and then only their places tell them apart.
  return ends.length
    ? ends.reduce((a, b) =>
        Math.abs(rows[b].place - last.place) < Math.abs(rows[a].place - last.place) ? b : a,
      ) + 1
    : null;
}

/** How the page's language writes a decimal mark, thousands and millions. @param {Element} element */
function numberStyleOf(element) {
  const declared = nearest(element, (ancestor) => attributeOf(ancestor, "lang"));
  try {
    const [language] = Intl.NumberFormat.supportedLocalesOf(
      (declared && attributeOf(declared, "lang")?.replace("_", "-")) ?? [],
    );
    /** @param {number} number @param {string} type @param {Intl.NumberFormatOptions} options */
    const part = (number, type, options = {}) =>
      new Intl.NumberFormat(language, { numberingSystem: "latn", ...options })
        .formatToParts(number)
        .find((its) => its.type === type)?.value ?? "";
    const units = [3, 4, 5, 6, 7, 8, 9, 12].flatMap((power) =>
      /** @type {const} */ (["short", "long"]).map((compactDisplay) => [
        part(2 * 10 ** power, "compact", { notation: "compact", compactDisplay }),
        power,
      ]),
    );
    return language
      ? { decimal: part(1.5, "decimal"), units: units.filter(([unit]) => unit) }
      : null;
  } catch {
    return null;
  }
}

/**
 * The rows that are new since the last call. `after` says what was done in between.
 * @param {{ rows: string, fields: Field[], hidden: boolean, after: "nothing" | "scroll" | "click", most: number }} request
 */
function harvest({ rows: selector, fields, hidden, after, most }) {
  const scopes = scopesUnder(document);
  try {
    for (const each of [
      selector,
      ...fields.map((field) => field.selector.replace(/^\s*[+>\s]*|::text\s*$/g, "") || "*"),
    ])
      document.querySelector(each);
  } catch (error) {
    return { refusal: { badFieldSelector: String(error).replace(/^.*?: '/, "'") } };
  }
  const readers = fields.map((field) => readerOf(field, scopes.length > 1));
  const elements = scopes
    .flatMap((scope) => [...scope.querySelectorAll(selector)])
    .filter((row) => (hidden || isShownRow(row)) && !isHeaderRow(row));
  if (after === "nothing") harvested = [];
  if (!elements.length) return { rows: [], matched: 0, replaced: false, gap: false, numbers: null };
  const pane = paneAround(elements[0], "y");
  /** @param {Element} element @returns {Row} */
  const read = (element) => {
    const values = readers.map((reader) => reader(element, hidden && !isShownRow(element)));
    return { element, values, key: JSON.stringify(values), place: placeOf(element, pane) };
  };
  const filled = (/** @type {Row} */ { values }) => values.some((value) => value?.length);
  const [first, last] = [harvested[0], harvested[harvested.length - 1]];
  const stays = (/** @type {Row} */ row) =>
    elements.includes(row.element) && read(row.element).key === row.key;
  const loose = getComputedStyle(elements[0]).position === "absolute";
  let [known, replaced, gap] = [harvested.length, false, false];
  if (
    last &&
    !loose &&
    stays(first) &&
    stays(last) &&
    Math.abs(read(first.element).place - first.place) < 2
  ) {
    const from = elements.indexOf(last.element) + 1;
    harvested = harvested.concat(
      elements
        .slice(from, from + most)
        .map(read)
        .filter(filled),
    );
  } else {
    const rows = elements
      .slice(0, known + most)
      .map(read)
      .filter(filled);
    if (loose) rows.sort((a, b) => a.place - b.place);
    const grew = rows.length >= known && harvested.every((row, at) => row.key === rows[at].key);
    const overlap = last && after === "scroll" ? endOfOverlap(rows) : grew ? known : null;
    gap = overlap === null && after === "scroll" && rows.length > 0 && rows[0].place > last.place;
    replaced = !last || (overlap === null && after === "click");
    known =
      overlap ?? (after === "scroll" ? rows.filter((row) => row.place <= last.place).length : 0);
    if (known < rows.length) harvested = rows;
    else known = harvested.length;
  }
  return {
    rows: harvested.slice(known).map(({ values }) => values),
    matched: elements.length,
    replaced,
    gap,
    numbers: numberStyleOf(elements[0]),
  };
}

/** Scrolls to the start, the last row taken, or the end. @param {{ to: "start" | "last" | "end" }} request */
async function scrollRows({ to }) {
  const row = harvested.findLast(
    ({ element }) => element.isConnected && isShownRow(element),
  )?.element;
  const pane = row && paneAround(row, "y");
  const wheel = !!row && !!nearest(row, scrollsByWheel);
  if (!row || !pane) return { moved: false, wheel };
  const [before, top] = [pane.scrollTop, pane === document.scrollingElement ? 0 : boxOf(pane).top];
  pane.scrollBy({
    top:
      to === "last"
        ? Math.max(0, boxOf(row).top - top)
        : pane.scrollHeight * (to === "end" ? 1 : -1),
    behavior: "instant",
  });
  const moved = Math.abs(pane.scrollTop - before) >= 1;
  if (moved) await nextFrame();
  return { moved, wheel };
}

/** @param {{ rows: string }} request */
function countRows({ rows }) {
  try {
    return deepAll(rows).length;
  } catch {
    return { refusal: { badRowSelector: rows } };
  }
}
