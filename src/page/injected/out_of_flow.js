// What lets the walk skip everything out of view: an index of the elements that are drawn away
// from their parents, and a search through long runs of siblings. A mutation observer keeps both.

/** Up to this many elements the index is made anew for each look, which is exact and cheap. */
const SMALL_PAGE = 3000;
const LONG_LIST = 100;
const HIT_GRID_MS = 2;

/** @type {Set<Element>} */
const strays = new Set();
/** Subtrees to index again, each with the most elements to read. @type {Map<Element, number>} */
const stale = new Map();
/** @type {WeakMap<Node, Node[]>} */
const longLists = new WeakMap();
let pageSize = 0;
let mutations = 0;

/** @param {MutationRecord[]} records */
function noteMutations(records) {
  mutations += records.length;
  noteRewrites(records);
  for (const { type, target, addedNodes } of records) {
    if (type === "childList") longLists.delete(target);
    if (pageSize <= SMALL_PAGE) continue;
    if (type === "attributes" && target instanceof Element && !stale.has(target))
      stale.set(target, SMALL_PAGE);
    for (const node of addedNodes) if (node instanceof Element) stale.set(node, Infinity);
  }
  if (stale.size > SMALL_PAGE) {
    stale.clear();
    pageSize = 0;
  }
}
const observer = new MutationObserver(noteMutations);
const WATCHED = { subtree: true, childList: true, attributes: true, characterData: true };

/** @param {Element} element */
function isStray(element) {
  const style = getComputedStyle(element);
  const { position } = style;
  if (
    position === "static" &&
    (pageSize > SMALL_PAGE || (style.transform === "none" && style.translate === "none"))
  )
    return false;
  if (position === "fixed") return true;
  const box = boxOf(element);
  const parent = parentOf(element);
  return !!parent && areaOf(box) > 1 && box.right + scrollX > 0 && !encloses(boxOf(parent), box);
}

/** @param {Element} top @param {number} most @returns {number} how many elements were read */
function indexStrays(top, most) {
  let count = 0;
  /** @type {(Element | ShadowRoot)[]} */
  const scopes = [top];
  for (const scope of scopes) {
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
    for (
      let node = scope === top ? top : walker.nextNode();
      node && count < most;
      node = walker.nextNode(), count++
    ) {
      if (top === document.documentElement) pageSize = Math.max(pageSize, count);
      const element = /** @type {Element} */ (node);
      if (isStray(element)) strays.add(element);
      const root = shadowOf(element);
      if (root) {
        observer.observe(root, WATCHED);
        scopes.push(root);
      }
    }
  }
  return count;
}

function refreshStrays() {
  observer.observe(document, WATCHED);
  noteMutations(observer.takeRecords());
  if (pageSize <= SMALL_PAGE) {
    strays.clear();
    pageSize = indexStrays(document.documentElement, Infinity);
  }
  for (const [element, most] of stale) if (element.isConnected) indexStrays(element, most);
  stale.clear();
}

/**
 * The ways down to what is in view although its ancestors may not be.
 * @param {Box} view @returns {Map<Element, Set<Element>>} each ancestor's children that lead there
 */
function leadsInto(view) {
  refreshStrays();
  const targets = [];
  for (const stray of strays) {
    if (!stray.isConnected) strays.delete(stray);
    else if (areaOf(boxOf(stray)) === 0 ? isDrawn(stray) : overlap(boxOf(stray), view))
      targets.push(stray);
  }
  // Negative margins, and transforms on a large page, are not indexed; hit tests find them, spread out and for a bounded time.
  const deadline = performance.now() + HIT_GRID_MS;
  for (let n = 1; n <= 60 && performance.now() < deadline; n++) {
    const hit = hitAt([
      view.left + ((n * 0.7549) % 1) * widthOf(view),
      view.top + ((n * 0.5698) % 1) * heightOf(view),
    ]);
    if (hit) targets.push(hit);
  }
  /** @type {Map<Element, Set<Element>>} */
  const leads = new Map();
  for (const target of targets) {
    let child = null;
    for (const element of lineOf(target)) {
      const known = leads.get(element);
      const children = known ?? new Set();
      leads.set(element, child ? children.add(child) : children);
      if (known) break;
      child = element;
    }
  }
  return leads;
}

/** The box of the first element at or soon after `index` that takes up room. @param {Node[]} nodes @param {number} index */
function boxNear(nodes, index) {
  for (const node of nodes.slice(index, index + 24)) {
    const box = node instanceof Element ? boxOf(node) : null;
    if (box && box.bottom > box.top && !strays.has(/** @type {Element} */ (node))) return box;
  }
  return null;
}

/** The first index at which `past` holds, or -1 where the list has a gap. @param {Node[]} nodes @param {(box: Box) => boolean} past */
function firstPast(nodes, past) {
  let [low, high] = [0, nodes.length - 24];
  while (low < high) {
    const middle = (low + high) >> 1;
    const box = boxNear(nodes, middle);
    if (!box) return -1;
    if (past(box)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The children worth visiting. A long list that runs down the page is searched, not read.
 * @param {Element} element @param {Box} view @param {Set<Element> | undefined} leading @returns {Iterable<Node>}
 */
function childrenInView(element, view, leading) {
  if (pageSize <= SMALL_PAGE) return childrenOf(element);
  const holder = shadowOf(element) ?? element;
  let nodes = longLists.get(holder);
  if (!nodes) {
    const children = childrenOf(element);
    if (!children[LONG_LIST]) return children;
    nodes = Array.from(children);
    if (!(element instanceof HTMLSlotElement)) longLists.set(holder, nodes);
  }
  const all = nodes;
  const tops = Array.from(
    { length: 16 },
    (_, n) => boxNear(all, Math.floor((n * (all.length - 24)) / 15))?.top ?? NaN,
  );
  if (!tops.every((top, n) => n === 0 || top >= tops[n - 1])) return all;
  const first = firstPast(all, (box) => box.bottom > view.top);
  const last = firstPast(all, (box) => box.top >= view.bottom);
  if (first < 0 || last < 0) return all;
  const chosen = new Set([
    ...all.slice(0, 8),
    ...all.slice(Math.max(0, first - 32), last + 32),
    ...all.slice(-8),
  ]);
  const others = [...(leading ?? [])].filter((child) => !chosen.has(child));
  return [...chosen, ...others];
}
