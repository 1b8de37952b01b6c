// Describing a control so that a later run can find it, and listing the controls that it might then be.

const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
const ROWS = "tr, li, article, [role=row], [role=listitem]";
const HEADINGS = "h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]";
const MOST_RINGS = 3;
/** How many elements before a control are tried for its heading, before all of a long page is searched. */
const NEAR_ELEMENTS = 100;
/** On a page with more elements, a step does not pay for a search of every shadow root for twins. */
const SEARCHED_WHOLE = 5000;
/** @type {Record<string, string>} */
const TAGS_OF_ROLES = { link: "a, area, [role]", button: "button, input, summary, [role]" };

/** @typedef {{ role: string, name: string, tag?: string, test_id?: string, id?: string }} Wanted */
/** @typedef {Pick<Control, "element" | "surface" | "role" | "name">} Candidate */
/** An ancestor that adds text to what lies nearer. @typedef {{ holder: Element, texts: string[] }} Ring */

/** @param {Element} element @param {string} selector */
const isA = (element, selector) => Element.prototype.matches.call(element, selector);
/** @param {Element} element */
const testIdName = (element) => TEST_IDS.find((name) => attributeOf(element, name)) ?? "";
/** @param {Element} element */
const testIdOf = (element) => attributeOf(element, testIdName(element) || TEST_IDS[0]) ?? "";
/** @param {Element} element */
const isWords = (element) =>
  isDrawn(element) && !element.closest("button, select, textarea, [contenteditable]");

/** The text around a control, nearest first. A wrapper adds no text, and so no ring. @param {Candidate} control @returns {Ring[]} */
function ringsOf({ element, surface }) {
  const [rings, own, known] = [
    /** @type {Ring[]} */ ([]),
    [surface, ...labelsOf(element)],
    new Set(),
  ];
  for (const holder of lineOf(parentOf(surface))) {
    const texts = [];
    let budget = 400;
    for (const node of nodesUnder(holder)) {
      if (budget-- < 0 || texts.length >= 24) break;
      if (!(node instanceof Text) || known.has(node) || !/[\p{L}\p{N}]/u.test(node.data)) continue;
      const parent = /** @type {Element} */ (parentOf(known.add(node) && node));
      if (isWords(parent) && !own.some((part) => holds(part, parent)))
        texts.push(cut(squeeze(node.data), 80));
    }
    if (texts.length) rings.push({ holder, texts });
    if (rings.length === MOST_RINGS || budget < 0 || holder === document.body) break;
  }
  return rings;
}

/** The text that the control comes after. @param {Element} surface @param {Ring | undefined} ring */
function textBefore(surface, ring) {
  const walker = ring && document.createTreeWalker(ring.holder, NodeFilter.SHOW_TEXT);
  if (!walker || !ring.holder.contains(surface)) return "";
  for (walker.currentNode = surface; walker.previousNode();) {
    const { parentElement, textContent } = walker.currentNode;
    if (parentElement && /[\p{L}\p{N}]/u.test(textContent ?? "") && isWords(parentElement))
      return cut(squeeze(textContent ?? ""), 80);
  }
  return "";
}

/** The last drawn heading in `holder` that ends before `from`. @param {Element} from @param {Element} holder */
function headingBefore(from, holder) {
  const precedes = (/** @type {Element} */ heading) =>
    heading.compareDocumentPosition(from) === Node.DOCUMENT_POSITION_FOLLOWING && isDrawn(heading);
  const walker = document.createTreeWalker(holder, NodeFilter.SHOW_ELEMENT);
  walker.currentNode = from;
  for (let left = holder.contains(from) ? NEAR_ELEMENTS : 0; left > 0; left--) {
    const earlier = /** @type {Element | null} */ (walker.previousNode());
    if (!earlier || earlier === holder) return undefined;
    if (isA(earlier, HEADINGS) && precedes(earlier)) return earlier;
  }
  return [...Element.prototype.querySelectorAll.call(holder, HEADINGS)].findLast(precedes);
}

/** The heading or the landmark that the control stands under. @param {Element} surface */
function sectionOf(surface) {
  let inner = surface;
  for (const holder of lineOf(parentOf(surface))) {
    const heading = headingBefore(holder.contains(surface) ? surface : inner, holder);
    if (heading) return cut(contentOf(heading), 80);
    if (isA(holder, "dialog, [role=dialog], nav, header, footer, aside, form[aria-label]"))
      return attributeOf(holder, "aria-label") ?? holder.localName;
    inner = holder;
  }
  return "";
}

