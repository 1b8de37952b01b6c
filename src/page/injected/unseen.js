// Text that is rendered, and that a person still cannot see: see-through, clipped away, off the page,
// too small, or in its background's colour.
//
// Such text is how a page speaks to a model behind its reader's back. Where it is not sure that text
// is hidden, as over a picture, the text counts as seen.

const MIN_OPACITY = 0.05;
const MIN_FONT_PX = 3;
/** Colours whose channels all differ by less than this look alike. */
const MIN_CHANNEL_DIFFERENCE = 8;
/** How far above a see-through text a canvas may be that draws it, as in a PDF viewer. */
const TEXT_LAYER_DEPTH = 4;
const MAX_PICTURES_TESTED = 100;
const COLLAPSING_TRANSFORM = /^matrix\((0, 0,|[^,]+, [^,]+, 0, 0,)/;
const EMPTY_CLIP_PATH =
  /^(inset\((100|[5-9]\d)%\)|(circle|ellipse)\(0(px|%)|polygon\((0px 0px,? ?)+\))/;

/**
 * What hides an element with all that is in it. Only "overflow" can be escaped from, by position.
 * @typedef {"none" | "overflow" | "whole"} Veil
 */

/** @type {Map<Element, Veil>} */
const veils = new Map();
/** @type {Map<Element, Element | null>} */
const backdrops = new Map();

/** Forgets what is known of the page's present looks. */
function forgetVeils() {
  veils.clear();
  backdrops.clear();
}

/**
 * Whether a see-through element only waits to be hovered or scrolled to.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function willFadeIn(element, style) {
  if (element.getAnimations().length || isRevealedByHover(element, "opacity")) return true;
  const fades =
    /opacity|all/.test(style.transitionProperty) && parseFloat(style.transitionDuration) > 0;
  const isAnimated = fades || style.transform !== "none";
  return isAnimated && style.position !== "fixed" && !overlaps(boxOf(element), viewportBox());
}

/**
 * Whether `clip`, `clip-path` or a scale leaves nothing of the element.
 * @param {CSSStyleDeclaration} style
 */
function isClippedAway(style) {
  const { clipPath, clip, transform } = style;
  if (COLLAPSING_TRANSFORM.test(transform)) return true;
  if (clipPath !== "none") return EMPTY_CLIP_PATH.test(clipPath);
  if (clip === "auto" || !/absolute|fixed/.test(style.position)) return false;
  const [top, right, bottom, left] = clip.match(/-?[\d.]+/g)?.map(Number) ?? [];
  return areaOf({ top, right, bottom, left }) <= UNREADABLE_AREA;
}

/**
 * Whether the element was moved to where no scrolling leads.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isOffThePage(element, style) {
  const isMoved =
    style.position !== "static" || style.transform !== "none" || style.margin.includes("-");
  if (!isMoved) return false;
  const box = boxOf(element);
  if (style.position === "fixed") return areaOf(box) > 0 && !overlaps(box, viewportBox());
  let { right, bottom } = box;
  // The layer of a map or a board has no size of its own, and is moved with what lies on it.
  if (style.overflow === "visible") {
    right = Math.max(right, box.left + element.scrollWidth);
    bottom = Math.max(bottom, box.top + element.scrollHeight);
  }
  if (right >= 0 && bottom >= 0) return false;
  for (const ancestor of inclusiveAncestors(parentOf(element))) {
    right += ancestor.scrollLeft;
    bottom += ancestor.scrollTop;
    // It is a slide of a track that was moved as a whole, or is in a page that scrolls leftwards.
    const { transform, direction } = getComputedStyle(ancestor);
    if (transform !== "none" || (direction === "rtl" && canScroll(ancestor, "x"))) return false;
  }
  return right < 0 || bottom < 0;
}

/**
 * The veil that an element makes by itself.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @returns {Veil}
 */
function ownVeilOf(element, style) {
  if (Number(style.opacity) < MIN_OPACITY && !willFadeIn(element, style)) return "whole";
  if (isClippedAway(style) || isOffThePage(element, style)) return "whole";
  if (style.overflow === "visible" || /^(inline|contents)$/.test(style.display)) return "none";
  const box = boxOf(element);
  const isTiny = Math.min(widthOf(box), heightOf(box)) < MIN_FONT_PX;
  return isTiny && !propagatesOverflow(element) && isRendered(element) ? "overflow" : "none";
}

/**
 * The veil that the element, or one around it, makes.
 * @param {Element} element
 */
function veilOf(element) {
  const unknown = [];
  /** @type {Veil} */
  let veil = "none";
  for (const ancestor of inclusiveAncestors(element)) {
    const known = veils.get(ancestor);
    if (known) {
      veil = known;
      break;
    }
    unknown.push(ancestor);
  }
  for (const inner of unknown.reverse()) {
    const style = getComputedStyle(inner);
    if (veil === "none" || (veil === "overflow" && escapesOverflow(inner, style))) {
      veil = ownVeilOf(inner, style);
    }
    veils.set(inner, veil);
  }
  return veil;
}

/** @type {(element: Element) => boolean} */
const isVeiled = (element) => veilOf(element) !== "none";

/**
 * @param {Element} element one within an element that clips it away
 * @param {CSSStyleDeclaration} style
 */
function escapesOverflow(element, { position }) {
  if (position !== "absolute") return position === "fixed";
  const container = element instanceof HTMLElement ? element.offsetParent : null;
  return !!container && veils.get(container) === "none";
}

/**
 * Red, green, blue and alpha. Null for a colour in another space.
 * @param {string} colour as it is computed
 */
function channelsOf(colour) {
  if (!colour.startsWith("rgb")) return null;
  const [red, green, blue, alpha = 1] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
  return { rgb: [red, green, blue], alpha };
}

/**
 * The nearest element, from this one outwards, that has a background colour.
 * @param {Element} element
 */
function backdropOf(element) {
  const passed = [];
  let backdrop = null;
  for (const ancestor of inclusiveAncestors(element)) {
    if (backdrops.has(ancestor)) {
      backdrop = backdrops.get(ancestor) ?? null;
      break;
    }
    passed.push(ancestor);
    if (getComputedStyle(ancestor).backgroundColor === "rgba(0, 0, 0, 0)") continue;
    backdrop = ancestor;
    break;
  }
  for (const inner of passed) backdrops.set(inner, backdrop);
  return backdrop;
}

/**
 * Whether the element may paint something behind its text, or lie over something that does.
 * @param {Element} element
 * @param {Box} textBox
 */
function mayHavePictureBehind(element, textBox) {
  /** @type {(style: CSSStyleDeclaration) => boolean} */
  const floats = ({ position }) => position !== "static" && position !== "relative";
  const style = getComputedStyle(element);
  const isStacked =
    floats(style) ||
    style.transform !== "none" ||
    style.margin.includes("-") ||
    style.top.includes("-");
  const isPainted =
    style.backgroundImage !== "none" ||
    style.boxShadow.includes("inset") ||
    style.mixBlendMode !== "normal";
  if (isStacked || isPainted || style.display.includes("grid") || element instanceof SVGElement)
    return true;
  const pseudos = ["::before", "::after"].map((pseudo) => getComputedStyle(element, pseudo));
  if (pseudos.some((pseudo) => pseudo.content !== "none" && floats(pseudo))) return true;
  const layers = [...element.children].filter((child) => floats(getComputedStyle(child)));
  const pictures = [...element.querySelectorAll("img, video, canvas, iframe")];
  return [...layers, ...pictures.slice(0, MAX_PICTURES_TESTED)].some(
    (other) => overlaps(boxOf(other), textBox) && !isVeiled(other),
  );
}

/**
 * Whether the colour of an element's text shows against what is behind it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function inkShows(element, style) {
  const ink = channelsOf(style.webkitTextFillColor || style.color);
  if (!ink) return true;
  const backdrop = backdropOf(element);
  const paper = channelsOf(
    backdrop ? getComputedStyle(backdrop).backgroundColor : "rgb(255, 255, 255)",
  );
  const isAlike =
    paper?.alpha === 1 &&
    ink.rgb.every((value, at) => Math.abs(value - paper.rgb[at]) < MIN_CHANNEL_DIFFERENCE);
  const isSeeThrough = ink.alpha < MIN_OPACITY;
  if (!isAlike && !isSeeThrough) return true;
  if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0) return true;

  const ancestors = [...inclusiveAncestors(element)];
  if (isSeeThrough) {
    const isCutOut = ancestors.some(
      (ancestor) => getComputedStyle(ancestor).backgroundClip === "text",
    );
    const drawsIt = (/** @type {Element} */ ancestor) =>
      ancestor !== document.body && ancestor.querySelector("canvas");
    return (
      isCutOut ||
      (style.position === "absolute" && ancestors.slice(0, TEXT_LAYER_DEPTH).some(drawsIt))
    );
  }
  // Without a background of its own, the page has the colour scheme's, or its frame's owner's.
  if (!backdrop && (style.colorScheme.includes("dark") || !isMainFrame())) return true;
  const between = backdrop ? ancestors.slice(0, ancestors.indexOf(backdrop) + 1) : ancestors;
  return between.some((ancestor) => mayHavePictureBehind(ancestor, boxOf(element)));
}

/**
 * Whether the element's own text nodes cannot be made out, even where nothing veils the element.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function hasIllegibleText(element, style) {
  // A drawing has its own scale and paint.
  if (element instanceof SVGElement) return false;
  if (parseFloat(style.fontSize) < MIN_FONT_PX) return true;
  return parseFloat(style.textIndent) < -innerWidth / 2 || !inkShows(element, style);
}

/**
 * Whether a person cannot see the own text of an element that is rendered.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {boolean} whenUnfolded whether to take a collapsed section as open
 */
function hasUnseenText(element, style, whenUnfolded = false) {
  const isHidden = whenUnfolded ? veilOf(element) === "whole" : isVeiled(element);
  return isHidden || hasIllegibleText(element, style);
}

/**
 * Whether the element hides its text by its own style, whatever is around it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function hidesItsText(element, style) {
  if (isBlank(element.textContent)) return false;
  return (
    ownVeilOf(element, style) !== "none" ||
    (!element.firstElementChild && hasIllegibleText(element, style))
  );
}
