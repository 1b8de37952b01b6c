// The whole text of a field or an editor, and replacing a part of it, for page/actions/edit.rs.
//
// A code editor draws only its lines in view, and its API is out of an isolated world's reach. So it
// is asked as a person would: select all, then copy or paste. The system's clipboard is not touched.

const CODE_EDITOR_SELECTOR = ".monaco-editor, .cm-editor, .CodeMirror, .ace_editor";
const EDITOR_INPUT_SELECTOR = ".cm-content, .native-edit-context, textarea:not([aria-hidden=true])";
const MAX_EDITORS_READ = 5;
const KEY_CODES = { a: 65, ArrowLeft: 37 };

/**
 * Sends a key to a code editor.
 * @param {Element} input
 * @param {keyof typeof KEY_CODES} key "a" is pressed with the key that makes it select all
 * @returns {boolean} whether the editor took it
 */
function pressInEditor(input, key) {
  const command = /^Mac/.test(navigator.platform) ? "metaKey" : "ctrlKey";
  const init = {
    key,
    code: key === "a" ? "KeyA" : key,
    keyCode: KEY_CODES[key],
    which: KEY_CODES[key],
    [command]: key === "a",
    bubbles: true,
    cancelable: true,
    composed: true,
  };
  const wasTaken = !input.dispatchEvent(new KeyboardEvent("keydown", init));
  input.dispatchEvent(new KeyboardEvent("keyup", init));
  return wasTaken;
}

/**
 * Sends a clipboard event, and returns the text that it holds afterwards.
 * @param {Element} input
 * @param {"copy" | "paste"} type
 * @param {string} text
 */
function sendClipboardEvent(input, type, text = "") {
  const init = { bubbles: true, cancelable: true, composed: true };
  const event = new ClipboardEvent(type, { ...init, clipboardData: new DataTransfer() });
  // Firefox gives the event a transfer of its own.
  if (text) event.clipboardData?.setData("text/plain", text);
  input.dispatchEvent(event);
  return event.clipboardData?.getData("text/plain") ?? "";
}

/**
 * Selects all that a code editor holds, and returns it. Null if the editor does not answer.
 * @param {Element} editor
 */
async function selectAllIn(editor) {
  const input = editor.querySelector(EDITOR_INPUT_SELECTOR);
  if (!(input instanceof HTMLElement)) return null;
  input.focus({ preventScroll: true });
  await nextFrame();
  if (!pressInEditor(input, "a")) return null;
  await nextFrame();
  const copied = sendClipboardEvent(input, "copy");
  // CodeMirror 5 puts the text into its text area, for the browser to copy.
  const viaTextArea = editor.matches(".CodeMirror") && input instanceof HTMLTextAreaElement;
  return { input, text: (viaTextArea ? input.value : copied).replace(/\r\n?/g, "\n") };
}

/**
 * All that a code editor holds. Its caret is at the start afterwards.
 * @param {Element} editor
 */
async function codeEditorTextOf(editor) {
  const selected = await selectAllIn(editor);
  if (selected) pressInEditor(selected.input, "ArrowLeft");
  return selected?.text ?? null;
}

/** The code editors in view that may hold more than they draw. */
function longCodeEditors() {
  const lines = ".view-line, .cm-line, .CodeMirror-line, .ace_line";
  const editors = queryAllDeep(CODE_EDITOR_SELECTOR).filter((editor) => {
    if (!isRendered(editor) || editor.parentElement?.closest(CODE_EDITOR_SELECTOR)) return false;
    if (editor.matches(".cm-editor")) return !!editor.querySelector(".cm-gap") || isTall(editor);
    const drawn = [...editor.querySelectorAll(lines)].map((line) => heightOf(boxOf(line)));
    const isFull = drawn.reduce((sum, height) => sum + height, 0) > heightOf(boxOf(editor)) * 0.9;
    return isFull || !/^\D*1(\D|2|$)/.test(editor.textContent);
  });
  return editors.slice(0, MAX_EDITORS_READ);
}

/** @type {(editor: Element) => boolean} */
const isTall = (editor) => (editor.querySelector(".cm-scroller")?.scrollHeight ?? 0) > innerHeight;

