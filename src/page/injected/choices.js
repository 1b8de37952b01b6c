// Helpers of `select`: finding an option in a native list, or in whatever a widget draws as one.

const OPTION_ROLES =
  "[role=option], [role=menuitem], [role=menuitemradio], [role=menuitemcheckbox], [role=treeitem], [role=radio]";
const LISTED_CHOICES = 40;
const LIST_WAIT_MS = 800;

/** What was in view before a list was opened, and whose list it is. @type {{ owner: Element, before: Set<Element> } | null} */
let opening = null;

/**
 * An exact match, else the only one that differs in case, starts with the text or holds it.
 * @template T @param {T[]} items @param {(item: T) => string} labelOf @param {string} wanted @param {boolean} loosely
 */
function bestMatch(items, labelOf, wanted, loosely) {
  const lower = squeeze(wanted).toLowerCase();
  const labels = new Map(items.map((item) => [item, labelOf(item)]));
  /** @param {(label: string) => boolean} test */
  const having = (test) => items.filter((item) => test(labels.get(item)?.toLowerCase() ?? ""));
  const exact =
    items.find((item) => labels.get(item) === squeeze(wanted)) ??
    having((label) => label === lower)[0];
  return (
    exact ??
    (loosely && lower
      ? (only(having((label) => label.startsWith(lower))) ??
        only(having((label) => label.includes(lower))))
      : null)
  );
}

/** @param {string[]} labels */
const choiceList = (labels) => ({
  choices: labels.slice(0, LISTED_CHOICES).map((label) => cut(label, 60)),
  total: labels.length,
});

/** @param {{ option: string }} request */
function chooseNative({ option: wanted }) {
  const list = /** @type {HTMLSelectElement} */ (target?.element);
  const options = [...list.options].filter((option) => !option.hidden);
  const labelOf = (/** @type {HTMLOptionElement} */ option) => squeeze(option.label);
  const option =
    bestMatch(options, labelOf, wanted, false) ??
    options.find(({ value }) => value === wanted) ??
    bestMatch(options, labelOf, wanted, true);
  if (!option) return choiceList(options.map(labelOf));
  if (option.matches(":disabled")) return { label: labelOf(option), disabled: true };
  list.focus();
  if (!option.selected) {
    option.selected = true;
    announceChange(list);
  }
  return { label: labelOf(option) };
}

/** The elements in view that show text. */
function textElements() {
  const { tokens } = walkView(viewportBox());
  return new Set(
    tokens.flatMap((token) =>
      token.kind === "text" && /\S/.test(token.text) ? [token.element] : [],
    ),
  );
}

/** The options that the target shows now. @returns {Element[]} */
function shownOptions() {
  if (!target) return [];
  const { element, surface } = target;
  const widgets = [element, ...element.querySelectorAll("[aria-controls], [aria-owns]")];
  const lists = [
    surface,
    ...widgets.flatMap((widget) => [
      ...referenced(widget, "aria-controls"),
      ...referenced(widget, "aria-owns"),
    ]),
  ];
  const drawnIn = (/** @type {Element} */ list) =>
    matchesUnder(list, OPTION_ROLES).filter(
      (option) => isDrawn(option) && areaOf(boxOf(option)) > 0,
    );
  const declared = lists.flatMap(drawnIn);
  if (declared.length || opening?.owner !== surface) return [...new Set(declared)];

  const { before } = opening;
  const appeared = [...textElements()].filter((shown) => !before.has(shown) && shown !== surface);
  const listed = appeared.flatMap(
    (shown) => nearest(shown, (ancestor) => /^(listbox|menu|tree)$/.test(ariaRole(ancestor))) ?? [],
  );
  const withRoles = [...new Set(listed)].flatMap(drawnIn);
  if (withRoles.length) return withRoles;
  // With no roles, the options are what appeared, with their siblings that are scrolled out of sight.
  const rows = appeared.map((shown) => shown.closest("li, [role=option], a, button") ?? shown);
  const siblings =
    rows.length > 1 && rows[0].parentElement === rows[1].parentElement
      ? [...(rows[0].parentElement?.children ?? [])]
      : [];
  return [
    ...new Set([
      ...rows,
      ...siblings.filter((sibling) => !before.has(sibling) && isDrawn(sibling)),
    ]),
  ].filter((row) => !holds(row, surface));
}

/** Whether the target's list is open already. If not, notes what is in view, to tell later what the list added. */
function prepareList() {
  if (shownOptions().length && target?.element.ariaExpanded !== "false") return true;
  opening = target && { owner: target.surface, before: textElements() };
  return false;
}

/**
 * Looks for the option in the open list, scrolling a list that draws only the rows in view.
 * @param {{ option: string }} request
 */
async function findOption({ option: wanted }) {
  const labelOf = (/** @type {Element} */ option) => nameOf(option, "option");
  let options = shownOptions();
  // A list may fade in, or come from work that was not seen to start.
  for (
    const deadline = performance.now() + LIST_WAIT_MS;
    !options.length && performance.now() < deadline;
    options = shownOptions()
  )
    await pause(50);
  const pane = nearest(
    options[0] ?? null,
    (ancestor) => canScroll(ancestor, "y") || scrollsByWheel(ancestor),
  );
  const seen = new Set(options.map(labelOf));
  let match = bestMatch(options, labelOf, wanted, false);
  if (
    !match &&
    pane &&
    pane !== document.scrollingElement &&
    !holds(pane, target?.surface ?? null) &&
    options.length * heightOf(boxOf(options[0])) < pane.scrollHeight * 0.7
  ) {
    const [start, deadline] = [pane.scrollTop, performance.now() + 5000];
    for (
      let top = 0;
      !match && top < pane.scrollHeight && performance.now() < deadline;
      top += Math.max(20, pane.clientHeight)
    ) {
      pane.scrollTo({ top, behavior: "instant" });
      await nextFrame();
      await nextFrame();
      options = shownOptions();
      for (const option of options) seen.add(labelOf(option));
      match = bestMatch(options, labelOf, wanted, false);
    }
    if (!match) pane.scrollTo({ top: start, behavior: "instant" });
  } else match ??= bestMatch(options, labelOf, wanted, true);
  if (!match) return choiceList([...seen].filter(Boolean));

  match.scrollIntoView({ block: "nearest", behavior: "instant" });
  await nextFrame();
  const [label, view] = [labelOf(match), viewportBox()];
  remember([
    {
      element: match,
      surface: match,
      role: "option",
      sign: "markup",
      clip: view,
      box: view,
      outer: null,
      pointer: false,
      name: label,
      points: [],
    },
  ]);
  // In a list of one choice, aria-selected may only mean that the row is highlighted.
  const chosen =
    match.ariaChecked === "true" ||
    (match.ariaSelected === "true" && !!match.closest("[aria-multiselectable=true]"));
  return { label, id: idOf(match), disabled: isDisabled(match), chosen };
}
