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
 * @property {boolean} [touched] whether the current action has changed it
 * @property {"shownByIt" | "showsMore"} [hover] what the pointer over it reveals
 * @property {string} [place] its row or heading, if other controls in view have its name
 */

/**
 * @typedef {object} TextToken
 * @property {"text"} kind
 * @property {string} text
 * @property {Element} element
 * @property {Control | null} owner
 * @property {Box} box
 * @property {Look} look
 * @property {boolean} touched whether the current action has changed it
 * @property {string} recorded what stands for it in a recording: only the page's own text nodes
 */

/**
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
 * @property {{ element: Element, box: Box }[]} pixelRegions where controls may be drawn that have
 *   no elements
 * @property {Element[]} dialogs
 * @property {{ element: Element, touched: boolean }[]} messages regions for errors and the like
 * @property {Element[]} hiddenUntilHover
 */

/**
 * What an element inherits from those around it.
 * @typedef {object} WalkContext
 * @property {Box} clip
 * @property {Box} absoluteClip the clip of an absolutely positioned element
 * @property {Control | null} owner the nearest control
 * @property {string} cursor
 * @property {boolean} transparent whether an ancestor has no opacity
 * @property {boolean} faint whether an ancestor is nearly see-through, or clipped away
 * @property {boolean} rowsAreControls whether a list listens for clicks on its rows
 * @property {boolean} parentSorts whether the parent lets its children be dragged into order
 * @property {boolean} aloneInCell whether it is a table cell's only child
 * @property {boolean} visible whether the parent's `visibility` lets it show
 * @property {boolean} shownByHover whether an ancestor is see-through until it is hovered
 * @property {boolean} touched whether the current action added or restyled an ancestor
 * @property {boolean} inRichText
 * @property {Look} look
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
/** A narrower text field is only the caret of a widget around it. */
const MIN_TEXT_FIELD_PX = 12;
/** Text that is clipped to this area or less is meant for screen readers. */
const UNREADABLE_AREA = 4;

/**
 * Walks the document, and returns what is in this part of the viewport.
 * @param {Box} view
 * @returns {Walk}
 */
function walkView(view) {
  styleIndexes.clear();
  forgetVeils();
  const walker = new ViewWalker(view, pathsIntoView(view));
  walker.visit(document.documentElement, outermostContext(view));
  return walker.walk;
}

/**
 * Walks what a pane has in an area that it does not show now.
 * @param {Element} pane
 * @param {Box} area
 */
function walkArea(pane, area) {
  const walker = new ViewWalker(area, new Map());
  const context = outermostContext(area);
  if (pane === document.scrollingElement) {
    walker.visit(document.documentElement, context);
  } else {
    const layout = walker.readLayout(pane, context);
    if (layout) walker.visitChildren({ ...layout, box: area }, context);
  }
  return walker.walk;
}

/** @type {(view: Box) => WalkContext} */
const outermostContext = (view) => ({
  clip: view,
  absoluteClip: view,
  owner: null,
  cursor: "auto",
  transparent: false,
  faint: false,
  rowsAreControls: false,
  parentSorts: false,
  aloneInCell: false,
  visible: true,
  shownByHover: false,
  touched: false,
  inRichText: false,
  look: PLAIN_LOOK,
  depth: 0,
});

