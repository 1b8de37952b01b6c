// Finding an option in whatever a widget renders as a list, for page/actions/choose.rs.
//
// A partial match counts only if it is the only one. When nothing matches, the reply lists what
// there is to choose from.

const OPTION_SELECTOR = [
  "option",
  "menuitem",
  "menuitemradio",
  "menuitemcheckbox",
  "treeitem",
  "radio",
]
  .map((role) => `[role=${role}]`)
  .join(", ");
const MAX_LISTED_CHOICES = 40;
const MAX_CHOICE_LENGTH = 60;
const OPTIONS_WAIT_MS = 800;
/** The same for a list that is known to be on its way. */
const OPENING_LIST_WAIT_MS = 5000;
const OPTIONS_POLL_MS = 50;
/** A list is taken to be virtual if its rendered options fill less of its height than this. */
const VIRTUAL_LIST_SHARE = 0.7;
const VIRTUAL_LIST_SEARCH_MS = 20000;
/** The same for a list with a search field, where typing the option is the next thing tried. */
const SEARCHABLE_LIST_SEARCH_MS = 5000;
/** The list of a control at the foot of the viewport begins within this much below it. */
const LIST_BELOW_VIEW_PX = 200;
const MIN_LIST_SCROLL_PX = 20;

/**
 * The control whose list is being opened, and the elements with text that were in view before.
 * @type {{ owner: Element, shownBefore: Set<Element> } | null}
 */
let listOpening = null;

/**
 * The item with the wanted label, else the first whose label differs only in case. With `partial`,
 * else the only one whose label starts with the text, or else the only one that contains it.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} labelOf
 * @param {string} wanted
 * @param {{ partial?: boolean }} options
 * @returns {T | null}
 */
function matchByLabel(items, labelOf, wanted, { partial = false } = {}) {
  const text = normalizeSpace(wanted);
  const lowerText = text.toLowerCase();
  const labels = items.map(labelOf);
  /** @type {(test: (lowerLabel: string) => boolean) => T[]} */
  const itemsWhere = (test) => items.filter((_, index) => test(labels[index].toLowerCase()));

  const exactIndex = labels.indexOf(text);
  if (exactIndex >= 0) return items[exactIndex];
  const [sameButForCase] = itemsWhere((label) => label === lowerText);
  if (sameButForCase) return sameButForCase;
  if (!partial || !lowerText) return null;
  return (
    onlyItem(itemsWhere((label) => label.startsWith(lowerText))) ??
    onlyItem(itemsWhere((label) => label.includes(lowerText)))
  );
}

/**
 * The reply for an option that is not among these.
 * @param {string[]} labels
 */
function listChoices(labels) {
  const listed = labels.slice(0, MAX_LISTED_CHOICES);
  const choices = listed.map((label) => truncate(label, MAX_CHOICE_LENGTH));
  return { choices, total: labels.length };
}

/** The elements that show text, in view and just below it. */
function elementsWithText() {
  /** @type {Set<Element>} */
  const elements = new Set();
  const view = { ...viewportBox(), bottom: innerHeight + LIST_BELOW_VIEW_PX };
  for (const token of walkView(view).tokens) {
    if (token.kind === "text" && !isBlank(token.text)) elements.add(token.element);
  }
  return elements;
}

/**
 * The rendered elements in a list that have an option's role.
 * @param {Element} list
 */
function ariaOptionsIn(list) {
  const options = matchingDescendants(list, OPTION_SELECTOR);
  return options.filter((option) => isRendered(option) && areaOf(boxOf(option)) > 0);
}

/**
 * The lists that a widget names by `aria-controls` or `aria-owns`.
 * @param {Element} element
 */
function ownedListsOf(element) {
  const parts = [element, ...element.querySelectorAll("[aria-controls], [aria-owns]")];
  return parts.flatMap((part) => [
    ...referencedElements(part, "aria-controls"),
    ...referencedElements(part, "aria-owns"),
  ]);
}

/**
 * The options in a widget, and in the lists that it names.
 * @param {Control} control
 */
