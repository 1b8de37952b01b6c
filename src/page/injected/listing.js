// From the walk to the listing: one mark for each control that can be reached, among the text in view.

/** On a page so large that hit tests are slow, only controls under a positioned element are tested after this long. */
const HIT_TESTS_MS = 6;
const HUGE_PAGE = 20000;

/** @typedef {{ kind: "text", text: string } | { kind: "control", control: Control } | { kind: "frame", element: Element, clip: Box }} Line */
/** @typedef {{ lines: Line[], controls: Control[], walk: Walk }} Listing */

/** @param {Walk} walk @param {Element} element @param {Box} box */
function underLayer(walk, element, box) {
  return walk.layers.some(
    (layer) =>
      overlap(layer.box, box) && !holds(layer.element, element) && !holds(element, layer.element),
  );
}

/** @param {Walk} walk @returns {Control[]} */
function reachableControls(walk) {
  // In a frame, several points are kept, since the document around it may cover some.
  const wanted = window === window.top ? 1 : 5;
  let deadline = pageSize > HUGE_PAGE ? performance.now() + HIT_TESTS_MS : Infinity;
  return walk.controls.filter((control) => {
    const piece =
      performance.now() > deadline &&
      piecesOf(control)
        .map((box) => intersect(box, control.clip))
        .find((box) => areaOf(box) > 4);
    if (
      piece &&
      !underLayer(walk, control.surface, piece) &&
      !nearest(control.surface, (ancestor) => hasAttribute(ancestor, "inert"))
    ) {
      Object.assign(control, { box: piece, points: [centreOf(piece)] });
      return true;
    }
    const { points, box, cover } = pointsOn(control, control.clip, wanted);
    // Covered by something that the walk does not see, such as a dialog's backdrop: test them all.
    if (!box && cover && !underLayer(walk, control.surface, boxOf(control.surface)))
      deadline = Infinity;
    return box && Object.assign(control, { box, points });
  });
}

/** A text area that only takes the keys for an editor. @param {Control} control */
const isEditor = ({ element, surface }) =>
  element instanceof HTMLTextAreaElement && surface !== element;

/** Drops wrappers, decorations and stand-ins, so that one control has one mark. @param {Control[]} found @param {Walk} walk */
function distinctControls(found, walk) {
  const kept = new Set(found);
  /** @param {Control | null} control @returns {Control | null} */
  const keptOf = (control) => (!control || kept.has(control) ? control : keptOf(control.outer));
  const isPane = (/** @type {Control} */ { sign }) => sign === "scroll" || sign === "drop";
  /** @type {Map<Element, Control>} */
  const byElement = new Map();
  for (const control of found) {
    const twin = byElement.get(control.element);
    if (twin) kept.delete(areaOf(twin.box) >= areaOf(control.box) ? control : twin);
    if (kept.has(control)) byElement.set(control.element, control);
  }
  const captions = new Set(
    found.flatMap(({ element, sign }) =>
      sign === "markup" ? referenced(element, "aria-labelledby") : [],
    ),
  );
  const boxes = found.filter(({ role }) => role === "checkbox" || role === "radio");
  const grown = (/** @type {Box} */ { left, top, right, bottom }) => ({
    left: left - 4,
    top: top - 4,
    right: right + 4,
    bottom: bottom + 4,
  });
  const editors = found.filter(isEditor).map(({ surface }) => surface);
  for (const control of found.filter(({ sign }) => sign !== "markup")) {
    const caption = control.element.localName === "label" && captions.has(control.element);
    // What is drawn under a see-through box to tick is that box.
    const paint =
      !control.element.textContent?.trim() &&
      boxes.some(
        ({ box }) =>
          overlap(box, control.box) &&
          encloses(grown(box), control.box) &&
          encloses(grown(control.box), box),
      );
    if (caption || paint || editors.some((editor) => holds(editor, control.surface)))
      kept.delete(control);
  }
  /** A label's words are its field's, not those of a wrapper around both. @param {Extract<Token, {kind: "text"}>} token */
  const namesAField = ({ element, owner }) => {
    const label = element.closest("label");
    return !!label && (!!label.control || captions.has(label)) && owner?.surface !== label;
  };
  const wordy = new Set(
    walk.tokens.flatMap((token) =>
      token.kind === "text" && /\S/.test(token.text) && !namesAField(token)
        ? [keptOf(token.owner)]
        : [],
    ),
  );
  const holders = new Set();
  // Innermost first, so that each wrapper is judged by what is left inside it.
  for (const control of [...kept].reverse()) {
    const outer = keptOf(control.outer);
    const guessed = control.sign !== "markup" && !isPane(control);
    const vast = areaOf(control.box) > innerWidth * innerHeight * 0.5 && control.role !== "canvas";
    const fills = !!outer && areaOf(control.box) > areaOf(outer.box) * 0.6;
    const wrapper =
      holders.has(control) &&
      guessed &&
      control.role !== "canvas" &&
      !(
        wordy.has(control) &&
        !vast &&
        (control.pointer || control.sign === "listener") &&
        heightOf(control.box) < 320
      );
    const decoration =
      !!outer &&
      guessed &&
      (outer.sign === "markup"
        ? control.sign !== "listener" ||
          fills ||
          !wordy.has(outer) ||
          outer.surface.localName === "label"
        : !isPane(outer) && outer.pointer && !control.pointer && control.sign !== "listener");
    const backdrop = guessed && vast && control.sign !== "listener" && control.sign !== "cursor";
    if (wrapper || decoration || backdrop) {
      kept.delete(control);
      if (wordy.has(control)) wordy.add(outer);
      if (holders.has(control)) holders.add(outer);
      continue;
    }
    holders.add(outer);
    // A link that fills a menu item, or an input that fills its combobox, is the same control.
    if (
      outer?.sign === "markup" &&
      outer.role !== "draggable" &&
      !wordy.has(outer) &&
      !isEditorRoot(outer.element) &&
      (fills || found.filter((other) => other.outer === outer && kept.has(other)).length === 1) &&
      control.sign === "markup"
    ) {
      kept.delete(
        isTextField(control.element) || control.role === "link" || control.role === "checkbox"
          ? outer
          : control,
      );
    }
  }
  return [...kept];
}