class ViewWalker {
  /**
   * @param {Box} view
   * @param {Map<Element, Set<Element>>} paths from `pathsIntoView`
   */
  constructor(view, paths) {
    this.view = view;
    this.paths = paths;
    /** @type {Walk} */
    this.walk = {
      tokens: [],
      controls: [],
      layers: [],
      possibleHosts: [],
      shadowRoots: [],
      nodesInView: [],
      pixelRegions: [],
      dialogs: [],
      messages: [],
      hiddenUntilHover: [],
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
    const inner = this.contextWithin(layout, context);
    const separator = separatorBefore(layout, context);
    if (separator) this.walk.tokens.push({ kind: separator });
    const merged = separator === "cell" ? mergedTextsBeside(element) : null;
    for (const text of merged?.before ?? []) this.addAside(`${text} | `, layout, context);

    const inView = layout.visible && overlaps(layout.box, layout.clip);
    if (inView) this.addSurface(layout, inner);
    this.addControlOrContent(layout, context, inner, inView);
    const { tag, style } = layout;
    if (LEAF_TAGS.has(tag) || isFrame(element) || style.contentVisibility === "hidden") return;

    const generates = inView && !inner.transparent && mayHaveGeneratedText(element);
    if (generates) this.addGenerated("::before", layout, inner);
    this.visitChildren(layout, inner);
    if (generates) this.addGenerated("::after", layout, inner);
    for (const text of merged?.after ?? []) this.addAside(` | ${text}`, layout, context);
    if (separator === "break") this.walk.tokens.push({ kind: "break" });
  }

  /**
   * What the element's children inherit. It also notes the element if a hover would reveal it.
   * @param {Layout} layout
   * @param {WalkContext} context
   * @returns {WalkContext}
   */
  contextWithin({ element, tag, box, style, display, cursor, clip, visible }, context) {
    const opacity = Number(style.opacity);
    const turnsTransparent = !context.transparent && opacity === 0;
    const fadesIn = turnsTransparent && isRevealedByHover(element, "opacity");
    const appears = context.visible && !visible && isRevealedByHover(element, "visibility");
    if (fadesIn || appears) this.walk.hiddenUntilHover.push(element);
    return {
      clip,
      absoluteClip: context.absoluteClip,
      owner: context.owner,
      cursor: visible && overlaps(box, clip) ? cursor : context.cursor,
      transparent: context.transparent || turnsTransparent,
      faint: context.faint || opacity < MIN_OPACITY || isClippedAway(style),
      rowsAreControls: context.rowsAreControls && LIST_TAGS.has(tag),
      parentSorts: false,
      aloneInCell: display === "table-cell" && element.childElementCount === 1,
      visible,
      shownByHover: context.shownByHover || fadesIn,
      touched: context.touched || isTouchedSubtree(element, box),
      inRichText: context.inRichText,
      look: lookOf(element, style, context.look),
      depth: context.depth + 1,
    };
  }

  /**
   * Notes an element in view, and what it is to the page as a whole.
   * @param {Layout} layout
   * @param {WalkContext} inner
   */
  addSurface(layout, { transparent, touched }) {
    const { element, box, position } = layout;
    this.walk.nodesInView.push(element);
    if (position !== "static") this.walk.layers.push({ element, box });
    if (transparent) return;
    const landmark = landmarkNameOf(layout);
    if (landmark) {
      this.addNote(`(${landmark})`, layout);
      this.walk.tokens.push({ kind: "break" });
    }
    if (isDialog(element)) this.walk.dialogs.push(element);
    if (isMessageRegion(element)) this.walk.messages.push({ element, touched });
  }

  /**
   * Adds the element as a control or as embedded content, as far as it can be seen.
   * @param {Layout} layout
   * @param {WalkContext} context
   * @param {WalkContext} inner
   * @param {boolean} inView
   */
  addControlOrContent(layout, context, inner, inView) {
    const { element, tag, clip, visible } = layout;
    const mayServeEditor = tag === "textarea" || (tag === "div" && hasEditContext(element));
    const isSeen = visible && !context.transparent;
    const editor = mayServeEditor && isSeen ? codeEditorAround(element, clip) : null;
    // A see-through input over a drawn stand-in is how file pickers and switches are styled.
    const mayBeStyledInput = !context.transparent && (tag === "input" || tag === "select");
    if (editor) {
      this.addControl(editor, { role: "textbox", evidence: "markup", element }, this.view);
    } else if (inView && (!inner.transparent || mayBeStyledInput)) {
      this.addIfControl(layout, context, inner);
      this.addEmbeddedContent(layout, context, inner);
      this.addShadowHost(layout);
    } else if (inView && inner.shownByHover && controlRoleOf(element)) {
      this.addIfControl(layout, context, inner);
      if (inner.owner?.surface === element) inner.owner.hover = "shownByIt";
    }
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
    let box = boxOf(element);
    if (!overlaps(box, view) && !paths.has(element) && !mayOverflowInto(element, box, view)) {
      return null;
    }
    const style = getComputedStyle(element);
    const { display, position, cursor } = style;
    if (display === "none") {
      const showsOnHover = context.visible && isRevealedByHover(element, "display");
      if (showsOnHover) this.walk.hiddenUntilHover.push(element);
      return null;
    }
    if (display === "contents" && controlRoleOf(element)) {
      box = rangeAround(element).getBoundingClientRect();
    }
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
      inner.owner.touched = inner.touched;
      inner.inRichText ||= detection.role === "textbox" && isRichTextHost(element);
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
    if (isPixelRegion(element, visibleBox, context.owner)) {
      this.walk.pixelRegions.push({ element, box: visibleBox });
    }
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
   * Adds text that is ours and not the page's.
   * @param {string} text
   * @param {Layout} layout
   */
  addNote(text, { element, box }) {
    const token = { text, recorded: text, element, box, owner: null, touched: false };
    this.walk.tokens.push({ kind: "text", look: PLAIN_LOOK, ...token });
  }

  /**
   * Adds text that is drawn, though no text node of this element holds it.
   * @param {string} text
   * @param {Layout} layout
   * @param {WalkContext} context
   */
  addAside(text, { element, box, clip }, { owner, look, touched, transparent, visible }) {
    if (!text || transparent || !visible || !overlaps(box, clip)) return;
    this.walk.tokens.push({ kind: "text", text, recorded: "", element, owner, box, look, touched });
  }

  /**
   * @param {"::before" | "::after"} pseudo
   * @param {Layout} layout
   * @param {WalkContext} inner
   */
  addGenerated(pseudo, layout, inner) {
    // In a control it is a decoration or a placeholder, or else the name already.
    if (inner.owner?.evidence === "markup") return;
    this.addAside(shownGeneratedTextOf(layout.element, pseudo), layout, inner);
  }

  /**
   * Adds the part of a text node that is in view.
   * @param {Text} node
   * @param {Layout} layout its parent's
   * @param {WalkContext} context
   */
  addText(node, { element, box, style }, context) {
    const { clip, owner } = context;
    const takesAll =
      isBlank(node.data) || (areaOf(box) > 0 && encloses(clip, box) && style.textIndent === "0px");
    const part = takesAll ? { text: node.data, box } : textInView(node, clip);
    if (!part || isLineNumber(node, element)) return;
    const { tokens, nodesInView } = this.walk;
    nodesInView.push(node);
    if (!isBlank(node.data) && (context.faint || hasIllegibleText(element, style))) return;
    const hasLines = part.text.includes("\n") && preservesLineBreaks(style.whiteSpace);
    const lines = hasLines ? part.text.split("\n") : [part.text];
    const look = context.inRichText ? withEmphasis(context.look, style) : context.look;
    const touched = context.touched || touchedTexts.has(node);
    const isIcon = isIconText(part.text, style);
    lines.forEach((recorded, index) => {
      if (index > 0) tokens.push({ kind: "break" });
      const text = isIcon ? iconNoteOf(recorded, owner) : recorded;
      tokens.push({ kind: "text", text, recorded, element, owner, box: part.box, look, touched });
    });
  }
}