function declaredOptionsOf({ element, surface }) {
  return [...new Set([surface, ...ownedListsOf(element)].flatMap(ariaOptionsIn))];
}

/**
 * The options of a widget that does not name its list, going by what appeared when it was opened.
 * @param {Element} surface
 * @param {Set<Element>} shownBefore
 */
function appearedOptions(surface, shownBefore) {
  const appeared = [...elementsWithText()].filter(
    (element) => !shownBefore.has(element) && element !== surface,
  );
  /** @type {(element: Element) => boolean} */
  const isList = (element) => /^(listbox|menu|tree)$/.test(explicitRoleOf(element));
  const lists = new Set(appeared.flatMap((element) => flatClosest(element, isList) ?? []));
  const ariaOptions = [...lists].flatMap(ariaOptionsIn);
  if (ariaOptions.length) return ariaOptions;

  // With no roles, the options are what appeared, and its siblings that are scrolled out of sight.
  const rows = appeared.map((text) => text.closest("li, [role=option], a, button") ?? text);
  const shareParent = rows.length > 1 && rows[0].parentElement === rows[1].parentElement;
  const siblings = shareParent ? [...(rows[0].parentElement?.children ?? [])] : [];
  const newSiblings = siblings.filter((row) => !shownBefore.has(row) && isRendered(row));
  return [...new Set([...rows, ...newSiblings])].filter((row) => !flatContains(row, surface));
}

/**
 * The options that the target shows now.
 * @returns {Element[]}
 */
function shownOptions() {
  if (!actionTarget) return [];
  const declared = declaredOptionsOf(actionTarget);
  if (declared.length) return declared;
  const { surface } = actionTarget;
  const links = isExpanded(actionTarget) ? matchingDescendants(surface, "a[href], li, .item") : [];
  const ownRows = links.filter(
    (row) => isRendered(row) && !links.includes(row.parentElement ?? row),
  );
  if (ownRows.length || listOpening?.owner !== surface) return ownRows;
  return appearedOptions(surface, listOpening.shownBefore);
}

/** @type {(control: Control) => boolean} */
const isExpanded = ({ element }) =>
  element.ariaExpanded === "true" || !!element.querySelector("[role=combobox][aria-expanded=true]");

/** Whether the target says that its list is open, and that list is not drawn yet. */
function isListOpening() {
  if (!actionTarget || !isExpanded(actionTarget)) return false;
  // A search field is expanded, and has no options, until something is typed.
  const field = editableFieldOf(actionTarget.element);
  const isSearch = !!field && !isReadOnly(field);
  const hidden = ownedListsOf(actionTarget.element).some((list) =>
    list.querySelector(OPTION_SELECTOR),
  );
  return !isSearch || hidden;
}

/**
 * Whether the target's list is open already. If not, records what is in view, to tell later what
 * the list added.
 */
async function prepareList() {
  // A click on a list that is opening would close it.
  const options = isListOpening() ? await waitForOptions() : shownOptions();
  if (options.length && actionTarget?.element.ariaExpanded !== "false") return true;
  listOpening = actionTarget && { owner: actionTarget.surface, shownBefore: elementsWithText() };
  return false;
}

/** The options, once there are any. A list may fade in, or come from work that went unseen. */
async function waitForOptions() {
  let options = shownOptions();
  const startedAt = performance.now();
  const patience = () => (isListOpening() || isBusy() ? OPENING_LIST_WAIT_MS : OPTIONS_WAIT_MS);
  while (!options.length && performance.now() < startedAt + patience()) {
    await sleep(OPTIONS_POLL_MS);
    options = shownOptions();
  }
  return options;
}

/** @type {(option: Element) => string} */
const optionNameOf = (option) => listedNameOf(option, "option");

/**
 * Whether the pane is the list's own, and renders only the options in view.
 * @param {Element} pane
 * @param {Element[]} options
 */
