// What a recording knows of a control's name beyond the name itself: which part of it stays from week
// to week, and whether test frameworks call the control the same.

/** A count in an element of its own. */
const BADGE_TEXT = /^\s*\(?\d[\d.,]*[kK+]?\)?\s*$/;

/**
 * The name without its badges. "" if it has none, or is not the control's content.
 * @param {Candidate} control
 */
function nameWithoutBadges({ element, name }) {
  if (!/\d/.test(name) || !element.firstElementChild || contentTextOf(element) !== name) return "";
  const bare = contentTextOf(element, { skips: (part) => BADGE_TEXT.test(part.textContent) });
  return bare !== name && /\p{L}/u.test(bare) ? bare : "";
}

/**
 * Whether the control's name comes from a source that the ARIA name computation has too.
 * @param {Fingerprint} own
 */
function hasStandardName({ control: { element, role, name }, attributes }) {
  if (hasAttribute(element, "aria-labelledby")) return true;
  const content = FIELD_ROLES.has(role) ? "" : contentTextOf(element);
  const fromAttributes = ["aria-label", "title", "placeholder", "alt", "value"].map(
    (attribute) => attributeOf(element, attribute) ?? "",
  );
  return [attributes.label, content, ...fromAttributes].map(normalizeSpace).includes(name);
}

/**
 * Whether other tools give the control the same role and name, so that a script can find it so.
 * @param {Fingerprint} own
 * @param {Fingerprint[]} duplicates
 */
function isFoundByRole(own, duplicates) {
  const { element, surface, role, name } = own.control;
  if (!name || name.endsWith("…") || surface !== element || !hasStandardName(own)) return false;
  // They go by any declared role, where a listing goes only by that of a widget.
  const declared = explicitRoleOf(element);
  if (declared && declared !== role) return false;
  if (flatClosest(element, (ancestor) => ancestor.ariaHidden === "true")) return false;
  const hasStandardRole = WIDGET_ROLES.has(role) || (role === "file" && !duplicates.length);
  const hasNoRole =
    !declared &&
    (hasEditContext(element) || matchesSelector(element, "summary, [contenteditable]"));
  return hasStandardRole && !hasNoRole;
}

/**
 * Whether other tools put more into its name than is read here: what a style sheet writes in it or its
 * labels, and the tooltips and fields within it.
 * @param {Element} element
 */
function hasDecoratedName(element) {
  if (attributeOf(element, "aria-label") && !hasAttribute(element, "aria-labelledby")) return false;
  const sources = [
    element,
    ...labelsOf(element),
    ...referencedElements(element, "aria-labelledby"),
  ];
  const parts = sources
    .flatMap((source) => [source, ...source.querySelectorAll("*")])
    .slice(0, MAX_CONTENT_NODES);
  /** @type {(part: Element) => boolean} */
  const isWrittenIn = (part) =>
    ["::before", "::after"].some((pseudo) =>
      /^"[^"]|attr/.test(getComputedStyle(part, pseudo).content),
    );
  return parts.some(
    (part) =>
      isWrittenIn(part) || (part !== element && matchesSelector(part, "[title], input, select")),
  );
}
