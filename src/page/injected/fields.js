// Putting text into fields, for page/actions/typing.rs.
//
// A secret goes only into a document of the origin that it is meant for, and the field that took
// it is treated as a password field from then on.

/**
 * The field that `fill` last put the caret in.
 * @type {Element | null}
 */
let lastFilledField = null;
/**
 * What had the focus when the pointer was last pressed.
 * @type {Element | null}
 */
let focusBeforePress = null;

/** Listens for presses, so that the focus that one moves can be told from the focus before. */
function recordFocusBeforePress() {
  focusBeforePress = focusedElement();
}

/**
 * Whether the element is a text field or editable content.
 * @param {Element} element
 */
function takesText(element) {
  if (isTextField(element) || hasEditContext(element)) return true;
  return element instanceof HTMLElement && element.isContentEditable === true;
}

/**
 * The element that takes this control's text: itself, or the one field inside it.
 * @param {Element} element
 * @returns {Element | null}
 */
function editableFieldOf(element) {
  if (takesText(element) || isFormattedInput(element)) return element;
  if (element instanceof HTMLInputElement || !element.firstElementChild) return null;
  const fields = [...element.querySelectorAll("input, textarea, [contenteditable]")];
  return onlyItem(fields.filter((field) => takesText(field) && isRendered(field)));
}

/**
 * The field to fill after a click on the control. The click may have moved the focus to another
 * field, as a search box does that opens a search panel.
 * @param {Control} control
 * @param {Element | null} focused
 */
function fieldAfterClick(control, focused) {
  const ownField = control.element.isConnected ? editableFieldOf(control.element) : null;
  if (!focused || !takesText(focused)) return ownField;
  const focusMoved = focused !== focusBeforePress;
  return focusMoved || !ownField || flatContains(ownField, focused) ? focused : ownField;
}

/**
 * Whether the field only takes the keys for an editor, so that its value is not the editor's text.
 * @param {Element} field
 */
function hidesValue(field) {
  if (actionTarget && isCodeEditor(actionTarget)) return true;
  return field instanceof HTMLTextAreaElement && areaOf(boxOf(field)) < HIDDEN_TEXTAREA_AREA;
}

/**
 * Selects the content of the field that was just clicked. If the click led to a field outside the
 * target, that field becomes the target.
 */
function selectContent() {
  if (!actionTarget) return null;
  const focused = focusedElement();
  const field = fieldAfterClick(actionTarget, focused);
  if (!(field instanceof HTMLElement)) return null;
  if (field !== focused) field.focus();
  if (!flatContains(field, focusedElement()) && document.designMode !== "on") return null;
  if (!flatContains(actionTarget.surface, field) && field !== actionTarget.element) {
    const role = controlRoleOf(field);
    const name = listedNameOf(field, "textbox");
    actionTarget = { ...actionTarget, element: field, surface: field, role, name };
  }
  if (isReadOnly(field)) return { refusal: "readOnly" };
  lastFilledField = field;

  // An editor keeps its own selection, and must be asked with keys. So must one that types through
  // a hidden field, whose value does not tell what it holds either.
  const opaque = hidesValue(field);
  if (!opaque && isTextField(field)) field.select();
  return {
    editor: opaque || !isTextField(field),
    opaque,
    empty: !fieldValueOf(field) && !opaque,
    multiline: !(field instanceof HTMLInputElement),
    inRowOfBoxes: beginBoxEntry(field),
  };
}

/** Whether opening a list put the caret in a field, as lists do that can be searched. */
function hasSearchField() {
  const focused = focusedElement();
  if (!focused || focused === focusBeforePress) return false;
  return isTextField(focused) && !isReadOnly(focused);
}

/**
 * Sends the events that follow a person's change of a field.
 * @param {Element} element
 */
function dispatchInputAndChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * The value that a text gives an input of this type, or null if it is not of the right format.
 * @param {string} type
 * @param {string} text
 */
function parseInputValue(type, text) {
  if (type === "range") return text !== "" && Number.isFinite(Number(text)) ? text : null;
  // The browser empties a value that it cannot parse, or for a colour makes it black.
  const trial = document.createElement("input");
  trial.type = type;
  trial.value = type === "datetime-local" ? text.replace(" ", "T") : text;
  const { value } = trial;
  if (type === "color") return value === text.toLowerCase() ? value : null;
  return value !== "" || text === "" ? value : null;
}

/**
 * Sets a date, time, colour or range, whose keystrokes differ by locale.
 * @param {{ text: string }} request
 * @returns {boolean} whether the text was of the right format
 */
function setWhole({ text }) {
  const field = actionTarget && editableFieldOf(actionTarget.element);
  if (!(field instanceof HTMLInputElement)) return false;
  const value = parseInputValue(field.type, text);
  if (value === null) return false;
  field.focus();
  // The prototype's setter goes around a framework's own, so that the framework sees a change.
  const setValue = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set;
  setValue?.call(field, value);
  dispatchInputAndChange(field);
  return true;
}

/** What has the keyboard, which becomes the target; or the id of the frame that it lies in. */
function describeFocus() {
  const element = focusedElement();
  const origin = documentOrigin();
  actionTarget = null;
  if (!element || (element === document.body && !takesText(element))) {
    return { frame: null, control: null, origin };
  }
  if (isFrame(element)) return { frame: idOf(element), control: null, origin };
  const role = controlRoleOf(element) || "element";
  const name = listedNameOf(element, role);
  actionTarget = unlistedControl({ element, role, name });
  return { frame: null, control: { role, name }, origin };
}

/**
 * Where the caret is in the text field that has the focus. It gives no count, which would tell a
 * secret's length.
 */
function describeCaret() {
  const field = focusedElement();
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return null;
  const { selectionStart: start, selectionEnd: end, value } = field;
  if (start === null || !value) return null;
  if (start !== end) return start === 0 && end === value.length ? "allSelected" : "partSelected";
  if (end === value.length) return "atEnd";
  return start === 0 ? "atStart" : "inside";
}

/**
 * Inserts text at the caret, for a browser whose protocol can send only single keys.
 * @param {{ text: string }} request
 */
function insertText({ text }) {
  const field = focusedElement();
  const paragraphs = field && !isTextField(field) ? text.split("\n") : [text];
  for (const [index, paragraph] of paragraphs.entries()) {
    if (index > 0) document.execCommand("insertParagraph");
    if (paragraph) document.execCommand("insertText", false, paragraph);
  }
}

/**
 * Types a secret into this very document, or not at all. Boxes for one digit each get one each.
 * @param {{ text: string, origin: string }} request
 * @returns {Promise<boolean>} whether all of it was typed
 */
async function insertSecret({ text, origin }) {
  const firstField = focusedElement();
  const takesOneCharacter = firstField instanceof HTMLInputElement && firstField.maxLength === 1;
  const parts = beginBoxEntry(firstField) || takesOneCharacter ? [...text] : [text];
  for (const part of parts) {
    const field = focusedElement();
    if (origin !== documentOrigin() || !field || !takesText(field)) return false;
    // A field that takes a whole secret is never listed, however the page formats it.
    passwordFields.add(field);
    insertText({ text: part });
    await awaitNextBox();
  }
  return true;
}
