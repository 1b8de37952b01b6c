// Choosing in a `select` and from a `datalist`, for page/actions/choose.rs. The browser draws their
// lists where no input reaches, so an option is set by script.

/** How long a list that is filled when it is opened is waited for. */
const FILLING_WAIT_MS = 3000;

/** @type {(option: HTMLOptionElement) => string} */
const groupedLabelOf = (option) =>
  [optionGroupOf(option), optionLabelOf(option)].filter(Boolean).join(" > ");

/** @type {(text: string) => string} */
const lettersAndDigitsOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/**
 * The option with this label, with this group and label, or with this value. Null if there is none,
 * or if several groups have it.
 * @param {HTMLOptionElement[]} options
 * @param {string} wanted
 */
function findNativeOption(options, wanted) {
  const essence = lettersAndDigitsOf(wanted);
  const byLabel = matchByLabel(options, optionLabelOf, wanted);
  if (byLabel) return hasNamesakeInOtherGroup(byLabel, options) ? null : byLabel;
  /** @type {(option: HTMLOptionElement) => boolean} */
  const isNamedWithGroup = (option) => {
    const [group, label] = [optionGroupOf(option), optionLabelOf(option)].map(lettersAndDigitsOf);
    return group !== "" && (essence === group + label || essence === label + group);
  };
  return (
    onlyItem(options.filter(isNamedWithGroup)) ??
    options.find(({ value }) => value === wanted) ??
    matchByLabel(options, optionLabelOf, wanted, { partial: true })
  );
}

/**
 * A "recent" or "popular" group repeats options, with their values.
 * @param {HTMLOptionElement} option
 * @param {HTMLOptionElement[]} options
 */
function hasNamesakeInOtherGroup(option, options) {
  return options.some(
    (other) =>
      other.value !== option.value &&
      optionLabelOf(other) === optionLabelOf(option) &&
      optionGroupOf(other) !== optionGroupOf(option),
  );
}

/**
 * Sends a select the events of being opened, and waits for the work that they cause.
 * @param {HTMLSelectElement} select
 */
async function letPageFill(select) {
  select.focus();
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    select.dispatchEvent(new PointerEvent(type, { bubbles: true, composed: true }));
  }
  const deadline = performance.now() + FILLING_WAIT_MS;
  do {
    await nextFrame();
  } while (isBusy() && performance.now() < deadline);
}

/**
 * Selects an option of the target, which is a native select.
 * @param {{ option: string, toggle: boolean }} request `toggle` takes a chosen one of several out
 */
async function chooseNative({ option: wanted, toggle }) {
  const select = /** @type {HTMLSelectElement} */ (actionTarget?.element);
  if (!findNativeOption(offeredOptionsOf(select), wanted)) await letPageFill(select);
  const options = offeredOptionsOf(select);
  const option = findNativeOption(options, wanted);
  if (!option) return listChoices(options.map(groupedLabelOf));
  const shown = optionLabelOf(option);
  const label = hasNamesakeInOtherGroup(option, options) ? groupedLabelOf(option) : shown;
  if (option.matches(":disabled")) return { label, disabled: true };
  const chosen = select.multiple && option.selected;
  select.focus();
  if (!option.selected || (chosen && toggle)) {
    option.selected = !chosen;
    dispatchInputAndChange(select);
  }
  return { label, shown, chosen };
}

/**
 * The value of the target's suggestion that has this value or label.
 * @param {{ option: string }} request
 */
function findSuggestion({ option: wanted }) {
  const options = actionTarget ? suggestionsOf(actionTarget.element) : [];
  /** @type {(option: HTMLOptionElement) => string} */
  const valueOf = ({ value }) => normalizeSpace(value);
  const option =
    matchByLabel(options, valueOf, wanted) ??
    matchByLabel(options, optionLabelOf, wanted) ??
    matchByLabel(options, valueOf, wanted, { partial: true });
  return option ? { label: option.value } : listChoices(options.map(valueOf));
}
