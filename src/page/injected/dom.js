// Geometry, and the flat tree: the document as it is drawn, through shadow roots and slots.

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */
/** @typedef {[number, number]} Point */

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
const UNDRAWN = new Set([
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

/** @returns {Box} */
const viewportBox = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });
/** @param {Box} box */
const widthOf = (box) => Math.max(0, box.right - box.left);
/** @param {Box} box */
const heightOf = (box) => Math.max(0, box.bottom - box.top);
/** @param {Box} box */
const areaOf = (box) => widthOf(box) * heightOf(box);
/** @param {Box} box @returns {Point} */
const centreOf = (box) => [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
/** @param {Box} a @param {Box} b */
const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
/** @param {Box} outer @param {Box} inner */
const encloses = (outer, inner) =>
  inner.left >= outer.left - 1 &&
  inner.right <= outer.right + 1 &&
  inner.top >= outer.top - 1 &&
  inner.bottom <= outer.bottom + 1;
/** @param {Box} a @param {Box} b */
const sameBox = (a, b) => encloses(a, b) && encloses(b, a);
/** @param {Box} box @returns {[number, number, number, number]} */
const wireBox = (box) => [box.left, box.top, widthOf(box), heightOf(box)];

/** @param {Box} a @param {Box} b @returns {Box} */
function intersect(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** A form's fields shadow its properties by name, so methods come from the prototype. @param {Element} element @returns {Box} */
function boxOf(element) {
  const { left, top, right, bottom } = Element.prototype.getBoundingClientRect.call(element);
  return { left, top, right, bottom };
}

/** @template {Node} T @template {keyof T} K @param {T} node @param {K} name @returns {T[K]} */
const builtIn = (node, name) =>
  node instanceof HTMLFormElement ? Reflect.get(HTMLFormElement.prototype, name, node) : node[name];
/** @param {Element} element @param {string} name */
const attributeOf = (element, name) => Element.prototype.getAttribute.call(element, name);
/** @param {Element} element @param {string} name */
const hasAttribute = (element, name) => attributeOf(element, name) !== null;

/** @param {Element} element */
const shadowOf = (element) => builtIn(element, "shadowRoot") ?? closedRoots.get(element) ?? null;

/** @param {Node} node @returns {Element | null} */
function parentOf(node) {
  const parent = builtIn(node, "parentNode");
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll("slot") ?? [];
  return (
    [...slots].find((slot) => slot.assignedNodes().includes(/** @type {ChildNode} */ (node))) ??
    parent
  );
}

/** @param {Element} element @returns {ArrayLike<Node> & Iterable<Node>} */
function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : builtIn(shadowOf(element) ?? element, "childNodes");
}

/** The element and its ancestors, nearest first. @param {Element | null} element @returns {Generator<Element>} */
function* lineOf(element) {
  for (let at = element; at; at = parentOf(at)) yield at;
}

/** @param {Element | null} element @param {(ancestor: Element) => unknown} test */
function nearest(element, test) {
  for (const ancestor of lineOf(element)) if (test(ancestor)) return ancestor;
  return null;
}

/** @param {Element} outer @param {Element | null} inner */
const holds = (outer, inner) => nearest(inner, (ancestor) => ancestor === outer) !== null;

/** Every node under `root` in drawing order, without recursion. @param {Element} root @returns {Generator<Node>} */
function* nodesUnder(root) {
  const stack = [childrenOf(root)[Symbol.iterator]()];
  while (stack.length) {
    const { value: node, done } = stack[stack.length - 1].next();
    if (done) stack.pop();
    else if (node instanceof Text) yield node;
    else if (node instanceof Element && !UNDRAWN.has(node.localName)) {
      yield node;
      stack.push(childrenOf(node)[Symbol.iterator]());
    }
  }
}

/** @param {Element} root @param {string} selector @returns {Element[]} */
function matchesUnder(root, selector) {
  const found = [];
  for (const node of nodesUnder(root))
    if (node instanceof Element && Element.prototype.matches.call(node, selector)) found.push(node);
  return found;
}

/** The innermost element that a pointer at this point would reach. @param {Point} point @returns {Element | null} */
function hitAt([x, y]) {
  let hit = document.elementFromPoint(x, y);
  for (let root = hit && shadowOf(hit); root; root = hit && shadowOf(hit)) {
    const scope = root;
    const top = scope.elementFromPoint(x, y);
    // Over slotted text the host is named, not the control that the text is drawn in.
    const inner =
      top === hit
        ? scope.elementsFromPoint(x, y).find((element) => element.getRootNode() === scope)
        : top;
    if (!inner || !holds(scope.host, inner)) break;
    hit = inner;
  }
  return hit;
}

function focusedElement() {
  let element = document.activeElement;
  for (let inner = element; inner; inner = shadowOf(inner)?.activeElement ?? null) element = inner;
  return element;
}

/** Whether the element is drawn, in view or not. @param {Element} element */
function isDrawn(element) {
  const boxed = nearest(element, (ancestor) => getComputedStyle(ancestor).display !== "contents");
  return (
    !!boxed &&
    (boxed.checkVisibility?.() ?? boxed.getClientRects().length > 0) &&
    getComputedStyle(element).visibility === "visible"
  );
}

/** @param {Element} element */
const isFrame = (element) =>
  element.localName === "iframe" ||
  element.localName === "frame" ||
  (element instanceof HTMLObjectElement && !!element.contentWindow);

/** @param {string} text */
const squeeze = (text) =>
  text
    .replace(/[\u00ad\u200b\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .trim();
/** Every cut ends in an ellipsis. Half an emoji would not come back from Rust as it went. @param {string} text @param {number} most */
const cut = (text, most) =>
  (text.length > most ? `${text.slice(0, most - 1)}…` : text).toWellFormed();

/** @type {WeakMap<Element, number>} */
const ids = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elements = new Map();
const forget = new FinalizationRegistry((/** @type {number} */ id) => elements.delete(id));
// Starting at random keeps a number from an earlier document from naming an element of this one.
let lastId = Math.floor(Math.random() * 2 ** 30) * 2 ** 20;

/** The number by which the Rust side knows an element. @param {Element} element */
function idOf(element) {
  let id = ids.get(element);
  if (!id) {
    ids.set(element, (id = ++lastId));
    elements.set(id, new WeakRef(element));
    forget.register(element, id);
  }
  return id;
}

/** @param {number} id */
const elementOf = (id) => elements.get(id)?.deref() ?? null;