/** Whether something opaque is drawn over this text. @param {Walk} walk @param {Extract<Token, {kind: "text"}>} token */
function isPaintedOver(walk, { element, box }) {
  if (
    !walk.layers.some(
      (layer) =>
        encloses(layer.box, box) &&
        !holds(layer.element, element) &&
        !holds(element, layer.element),
    )
  )
    return false;
  if (getComputedStyle(element).pointerEvents === "none") return false;
  const hit = hitAt(centreOf(intersect(box, viewportBox())));
  const top = nearest(
    hit,
    (ancestor) =>
      holds(ancestor, element) || getComputedStyle(ancestor).backgroundColor.startsWith("rgb("),
  );
  return !!top && !holds(top, element) && !holds(element, top);
}

/** @param {Element} pane */
const paneName = (pane) =>
  squeeze(attributeOf(pane, "aria-label") ?? cut(contentOf(pane, { most: 30 }), 30));

/** @param {Box} view @returns {Listing} */
function listView(view) {
  const walk = walkView(view);
  const controls = distinctControls(reachableControls(walk), walk);
  const marked = new Set(controls);
  // A list with a value often hides its input, and is then worked through the box around it.
  for (const control of controls.filter(
    ({ role, box }) => role === "clickable" && heightOf(box) < 120,
  )) {
    const input = only([
      ...Element.prototype.querySelectorAll.call(control.element, "input[role=combobox]"),
    ]);
    if (input && !controls.some(({ element }) => element === input))
      Object.assign(control, { element: input, role: "combobox", sign: "markup" });
  }
  for (const control of controls)
    control.name =
      control.sign === "scroll" ? paneName(control.element) : nameOf(control.element, control.role);
  const names = new Map(
    controls.flatMap((control) => labelsOf(control.element).map((label) => [label, control.name])),
  );
  /** Text that a mark's name or value already says. @param {Extract<Token, {kind: "text"}>} token */
  const repeats = ({ text, owner, element }) => {
    const words = squeeze(text);
    for (let control = owner; control; control = control.outer) {
      if (!marked.has(control) || control.sign === "scroll") continue;
      if (
        control.name.includes(words) ||
        (isEditorRoot(control.element) && (valueIn(control.element) ?? "").length <= LONGEST_VALUE)
      )
        return true;
    }
    const label = names.size ? element.closest("label") : null;
    return !!label && !!names.get(label)?.includes(words);
  };

  /** @type {Line[]} */
  const lines = [];
  let text = "";
  const flush = () => {
    const words = squeeze(text).replace(/^(\| ?)+|( ?\|)+$/g, "");
    if (words.length > 2 || /[^\s,.;:()·•|»›]/.test(words))
      lines.push({ kind: "text", text: words });
    text = "";
  };
  for (const token of walk.tokens) {
    if (token.kind === "text")
      text +=
        !/\S/.test(token.text) || !(repeats(token) || isPaintedOver(walk, token)) ? token.text : "";
    else if (token.kind === "cell") text += " | ";
    else if (token.kind !== "control" || marked.has(token.control)) {
      flush();
      if (token.kind !== "break") lines.push(token);
    }
  }
  flush();
  return { lines, controls, walk };
}
