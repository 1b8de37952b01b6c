// Why an element counts as a control, and what a person sees in place of one that is hidden.
//
// The tests go from the surest evidence to the weakest, and the first that holds decides. They err
// towards too many controls: listing.js drops those that only wrap or decorate another.

/**
 * Why an element counts as a control. Only "markup" is certain. "drop" and "scroll" mark panes,
 * which have other controls in them.
 * @typedef {"markup" | "listener" | "cursor" | "focus" | "hover" | "drop" | "scroll"} Evidence
 */

/**
 * @typedef {object} Detection
 * @property {string} role
 * @property {Evidence} evidence
 * @property {Element} [element] the control itself, if what was examined only stands in for it
 * @property {boolean} [sortsChildren] whether its children can be dragged into another order
 */

const DRAG_CURSORS = /^(grab|grabbing|move|.*-resize)$/;
// Libraries that drag by pointer events listen on the document, so only a class or an attribute
// shows their targets.
const DROP_TARGET_WORDS = /droppable|drop[-_]?(zone|target|area|list)/i;
const DRAG_SOURCE_WORDS = /draggable|drag[-_]?handle|sortable[-_]handle/i;
/** Roles that make no control, but say more than "clickable" of an element that is one. */
const DESCRIPTIVE_ROLES = ["gridcell", "row", "columnheader", "img"];
/** An input that is narrower or lower than this has been hidden. */
const MIN_VISIBLE_INPUT_PX = 5;
const MIN_WHEEL_OVERFLOW_PX = 40;
/** How far below its list the element of a row that takes the focus may lie. */
const MAX_ROVING_DEPTH = 3;
/** A smaller `svg` is an icon. */
const MIN_DRAWING_PX = 100;
/** The size of the box that a person takes for a field. */
const FIELD_PX = { minWidth: 24, minHeight: 12, maxHeight: 120 };
const CODE_EDITOR_PX = { minWidth: 60, minHeight: 12 };
/** A text area of about this area or less is not one that a person reads. */
const HIDDEN_TEXTAREA_AREA = 400;

/**
 * Why this element might be a control, if it might.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {WalkContext} context
 * @param {boolean} changesCursor
 * @returns {Detection | null}
 */
function detectControl(element, style, context, changesCursor) {
  const role = controlRoleOf(element);
  if (role) return { role, evidence: "markup" };
  if (element === document.body || element === document.documentElement) return null;
  if (element instanceof HTMLLabelElement && element.control) {
    const input = hiddenInputOf(element);
    return input && { role: controlRoleOf(input), evidence: "markup", element: input };
  }
  const isDraggable = attributeOf(element, "draggable") === "true";
  if (isDraggable || (changesCursor && DRAG_CURSORS.test(style.cursor))) {
    return { role: "draggable", evidence: "markup" };
  }

  const listeners = listenersOf(element);
  const dragOrDrop = detectDragOrDrop(element, listeners, context);
  if (dragOrDrop) return dragOrDrop;

  const genericRole = genericRoleOf(element);
  const axes = scrollableAxes(element, style);
  if (axes.x || axes.y || (listeners & LISTENS_FOR.wheel && scrollsByWheel(element))) {
    return { role: "scrollable", evidence: "scroll" };
  }
  const hasClickListener = listeners & LISTENS_FOR.press || hasAttribute(element, "onclick");
  if (hasClickListener || (context.rowsAreControls && /^(li|tr)$/.test(element.localName))) {
    return { role: genericRole, evidence: "listener" };
  }
  // A script's link has no address, and in a row with a pointer of its own it changes no cursor.
  const isRowsLink = element.localName === "a" && context.owner?.surface.localName === "tr";
  if (isRowsLink && style.cursor === "pointer") return { role: genericRole, evidence: "listener" };
  if (changesCursor) return { role: genericRole, evidence: "cursor" };
  const tabIndex = attributeOf(element, "tabindex");
  if (tabIndex !== null && Number(tabIndex) >= 0) return { role: genericRole, evidence: "focus" };
  if (tabIndex === "-1" && hasRovingFocus(element)) return { role: genericRole, evidence: "focus" };
  const reactsToHover = listeners & LISTENS_FOR.hover || hoverPlaces.has(element);
  if (reactsToHover || hasAttribute(element, "aria-haspopup")) {
    return { role: "hoverable", evidence: "hover" };
  }
  return null;
}

/**
 * Whether the element is a row of a list in which only one row at a time can be tabbed to.
 * @param {Element} element
 */
function hasRovingFocus(element) {
  if (/^h\d$/.test(element.localName) || heightOf(boxOf(element)) > FIELD_PX.maxHeight)
    return false;
  let list = element.parentElement;
  let peer = `> ${CSS.escape(element.localName)}[tabindex="0"]`;
  for (let depth = 0; list && list !== document.body && depth < MAX_ROVING_DEPTH; depth++) {
    if (list.childElementCount > 1 && list.querySelector(`:scope ${peer}`)) return true;
    list = list.parentElement;
    peer = `> * ${peer}`;
  }
  return false;
}

