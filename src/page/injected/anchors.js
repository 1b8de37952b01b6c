// A point by what lies under it, so that a replay finds it after a board or an editor has moved.

/**
 * As `Anchor` in types/circumstances.rs.
 * @typedef {{ selector: string, text: string, x: number, y: number }} Anchor
 */

/** A lower element is a line, which is known by all its text. */
const MAX_ANCHOR_LINE_PX = 48;
const MAX_ANCHOR_TEXT_LENGTH = 120;
/** An element that takes more of the viewport is the page, and says nothing of a point. */
const MAX_ANCHOR_SHARE = 0.6;
const STATE_CLASS = /active|selected|focus|hover|current|changed|highlight|dirty|drag|over/i;

/**
 * What an element is known by: the text of a line, or else its first words.
 * @param {Element} element
 */
function anchorTextOf(element) {
  if (heightOf(boxOf(element)) <= MAX_ANCHOR_LINE_PX) {
    return truncate(normalizeSpace(textOf(element)), MAX_ANCHOR_TEXT_LENGTH);
  }
  for (const node of flatDescendants(element)) {
    const parent = node instanceof Text && /\p{L}/u.test(node.data) ? parentOf(node) : null;
    if (parent && isRendered(parent))
      return truncate(normalizeSpace(node.textContent ?? ""), MAX_ANCHOR_TEXT_LENGTH);
  }
  return "";
}

/** @param {Pick<Anchor, "selector" | "text">} anchor */
function elementsAnchoredBy({ selector, text }) {
  const matches = queryAllDeep(selector).filter(
    (element) => isRendered(element) && anchorTextOf(element) === text,
  );
  return matches.filter(
    (element) => !matches.some((inner) => inner !== element && element.contains(inner)),
  );
}

/**
 * The distance of a place from the nearer end of a stretch, which is negative from its far end. Text
 * and cards fill a large element from its start, so there it counts from that.
 * @param {number} place
 * @param {number} start
 * @param {number} end
 */
function offsetWithin(place, start, end) {
  const isAtFarEnd = end - place < Math.min(place - start, MAX_ANCHOR_LINE_PX);
  return Math.round(isAtFarEnd ? Math.min(-1, place - end) : Math.max(0, place - start));
}

/**
 * Null where nothing with a text of its own lies under the point, as on a canvas.
 * @param {{ point: Point }} request
 * @returns {Anchor | null}
 */
function anchorAt({ point }) {
  const hit = hitTest(point);
  if (!hit || isFrame(hit) || hit.localName === "canvas") return null;
  for (const element of inclusiveAncestors(hit)) {
    const box = boxOf(element);
    const isPage = areaOf(intersect(box, viewportBox())) > areaOf(viewportBox()) * MAX_ANCHOR_SHARE;
    if (isPage || element === document.body) return null;
    const text = anchorTextOf(element);
    // A token of a line may be in many lines, and may be split otherwise next time.
    if (
      !/\p{L}/u.test(text) ||
      (getComputedStyle(element).display === "inline" && element instanceof HTMLElement)
    )
      continue;
    const name = stableClassesOf(element).find((name) => !STATE_CLASS.test(name));
    const selector = CSS.escape(element.localName) + (name ? `.${name}` : "");
    if (onlyItem(elementsAnchoredBy({ selector, text })) !== element) continue;
    return {
      selector,
      text,
      x: offsetWithin(point[0], box.left, box.right),
      y: offsetWithin(point[1], box.top, box.bottom),
    };
  }
  return null;
}

/**
 * Where an anchor's point is now, once it is in view. Otherwise how many elements fit the anchor.
 * @param {{ anchor: Anchor, scroll: boolean }} request
 * @returns {Promise<Point | number>}
 */
async function pointOfAnchor({ anchor, scroll }) {
  const elements = elementsAnchoredBy(anchor);
  if (elements.length !== 1) return elements.length;
  /** @returns {Point} */
  function point() {
    const { left, top, right, bottom } = boxOf(elements[0]);
    const x = anchor.x < 0 ? right + anchor.x : Math.min(left + anchor.x, right - 1);
    return [x, anchor.y < 0 ? bottom + anchor.y : Math.min(top + anchor.y, bottom - 1)];
  }
  const isReached = () => flatContains(elements[0], hitTest(point()));
  if (scroll && !isReached()) {
    elements[0].scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    await nextFrame();
  }
  // An editor may lay a caret or a selection over its text.
  const hit = hitTest(point());
  const isUnderOwnLayer = !!hit && !overlayAround(hit) && isBlank(hit.textContent);
  return isReached() || isUnderOwnLayer ? point() : 0;
}
