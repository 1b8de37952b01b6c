// Finding the control that shows a list's further rows, for page/actions/extract.rs.
//
// A control inside one of the rows is never taken for it. Unless the model named one, nearness to
// the list counts for more than wording.

/** @typedef {{ element: Element, confidence: number, distance: number }} PagerCandidate */

/**
 * A pattern for a whole text that is one of these, in any case.
 * @param {RegExp[]} patterns
 */
function wholeTextPattern(patterns) {
  const alternatives = patterns.map(({ source }) => source).join("|");
  return new RegExp(`^(${alternatives})$`, "iu");
}

const NEXT_WORDS = [
  "next|older|weiter|nächste|vor|suivante?|siguiente|próxim[ao]|seguinte|successiv[ao]|avanti",
  "volgende|nästa|næste|neste|następna|dalej|další|далее|следующая",
  "下一页|下一頁|次へ|次のページ|다음",
].join("|");
const NEXT_OBJECTS = String.raw`page|posts|entries|results|seite|página|pagina|\d+( \p{L}+)?`;
const NEXT_PAGE_LABEL = wholeTextPattern([
  new RegExp(`(go to )?(the )?(${NEXT_WORDS})( (${NEXT_OBJECTS}))?`, "u"),
  /page suivante|página siguiente|pagina successiva/u,
]);
const LOAD_MORE_LABEL = wholeTextPattern([
  /(load|show|view|see|display) (\d+ )?(more|next|older)( [\p{L}\d]+){0,3}/u,
  /more( results| items)?/u,
  /(mehr|weitere)( \p{L}+)? (laden|anzeigen)/u,
  /(voir|afficher|charger) plus.*/u,
  /(ver|cargar|mostrar|carregar) (más|mais).*/u,
  /加载更多|もっと見る|더 ?보기/u,
]);
const PAGER_SELECTOR =
  "a[href], button, input[type=button], input[type=submit], [role=button], [role=link], " +
  "[onclick], [class*=next i], [class*=more i]";
const CURRENT_PAGE_SELECTOR =
  "[aria-current], .active, .current, .selected, nav b, nav strong, " +
  "[class*=pag] > :is(b, strong, span)";
/** How surely each kind of control leads to further rows. */
const PAGER_CONFIDENCE = {
  named: 6,
  relNext: 5,
  wording: 4,
  arrow: 3,
  nextNumber: 2,
  doubleArrow: 1,
  none: 0,
};
/** An element with more children is a part of the page, not a button. */
const MAX_PAGER_CHILDREN = 8;
/** A manual's "next" in its header, more levels away than this, leads to another chapter. */
const MAX_NEAR_PAGER_DISTANCE = 4;

/**
 * How surely this control leads to further rows.
 * @param {Element} element
 * @param {string} wantedName in lower case; "" if the model named no control
 * @param {string | null} nextNumber the number of the next page
 */
function pagerConfidenceOf(element, wantedName, nextNumber) {
  const text = normalizeSpace(textOf(element));
  const names = [
    text,
    element.ariaLabel ?? "",
    attributeOf(element, "title") ?? "",
    element instanceof HTMLInputElement ? element.value : "",
  ];
  if (wantedName && names.some((name) => name.toLowerCase() === wantedName)) {
    return PAGER_CONFIDENCE.named;
  }
  if (/\bnext\b/.test(attributeOf(element, "rel") ?? "")) return PAGER_CONFIDENCE.relNext;
  if (names.map(wordsOnly).some(isPagerLabel)) return PAGER_CONFIDENCE.wording;
  if (/^[›>→▶❯⟩]$/.test(text)) return PAGER_CONFIDENCE.arrow;
  if (!wordsOnly(text)) {
    const classes = `${attributeOf(element, "class")} ${element.parentElement?.className}`;
    if (/next/i.test(classes)) return PAGER_CONFIDENCE.arrow;
  }
  if (text === nextNumber) return PAGER_CONFIDENCE.nextNumber;
  if (text === "»" && !/last/i.test(names.join())) return PAGER_CONFIDENCE.doubleArrow;
  return PAGER_CONFIDENCE.none;
}

/**
 * A name without its symbols, and without what it has in brackets.
 * @param {string} name
 */
const wordsOnly = (name) => normalizeSpace(name.replace(/\(.*\)|[^\p{L}\p{N} ]/gu, " "));

