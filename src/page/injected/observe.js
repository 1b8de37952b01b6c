// One snapshot of this document, in the form that page/observe/probe.rs reads.
//
// Taking one changes nothing in the page. Boxes and points are in this document's viewport, and
// Rust carries them out of frames.

const DOCUMENT_ID = ++lastId;
const MAX_TITLE_LENGTH = 200;
const MAX_PROSE_LENGTH = 50000;
const MAX_CAPTION_NODES = 500;
const PDF_NOTE = "(a PDF: use read)";

/**
 * The last snapshot, and the count of mutations when it was taken.
 * @type {{ view: Box, listing: Listing, mutationCount: number } | null}
 */
let lastSnapshot = null;
/**
 * Elements that the browser has been asked about a closed shadow root declared in HTML.
 * @type {WeakSet<Element>}
 */
const checkedHosts = new WeakSet();
/**
 * Elements of the last snapshot that it has yet to be asked about.
 * @type {Element[]}
 */
let uncheckedHosts = [];

/**
 * Takes a snapshot.
 * @param {object} request
 * @param {[number, number, number, number]} request.part the part of this viewport that is in view:
 *   left, top, right and bottom, as fractions
 * @param {boolean} request.runs whether to send all text, for Rust to look for secrets in
 * @param {boolean} request.baseline it is only for comparing with the next one. No model sees it, so
 *   the controls stay remembered as they were shown.
 */
async function observe({ part: [left, top, right, bottom], runs: wantsTextRuns, baseline }) {
  // Resize and intersection observers run in the next frame, which the screenshot waits for anyway.
  await nextFrame();
  const view = {
    left: left * innerWidth,
    top: top * innerHeight,
    right: right * innerWidth,
    bottom: bottom * innerHeight,
  };
  const listing = document.documentElement ? listView(view) : null;
  const walk = listing?.walk;
  /** @type {Line[]} */
  const lines = isPdfDocument()
    ? [{ kind: "text", text: PDF_NOTE, recorded: PDF_NOTE, touched: false, layer: "page" }]
    : (listing?.lines ?? []);
  const busy = isBusy();
  const ownChanges = takeOwnTexts(lines);
  const events = currentPageEvents(walk?.messages ?? []);
  const pixelRegions = listing ? pixelRegionsInFront(listing) : [];
  comparedLineTexts = lines.map(lineTextOf);
  if (!baseline) {
    placeNamesakes(listing?.controls ?? []);
    if (!busy) endAction();
    lastSnapshot = listing && { view, listing, mutationCount };
    lastLineTexts = comparedLineTexts;
    rememberControls(listing?.controls ?? []);
  }
  const beyond = listing && !baseline ? textBeyondView(listing) : [];
  uncheckedHosts = walk?.possibleHosts.filter((host) => !checkedHosts.has(host)) ?? [];
  const prose = walk ? proseOf(walk) : "";
  return {
    document: DOCUMENT_ID,
    url: location.href,
    title: truncate(normalizeSpace(document.title ?? ""), MAX_TITLE_LENGTH),
    status: navigationTiming()?.responseStatus ?? 0,
    size: viewportSize(),
    scrollRoom: document.scrollingElement && scrollExtentOf(document.scrollingElement),
    busy,
    sent: requestLog("sent"),
    lingering: isLingering(),
    ownChanges,
    events,
    selection: selectedText(),
    restyled: classChangeOfTarget(),
    dialog: dialogIdOf(listing?.dialog ?? null, lines),
    beyond,
    list: walk && !baseline ? longestListOf(walk, beyond) : null,
    isPdf: isPdfDocument(),
    historyLength: history.length,
    historyEntry: globalThis.navigation?.currentEntry?.key ?? String(history.length),
    redirected: (navigationTiming()?.redirectCount ?? 0) > 0,
    drawnAreas: pixelRegions.map(toWireBox),
    textOverDrawnAreas: walk ? textOverPixelRegions(pixelRegions, walk).map(toWireBox) : [],
    runs: walk && wantsTextRuns ? collectTextRuns(walk) : [],
    masks: walk ? revealedPasswordBoxes(walk).map(toWireBox) : [],
    prose,
    wall: listing && !baseline ? wallIn(listing, prose) : null,
    hasUncheckedHosts: uncheckedHosts.length > 0,
    lines: lines.map(toWireLine),
  };
}

/**
 * A line as Rust reads it. `pattern` is its text without what ticks in it, if anything does.
 * @param {Line} line
 * @param {number} index
 * @param {Line[]} lines
 */
