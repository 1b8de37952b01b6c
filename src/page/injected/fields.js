// Helpers of `fill` and `type`.

/** The field that `fill` last put the caret in. @type {Element | null} */
let typedInto = null;

/** @param {Element} element */
const takesText = (element) =>
  isTextField(element) || (element instanceof HTMLElement && element.isContentEditable === true);

/** The element that takes this control's text: itself, or the one field inside it. @param {Element} element @returns {Element | null} */
function fieldOf(element) {
  if (takesText(element) || (element instanceof HTMLInputElement && element.type in VALUE_FORMS))
    return element;
  if (element instanceof HTMLInputElement || !element.firstElementChild) return null;
  return only(
    [...element.querySelectorAll("input, textarea, [contenteditable]")].filter(
      (inner) => takesText(inner) && isDrawn(inner),
    ),
  );
}

/**
 * Selects the content of the field that was just clicked. The click may have moved the focus to
 * another field, as a search box does that opens a search panel; then that one becomes the target.
 */
function selectContent() {
  if (!target) return null;
  const focused = focusedElement();
  const own = target.element.isConnected ? fieldOf(target.element) : null;
  const field =
    focused && takesText(focused) && (focused !== focusBefore || !own || holds(own, focused))
      ? focused
      : own;
  if (!(field instanceof HTMLElement)) return null;
  if (field !== focused) field.focus();
  if (!holds(field, focusedElement()) && document.designMode !== "on") return null;
  if (!holds(target.surface, field) && field !== target.element) {
    target = {
      ...target,
      element: field,
      surface: field,
      role: controlRole(field),
      name: nameOf(field, "textbox"),
    };
  }
  typedInto = field;
  // An editor keeps its own selection, and must be asked with keys. So must one that types through a hidden field.
  const opaque =
    isEditor(target) || (field instanceof HTMLTextAreaElement && areaOf(boxOf(field)) < 400);
  if (!opaque && isTextField(field)) field.select();
  const editor = opaque || !isTextField(field);
  return {
    editor,
    opaque,
    empty: !valueIn(field) && !opaque,
    multiline: !(field instanceof HTMLInputElement),
  };
}

/** Whether opening a list put the caret in a field, as lists do that can be searched. */
function hasSearchField() {
  const focused = focusedElement();
  return !!focused && isTextField(focused) && !isReadOnly(focused) && focused !== focusBefore;
}

/** @type {Element | null} */
let focusBefore = null;

function noteFocus() {
  focusBefore = focusedElement();
}

/** @param {Element} element */
function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Sets a date, time, colour or range, whose keystrokes differ by locale. @param {{ text: string }} request @returns {boolean} whether the text was of the right form */
function setWhole({ text }) {
  const field = target && fieldOf(target.element);
  if (!(field instanceof HTMLInputElement)) return false;
  const trial = document.createElement("input");
  trial.type = field.type;
  trial.value = field.type === "datetime-local" ? text.replace(" ", "T") : text;
  const fits =
    field.type === "range"
      ? text !== "" && Number.isFinite(Number(text))
      : field.type === "color"
        ? trial.value === text.toLowerCase()
        : trial.value !== "" || text === "";
  if (!fits) return false;
  field.focus();
  // The prototype's setter goes around a framework's own, so that the framework sees a change.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set?.call(
    field,
    field.type === "range" ? text : trial.value,
  );
  announceChange(field);
  return true;
}

/** What has the keyboard, which becomes the target; a frame's number if it lies in there. */
function describeFocus() {
  const element = focusedElement();
  target = null;
  if (!element || (element === document.body && !takesText(element)))
    return { frame: null, control: null, origin: ownOrigin() };
  if (isFrame(element)) return { frame: idOf(element), control: null, origin: ownOrigin() };
  const role = controlRole(element) || "element";
  const view = viewportBox();
  target = {
    element,
    surface: element,
    role,
    sign: "markup",
    clip: view,
    box: view,
    outer: null,
    pointer: false,
    name: nameOf(element, role),
    points: [],
  };
  return { frame: null, control: { role, name: target.name }, origin: ownOrigin() };
}

/** Where the caret is in the text field that has the focus. It gives no count, which would tell a secret's length. */
function describeCaret() {
  const field = focusedElement();
  if (
    !(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) ||
    field.selectionStart === null ||
    !field.value
  )
    return null;
  const { selectionStart: start, selectionEnd: end, value } = field;
  if (start !== end) return start === 0 && end === value.length ? "allSelected" : "partSelected";
  return end === value.length ? "atEnd" : start === 0 ? "atStart" : "inside";
}

/** Text for a browser whose protocol can send only single keys. @param {{ text: string }} request */
function insertText({ text }) {
  const field = focusedElement();
  const lines = field && !isTextField(field) ? text.split("\n") : [text];
  lines.forEach((line, at) => {
    if (at > 0) document.execCommand("insertParagraph");
    if (line) document.execCommand("insertText", false, line);
  });
}

/** Types into this very document, or not at all. Boxes for one digit each get one each. @param {{ text: string, origin: string }} request */
async function insertSecret({ text, origin }) {
  const first = focusedElement();
  for (const piece of first instanceof HTMLInputElement && first.maxLength === 1
    ? [...text]
    : [text]) {
    const field = focusedElement();
    if (origin !== ownOrigin() || !field || !takesText(field)) return false;
    // A field that takes a whole secret is never listed, however the page formats it.
    passwordFields.add(field);
    insertText({ text: piece });
    await nextFrame();
  }
  return true;
}

/** The content of a file on its way to an input. @type {Uint8Array<ArrayBuffer>[]} */
let pieces = [];

/** @param {{ first: boolean, base64: string }} request */
function takePiece({ first, base64 }) {
  if (first) pieces = [];
  pieces.push(bytesOf(base64));
}

/** @param {{ id: number, name: string, type: string }} request */
function giveFile({ id, name, type }) {
  const [input, transfer] = [/** @type {HTMLInputElement} */ (elementOf(id)), new DataTransfer()];
  transfer.items.add(new File(pieces.splice(0), name, { type }));
  input.files = transfer.files;
  announceChange(input);
}
