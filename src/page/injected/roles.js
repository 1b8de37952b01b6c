// The ARIA role of a control, declared or implicit, and the kinds of field.
//
// Roles are shown to the model and stored in recordings. A few ("file", "color", "audio", "video")
// are not ARIA's.

/**
 * The implicit roles of inputs, by type. Any other type is a "textbox".
 * @type {Record<string, string>}
 */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  file: "file",
  color: "color",
};
/**
 * The types of input that are set whole, each with the format of its value.
 * @type {Record<string, string>}
 */
const VALUE_FORMATS = {
  date: "YYYY-MM-DD",
  time: "HH:MM",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  month: "YYYY-MM",
  week: "YYYY-Www",
  color: "#rrggbb",
  range: "a number",
};
const WIDGET_ROLES = new Set([
  "button",
  "link",
  "checkbox",
  "radio",
  "switch",
  "tab",
  "menuitem",
  "menuitemcheckbox",
  "menuitemradio",
  "option",
  "treeitem",
  "textbox",
  "searchbox",
  "combobox",
  "slider",
  "spinbutton",
]);
/** Roles whose content is their value, not their name. */
const FIELD_ROLES = new Set([
  "textbox",
  "searchbox",
  "combobox",
  "listbox",
  "slider",
  "spinbutton",
]);
const TEXT_INPUT_ROLES = new Set(["textbox", "searchbox", "spinbutton"]);

/**
 * The first role in the element's `role` attribute, or "".
 * @param {Element} element
 */
function explicitRoleOf(element) {
  const roles = attributeOf(element, "role")?.trim().toLowerCase() ?? "";
  return /^[a-z-]+/.exec(roles)?.[0] ?? "";
}

/**
 * The role of an element that is a control by its markup, or "".
 * @param {Element} element
 */
function controlRoleOf(element) {
  const explicit = explicitRoleOf(element);
  if (WIDGET_ROLES.has(explicit)) return explicit;
  if (element instanceof HTMLInputElement) {
    if (element.type === "hidden") return "";
    if (element.list) return "combobox";
    return INPUT_ROLES[element.type] ?? "textbox";
  }
  if (element instanceof HTMLSelectElement) {
    return element.multiple || element.size > 1 ? "listbox" : "combobox";
  }
  if (element instanceof HTMLMediaElement) return element.controls ? element.localName : "";
  const tag = element.localName;
  if (tag === "a" || tag === "area") {
    return hasAttribute(element, "href") || hasAttribute(element, "xlink:href") ? "link" : "";
  }
  if (tag === "button" || tag === "summary") return "button";
  return tag === "textarea" || isEditingHost(element) || hasEditContext(element) ? "textbox" : "";
}

/**
 * Whether the element takes text through the EditContext API, and draws it by script.
 * @param {Element} element
 * @returns {element is HTMLElement & { editContext: { text: string } }}
 */
function hasEditContext(element) {
  return !(element instanceof HTMLFormElement) && !!Reflect.get(element, "editContext");
}

/**
 * Whether the element is the outermost one of an editable region. In design mode that is the body.
 * @param {Element} element
 */
function isEditingHost(element) {
  if (!(element instanceof HTMLElement) || element.isContentEditable !== true) return false;
  if (element === document.documentElement) return false;
  return element === document.body || !element.parentElement?.isContentEditable;
}

/**
 * Whether the element is a text area, or an input that is typed into.
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
function isTextField(element) {
  if (element instanceof HTMLTextAreaElement) return true;
  if (!(element instanceof HTMLInputElement) || element.type === "hidden") return false;
  return TEXT_INPUT_ROLES.has(INPUT_ROLES[element.type] ?? "textbox");
}

/**
 * Whether the element is an input, a text area or a select.
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement}
 */
function isFormField(element) {
  return (
    element instanceof HTMLInputElement ||
    element instanceof HTMLTextAreaElement ||
    element instanceof HTMLSelectElement
  );
}

/**
 * Whether the element is a checkbox or a radio button.
 * @param {Element} element
 * @returns {element is HTMLInputElement & { type: "checkbox" | "radio" }}
 */
function isCheckableInput(element) {
  if (!(element instanceof HTMLInputElement)) return false;
  return element.type === "checkbox" || element.type === "radio";
}

/**
 * Whether the element is a file input.
 * @param {unknown} element
 * @returns {element is HTMLInputElement & { type: "file" }}
 */
function isFileInput(element) {
  return element instanceof HTMLInputElement && element.type === "file";
}

/**
 * Whether the element is an input of one of the types in `VALUE_FORMATS`.
 * @param {Element} element
 * @returns {element is HTMLInputElement}
 */
function isFormattedInput(element) {
  return element instanceof HTMLInputElement && element.type in VALUE_FORMATS;
}
