// One look at this document, in the form that observe/probe.rs reads.

const DOCUMENT_ID = ++lastId;
/** The last look, and the count of mutations when it was taken. @type {{ view: Box, listing: Listing, mutations: number } | null} */
let lastLook = null;
/** Elements that the browser has been asked about a closed shadow root declared in HTML. @type {WeakSet<Element>} */
const askedHosts = new WeakSet();
/** @type {Element[]} */
let suspectHosts = [];

/** @param {Element} pane */
function extentOf(pane) {
  const whole = pane === document.scrollingElement;
  const [width, height] =
    whole && document.compatMode !== "CSS1Compat"
      ? [innerWidth, innerHeight]
      : [pane.clientWidth, pane.clientHeight];
  const [spareX, spareY] = [
    Math.max(0, pane.scrollWidth - width),
    Math.max(0, pane.scrollHeight - height),
  ];
  // Right-to-left and bottom-up panes count from their far end, in negative numbers.
  const { direction, flexDirection } = getComputedStyle(pane);
  const left = direction === "rtl" ? spareX + pane.scrollLeft : pane.scrollLeft;
  const above =
    flexDirection === "column-reverse" && !whole ? spareY + pane.scrollTop : pane.scrollTop;
  const px = (/** @type {number} */ length) => (length < 2 ? 0 : Math.round(length));
  return { above: px(above), below: px(spareY - above), left: px(left), right: px(spareX - left) };
}

/** @param {Control} control */
function wireControl(control) {
  const { element, role, name, sign } = control;
  const pane =
    sign === "scroll" || (sign === "drop" && scrollsItself(element, getComputedStyle(element)).y);
  const state = pane
    ? { room: extentOf(element) }
    : isEditor(control)
      ? { codeEditor: true }
      : stateOf(element, role, name);
  const shown =
    role === "combobox" && control.surface !== element && !valueIn(element)
      ? contentOf(control.surface, { drawnOnly: true })
      : "";
  const focused = FIELD_ROLES.has(role) && element === focusedElement();
  return {
    kind: "control",
    id: idOf(element),
    role,
    name,
    state: { ...state, shown: excerptOf(shown) },
    focused,
    box: wireBox(control.box),
    points: control.points,
  };
}

/** Where the document's own text lies on top of a part that only draws. The detector would take it for drawn controls. @param {Walk} walk */
function captionsOn({ blind, drawn }) {
  const range = new Range();
  const texts = blind.length
    ? drawn.filter((node) => node instanceof Text && /\S/.test(node.data))
    : [];
  return texts.slice(0, 500).flatMap((node) => {
    range.selectNodeContents(node);
    const [box, parent] = [range.getBoundingClientRect(), parentOf(node)];
    // A see-through layer of text for screen readers hides nothing.
    const onTop =
      parent &&
      blind.some((part) => overlap(part, box)) &&
      getComputedStyle(parent).color.startsWith("rgb(") &&
      hitAt(centreOf(box)) === parent;
    return onTop ? [box] : [];
  });
}

/** @param {{ part: [number, number, number, number], runs: boolean }} request the part of this viewport that is in view, as fractions */
async function observe({ part: [left, top, right, bottom], runs: withRuns }) {
  // Observers of size and intersection run in the next frame, which the screenshot waits for anyway.
  await nextFrame();
  const view = {
    left: left * innerWidth,
    top: top * innerHeight,
    right: right * innerWidth,
    bottom: bottom * innerHeight,
  };
  const listing = document.documentElement ? listView(view) : null;
  /** @type {Line[]} */
  const lines = showsPdf() ? [{ kind: "text", text: "(a PDF: use read)" }] : (listing?.lines ?? []);
  const busy = isBusy();
  if (!busy) endAction();
  lastLook = listing && { view, listing, mutations };
  lastLines = lines.map(wordsOf);
  remember(listing?.controls ?? []);
  suspectHosts = listing?.walk.hosts.filter((host) => !askedHosts.has(host)) ?? [];
  const navigation = /** @type {PerformanceNavigationTiming | undefined} */ (
    performance.getEntriesByType("navigation")[0]
  );
  return {
    document: DOCUMENT_ID,
    url: location.href,
    title: cut(squeeze(document.title ?? ""), 200),
    status: navigation?.responseStatus ?? 0,
    size: [innerWidth, innerHeight],
    extent: document.scrollingElement && extentOf(document.scrollingElement),
    busy,
    blind: listing?.walk.blind.map(wireBox) ?? [],
    captions: listing ? captionsOn(listing.walk).map(wireBox) : [],
    runs: withRuns && listing ? noteRuns(listing.walk) : [],
    masks: listing ? revealedPasswords(listing.walk) : [],
    prose:
      listing?.walk.tokens
        .map((token) => (token.kind === "text" ? token.text : token.kind === "control" ? "" : "\n"))
        .join("")
        .slice(0, 50000) ?? "",
    suspects: suspectHosts.length > 0,
    lines: lines.map((line, at) => {
      if (line.kind === "frame") {
        const content = frameContent(line.element);
        return {
          kind: "frame",
          id: idOf(line.element),
          content: wireBox(content),
          clip: wireBox(intersect(content, line.clip)),
        };
      }
      const steady = steadyPart(lastLines[at], at, lines.length);
      return {
        ...(line.kind === "text" ? line : wireControl(line.control)),
        steady: steady === lastLines[at] ? null : steady,
      };
    }),
  };
}

/** Hands the suspects to the browser, which alone can tell whether they have a closed root. */
function takeSuspects() {
  for (const host of suspectHosts) askedHosts.add(host);
  return suspectHosts.splice(0);
}

/** @param {ShadowRoot} root */
function adoptRoot(root) {
  closedRoots.set(root.host, root);
  observer.observe(root, WATCHED);
}
