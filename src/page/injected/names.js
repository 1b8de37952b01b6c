// The accessible name of a control.
//
// It starts from the sources of the ARIA name computation, and goes on to what a sighted person
// would go by, such as the text beside a field. Every read is bounded, however large the element.

const MAX_NAME_LENGTH = 100;
/** How many nodes are read for the text of one element. */
const MAX_CONTENT_NODES = 400;
/** How many siblings and parents away from a field its caption may be. */
const MAX_NEIGHBOUR_STEPS = 8;
/** A longer text beside a field is no caption. */
const MAX_NEIGHBOUR_LENGTH = 60;
/** A select with less area than this has been hidden for a widget to take its place. */
const HIDDEN_SELECT_AREA = 10;

/**
 * The elements that an ID reference list, such as `aria-labelledby`, names.
 * @param {Element} element
 * @param {string} attribute
 * @returns {Element[]}
 */
function referencedElements(element, attribute) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = attributeOf(element, attribute)?.split(/\s+/) ?? [];
  return ids.flatMap((id) => root.getElementById?.(id) ?? []);
}

/**
 * The element's `label` elements.
 * @param {Element} element
 * @returns {Element[]}
 */
function labelsOf(element) {
  if (!("labels" in element && element.labels instanceof NodeList)) return [];
  return /** @type {Element[]} */ ([...element.labels]);
}

/**
 * The text of the element's labels, without the element's own.
 * @param {Element} element
 */
function labelTextOf(element) {
  return labelsOf(element)
    .map((label) => contentTextOf(label, { without: element }))
    .join(" ");
}

/**
 * The text of a pseudo-element, without the private use area: what icon fonts draw says nothing.
 * @param {Element} element
 * @param {"::before" | "::after"} pseudo
 */
function generatedTextOf(element, pseudo) {
  const text = /^"(.*)"$/.exec(getComputedStyle(element, pseudo).content)?.[1] ?? "";
  return text.replace(/[\p{Co}\\]/gu, "");
}

/**
 * The text that an element's content contributes to a name.
 * @param {Element} root
 * @param {object} options
 * @param {number} [options.maxLength] reading stops well after this many characters
 * @param {Element} [options.without] a descendant to leave out
 * @param {boolean} [options.includeHidden]
 * @param {boolean} [options.ignoreAria] read what is on the screen, whatever ARIA and `alt` say
 */
function contentTextOf(root, options = {}) {
  const { maxLength = MAX_NAME_LENGTH, without, includeHidden, ignoreAria } = options;
  let text = "";
  let nodesLeft = MAX_CONTENT_NODES;

  /** @param {Element} parent */
  function readChildren(parent) {
    for (const node of childrenOf(parent)) {
      if (text.length > maxLength * 2 || nodesLeft < 0) return;
      nodesLeft--;
      if (node instanceof Text) text += node.data.replace(/\s+/g, " ");
      else if (node instanceof Element && node !== without) readElement(node);
    }
  }

  /** @param {Element} element */
  function readElement(element) {
    if (element instanceof SVGTitleElement) text += ` ${element.textContent} `;
    if (NON_RENDERED_TAGS.has(element.localName)) return;
    if (element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement) return;
    const { display, visibility } = getComputedStyle(element);
    if (!includeHidden) {
      if (display === "none" || visibility !== "visible") return;
      if (!ignoreAria && element.ariaHidden === "true") return;
    }
    const alternative = ignoreAria ? null : textAlternativeOf(element);
    if (alternative) {
      text += ` ${alternative} `;
      return;
    }
    const isInline = element.localName !== "br" && (display === "inline" || display === "contents");
    const gap = isInline ? "" : " ";
    text += gap;
    readChildren(element);
    text += gap;
  }

  readChildren(root);
  return normalizeSpace(text);
}

/**
 * The text that stands for the element's content, if it has one.
 * @param {Element} element
 */
function textAlternativeOf(element) {
  return attributeOf(element, "aria-label") || attributeOf(element, "alt");
}

/**
 * The short text beside a field that has no label. The search stops at another control.
 * @param {Element} field
 * @param {"previousSibling" | "nextSibling"} side
 */
