// Describing a control so that a later run can find it, and listing the controls that it might
// then be, for page/locate.rs and page/actions/expect.rs.
//
// The recorded control and its later candidates are described by the same code, so that Rust can
// compare them field by field. The field names are those of stored recordings.

/** @typedef {{ role: string, name: string, tag?: string, test_id?: string, id?: string, word?: string, href?: string, holding?: string }} Wanted */
/** @typedef {Pick<Control, "element" | "surface" | "role" | "name">} Candidate */

/**
 * What a control is known by, besides its role.
 * @typedef {object} Fingerprint
 * @property {Candidate} control
 * @property {TextLevel[]} levels
 * @property {ReturnType<typeof locatorAttributesOf>} attributes
 */

const TEST_ID_ATTRIBUTES = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
/**
 * What to search for a role. Any other role that comes from markup has `FIELD_SELECTOR`.
 * @type {Record<string, string>}
 */
const ROLE_SELECTORS = { link: "a, area, [role]", button: "button, input, summary, [role]" };
const FIELD_SELECTOR = "input, textarea, select, audio, video, [role], [contenteditable]";
/** The attributes that may tell a control from its duplicates, best first. */
const DISTINGUISHING_ATTRIBUTES = /** @type {const} */ ([
  "test_id",
  "after",
  "section",
  "href",
  "field",
  "icon",
  "id",
]);
/** On a page with this many elements, a step does not pay for a search of every shadow root. */
const DEEP_SEARCH_ELEMENTS = 5000;
const MAX_CANDIDATES = 5000;
const MAX_SELECTOR_MATCHES = 1000;
/** How many duplicates on each side of a control it is compared with. */
const DUPLICATES_COMPARED = 100;
const MAX_HREF_LENGTH = 300;
const MAX_ICON_PATH_LENGTH = 40;
const MAX_ICON_HINT_LENGTH = 60;
/** How many tags, from the control upwards, make up its structure. */
const STRUCTURE_TAGS = 4;

// ---- What a control is known by ----

/**
 * The name of the attribute that holds the element's test id, or "".
 * @param {Element} element
 */
function testIdAttributeOf(element) {
  return TEST_ID_ATTRIBUTES.find((name) => attributeOf(element, name)) ?? "";
}

/**
 * The element's test id, or "".
 * @param {Element} element
 */
function testIdOf(element) {
  const attribute = testIdAttributeOf(element);
  return attribute ? (attributeOf(element, attribute) ?? "") : "";
}

/**
 * Where a link leads, without this document's origin; "" if its `href` names no place.
 * @param {Element} element
 */
function stableHrefOf(element) {
  const href = attributeOf(element, "href") ?? "";
  if (/^(javascript|data|blob):/.test(href)) return "";
  // A fragment with a slash in it is a route.
  const isPlainFragment = href.startsWith("#") && !href.includes("/");
  if (isPlainFragment && !document.getElementById(href.slice(1))) return "";
  return truncate(href.replace(location.origin, ""), MAX_HREF_LENGTH);
}

/**
 * What a control with no name shows: the start of its SVG path, or else a hint.
 * @param {Element} element
 */
function iconOf(element) {
  const path = element.querySelector("path")?.getAttribute("d");
  if (path) return truncate(path, MAX_ICON_PATH_LENGTH);
  return truncate(purposeHintOf(element), MAX_ICON_HINT_LENGTH);
}

/**
 * The tags of the element's nearest ancestors, and its own.
 * @param {Element} element
 */
function structureOf(element) {
  const nearest = [...inclusiveAncestors(element)].slice(0, STRUCTURE_TAGS);
  const tags = nearest.map(({ localName }) => localName);
  return tags.reverse().join(" > ");
}

/**
 * The control's `ElementAttributes`, as Rust calls them.
 * @param {Candidate} control
 * @param {TextLevel[]} levels
 */
function locatorAttributesOf({ element, surface, role, name }, levels) {
  return {
    name,
    steady: nameWithoutBadges({ element, surface, role, name }),
    label: labelTextOf(element),
    test_id: testIdOf(element),
    id: stableIdOf(element),
    href: stableHrefOf(element),
    field: attributeOf(element, "name") ?? "",
    icon: name ? "" : iconOf(element),
    after: precedingTextOf(surface, levels[0]),
    section: sectionOf(surface),
    structure: structureOf(surface),
    document: isMainFrame() ? "" : location.pathname + location.search,
  };
}

/**
 * Reads what a control is known by.
 * @param {Candidate} control
 * @returns {Fingerprint}
 */
function fingerprintOf(control) {
  const levels = textLevelsOf(control);
  return { control, levels, attributes: locatorAttributesOf(control, levels) };
}

// ---- Candidates ----

/**
 * Whether a role is one that `controlRoleOf` gives, and not one that was guessed.
 * @param {string} role
 */