/** What a control is known by, besides its role. @param {Candidate} control */
function sight(control) {
  const { element, surface, name } = control;
  const [rings, id, link] = [
    ringsOf(control),
    attributeOf(element, "id") ?? "",
    attributeOf(element, "href") ?? "",
  ];
  const drawing = name ? "" : cut(element.querySelector("path")?.getAttribute("d") ?? "", 40);
  const facts = {
    name,
    label: labelsOf(element)
      .map((label) => contentOf(label, { without: element }))
      .join(" "),
    test_id: testIdOf(element),
    id: isLasting(id) && !/\d/.test(id) ? id : "",
    href:
      /^(javascript|data|blob):/.test(link) ||
      (link.startsWith("#") && !link.includes("/") && !document.getElementById(link.slice(1)))
        ? ""
        : cut(link.replace(location.origin, ""), 300),
    field: attributeOf(element, "name") ?? "",
    icon: name ? "" : drawing || cut(hintOf(element), 60),
    after: textBefore(surface, rings[0]),
    section: sectionOf(surface),
    structure: [...lineOf(surface)]
      .slice(0, 4)
      .map(({ localName }) => localName)
      .reverse()
      .join(" > "),
    document: window === window.top ? "" : location.pathname + location.search,
  };
  return { control, rings, facts };
}

/** The drawn controls of this role whose name is much the same, or that have the same id. @param {Wanted} wanted @returns {Candidate[]} */
function candidatesFor({ role, name, tag, test_id, id }, deep = true) {
  const marked = WIDGET_ROLES.has(role) || /^(listbox|file|color|audio|video)$/.test(role);
  const selector = marked
    ? (TAGS_OF_ROLES[role] ?? "input, textarea, select, audio, video, [role], [contenteditable]")
    : CSS.escape(tag || "div");
  // Working out a name is slow, so those that cannot have it are passed over first.
  const word = name
    .split(/[^\p{L}]+/u)
    .reduce((longest, next) => (next.length > longest.length ? next : longest), "");
  const modal = document.querySelector("dialog:modal");
  /** @type {Candidate[]} */
  const found = [];
  for (const element of deep ? deepAll(selector) : document.querySelectorAll(selector)) {
    const same =
      (test_id && testIdOf(element) === test_id) || (id && attributeOf(element, "id") === id);
    const text =
      FIELD_ROLES.has(role) || role === "scrollable" ? "" : (element.textContent ?? "").trim();
    if (
      !same &&
      text &&
      !text.includes(word) &&
      !element.querySelector("[alt], [aria-label], slot") &&
      !isA(element, "[aria-label], [aria-labelledby]")
    )
      continue;
    const surface = surfaceOf(element);
    if (
      (marked ? controlRole(element) !== role : controlRole(element)) ||
      !isDrawn(surface) ||
      (modal && !holds(modal, element))
    )
      continue;
    if (
      role === "scrollable" &&
      !canScroll(element, "y") &&
      !canScroll(element, "x") &&
      !scrollsByWheel(element)
    )
      continue;
    const its = role === "scrollable" ? paneName(element) : nameOf(element, role);
    if (same || shapeOf(its) === shapeOf(name)) found.push({ element, surface, role, name: its });
  }
  // A wrapper has the name of what it wraps.
  return marked
    ? found
    : found.filter(
        ({ element }) =>
          !found.some((other) => other.element !== element && element.contains(other.element)),
      );
}

/** @param {Wanted} wanted */
function listCandidates(wanted) {
  const sightings = candidatesFor(wanted).slice(0, 5000).map(sight);
  return sightings.map(({ control, rings, facts }) => ({
    ...facts,
    element: idOf(control.element),
    around: rings.map(({ texts }) => texts),
  }));
}

/** The text that tells the control's row from those of its twins. @param {ReturnType<typeof sight>} own @param {ReturnType<typeof sight>[]} twins */
function rowFacts({ control, rings, facts }, twins) {
  const row = nearest(control.surface, (ancestor) => isA(ancestor, ROWS));
  // The only row of a list is still one row of it, unless the control names its own subject.
  if (!twins.length && (!row || facts.href || !/^(button|link|clickable)$/.test(control.role)))
    return null;
  const apart = rings.filter(
    ({ holder }) => !twins.some((twin) => holds(holder, twin.control.surface)),
  );
  const within = apart.filter(({ holder }) => row && holds(row, holder));
  const mine = within.length || !twins.length ? within : apart;
  const theirs = twins.map((twin) =>
    twin.rings.slice(0, mine.length).flatMap(({ texts }) => texts),
  );
  const [all, holder] = [mine.toReversed().flatMap((ring) => ring.texts), mine.at(-1)?.holder];
  if (!holder || theirs.some((texts) => all.every((text) => texts.includes(text)))) return null;
  const unique = all.filter((text) => !theirs.some((texts) => texts.includes(text)));
  const heading = unique.find(
    (text) =>
      text === squeeze(Element.prototype.querySelector.call(holder, HEADINGS)?.textContent ?? ""),
  );
  const text = heading ?? unique.find((text) => /\p{L}/u.test(text)) ?? unique[0] ?? all[0];
  // Any word or long number may be what the row is about. Prices, counts and its place in the list change.
  const names = (/** @type {string} */ part) =>
    !/\d/.test(part) ||
    /(?<![\d.,])\d{3,}(?![\d.,])/.test(part) ||
    (part === all[0] && !/^\d\d?\.?$/.test(part));
  const also = heading
    ? []
    : (unique.length ? unique.filter(names).slice(0, 6) : all).filter((part) => part !== text);
  const selector = isA(holder, "tr, li, article, fieldset") ? holder.localName : stepOf(holder);
  const rival = (/** @type {Element} */ other) =>
    other.matches(selector) && other.textContent?.toLowerCase().includes(text.toLowerCase());
  const serves =
    !text.endsWith("…") &&
    holder.contains(control.surface) &&
    !twins.some((twin) => nearest(twin.control.surface, rival));
  const depth =
    mine.findLastIndex((ring) => [text, ...also].some((part) => ring.texts.includes(part))) + 1;
  return { row: text, row_also: also, row_depth: depth, row_selector: serves ? selector : "" };
}

