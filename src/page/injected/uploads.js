// File inputs, for page/actions/upload.rs, and giving one its files in a browser that cannot read
// them itself.

const FOLDER_WAIT_MS = 5000;

/**
 * The content of a file on its way to an input.
 * @type {Uint8Array<ArrayBuffer>[]}
 */
let uploadChunks = [];
/** @type {File[]} */
let uploadedFiles = [];

/**
 * What an upload needs to know of its input. Null for any other element.
 * @param {Element | null} input
 * @param {boolean} isItsOwnSurface
 */
function describeFileInput(input, isItsOwnSurface) {
  if (!isFileInput(input)) return null;
  const isSeen = isItsOwnSurface && getComputedStyle(input).opacity !== "0";
  return {
    id: idOf(input),
    multiple: input.multiple,
    folder: input.webkitdirectory,
    // Behind a button of the page's own, it is the page that keeps the list.
    listedFiles: isSeen ? (input.files?.length ?? 0) : 0,
  };
}

/**
 * Receives the next chunk of a file.
 * @param {{ base64: string }} request
 */
function appendUploadChunk({ base64 }) {
  uploadChunks.push(decodeBase64(base64));
}

/** Drops what an upload that was cut short has left. */
function beginUpload() {
  uploadChunks = [];
  uploadedFiles = [];
}

/**
 * Makes a file of the chunks so far.
 * @param {{ name: string, type: string }} request
 */
function endUploadedFile({ name, type }) {
  uploadedFiles.push(new File(uploadChunks.splice(0), name, { type }));
}

/**
 * Puts the files that were received into a file input.
 * @param {{ id: number }} request
 */
function giveFiles({ id }) {
  const input = /** @type {HTMLInputElement} */ (elementOf(id));
  const transfer = new DataTransfer();
  for (const file of uploadedFiles.splice(0)) transfer.items.add(file);
  input.files = transfer.files;
  dispatchInputAndChange(input);
}

/**
 * Waits until the browser has listed the folder that an input was given.
 * @param {{ id: number }} request
 */
async function awaitFiles({ id }) {
  const input = elementOf(id);
  if (!isFileInput(input) || input.files?.length) return;
  const changed = new Promise((resolve) => input.addEventListener("change", resolve));
  await Promise.race([changed, sleep(FOLDER_WAIT_MS)]);
}
