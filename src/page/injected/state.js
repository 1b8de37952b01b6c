// The state of a control, as `ControlState` in types/control_state.rs reads it.
//
// It never holds a password, nor its length. What does not apply is undefined, and so is not sent.

const MAX_VALUE_LENGTH = 200;
const MAX_LISTED_OPTIONS = 12;
const MAX_OPTION_LENGTH = 40;
const MAX_HINT_LENGTH = 40;
/** Widgets with no ARIA show a choice by a class alone. */
const SELECTED_CLASS = /(?:^|\s|(?<!not|non|un)[_-])(?:selected|active|chosen|clicked)(?:\s|$)/i;

/** @typedef {{ text: string, cutFrom?: number }} Excerpt */

/**
 * Fields that held a password once still do after "show password".
 * @type {WeakSet<Element>}
 */
const passwordFields = new WeakSet();

/**
 * Whether the element is a password field, or was ever seen to be one.
 * @param {Element} element
 */
function isPassword(element) {
  if (element instanceof HTMLInputElement) {
    const isDeclared = element.type === "password" || /password/.test(element.autocomplete);
    if (isDeclared) passwordFields.add(element);
  }
  return passwordFields.has(element);
}

/**
 * Whether the element is disabled, natively or by `aria-disabled` on it or around it.
 * @param {Element} element
 */
function isDisabled(element) {
  if (matchesSelector(element, ":disabled")) return true;
  return !!flatClosest(element, (ancestor) => ancestor.ariaDisabled === "true");
}

/**
 * Whether the element is read-only, natively or by ARIA.
 * @param {Element} element
 */
function isReadOnly(element) {
  return (isTextField(element) && element.readOnly) || element.ariaReadOnly === "true";
}

/**
 * Whether the element, or the one checkable input in it, is checked. Null if it cannot be.
 * @param {Element} element
 * @returns {boolean | null}
 */
function checkedOf(element) {
  if (isCheckableInput(element)) return element.checked;
  const declared = element.ariaChecked ?? element.ariaPressed;
  if (declared) return declared === "true";
  if (["checkbox", "radio", "switch"].includes(explicitRoleOf(element))) return false;
  const inputs = element.querySelectorAll("input[type=checkbox], input[type=radio]");
  return inputs.length === 1 ? checkedOf(inputs[0]) : null;
}

/** @type {(option: HTMLOptionElement) => string} */
const optionLabelOf = (option) => normalizeSpace(option.label);

/** @type {(select: HTMLSelectElement) => HTMLOptionElement[]} */
const offeredOptionsOf = (select) => [...select.options].filter((option) => !option.hidden);

/**
 * The whole value of a field, even of a password field. Null for anything else.
 * @param {Element} element
 * @returns {string | null}
 */
function fieldValueOf(element) {
  if (element instanceof HTMLSelectElement) {
    return [...element.selectedOptions].map(optionLabelOf).join(", ");
  }
  if (isFileInput(element)) return [...(element.files ?? [])].map((file) => file.name).join(", ");
  if (isTextField(element) || isFormattedInput(element)) return element.value;
  if (element instanceof HTMLElement && element.isContentEditable) return element.innerText.trim();
  if (!FIELD_ROLES.has(explicitRoleOf(element))) return null;
  return element.ariaValueText ?? element.ariaValueNow ?? contentTextOf(element);
}

/**
 * The start of a text, with its full length if it was cut. Nothing for an empty one.
 * @param {string | null} text
 * @param {number} maxLength
 * @returns {Excerpt | undefined}
 */
function excerptOf(text, maxLength = MAX_NAME_LENGTH) {
  if (!text) return undefined;
  return {
    text: truncate(text, maxLength),
    cutFrom: text.length > maxLength ? text.length : undefined,
  };
}

/**
 * Whether the field fails constraint validation. A required one that is merely untouched does not.
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field
 */
function failsValidation(field) {
  if (!field.willValidate || field.validity.valid) return false;
  return !field.validity.valueMissing || field.matches(":user-invalid");
}

/**
 * Whether the control is invalid, and what the browser or else the page says of that.
 * @param {Element} element
 * @returns {{ invalid?: true, validationMessage?: Excerpt }}
 */
function validityOf(element) {
  const failedField = isFormField(element) && failsValidation(element) ? element : null;
  if (!failedField && (element.ariaInvalid ?? "false") === "false") return {};
  const descriptions = [
    ...referencedElements(element, "aria-errormessage"),
    ...referencedElements(element, "aria-describedby"),
  ];
  const pageMessage = descriptions.map((description) => contentTextOf(description)).join(" ");
  const message = normalizeSpace(failedField?.validationMessage || pageMessage);
  return { invalid: true, validationMessage: excerptOf(message, MAX_VALUE_LENGTH) };
}

