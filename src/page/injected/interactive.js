// Why an element counts as a control, and what a person sees in place of one that is hidden.

const DRAG_CURSORS = /^(grab|grabbing|move|.*-resize)$/;
/** Libraries that drag by pointer events listen on the document, so only a class or an attribute shows their targets. */
const DROP_WORDS = /droppable|drop[-_]?(zone|target|area|list)/i;
const DRAG_WORDS = /draggable|drag[-_]?handle|sortable[-_]handle/i;

/** The hidden box or file input that this label stands in for. A hidden list has a widget in its place. @param {HTMLLabelElement} label */
function standInFor({ control }) {
  if (!(control instanceof HTMLInputElement) || !/^(checkbox|radio|file)$/.test(control.type))
    return null;
  const box = boxOf(control);
  const faint = getComputedStyle(control).opacity === "0";
  return !isDrawn(control) ||
    faint ||
    widthOf(box) < 5 ||
    heightOf(box) < 5 ||
    !reaches(control, hitAt(centreOf(box)))
    ? control
    : null;
}

/** Whether the page scrolls this element by script when the wheel turns. @param {Element} element */
function scrollsByWheel(element) {
  const overflows =
    element.scrollHeight > element.clientHeight + 40 &&
    getComputedStyle(element).overflowY === "hidden";
  return (
    overflows &&
    element !== document.body &&
    element !== document.documentElement &&
    (askTracker("uses", element) & LISTENS.wheel) !== 0
  );
}

/** Something to draw on or point into, where the position of a press matters. A small `svg` is an icon. @param {Element} element */
function isSurface(element) {
  return (
    element.localName === "canvas" ||
    (element.localName === "svg" &&
      Math.min(widthOf(boxOf(element)), heightOf(boxOf(element))) >= 100)
  );
}

/**
 * Why this element might be a control, if it might.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {Place} place @param {boolean} pointer
 * @returns {Pick<Control, "role" | "sign"> & Partial<Control> & { sorts?: boolean } | null}
 */
function signsOf(element, style, place, pointer) {
  const role = controlRole(element);
  if (role) return { role, sign: "markup" };
  if (element === document.body || element === document.documentElement) return null;
  if (element instanceof HTMLLabelElement && element.control) {
    const control = standInFor(element);
    return control ? { role: controlRole(control), sign: "markup", element: control } : null;
  }
  if (attributeOf(element, "draggable") === "true" || (pointer && DRAG_CURSORS.test(style.cursor)))
    return { role: "draggable", sign: "markup" };
  const uses = askTracker("uses", element);
  const has = (/** @type {string} */ name) => hasAttribute(element, name);
  const words = `${attributeOf(element, "class")} ${Element.prototype.getAttributeNames.call(element)}`;
  if (place.sorts || (uses & LISTENS.grab && DRAG_WORDS.test(words)))
    return { role: "draggable", sign: "listener" };
  if (
    uses & LISTENS.drop ||
    has("ondrop") ||
    has("aria-dropeffect") ||
    (DROP_WORDS.test(words) && place.owner?.sign !== "drop")
  ) {
    // A list that takes both the grab and the drop sorts its children.
    return {
      role: "droptarget",
      sign: "drop",
      sorts: (uses & LISTENS.drop) !== 0 && (uses & LISTENS.grab) !== 0,
    };
  }
  const declared = ariaRole(element);
  const plain = ["gridcell", "row", "columnheader", "img"].includes(declared)
    ? declared
    : isSurface(element)
      ? "canvas"
      : "clickable";
  const { x, y } = scrollsItself(element, style);
  if (x || y || (uses & LISTENS.wheel && scrollsByWheel(element)))
    return { role: "scrollable", sign: "scroll" };
  if (uses & LISTENS.press || has("onclick") || (place.rows && /^(li|tr)$/.test(element.localName)))
    return { role: plain, sign: "listener" };
  if (pointer) return { role: plain, sign: "cursor" };
  if (has("tabindex") && Number(attributeOf(element, "tabindex")) >= 0)
    return { role: plain, sign: "focus" };
  return uses & LISTENS.hover || has("aria-haspopup") ? { role: "hoverable", sign: "hover" } : null;
}

/** The field that a person sees around an input a few pixels wide, as select widgets have. @param {Element} input */
function fieldAround(input) {
  const field = nearest(
    input,
    (ancestor) => widthOf(boxOf(ancestor)) >= 24 && heightOf(boxOf(ancestor)) >= 12,
  );
  return field &&
    field !== document.body &&
    overlap(boxOf(field), boxOf(input)) &&
    heightOf(boxOf(field)) < 120
    ? field
    : input;
}

/** The editor that draws its own text, and takes the keys through this unseen text area. @param {Element} element @param {Box} clip */
function editorAround(element, clip) {
  if (
    !(element instanceof HTMLTextAreaElement) ||
    element.ariaHidden === "true" ||
    element.tabIndex < 0
  )
    return null;
  const style = getComputedStyle(element);
  if (
    style.position !== "absolute" ||
    (areaOf(intersect(boxOf(element), clip)) > 400 && style.opacity !== "0")
  )
    return null;
  const editor = nearest(
    parentOf(element),
    (ancestor) => widthOf(boxOf(ancestor)) >= 60 && heightOf(boxOf(ancestor)) >= 12,
  );
  return editor &&
    editor !== document.body &&
    askTracker("uses", editor) + editor.childElementCount > 1 &&
    !editor.querySelector("button, input")
    ? editor
    : null;
}
