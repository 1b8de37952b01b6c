// Which elements an action has changed, and what it has selected.
//
// A line can be new in view because the page scrolled or a dialog closed. Only one whose element was
// touched is news then.

/** Attributes that may show or hide what an element holds. */
const REVEALING_ATTRIBUTES = new Set(["class", "style", "hidden", "open"]);
const MAX_TOUCHED_PER_BATCH = 500;
const MAX_SELECTION_LENGTH = 200;
/** Classes that only follow the pointer or the focus. */
const PASSING_CLASS = /focus|hover|ripple|press|anim|wave|touched|dirty|pristine|^active$/i;

/**
 * Elements that were added or restyled since the action began, which counts for all in them.
 * @type {WeakSet<Node>}
 */
let touchedSubtrees = new WeakSet();
/**
 * Text nodes that were added or rewritten since then.
 * @type {WeakSet<Node>}
 */
let touchedTexts = new WeakSet();
/**
 * The control that the action works on, with the classes that it had.
 * @type {{ element: Element, classes: string[] } | null}
 */
let styledTarget = null;

function forgetTouched() {
  touchedSubtrees = new WeakSet();
  touchedTexts = new WeakSet();
  styledTarget = null;
}

/** @param {MutationRecord[]} records */
function recordTouched(records) {
  for (const record of records.slice(-MAX_TOUCHED_PER_BATCH)) {
    const { type, target, attributeName, addedNodes } = record;
    if (type === "characterData") touchedTexts.add(target);
    if (attributeName && REVEALING_ATTRIBUTES.has(attributeName)) touchedSubtrees.add(target);
    for (const node of addedNodes)
      (node instanceof Text ? touchedTexts : touchedSubtrees).add(node);
  }
}

/**
 * Whether all that is in an element counts as touched. What wraps the whole page is restyled for
 * many reasons, such as a dialog that stops it from scrolling.
 * @param {Element} element
 * @param {Box} box
 */
function isTouchedSubtree(element, box) {
  if (!touchedSubtrees.has(element) || element === document.body) return false;
  return element !== document.documentElement && areaOf(box) < innerWidth * innerHeight * 0.8;
}

/** @type {(element: Element) => string[]} */
const lastingClassesOf = (element) =>
  [...unclobbered(element, "classList")].filter((name) => !PASSING_CLASS.test(name));

/** @param {Element} element the control that the action works on */
function watchClassesOf(element) {
  styledTarget = { element, classes: lastingClassesOf(element) };
}

/** The classes that the action's control has gained and lost, or null if it has the same. */
function classChangeOfTarget() {
  if (!styledTarget?.element.isConnected) return null;
  const { element, classes: before } = styledTarget;
  const after = lastingClassesOf(element);
  const gained = truncate(after.filter((name) => !before.includes(name)).join(" "), 60);
  const lost = truncate(before.filter((name) => !after.includes(name)).join(" "), 60);
  return gained || lost ? { gained, lost } : null;
}

/** The text that is selected in view, or null. It is never a password's. */
function selectedText() {
  const field = focusedElement();
  let text;
  if (field && isTextField(field)) {
    const { value, selectionStart: start, selectionEnd: end } = field;
    const isInView = overlaps(boxOf(field), viewportBox());
    text = isInView && !isPassword(field) ? value.slice(start ?? 0, end ?? 0) : "";
  } else {
    const selection = getSelection();
    if (!selection?.rangeCount || selection.isCollapsed || (field && isPassword(field)))
      return null;
    const isInView = overlaps(selection.getRangeAt(0).getBoundingClientRect(), viewportBox());
    text = isInView ? selection.toString() : "";
  }
  return text.trim() ? truncate(text, MAX_SELECTION_LENGTH) : null;
}
