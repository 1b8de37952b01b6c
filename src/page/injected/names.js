// The accessible name of a control.
//
// It starts from the sources of the ARIA name computation, and goes on to what a sighted person
// would go by, such as the text beside a field. Every read is bounded, however large the element.

const MAX_NAME_LENGTH = 100;
const MAX_DROP_TARGET_NAME_LENGTH = 40;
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
 * @param {boolean} atAGlance
 */
function labelTextOf(element, atAGlance = false) {
  return labelsOf(element)
    .map((label) => contentTextOf(label, { skips: (part) => part === element, atAGlance }))
    .join(" ");
}

/**
 * The text that an element's content contributes to a name.
 * @param {Element} root
 * @param {object} options
 * @param {number} [options.maxLength] reading stops well after this many characters
 * @param {(descendant: Element) => boolean} [options.skips] which descendants to leave out
 * @param {boolean} [options.includeHidden]
 * @param {boolean} [options.ignoreAria] read what is on the screen, whatever ARIA and `alt` say
 * @param {boolean} [options.atAGlance] leave out icons' words, and write the rest as it looks
 */
function contentTextOf(root, options = {}) {
  const { maxLength = MAX_NAME_LENGTH, skips, includeHidden, ignoreAria, atAGlance } = options;
  let text = "";
  let nodesLeft = MAX_CONTENT_NODES;
  let hasUnseen = false;
  let takesUnseen = false;

  /**
   * @param {Element} parent
   * @param {CSSStyleDeclaration} style
   * @param {Look} look
   */
  function readChildren(parent, style, look) {
    for (const node of childrenOf(parent)) {
      if (text.length > maxLength * 2 || nodesLeft < 0) return;
      nodesLeft--;
      if (node instanceof Text) {
        const isIcon = atAGlance && isIconText(node.data, style);
        text += isIcon ? " " : asItLooks(node.data.replace(/\s+/g, " "), look);
      } else if (node instanceof Element && !skips?.(node)) {
        readElement(node, look);
      }
    }
  }

  /**
   * @param {Element} element
   * @param {Look} around
   */
  function readElement(element, around) {
    if (element instanceof SVGTitleElement) text += ` ${element.textContent} `;
    if (NON_RENDERED_TAGS.has(element.localName)) return;
    if (element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement) return;
    const style = getComputedStyle(element);
    const { display, visibility } = style;
    if (!includeHidden) {
      if (display === "none" || visibility !== "visible") return;
      if (!ignoreAria && element.ariaHidden === "true") return;
    }
    // Words for screen readers name a control only if it shows none.
    const isUnseen = atAGlance && !includeHidden && hidesItsText(element, style);
    if (isUnseen && !takesUnseen) {
      hasUnseen = true;
      return;
    }
    const alternative = ignoreAria ? null : textAlternativeOf(element);
    if (alternative) {
      text += ` ${alternative} `;
      return;
    }
    const isInline = element.localName !== "br" && (display === "inline" || display === "contents");
    const gap = isInline ? "" : " ";
    text += gap;
    readChildren(element, style, atAGlance ? lookOf(element, style, around) : around);
    text += gap;
  }

  readChildren(root, getComputedStyle(root), PLAIN_LOOK);
  if (hasUnseen && !/\p{L}/u.test(text)) {
    takesUnseen = true;
    text = "";
    readChildren(root, getComputedStyle(root), PLAIN_LOOK);
  }
  return normalizeSpace(atAGlance ? joinLooks(text).replace(/\p{Co}/gu, "") : text);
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
 * @param {boolean} atAGlance leave out another item's text, and an editor's line numbers
 */
function neighbouringText(field, side, atAGlance) {
  /** @type {Node | null} */
  let node = field;
  for (let steps = 0; node && node !== document.body && steps < MAX_NEIGHBOUR_STEPS; steps++) {
    /** @type {Node | null} */
    const sibling = node[side];
    if (atAGlance && node instanceof HTMLLIElement) break;
    node = sibling ?? node.parentElement;
    let text = "";
    if (sibling instanceof Text) {
      text = normalizeSpace(sibling.data);
    } else if (sibling instanceof Element) {
      if (controlRoleOf(sibling) || sibling.querySelector("input, select, textarea, button")) break;
      if (isRendered(sibling)) text = contentTextOf(sibling);
      if (atAGlance && /gutter/i.test(attributeOf(sibling, "class") ?? "")) text = "";
    }
    if (text) return text.length <= MAX_NEIGHBOUR_LENGTH ? text : "";
  }
  return "";
}

/**
 * Whether the nearest text around a control lies only before it. What follows is then another row's.
 * @param {Element} element
 */
function endsItsRow(element) {
  /** @type {(node: Node, side: "nextSibling" | "previousSibling") => boolean} */
  function hasTextOn(node, side) {
    for (let sibling = node[side]; sibling; sibling = sibling[side]) {
      if (!(sibling instanceof Comment) && !isBlank(sibling.textContent ?? "")) return true;
    }
    return false;
  }
  for (const node of [...inclusiveAncestors(element)].slice(0, MAX_NEIGHBOUR_STEPS)) {
    if (node === document.body || hasTextOn(node, "nextSibling")) break;
    if (hasTextOn(node, "previousSibling")) return true;
  }
  return false;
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
 * @param {boolean} atAGlance as for `listedNameOf`
 * @returns {Generator<string | null | undefined>}
 */
function* nameSources(element, role, atAGlance) {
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
  yield labelTextOf(element, atAGlance);
  yield attributeOf(element, "alt");
  if (isInput && role === "button") yield buttonTextOf(element);
  if (!isField) {
    yield contentTextOf(element, { atAGlance });
    yield contentTextOf(element, { ignoreAria: true, atAGlance });
  }
  yield attributeOf(element, "title");
  yield (
    attributeOf(element, "placeholder") ||
    attributeOf(element, "aria-placeholder") ||
    attributeOf(element, "data-placeholder")
  );
  if (!isField) {
    yield generatedTextOf(element, "::before") + generatedTextOf(element, "::after");
    yield element.querySelector("[title]")?.getAttribute("title");
    // An icon's word is better than no name.
    if (atAGlance) yield contentTextOf(element, { ignoreAria: true }).replace(/\p{Co}/gu, "");
  }
  if (atAGlance && role === "droptarget")
    yield neighbouringText(element, "previousSibling", atAGlance);
  if (isCustomCombobox && !isInput)
    yield atAGlance ? closedTextOf(element) : contentTextOf(element);
  if (isField || role === "checkbox") {
    const isBox = role === "checkbox" || role === "radio";
    const captionFollows = isBox && !(atAGlance && endsItsRow(element));
    yield neighbouringText(element, captionFollows ? "nextSibling" : "previousSibling", atAGlance);
  }
  if (isField) yield attributeOf(element, "name");
}

/**
 * What a select widget shows, without the options that it shows as well while it is open.
 * @param {Element} widget
 */
function closedTextOf(widget) {
  /** @type {(part: Element) => boolean} */
  const isOption = (part) => matchesSelector(part, `${OPTION_SELECTOR}, a[href], [role$=menu]`);
  return contentTextOf(widget, { skips: isOption, atAGlance: true });
}

/** @param {Iterable<string | null | undefined>} sources */
function firstName(sources) {
  for (const source of sources) {
    const name = normalizeSpace(source ?? "");
    if (name) return truncate(name, MAX_NAME_LENGTH);
  }
  return "";
}

/**
 * The name of a control with this role, or "" if it has none. Recordings store it, so the rules for
 * it must not change.
 * @param {Element} element
 * @param {string} role
 * @returns {string}
 */
const accessibleNameOf = (element, role) => firstName(nameSources(element, role, false));

/**
 * The name that a listing shows: as a person would read it, without the words of icon fonts.
 * @param {Element} element
 * @param {string} role
 * @returns {string}
 */
function listedNameOf(element, role) {
  const name = firstName(nameSources(element, role, true));
  // What a drop target holds is listed by itself.
  return role === "droptarget" ? truncate(name, MAX_DROP_TARGET_NAME_LENGTH) : name;
}

/**
 * The control with the name that a recording knows it by.
 * @param {Control} control
 * @returns {Control}
 */
function asRecorded(control) {
  const { element, role, evidence } = control;
  return evidence === "scroll" ? control : { ...control, name: accessibleNameOf(element, role) };
}
