// Where a pointer can reach a control, and what covers it where none can.
//
// Every point that is handed out here has passed a hit test.

/** @typedef {Pick<Control, "element" | "surface">} PointerTarget */

/**
 * What lies over a control. Null is the edge of the page.
 * @typedef {{ role: string, tag: string, text: string } | null} Cover
 */

/** Fractions of a box to try: the middle, then the edges and corners. */
const SAMPLE_POINTS = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
  [0.04, 0.08],
  [0.96, 0.08],
  [0.04, 0.92],
  [0.96, 0.92],
];
/** In a frame several points are kept, since the document around it may cover some. */
const POINTS_IN_FRAME = 5;
const MAX_FRAGMENTS_TRIED = 6;
const MIN_FRAGMENT_PX = 2;
/** An element with more child nodes is no mere wrapper of its first child. */
const MAX_WRAPPER_NODES = 3;
/** By how much a child must be taller than its inline parent to be aimed at first. */
const TALLER_CHILD_PX = 4;
const MAX_COVER_TEXT_LENGTH = 80;

/**
 * The areas of the image's map that can be clicked.
 * @param {HTMLImageElement} image
 * @returns {Element[]}
 */
function imageMapAreasOf(image) {
  const root = /** @type {Document | ShadowRoot} */ (image.getRootNode());
  const map = [...root.querySelectorAll("map")].find(
    ({ name, id }) => image.useMap === `#${name}` || image.useMap === `#${id}`,
  );
  const areas = [...(map?.areas ?? [])];
  return areas.filter((area) => hasAttribute(area, "href") || hasAttribute(area, "onclick"));
}

/**
 * The bounding box of an area of an image map.
 * @param {HTMLAreaElement} area
 * @param {Element} image
 * @returns {Box}
 */
function imageMapAreaBox(area, image) {
  const box = boxOf(image);
  const scale = image instanceof HTMLElement ? widthOf(box) / image.offsetWidth : 1;
  let coords = area.coords
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(Number);
  if (coords.length < 3 || area.shape === "default") return box;
  if (/^circ/i.test(area.shape)) {
    const [x, y, radius] = coords;
    coords = [x - radius, y - radius, x + radius, y + radius];
  }
  const xs = coords
    .filter((_, index) => index % 2 === 0)
    .map((x) => box.left + (image.clientLeft + x) * scale);
  const ys = coords
    .filter((_, index) => index % 2 === 1)
    .map((y) => box.top + (image.clientTop + y) * scale);
  return {
    left: Math.min(...xs),
    top: Math.min(...ys),
    right: Math.max(...xs),
    bottom: Math.max(...ys),
  };
}

/**
 * The boxes that a control is rendered in: one for each line of a link.
 * @param {PointerTarget} control
 * @returns {Box[]}
 */
function fragmentsOf({ element, surface }) {
  if (element instanceof HTMLAreaElement) return [imageMapAreaBox(element, surface)];
  let rects = [...Element.prototype.getClientRects.call(surface)];
  if (!rects.length && getComputedStyle(surface).display === "contents") {
    rects = [...rangeAround(surface).getClientRects()];
  }
  const lines = rects.filter((box) => areaOf(box) > 0);

  // An inline link around a picture or a block is lower than what it holds.
  const child = surface.firstElementChild;
  const wrapsChild = child && surface.childNodes.length <= MAX_WRAPPER_NODES;
  if (!wrapsChild) return lines;
  const childBox = boxOf(child);
  if (lines.length > 1) return lines;
  const lineHeight = lines.length ? heightOf(lines[0]) : 0;
  const isTaller = heightOf(childBox) > lineHeight + TALLER_CHILD_PX;
  return isTaller && getComputedStyle(surface).display === "inline" ? [childBox, ...lines] : lines;
}

/**
 * Whether a click on `hit` is a click on `element`, by bubbling or through a label.
 * @param {Element} element
 * @param {Element | null} hit
 */
function clickReaches(element, hit) {
  for (const ancestor of inclusiveAncestors(hit)) {
    if (ancestor === element) return true;
    if (ancestor instanceof HTMLLabelElement && ancestor.control === element) return true;
  }
  return false;
}

/**
 * Whether a click on `hit` works this control ("own"), works another one inside it ("inner"), or
 * misses it (null).
 * @param {PointerTarget} control
 * @param {Element | null} hit
 * @returns {"own" | "inner" | null}
 */
