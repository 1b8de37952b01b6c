// Joining the walk's text into lines, among the listed controls and the frames.
//
// Text that a mark's name or value already says is left out. Each line also has the form in which
// recordings store it, which has no signs for looks, and must not change.

/**
 * @typedef {{ kind: "text", text: string, recorded: string, touched: boolean }} TextLine
 * @typedef {(TextLine | ControlToken | FrameToken) & { layer: Layer }} Line
 */

/** A line up to this long is left out if it is only punctuation. */
const MAX_SEPARATOR_LENGTH = 2;

/** @type {(text: string) => string} */
const withoutEmptyEndCells = (text) => normalizeSpace(text).replace(/^(\| ?)+|( ?\|)+$/g, "");

/**
 * The lines of a walk.
 * @param {Walk} walk
 * @param {Control[]} controls
 * @param {OpenDialog | null} dialog
 */
function linesOf(walk, controls, dialog) {
  const listed = new Set(controls);
  const namesByLabel = new Map(
    controls.flatMap(({ element, name }) => labelsOf(element).map((label) => [label, name])),
  );
  /** @type {(token: TextToken) => boolean} */
  const isLeftOut = (token) =>
    repeatsAControl(token, listed, namesByLabel) || isPaintedOver(walk, token);

  /** @type {Line[]} */
  const lines = [];
  /** @type {(TextToken | { kind: "cell" })[]} */
  let pending = [];
  function endLine() {
    const line = pending.length ? textLineOf(pending, dialog) : null;
    if (line) lines.push(line);
    pending = [];
  }

  for (const token of walk.tokens) {
    if (token.kind === "text") {
      if (isBlank(token.text) || !isLeftOut(token)) pending.push(token);
    } else if (token.kind === "cell") {
      pending.push(token);
    } else if (token.kind === "break") {
      endLine();
    } else if (token.kind === "frame") {
      endLine();
      lines.push({ ...token, layer: layerOf(dialog, token.element, boxOf(token.element)) });
    } else if (listed.has(token.control)) {
      endLine();
      lines.push({ ...token, layer: layerOf(dialog, token.control.surface, null) });
    }
  }
  endLine();
  return lines;
}

/**
 * One line of text. Null if it says nothing.
 * @param {(TextToken | { kind: "cell" })[]} tokens
 * @param {OpenDialog | null} dialog
 * @returns {Line | null}
 */
function textLineOf(tokens, dialog) {
  const words = tokens
    .filter((token) => token.kind === "text")
    .filter(({ text }) => !isBlank(text));
  if (!words.length) return null;
  /** @type {(write: (token: TextToken) => string) => string} */
  const written = (write) =>
    withoutEmptyEndCells(
      tokens.map((token) => (token.kind === "text" ? write(token) : " | ")).join(""),
    );
  const marked = written((token) => asItLooks(token.text, token.look));
  const saysSomething = marked.length > MAX_SEPARATOR_LENGTH || /[^\s,.;:()·•|»›]/.test(marked);
  if (!saysSomething) return null;
  const hasLooks = words.some(({ look }) => look !== PLAIN_LOOK);
  const { element, box } = words[0];
  return {
    kind: "text",
    text: hasLooks ? joinLooks(marked) : marked,
    recorded: written((token) => token.recorded),
    touched: words.some(({ touched }) => touched),
    layer: layerOf(dialog, element, box),
  };
}

/**
 * Whether a listed control's name or value already says this text.
 * @param {TextToken} token
 * @param {Set<Control>} listed
 * @param {Map<Element, string>} namesByLabel
 */
function repeatsAControl({ text, owner, element }, listed, namesByLabel) {
  const words = normalizeSpace(text);
  for (let control = owner; control; control = control.parent) {
    if (!listed.has(control) || control.evidence === "scroll") continue;
    if (control.name.includes(words)) return true;
    if (isEditingHost(control.element) || hasEditContext(control.element)) {
      const value = fieldValueOf(control.element) ?? "";
      if (value.length <= MAX_VALUE_LENGTH) return true;
    }
  }
  const label = namesByLabel.size ? element.closest("label") : null;
  return !!label && !!namesByLabel.get(label)?.includes(words);
}

/**
 * Whether a computed colour is opaque. One with any transparency has a fourth number.
 * @param {string} colour
 */
const isOpaqueColour = (colour) => !colour.startsWith("rgba(") && !colour.includes("/");

/**
 * Whether something opaque is painted over this text.
 * @param {Walk} walk
 * @param {TextToken} token
 */
function isPaintedOver(walk, { element, box }) {
  const isUnderLayer = walk.layers.some(
    (layer) => encloses(layer.box, box) && areUnrelated(layer.element, element),
  );
  if (!isUnderLayer || getComputedStyle(element).pointerEvents === "none") return false;
  const hit = hitTest(centreOf(intersect(box, viewportBox())));
  const topmost = flatClosest(hit, (ancestor) => {
    if (flatContains(ancestor, element)) return true;
    return isOpaqueColour(getComputedStyle(ancestor).backgroundColor);
  });
  if (!topmost || !areUnrelated(topmost, element)) return false;
  return !flatClosest(topmost, (ancestor) => getComputedStyle(ancestor).opacity === "0");
}
