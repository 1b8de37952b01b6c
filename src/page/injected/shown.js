// All the text that a screenshot can show, and where a part of it is rendered, so that secrets can
// be masked in the picture.
//
// No secret is sent here to be searched for. Rust gets the text, and asks for boxes by offset.

/**
 * The text of a text node, or text that an element renders without one.
 * @typedef {{ text: string, element: Element, node: Text | null }} TextRun
 */

/**
 * The runs of the last snapshot that asked for them.
 * @type {TextRun[]}
 */
let textRuns = [];

/**
 * What an element renders that is in no text node.
 * @param {Element} element
 */
function textsWithoutNodes(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return [element.type === "password" ? "" : element.value, element.placeholder];
  }
  const before = generatedTextOf(element, "::before");
  const after = generatedTextOf(element, "::after");
  const isSelect = element instanceof HTMLSelectElement;
  const own = isSelect ? element.textContent : attributeOf(element, "alt");
  return [before, after, own ?? ""];
}

/**
 * A node's runs. One that starts with a line break does not continue the one before.
 * @param {Element | Text} node
 * @returns {TextRun[]}
 */
function textRunsOf(node) {
  if (node instanceof Text) {
    const element = /** @type {Element} */ (parentOf(node));
    return [{ text: node.data, element, node }];
  }
  const texts = textsWithoutNodes(node).filter(Boolean);
  return texts.map((text) => ({ text: `\n${text}\n`, element: node, node: null }));
}

/**
 * Keeps the runs in view for `boxesOfRuns`, and returns their texts in flat tree order.
 * @param {Walk} walk
 */
function collectTextRuns(walk) {
  textRuns = walk.nodesInView.flatMap(textRunsOf);
  return textRuns.map(({ text }) => text.toWellFormed());
}

/**
 * The boxes of the fields that show a password or a secret in the clear.
 * @param {Walk} walk
 */
function revealedPasswordBoxes(walk) {
  const boxes = [];
  for (const node of walk.nodesInView) {
    const isField = node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement;
    if (!isField || node.type === "password") continue;
    if (node.value && isPassword(node)) boxes.push(boxOf(node));
  }
  return boxes;
}

/**
 * The boxes in which parts of runs are rendered, or their whole elements' where that is not known.
 * @param {object} request
 * @param {[number, number, number][]} request.parts each a run's index, a start and an end
 */
function boxesOfRuns({ parts }) {
  return parts.flatMap(([index, start, end]) => {
    const { element, node } = textRuns[index];
    if (!node?.isConnected || end > node.length) return [toWireBox(boxOf(element))];
    const range = new Range();
    range.setStart(node, start);
    range.setEnd(node, end);
    return [...range.getClientRects()].map(toWireBox);
  });
}
