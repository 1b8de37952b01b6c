// One pass over what is in view: its text, its frames, and everything that might be a control.
//
// This runs for every snapshot, also on pages of 100,000 elements. A subtree that is out of view
// is left before its style is read.

/**
 * @typedef {object} Control
 * @property {Element} element what is named and read
 * @property {Element} surface what is seen and clicked: a hidden checkbox's label, else the element
 * @property {string} role
 * @property {Evidence} evidence why it counts as a control
 * @property {Box} clip
 * @property {Control | null} parent the nearest control around it
 * @property {boolean} changesCursor whether the cursor changes over it
 * @property {string} name
 * @property {Box} box its visible part, set once it is found reachable
 * @property {Point[]} points where a pointer reaches it
 */

/**
 * @typedef {{ kind: "text", text: string, element: Element, owner: Control | null, box: Box }}
 *   TextToken
 * @typedef {{ kind: "control", control: Control }} ControlToken
 * @typedef {{ kind: "frame", element: Element, clip: Box }} FrameToken
 * @typedef {TextToken | ControlToken | FrameToken | { kind: "break" } | { kind: "cell" }} Token
 */

/**
 * What the walk found.
 * @typedef {object} Walk
 * @property {Token[]} tokens in reading order
 * @property {Control[]} controls
 * @property {{ element: Element, box: Box }[]} layers positioned elements, which may cover others
 * @property {Element[]} possibleHosts elements that may have a closed shadow root
 * @property {ShadowRoot[]} shadowRoots
 * @property {(Element | Text)[]} nodesInView
 * @property {Box[]} pixelRegions where controls may be drawn that have no elements
 */

/**
 * What an element inherits from those around it.
 * @typedef {object} WalkContext
 * @property {Box} clip
 * @property {Box} absoluteClip the clip of an absolutely positioned element
 * @property {Control | null} owner the nearest control
 * @property {string} cursor
 * @property {boolean} transparent whether an ancestor has no opacity
 * @property {boolean} rowsAreControls whether a list listens for clicks on its rows
 * @property {boolean} parentSorts whether the parent lets its children be dragged into order
 * @property {boolean} aloneInCell whether it is a table cell's only child
 * @property {number} depth
 */

/**
 * What has been read of the element being visited, so that nothing is read twice.
 * @typedef {object} Layout
 * @property {Element} element
 * @property {string} tag
 * @property {Box} box
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {string} position
 * @property {string} cursor
 * @property {Box} clip
 * @property {boolean} visible whether its `visibility` lets it show
 */

const MAX_WALK_DEPTH = 1000;
/** Elements whose children are not rendered as content. */
const LEAF_TAGS = new Set([
  "select",
  "textarea",
  "input",
  "video",
  "audio",
  "canvas",
  "embed",
  "img",
]);
const LIST_TAGS = new Set(["ul", "ol", "menu", "table", "tbody"]);
/**
 * Large landmarks are announced, so that a sidebar does not read as the text's next paragraph. The
 * keys are roles and tags.
 * @type {Record<string, string>}
 */
const LANDMARK_NAMES = {
  main: "main content",
  nav: "navigation",
  navigation: "navigation",
  aside: "sidebar",
  complementary: "sidebar",
  dialog: "dialog",
  alertdialog: "dialog",
};
const MIN_LANDMARK_AREA = 20000;
/** A narrower text field is only the caret of a widget around it. */
const MIN_TEXT_FIELD_PX = 12;
/** Text that is clipped to this area or less is meant for screen readers. */
const UNREADABLE_AREA = 4;
const MIN_PIXEL_REGION = { image: { width: 300, height: 200 }, other: { width: 32, height: 16 } };
/** The built-in elements that are looked at for a closed shadow root, if they seem empty. */
const SHADOW_HOST_TAGS = /^(div|span|section|article|aside|nav|main|header|footer|p)$/;

/**
 * Walks the document, and returns what is in this part of the viewport.
 * @param {Box} view
 * @returns {Walk}
 */
function walkView(view) {
  const walker = new ViewWalker(view);
  walker.visit(document.documentElement, {
    clip: view,
    absoluteClip: view,
    owner: null,
    cursor: "auto",
    transparent: false,
    rowsAreControls: false,
    parentSorts: false,
    aloneInCell: false,
    depth: 0,
  });
  return walker.walk;
}

class ViewWalker {
  /** @param {Box} view */
  constructor(view) {
    this.view = view;
    this.paths = pathsIntoView(view);
    /** @type {Walk} */
    this.walk = {
      tokens: [],
      controls: [],
      layers: [],
      possibleHosts: [],
      shadowRoots: [],
      nodesInView: [],
      pixelRegions: [],
    };
  }

