// Playwright's finders (by role, text, label, attribute and CSS), for page/query.rs.
//
// They see through shadow roots; Rust carries them through frames. All text is compared with its
// secrets masked, so that no query can test a guess at one.

/** @typedef {{ text: string, exact?: boolean } | { pattern: string, flags: string }} TextTest */

/**
 * One step of a query. Each narrows the elements so far, or looks inside them.
 * @typedef {{ kind: "css", selector: string }
 *   | { kind: "role", role: string, name?: TextTest, states: Record<string, unknown> }
 *   | { kind: "foreseen", role: string, name: string }
 *   | { kind: "text" | "label", text: TextTest }
 *   | { kind: "attribute", name: string, text: TextTest }
 *   | { kind: "hasText", text: TextTest, wanted: boolean }
 *   | { kind: "has", steps: QueryStep[], wanted: boolean }
 *   | { kind: "visible", wanted: boolean }
 *   | { kind: "or" | "and", steps: QueryStep[] }
 *   | { kind: "nth", index: number }} QueryStep
 */

/** @typedef {Element | Document} Scope */

/** With no `scope`, a heading is its row's if data follows it. */
const ROW_HEADING = "[scope=row], :not([scope]):has(+ td:not(:empty))";

/**
 * The elements that have a role without saying so, besides the controls of roles.js.
 * @type {Record<string, string>}
 */
const IMPLICIT_ROLES = {
  heading: "h1, h2, h3, h4, h5, h6",
  row: "tr",
  cell: "td",
  columnheader: `th:not(${ROW_HEADING})`,
  rowheader: `th:is(${ROW_HEADING})`,
  rowgroup: "thead, tbody, tfoot",
  table: "table",
  list: "ul, ol, menu",
  listitem: "li",
  option: "option",
  img: "img:not([alt=''])",
  dialog: "dialog",
  navigation: "nav",
  main: "main",
  article: "article",
  form: "form",
  region: "section:is([aria-label], [aria-labelledby])",
  banner: "header:not(:is(article, section, main) *)",
  contentinfo: "footer:not(:is(article, section, main) *)",
  complementary: "aside",
  paragraph: "p",
  group: "fieldset, details, optgroup",
  term: "dt",
  definition: "dd",
  progressbar: "progress",
  status: "output",
  time: "time",
};
const NAMED_BY_CONTENT = /^(heading|row|(grid)?cell|(column|row)header|option|listitem|term)$/;
/** Roles that only our listings have. */
const GUESSED_ROLES = /^(clickable|hoverable|draggable|droptarget|scrollable|canvas)$/;
const CLICKED_ROLES = /^(button|link|tab|menuitem|treeitem|clickable)$/;
const MAX_QUERY_MATCHES = 20000;

/**
 * The text of each element that the query under way has read.
 * @type {Map<Element, string>}
 */
const queriedTexts = new Map();

/**
 * All the text in an element, hidden or not, as Playwright reads it.
 * @param {Element} element
 * @returns {string}
 */
function queriedTextOf(element) {
  let text = queriedTexts.get(element);
  if (text !== undefined) return text;
  const isButton = element instanceof HTMLInputElement && /^(submit|button)$/.test(element.type);
  text = isButton ? element.value : "";
  for (const node of NON_RENDERED_TAGS.has(element.localName) ? [] : childrenOf(element)) {
    if (node instanceof Text) text += maskedDataOf(node);
    else if (node instanceof Element) text += queriedTextOf(node);
  }
  queriedTexts.set(element, text);
  return text;
}

/**
 * @param {TextTest} test
 * @returns {(text: string) => boolean}
 */
function matcherOf(test) {
  /** @type {(text: string) => string} */
  const comparable = (text) => withoutSecrets(normalizeSpace(text));
  if ("pattern" in test) {
    const pattern = new RegExp(test.pattern, test.flags.replace(/[gy]/g, ""));
    return (text) => pattern.test(comparable(text));
  }
  const wanted = normalizeSpace(test.text);
  // A name that was copied from a listing may have been cut there.
  const start = wanted.length > 20 && wanted.endsWith("…") ? wanted.slice(0, -1) : null;
  if (start) return (text) => comparable(text).startsWith(start);
  if (test.exact) return (text) => comparable(text) === wanted;
  return (text) => comparable(text).toLowerCase().includes(wanted.toLowerCase());
}

/** @type {(element: Element) => boolean} */
const isVisible = (element) => {
  const surface = surfaceOf(element);
  if (!isRendered(surface)) return false;
  return areaOf(boxOf(surface)) > 0 || fragmentsOf({ element, surface }).length > 0;
};

/**
 * The innermost elements in a scope whose text passes a test.
 * @param {Scope} scope
 * @param {TextTest} test
 */
