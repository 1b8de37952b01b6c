// What lets the walk skip everything out of view: an index of the out-of-flow elements, which are
// rendered away from their parents, and a binary search through long runs of siblings.
//
// A mutation observer keeps both up to date, so that a snapshot of a large page does not read all
// of it again.

/** Up to this many elements the index is made anew for each snapshot, which is exact and cheap. */
const SMALL_PAGE_ELEMENTS = 3000;
const HIT_GRID_MS = 2;
const HIT_GRID_POINTS = 60;
/** The steps of the R2 low-discrepancy sequence, which covers an area evenly wherever it stops. */
const HIT_GRID_STEP = { x: 0.7549, y: 0.5698 };
/** An element with more children than this is searched, not read. */
const LONG_LIST_CHILDREN = 100;
/** How many siblings are tried for one that takes up room. */
const SIBLING_LOOKAHEAD = 24;
/** At how many places a list is checked to run down the page. */
const LIST_ORDER_SAMPLES = 16;
/** How many children are visited at each end of a long list, wherever the view is. */
const LIST_END_CHILDREN = 8;
/** How many children are visited on each side of those that the search finds in view. */
const LIST_MARGIN_CHILDREN = 32;
const OBSERVED_MUTATIONS = {
  subtree: true,
  childList: true,
  attributes: true,
  characterData: true,
};

const MAX_WATCHED_SHADOW_ROOTS = 1000;

/** @type {Set<ShadowRoot>} */
const watchedShadowRoots = new Set();
/** @type {Set<Element>} */
const outOfFlowElements = new Set();
/**
 * Subtrees to index again, each with the most elements to read.
 * @type {Map<Element, number>}
 */
const staleSubtrees = new Map();
/**
 * The children of long lists, as arrays.
 * @type {WeakMap<Node, Node[]>}
 */
const longListCache = new WeakMap();
/** How many elements the last full index read. */
let pageElementCount = 0;
let mutationCount = 0;
const mutationObserver = new MutationObserver((records) => {
  recordOwnChanges(records);
  recordMutations(records);
});

const isSmallPage = () => pageElementCount <= SMALL_PAGE_ELEMENTS;

/**
 * Marks what the mutations have made stale.
 * @param {MutationRecord[]} records
 */
function recordMutations(records) {
  mutationCount += records.length;
  recordRewrites(records);
  recordTouched(records);
  watchMessages(records);
  watchAddedShadowRoots(records);
  for (const { type, target, addedNodes } of records) {
    if (type === "childList") longListCache.delete(target);
    if (isSmallPage()) continue;
    if (type === "attributes" && target instanceof Element && !staleSubtrees.has(target)) {
      staleSubtrees.set(target, SMALL_PAGE_ELEMENTS);
    }
    for (const node of addedNodes) {
      if (node instanceof Element) staleSubtrees.set(node, Infinity);
    }
  }
  if (staleSubtrees.size > SMALL_PAGE_ELEMENTS) {
    // The page then counts as small, which has all of it indexed anew.
    staleSubtrees.clear();
    pageElementCount = 0;
  }
}

/**
 * Observes a shadow root, and keeps it among those whose animations are waited for.
 * @param {ShadowRoot} root
 */
function watchShadowRoot(root) {
  mutationObserver.observe(root, OBSERVED_MUTATIONS);
  if (watchedShadowRoots.size < MAX_WATCHED_SHADOW_ROOTS) watchedShadowRoots.add(root);
}

/**
 * A drawer may be added, and start to slide in, before any snapshot has seen its shadow root.
 * @param {MutationRecord[]} records
 */
function watchAddedShadowRoots(records) {
  if (!isActing) return;
  const added = records.slice(-MAX_RECORDS_PER_BATCH).flatMap(({ addedNodes }) => [...addedNodes]);
  for (const node of added.slice(0, MAX_RECORDS_PER_BATCH)) {
    if (!(node instanceof Element)) continue;
    for (const scope of scopesUnder(node)) {
      if (scope instanceof ShadowRoot) watchShadowRoot(scope);
    }
  }
}

/** Records the mutations that the observer has not delivered yet. */
function flushMutations() {
  recordMutations(mutationObserver.takeRecords());
}

/**
 * Whether the element is rendered outside its parent's box.
 * @param {Element} element
 */
function isOutOfFlow(element) {
  const style = getComputedStyle(element);
  const { position } = style;
  if (position === "fixed") return true;
  if (position === "static") {
    if (!isSmallPage()) return false;
    if (style.transform === "none" && style.translate === "none") return false;
  }
  const box = boxOf(element);
  const parent = parentOf(element);
  if (!parent) return false;
  const canBeSeen = areaOf(box) > 1 && box.right + scrollX > 0;
  return canBeSeen && !encloses(boxOf(parent), box);
}

/**
 * Adds a subtree's out-of-flow elements to the index, and observes its shadow roots.
 * @param {Element} subtree
 * @param {number} maxElements
 * @returns {number} how many elements were read
 */
function indexOutOfFlow(subtree, maxElements) {
  let count = 0;
  /** @type {(Element | ShadowRoot)[]} */
  const scopes = [subtree];
  for (const scope of scopes) {
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
    let node = scope === subtree ? subtree : walker.nextNode();
    while (node && count < maxElements) {
      if (subtree === document.documentElement) {
        pageElementCount = Math.max(pageElementCount, count);
      }
      const element = /** @type {Element} */ (node);
      if (isOutOfFlow(element)) outOfFlowElements.add(element);
      const root = shadowRootOf(element);
      if (root) {
        watchShadowRoot(root);
        scopes.push(root);
      }
      node = walker.nextNode();
      count++;
    }
  }
  return count;
}