/**
 * Whether the element is something that a script lets one drag, or drop things on.
 * @param {Element} element
 * @param {number} listeners its `LISTENS_FOR` bits
 * @param {WalkContext} context
 * @returns {Detection | null}
 */
function detectDragOrDrop(element, listeners, context) {
  const listensForGrab = (listeners & LISTENS_FOR.grab) !== 0;
  const listensForDrop = (listeners & LISTENS_FOR.drop) !== 0;
  const classes = attributeOf(element, "class");
  const words = `${classes} ${Element.prototype.getAttributeNames.call(element)}`;
  if (context.parentSorts || (listensForGrab && DRAG_SOURCE_WORDS.test(words))) {
    return { role: "draggable", evidence: "listener" };
  }
  const isDropTarget =
    listensForDrop ||
    hasAttribute(element, "ondrop") ||
    hasAttribute(element, "aria-dropeffect") ||
    (DROP_TARGET_WORDS.test(words) && context.owner?.evidence !== "drop");
  if (!isDropTarget) return null;
  // A list that takes both the grab and the drop sorts its children.
  return { role: "droptarget", evidence: "drop", sortsChildren: listensForDrop && listensForGrab };
}

/**
 * The role to show for a control that has no widget role.
 * @param {Element} element
 */
function genericRoleOf(element) {
  const explicit = explicitRoleOf(element);
  if (DESCRIPTIVE_ROLES.includes(explicit)) return explicit;
  return isDrawingSurface(element) ? "canvas" : "clickable";
}

/**
 * Whether the element is something to draw on or point into, where the position of a press matters.
 * @param {Element} element
 */
function isDrawingSurface(element) {
  if (element.localName === "canvas") return true;
  if (element.localName !== "svg") return false;
  const box = boxOf(element);
  return Math.min(widthOf(box), heightOf(box)) >= MIN_DRAWING_PX;
}

/**
 * Whether the page scrolls this element by script when the wheel turns.
 * @param {Element} element
 */
function scrollsByWheel(element) {
  const overflows = element.scrollHeight > element.clientHeight + MIN_WHEEL_OVERFLOW_PX;
  if (!overflows || getComputedStyle(element).overflowY !== "hidden") return false;
  if (element === document.body || element === document.documentElement) return false;
  return (listenersOf(element) & LISTENS_FOR.wheel) !== 0;
}

/**
 * The hidden checkbox, radio button or file input that this label stands in for. A hidden select
 * does not count, since it has a widget in its place.
 * @param {HTMLLabelElement} label
 */
function hiddenInputOf({ control: input }) {
  if (!input || !(isCheckableInput(input) || isFileInput(input))) return null;
  const box = boxOf(input);
  const isTransparent = getComputedStyle(input).opacity === "0";
  const isTiny = widthOf(box) < MIN_VISIBLE_INPUT_PX || heightOf(box) < MIN_VISIBLE_INPUT_PX;
  if (!isRendered(input) || isTransparent || isTiny) return input;
  return clickReaches(input, hitTest(centreOf(box))) ? null : input;
}

/**
 * The element, or its nearest ancestor, that is at least this large.
 * @param {Element | null} element
 * @param {{ minWidth: number, minHeight: number }} size
 */
function closestOfSize(element, { minWidth, minHeight }) {
  return flatClosest(element, (ancestor) => {
    const box = boxOf(ancestor);
    return widthOf(box) >= minWidth && heightOf(box) >= minHeight;
  });
}

/**
 * The field that a person sees around an input a few pixels wide, as select widgets have.
 * @param {Element} input
 */
function fieldAround(input) {
  const field = closestOfSize(input, FIELD_PX);
  if (!field || field === document.body) return input;
  const box = boxOf(field);
  return overlaps(box, boxOf(input)) && heightOf(box) < FIELD_PX.maxHeight ? field : input;
}

/**
 * The editor that draws its own text, and takes the keys through this unseen text area or element
 * with an `EditContext`.
 * @param {Element} textarea
 * @param {Box} clip
 */
function codeEditorAround(textarea, clip) {
  if (hasEditContext(textarea)) return textarea.parentElement?.closest(".monaco-editor") ?? null;
  if (!(textarea instanceof HTMLTextAreaElement)) return null;
  if (textarea.ariaHidden === "true" || textarea.tabIndex < 0) return null;
  const style = getComputedStyle(textarea);
  if (style.position !== "absolute") return null;
  const isLarge = areaOf(intersect(boxOf(textarea), clip)) > HIDDEN_TEXTAREA_AREA;
  if (isLarge && style.opacity !== "0") return null;

  const editor = closestOfSize(parentOf(textarea), CODE_EDITOR_PX);
  if (!editor || editor === document.body) return null;
  // It listens, or has more in it than the text area.
  const isMoreThanWrapper = listenersOf(editor) + editor.childElementCount > 1;
  return isMoreThanWrapper && !editor.querySelector("button, input") ? editor : null;
}
