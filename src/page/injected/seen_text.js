// An element's text as a person reads it, for values that are copied.
//
// What would change a number if it ran on is set apart: 19^99 for raised figures, [2] for a
// footnote's link, and ~~29~~ for what is struck out beside what is not.

const FIGURE_START = /^[-−+]?\p{Nd}/u;

/**
 * A child's text, with the sign for its look.
 * @param {Element} child
 * @param {string} text
 * @param {string} textBefore
 * @param {CSSStyleDeclaration} parentStyle
 */
function withSignOfLook(child, text, textBefore, parentStyle) {
  const words = text.trim();
  if (!words) return text;
  const style = getComputedStyle(child);
  if (style.textDecorationLine.includes("line-through") && !words.includes("~~")) {
    return text.replace(words, () => `~~${words}~~`);
  }
  if (!FIGURE_START.test(words)) return text;
  // Cents may be smaller without being raised.
  const followsInOtherSize =
    /\d$/.test(textBefore) && text === words && style.fontSize !== parentStyle.fontSize;
  if (!followsInOtherSize && !isRaised(child, style)) return text;
  const isFootnote = child.closest("a[href^='#']") ?? child.querySelector("a[href*='#']");
  return text.replace(words, () => (isFootnote ? `[${words}]` : `^${words}`));
}

/**
 * @param {Element} element
 * @param {boolean} includeHidden whether what is folded away counts
 * @param {boolean} ownOnly whether to put a space for each child element
 * @returns {string} with a line break around each block
 */
function markedTextOf(element, includeHidden, ownOnly = false) {
  if (isPassword(element)) return "";
  const style = getComputedStyle(element);
  const isShown = includeHidden || (style.display !== "none" && style.visibility === "visible");
  if (isFormField(element)) return isShown ? (fieldValueOf(element) ?? "") : "";
  if (style.display === "none" && !includeHidden) return "";
  /** @type {boolean | undefined} */
  let showsText;
  let text = "";
  for (const node of childrenOf(element)) {
    if (node instanceof Text) {
      if (!isBlank(node.data))
        showsText ??= isShown && !hasUnseenText(element, style, includeHidden);
      const isLeftOut = !isBlank(node.data) && (!showsText || isIconText(node.data, style));
      if (!isLeftOut)
        text += preservesLineBreaks(style.whiteSpace) ? node.data : node.data.replace(/\s+/g, " ");
    } else if (node instanceof Element && !NON_RENDERED_TAGS.has(node.localName)) {
      const { display } = getComputedStyle(node);
      const isInline = node.localName !== "br" && /^(inline|contents|none)$/.test(display);
      const blockGap = /^(inline|table-cell)/.test(display) && node.localName !== "br" ? " " : "\n";
      const gap = isInline ? "" : blockGap;
      const inner = ownOnly ? " " : markedTextOf(node, includeHidden);
      text += gap + withSignOfLook(node, inner, text, style) + gap;
    }
  }
  // A style sheet may draw the minus of a loss.
  if (!isShown || !mayHaveGeneratedText(element)) return text;
  const before = shownGeneratedTextOf(element, "::before");
  return /^[-−]\s*$/.test(before) && element.localName !== "li" ? before + text : text;
}

/**
 * The text on one line. If all of it is struck out, it is the value that was asked for.
 * @param {Element} element
 * @param {boolean} includeHidden
 * @param {boolean} ownOnly
 */
function seenTextOf(element, includeHidden = false, ownOnly = false) {
  const text = joinLooks(normalizeSpace(markedTextOf(element, includeHidden, ownOnly)));
  return text.replace(/^~~([^~]*)~~$|^\^(\S*)$/, "$1$2");
}
