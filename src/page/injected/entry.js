// What Rust may call, and the probe's listeners. This file comes last, since it runs at load time.
//
// Arguments and results travel as JSON text, never as code. Rust names the keys of `METHODS` and
// the members of `__browseUrl` in strings, so no compiler checks a change to them.

/**
 * Listens before the page can. It is called again whenever the root element changes, and before
 * each action, since `document.open()` drops listeners.
 */
function installListeners() {
  for (const [type, handler] of Object.entries(TRACKER_EVENT_HANDLERS)) {
    addEventListener(type, handler);
  }
  for (const type of GUARDED_EVENTS) addEventListener(type, interceptPointerEvent, true);
  addEventListener("pointerdown", recordFocusBeforePress, true);
  for (const type of RECORDED_PRESS_EVENTS) addEventListener(type, recordPress, true);
  for (const type of RECORDED_DRAG_EVENTS) addEventListener(type, recordNativeDrag, true);
  for (const type of SIMULATED_EVENTS) addEventListener(type, recordSimulatedEvent, true);
  addEventListener("scroll", recordScroll, { capture: true, passive: true });
}

installListeners();
new MutationObserver(installListeners).observe(document, { childList: true });

/** @type {Record<string, (request: any) => unknown>} */
const METHODS = {
  // Snapshots
  observe,
  boxesOfRuns,
  // Waiting and actionability
  ping: () => true,
  begin,
  settle,
  linger,
  nextChange,
  nextFrame,
  aim,
  throughFrame,
  readBack,
  refocus,
  // Fields
  selectContent,
  setWhole,
  describeFocus,
  originOfDocument: () => self.origin,
  concealTyped,
  describeCaret,
  insertText,
  insertSecret,
  awaitNextBox,
  describeTooltip,
  // Editing
  readEdited,
  selectEdited,
  pasteEdited,
  // Uploads
  beginUpload,
  appendUploadChunk,
  endUploadedFile,
  giveFiles,
  awaitFiles,
  // Lists of options
  chooseNative,
  findSuggestion,
  prepareList,
  findOption,
  hasSearchField,
  // Scrolling and dragging
  scrollPane,
  findText,
  seekUndrawnText,
  showsVirtualPane,
  findInEditors,
  showFrame,
  finishDrag,
  // Storage
  readStorage,
  writeStorage,
  useStorage,
  // Reading
  callAndListFrames,
  readDocument,
  fetchFile,
  takeHeld,
  // Extracting rows
  findStructures,
  describeRecord,
  readRecord,
  countRows,
  harvest,
  scrollRows,
  findPager,
  loadingTrouble,
  // Video
  mainVideo,
  borrowVideo,
  videoFrame,
  videoSound,
  returnVideo,
  // Code
  queryElements,
  readProperty,
  textsToMask,
  maskRuns,
  listResponses: () => requestLog("responses"),
  // Locators
  describeControl,
  describeFrame,
  listCandidates,
  listMatches,
  pin,
  inspect,
  // Replays
  anchorAt,
  pointOfAnchor,
  findObstacle,
  looksSignedOut,
};

// Where there is no isolated world, the page may replace these later.
const { parse: parseJson, stringify: stringifyJson } = JSON;

/**
 * Calls one of `METHODS`.
 * @param {string} method
 * @param {string} request in JSON
 * @returns {Promise<string>} the reply in JSON
 */
async function callMethod(method, request) {
  forgetVeils();
  forgetGrids();
  const reply = await METHODS[method](parseJson(request));
  return stringifyJson(reply ?? null);
}

Object.defineProperty(globalThis, "__browseUrl", {
  value: { call: callMethod, elementOf, takeSuspects: takeUncheckedHosts, adoptRoot },
});