function neighbouringText(field, side) {
  /** @type {Node | null} */
  let node = field;
  for (let steps = 0; node && node !== document.body && steps < MAX_NEIGHBOUR_STEPS; steps++) {
    /** @type {Node | null} */
    const sibling = node[side];
    node = sibling ?? node.parentElement;
    let text = "";
    if (sibling instanceof Text) {
      text = normalizeSpace(sibling.data);
    } else if (sibling instanceof Element) {
      if (controlRoleOf(sibling) || sibling.querySelector("input, select, textarea, button")) break;
      if (isRendered(sibling)) text = contentTextOf(sibling);
    }
    if (text) return text.length <= MAX_NEIGHBOUR_LENGTH ? text : "";
  }
  return "";
}

/**
 * The hidden, labelled select that a widget was put around or after.
 * @param {Element} widget
 */
function selectReplacedBy(widget) {
  const hiddenBefore = [widget, widget.parentElement, widget.parentElement?.parentElement]
    .map((element) => element?.previousElementSibling)
    .filter((sibling) => sibling && areaOf(boxOf(sibling)) < HIDDEN_SELECT_AREA);
  const candidates = [widget.querySelector("select"), ...hiddenBefore];
  return candidates.find(isLabelledSelect) ?? null;
}

/**
 * Whether the element is a select that has a label.
 * @param {Element | null | undefined} element
 */
function isLabelledSelect(element) {
  if (!(element instanceof HTMLSelectElement)) return false;
  return element.labels.length > 0 || !!element.ariaLabel;
}

/**
 * The text that an element gives to a control whose `aria-labelledby` names it.
 * @param {Element} label
 */
function labelledByText(label) {
  const ariaLabel = attributeOf(label, "aria-label");
  return ariaLabel ?? contentTextOf(label, { includeHidden: !isRendered(label) });
}

/**
 * The text on an input that is a button.
 * @param {HTMLInputElement} input
 */
function buttonTextOf(input) {
  if (input.value) return input.value;
  if (input.type === "button") return "";
  return input.type === "reset" ? "Reset" : "Submit";
}

/**
 * The texts that may name a control, best first. Each is worked out only when it is asked for.
 * @param {Element} element
 * @param {string} role
 * @returns {Generator<string | null | undefined>}
 */
function* nameSources(element, role) {
  const isInput = element instanceof HTMLInputElement;
  const isField = FIELD_ROLES.has(role) || isInput;
  const isCustomCombobox = role === "combobox" && !(element instanceof HTMLSelectElement);
  const labelledBy = referencedElements(element, "aria-labelledby").filter(
    (label) => !isField || label !== element,
  );

  const replacedSelect = isCustomCombobox ? selectReplacedBy(element) : null;
  if (replacedSelect) yield accessibleNameOf(replacedSelect, "listbox");
  yield labelledBy.map(labelledByText).join(" ");
  yield attributeOf(element, "aria-label");
  yield labelTextOf(element);
  yield attributeOf(element, "alt");
  if (isInput && role === "button") yield buttonTextOf(element);
  if (!isField) yield contentTextOf(element) || contentTextOf(element, { ignoreAria: true });
  yield attributeOf(element, "title");
  yield (
    attributeOf(element, "placeholder") ||
    attributeOf(element, "aria-placeholder") ||
    attributeOf(element, "data-placeholder")
  );
  if (!isField) {
    yield generatedTextOf(element, "::before") + generatedTextOf(element, "::after");
    yield element.querySelector("[title]")?.getAttribute("title");
  }
  if (isCustomCombobox && !isInput) yield contentTextOf(element);
  if (isField || role === "checkbox") {
    const captionFollows = role === "checkbox" || role === "radio";
    yield neighbouringText(element, captionFollows ? "nextSibling" : "previousSibling");
  }
  if (isField) yield attributeOf(element, "name");
}

/**
 * The name of a control with this role, or "" if it has none.
 * @param {Element} element
 * @param {string} role
 * @returns {string}
 */
function accessibleNameOf(element, role) {
  for (const source of nameSources(element, role)) {
    const name = normalizeSpace(source ?? "");
    if (name) return truncate(name, MAX_NAME_LENGTH);
  }
  return "";
}
