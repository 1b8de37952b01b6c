// Where a pointer can reach a control.

/** Fractions of a box to try: the middle, then the edges and corners. */
const SPOTS = [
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

/** @param {HTMLImageElement} image @returns {Element[]} */
function areasOf(image) {
  const root = /** @type {Document | ShadowRoot} */ (image.getRootNode());
  const map = [...root.querySelectorAll("map")].find(
    ({ name, id }) => image.useMap === `#${name}` || image.useMap === `#${id}`,
  );
  return [...(map?.areas ?? [])].filter(
    (area) => hasAttribute(area, "href") || hasAttribute(area, "onclick"),
  );
}

/** @param {HTMLAreaElement} area @param {Element} image @returns {Box} */
function areaBox(area, image) {
  const box = boxOf(image);
  const scale = image instanceof HTMLElement ? widthOf(box) / image.offsetWidth : 1;
  let coords = area.coords
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(Number);
  if (coords.length < 3 || area.shape === "default") return box;
  if (/^circ/i.test(area.shape))
    coords = [
      coords[0] - coords[2],
      coords[1] - coords[2],
      coords[0] + coords[2],
      coords[1] + coords[2],
    ];
  const xs = coords
    .filter((_, n) => n % 2 === 0)
    .map((x) => box.left + (image.clientLeft + x) * scale);
  const ys = coords
    .filter((_, n) => n % 2 === 1)
    .map((y) => box.top + (image.clientTop + y) * scale);
  return {
    left: Math.min(...xs),
    top: Math.min(...ys),
    right: Math.max(...xs),
    bottom: Math.max(...ys),
  };
}

/** The boxes that a control is drawn in: one for each line of a link. @param {Pick<Control, "element" | "surface">} control @returns {Box[]} */
function piecesOf({ element, surface }) {
  if (element instanceof HTMLAreaElement) return [areaBox(element, surface)];
  const lines = [...Element.prototype.getClientRects.call(surface)].filter(
    (box) => areaOf(box) > 0,
  );
  // An inline link around a picture or a block is lower than what it holds.
  const inner =
    surface.firstElementChild && surface.childNodes.length <= 3
      ? boxOf(surface.firstElementChild)
      : null;
  const taller =
    inner &&
    lines.length <= 1 &&
    heightOf(inner) > heightOf(lines[0] ?? { left: 0, top: 0, right: 0, bottom: 0 }) + 4;
  return taller && getComputedStyle(surface).display === "inline" ? [inner, ...lines] : lines;
}

/** Whether a click on `hit` is a click on `element`. @param {Element} element @param {Element | null} hit */
function reaches(element, hit) {
  for (const ancestor of lineOf(hit)) {
    if (
      ancestor === element ||
      (ancestor instanceof HTMLLabelElement && ancestor.control === element)
    )
      return true;
  }
  return false;
}

/**
 * Whether a click on `hit` works this control ("own"), works another one inside it ("inner"), or misses it.
 * @param {Pick<Control, "element" | "surface">} control @param {Element | null} hit @returns {"own" | "inner" | null}
 */
function landing({ element, surface }, hit) {
  if (!reaches(element, hit) && !holds(surface, hit)) {
    // A disabled control often lets the pointer through.
    return hit &&
      holds(hit, surface) &&
      isDisabled(element) &&
      getComputedStyle(surface).pointerEvents === "none"
      ? "own"
      : null;
  }
  const first = nearest(
    hit,
    (ancestor) =>
      ancestor === element ||
      ancestor === surface ||
      ancestor.localName === "label" ||
      controlRole(ancestor),
  );
  return first === element || first === surface || first?.localName === "label" ? "own" : "inner";
}

/**
 * Points at which the control is on top, best first.
 * @param {Pick<Control, "element" | "surface">} control @param {Box} clip @param {number} wanted
 * @returns {{ points: Point[], box: Box | null, own: boolean, cover: Element | null }}
 */
function pointsOn(control, clip, wanted) {
  /** @type {Record<"own" | "inner", { point: Point, box: Box }[]>} */
  const found = { own: [], inner: [] };
  let cover = null;
  for (const piece of piecesOf(control).slice(0, 6)) {
    const box = intersect(piece, clip);
    if (widthOf(box) < 2 || heightOf(box) < 2) continue;
    for (const [across, down] of SPOTS) {
      if (found.own.length >= wanted) break;
      /** @type {Point} */
      const point = [
        Math.floor(box.left + across * widthOf(box)),
        Math.floor(box.top + down * heightOf(box)),
      ];
      const hit = hitAt(point);
      const how = landing(control, hit);
      if (how) found[how].push({ point, box });
      else cover ??= hit;
    }
  }
  const best = found.own.length ? found.own : found.inner;
  return {
    points: best.map(({ point }) => point),
    box: best[0]?.box ?? null,
    own: found.own.length > 0,
    cover,
  };
}

/** The box in which a frame's document is drawn. @param {Element} frame @returns {Box} */
function frameContent(frame) {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const { offsetWidth, offsetHeight } = /** @type {HTMLElement} */ (frame);
  /** @param {string} side @param {number} scale */
  const inset = (side, scale) =>
    (parseFloat(style.getPropertyValue(`border-${side}-width`)) +
      parseFloat(style.getPropertyValue(`padding-${side}`))) *
    scale;
  const [x, y] = [widthOf(box) / offsetWidth, heightOf(box) / offsetHeight];
  return {
    left: box.left + inset("left", x),
    top: box.top + inset("top", y),
    right: box.right - inset("right", x),
    bottom: box.bottom - inset("bottom", y),
  };
}

/** What lies over a control; null is the edge of the page. @typedef {{ role: string, tag: string, text: string } | null} Cover */

/** @param {Element | null} cover @returns {Cover} */
function describeCover(cover) {
  if (!cover) return null;
  const layer =
    nearest(
      cover,
      (ancestor) => controlRole(ancestor) || getComputedStyle(ancestor).position === "fixed",
    ) ?? cover;
  return {
    role: controlRole(layer) || ariaRole(layer),
    tag: layer.localName,
    text: cut(contentOf(layer), 80),
  };
}

/**
 * Carries points from a frame into this document. A point that is covered here becomes null.
 * @param {{ id: number, size: Point, points: (Point | null)[] }} request
 */
function throughFrame({ id, size, points }) {
  const frame = elementOf(id);
  const content = frame?.isConnected ? frameContent(frame) : null;
  let cover = null;
  const carried = points.map((point) => {
    if (!point || !content) return null;
    /** @type {Point} */
    const here = [
      content.left + (point[0] * widthOf(content)) / size[0],
      content.top + (point[1] * heightOf(content)) / size[1],
    ];
    const hit = hitAt(here);
    if (hit !== frame) cover = hit;
    return hit === frame ? here : null;
  });
  return { points: carried, size: [innerWidth, innerHeight], cover: describeCover(cover) };
}