  /**
   * Adds an element and what is under it.
   * @param {Element} element
   * @param {WalkContext} context
   */
  visit(element, context) {
    const layout = this.readLayout(element, context);
    if (!layout) return;
    if (context.depth > MAX_WALK_DEPTH) {
      this.addNote(` (elements over ${MAX_WALK_DEPTH} deep are left out) `, layout);
      return;
    }
    const { tag, style, display, clip } = layout;
    const transparent = context.transparent || style.opacity === "0";
    const inView = layout.visible && overlaps(layout.box, clip);
    const separator = separatorBefore(layout, context);
    if (separator) this.walk.tokens.push({ kind: separator });

    /** @type {WalkContext} */
    const inner = {
      clip,
      absoluteClip: context.absoluteClip,
      owner: context.owner,
      cursor: inView ? layout.cursor : context.cursor,
      transparent,
      rowsAreControls: context.rowsAreControls && LIST_TAGS.has(tag),
      parentSorts: false,
      aloneInCell: display === "table-cell" && element.childElementCount === 1,
      depth: context.depth + 1,
    };
    if (inView) {
      if (!transparent) this.announceLandmark(layout);
      this.walk.nodesInView.push(element);
      if (layout.position !== "static") this.walk.layers.push({ element, box: layout.box });
    }
    const mayServeEditor = tag === "textarea" && layout.visible && !context.transparent;
    const editor = mayServeEditor ? codeEditorAround(element, clip) : null;
    // A see-through input over a drawn stand-in is how file pickers and switches are styled.
    const mayBeStyledInput = !context.transparent && (tag === "input" || tag === "select");
    if (editor) {
      this.addControl(editor, { role: "textbox", evidence: "markup", element }, this.view);
    } else if (inView && (!transparent || mayBeStyledInput)) {
      this.addIfControl(layout, context, inner);
      this.addEmbeddedContent(layout, context, inner);
      this.addShadowHost(layout);
    }

    if (LEAF_TAGS.has(tag) || isFrame(element) || style.contentVisibility === "hidden") return;
    this.visitChildren(layout, inner);
    if (separator === "break") this.walk.tokens.push({ kind: "break" });
  }

  /**
   * Reads an element, unless nothing under it can be in view.
   * @param {Element} element
   * @param {WalkContext} context
   * @returns {Layout | null}
   */
  readLayout(element, context) {
    const tag = element.localName;
    if (NON_RENDERED_TAGS.has(tag)) return null;
    const { view, paths } = this;
    const box = boxOf(element);
    if (!overlaps(box, view) && !paths.has(element) && !mayOverflowInto(element, box, view)) {
      return null;
    }
    const style = getComputedStyle(element);
    const { display, position, cursor } = style;
    if (display === "none") return null;
    let clip = context.clip;
    if (position === "fixed") clip = view;
    else if (position === "absolute") clip = context.absoluteClip;
    const visible = style.visibility === "visible";
    return { element, tag, box, style, display, position, cursor, clip, visible };
  }

  /**
   * Adds the element's children.
   * @param {Layout} layout
   * @param {WalkContext} inner their context, whose clips are set here
   */
  visitChildren(layout, inner) {
    const { element } = layout;
    inner.clip = clipOfChildren(layout);
    if (layout.position !== "static") inner.absoluteClip = inner.clip;
    const isCollapsed = element instanceof HTMLDetailsElement && !element.open;
    const showsText =
      layout.visible && !inner.transparent && !isCollapsed && areaOf(inner.clip) > UNREADABLE_AREA;
    for (const child of childrenInView(element, this.view, this.paths.get(element))) {
      if (child instanceof Element) {
        if (!isCollapsed || child.localName === "summary") this.visit(child, inner);
      } else if (showsText && child instanceof Text) {
        this.addText(child, layout, inner);
      }
    }
  }

  /**
   * Adds the element as a control, if it might be one.
   * @param {Layout} layout
   * @param {WalkContext} context
   * @param {WalkContext} inner its children's context, which is told of the control
   */
  addIfControl({ element, tag, box, style, cursor, clip }, context, inner) {
    const changesCursor =
      cursor !== context.cursor && (cursor === "pointer" || DRAG_CURSORS.test(cursor));
    const detection = detectControl(element, style, context, changesCursor);
    if (!detection) return;
    inner.parentSorts = detection.sortsChildren ?? false;
    const { evidence } = detection;
    if (LIST_TAGS.has(tag) && (evidence === "listener" || evidence === "cursor")) {
      // A list that listens for its rows is not itself the control.
      inner.rowsAreControls = true;
    } else if (isTextField(element) && widthOf(box) < MIN_TEXT_FIELD_PX) {
      const field = fieldAround(element);
      this.addControl(field, { ...detection, element }, this.view, context.owner, changesCursor);
    } else {
      inner.owner = this.addControl(element, detection, clip, context.owner, changesCursor);
    }
  }

  /**
   * Adds a control, and its place in the text.
   * @param {Element} surface
   * @param {Detection} detection
   * @param {Box} clip
   * @param {Control | null} parent
   * @param {boolean} changesCursor
   */
  addControl(surface, detection, clip, parent = null, changesCursor = false) {
    /** @type {Control} */
    const control = {
      element: detection.element ?? surface,
      surface,
      role: detection.role,
      evidence: detection.evidence,
      clip,
      parent,
      changesCursor,
      name: "",
      box: clip,
      points: [],
    };
    this.walk.controls.push(control);
    this.walk.tokens.push({ kind: "control", control });
    return control;
  }