function classifyHit({ element, surface }, hit) {
  if (!clickReaches(element, hit) && !flatContains(surface, hit)) {
    // A disabled control often lets the pointer through.
    const fellThrough = hit && flatContains(hit, surface) && isDisabled(element);
    return fellThrough && getComputedStyle(surface).pointerEvents === "none" ? "own" : null;
  }
  for (const ancestor of inclusiveAncestors(hit)) {
    if (ancestor === element || ancestor === surface) return "own";
    if (ancestor.localName === "label") return "own";
    if (controlRoleOf(ancestor)) break;
  }
  return "inner";
}

/**
 * Points at which the control is on top, best first. Those on a control inside it are given only
 * if there are no others.
 * @param {PointerTarget} control
 * @param {Box} clip
 * @returns {{ points: Point[], box: Box | null, cover: Element | null }} with the first point's
 *   fragment, and the first element that was hit instead
 */
function reachablePoints(control, clip) {
  const wanted = isMainFrame() ? 1 : POINTS_IN_FRAME;
  /** @type {Record<"own" | "inner", { point: Point, box: Box }[]>} */
  const found = { own: [], inner: [] };
  let cover = null;
  for (const fragment of fragmentsOf(control).slice(0, MAX_FRAGMENTS_TRIED)) {
    const box = intersect(fragment, clip);
    if (widthOf(box) < MIN_FRAGMENT_PX || heightOf(box) < MIN_FRAGMENT_PX) continue;
    for (const [across, down] of SAMPLE_POINTS) {
      if (found.own.length >= wanted) break;
      /** @type {Point} */
      const point = [
        Math.floor(box.left + across * widthOf(box)),
        Math.floor(box.top + down * heightOf(box)),
      ];
      const hit = hitTest(point);
      const kind = classifyHit(control, hit);
      if (kind) found[kind].push({ point, box });
      else cover ??= hit;
    }
  }
  const best = found.own.length ? found.own : found.inner;
  return { points: best.map(({ point }) => point), box: best[0]?.box ?? null, cover };
}

/**
 * The content box of a frame element, in which its document is rendered.
 * @param {Element} frame
 * @returns {Box}
 */
function frameContentBox(frame) {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const { offsetWidth, offsetHeight } = /** @type {HTMLElement} */ (frame);
  const scaleX = widthOf(box) / offsetWidth;
  const scaleY = heightOf(box) / offsetHeight;
  /** @param {keyof Box} side */
  function inset(side) {
    const border = parseFloat(style.getPropertyValue(`border-${side}-width`));
    const padding = parseFloat(style.getPropertyValue(`padding-${side}`));
    return border + padding;
  }
  return {
    left: box.left + inset("left") * scaleX,
    top: box.top + inset("top") * scaleY,
    right: box.right - inset("right") * scaleX,
    bottom: box.bottom - inset("bottom") * scaleY,
  };
}

/**
 * Describes the control or the fixed layer that a covering element is part of.
 * @param {Element | null} cover
 * @returns {Cover}
 */
function describeCover(cover) {
  if (!cover) return null;
  /** @type {(element: Element) => boolean} */
  const isLayer = (element) =>
    !!controlRoleOf(element) || getComputedStyle(element).position === "fixed";
  const layer = flatClosest(cover, isLayer) ?? cover;
  return {
    role: controlRoleOf(layer) || explicitRoleOf(layer),
    tag: layer.localName,
    text: truncate(contentTextOf(layer), MAX_COVER_TEXT_LENGTH),
  };
}

/**
 * Carries points from a frame into this document. A point that is covered here becomes null.
 * @param {object} request
 * @param {number} request.id the frame element
 * @param {Point} request.size the frame's viewport
 * @param {(Point | null)[]} request.points
 */
function throughFrame({ id, size: [frameWidth, frameHeight], points }) {
  const frame = elementOf(id);
  const content = frame?.isConnected ? frameContentBox(frame) : null;
  let cover = null;
  const carried = points.map((point) => {
    if (!point || !content) return null;
    const [x, y] = point;
    /** @type {Point} */
    const here = [
      content.left + (x * widthOf(content)) / frameWidth,
      content.top + (y * heightOf(content)) / frameHeight,
    ];
    const hit = hitTest(here);
    if (hit === frame) return here;
    cover = hit;
    return null;
  });
  return { points: carried, size: viewportSize(), cover: describeCover(cover) };
}
