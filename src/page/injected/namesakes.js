// Telling apart the controls in view that have one role and name, by the row or the heading of each.
//
// This is for a reader of one listing. What a recording keeps for the same end is in surroundings.js.

const MAX_PLACE_LENGTH = 60;
const MAX_PLACE_ANCESTORS = 10;
/** More namesakes than this are cells of a grid, which their positions tell apart. */
const MAX_NAMESAKES = 80;

/** @type {(control: Control) => Element[]} */
const nearAncestorsOf = ({ surface }) =>
  [...inclusiveAncestors(parentOf(surface))].slice(0, MAX_PLACE_ANCESTORS);

/**
 * The start of the text in the control's row: the most around it that holds no namesake.
 * @param {Control} control
 * @param {Map<Element, number>} namesakesIn how many each ancestor holds
 */
function rowNameOf(control, namesakesIn) {
  let row = null;
  for (const ancestor of nearAncestorsOf(control)) {
    if (namesakesIn.get(ancestor) !== 1) break;
    row = ancestor;
    if (matchesSelector(ancestor, ROW_SELECTOR)) break;
  }
  if (!row) return "";
  const labels = labelsOf(control.element);
  /** @type {(part: Element) => boolean} */
  const skips = (part) =>
    part === control.surface || part.localName === "button" || labels.includes(part);
  return contentTextOf(row, { maxLength: MAX_PLACE_LENGTH, atAGlance: true, skips });
}

/**
 * Whether the controls need no telling apart: they lead to one place, or are words of running text.
 * @param {Control[]} namesakes
 */
function areInterchangeable(namesakes) {
  if (namesakes[0].role !== "link") return false;
  const addresses = new Set(namesakes.map(({ element }) => attributeOf(element, "href")));
  const [address] = addresses;
  const leadToOnePlace = addresses.size === 1 && !/^(#?$|javascript:)/.test(address ?? "");
  /** @type {(control: Control) => boolean} */
  const isInProse = ({ element }) => (element.closest("p, pre")?.textContent.length ?? 0) > 120;
  return leadToOnePlace || namesakes.every(isInProse);
}

/**
 * Sets the `place` of each control that has namesakes.
 * @param {Control[]} controls
 */
function placeNamesakes(controls) {
  const groups = Map.groupBy(controls, ({ role, name }) => `${role}\n${name}`);
  for (const namesakes of groups.values()) {
    const count = namesakes.length;
    if (count === 1 || count > MAX_NAMESAKES || areInterchangeable(namesakes)) continue;
    /** @type {Map<Element, number>} */
    const namesakesIn = new Map();
    for (const ancestor of namesakes.flatMap(nearAncestorsOf)) {
      namesakesIn.set(ancestor, (namesakesIn.get(ancestor) ?? 0) + 1);
    }
    const rows = namesakes.map((control) => rowNameOf(control, namesakesIn));
    // Looking for a heading may read all of a page.
    const usesHeadings = isSmallPage() && new Set(rows).size === 1;
    const places = usesHeadings ? namesakes.map(({ surface }) => sectionOf(surface)) : rows;
    if (new Set(places).size === 1) continue;
    for (const [index, control] of namesakes.entries()) {
      control.place = truncate(places[index], MAX_PLACE_LENGTH);
    }
  }
}