/**
 * What hints at the purpose of a control with no name: a file name, an icon's class, an id.
 * @param {Element} element
 */
function purposeHintOf(element) {
  const icon = element.querySelector("img, use, i, svg[class], span[class]") ?? element;
  const url = attributeOf(icon, "src") ?? attributeOf(icon, "href") ?? "";
  const fileName = url.startsWith("data:") ? "" : url.split("/").pop();
  const hint =
    fileName ||
    attributeOf(icon, "class") ||
    attributeOf(element, "id") ||
    attributeOf(element, "class");
  if (hint) return normalizeSpace(hint);
  return element instanceof SVGGeometryElement ? element.localName : "";
}

/**
 * The CSS colour that fills a shape or an empty element, or "".
 * @param {Element} element
 */
function fillOf(element) {
  const style = getComputedStyle(element);
  if (element instanceof SVGGeometryElement || element instanceof SVGTextElement) return style.fill;
  const hasContent = element.firstElementChild || element.textContent?.trim();
  return hasContent ? "" : style.backgroundColor;
}

/**
 * The colour of a swatch or a shape, which may be all that tells it from its neighbours.
 * @param {Element} element
 */
function hexColourOf(element) {
  const channels = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(fillOf(element))?.slice(1);
  if (!channels) return undefined;
  const digits = channels.map((channel) => Number(channel).toString(16).padStart(2, "0"));
  return `#${digits.join("")}`;
}

/**
 * What the control holds, or what it shows while it is empty.
 * @param {Element} element
 * @param {string} name
 */
function valueStateOf(element, name) {
  const value = fieldValueOf(element);
  const placeholder = normalizeSpace(attributeOf(element, "placeholder") ?? "");
  const contents = isPassword(element)
    ? { password: value ? "filled" : "empty" }
    : { value: excerptOf(value, MAX_VALUE_LENGTH) };
  return {
    ...contents,
    placeholder: !value && placeholder !== name ? excerptOf(placeholder) : undefined,
  };
}

/**
 * The values that the control accepts: a format, a range or a list of options.
 * @param {Element} element
 * @param {string} role
 */
function acceptedValuesOf(element, role) {
  if (element instanceof HTMLSelectElement) {
    const options = offeredOptionsOf(element);
    const listed = options.slice(0, MAX_LISTED_OPTIONS);
    const labels = listed.map((option) => truncate(optionLabelOf(option), MAX_OPTION_LENGTH));
    return {
      options: labels.length ? labels : undefined,
      moreOptions: options.length - listed.length || undefined,
    };
  }
  if (!(element instanceof HTMLInputElement)) return {};
  const format = role === "textbox" ? VALUE_FORMATS[element.type] : undefined;
  if (element.type !== "range") return { format };
  const min = Number(element.min || 0);
  const max = Number(element.max || 100);
  return { format, range: [String(min), String(max)] };
}

/**
 * The state of a control that can be checked.
 * @param {Element} element
 * @param {string} role
 */
function checkedStateOf(element, role) {
  const checked = role === "link" ? null : checkedOf(element);
  if (checked === null) return undefined;
  const isIndeterminate = element instanceof HTMLInputElement && element.indeterminate;
  if (isIndeterminate || element.ariaChecked === "mixed") return "mixed";
  return checked ? "checked" : "unchecked";
}

/**
 * Whether a control that can be expanded is.
 * @param {Element} element
 */
function expandedStateOf(element) {
  if (element.localName === "summary" && element.parentElement instanceof HTMLDetailsElement) {
    return element.parentElement.open;
  }
  const { ariaExpanded } = element;
  if (ariaExpanded === "true") return true;
  return ariaExpanded === "false" ? false : undefined;
}

/**
 * How a control that is selected shows it.
 * @param {Element} element
 * @param {boolean} lacksAria
 */
function selectedStateOf(element, lacksAria) {
  if (element.ariaSelected === "true") return "declared";
  if (lacksAria && SELECTED_CLASS.test(attributeOf(element, "class") ?? "")) return "byClass";
  return undefined;
}

/**
 * A control's state.
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 */
function controlStateOf(element, role, name) {
  const lacksAria = role === "clickable" || role === "draggable";
  return {
    ...valueStateOf(element, name),
    ...acceptedValuesOf(element, role),
    checked: checkedStateOf(element, role),
    expanded: expandedStateOf(element),
    selected: selectedStateOf(element, lacksAria),
    current: (element.ariaCurrent ?? "false") !== "false" || undefined,
    required: hasAttribute(element, "required") || element.ariaRequired === "true" || undefined,
    readonly: isReadOnly(element) || undefined,
    disabled: isDisabled(element) || undefined,
    ...validityOf(element),
    hint: name ? undefined : excerptOf(purposeHintOf(element), MAX_HINT_LENGTH),
    colour: lacksAria ? hexColourOf(element) : undefined,
  };
}