  /**
   * Adds what an image, a frame, a PDF, a video or a canvas stands for.
   * @param {Layout} layout
   * @param {WalkContext} context
   * @param {WalkContext} inner
   */
  addEmbeddedContent(layout, context, inner) {
    const { element, tag, clip } = layout;
    if (element instanceof HTMLImageElement && element.useMap) {
      for (const area of imageMapAreasOf(element)) {
        this.addControl(element, { role: "link", evidence: "markup", element: area }, clip);
      }
    } else if (tag === "img") {
      const alt = attributeOf(element, "alt");
      if (alt && !inner.owner) this.addNote(` (image: ${alt}) `, layout);
    }

    if (embeddedPdfUrl(element)) this.addNote(" (a PDF: use read) ", layout);
    else if (isFrame(element)) this.walk.tokens.push({ kind: "frame", element, clip });
    else if (tag === "video") this.addNote(" (a video) ", layout);

    const visibleBox = intersect(layout.box, clip);
    if (isPixelRegion(element, visibleBox, context.owner)) this.walk.pixelRegions.push(visibleBox);
  }

  /**
   * Adds the element's shadow root, or the element if it may have a closed one.
   * @param {Layout} layout
   */
  addShadowHost({ element, tag }) {
    const root = shadowRootOf(element);
    if (root) this.walk.shadowRoots.push(root);
    else if (mayHostClosedRoot(element, tag)) this.walk.possibleHosts.push(element);
  }

  /**
   * Names a large landmark on a line of its own.
   * @param {Layout} layout
   */
  announceLandmark(layout) {
    if (areaOf(layout.box) <= MIN_LANDMARK_AREA) return;
    const name = LANDMARK_NAMES[explicitRoleOf(layout.element)] ?? LANDMARK_NAMES[layout.tag];
    // A role such as "constructor" finds a function.
    if (typeof name !== "string") return;
    this.addNote(`(${name})`, layout);
    this.walk.tokens.push({ kind: "break" });
  }

  /**
   * Adds text that is ours and not the page's.
   * @param {string} text
   * @param {Layout} layout
   */
  addNote(text, { element, box }) {
    this.walk.tokens.push({ kind: "text", text, element, owner: null, box });
  }

  /**
   * Adds the part of a text node that is in view.
   * @param {Text} node
   * @param {Layout} layout its parent's
   * @param {WalkContext} context
   */
  addText(node, { element, box, style }, { clip, owner }) {
    const takesAll =
      isBlank(node.data) || (areaOf(box) > 0 && encloses(clip, box) && style.textIndent === "0px");
    const part = takesAll ? { text: node.data, box } : textInView(node, clip);
    if (!part) return;
    const { tokens, nodesInView } = this.walk;
    nodesInView.push(node);
    const hasLines = part.text.includes("\n") && preservesLineBreaks(style.whiteSpace);
    const lines = hasLines ? part.text.split("\n") : [part.text];
    lines.forEach((text, index) => {
      if (index > 0) tokens.push({ kind: "break" });
      tokens.push({ kind: "text", text, element, owner, box: part.box });
    });
  }
}

/** @type {(whiteSpace: string) => boolean} */
const preservesLineBreaks = (whiteSpace) => /^(pre|break)/.test(whiteSpace);

/**
 * What parts an element's text from the text before it.
 * @param {Layout} layout
 * @param {WalkContext} context
 * @returns {"cell" | "break" | null}
 */
function separatorBefore({ tag, display }, context) {
  if (display === "table-cell") return "cell";
  if (tag === "br") return "break";
  // A cell's only paragraph must not break its row.
  if (context.aloneInCell) return null;
  return /^(inline|contents|ruby|math)/.test(display) ? null : "break";
}

/**
 * Whether the element may draw controls that have no elements.
 * @param {Element} element
 * @param {Box} visibleBox
 * @param {Control | null} owner
 */
function isPixelRegion(element, visibleBox, owner) {
  if (element instanceof HTMLImageElement) {
    const isLarge = isAtLeast(visibleBox, MIN_PIXEL_REGION.image);
    return isLarge && owner?.evidence !== "markup" && !element.useMap;
  }
  const drawsItself = /^(canvas|video|embed|object)$/.test(element.localName) && !isFrame(element);
  return drawsItself && isAtLeast(visibleBox, MIN_PIXEL_REGION.other);
}

/** @type {(box: Box, size: { width: number, height: number }) => boolean} */
const isAtLeast = (box, size) => widthOf(box) >= size.width && heightOf(box) >= size.height;

/**
 * Whether the element is a custom one, or seems empty, as the host of a closed shadow root does.
 * @param {Element} element
 * @param {string} tag
 */
function mayHostClosedRoot(element, tag) {
  if (tag.includes("-")) return true;
  if (element.firstElementChild || !SHADOW_HOST_TAGS.test(tag)) return false;
  return isBlank(element.textContent ?? "");
}