/** @type {(words: string) => boolean} */
const isPagerLabel = (words) => NEXT_PAGE_LABEL.test(words) || LOAD_MORE_LABEL.test(words);

/** The number after the one that the page marks as current, if it marks one. */
function nextPageNumber() {
  const current = queryAllDeep(CURRENT_PAGE_SELECTOR)
    .map((element) => normalizeSpace(element.textContent ?? ""))
    .find((text) => /^\d+$/.test(text));
  return current ? String(Number(current) + 1) : null;
}

/**
 * The rendered controls that may lead to further rows. The distance of each is how many levels
 * above the last row the ancestor is that they share.
 * @param {string} wantedName
 */
function pagerCandidates(wantedName) {
  const rows = new Set(harvestedRows.map(({ element }) => element));
  const lastRow = harvestedRows[harvestedRows.length - 1]?.element ?? null;
  const listAncestors = [...inclusiveAncestors(lastRow)];
  const nextNumber = nextPageNumber();
  /** @type {PagerCandidate[]} */
  const candidates = [];
  for (const element of queryAllDeep(PAGER_SELECTOR)) {
    const isSmall = element.childElementCount <= MAX_PAGER_CHILDREN;
    if (!isSmall || flatClosest(element, (ancestor) => rows.has(ancestor))) continue;
    const confidence = pagerConfidenceOf(element, wantedName, nextNumber);
    if (confidence === PAGER_CONFIDENCE.none) continue;
    const wrapsControl = !controlRoleOf(element) && element.querySelector("a, button, input");
    if (wrapsControl || !isRendered(element)) continue;
    const distance = listAncestors.findIndex((ancestor) => flatContains(ancestor, element));
    candidates.push({ element, confidence, distance });
  }
  return candidates;
}

/** @type {(candidate: PagerCandidate) => boolean} */
const wasNamed = ({ confidence }) => confidence === PAGER_CONFIDENCE.named;

/**
 * Sorts the one that the model named first, then the nearest, then the surest.
 * @param {PagerCandidate} a
 * @param {PagerCandidate} b
 */
function comparePagers(a, b) {
  if (wasNamed(a) !== wasNamed(b)) return wasNamed(a) ? -1 : 1;
  if (a.distance !== b.distance) return a.distance - b.distance;
  return b.confidence - a.confidence;
}

/**
 * Whether the element is disabled, or styled to be.
 * @param {Element} element
 */
function looksDisabled(element) {
  if (isDisabled(element) || element.closest(".disabled")) return true;
  return getComputedStyle(element).pointerEvents === "none";
}

/**
 * The control that shows further rows. Null if there is none, or the best one is disabled.
 * @param {{ next: string }} request its name, if the model gave one
 */
function findPager({ next }) {
  const [best] = pagerCandidates(next.trim().toLowerCase()).sort(comparePagers);
  if (!best || looksDisabled(best.element)) return null;
  const near = wasNamed(best) || best.distance <= MAX_NEAR_PAGER_DISTANCE;
  return { id: idOf(best.element), near };
}

const ERROR_WORDS =
  /\b(error|failed|went wrong|try again|too many|rate limit|could ?n[o'’]t load|unable to load)\b|fehler|erreur/i;
const MAX_ERROR_LENGTH = 200;
/** How many levels above the rows an error about them may stand. */
const MAX_ERROR_DISTANCE = 3;

/** An error that the page shows in an alert or just after its rows, or "". */
function errorAfterRows() {
  const lastRow = harvestedRows[harvestedRows.length - 1]?.element ?? null;
  const rows = new Set(harvestedRows.map(({ element }) => element));
  const ancestors = [...inclusiveAncestors(lastRow)].slice(0, MAX_ERROR_DISTANCE);
  const following = ancestors.flatMap((ancestor) => {
    const next = ancestor.nextElementSibling;
    return [next, next?.nextElementSibling];
  });
  for (const element of [...queryAllDeep("[role=alert]"), ...following]) {
    if (!(element instanceof HTMLElement) || rows.has(element) || !isRendered(element)) continue;
    const text = normalizeSpace(element.innerText);
    if (text.length <= MAX_ERROR_LENGTH && ERROR_WORDS.test(text)) return text;
  }
  return "";
}

/** What could show that a list has stopped because the site failed, and not because it is over. */
function loadingTrouble() {
  return { origin: location.origin, requests: requestLog("requests"), error: errorAfterRows() };
}
