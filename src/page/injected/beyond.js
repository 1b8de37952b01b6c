// The rest of a short page or pane, which a person takes in with one turn of the wheel.
//
// It is given whole or not at all, so that a reader never takes a part of it for the end. Its
// controls have no marks.

/** A page or a pane is short if it scrolls by no more than this many viewports. */
const SHORT_SCROLL_VIEWS = 2;
const MAX_BEYOND_LENGTH = 3000;
const MAX_BEYOND_PANES = 4;

/**
 * The lines in an area that is out of view.
 * @param {Element} pane
 * @param {Box} area
 * @param {Control[]} marked those in view
 * @returns {Line[]}
 */
function linesOutOfView(pane, area, marked) {
  const walk = walkArea(pane, area);
  // A link reads as part of its sentence.
  const controls = walk.controls.filter(
    ({ evidence, role }) => evidence === "markup" && role !== "link" && role !== "draggable",
  );
  for (const control of controls) control.name = listedNameOf(control.element, control.role);
  // Nothing out of view can be hit tested.
  const lines = linesOf({ ...walk, layers: [] }, controls, null);
  // A label and its hidden input are found as two.
  const known = new Set(marked.map(({ element }) => element));
  return lines.filter((line) => {
    if (line.kind !== "control") return line.kind === "text";
    const isNew = !known.has(line.control.element);
    known.add(line.control.element);
    return isNew;
  });
}

/**
 * What a pane has above and below its scrollport, if it is short and draws all its rows.
 * @param {Element} pane
 * @param {Listing} inView
 */
function restOfPane(pane, inView) {
  const { above, below } = scrollExtentOf(pane);
  if (above + below > innerHeight * SHORT_SCROLL_VIEWS) return [];
  const isPage = pane === document.scrollingElement;
  // This measures all of the pane's text, so a long pane is ruled out first.
  if (!isPage && hasUndrawnRows(pane)) return [];
  const box = isPage ? viewportBox() : boxOf(pane);
  const areas = {
    above: { ...box, top: box.top - above, bottom: box.top },
    below: { ...box, top: box.bottom, bottom: box.bottom + below },
  };
  return Object.entries(areas).flatMap(([side, area]) => {
    const lines = heightOf(area) > 0 ? linesOutOfView(pane, area, inView.controls) : [];
    // The line that the edge of the view cuts through is in both.
    const edge = side === "above" ? lines.length - 1 : 0;
    const cut = lines[edge]?.kind === "text" ? lineTextOf(lines[edge]) : null;
    if (inView.lines.some((line) => lineTextOf(line) === cut)) lines.splice(edge, 1);
    return lines.length ? [{ pane, side, lines }] : [];
  });
}

/**
 * The rest of the page and of its largest panes, as Rust reads it.
 * @param {Listing} listing
 */
function textBeyondView(listing) {
  const { controls, dialog } = listing;
  const panes = controls
    .filter((control) => isPane(control) && canScroll(control.element, "y"))
    .sort((a, b) => areaOf(b.box) - areaOf(a.box))
    .slice(0, MAX_BEYOND_PANES)
    .map(({ element }) => element);
  const page = document.scrollingElement;
  if (page && !dialog?.modal && canScroll(page, "y")) panes.unshift(page);

  let room = MAX_BEYOND_LENGTH;
  const parts = [];
  for (const pane of panes) {
    for (const rest of restOfPane(pane, listing)) {
      const length = rest.lines.reduce((sum, line) => sum + lineTextOf(line).length + 1, 0);
      if (length > room) continue;
      room -= length;
      const id = pane === page ? null : idOf(pane);
      parts.push({ pane: id, side: rest.side, lines: rest.lines.map(toUnmarkedLine) });
    }
  }
  return parts;
}

/** @param {Line} line */
function toUnmarkedLine(line) {
  if (line.kind !== "control") return { text: lineTextOf(line) };
  const { role, name } = line.control;
  return { role, name, state: listedStateOf(line.control) };
}
