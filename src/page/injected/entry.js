// What the Rust side may call. Arguments and results travel as JSON text, never as code.

/** Listens before the page can, and again before each action, since document.open() drops listeners. */
function attend() {
  for (const [type, listener] of Object.entries(FROM_TRACKER)) addEventListener(type, listener);
  for (const type of POINTER_EVENTS) addEventListener(type, guardPointer, true);
  addEventListener("pointerdown", noteFocus, true);
  for (const type of ["dragstart", "dragover", "drop"])
    addEventListener(type, noteNativeDrag, true);
  addEventListener("scroll", noteScroll, { capture: true, passive: true });
}
attend();
new MutationObserver(attend).observe(document, { childList: true });

/** @type {Record<string, (request: any) => unknown>} */
const METHODS = {
  observe,
  begin,
  settle,
  aim,
  throughFrame,
  readBack,
  selectContent,
  setWhole,
  describeFocus,
  describeCaret,
  chooseNative,
  prepareList,
  findOption,
  hasSearchField,
  scrollPane,
  findText,
  nextChange,
  nextFrame,
  insertText,
  takePiece,
  giveFile,
  insertSecret,
  boxesOfRuns,
  readStorage,
  writeStorage,
  finishDrag,
  showFrame,
  survey,
  pin,
  readDocument,
  fetchFile,
  takeHeld,
  findStructures,
  countRows,
  harvest,
  scrollRows,
  findPager,
  mainVideo,
  borrowVideo,
  videoFrame,
  videoSound,
  returnVideo,
  describeControl,
  describeFrame,
  listCandidates,
  listMatches,
  inspect,
  useStorage,
};
const { parse: fromJson, stringify: toJson } = JSON;

Object.defineProperty(globalThis, "__browseUrl", {
  value: {
    /** @param {string} method @param {string} request */
    call: async (method, request) => toJson((await METHODS[method](fromJson(request))) ?? null),
    elementOf,
    takeSuspects,
    adoptRoot,
  },
});