function isMarkupRole(role) {
  return WIDGET_ROLES.has(role) || /^(listbox|file|color|audio|video)$/.test(role);
}

/**
 * The longest run of letters in a text.
 * @param {string} text
 */
function longestWordOf(text) {
  const words = text.split(/[^\p{L}]+/u);
  return words.reduce((longest, word) => (word.length > longest.length ? word : longest), "");
}

/**
 * Whether the element's name could have this word in it. It is a quick test, since working out a
 * name is slow.
 * @param {Element} element
 * @param {string} role
 * @param {string} word
 */
function mayHaveInName(element, role, word) {
  if (FIELD_ROLES.has(role) || role === "scrollable") return true;
  const text = (element.textContent ?? "").trim();
  if (!text || text.includes(word)) return true;
  if (element.querySelector("[alt], [aria-label], slot")) return true;
  return matchesSelector(element, "[aria-label], [aria-labelledby]");
}

/**
 * Whether the element has the wanted link, test id or id.
 * @param {Element} element
 * @param {Wanted} wanted
 */
function hasWantedId(element, { test_id: testId, id, href }) {
  if (href && stableHrefOf(element) === href) return true;
  if (testId && testIdOf(element) === testId) return true;
  return !!id && attributeOf(element, "id") === id;
}

/** @type {(element: Element) => boolean} */
const scrollsAtAll = (element) =>
  canScroll(element, "y") || canScroll(element, "x") || scrollsByWheel(element);

/**
 * The rendered controls of this role that have the same id, or the same name but for its numbers, or
 * the wanted `word` in their name.
 * @param {Wanted} wanted
 * @param {boolean} inShadowRoots whether to search those too
 * @returns {Candidate[]}
 */
function findCandidates(wanted, inShadowRoots = true) {
  const { role } = wanted;
  const fromMarkup = isMarkupRole(role);
  const markupRole = fromMarkup ? role : "";
  const selector = fromMarkup
    ? (ROLE_SELECTORS[role] ?? FIELD_SELECTOR)
    : CSS.escape(wanted.tag || "div");
  const word = wanted.word || longestWordOf(wanted.name);
  const maskedName = maskNumbers(wanted.name);
  const modal = document.querySelector("dialog:modal");
  const elements = inShadowRoots ? queryAllDeep(selector) : document.querySelectorAll(selector);

  /** @type {Candidate[]} */
  const found = [];
  for (const element of elements) {
    const hasId = hasWantedId(element, wanted);
    if (!hasId && !mayHaveInName(element, role, word)) continue;
    const surface = codeEditorAround(element, viewportBox()) ?? surfaceOf(element);
    if (controlRoleOf(element) !== markupRole || !isRendered(surface)) continue;
    if (modal && !flatContains(modal, element)) continue;
    if (role === "scrollable" && !scrollsAtAll(element)) continue;
    const name = role === "scrollable" ? paneNameOf(element) : accessibleNameOf(element, role);
    const hasWord = !!wanted.word && name.includes(wanted.word);
    if (hasId || hasWord || maskNumbers(name) === maskedName)
      found.push({ element, surface, role, name });
  }
  return fromMarkup ? found : withoutWrappers(found);
}

/**
 * The innermost candidates. A wrapper has the name of what it wraps.
 * @param {Candidate[]} candidates
 */
function withoutWrappers(candidates) {
  return candidates.filter(
    ({ element }) =>
      !candidates.some((other) => other.element !== element && element.contains(other.element)),
  );
}

/** @type {(field: Element) => string} */
const editedTextOf = (field) => ("value" in field ? String(field.value) : field.textContent);

/**
 * The controls that a recorded one might be, for Rust to choose from.
 * @param {Wanted} wanted
 */
function listCandidates(wanted) {
  const fingerprints = findCandidates(wanted).slice(0, MAX_CANDIDATES).map(fingerprintOf);
  return fingerprints.map(({ control, levels, attributes }) => ({
    ...attributes,
    element: idOf(control.element),
    around: levels.map(({ texts }) => texts),
    holds: !!wanted.holding && editedTextOf(control.element).includes(wanted.holding),
  }));
}

// ---- Locators ----

/**
 * The selectors that lead to an element, one for each shadow root on the way.
 * @param {Element} element
 * @returns {string[]}
 */
function selectorPathOf(element) {
  const root = element.getRootNode();
  const pathToHost = root instanceof ShadowRoot ? selectorPathOf(root.host) : [];
  return [...pathToHost, uniqueSelectorOf(element)];
}

/**
 * A frame's selector, and whether another frame shows the same page.
 * @param {{ id: number }} request
 */
