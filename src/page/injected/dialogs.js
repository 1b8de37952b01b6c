// The dialog that is open in the page, and which lines are in it or behind it.
//
// A dialog is known by its role, or by the see-through backdrop that it puts over the page. It is
// modal only if something is seen to lie behind that.

/**
 * @typedef {object} OpenDialog
 * @property {Element} element the dialog, or its backdrop if it has no role
 * @property {Element | null} backdrop
 * @property {boolean} modal
 */

/** @typedef {"page" | "dialog" | "behind"} Layer */

const BACKDROP_MIN_SHARE = 0.85;

/** @type {(element: Element) => boolean} */
const isDialog = (element) =>
  element.localName === "dialog" || /^(alert)?dialog$/.test(explicitRoleOf(element));

/**
 * Whether the element dims or blurs what is under it.
 * @param {Element} element
 */
function dimsThePage(element) {
  const { position, backgroundColor, opacity, backdropFilter } = getComputedStyle(element);
  if (position === "static" || position === "relative" || opacity === "0") return false;
  if (backdropFilter && backdropFilter !== "none") return true;
  if (/[,/] 0\)$/.test(backgroundColor) && !isOpaqueColour(backgroundColor)) return false;
  return !isOpaqueColour(backgroundColor) || Number(opacity) < 1;
}

/**
 * The topmost dialog in view.
 * @param {Walk} walk
 * @param {Box} view
 * @returns {OpenDialog | null}
 */
function openDialogOf(walk, view) {
  const dialog = walk.dialogs.findLast((element) =>
    flatContains(element, hitTest(centreOf(intersect(boxOf(element), view)))),
  );
  const backdrop = walk.layers.findLast(({ element, box }) => {
    const coversView = areaOf(intersect(box, view)) > areaOf(view) * BACKDROP_MIN_SHARE;
    if (!coversView || !dimsThePage(element)) return false;
    const { position, pointerEvents } = getComputedStyle(element);
    return !!dialog || (position === "fixed" && pointerEvents !== "none");
  })?.element;
  const element = dialog ?? backdrop;
  if (!element) return null;
  const modal = !!backdrop || matchesSelector(element, ":modal");
  return { element, backdrop: backdrop ?? null, modal };
}

/**
 * Whether a pointer over an element reaches it, and not a modal dialog or its backdrop.
 * @param {OpenDialog} dialog
 * @param {Element} element
 * @param {Box} box
 */
function isInFront(dialog, element, box) {
  if (dialog.backdrop && flatContains(dialog.backdrop, element)) return true;
  const hit = hitTest(centreOf(intersect(box, viewportBox())));
  if (!hit || flatContains(hit, dialog.element)) return false;
  const holdsDialog = flatContains(element, dialog.backdrop ?? dialog.element);
  return flatContains(hit, element) || (flatContains(element, hit) && !holdsDialog);
}

/**
 * Where something in view lies.
 * @param {OpenDialog | null} dialog
 * @param {Element} element
 * @param {Box | null} box null for a control, which is known to be in reach
 * @returns {Layer}
 */
function layerOf(dialog, element, box) {
  if (!dialog) return "page";
  if (flatContains(dialog.element, element)) return "dialog";
  if (!dialog.modal) return "page";
  return !box || isInFront(dialog, element, box) ? "dialog" : "behind";
}

/**
 * The dialog's id for Rust, if the lines show that it is one.
 * @param {OpenDialog | null} dialog
 * @param {Line[]} lines
 */
function dialogIdOf(dialog, lines) {
  /** @type {(layer: Layer) => boolean} */
  const has = (layer) => lines.some((line) => line.layer === layer);
  if (!dialog || !has("dialog")) return null;
  return isDialog(dialog.element) || has("behind") ? idOf(dialog.element) : null;
}