/** Brings the index up to date. */
function refreshOutOfFlowIndex() {
  mutationObserver.observe(document, OBSERVED_MUTATIONS);
  flushMutations();
  for (const root of watchedShadowRoots) {
    if (!root.host.isConnected) watchedShadowRoots.delete(root);
  }
  if (isSmallPage()) {
    outOfFlowElements.clear();
    pageElementCount = indexOutOfFlow(document.documentElement, Infinity);
  }
  for (const [subtree, maxElements] of staleSubtrees) {
    if (subtree.isConnected) indexOutOfFlow(subtree, maxElements);
  }
  staleSubtrees.clear();
}

/**
 * The out-of-flow elements in view, and those with no area, whose content may be anywhere.
 * @param {Box} view
 */
function outOfFlowInView(view) {
  refreshOutOfFlowIndex();
  const found = [];
  for (const element of outOfFlowElements) {
    if (!element.isConnected) {
      outOfFlowElements.delete(element);
      continue;
    }
    const box = boxOf(element);
    const mayBeInView = areaOf(box) === 0 ? isRendered(element) : overlaps(box, view);
    if (mayBeInView) found.push(element);
  }
  return found;
}

/**
 * What hit tests find that are spread over the view, for a bounded time. They make up for what is
 * not indexed: negative margins, and transforms on a large page.
 * @param {Box} view
 */
function hitTestGrid(view) {
  const hits = [];
  const deadline = performance.now() + HIT_GRID_MS;
  for (let n = 1; n <= HIT_GRID_POINTS && performance.now() < deadline; n++) {
    const x = view.left + ((n * HIT_GRID_STEP.x) % 1) * widthOf(view);
    const y = view.top + ((n * HIT_GRID_STEP.y) % 1) * heightOf(view);
    const hit = hitTest([x, y]);
    if (hit) hits.push(hit);
  }
  return hits;
}

/**
 * The paths down to what is in view although its ancestors may not be.
 * @param {Box} view
 * @returns {Map<Element, Set<Element>>} for each element on a path, its children on one
 */
function pathsIntoView(view) {
  const destinations = outOfFlowInView(view).concat(hitTestGrid(view));
  /** @type {Map<Element, Set<Element>>} */
  const paths = new Map();
  for (const destination of destinations) {
    let child = null;
    for (const element of inclusiveAncestors(destination)) {
      const known = paths.get(element);
      const children = known ?? new Set();
      if (child) children.add(child);
      if (known) break;
      paths.set(element, children);
      child = element;
    }
  }
  return paths;
}

/**
 * The box of the first in-flow element at or soon after `index` that takes up room.
 * @param {Node[]} nodes
 * @param {number} index
 */
function boxNearIndex(nodes, index) {
  for (const node of nodes.slice(index, index + SIBLING_LOOKAHEAD)) {
    if (!(node instanceof Element)) continue;
    const box = boxOf(node);
    if (box.bottom > box.top && !outOfFlowElements.has(node)) return box;
  }
  return null;
}

/**
 * The first index at which `isPast` holds, or -1 where the list has a gap.
 * @param {Node[]} nodes
 * @param {(box: Box) => boolean} isPast
 */
function bisectSiblings(nodes, isPast) {
  let low = 0;
  let high = nodes.length - SIBLING_LOOKAHEAD;
  while (low < high) {
    const middle = (low + high) >> 1;
    const box = boxNearIndex(nodes, middle);
    if (!box) return -1;
    if (isPast(box)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Whether the siblings lie in order from top to bottom, as far as a sample shows.
 * @param {Node[]} nodes
 */
function runsDownThePage(nodes) {
  const lastIndex = nodes.length - SIBLING_LOOKAHEAD;
  const tops = Array.from({ length: LIST_ORDER_SAMPLES }, (_, n) => {
    const index = Math.floor((n * lastIndex) / (LIST_ORDER_SAMPLES - 1));
    return boxNearIndex(nodes, index)?.top ?? NaN;
  });
  return tops.every((top, n) => n === 0 || top >= tops[n - 1]);
}

/**
 * The children worth visiting. A long list that runs down the page is searched, not read.
 * @param {Element} element
 * @param {Box} view
 * @param {Set<Element> | undefined} onPaths the children on a path into the view
 * @returns {Iterable<Node>}
 */
function childrenInView(element, view, onPaths) {
  if (isSmallPage()) return childrenOf(element);
  const container = shadowRootOf(element) ?? element;
  let nodes = longListCache.get(container);
  if (!nodes) {
    const children = childrenOf(element);
    if (!children[LONG_LIST_CHILDREN]) return children;
    nodes = Array.from(children);
    if (!(element instanceof HTMLSlotElement)) longListCache.set(container, nodes);
  }
  if (!runsDownThePage(nodes)) return nodes;
  const first = bisectSiblings(nodes, (box) => box.bottom > view.top);
  const last = bisectSiblings(nodes, (box) => box.top >= view.bottom);
  if (first < 0 || last < 0) return nodes;
  const chosen = new Set([
    ...nodes.slice(0, LIST_END_CHILDREN),
    ...nodes.slice(Math.max(0, first - LIST_MARGIN_CHILDREN), last + LIST_MARGIN_CHILDREN),
    ...nodes.slice(-LIST_END_CHILDREN),
  ]);
  const others = [...(onPaths ?? [])].filter((child) => !chosen.has(child));
  return [...chosen, ...others];
}
