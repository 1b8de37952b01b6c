// The text of editable content: plain, with the place of each character, and with its formatting.

/**
 * @typedef {object} FlatText
 * @property {string} text with a line break between blocks
 * @property {{ node: Text, start: number }[]} runs each text node, with its offset in `text`
 */

/** How much of a rich text is written out with its formatting. */
const MAX_FORMATTED_LENGTH = 1000;

/** @type {(element: Element) => boolean} */
const isBlock = (element) => !/^(inline|contents|ruby)/.test(getComputedStyle(element).display);

/**
 * Reads editable content as the lines that a person sees.
 * @param {Element} host
 * @returns {FlatText}
 */
function flattenEditable(host) {
  let text = "";
  /** @type {FlatText["runs"]} */
  const runs = [];
  let isAtLineStart = true;
  function endLine() {
    if (!isAtLineStart) text += "\n";
    isAtLineStart = true;
  }
  /** @param {Element} parent */
  function read(parent) {
    const keepsSpace = preservesLineBreaks(getComputedStyle(parent).whiteSpace);
    for (const node of parent.childNodes) {
      if (node instanceof Text) {
        if (!node.data || (!keepsSpace && isAtLineStart && isBlank(node.data))) continue;
        runs.push({ node, start: text.length });
        text += node.data.replace(keepsSpace ? /\u00a0/g : /\s/g, " ");
        isAtLineStart = keepsSpace && node.data.endsWith("\n");
      } else if (node instanceof HTMLBRElement) {
        isAtLineStart = false;
        endLine();
      } else if (node instanceof Element && getComputedStyle(node).display !== "none") {
        const breaks = isBlock(node);
        if (breaks) endLine();
        read(node);
        if (breaks) endLine();
      }
    }
  }
  read(host);
  return { text: text.replace(/\n$/, ""), runs };
}

/**
 * The place in the document of an offset in a flat text.
 * @param {FlatText} flat
 * @param {number} offset
 * @param {"start" | "end"} edge which end of a passage it is. Between two nodes, each stays inside.
 * @returns {[Text, number] | null}
 */
function positionIn({ runs }, offset, edge) {
  const run =
    runs.findLast(({ start }) => (edge === "start" ? start <= offset : start < offset)) ?? runs[0];
  if (!run) return null;
  const next = runs[runs.indexOf(run) + 1];
  // An end just after a line break is the start of the next line.
  if (edge === "end" && offset > run.start + run.node.length && next?.start === offset) {
    return [next.node, 0];
  }
  return [run.node, Math.max(0, Math.min(run.node.length, offset - run.start))];
}

/**
 * The value of editable content. `innerText` doubles a blank line that is a `div` of its own.
 * @param {HTMLElement} host
 */
function editableTextOf(host) {
  const hasBlankLine = host.querySelector("div > br:only-child");
  return (hasBlankLine ? flattenEditable(host).text : host.innerText).trim();
}

/**
 * Whether the element's bold and italic are its content's, and not a code editor's colouring.
 * @param {Element} element
 */
function isRichTextHost(element) {
  return isEditingHost(element) && !element.closest(CODE_EDITOR_SELECTOR);
}

/**
 * What starts the line of a block, as in Markdown.
 * @param {Element} block
 */
function blockPrefixOf(block) {
  const tag = block.localName;
  if (/^h[1-6]$/.test(tag)) return `${"#".repeat(Number(tag[1]))} `;
  if (tag === "li") return `${listMarkerOf(block)} `;
  return tag === "blockquote" ? "> " : "";
}

/**
 * The start of a rich text as Markdown, or "" if it has no formatting.
 * @param {Element} host
 */
function formattedTextOf(host) {
  let length = 0;
  let isFormatted = false;
  /** @type {(parent: Element, around: Look) => string} */
  function write(parent, around) {
    const style = getComputedStyle(parent);
    const look = lookOf(parent, style, around);
    const isHeading = !!parent.closest("h1, h2, h3, h4, h5, h6");
    let content = "";
    for (const node of parent.childNodes) {
      if (length > MAX_FORMATTED_LENGTH) break;
      if (node instanceof Text) {
        const plain = node.data.replace(/\s+/g, " ");
        const marked = asItLooks(plain, isHeading ? look : withEmphasis(look, style));
        isFormatted ||= marked !== plain;
        length += plain.length;
        content += marked;
      } else if (node instanceof Element && getComputedStyle(node).display !== "none") {
        content += node instanceof HTMLBRElement ? "\n" : write(node, look);
      }
    }
    if (parent === host) return content;
    const prefix = blockPrefixOf(parent);
    const href = parent.localName === "a" ? attributeOf(parent, "href") : null;
    isFormatted ||= !!prefix || !!href;
    if (href) return `[${content}](${href})`;
    return isBlock(parent) ? `\n${prefix}${content.trim()}\n` : content;
  }
  const markdown = joinLooks(write(host, PLAIN_LOOK)).replace(/ ?\n\s*/g, "\n");
  return isFormatted ? markdown.trim() + (length > MAX_FORMATTED_LENGTH ? "…" : "") : "";
}

/**
 * The text around the caret of a field, if the field holds much more than that.
 * @param {Element} field
 */
function textAroundCaret(field) {
  const value = fieldValueOf(field) ?? "";
  if (value.length <= MAX_VALUE_LENGTH || !flatContains(field, focusedElement())) return null;
  let text = value;
  let caret = isTextField(field) ? field.selectionEnd : null;
  if (!isTextField(field)) {
    const flat = flattenEditable(field);
    const { focusNode, focusOffset = 0 } = getSelection() ?? {};
    const run = flat.runs.find(({ node }) => node === focusNode);
    text = flat.text;
    caret = run ? run.start + focusOffset : null;
  }
  if (caret === null) return null;
  const start = Math.max(0, caret - 140);
  const end = caret + 40;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}