function isVirtualList(pane, options) {
  if (pane === document.scrollingElement) return false;
  if (flatContains(pane, actionTarget?.surface ?? null)) return false;
  const renderedHeight = options.length * heightOf(boxOf(options[0]));
  return renderedHeight < pane.scrollHeight * VIRTUAL_LIST_SHARE;
}

/**
 * Scrolls a virtual list to `top`, and waits for the options from there on, which a busy page draws
 * late. `end` is how far down the list the options in its pane reach.
 * @param {Element} pane
 * @param {number} top
 */
async function optionsDrawnFrom(pane, top) {
  pane.scrollTo({ top, behavior: "instant" });
  await renderingUpdated(pane);
  const deadline = performance.now() + ROWS_WAIT_MS;
  for (;;) {
    const options = shownOptions();
    const port = boxOf(pane);
    const origin = port.top - pane.scrollTop;
    const rows = options.map(boxOf).filter((box) => overlaps(box, port));
    const rowHeight = rows.length ? heightOf(rows[0]) : 0;
    const start = Math.min(...rows.map((box) => box.top - origin));
    const end = Math.max(...rows.map((box) => box.bottom - origin));
    const isDrawn = start <= top + rowHeight && end > top + rowHeight / 2;
    if (isDrawn) return { options, end };
    if (performance.now() > deadline) return { options, end: top + pane.clientHeight };
    await nextFrame();
  }
}

/**
 * Scrolls through a virtual list until it shows the option, and back if it never does.
 * @param {Element} pane
 * @param {string} wanted
 * @param {Set<string>} seenNames gets the names of the options on the way
 */
async function searchVirtualList(pane, wanted, seenNames) {
  const startTop = pane.scrollTop;
  const field = actionTarget && editableFieldOf(actionTarget.element);
  const isSearchable = (field && !isReadOnly(field)) || hasSearchField();
  const limit = isSearchable ? SEARCHABLE_LIST_SEARCH_MS : VIRTUAL_LIST_SEARCH_MS;
  const deadline = performance.now() + limit;
  let top = 0;
  while (top < pane.scrollHeight && performance.now() < deadline) {
    const { options, end } = await optionsDrawnFrom(pane, top);
    for (const option of options) seenNames.add(optionNameOf(option));
    const match = matchByLabel(options, optionNameOf, wanted);
    if (match) return match;
    // It goes on from the last option that was seen, so that none is passed over.
    top = Math.max(top + MIN_LIST_SCROLL_PX, Math.round(end));
  }
  pane.scrollTo({ top: startTop, behavior: "instant" });
  return null;
}

/**
 * Whether the option is chosen already. In a list of one choice, `aria-selected` may only mean that
 * the row is highlighted.
 * @param {Element} option
 */
function isChosen(option) {
  const ticksByClass = CHECKED_CLASS.test(attributeOf(option, "class") ?? "");
  if (option.ariaChecked === "true" || ticksByClass) return true;
  return option.ariaSelected === "true" && !!option.closest("[aria-multiselectable=true]");
}

/**
 * Looks for the option in the open list, scrolls to it, and makes it known as a control.
 * @param {{ option: string }} request
 */
async function findOption({ option: wanted }) {
  const options = await waitForOptions();
  const pane = flatClosest(
    options[0] ?? null,
    (ancestor) => canScroll(ancestor, "y") || scrollsByWheel(ancestor),
  );
  const seenNames = new Set(options.map(optionNameOf));
  let match = matchByLabel(options, optionNameOf, wanted);
  if (!match) {
    match =
      pane && isVirtualList(pane, options)
        ? await searchVirtualList(pane, wanted, seenNames)
        : matchByLabel(options, optionNameOf, wanted, { partial: true });
  }
  if (!match) return listChoices([...seenNames].filter(Boolean));

  match.scrollIntoView({ block: "nearest", behavior: "instant" });
  await nextFrame();
  const label = optionNameOf(match);
  rememberControls([unlistedControl({ element: match, role: "option", name: label })]);
  return { label, id: idOf(match), disabled: isDisabled(match), chosen: isChosen(match) };
}
