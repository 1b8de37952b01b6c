// The longest list in view, and how much of it shows, so that a claim about all of it can be doubted.

const MIN_LIST_ROWS = 5;
const MAX_PAGER_CANDIDATES = 600;
const NEXT_PAGE_NAME = /^(next( page)?|older|(load|show) more|[›»→>]|next [›»→>])$/i;

/** Whether the page offers further rows than it has. */
function offersNextPage() {
  const controls = [...document.querySelectorAll("a[href], button")].slice(-MAX_PAGER_CANDIDATES);
  return controls.some((control) => {
    const name = attributeOf(control, "aria-label") ?? control.textContent.trim();
    const isNext = attributeOf(control, "rel") === "next" || NEXT_PAGE_NAME.test(name);
    return isNext && !isDisabled(control) && !control.closest(".disabled") && isRendered(control);
  });
}

/**
 * @param {Walk} walk
 * @param {{ pane: number | null, side: string }[]} beyond the parts out of view that are given
 */
function longestListOf(walk, beyond) {
  /** @type {Map<Element, Element[]>} */
  const rowsByList = new Map();
  for (const node of walk.nodesInView) {
    if (!(node instanceof Element) || !node.parentElement) continue;
    const isRow =
      /^(tr|li|article)$/.test(node.localName) || (node.localName === "div" && node.className);
    const rows = isRow ? (rowsByList.get(node.parentElement) ?? []) : null;
    if (!rows || (node.localName === "div" && rows[0] && rows[0].className !== node.className))
      continue;
    rows.push(node);
    rowsByList.set(node.parentElement, rows);
  }
  const lists = [...rowsByList].filter(
    ([list, rows]) => rows.length > 2 && !list.closest("nav, aside, header, footer, [role^=menu]"),
  );
  lists.sort(([a], [b]) => areaOf(boxInViewport(b)) - areaOf(boxInViewport(a)));
  const [list, inView] = lists[0] ?? [];
  if (!list || list.childElementCount < MIN_LIST_ROWS) return null;

  const rows = [...list.children].filter((row) => row.localName === inView[0].localName);
  const pane = paneAround(list, "y");
  const paneId = !pane || pane === document.scrollingElement ? null : idOf(pane);
  /** @type {(side: string) => boolean} */
  const isGiven = (side) =>
    !pane || beyond.some((part) => part.pane === paneId && part.side === side);
  return {
    rows: rows.length,
    first: isGiven("above") ? 0 : rows.indexOf(inView[0]),
    last: isGiven("below") ? rows.length - 1 : rows.indexOf(inView[inView.length - 1]),
    goesOn:
      isSmallPage() && (offersNextPage() || (!!pane && paneId !== null && hasUndrawnRows(pane))),
  };
}