function describeFrame({ id }) {
  const frame = elementOf(id);
  if (!frame) return null;
  /** @type {(frame: Element) => string} */
  const pageOf = (element) => (attributeOf(element, "src") ?? "").split(/[?#]/)[0];
  const selector = selectorPathOf(frame).join(" ");
  const hasDuplicate = queryAllDeep("iframe, frame").some(
    (other) => other !== frame && pageOf(other) === pageOf(frame),
  );
  return [selector, hasDuplicate];
}

/**
 * The other controls with the same role and name, and this one's index among them all.
 * @param {Control} control
 */
function duplicatesOf({ element, role, name }) {
  const inShadowRoots =
    pageElementCount < DEEP_SEARCH_ELEMENTS || element.getRootNode() !== document;
  const candidates = findCandidates({ role, name, tag: element.localName }, inShadowRoots);
  const sameName = candidates.filter((other) => other.name === name);
  /** @type {(other: Candidate) => boolean} */
  const isItself = (other) => flatContains(element, other.element);
  const index = Math.max(0, sameName.findIndex(isItself));
  const duplicates = sameName
    .slice(Math.max(0, index - DUPLICATES_COMPARED), index + DUPLICATES_COMPARED)
    .filter((other) => !isItself(other))
    .map(fingerprintOf);
  return { index, duplicates };
}

/**
 * What tells a control from its duplicates: "row", an attribute or "position". "" if it has none.
 * @param {Fingerprint} own
 * @param {Fingerprint[]} duplicates
 * @param {RowDescription | null} row
 */
function disambiguatorOf({ attributes }, duplicates, row) {
  if (row) return "row";
  if (!duplicates.length) return "";
  // Links that all lead to the same place are as good as each other.
  const { href } = attributes;
  if (href && duplicates.every((other) => other.attributes.href === href)) return "href";
  const distinguishing = DISTINGUISHING_ATTRIBUTES.find((key) => {
    const value = attributes[key];
    return value && duplicates.every((other) => other.attributes[key] !== value);
  });
  return distinguishing ?? "position";
}

/**
 * The attribute with the element's test id, if no other element has that id; or "".
 * @param {Element} element
 */
function uniqueTestIdAttributeOf(element) {
  const attribute = testIdAttributeOf(element);
  if (!attribute) return "";
  const bearers = queryAllDeep(`[${attribute}="${CSS.escape(testIdOf(element))}"]`);
  return bearers.length === 1 ? attribute : "";
}

/**
 * The control's `Locator`, as Rust calls it. Null if the control is gone.
 * @param {{ id: number }} request
 */
function describeControl({ id }) {
  const listed = recallControl(id);
  if (!listed) return null;
  const control = asRecorded(listed);
  const { element, surface, role } = control;
  const { index, duplicates } = duplicatesOf(control);
  const own = fingerprintOf(control);
  const row = describeRow(own, duplicates);
  return {
    ...own.attributes,
    ...row,
    role,
    nth: index,
    twins: duplicates.length,
    apart_by: disambiguatorOf(own, duplicates, row),
    near: own.levels[0]?.texts ?? [],
    tag: element.localName,
    path: selectorPathOf(surface),
    test_selector: uniqueTestIdAttributeOf(element),
    accessible: isFoundByRole(own, duplicates),
    decorated: hasDecoratedName(element),
    code_editor: !!codeEditorAround(element, viewportBox()),
    dismisses: dismissalRankOf(element, control.name) > 0,
    closed: !!flatClosest(parentOf(element), (ancestor) => closedRoots.has(ancestor)),
    foreign: [...(location.ancestorOrigins ?? [])].some((origin) => origin !== location.origin),
  };
}

// ---- Selectors and assertions ----

/**
 * The nodes that a CSS selector or an XPath matches. Throws if it is neither.
 * @param {string} query
 * @returns {(Node | null)[]}
 */
function evaluateQuery(query) {
  const isXPath = /^(\(*\.?\/|xpath=)/.test(query);
  if (!isXPath) return queryAllDeep(query.replace(/^css=/, ""));
  const xpath = query.replace(/^xpath=/, "");
  const result = document.evaluate(xpath, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
}

/**
 * The ids of the elements that a CSS selector or an XPath matches; the rendered ones alone, if
 * there are any.
 * @param {{ selector: string }} request
 * @returns {number[] | Refusal}
 */
function listMatches({ selector }) {
  try {
    const elements = evaluateQuery(selector)
      .filter((node) => node instanceof Element)
      .slice(0, MAX_SELECTOR_MATCHES);
    const rendered = elements.filter((element) => isRendered(surfaceOf(element)));
    return (rendered.length ? rendered : elements).map(idOf);
  } catch {
    return { refusal: "badQuery" };
  }
}

/**
 * What an assertion can ask of a control.
 * @param {{ id: number }} request
 */
function inspect({ id }) {
  const control = recallControl(id);
  if (!control) return null;
  const { element, role, name } = control;
  const value = isPassword(element)
    ? null
    : (fieldValueOf(element) ?? normalizeSpace(textOf(element)));
  return { value, state: controlStateOf(element, role, name) };
}
