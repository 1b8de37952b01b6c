// One pass over what is in view: its text, its frames, and everything that might be a control.

/**
 * @typedef {object} Control
 * @property {Element} element what is named and read
 * @property {Element} surface what is seen and clicked: the label of a hidden checkbox, else the element
 * @property {string} role
 * @property {"markup" | "listener" | "cursor" | "focus" | "hover" | "drop" | "scroll"} sign why it counts as one
 * @property {Box} clip
 * @property {Control | null} outer the nearest control around it
 * @property {boolean} pointer whether the cursor changes over it
 * @property {string} name
 * @property {Box} box its visible part, set once it is found reachable
 * @property {Point[]} points where a pointer reaches it
 */
/**
 * @typedef {{ kind: "text", text: string, element: Element, owner: Control | null, box: Box }
 *   | { kind: "break" } | { kind: "cell" } | { kind: "control", control: Control }
 *   | { kind: "frame", element: Element, clip: Box }} Token
 */
/** @typedef {{ clip: Box, anchor: Box, owner: Control | null, cursor: string, ghost: boolean, rows: boolean, sorts: boolean, sole: boolean, depth: number }} Place */
/** @typedef {{ tokens: Token[], controls: Control[], layers: { element: Element, box: Box }[], hosts: Element[], roots: ShadowRoot[], drawn: (Element | Text)[], blind: Box[] }} Walk */

const DEEPEST = 1000;
const OPAQUE = new Set(["select", "textarea", "input", "video", "audio", "canvas", "embed", "img"]);
/** Large parts of a page are announced, so that a sidebar does not read as the text's next paragraph. @type {Record<string, string>} */
const REGIONS = {
  main: "main content",
  nav: "navigation",
  navigation: "navigation",
  aside: "sidebar",
  complementary: "sidebar",
  dialog: "dialog",
  alertdialog: "dialog",
};
const LISTS = new Set(["ul", "ol", "menu", "table", "tbody"]);

/** @param {Element} element @param {CSSStyleDeclaration} style */
function scrollsItself(element, style) {
  const scrolls = (/** @type {string} */ overflow) => overflow === "auto" || overflow === "scroll";
  if (lendsOverflow(element)) return { x: false, y: false };
  return {
    x: scrolls(style.overflowX) && element.scrollWidth > element.clientWidth + 2,
    y: scrolls(style.overflowY) && element.scrollHeight > element.clientHeight + 2,
  };
}

/** The root's overflow, or else the body's, applies to the viewport. @param {Element} element */
function lendsOverflow(element) {
  const root = document.documentElement;
  return (
    element === root || (element === document.body && getComputedStyle(root).overflow === "visible")
  );
}

/** Whether content that overflows this box could reach the view. @param {Element} element @param {Box} box @param {Box} view */
function spillsInto(element, box, view) {
  if (box.right === box.left || box.bottom === box.top) return true;
  if (box.top >= view.bottom || box.left >= view.right) return false;
  return overlap(
    { ...box, right: box.left + element.scrollWidth, bottom: box.top + element.scrollHeight },
    view,
  );
}