function toWireLine(line, index, lines) {
  if (line.kind === "frame") {
    const content = frameContentBox(line.element);
    return {
      kind: "frame",
      layer: line.layer,
      id: idOf(line.element),
      content: toWireBox(content),
      clip: toWireBox(intersect(content, line.clip)),
    };
  }
  const text = lineTextOf(line);
  const stableText = withoutTicks(text, index, lines.length);
  const item = line.kind === "text" ? line : toWireControl(line.control);
  const recorded = item.recorded === text ? null : item.recorded;
  return { ...item, layer: line.layer, recorded, pattern: stableText === text ? null : stableText };
}

/**
 * A control as Rust reads it.
 * @param {Control} control
 */
function toWireControl(control) {
  const { element, role, name } = control;
  const shown = excerptOf(displayedChoiceOf(control));
  const state = { ...listedStateOf(control), shown, hover: control.hover };
  const isPlainlyNamed = !element.firstElementChild && name === element.textContent;
  const focused = FIELD_ROLES.has(role) && element === focusedElement();
  return {
    kind: "control",
    id: idOf(element),
    role,
    name,
    recorded: isPlainlyNamed ? name : asRecorded(control).name,
    place: control.place,
    signature: signatureOf(control),
    touched: control.touched ?? false,
    state,
    focused,
    box: toWireBox(control.box),
    points: control.points,
  };
}

/**
 * The state to list for a control. A pane has only its room to scroll, and a code editor's text
 * area does not hold its text.
 * @param {Control} control
 */
function listedStateOf(control) {
  const { element, role, name, evidence } = control;
  const scrolls =
    evidence === "scroll" ||
    (evidence === "drop" && scrollableAxes(element, getComputedStyle(element)).y);
  if (scrolls) return { room: scrollExtentOf(element) };
  if (isCodeEditor(control)) return { codeEditor: true };
  return controlStateOf(element, role, name);
}

/**
 * What a select widget displays around its empty input, or "".
 * @param {Control} control
 */
function displayedChoiceOf({ element, surface, role }) {
  if (role !== "combobox" || surface === element || fieldValueOf(element)) return "";
  return contentTextOf(surface, { ignoreAria: true });
}

/**
 * The text in view as it runs, through the controls in it.
 * @param {Walk} walk
 */
function proseOf(walk) {
  const parts = walk.tokens.map((token) => {
    if (token.kind === "text") return asItLooks(token.text, token.look);
    if (token.kind !== "control") return "\n";
    const { element } = token.control;
    if (!(element instanceof HTMLInputElement)) return "";
    const isButton = /^(submit|button|reset)$/.test(element.type);
    return `\n${isButton ? element.value : element.placeholder}\n`;
  });
  return parts.join("").slice(0, MAX_PROSE_LENGTH);
}

/**
 * Where controls may be drawn that have no elements, and that no dialog covers.
 * @param {Listing} listing
 */
function pixelRegionsInFront({ walk, dialog }) {
  const inFront = walk.pixelRegions.filter(
    ({ element, box }) => layerOf(dialog, element, box) !== "behind",
  );
  return inFront.map(({ box }) => box);
}

/**
 * Where the document's own text lies on top of a canvas or the like. The vision detector would take
 * it for drawn controls.
 * @param {Box[]} pixelRegions
 * @param {Walk} walk
 * @returns {Box[]}
 */
function textOverPixelRegions(pixelRegions, { nodesInView }) {
  if (!pixelRegions.length) return [];
  const textNodes = nodesInView.filter((node) => node instanceof Text && !isBlank(node.data));
  const range = new Range();
  const boxes = [];
  for (const node of textNodes.slice(0, MAX_CAPTION_NODES)) {
    range.selectNodeContents(node);
    const box = range.getBoundingClientRect();
    const parent = parentOf(node);
    if (!parent || !pixelRegions.some((region) => overlaps(region, box))) continue;
    // A see-through layer of text for screen readers hides nothing.
    if (!isOpaqueColour(getComputedStyle(parent).color)) continue;
    if (hitTest(centreOf(box)) === parent) boxes.push(box);
  }
  return boxes;
}

/** Hands possible hosts to the browser, which alone can tell whether they have a closed root. */
function takeUncheckedHosts() {
  for (const host of uncheckedHosts) checkedHosts.add(host);
  return uncheckedHosts.splice(0);
}

/**
 * Takes a closed shadow root that the browser found into the flat tree.
 * @param {ShadowRoot} root
 */
function adoptRoot(root) {
  closedRoots.set(root.host, root);
  watchShadowRoot(root);
}