/** The selectors that lead to an element, one for each shadow root on the way. @param {Element} element @returns {string[]} */
function pathTo(element) {
  const root = element.getRootNode();
  return [...(root instanceof ShadowRoot ? pathTo(root.host) : []), selectorOf(element)];
}

/** Its selector, and whether another frame shows the same page. @param {{ id: number }} request */
function describeFrame({ id }) {
  const frame = elementOf(id);
  const page = (/** @type {Element} */ other) => (attributeOf(other, "src") ?? "").split(/[?#]/)[0];
  return (
    frame && [
      pathTo(frame).join(" "),
      deepAll("iframe, frame").some((other) => other !== frame && page(other) === page(frame)),
    ]
  );
}

/** @param {{ id: number }} request */
function describeControl({ id }) {
  const control = recalled(id);
  if (!control) return null;
  const { element, surface, role, name } = control;
  const deep = pageSize < SEARCHED_WHOLE || element.getRootNode() !== document;
  const alike = candidatesFor({ role, name, tag: element.localName }, deep).filter(
    (other) => other.name === name,
  );
  const nth = Math.max(
    0,
    alike.findIndex((other) => holds(element, other.element)),
  );
  const twins = alike
    .slice(Math.max(0, nth - 100), nth + 100)
    .filter((other) => !holds(element, other.element))
    .map(sight);
  const own = sight(control);
  const { facts } = own;
  const row = rowFacts(own, twins);
  const differs = /** @type {const} */ ([
    "test_id",
    "after",
    "section",
    "href",
    "field",
    "icon",
    "id",
  ]).find((key) => facts[key] && twins.every((twin) => twin.facts[key] !== facts[key]));
  const sameLink =
    !row && twins.length > 0 && facts.href && twins.every((twin) => twin.facts.href === facts.href);
  const sources = ["aria-label", "title", "placeholder", "alt", "value"].map(
    (attribute) => attributeOf(element, attribute) ?? "",
  );
  const proper =
    hasAttribute(element, "aria-labelledby") ||
    [facts.label, FIELD_ROLES.has(role) ? "" : contentOf(element), ...sources]
      .map(squeeze)
      .includes(name);
  const testId = testIdName(element);
  return {
    ...facts,
    ...row,
    role,
    nth,
    twins: twins.length,
    apart_by: sameLink ? "href" : row ? "row" : twins.length ? (differs ?? "position") : "",
    near: own.rings[0]?.texts ?? [],
    tag: element.localName,
    path: pathTo(surface),
    test_selector:
      testId && deepAll(`[${testId}="${CSS.escape(facts.test_id)}"]`).length === 1 ? testId : "",
    accessible:
      !!name &&
      proper &&
      surface === element &&
      (WIDGET_ROLES.has(role) || (role === "file" && !twins.length)) &&
      !isA(element, "summary, [contenteditable]:not([role])"),
    closed: !!nearest(parentOf(element), (ancestor) => closedRoots.has(ancestor)),
    foreign: [...(location.ancestorOrigins ?? [])].some((origin) => origin !== location.origin),
  };
}

/** The elements that a CSS selector or an XPath matches, the drawn ones alone if there are any. @param {{ selector: string }} request */
function listMatches({ selector }) {
  try {
    const path =
      /^(\(*\.?\/|xpath=)/.test(selector) &&
      document.evaluate(
        selector.replace(/^xpath=/, ""),
        document,
        null,
        XPathResult.ORDERED_NODE_SNAPSHOT_TYPE,
      );
    const nodes = path
      ? Array.from({ length: path.snapshotLength }, (_, at) => path.snapshotItem(at))
      : deepAll(selector.replace(/^css=/, ""));
    const all = nodes.filter((node) => node instanceof Element).slice(0, 1000);
    const drawn = all.filter((element) => isDrawn(surfaceOf(element)));
    return (drawn.length ? drawn : all).map(idOf);
  } catch {
    return { refusal: "badQuery" };
  }
}

/** What an assertion can ask of a control. @param {{ id: number }} request */
function inspect({ id }) {
  const control = recalled(id);
  if (!control) return null;
  const { element, role, name } = control;
  return {
    value: isPassword(element) ? null : (valueIn(element) ?? squeeze(textOf(element))),
    state: stateOf(element, role, name),
  };
}
