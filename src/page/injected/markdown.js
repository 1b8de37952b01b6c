// The whole document as Markdown. A frame or an embedded PDF leaves its number, or its address, between two zero characters.

const DEEPEST_MARKUP = 400;
/** Stand-ins that keep the spaces and line breaks of code and lists while other white space is squeezed. */
const [KEPT_SPACE, KEPT_BREAK] = ["\uFDD0", "\uFDD1"];
const STAND_INS = /[\0\uFDD0\uFDD1]/g;

const showsPdf = () => document.contentType === "application/pdf";

/** @param {Element} element */
function embeddedPdf(element) {
  const address =
    element instanceof HTMLObjectElement
      ? element.data
      : element instanceof HTMLEmbedElement || element instanceof HTMLIFrameElement
        ? element.src
        : "";
  return address &&
    (attributeOf(element, "type") === "application/pdf" || /^[^?#]*\.pdf($|[?#])/i.test(address))
    ? address
    : "";
}

/** @param {string} text */
const flatten = (text) => text.replace(/[\s\uFDD0\uFDD1]+/g, " ").trim();
/** @param {string} text */
const tidy = (text) =>
  text
    .replace(/ +/g, " ")
    .replace(/ ?\n ?/g, "\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
/** @param {string[]} cells */
const tableRow = (cells) =>
  `\n| ${cells.map((cell) => flatten(cell).replaceAll("|", "\\|")).join(" | ")} |`;

/** @param {Element} element @param {number} depth @returns {string} */
function markdownOf(element, depth) {
  const tag = element.localName;
  if (UNDRAWN.has(tag)) return "";
  const { display, visibility, whiteSpace } = getComputedStyle(element);
  if (display === "none") return "";
  if (embeddedPdf(element)) return `\n\n\0${embeddedPdf(element)}\0\n\n`;
  if (isFrame(element)) return `\n\n\0${idOf(element)}\0\n\n`;
  if (tag === "br") return "\n";
  if (tag === "img")
    return attributeOf(element, "alt")
      ? ` (image: ${attributeOf(element, "alt")?.replace(STAND_INS, "")}) `
      : "";
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type))
    return element.checked ? " [x] " : " [ ] ";
  if (OPAQUE.has(tag) || depth > DEEPEST_MARKUP)
    return /^(video|audio|canvas)$/.test(tag)
      ? ""
      : ` ${(OPAQUE.has(tag) ? textOf(element) : (element.textContent ?? "")).replace(STAND_INS, "")} `;

  const keeps = /^(pre|break)/.test(whiteSpace);
  const pieces = [];
  for (const child of childrenOf(element)) {
    if (child instanceof Element) pieces.push(markdownOf(child, depth + 1));
    else if (child instanceof Text && visibility === "visible") {
      const text = child.data.replace(STAND_INS, "");
      pieces.push(
        keeps
          ? text.replace(/\r?\n/g, KEPT_BREAK).replace(/[ \t]/g, KEPT_SPACE)
          : text.replace(/\s+/g, " "),
      );
    }
  }
  const role = ariaRole(element);
  if ((tag === "tr" && !element.querySelector("table")) || role === "row") {
    const cells = pieces.filter((piece) => piece && !/^[ \uFDD0\uFDD1]+$/.test(piece));
    const heads =
      !element.previousElementSibling &&
      element.querySelector("th, [role=columnheader]") &&
      !element.querySelector("td");
    return tableRow(cells) + (heads ? tableRow(cells.map(() => "---")) : "");
  }
  const inner = pieces.join("");
  const level = /^h[1-6]$/.test(tag)
    ? Number(tag[1])
    : role === "heading"
      ? Math.min(6, Number(element.ariaLevel) || 2)
      : 0;
  if (level) return flatten(inner) && `\n\n${"#".repeat(level)} ${flatten(inner)}\n\n`;
  if (
    element instanceof HTMLAnchorElement &&
    /^(https?|mailto|tel|file):/.test(element.href) &&
    !inner.includes("\0")
  ) {
    const [name, gap] = [
      flatten(inner) || flatten(element.ariaLabel ?? ""),
      display === "inline" ? "" : "\n",
    ];
    const address = attributeOf(element, "href")?.startsWith("#")
      ? ""
      : element.href.replaceAll("(", "%28").replaceAll(")", "%29");
    return (
      name &&
      gap +
        (/^\s/.test(inner) ? " " : "") +
        (address ? `[${name}](${address})` : name) +
        (/\s$/.test(inner) ? " " : "") +
        gap
    );
  }
  if (tag === "pre") return `\n\n\`\`\`\n${inner}\n\`\`\`\n\n`;
  if (tag === "li") {
    const bullet =
      element.parentElement?.localName === "ol" && element.parentElement.childElementCount < 1000
        ? `${[...element.parentElement.children].indexOf(element) + /** @type {HTMLOListElement} */ (element.parentElement).start}.`
        : "-";
    return (
      flatten(inner) && `\n${bullet} ${tidy(inner).replace(/\n+/g, `\n${KEPT_SPACE}${KEPT_SPACE}`)}`
    );
  }
  if (
    /^table-.*group$/.test(display) ||
    role === "rowgroup" ||
    /^(inline|contents|ruby)$/.test(display)
  )
    return inner;
  return display.startsWith("inline")
    ? ` ${inner} `
    : /^(div|td|th|dt|dd)$/.test(tag)
      ? `\n${inner}\n`
      : `\n\n${inner}\n\n`;
}

function readDocument() {
  if (showsPdf()) return `\0${location.href}\0`;
  const text = document.documentElement ? markdownOf(document.documentElement, 0) : "";
  return tidy(text).replaceAll(KEPT_SPACE, " ").replaceAll(KEPT_BREAK, "\n").toWellFormed();
}
