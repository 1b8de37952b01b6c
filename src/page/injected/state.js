// The state of a control, as `ControlState` in types/control_state.rs reads it.
//
// It never holds a password, nor its length. What does not apply is undefined, and so is not sent.

const MAX_VALUE_LENGTH = 200;
/** A text area's value is its only way into the listing. */
const MAX_TEXTAREA_VALUE_LENGTH = 1000;
const MAX_LISTED_OPTIONS = 12;
const MAX_OPTION_LENGTH = 40;
const MAX_HINT_LENGTH = 40;
/** Widgets with no ARIA show a choice by a class alone. */
const SELECTED_CLASS = /(?:^|\s|(?<!not|non|un)[_-])(?:selected|active|chosen|clicked)(?:\s|$)/i;
const CHECKED_CLASS = /(?:^|\s|(?<!not|non|un)[_-])(?:checked|ticked)(?:\s|$)/i;
const DISABLED_CLASS = /(?:^|\s|(?<!not|non)[_-])disabled(?:\s|$)/i;
const DRAWN_BOX =
  ":is([class*=checkbox i], [class*=radio i], [class*=switch i], [class*=toggle i])";
const TICK_ICON = ":is(svg, i, span):is([class*=check i], [class*=tick i], [data-icon*=check i])";

/** @typedef {{ text: string, cutFrom?: number }} Excerpt */

/**
 * Fields that held a password once still do after "show password".
 * @type {WeakSet<Element>}
 */
const passwordFields = new WeakSet();
/**
 * Controls whose tick was seen hidden, so that it is a state and no ornament.
 * @type {WeakSet<Element>}
 */
const tickableControls = new WeakSet();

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

/** Treats what has been typed into this document's fields as passwords from now on. */
function concealTyped() {
  for (const field of matchingDescendants(document.documentElement, "input, textarea")) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) continue;
    const isTicked = field.type === "checkbox" || field.type === "radio";
    if (!isTicked && field.value && field.matches(":read-write")) passwordFields.add(field);
  }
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

/** @type {(option: HTMLOptionElement) => string} */
const optionGroupOf = (option) => normalizeSpace(option.closest("optgroup")?.label ?? "");

/**
 * The suggestions of an input's `datalist`.
 * @param {Element} element
 */
function suggestionsOf(element) {
  const options = element instanceof HTMLInputElement ? [...(element.list?.options ?? [])] : [];
  return options.filter(({ disabled, value }) => !disabled && value);
}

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
  if (hasEditContext(element)) return element.editContext.text;
  if (element instanceof HTMLElement && element.isContentEditable) return editableTextOf(element);
  if (!FIELD_ROLES.has(explicitRoleOf(element))) return null;
  const isOpenWidget = explicitRoleOf(element) === "combobox" && element.ariaExpanded === "true";
  const content = () => (isOpenWidget ? closedTextOf(element) : contentTextOf(element));
  return element.ariaValueText ?? element.ariaValueNow ?? content();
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
 * The same for a listing. A row's buttons often share a class, and differ in their script's name
 * for what they do. Recordings keep the hint without that.
 * @param {Element} element
 */
const listedHintOf = (element) => attributeOf(element, "data-action") || purposeHintOf(element);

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
  const isTextArea = element instanceof HTMLTextAreaElement;
  const maxLength = isTextArea ? MAX_TEXTAREA_VALUE_LENGTH : MAX_VALUE_LENGTH;
  // A longer text is listed line by line, each with its formatting.
  const isShortRichText = !!value && value.length <= maxLength && isRichTextHost(element);
  const contents = isPassword(element)
    ? { password: value ? "filled" : "empty" }
    : {
        value: excerptOf(value, maxLength),
        formatted: (isShortRichText && formattedTextOf(element)) || undefined,
      };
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
      optionGroups: listed.map((option) => truncate(optionGroupOf(option), MAX_OPTION_LENGTH)),
      moreOptions: options.length - listed.length || undefined,
    };
  }
  if (!(element instanceof HTMLInputElement)) return {};
  const format = role === "textbox" ? VALUE_FORMATS[element.type] : undefined;
  const typed = element.value.toLowerCase();
  const suggestions = suggestionsOf(element)
    .filter(({ value, label }) => `${value}\n${label}`.toLowerCase().includes(typed))
    .slice(0, MAX_LISTED_OPTIONS)
    .map(({ value }) => truncate(value, MAX_OPTION_LENGTH));
  if (element.type !== "range") return { format, suggestions };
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
 * The control's icon of a tick, and whether it shows. Null if it has none.
 * @param {Element | null} element
 */
function tickOf(element) {
  const icon = element?.firstElementChild ? element.querySelector(TICK_ICON) : null;
  if (!icon || /checkout|ticket|stick|checkbox|checklist/i.test(attributeOf(icon, "class") ?? "")) {
    return null;
  }
  return { shows: isRendered(icon) && getComputedStyle(icon).opacity !== "0" };
}

/**
 * Whether a tick shows in the control that does not always, or not in its neighbours.
 * @param {Element} element
 * @param {string} role
 */
function showsTick(element, role) {
  const tick = tickOf(element);
  if (tick && !tick.shows) tickableControls.add(element);
  if (!tick?.shows) return false;
  if (tickableControls.has(element) || /^(option|menuitem)$/.test(role)) return true;
  const neighbours = [element.previousElementSibling, element.nextElementSibling];
  return neighbours.some((neighbour) => tickOf(neighbour)?.shows === false);
}

/**
 * Whether the control is a caption around a drawn box, whose class says that it is checked.
 * @param {Element} element
 */
function hasCheckedBox(element) {
  const box = element.firstElementChild && element.querySelector(`:scope > ${DRAWN_BOX}`);
  return !!box && CHECKED_CLASS.test(attributeOf(box, "class") ?? "");
}

/**
 * The states that only a class, an icon or a style shows, as `Looks` in Rust names them.
 * @param {Element} element
 * @param {string} role
 * @param {{ checked?: string, selected?: string, disabled?: boolean, current?: boolean }} declared
 */
function looksOf(element, role, declared) {
  if (FIELD_ROLES.has(role) && isFormField(element)) return [];
  const classes = attributeOf(element, "class") ?? "";
  const hasCheckedClass = CHECKED_CLASS.test(classes) || hasCheckedBox(element);
  const isChecked = !declared.checked && (hasCheckedClass || showsTick(element, role));
  const mayBeChosen = /^(link|button|tab|menuitem|treeitem)$/.test(role) && !isChecked;
  const declaresChoice = declared.selected || declared.current || element.ariaSelected;
  const looks = {
    checked: isChecked,
    selected: mayBeChosen && !declaresChoice && !declared.checked && SELECTED_CLASS.test(classes),
    disabled: !declared.disabled && DISABLED_CLASS.test(classes),
    struck: getComputedStyle(element).textDecorationLine.includes("line-through"),
  };
  return Object.entries(looks).flatMap(([look, holds]) => (holds ? [look] : []));
}

/**
 * A control's state.
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 */
function controlStateOf(element, role, name) {
  const lacksAria = role === "clickable" || role === "draggable";
  const state = {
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
    hint: name ? undefined : excerptOf(listedHintOf(element), MAX_HINT_LENGTH),
    colour: lacksAria ? hexColourOf(element) : undefined,
  };
  return { ...state, looks: looksOf(element, role, state) };
}