function findByText(scope, test) {
  const matches = matcherOf(test);
  // What does not contain the words has no part that does.
  const mayContain = "text" in test ? matcherOf({ text: test.text }) : () => true;
  /** @type {(element: Element) => Element[]} */
  function search(element) {
    const text = queriedTextOf(element);
    if (!text || !mayContain(text)) return [];
    const children = [...childrenOf(element)].filter((child) => child instanceof Element);
    const inner = children.flatMap(search);
    return inner.length || !matches(text) ? inner : [element];
  }
  const root = scope instanceof Document ? scope.body : scope;
  return root ? search(root) : [];
}

/**
 * The names that an element with this role answers to.
 * @param {Element} element
 * @param {string} role
 * @returns {Generator<string>}
 */
function* queriedNamesOf(element, role) {
  const label = attributeOf(element, "aria-label");
  const labelledBy = referencedElements(element, "aria-labelledby").map(labelledByText).join(" ");
  if (isPartOfSecret(element)) return;
  if (isMarkupRole(role) && role !== "option") {
    const name = accessibleNameOf(element, role);
    yield name;
    yield listedNameOf(element, role);
    if (name.endsWith("…")) yield textOf(element);
  } else if (label || labelledBy) {
    yield labelledBy || label || "";
  } else if (NAMED_BY_CONTENT.test(role)) {
    yield textOf(element, role === "option");
  } else {
    const caption = element.querySelector(":scope > :is(legend, caption)")?.textContent;
    yield caption ?? attributeOf(element, "alt") ?? attributeOf(element, "title") ?? "";
  }
}

/**
 * Whether an element has the states that a query by role asks for.
 * @param {Element} element
 * @param {Record<string, unknown>} states
 */
function hasStates(element, states) {
  /** @type {Record<string, () => unknown>} */
  const readers = {
    checked: () => checkedOf(element),
    pressed: () => element.ariaPressed === "true",
    disabled: () => isDisabled(element),
    expanded: () => expandedStateOf(element),
    selected: () => element.ariaSelected === "true" || matchesSelector(element, "option:checked"),
    level: () => headingLevelOf(element, element.localName, "heading"),
  };
  const asked = Object.entries(readers).filter(([state]) => state in states);
  return asked.every(([state, read]) => read() === states[state]);
}

/**
 * @param {Scope} scope
 * @param {{ role: string, name?: TextTest, states: Record<string, unknown> }} step
 */
function findByRole(scope, { role, name, states }) {
  const matches = name ? matcherOf(name) : () => true;
  if (GUESSED_ROLES.test(role)) {
    const listed = listView(viewportBox()).controls.filter((control) => {
      const isInScope = scope instanceof Document || flatContains(scope, control.element);
      const { element } = control;
      return (
        control.role === role && isInScope && !isPartOfSecret(element) && matches(control.name)
      );
    });
    const found = listed.map(({ element }) => element);
    return found.length || !name ? found : findByText(scope, name).filter(isVisible);
  }
  const implicit = Object.hasOwn(IMPLICIT_ROLES, role) ? IMPLICIT_ROLES[role] : "[role]";
  const selector = isMarkupRole(role) ? (ROLE_SELECTORS[role] ?? FIELD_SELECTOR) : "[role]";
  return queryAllDeep(`${selector}, ${implicit}`, scope).filter((element) => {
    const declared = explicitRoleOf(element);
    const isImplied = !declared && matchesSelector(element, implicit);
    if (declared !== role && !isImplied && controlRoleOf(element) !== role) return false;
    if (!states.includeHidden && !isExposed(element)) return false;
    if (!hasStates(element, states)) return false;
    if (!name) return true;
    for (const candidate of queriedNamesOf(element, role)) {
      if (matches(candidate)) return true;
    }
    return false;
  });
}

/**
 * A control that a model has named before seeing it. Failing an exact match, it cannot be expected
 * to know a link from a tab, nor the icon or the count beside the words.
 * @param {Scope} scope
 * @param {{ role: string, name: string }} step
 */
