// The whole document as Markdown, for page/actions/read.rs.
//
// A frame leaves its id, and an embedded PDF its URL, between two NUL characters, where Rust puts
// their text. The page's own text is cleared of NULs and of the placeholders below.

/** Deeper elements give their plain text, so that the stack does not overflow. */
const MAX_MARKDOWN_DEPTH = 400;
// These keep the spaces and line breaks of code and lists while other white space is collapsed.
const SPACE_PLACEHOLDER = "\uFDD0";
const NEWLINE_PLACEHOLDER = "\uFDD1";
const RESERVED_CHARACTERS = /[\0\uFDD0\uFDD1]/g;
const MAX_HEADING_LEVEL = 6;
const DEFAULT_HEADING_LEVEL = 2;
/** Numbering takes quadratic time, so a list with this many items gets bullets. */
const MAX_NUMBERED_ITEMS = 1000;

const isPdfDocument = () => document.contentType === "application/pdf";

/**
 * The URL of what an object, an embed or an iframe shows, or "".
 * @param {Element} element
 */
function embeddedUrlOf(element) {
  if (element instanceof HTMLObjectElement) return element.data;
  if (element instanceof HTMLEmbedElement || element instanceof HTMLIFrameElement) {
    return element.src;
  }
  return "";
}

/**
 * The URL of the PDF that the element shows, or "".
 * @param {Element} element
 */
