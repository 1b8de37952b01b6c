// Finding what repeats in a document, and what each repetition holds, so that a model can name both.

const MOST_STRUCTURES = 6;
const NO_ROWS = /^(td|th|option|br|col|path|source|b|i|em|strong|code)$/;

/** @template T @param {T[]} items @param {number} most @returns {T[]} the first ones, and others spread over the rest */
const sampleOf = (items, most) =>
  items.filter((_, at) => at < most / 2 || at % Math.ceil((items.length * 2) / most) === 0);
/** @param {Element} row */
const isHeaderRow = (row) =>
  row.localName === "tr"
    ? !row.querySelector("td")
    : ariaRole(row) === "row" && !!row.querySelector("[role=columnheader]");
/** @param {Element} element */
const ownText = (element) =>
  [...childrenOf(element)].map((node) => (node instanceof Text ? node.data : " ")).join("");

/** Selectors for groups of like children: by tag, and by each class that only some of them have. @param {Element[]} children */
function groupsAmong(children) {
  return [...Map.groupBy(children, (child) => child.localName)].flatMap(([tag, alike]) => {
    if (alike.length < 2 || NO_ROWS.test(tag) || UNDRAWN.has(tag)) return [];
    const classes = [
      ...Map.groupBy(
        alike.flatMap((child) => lastingClasses(child).map((name) => ({ name, child }))),
        ({ name }) => name,
      ),
    ];
    const shared = classes.find(([, bearers]) => bearers.length === alike.length);
    const some = classes
      .filter(
        ([, bearers]) =>
          bearers.length >= Math.max(2, alike.length / 4) && bearers.length < alike.length,
      )
      .slice(0, 2);
    const subgroups = some.map(([name, bearers]) => ({
      step: `${CSS.escape(tag)}.${name}`,
      rows: bearers.map(({ child }) => child),
    }));
    return [{ step: CSS.escape(tag) + (shared ? `.${shared[0]}` : ""), rows: alike }, ...subgroups];
  });
}

/** The selectors of the repeated structures, those with the most to tell first. */
function repeatedSelectors() {
  /** @type {Map<string, { step: string, count: number, groups: Element[][] }>} */
  const found = new Map();
  for (const parent of scopesUnder(document).flatMap((scope) => [
    scope,
    ...scope.querySelectorAll(":not(tr)"),
  ])) {
    for (const { step, rows } of parent.childElementCount > 1
      ? groupsAmong([...parent.children])
      : []) {
      const selector =
        parent instanceof Element
          ? `${parent.parentElement ? `${stepOf(parent.parentElement)} > ` : ""}${stepOf(parent)} > ${step}`
          : step;
      const known = found.get(selector) ?? { step, count: 0, groups: [] };
      known.count += rows.length;
      known.groups.push(rows);
      found.set(selector, known);
    }
  }
  /** @param {Element[]} rows @param {number} count */
  const worth = (rows, count) => {
    const richness = sampleOf(rows, 6).map(
      (row) =>
        Math.min(120, squeeze(textOf(row).slice(0, 2000)).length) *
        Math.min(5, 1 + row.querySelectorAll("*").length + (shadowOf(row) ? 3 : 0)),
    );
    const middle = richness.sort((a, b) => a - b)[richness.length >> 1];
    return rows.some(isDrawn)
      ? middle * Math.min(count, 200) ** 0.8 * (rows[0].closest("nav, footer, aside") ? 0.1 : 1)
      : 0;
  };
  const largest = [...found].sort(([, a], [, b]) => b.count - a.count).slice(0, 150);
  return largest
    .flatMap(([selector, { step, count, groups }]) => {
      // Like lists may be the sections of one, or different lists, so a few are offered one by one as well.
      const apart =
        groups.length > 1 && groups.length < 5 ? groups.filter(([row]) => row.parentElement) : [];
      const each = apart.map((rows) => ({
        selector: `${selectorOf(/** @type {Element} */ (rows[0].parentElement))} > ${step}`,
        worth: worth(rows, rows.length),
      }));
      return [{ selector, worth: worth(groups[0], count) }, ...each];
    })
    .filter((structure) => structure.worth > 0)
    .sort((a, b) => b.worth - a.worth)
    .slice(0, MOST_STRUCTURES);
}

