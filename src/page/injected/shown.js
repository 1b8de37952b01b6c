// All the text that a screenshot can show, and where a part of it is drawn. No secret is sent here: Rust looks for them.

/** @typedef {{ text: string, element: Element, node: Text | null }} Run */
/** @type {Run[]} */
let runs = [];

/** What an element draws that is in no text node. @param {Element} element */
function drawnWords(element) {
  const generated = ["::before", "::after"].map((pseudo) => generatedText(element, pseudo));
  if (element instanceof HTMLSelectElement) return [...generated, element.textContent ?? ""];
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    return [element.type === "password" ? "" : element.value, element.placeholder];
  return [...generated, attributeOf(element, "alt") ?? ""];
}

/** The texts in drawing order. One that starts with a line break does not continue the one before. @param {Walk} walk */
function noteRuns(walk) {
  runs = walk.drawn.flatMap(
    /** @returns {Run[]} */ (node) => {
      if (node instanceof Text)
        return [{ text: node.data, element: /** @type {Element} */ (parentOf(node)), node }];
      return drawnWords(node)
        .filter(Boolean)
        .map((words) => ({ text: `\n${words}\n`, element: node, node: null }));
    },
  );
  return runs.map(({ text }) => text.toWellFormed());
}

/** Fields that show a password or a secret in the clear. @param {Walk} walk */
function revealedPasswords(walk) {
  return walk.drawn.flatMap((node) =>
    node instanceof HTMLInputElement && node.type !== "password" && node.value && isPassword(node)
      ? [wireBox(boxOf(node))]
      : [],
  );
}

/** @param {{ parts: [number, number, number][] }} request each a run, with a start and an end in it */
function boxesOfRuns({ parts }) {
  return parts.flatMap(([at, start, end]) => {
    const { element, node } = runs[at];
    if (!node?.isConnected || end > node.length) return [wireBox(boxOf(element))];
    const range = new Range();
    range.setStart(node, start);
    range.setEnd(node, end);
    return [...range.getClientRects()].map(wireBox);
  });
}