function embeddedPdfUrl(element) {
  const url = embeddedUrlOf(element);
  if (!url) return "";
  const hasPdfType = attributeOf(element, "type") === "application/pdf";
  return hasPdfType || /^[^?#]*\.pdf($|[?#])/i.test(url) ? url : "";
}

/** @type {(text: string) => string} */
const withoutReserved = (text) => text.replace(RESERVED_CHARACTERS, "");

/** @type {(text: string) => string} */
const toSingleLine = (text) => text.replace(/[\s\uFDD0\uFDD1]+/g, " ").trim();

/** @type {(text: string) => string} */
const toParagraph = (text) => `\n\n${text}\n\n`;

/**
 * Collapses spaces, and leaves at most one empty line between blocks.
 * @param {string} text
 */
function tidyMarkdown(text) {
  return text
    .replace(/ +/g, " ")
    .replace(/ ?\n ?/g, "\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/**
 * The document as Markdown.
 * @param {{ undrawn: boolean }} request whether to scroll through virtual lists and ask editors
 */
async function readDocument({ undrawn }) {
  if (isPdfDocument()) return `\0${location.href}\0`;
  const root = document.documentElement;
  if (root && undrawn) {
    await sweepVirtualPanes();
    await readCodeEditors();
  }
  styleIndexes.clear();
  forgetVeils();
  const markdown = root ? markdownOf(root, 0, PLAIN_LOOK) : "";
  sweptTexts.clear();
  return tidyMarkdown(markdown)
    .replaceAll(SPACE_PLACEHOLDER, " ")
    .replaceAll(NEWLINE_PLACEHOLDER, "\n")
    .toWellFormed();
}

/**
 * An element as Markdown, not yet tidied.
 * @param {Element} element
 * @param {number} depth
 * @param {Look} around
 * @param {boolean} inRichText
 * @returns {string}
 */
function markdownOf(element, depth, around, inRichText = false) {
  const tag = element.localName;
  if (NON_RENDERED_TAGS.has(tag)) return "";
  const style = getComputedStyle(element);
  const { display, visibility, whiteSpace } = style;
  if (display === "none") return "";
  const isSeen = visibility === "visible" && !isVeiled(element);
  const leaf = leafMarkdown(element, tag);
  // A see-through field is worked through what is drawn in its place.
  if (leaf !== null) return isSeen || isCheckableInput(element) ? leaf : "";
  if (depth > MAX_MARKDOWN_DEPTH) return ` ${withoutReserved(element.textContent ?? "")} `;

  const isPreformatted = preservesLineBreaks(whiteSpace);
  const look = lookOf(element, style, around);
  const isRichText = inRichText || isRichTextHost(element);
  const textLook = isRichText && !/^h\d$/.test(tag) ? withEmphasis(look, style) : look;
  const parts = [];
  for (const child of childrenOf(element)) {
    if (child instanceof Element) {
      parts.push(...withMergedCells(child, markdownOf(child, depth + 1, look, isRichText)));
    } else if (child instanceof Text && isSeen) {
      if (!isBlank(child.data) && hasIllegibleText(element, style)) continue;
      const isIcon = isIconText(child.data, style);
      const text = isIcon ? iconNoteOf(child.data, null) : asItLooks(child.data, textLook);
      parts.push(textMarkdown(text, isPreformatted));
    }
  }
  if (isSeen && tag !== "tr" && mayHaveGeneratedText(element)) {
    parts.unshift(withoutReserved(shownGeneratedTextOf(element, "::before")));
    parts.push(withoutReserved(shownGeneratedTextOf(element, "::after")));
  }
  return containerMarkdown(element, tag, display, parts);
}

/**
 * An element's Markdown, and if it is a cell, that of the columns which merged cells take beside it.
 * @param {Element} element
 * @param {string} markdown
 */
function withMergedCells(element, markdown) {
  const merged = mergedTextsBeside(element);
  if (!merged) return [markdown];
  /** @type {(text: string) => string} */
  const asCell = (text) => `\n${withoutReserved(text)}\n`;
  return [...merged.before.map(asCell), markdown, ...merged.after.map(asCell)];
}

/**
 * An element whose children are not read. Null for any other.
 * @param {Element} element
 * @param {string} tag
 */
function leafMarkdown(element, tag) {
  const swept = sweptTexts.get(element);
  if (swept !== undefined) return toParagraph(textMarkdown(swept, true));
  const pdfUrl = embeddedPdfUrl(element);
  if (pdfUrl) return toParagraph(`\0${pdfUrl}\0`);
  if (isFrame(element)) return toParagraph(`\0${idOf(element)}\0`);
  if (tag === "br") return "\n";
  if (tag === "img") {
    const alt = attributeOf(element, "alt");
    return alt ? ` (image: ${withoutReserved(alt)}) ` : "";
  }
  if (isCheckableInput(element)) return element.checked ? " [x] " : " [ ] ";
  if (!LEAF_TAGS.has(tag)) return null;
  if (/^(video|audio|canvas)$/.test(tag)) return "";
  return ` ${textMarkdown(textOf(element), tag === "textarea")} `;
}

/**
 * A text, with its white space kept or collapsed.
 * @param {string} written
 * @param {boolean} isPreformatted
 */
function textMarkdown(written, isPreformatted) {
  const text = withoutReserved(written);
  if (!isPreformatted) return text.replace(/\s+/g, " ");
  return text.replace(/\r?\n/g, NEWLINE_PLACEHOLDER).replace(/[ \t]/g, SPACE_PLACEHOLDER);
}

/**
 * An element, given the Markdown of its children.
 * @param {Element} element
 * @param {string} tag
 * @param {string} display
 * @param {string[]} parts
 */
function containerMarkdown(element, tag, display, parts) {
  const role = explicitRoleOf(element);
  // A row with a table in it only lays out the page.
  const isDataRow = (tag === "tr" && !element.querySelector("table")) || role === "row";
  if (isDataRow) return rowMarkdown(element, parts);

  const content = parts.join("");
  const level = headingLevelOf(element, tag, role);
  if (level) {
    const title = toSingleLine(content);
    return title ? toParagraph(`${"#".repeat(level)} ${title}`) : "";
  }
  if (element instanceof HTMLAnchorElement) {
    const isFollowable = /^(https?|mailto|tel|file):/.test(element.href);
    if (isFollowable && !content.includes("\0")) return linkMarkdown(element, display, content);
  }
  if (tag === "pre") return toParagraph("```\n" + content + "\n```");
  if (tag === "li") return listItemMarkdown(element, content);

  const isRowGroup = /^table-.*group$/.test(display) || role === "rowgroup";
  if (isRowGroup || /^(inline|contents|ruby)$/.test(display)) return content;
  if (display.startsWith("inline")) return ` ${content} `;
  return /^(div|td|th|dt|dd)$/.test(tag) ? `\n${content}\n` : toParagraph(content);
}

/**
 * The level of a heading, or 0 for any other element.
 * @param {Element} element
 * @param {string} tag
 * @param {string} role
 */
function headingLevelOf(element, tag, role) {
  if (/^h[1-6]$/.test(tag)) return Number(tag[1]);
  if (role !== "heading") return 0;
  const level = Number(element.ariaLevel);
  return level >= 1 ? Math.min(MAX_HEADING_LEVEL, level) : DEFAULT_HEADING_LEVEL;
}

/**
 * One line of a table.
 * @param {string[]} cells
 */
function tableLine(cells) {
  const escaped = cells.map((cell) => toSingleLine(cell).replaceAll("|", "\\|"));
  return `\n| ${escaped.join(" | ")} |`;
}

/**
 * A table row, and under a first row of headers the delimiter row.
 * @param {Element} row
 * @param {string[]} parts its cells, and the white space between them
 */
function rowMarkdown(row, parts) {
  const cells = parts.filter((part) => !/^[ \uFDD0\uFDD1]*$/.test(part));
  const isHeader =
    !row.previousElementSibling &&
    row.querySelector("th, [role=columnheader]") &&
    !row.querySelector("td");
  const delimiter = isHeader ? tableLine(cells.map(() => "---")) : "";
  return tableLine(cells) + delimiter;
}

/**
 * A link. One to a place in this document is just its text.
 * @param {HTMLAnchorElement} link
 * @param {string} display
 * @param {string} content
 */
function linkMarkdown(link, display, content) {
  const name = toSingleLine(content) || (isVeiled(link) ? "" : toSingleLine(link.ariaLabel ?? ""));
  if (!name) return "";
  const isFragment = attributeOf(link, "href")?.startsWith("#");
  const url = link.href.replaceAll("(", "%28").replaceAll(")", "%29");
  const markdown = isFragment ? name : `[${name}](${url})`;
  const spaceBefore = /^\s/.test(content) ? " " : "";
  const spaceAfter = /\s$/.test(content) ? " " : "";
  const lineBreak = display === "inline" ? "" : "\n";
  return lineBreak + spaceBefore + markdown + spaceAfter + lineBreak;
}

/**
 * A list item's number, or a bullet.
 * @param {Element} item
 */
function listMarkerOf(item) {
  const list = /** @type {HTMLOListElement | null} */ (item.parentElement);
  const isNumbered = list?.localName === "ol" && list.childElementCount < MAX_NUMBERED_ITEMS;
  if (!isNumbered) return "-";
  return `${[...list.children].indexOf(item) + list.start}.`;
}

/**
 * A list item, with its further lines indented.
 * @param {Element} item
 * @param {string} content
 */
function listItemMarkdown(item, content) {
  if (!toSingleLine(content)) return "";
  const indented = tidyMarkdown(content).replace(/\n+/g, `\n${SPACE_PLACEHOLDER.repeat(2)}`);
  return `\n${listMarkerOf(item)} ${indented}`;
}
