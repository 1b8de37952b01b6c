// From the arguments of Playwright's finders to the steps of a query, which injected/finders.js runs.

/** @typedef {Record<string, unknown> & { kind: string }} Step */
/** @typedef {{ steps: Step[], words: string }} Query */
/** @typedef {string | RegExp} TextPattern */

/**
 * @typedef {object} Filter
 * @property {TextPattern} [hasText]
 * @property {TextPattern} [hasNotText]
 * @property {{ _query: Query }} [has]
 * @property {{ _query: Query }} [hasNot]
 * @property {boolean} [visible]
 */

/** Playwright's own pseudo-classes, with the text in their brackets. */
const TEXT_PSEUDO_CLASS = /:(has-text|text-is|text)\(\s*(["'])(.*?)\2\s*\)|:(visible)/;

/**
 * @param {TextPattern} text
 * @param {boolean} [exact]
 */
function textTest(text, exact) {
  if (text instanceof RegExp) return { pattern: text.source, flags: text.flags };
  if (text === undefined || text === null) throw new TypeError(`the text to find is ${text}`);
  return { text: `${text}`, exact: Boolean(exact) };
}

/**
 * @param {Filter} filter
 * @returns {Step[]}
 */
function filterSteps({ hasText, hasNotText, has, hasNot, visible } = {}) {
  const steps = [];
  if (hasText !== undefined) steps.push({ kind: "hasText", text: textTest(hasText), wanted: true });
  if (hasNotText !== undefined) {
    steps.push({ kind: "hasText", text: textTest(hasNotText), wanted: false });
  }
  if (has) steps.push({ kind: "has", steps: has._query.steps, wanted: true });
  if (hasNot) steps.push({ kind: "has", steps: hasNot._query.steps, wanted: false });
  if (visible !== undefined) steps.push({ kind: "visible", wanted: visible });
  return steps;
}

/**
 * CSS, with Playwright's pseudo-classes as steps of their own.
 * @param {string} selector
 * @returns {Step[]}
 */
function cssSteps(selector) {
  const match = TEXT_PSEUDO_CLASS.exec(selector);
  if (!match) return [{ kind: "css", selector: selector.trim() }];
  const [whole, pseudoClass, , text, visible] = match;
  const before = selector.slice(0, match.index);
  const after = selector.slice(match.index + whole.length);
  const outside = before + after.replace(new RegExp(TEXT_PSEUDO_CLASS, "g"), "");
  if (outside.includes(",") || before.split("(").length !== before.split(")").length) {
    throw new TypeError(`${whole} works only in a plain selector; use filter() and or()`);
  }
  const own = { kind: "css", selector: /(^|[\s>+~])$/.test(before) ? `${before}*` : before };
  const test = visible
    ? { kind: "visible", wanted: true }
    : { kind: "hasText", text: textTest(text, pseudoClass === "text-is"), wanted: true };
  if (!after.trim()) return [own, test];
  // What follows with no space is more of the same element.
  if (/^[:.[#]/.test(after)) return [...cssSteps(before + after), test];
  if (/^\s*[+~]/.test(after)) throw new TypeError(`${whole} cannot be followed by + or ~`);
  return [own, test, ...cssSteps(after)];
}

/**
 * @param {string} selector CSS, XPath or `text=`; several may be joined by `>>`
 * @returns {Step[]}
 */
function selectorSteps(selector) {
  return `${selector}`.split(" >> ").flatMap((part) => {
    const [, engine, body] = /^(?:(text|css|nth)=)?(.*)$/s.exec(part.trim()) ?? [];
    if (engine === "nth") return [{ kind: "nth", index: Number(body) }];
    if (engine !== "text") return cssSteps(body);
    const [, pattern, flags] = /^\/(.*)\/([a-z]*)$/s.exec(body) ?? [];
    const [, , quoted] = /^(["'])(.*)\1$/s.exec(body) ?? [];
    const text = pattern ? new RegExp(pattern, flags) : (quoted ?? body);
    return [{ kind: "text", text: textTest(text, quoted !== undefined) }];
  });
}

/** @typedef {{ exact?: boolean }} Exactness */

/** @type {(name: string) => (text: TextPattern, options?: Exactness) => Step[]} */
const byAttribute = (name) => (text, options) => [
  { kind: "attribute", name, text: textTest(text, options?.exact) },
];

/**
 * The steps of each finder.
 * @type {Record<string, (...given: any[]) => Step[]>}
 */
const FINDERS = {
  getByRole(role, { name, exact, ...states } = {}) {
    const nameTest = name === undefined ? undefined : textTest(name, exact);
    return [{ kind: "role", role: `${role}`, name: nameTest, states }];
  },
  getByText: (text, options) => [{ kind: "text", text: textTest(text, options?.exact) }],
  getByLabel: (text, options) => [{ kind: "label", text: textTest(text, options?.exact) }],
  getByPlaceholder: byAttribute("placeholder"),
  getByTitle: byAttribute("title"),
  getByAltText: byAttribute("alt"),
  getByTestId: (id) => byAttribute("data-testid")(id, { exact: true }),
  locator: (selector, filter) => [
    ...(selector?._query?.steps ?? selectorSteps(selector)),
    ...filterSteps(filter),
  ],
  frameLocator: (selector) => [...selectorSteps(selector), { kind: "frame" }],
};