/** Gathers the whole text of each long code editor into `sweptTexts`. */
async function readCodeEditors() {
  const focused = focusedElement();
  for (const editor of longCodeEditors()) {
    const text = await codeEditorTextOf(editor);
    const unread = "(a code editor: only its lines in view could be read)";
    sweptTexts.set(editor, text === null ? `${textOf(editor)}\n${unread}` : text);
  }
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

/**
 * The first line of a text area or a long code editor that holds a text, or null.
 * @param {{ text: string }} request
 */
async function findInEditors({ text }) {
  const wanted = foldText(text);
  const areas = queryAllDeep("textarea").filter(
    (area) => isRendered(area) && !area.closest(CODE_EDITOR_SELECTOR),
  );
  for (const editor of [...areas, ...longCodeEditors()]) {
    const content = areas.includes(editor) ? textOf(editor) : await codeEditorTextOf(editor);
    const lines = content?.split("\n") ?? [];
    const index = lines.findIndex((line) => foldText(line).includes(wanted));
    if (index < 0) continue;
    const passage = lines.slice(Math.max(0, index - 2), index + 6).join("\n");
    return { line: index + 1, passage: truncate(passage, MAX_MESSAGE_LENGTH * 2) };
  }
  return null;
}

/** The field that `edit` works on, and the code editor that it belongs to. */
function editedField() {
  const field = actionTarget && fieldAfterClick(actionTarget, focusedElement());
  return { field, editor: (field ?? actionTarget?.element)?.closest(CODE_EDITOR_SELECTOR) };
}

/**
 * All the text of the control that was just clicked.
 * @returns {Promise<{ text: string, kind: "plain" | "rich" | "code" } | Refusal>}
 */
async function readEdited() {
  const { field, editor } = editedField();
  const code = editor ? await codeEditorTextOf(editor) : null;
  if (code !== null) return { text: code.toWellFormed(), kind: "code" };
  if (!field || !takesText(field)) return { refusal: "notEditable" };
  if (isPassword(field)) return { refusal: "holdsSecret" };
  if (isReadOnly(field)) return { refusal: "readOnly" };
  if (hidesValue(field) || hasEditContext(field)) return { refusal: "textOutOfReach" };
  if (isTextField(field)) return { text: field.value.toWellFormed(), kind: "plain" };
  return { text: flattenEditable(field).text.toWellFormed(), kind: "rich" };
}

/**
 * Selects a part of the text that `readEdited` gave, and scrolls to it.
 * @param {{ start: number, end: number }} request
 */
async function selectEdited({ start, end }) {
  const { field } = editedField();
  if (!(field instanceof HTMLElement)) return;
  field.focus({ preventScroll: true });
  if (isTextField(field)) {
    // An address or a number has no selection of its own, and is walked through.
    if (field.selectionStart === null) selectByCharacters(field, start, end);
    else field.setSelectionRange(start, end);
  } else {
    const flat = flattenEditable(field);
    const to = positionIn(flat, end, "end");
    const from = start === end ? to : positionIn(flat, start, "start");
    if (from && to) getSelection()?.setBaseAndExtent(...from, ...to);
    from?.[0].parentElement?.scrollIntoView({ block: "nearest", behavior: "instant" });
  }
  // An editor takes the selection over when it is told of it, which is in a later task.
  await nextFrame();
  await nextFrame();
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {number} start
 * @param {number} end
 */
function selectByCharacters(field, start, end) {
  field.select();
  const selection = getSelection();
  selection?.modify("move", "backward", "lineboundary");
  for (let at = 0; at < end; at++) {
    selection?.modify(at < start ? "move" : "extend", "forward", "character");
  }
}

/**
 * Replaces all that the code editor holds. A paste, unlike typing, closes no brackets and indents
 * no lines.
 * @param {{ text: string }} request
 */
async function pasteEdited({ text }) {
  const { editor } = editedField();
  const selected = editor && (await selectAllIn(editor));
  if (selected && text) sendClipboardEvent(selected.input, "paste", text);
}