/** @param {Element} element @param {Element} row */
function selectorWithin(element, row) {
  if (element === row) return "";
  if (row === document.body) return selectorOf(element);
  let selector = exactStepOf(element);
  for (
    let at = element;
    !/^[\w-]+[.#][^:]*( |$)/.test(selector) || (row.querySelector(selector) ?? element) !== element;
  ) {
    if (at.parentElement === row) return `> ${selector}`;
    if (!at.parentElement) break;
    at = at.parentElement;
    selector = `${exactStepOf(at)} > ${selector}`;
  }
  return selector;
}

/** What an element offers: its text, and the attributes that may be values. @param {Element} element @returns {[string, string][]} */
function valuesIn(element) {
  const names = element
    .getAttributeNames()
    .filter((name) => /^(href|src|alt|title|datetime|content|aria-label|data-.*)$/.test(name));
  const worded =
    /^(td|th|a|dd|h\d|input|select)$/.test(element.localName) || /\S/.test(ownText(element));
  /** @type {[string, string][]} */
  const values = [
    ["text", worded ? textOf(element, true) : ""],
    ...names
      .slice(0, 4)
      .map((name) => /** @type {[string, string]} */ ([name, attributeOf(element, name) ?? ""])),
  ];
  if (element.classList.length > 1 && !element.firstElementChild && !worded)
    values.push(["class", attributeOf(element, "class") ?? ""]);
  return values.filter(([, value]) => /\S/.test(value));
}

/** The heading of a table's column, or the label before a value. @param {Element} element */
function captionOf(element) {
  const cell = element.closest("td");
  const head = cell?.closest("table")?.rows[0]?.cells[cell.cellIndex];
  const label = head?.localName === "th" ? head : (cell ?? element).previousElementSibling;
  return label && /^(th|dt|label)$/.test(label.localName) ? cut(squeeze(textOf(label)), 40) : "";
}

/** @param {Element[]} rows @param {number} most */
function columnsOf(rows, most) {
  /** @type {Map<string, { selector: string, caption: string, rows: number, samples: Record<string, string[]> }>} */
  const columns = new Map();
  for (const row of rows) {
    // An entry may go on in the next element, as a term does in its definition.
    const next = row.nextElementSibling;
    const paired =
      next &&
      row !== document.body &&
      (next.localName !== row.localName ||
        (row.className &&
          !next.classList.contains(row.classList[0]) &&
          rows.every(({ className }) => className === row.className)));
    for (const base of paired ? [row, next] : [row]) {
      const inside = [];
      for (const node of nodesUnder(base))
        if (node instanceof Element && inside.push(node) > most * 8) break;
      for (const element of row === document.body
        ? inside.filter((other) => isDrawn(other) && !other.closest("nav, footer"))
        : [base, ...inside]) {
        const values = valuesIn(element);
        const selector = values.length
          ? `${base === row ? "" : "+ "}${selectorWithin(element, base)}`.trim()
          : null;
        if (selector === null || (!columns.has(selector) && columns.size >= most)) continue;
        const column = columns.get(selector) ?? {
          selector,
          caption: captionOf(element),
          rows: 0,
          samples: {},
        };
        column.rows++;
        for (const [name, value] of values)
          if ((column.samples[name] ??= []).length < 2)
            column.samples[name].push(cut(squeeze(value), 60));
        columns.set(selector, column);
      }
    }
  }
  return [...columns.values()];
}

function findStructures() {
  const repeated = repeatedSelectors().map(({ selector, worth }, rank) => {
    const rows = deepAll(selector).filter((row) => !isHeaderRow(row));
    const sample = sampleOf(rows, 40);
    return {
      selector,
      worth,
      rows: rows.length,
      hidden: rows.filter((row) => !isShownRow(row)).length,
      sampled: sample.length,
      columns: columnsOf(sample, rank < 2 ? 30 : 12),
    };
  });
  const whole =
    document.body && window === window.top
      ? [
          {
            selector: "body",
            worth: 0,
            rows: 1,
            hidden: 0,
            sampled: 1,
            columns: columnsOf([document.body], repeated[0]?.rows > 9 ? 15 : 60),
          },
        ]
      : [];
  return [...repeated, ...whole];
}