function findForeseen(scope, { role, name }) {
  const exact = findByRole(scope, { role, name: { text: name, exact: true }, states: {} });
  if (exact.length || !CLICKED_ROLES.test(role)) return exact;
  /** @type {(text: string) => string} */
  const wordsOf = (text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
  const wanted = wordsOf(name);
  const alike = listView(viewportBox()).controls.filter((control) => {
    if (!wanted || !CLICKED_ROLES.test(control.role) || isPartOfSecret(control.element))
      return false;
    const words = wordsOf(withoutSecrets(control.name));
    return words === wanted || words.replace(/ \d+$/, "") === wanted;
  });
  return alike.map(({ element }) => element);
}

/**
 * Whether assistive technology is told of the element.
 * @param {Element} element
 */
function isExposed(element) {
  const shown = element.closest("select") ?? surfaceOf(element);
  return isRendered(shown) && !shown.closest("[aria-hidden=true]");
}

/**
 * @param {Scope} scope
 * @param {TextTest} test
 */
function findByLabel(scope, test) {
  const matches = matcherOf(test);
  const labelled = "input, select, textarea, button, [aria-label], [aria-labelledby]";
  return queryAllDeep(labelled, scope).filter((element) => {
    const sources = [...labelsOf(element), ...referencedElements(element, "aria-labelledby")];
    if (sources.some(isPartOfSecret)) return false;
    const labels = [
      attributeOf(element, "aria-label") ?? "",
      labelTextOf(element),
      ...referencedElements(element, "aria-labelledby").map(labelledByText),
    ];
    return labels.some((label) => label && matches(label));
  });
}

/**
 * @param {Scope} scope
 * @param {string} selector CSS or XPath
 */
function findBySelector(scope, selector) {
  const xpath = /^(xpath=|\(*\/\/|\.\.?(\/|$))/.test(selector) && selector.replace(/^xpath=/, "");
  refuseIfProbing(selector, !!xpath);
  if (xpath) {
    const relative = scope instanceof Element ? xpath.replace(/^\//, "./") : xpath;
    const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    const nodes = Array.from({ length: result.snapshotLength }, (_, at) => result.snapshotItem(at));
    return nodes.filter((node) => node instanceof Element);
  }
  const isRelative = scope instanceof Element && !/,|:scope/.test(selector);
  return scopesUnder(scope).flatMap((root) => {
    if (root === scope && isRelative) return [...root.querySelectorAll(`:scope ${selector}`)];
    return /^[>+~]/.test(selector) ? [] : [...root.querySelectorAll(selector)];
  });
}

/**
 * The elements that one step finds inside a scope.
 * @param {Scope} scope
 * @param {QueryStep} step
 * @returns {Element[]}
 */
function findInside(scope, step) {
  if (step.kind === "css") return findBySelector(scope, step.selector);
  if (step.kind === "role") return findByRole(scope, step);
  if (step.kind === "foreseen") return findForeseen(scope, step);
  if (step.kind === "text") return findByText(scope, step.text);
  if (step.kind === "label") return findByLabel(scope, step.text);
  if (step.kind !== "attribute") return [];
  const matches = matcherOf(step.text);
  const bearers = queryAllDeep(`[${CSS.escape(step.name)}]`, scope);
  return bearers.filter((element) => matches(attributeOf(element, step.name) ?? ""));
}

/**
 * @param {Scope[]} scopes
 * @param {QueryStep} step
 * @param {Scope[]} roots where the query began
 * @returns {Element[]}
 */
function applyStep(scopes, step, roots) {
  const elements = scopes.filter((scope) => scope instanceof Element);
  switch (step.kind) {
    case "nth":
      return [elements.at(step.index) ?? []].flat();
    case "visible":
      return elements.filter((element) => isVisible(element) === step.wanted);
    case "hasText": {
      const matches = matcherOf(step.text);
      return elements.filter((element) => matches(queriedTextOf(element)) === step.wanted);
    }
    case "has":
      return elements.filter((one) => runQuery([one], step.steps).length > 0 === step.wanted);
    case "and": {
      const others = new Set(runQuery(roots, step.steps));
      return elements.filter((element) => others.has(element));
    }
    case "or": {
      const both = [...new Set([...elements, ...runQuery(roots, step.steps)])];
      const follows = Node.DOCUMENT_POSITION_FOLLOWING;
      return both.sort((a, b) => (a.compareDocumentPosition(b) & follows ? -1 : 1));
    }
    default:
      return [...new Set(scopes.flatMap((scope) => findInside(scope, step)))];
  }
}

/**
 * @param {Scope[]} roots
 * @param {QueryStep[]} steps
 * @returns {Element[]}
 */
function runQuery(roots, steps) {
  let scopes = roots;
  for (const step of steps) scopes = applyStep(scopes, step, roots);
  return scopes.filter((scope) => scope instanceof Element);
}

/**
 * The ids of the elements that a query finds.
 * @param {{ steps: QueryStep[], within: number[] | null }} request `within` null is the document
 * @returns {number[] | Refusal}
 */
function queryElements({ steps, within }) {
  const known = within?.flatMap((id) => elementOf(id) ?? []);
  const roots = known?.filter((element) => element.isConnected) ?? [document];
  try {
    const found = runQuery(roots, steps);
    return found.length > MAX_QUERY_MATCHES ? { refusal: "tooManyMatches" } : found.map(idOf);
  } catch (error) {
    return { refusal: error instanceof ProbingQuery ? "probesSecret" : "badQuery" };
  } finally {
    queriedTexts.clear();
  }
}