/** The part of a text node that lies in `clip`, found by bisection so that a huge node costs little. @param {Text} node @param {Box} clip */
function textInView(node, clip) {
  const range = new Range();
  range.selectNodeContents(node);
  const box = range.getBoundingClientRect();
  if (!overlap(box, clip)) return null;
  if (node.length < 300 || encloses(clip, box)) return { text: node.data, box };
  /** @param {(glyphs: Box) => boolean} past */
  const offsetPast = (past) => {
    let [low, high] = [0, node.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      range.setStart(node, middle);
      range.setEnd(node, Math.min(node.length, middle + 16));
      if (past(range.getBoundingClientRect())) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  const [from, to] = [
    offsetPast((glyphs) => glyphs.bottom > clip.top),
    offsetPast((glyphs) => glyphs.top >= clip.bottom),
  ];
  return {
    text: `${from > 0 ? "…" : ""}${node.data.slice(from, to)}${to < node.length ? "…" : ""}`,
    box: intersect(box, clip),
  };
}

/** Whether the element may draw controls that have no elements. @param {Element} element @param {Box} shown @param {Control | null} owner */
function isBlind(element, shown, owner) {
  if (element instanceof HTMLImageElement)
    return (
      widthOf(shown) >= 300 && heightOf(shown) >= 200 && owner?.sign !== "markup" && !element.useMap
    );
  return (
    /^(canvas|video|embed|object)$/.test(element.localName) &&
    !isFrame(element) &&
    widthOf(shown) >= 32 &&
    heightOf(shown) >= 16
  );
}

/** @param {Box} view @returns {Walk} */
function walkView(view) {
  const leads = leadsInto(view);
  /** @type {Walk} */
  const walk = { tokens: [], controls: [], layers: [], hosts: [], roots: [], drawn: [], blind: [] };
  const { tokens } = walk;

  /** @param {Element} surface @param {NonNullable<ReturnType<typeof signsOf>>} signs @param {Box} clip @param {Control | null} outer @param {boolean} pointer */
  function addControl(surface, signs, clip, outer, pointer) {
    /** @type {Control} */
    const control = {
      element: surface,
      surface,
      clip,
      outer,
      pointer,
      name: "",
      box: clip,
      points: [],
      ...signs,
    };
    walk.controls.push(control);
    tokens.push({ kind: "control", control });
    return control;
  }

  /** @param {Text} node @param {Element} element @param {Box} box @param {CSSStyleDeclaration} style @param {Place} place */
  function addText(node, element, box, style, place) {
    const whole =
      !/\S/.test(node.data) ||
      (areaOf(box) > 0 && encloses(place.clip, box) && style.textIndent === "0px");
    const part = whole ? { text: node.data, box } : textInView(node, place.clip);
    if (!part) return;
    walk.drawn.push(node);
    const lines =
      part.text.includes("\n") && /^(pre|break)/.test(style.whiteSpace)
        ? part.text.split("\n")
        : [part.text];
    lines.forEach((text, index) => {
      if (index > 0) tokens.push({ kind: "break" });
      tokens.push({ kind: "text", text, element, owner: place.owner, box: part.box });
    });
  }

  /** @param {Element} element @param {Place} place */
  function visit(element, place) {
    const tag = element.localName;
    if (UNDRAWN.has(tag)) return;
    const box = boxOf(element);
    if (!overlap(box, view) && !leads.has(element) && !spillsInto(element, box, view)) return;
    const style = getComputedStyle(element);
    const { display, position, cursor } = style;
    if (display === "none") return;
    if (place.depth > DEEPEST)
      return void tokens.push({
        kind: "text",
        text: ` (elements over ${DEEPEST} deep are left out) `,
        element,
        owner: null,
        box,
      });
    const clip = position === "fixed" ? view : position === "absolute" ? place.anchor : place.clip;
    const ghost = place.ghost || style.opacity === "0";
    const visible = style.visibility === "visible";
    const shown = visible && overlap(box, clip);
    // A cell's only paragraph must not break its row.
    const edge =
      display === "table-cell"
        ? "cell"
        : place.sole && tag !== "br"
          ? null
          : tag === "br" || !/^(inline|contents|ruby|math)/.test(display)
            ? "break"
            : null;
    if (edge) tokens.push({ kind: edge });

    const inner = {
      ...place,
      clip,
      ghost,
      cursor: shown ? cursor : place.cursor,
      depth: place.depth + 1,
      rows: place.rows && LISTS.has(tag),
      sorts: false,
    };
    inner.sole = display === "table-cell" && element.childElementCount === 1;
    const region =
      shown && !ghost && areaOf(box) > 20000
        ? (REGIONS[ariaRole(element)] ?? REGIONS[tag])
        : undefined;
    if (typeof region === "string")
      tokens.push(
        { kind: "text", text: `(${region})`, element, owner: null, box },
        { kind: "break" },
      );
    if (shown) walk.drawn.push(element);
    if (shown && position !== "static") walk.layers.push({ element, box });
    const editor =
      tag === "textarea" && visible && !place.ghost ? editorAround(element, clip) : null;
    if (editor) addControl(editor, { role: "textbox", sign: "markup", element }, view, null, false);
    // A see-through input over a drawn stand-in is how file pickers and switches are styled.
    else if (shown && (!ghost || (!place.ghost && (tag === "input" || tag === "select")))) {
      const pointer =
        cursor !== place.cursor && (cursor === "pointer" || DRAG_CURSORS.test(cursor));
      const signs = signsOf(element, style, place, pointer);
      inner.sorts = signs?.sorts ?? false;
      // A list that listens for its rows is not itself the control.
      if (signs && LISTS.has(tag) && (signs.sign === "listener" || signs.sign === "cursor"))
        inner.rows = true;
      else if (signs && isTextField(element) && widthOf(box) < 12)
        addControl(fieldAround(element), { ...signs, element }, view, place.owner, pointer);
      else if (signs) inner.owner = addControl(element, signs, clip, place.owner, pointer);
      if (element instanceof HTMLImageElement && element.useMap) {
        for (const area of areasOf(element))
          addControl(element, { role: "link", sign: "markup", element: area }, clip, null, false);
      } else if (tag === "img" && attributeOf(element, "alt") && !inner.owner) {
        tokens.push({
          kind: "text",
          text: ` (image: ${attributeOf(element, "alt")}) `,
          element,
          owner: null,
          box,
        });
      }
      if (embeddedPdf(element))
        tokens.push({ kind: "text", text: " (a PDF: use read) ", element, owner: null, box });
      else if (isFrame(element)) tokens.push({ kind: "frame", element, clip });
      else if (tag === "video")
        tokens.push({ kind: "text", text: " (a video) ", element, owner: null, box });
      if (isBlind(element, intersect(box, clip), place.owner))
        walk.blind.push(intersect(box, clip));
      const root = shadowOf(element);
      if (root) walk.roots.push(root);
      else if (
        tag.includes("-") ||
        (!element.firstElementChild &&
          /^(div|span|section|article|aside|nav|main|header|footer|p)$/.test(tag) &&
          !/\S/.test(element.textContent ?? ""))
      )
        walk.hosts.push(element);
    }
    if (OPAQUE.has(tag) || isFrame(element) || style.contentVisibility === "hidden") return;

    if (
      style.overflow !== "visible" &&
      display !== "inline" &&
      display !== "contents" &&
      !lendsOverflow(element)
    ) {
      const [openX, openY] = [style.overflowX === "visible", style.overflowY === "visible"];
      inner.clip = intersect(clip, {
        ...box,
        ...(openX && { left: clip.left, right: clip.right }),
        ...(openY && { top: clip.top, bottom: clip.bottom }),
      });
    }
    if (position !== "static") inner.anchor = inner.clip;
    const folded = element instanceof HTMLDetailsElement && !element.open;
    const readable = visible && !ghost && !folded && areaOf(inner.clip) > 4;
    for (const child of childrenInView(element, view, leads.get(element))) {
      if (child instanceof Element) {
        if (!folded || child.localName === "summary") visit(child, inner);
      } else if (readable && child instanceof Text) addText(child, element, box, style, inner);
    }
    if (edge === "break") tokens.push({ kind: edge });
  }

  visit(document.documentElement, {
    clip: view,
    anchor: view,
    owner: null,
    cursor: "auto",
    ghost: false,
    rows: false,
    sorts: false,
    sole: false,
    depth: 0,
  });
  return walk;
}
