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
const MIN_WORD_GAP_PX = 4;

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
  const cutNames = new CutNames(listed);

  /** @type {Line[]} */
  const lines = [];
  /** @type {(TextToken | { kind: "cell" })[]} */
  let pending = [];
  let isNew = false;
  function endLine() {
    const line = isNew ? textLineOf(pending, dialog) : null;
    if (line) lines.push(line);
    pending = [];
    isNew = false;
  }

  /** @param {TextToken} token */
  function addText(token) {
    if (isBlank(token.text)) return pending.push(token);
    const repeats = repeatsAControl(token, listed, namesByLabel);
    const place = cutNames.placeOf(token);
    if ((repeats && !place) || isPaintedOver(walk, token)) return;
    // A line that a name says only a part of is given whole.
    isNew ||= !repeats || place === "past";
    pending.push(repeats ? { ...token, recorded: "" } : token);
  }

  for (const token of walk.tokens) {
    if (token.kind === "text") {
      addText(token);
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
 * Follows text through the names that are too long to be listed whole. Without its order, a later
 * "8%" would be taken for the end of an earlier "68%".
 */
class CutNames {
  /** @param {Set<Control>} listed */
  constructor(listed) {
    const cut = [...listed].filter((control) => control.name.endsWith("…") && !isPane(control));
    /** What is left of each name, without its spaces. */
    this.rests = new Map(cut.map((control) => [control, control.name.replace(/\s/g, "")]));
  }

  /**
   * Where the text lies in the cut name of its control, if that has one.
   * @param {TextToken} token
   * @returns {"within" | "past" | null}
   */
  placeOf({ owner, text }) {
    let control = owner;
    while (control && !this.rests.has(control) && !control.name) control = control.parent;
    const rest = control ? this.rests.get(control) : undefined;
    if (!control || rest === undefined) return null;
    const words = text.replace(/\s/g, "");
    const at = rest.indexOf(words);
    const runsIntoCut = at < 0 && words.startsWith(rest.slice(0, -1));
    if (at >= 0 || runsIntoCut)
      this.rests.set(control, at < 0 ? "" : rest.slice(at + words.length));
    return at < 0 ? "past" : "within";
  }
}

/**
 * Whether a margin sets two texts apart, which would otherwise read as one word or number.
 * @param {TextToken | { kind: "cell" } | undefined} before
 * @param {TextToken} token
 */
function standsApart(before, token) {
  if (before?.kind !== "text" || before.look !== PLAIN_LOOK || token.look !== PLAIN_LOOK)
    return false;
  return token.box.left - before.box.right >= MIN_WORD_GAP_PX;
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
  /** @type {(write: (token: TextToken, at: number) => string) => string} */
  const written = (write) =>
    withoutEmptyEndCells(
      tokens.map((token, at) => (token.kind === "text" ? write(token, at) : " | ")).join(""),
    );
  const marked = written(
    (token, at) =>
      (standsApart(tokens[at - 1], token) ? " " : "") + asItLooks(token.text, token.look),
  );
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
