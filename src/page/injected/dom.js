// Geometry, the flat tree (the document as it is rendered, through shadow roots and slots), and
// element ids.
//
// The probe's files are joined into one function scope, in the order that page/scripts.rs lists them.
// So a top-level name is unique across them all, and code that runs at load time may use only the
// constants of earlier files.
//
// A form's fields shadow its properties by name (DOM clobbering), so the helpers here take methods
// and getters from the prototype.

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */
/** @typedef {[number, number]} Point */

// ---- Text and lists ----

/**
 * Drops soft hyphens and zero-width spaces, collapses white space, and trims.
 * @param {string} text
 */
function normalizeSpace(text) {
  return text
    .replace(/[\u00ad\u200b\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * Shortens a text, ending every cut in an ellipsis. The result is well formed, since half an emoji
 * would not come back from Rust as it went.
 * @param {string} text
 * @param {number} maxLength
 */
function truncate(text, maxLength) {
  const shortened = text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
  return shortened.toWellFormed();
}

/**
 * Whether the text has nothing but white space.
 * @param {string} text
 */
const isBlank = (text) => !/\S/.test(text);

/**
 * The item of a list that has exactly one.
 * @template T
 * @param {T[]} items
 * @returns {T | null}
 */
const onlyItem = (items) => (items.length === 1 ? items[0] : null);

/**
 * A number that is the same for equal texts (FNV-1a).
 * @param {string} text
 */
function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x1000193);
  return hash >>> 0;
}

// ---- Geometry, in the viewport's CSS pixels ----

/** @type {() => Box} */
const viewportBox = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

/** @type {() => Point} */
const viewportSize = () => [innerWidth, innerHeight];

/** @type {(box: Box) => number} */
const widthOf = (box) => Math.max(0, box.right - box.left);

/** @type {(box: Box) => number} */
const heightOf = (box) => Math.max(0, box.bottom - box.top);

/** @type {(box: Box) => number} */
const areaOf = (box) => widthOf(box) * heightOf(box);

/** @type {(box: Box) => Point} */
const centreOf = (box) => [(box.left + box.right) / 2, (box.top + box.bottom) / 2];

/**
 * Whether the boxes share any area.
 * @param {Box} a
 * @param {Box} b
 */
function overlaps(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/**
 * Whether `inner` lies within `outer`, give or take a pixel.
 * @param {Box} outer
 * @param {Box} inner
 */
function encloses(outer, inner) {
  return (
    inner.left >= outer.left - 1 &&
    inner.right <= outer.right + 1 &&
    inner.top >= outer.top - 1 &&
    inner.bottom <= outer.bottom + 1
  );
}

/** @type {(a: Box, b: Box) => boolean} */
const isSameBox = (a, b) => encloses(a, b) && encloses(b, a);

/**
 * What two boxes share. It has no area if they do not overlap.
 * @param {Box} a
 * @param {Box} b
 * @returns {Box}
 */
function intersect(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/**
 * A box as Rust reads it: left, top, width and height.
 * @param {Box} box
 * @returns {[number, number, number, number]}
 */
const toWireBox = (box) => [box.left, box.top, widthOf(box), heightOf(box)];

/**
 * The element's bounding box.
 * @param {Element} element
 * @returns {Box}
 */
function boxOf(element) {
  const { left, top, right, bottom } = Element.prototype.getBoundingClientRect.call(element);
  return { left, top, right, bottom };
}

/**
 * A range to measure an element by that has no box of its own, as with `display: contents`.
 * @param {Element} element
 */
function rangeAround(element) {
  const range = new Range();
  range.selectNodeContents(element);
  return range;
}

// ---- Reads that are safe from DOM clobbering ----

/**
 * A built-in property of a node, even if the node is a form with a field of that name.
 * @template {Node} T
 * @template {keyof T} K
 * @param {T} node
 * @param {K} name
 * @returns {T[K]}
 */
function unclobbered(node, name) {
  if (node instanceof HTMLFormElement) return Reflect.get(HTMLFormElement.prototype, name, node);
  return node[name];
}

/** @type {(element: Element, name: string) => string | null} */
const attributeOf = (element, name) => Element.prototype.getAttribute.call(element, name);

/** @type {(element: Element, name: string) => boolean} */
const hasAttribute = (element, name) => attributeOf(element, name) !== null;

/** @type {(element: Element, selector: string) => boolean} */
const matchesSelector = (element, selector) => Element.prototype.matches.call(element, selector);

// ---- The flat tree ----

const NON_RENDERED_TAGS = new Set([
  "script",
  "style",
  "template",
  "noscript",
  "head",
  "link",
  "meta",
  "defs",
  "title",
  "desc",
  "datalist",
]);

/**
 * The closed shadow roots that the tracker or the browser has handed over, by host.
 * @type {WeakMap<Element, ShadowRoot>}
 */
const closedRoots = new WeakMap();

/**
 * The element's shadow root, open or closed.
 * @param {Element} element
 */
function shadowRootOf(element) {
  return unclobbered(element, "shadowRoot") ?? closedRoots.get(element) ?? null;
}

/**
 * The node's parent in the flat tree: its slot, its shadow host, or its parent element.
 * @param {Node} node
 * @returns {Element | null}
 */
function parentOf(node) {
  const parent = unclobbered(node, "parentNode");
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const child = /** @type {ChildNode} */ (node);
  const slots = shadowRootOf(parent)?.querySelectorAll("slot") ?? [];
  return [...slots].find((slot) => slot.assignedNodes().includes(child)) ?? parent;
}

/**
 * The element's children in the flat tree.
 * @param {Element} element
 * @returns {ArrayLike<Node> & Iterable<Node>}
 */
function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length) return assigned;
  return unclobbered(shadowRootOf(element) ?? element, "childNodes");
}

/**
 * The element and its ancestors in the flat tree, nearest first.
 * @param {Element | null} element
 * @returns {Generator<Element>}
 */
function* inclusiveAncestors(element) {
  for (let ancestor = element; ancestor; ancestor = parentOf(ancestor)) yield ancestor;
}

/**
 * Like `Element.closest`, but with a predicate, and in the flat tree.
 * @param {Element | null} element
 * @param {(ancestor: Element) => unknown} predicate
 */
function flatClosest(element, predicate) {
  for (const ancestor of inclusiveAncestors(element)) {
    if (predicate(ancestor)) return ancestor;
  }
  return null;
}

/**
 * Like `Node.contains`, but in the flat tree.
 * @param {Element} outer
 * @param {Element | null} inner
 */
function flatContains(outer, inner) {
  return flatClosest(inner, (ancestor) => ancestor === outer) !== null;
}

/**
 * The elements and text nodes under `root`, in flat tree order and without recursion.
 * @param {Element} root
 * @returns {Generator<Node>}
 */
function* flatDescendants(root) {
  const stack = [childrenOf(root)[Symbol.iterator]()];
  while (stack.length) {
    const { value: node, done } = stack[stack.length - 1].next();
    if (done) {
      stack.pop();
    } else if (node instanceof Text) {
      yield node;
    } else if (node instanceof Element && !NON_RENDERED_TAGS.has(node.localName)) {
      yield node;
      stack.push(childrenOf(node)[Symbol.iterator]());
    }
  }
}

/**
 * The elements under `root` in the flat tree that match a selector.
 * @param {Element} root
 * @param {string} selector
 * @returns {Element[]}
 */
function matchingDescendants(root, selector) {
  const found = [];
  for (const node of flatDescendants(root)) {
    if (node instanceof Element && matchesSelector(node, selector)) found.push(node);
  }
  return found;
}

/**
 * The innermost element that a pointer at this point would reach.
 * @param {Point} point
 * @returns {Element | null}
 */
function hitTest([x, y]) {
  let hit = document.elementFromPoint(x, y);
  while (hit) {
    const root = shadowRootOf(hit);
    if (!root) break;
    let inner = root.elementFromPoint(x, y);
    // Over slotted text the host is named, not the control that the text is rendered in.
    if (inner === hit) {
      inner = root.elementsFromPoint(x, y).find((other) => other.getRootNode() === root) ?? null;
    }
    if (!inner || !flatContains(root.host, inner)) break;
    hit = inner;
  }
  return hit;
}

/** The innermost element that has the focus, through shadow roots. */
function focusedElement() {
  let element = document.activeElement;
  while (element) {
    const inner = shadowRootOf(element)?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element;
}

/**
 * Whether the element is rendered and visible, in view or not.
 * @param {Element} element
 */
function isRendered(element) {
  const boxed = flatClosest(element, (ancestor) => {
    return getComputedStyle(ancestor).display !== "contents";
  });
  if (!boxed) return false;
  const hasBox = boxed.checkVisibility?.() ?? boxed.getClientRects().length > 0;
  return hasBox && getComputedStyle(element).visibility === "visible";
}

/**
 * Whether the element shows a document of its own.
 * @param {Element} element
 */
function isFrame(element) {
  if (element.localName === "iframe" || element.localName === "frame") return true;
  return element instanceof HTMLObjectElement && !!element.contentWindow;
}

/** Whether this document is the tab's own, and not a frame's. */
const isMainFrame = () => window === window.top;

// ---- Element ids ----

/** @type {WeakMap<Element, number>} */
const idsByElement = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementsById = new Map();
/** @type {FinalizationRegistry<number>} */
const idCleanup = new FinalizationRegistry((id) => elementsById.delete(id));
// Starting at random keeps an id from an earlier document from naming an element of this one.
let lastId = Math.floor(Math.random() * 2 ** 30) * 2 ** 20;

/**
 * The number by which Rust knows an element.
 * @param {Element} element
 */
function idOf(element) {
  const known = idsByElement.get(element);
  if (known) return known;
  const id = ++lastId;
  idsByElement.set(element, id);
  elementsById.set(id, new WeakRef(element));
  idCleanup.register(element, id);
  return id;
}

/**
 * The element with this id, unless it has been garbage collected.
 * @param {number} id
 */
const elementOf = (id) => elementsById.get(id)?.deref() ?? null;
