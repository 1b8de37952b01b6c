// What shows only under the pointer, by a `:hover` rule alone.
//
// A control that is merely see-through is marked itself, since a click's own move reveals it. For
// anything else, the place to hover gets a mark. Hidden text is never listed.

/** A place to hover is a row or a card, and no section of the page. */
const MAX_HOVER_PLACE_PX = 320;
const MAX_HIDDEN_BY_HOVER = 100;
const REVEALED_CONTROLS = "a[href], button, input, select, [role], [onclick]";

/**
 * Elements that reveal something under the pointer, and are no controls otherwise.
 * @type {WeakSet<Element>}
 */
const hoverPlaces = new WeakSet();

/**
 * Whether it is a heading's link to itself, which every documentation page has and no one needs.
 * @param {Element} element
 */
function isPermalink(element) {
  return /^#./.test(attributeOf(element, "href") ?? "") && !/\p{L}/u.test(element.textContent);
}

/**
 * Whether the pointer would reveal an element that this property hides.
 * @param {Element} element
 * @param {"opacity" | "visibility" | "display"} property
 */
function isRevealedByHover(element, property) {
  if (hasRule(element, property)) return !isPermalink(element);
  // Where the rules cannot be read, see-through buttons in a row are taken to be of this kind.
  if (property !== "opacity" || !styleIndexOf(element).isPartial) return false;
  return !!element.closest(ROW_SELECTOR) && !!controlRoleOf(element) && !isFormField(element);
}

/**
 * The nearest thing around a hidden element that a person sees, and so can hover.
 * @param {Element} hidden
 */
function hoverPlaceOf(hidden) {
  for (const ancestor of inclusiveAncestors(parentOf(hidden))) {
    const box = boxOf(ancestor);
    if (heightOf(box) > MAX_HOVER_PLACE_PX || ancestor === document.body) return null;
    if (areaOf(box) === 0 || !isRendered(ancestor)) continue;
    const pictures = [...ancestor.querySelectorAll("img, svg, i")];
    const showsPicture = pictures.some((icon) => isRendered(icon) && !hidden.contains(icon));
    if (showsPicture || contentTextOf(ancestor, { skips: (part) => part === hidden })) {
      return ancestor;
    }
  }
  return null;
}

/**
 * Flags the controls whose hover reveals more.
 * @param {Element[]} hiddenElements
 * @param {Control[]} controls
 * @returns {boolean} whether a place to hover was found that the next walk will mark
 */
function flagHoverPlaces(hiddenElements, controls) {
  let isNew = false;
  for (const hidden of hiddenElements.slice(0, MAX_HIDDEN_BY_HOVER)) {
    const hasContent = matchesSelector(hidden, REVEALED_CONTROLS) || hidden.firstChild;
    if (!hasContent || controls.some(({ surface }) => hidden.contains(surface))) continue;
    const place = hoverPlaceOf(hidden);
    if (!place) continue;
    const control =
      controls.find(({ surface }) => place.contains(surface)) ??
      controls.findLast((other) => !isPane(other) && other.surface.contains(place));
    if (control) control.hover = "showsMore";
    else isNew ||= !hoverPlaces.has(place);
    if (!control) hoverPlaces.add(place);
  }
  return isNew;
}

/** The `title` that the browser shows for what is under the pointer, or null. */
function describeTooltip() {
  const hovered = queryAllDeep(":hover").at(-1) ?? null;
  /** @type {(element: Element) => string | null | undefined} */
  const titleOf = (element) =>
    element instanceof SVGElement
      ? element.querySelector(":scope > title")?.textContent
      : attributeOf(element, "title");
  const titled = flatClosest(hovered, (element) => !isFrame(element) && titleOf(element));
  return titled && truncate(normalizeSpace(titleOf(titled) ?? ""), MAX_VALUE_LENGTH);
}
