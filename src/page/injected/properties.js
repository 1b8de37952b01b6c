// What code can read of the elements that finders.js has found, for page/query.rs.
//
// A password is never read, and neither is a piece of a secret that the page has split up.

/** An element with more in it is read as the browser reads it, without signs for its looks. */
const MAX_ELEMENTS_READ_AS_THEY_LOOK = 100;
const MAX_ROW_LEAD_LENGTH = 80;
const MAX_ATTRIBUTE_LENGTH = 200;

/**
 * The text that a person sees of the element. Struck-out and raised figures are marked, as in a listing.
 * @param {Element} element
 */
function innerTextOf(element) {
  const parts = element.querySelectorAll("*");
  /** @type {(part: Element) => boolean} */
  const isUnseen = (part) =>
    !isBlank(ownTextOf(part)) && isRendered(part) && hasUnseenText(part, getComputedStyle(part));
  if ([element, ...parts].some(isUnseen)) return tidyMarkdown(markedTextOf(element, false));
  if (parts.length <= MAX_ELEMENTS_READ_AS_THEY_LOOK) {
    /** @type {(part: Element) => boolean} */
    const hasLook = (part) =>
      /^\s*[^\p{L}\s]?\d/u.test(part.textContent) &&
      lookOf(part, getComputedStyle(part), PLAIN_LOOK) !== PLAIN_LOOK;
    const options = { maxLength: MAX_PROSE_LENGTH, atAGlance: true, ignoreAria: true };
    if ([...parts].some(hasLook)) return contentTextOf(element, options);
  }
  const isPlain = element instanceof HTMLElement && !shadowRootOf(element);
  return isPlain ? unclobbered(element, "innerText") : normalizeSpace(textOf(element));
}

/**
 * The markup in an element, as a means to write selectors: without scripts, styles, the paths of
 * drawings, the values of fields, and any kind of attribute that holds a secret somewhere.
 * @param {Element} element
 * @returns {string}
 */
function markupIn(element) {
  if (element.localName === "svg" || element.localName === "textarea") return "";
  const parts = [...childrenOf(element)].map((node) => {
    if (node instanceof Text) return maskedDataOf(node).replace(/\s+/g, " ");
    if (!(node instanceof Element) || NON_RENDERED_TAGS.has(node.localName)) return "";
    const attributes = [...unclobbered(node, "attributes")]
      .filter(({ name }) => name !== "value" && !secretPlaces.attributes.has(name))
      .map(({ name, value }) => ` ${name}="${truncate(value, MAX_ATTRIBUTE_LENGTH)}"`);
    return `<${node.localName}${attributes.join("")}>${markupIn(node)}</${node.localName}>`;
  });
  return parts.join("");
}

/**
 * The value of a field, or of the field that a label names.
 * @param {Element} element
 * @returns {string | Refusal}
 */
function inputValueOf(element) {
  const field = (element instanceof HTMLLabelElement && element.control) || element;
  if (isPassword(field)) return { refusal: "passwordUnread" };
  return (isFormField(field) ? field.value : fieldValueOf(field)) ?? { refusal: "noValue" };
}

/**
 * The first words of the element's row, which mostly name its record.
 * @param {Element} element
 */
function rowLeadOf(element) {
  const row = flatClosest(element, (ancestor) => matchesSelector(ancestor, ROW_SELECTOR));
  if (!row) return rowTextOf(unlistedControl({ element, role: "", name: "" }));
  for (const node of flatDescendants(row)) {
    const isLead = node instanceof Text && hasLetterOrDigit(node.data);
    if (isLead && !node.parentElement?.closest("button")) {
      return truncate(normalizeSpace(node.data), MAX_ROW_LEAD_LENGTH);
    }
  }
  return "";
}

/** @type {Record<string, (element: Element, name: string) => unknown>} */
const PROPERTY_READERS = {
  innerText: (element) => (isPartOfSecret(element) ? SECRET_PIECE : innerTextOf(element)),
  textContent: (element) => (isPartOfSecret(element) ? SECRET_PIECE : element.textContent),
  markup: (element) => (isPartOfSecret(element) ? SECRET_PIECE : markupIn(element)),
  attribute: (element, name) =>
    isPassword(element) && name.toLowerCase() === "value"
      ? { refusal: "passwordUnread" }
      : attributeOf(element, name),
  inputValue: inputValueOf,
  visible: (element) => isVisible(element),
  enabled: (element) => !isDisabled(element),
  editable: (element) => takesText(element) && !isReadOnly(element) && !isDisabled(element),
  checked: (element) => checkedOf(element) ?? { refusal: "noCheckedState" },
  rowLead: rowLeadOf,
  summary(element) {
    const role = controlRoleOf(element) || explicitRoleOf(element) || element.localName;
    const name = isPartOfSecret(element) ? SECRET_PIECE : listedNameOf(element, role);
    const hidden = isVisible(element) ? "" : " (hidden)";
    return `${role} ${stringifyJson(truncate(name, MAX_PLACE_LENGTH))}${hidden}`;
  },
  focus(element) {
    if (element instanceof HTMLElement || element instanceof SVGElement) element.focus();
    return flatContains(element, focusedElement());
  },
};

/**
 * One property of each element, with whether a person could see the element.
 * @param {{ ids: number[], property: string, name: string }} request
 * @returns {{ value: unknown, shown: boolean }[] | Refusal}
 */
function readProperty({ ids, property, name }) {
  const readings = [];
  for (const element of ids.map(elementOf)) {
    if (!element?.isConnected) return { refusal: "gone" };
    const value = PROPERTY_READERS[property](element, name);
    if (value instanceof Object) return /** @type {Refusal} */ (value);
    readings.push({ value, shown: isRendered(element) && !isVeiled(element) });
  }
  return readings;
}
