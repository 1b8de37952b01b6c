// Scrolling, and finding text.

/** @param {Element} element @param {"x" | "y"} axis */
function canScroll(element, axis) {
  if (element !== document.scrollingElement)
    return scrollsItself(element, getComputedStyle(element))[axis];
  const lender =
    document.body && lendsOverflow(document.body) ? document.body : document.documentElement;
  const overflow = getComputedStyle(lender)[axis === "x" ? "overflowX" : "overflowY"];
  const { above, below, left, right } = extentOf(element);
  return (
    overflow !== "hidden" &&
    overflow !== "clip" &&
    (axis === "x" ? left + right : above + below) > 0
  );
}

/** @param {Element} element @param {"x" | "y"} axis */
function paneAround(element, axis) {
  const page = document.scrollingElement;
  return (
    nearest(element, (ancestor) => ancestor !== page && canScroll(ancestor, axis)) ??
    (page && canScroll(page, axis) ? page : null)
  );
}

/** The largest pane or frame in view that is not covered. @param {"x" | "y"} axis */
function mainPane(axis) {
  const { controls, lines } = listView(viewportBox());
  const panes = [document.body, ...controls.map(({ element }) => element)].filter(
    (element) => element && canScroll(element, axis),
  );
  const frames = lines.flatMap((line) => (line.kind === "frame" ? [line.element] : []));
  const size = (/** @type {Element} */ element) => areaOf(intersect(boxOf(element), viewportBox()));
  return [...panes, ...frames].sort((a, b) => size(b) - size(a))[0] ?? null;
}

/**
 * Scrolls the pane around an element; without one, the page or its main pane.
 * @param {{ direction: string, id: number | null }} request
 */
async function scrollPane({ direction, id }) {
  const axis = direction === "left" || direction === "right" ? "x" : "y";
  const from = id === null ? null : elementOf(id);
  if (id !== null && !from?.isConnected) return { outcome: "gone" };
  const pane = from
    ? paneAround(from, axis)
    : (paneAround(document.documentElement, axis) ?? mainPane(axis));
  const scripted =
    from && nearest(from, (ancestor) => ancestor === pane || scrollsByWheel(ancestor));
  if (scripted && scripted !== pane) return { outcome: "wheel" };
  if (!pane) return { outcome: "nothing" };
  if (isFrame(pane)) return { outcome: "frame", id: idOf(pane) };
  const page = pane === document.scrollingElement;
  const shown = page ? viewportBox() : intersect(boxOf(pane), viewportBox());
  // Some of the old view stays, so that nothing is lost under a sticky bar.
  const stride = (axis === "x" ? widthOf(shown) : heightOf(shown)) * 0.8;
  const distance =
    { up: -stride, left: -stride, top: -pane.scrollHeight, bottom: pane.scrollHeight }[direction] ??
    stride;
  const [x, y] = [pane.scrollLeft, pane.scrollTop];
  pane.scrollBy({ [axis === "x" ? "left" : "top"]: distance, behavior: "instant" });
  const moved = Math.round(Math.abs(pane.scrollLeft - x) + Math.abs(pane.scrollTop - y));
  await nextFrame();
  return { outcome: "scrolled", moved, page: page && window === window.top };
}

/** @param {string} text */
const fold = (text) =>
  text
    .toLowerCase()
    .replace(/[\u00ad\u200b]/g, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, "");

/**
 * The drawn text nodes in which matches begin, and this document's frames.
 * White space is ignored, so a match may run across elements and lines.
 * @param {string} text
 */
function searchText(text) {
  const wanted = fold(text);
  /** @type {Text[]} */
  const nodes = [];
  /** @type {number[]} */
  const starts = [];
  const frames = [];
  let all = "";
  for (const node of document.documentElement ? nodesUnder(document.documentElement) : []) {
    if (node instanceof Element && isFrame(node) && isDrawn(node)) frames.push(idOf(node));
    const folded = node instanceof Text ? fold(node.data) : "";
    if (!folded) continue;
    nodes.push(/** @type {Text} */ (node));
    starts.push(all.length);
    all += folded;
  }
  const matches = [];
  let hidden = 0;
  for (
    let at = all.indexOf(wanted), n = 0;
    wanted && at >= 0 && matches.length < 1000;
    at = all.indexOf(wanted, at + wanted.length)
  ) {
    while (starts[n + 1] <= at) n++;
    const parent = parentOf(nodes[n]);
    if (parent && isDrawn(parent)) matches.push({ node: nodes[n], parent, skip: at - starts[n] });
    else hidden++;
  }
  return { matches, hidden, frames };
}

/** Counts the matches, and scrolls to the one numbered `show`, if given. @param {{ text: string, show: number | null }} request */
async function findText({ text, show }) {
  const { matches, hidden, frames } = searchText(text);
  const match = show === null ? null : matches[show];
  if (match) {
    match.parent.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    // In a text taller than the view, go on to the very line.
    let offset = 0;
    for (let left = match.skip; left > 0 && offset < match.node.length - 1; offset++)
      left -= fold(match.node.data[offset]).length;
    const range = new Range();
    range.setStart(match.node, offset);
    range.setEnd(match.node, Math.min(match.node.length, offset + 8));
    const pane = paneAround(match.parent, "y");
    const shown =
      !pane || pane === document.scrollingElement
        ? viewportBox()
        : intersect(boxOf(pane), viewportBox());
    const line = range.getBoundingClientRect();
    if (line.height && !encloses(shown, line))
      pane?.scrollBy({ top: line.top - centreOf(shown)[1], behavior: "instant" });
    await nextFrame();
  }
  return { count: matches.length, hidden, frames };
}

/** Not every browser scrolls the page around a frame of another site. @param {{ id: number }} request */
function showFrame({ id }) {
  const frame = elementOf(id);
  if (frame && !overlap(boxOf(frame), viewportBox()))
    frame.scrollIntoView({ block: "center", behavior: "instant" });
}

/** Returns when the document changes, or after `capMs`. @param {{ capMs: number }} request */
async function nextChange({ capMs }) {
  const [seen, deadline] = [mutations, performance.now() + capMs];
  do await pause(25);
  while (mutations === seen && performance.now() < deadline);
}
