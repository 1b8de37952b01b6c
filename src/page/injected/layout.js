// What the walk makes of one element's layout: where its text breaks, whether it is a landmark, and
// whether it may hold controls that have no elements.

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
const MIN_PIXEL_REGION = { image: { width: 300, height: 200 }, other: { width: 32, height: 16 } };
/** The built-in elements that are looked at for a closed shadow root, if they seem empty. */
const SHADOW_HOST_TAGS = /^(div|span|section|article|aside|nav|main|header|footer|p)$/;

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
    // A picture that says what it shows, and that nothing listens to, is only a picture.
    const isExplained = element.alt !== "" && !owner && !listenersOf(element) && !element.isMap;
    return isLarge && owner?.evidence !== "markup" && !element.useMap && !isExplained;
  }
  // An editor's canvases are its minimap and its scroll bar's marks.
  if (element.localName === "canvas" && element.closest(CODE_EDITOR_SELECTOR)) return false;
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

/**
 * The name of a large landmark, or null.
 * @param {Layout} layout
 */
function landmarkNameOf({ element, tag, box }) {
  if (areaOf(box) <= MIN_LANDMARK_AREA) return null;
  const name = LANDMARK_NAMES[explicitRoleOf(element)] ?? LANDMARK_NAMES[tag];
  // A role such as "constructor" finds a function.
  return typeof name === "string" ? name : null;
}

/**
 * What stands for an icon font's word. In a control the name says enough, and in a cell the icon
 * may be the value.
 * @param {string} text
 * @param {Control | null} owner
 */
function iconNoteOf(text, owner) {
  const isNamed = /[a-z]{2}/.test(text) && (!owner || isPane(owner));
  return isNamed ? ` (icon: ${text.trim()}) ` : " ";
}

/**
 * Whether the text numbers a code editor's line. All its numbers come before all its lines.
 * @param {Text} node
 * @param {Element} parent
 */
function isLineNumber(node, parent) {
  const gutters = ".ace_gutter, .cm-gutters, .CodeMirror-gutter-wrapper, .monaco-editor .margin";
  return /^\d+$/.test(node.data) && !!Element.prototype.closest.call(parent, gutters);
}
