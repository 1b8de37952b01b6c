// What a document's style sheets say that no element's computed style does: which elements a hover
// would reveal, and which have generated text.
//
// Asking every element in view for its pseudo-elements is slow, so the rules say whom to ask. A
// sheet is read once, and again only when its number of rules changes.

/**
 * Selectors, by what their rules do. Under a property's name are those that set it on hover.
 * @typedef {Record<"opacity" | "visibility" | "display" | "generated", string[]>} RuleSelectors
 */

/**
 * One selector for each kind of rule, or "". `isPartial` says that a sheet could not be read.
 * @typedef {Record<keyof RuleSelectors, string> & { isPartial: boolean }} StyleIndex
 */

const HOVER = /(?<!\\)(:not\(:hover\)|:hover)/g;
const PSEUDO_ELEMENT = /(?<!\\)::?(before|after)/g;
/** Content that may be words, a number or a sign, and not an icon's glyph or a separator. */
const TEXT_CONTENT = /attr\(|^"[^"]*[\p{L}\p{N}+−✓✔✗✘]|^"[-*]"/u;

/** @type {WeakMap<CSSStyleSheet, { ruleCount: number, selectors: RuleSelectors }>} */
const selectorsBySheet = new WeakMap();
/**
 * It is emptied for each walk, since sheets come and go.
 * @type {Map<Node, StyleIndex>}
 */
const styleIndexes = new Map();

/**
 * Adds a style rule's selector under each thing that it does.
 * @param {CSSStyleRule} rule
 * @param {string} selector with its nesting resolved
 * @param {RuleSelectors} selectors
 */
function indexStyleRule(rule, selector, selectors) {
  if (selector.includes(":before") || selector.includes(":after")) {
    if (!TEXT_CONTENT.test(rule.style.content)) return;
    selectors.generated.push(selector.replace(PSEUDO_ELEMENT, ":where(*)"));
  } else if (selector.includes(":hover")) {
    const unhovered = selector.replace(HOVER, ":where(*)");
    if (rule.style.opacity) selectors.opacity.push(unhovered);
    // What is not drawn cannot be hovered itself.
    if (selector.endsWith(":hover")) return;
    if (rule.style.visibility) selectors.visibility.push(unhovered);
    if (rule.style.display) selectors.display.push(unhovered);
  }
}

/**
 * Indexes rules, and those nested in them.
 * @param {Iterable<CSSRule>} rules
 * @param {string} parent the selector that `&` stands for
 * @param {RuleSelectors} selectors
 */
function indexRules(rules, parent, selectors) {
  for (const rule of rules) {
    if (rule instanceof CSSStyleRule) {
      const own = rule.selectorText;
      const selector = parent ? own.replace(/(?<!\\)&/g, () => `:is(${parent})`) : own;
      indexStyleRule(rule, selector, selectors);
      if (rule.cssRules?.length) indexRules(rule.cssRules, selector, selectors);
    } else if (rule instanceof CSSImportRule) {
      if (rule.styleSheet) indexRules(readableRulesOf(rule.styleSheet) ?? [], "", selectors);
    } else if (rule instanceof CSSGroupingRule) {
      const applies = !(rule instanceof CSSMediaRule) || matchMedia(rule.media.mediaText).matches;
      if (applies) indexRules(rule.cssRules, parent, selectors);
    } else if (parent && "style" in rule) {
      indexStyleRule(/** @type {CSSStyleRule} */ (rule), parent, selectors);
    }
  }
}

/**
 * Null for a sheet of another site, which a page may use but not read.
 * @param {CSSStyleSheet} sheet
 */
function readableRulesOf(sheet) {
  try {
    return sheet.cssRules;
  } catch {
    return null;
  }
}

/**
 * Null if the sheet cannot be read.
 * @param {CSSStyleSheet} sheet
 */
function selectorsOf(sheet) {
  const rules = readableRulesOf(sheet);
  if (!rules) return null;
  const known = selectorsBySheet.get(sheet);
  if (known?.ruleCount === rules.length) return known.selectors;
  /** @type {RuleSelectors} */
  const selectors = { opacity: [], visibility: [], display: [], generated: [] };
  indexRules(rules, "", selectors);
  selectorsBySheet.set(sheet, { ruleCount: rules.length, selectors });
  return selectors;
}

/**
 * The index of the sheets that apply to an element.
 * @param {Element} element
 * @returns {StyleIndex}
 */
function styleIndexOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (Node.prototype.getRootNode.call(element));
  const known = styleIndexes.get(root);
  if (known) return known;
  const sheets = [...root.styleSheets, ...adoptedSheetsOf(root)].map(selectorsOf);
  /** @param {keyof RuleSelectors} kind */
  function joined(kind) {
    const all = sheets.flatMap((selectors) => selectors?.[kind] ?? []);
    // Within `:is()`, a selector that is no longer valid does not spoil the others.
    return all.length ? `:is(${all.join()})` : "";
  }
  const index = {
    opacity: joined("opacity"),
    visibility: joined("visibility"),
    display: joined("display"),
    generated: joined("generated"),
    isPartial: sheets.includes(null),
  };
  styleIndexes.set(root, index);
  return index;
}

/**
 * Firefox does not let an isolated world go through these.
 * @param {Document | ShadowRoot} root
 */
function adoptedSheetsOf(root) {
  try {
    return [...root.adoptedStyleSheets];
  } catch {
    return [];
  }
}

/**
 * Whether a rule of this kind is for the element.
 * @param {Element} element
 * @param {keyof RuleSelectors} kind
 */
function hasRule(element, kind) {
  const selector = styleIndexOf(element)[kind];
  return selector !== "" && matchesSelector(element, selector);
}
