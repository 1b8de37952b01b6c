// From the walk to the listing: the controls that a pointer can reach, among the text in view.
//
// One control gets one mark.

/**
 * @typedef {{ lines: Line[], controls: Control[], walk: Walk, dialog: OpenDialog | null }} Listing
 */

/** On a page with more elements, hit tests are slow. */
const HUGE_PAGE_ELEMENTS = 20000;
/** On such a page, only controls under a positioned element are hit tested after this long. */
const HIT_TESTS_MS = 6;
/** A fragment needs more area than this to be taken as reachable without a hit test. */
const UNTESTED_FRAGMENT_AREA = 4;
/** How far the picture of a checkbox may lie from the input over it. */
const CHECKBOX_SLACK_PX = 4;
/** A control that takes more of the viewport than this may be a backdrop. */
const BACKDROP_SHARE = 0.5;
/** A control that takes more of its parent than this fills it. */
const FILLING_SHARE = 0.6;
/** A clickable card with text of its own is lower than this. */
const MAX_CARD_HEIGHT_PX = 320;
const MAX_PANE_NAME_LENGTH = 30;

/**
 * Lists this part of the viewport.
 * @param {Box} view
 * @returns {Listing}
 */
function listView(view) {
  let walk = walkView(view);
  let controls = distinctControls(reachableControls(walk), walk);
  if (flagHoverPlaces(walk.hiddenUntilHover, controls)) {
    walk = walkView(view);
    controls = distinctControls(reachableControls(walk), walk);
    flagHoverPlaces(walk.hiddenUntilHover, controls);
  }
  adoptComboboxInputs(controls);
  for (const control of controls) {
    const { element, role, evidence } = control;
    control.name = evidence === "scroll" ? paneNameOf(element) : listedNameOf(element, role);
  }
  const dialog = openDialogOf(walk, view);
  return { lines: linesOf(walk, controls, dialog), controls, walk, dialog };
}

// ---- Controls that a pointer can reach ----

/** @type {(a: Element, b: Element) => boolean} */
const areUnrelated = (a, b) => !flatContains(a, b) && !flatContains(b, a);

/**
 * Whether a positioned element may cover this box of the element.
 * @param {Walk} walk
 * @param {Element} element
 * @param {Box} box
 */
function mayBeCovered(walk, element, box) {
  return walk.layers.some(
    (layer) => overlaps(layer.box, box) && areUnrelated(layer.element, element),
  );
}

/**
 * A fragment of the control that can be taken as reachable without a hit test.
 * @param {Walk} walk
 * @param {Control} control
 */
function uncoveredFragmentOf(walk, control) {
  const fragment = fragmentsOf(control)
    .map((box) => intersect(box, control.clip))
    .find((box) => areaOf(box) > UNTESTED_FRAGMENT_AREA);
  if (!fragment || mayBeCovered(walk, control.surface, fragment)) return null;
  const isInert = flatClosest(control.surface, (ancestor) => hasAttribute(ancestor, "inert"));
  return isInert ? null : fragment;
}

/**
 * The walk's controls that a pointer can reach, with their `box` and `points` set.
 * @param {Walk} walk
 */
function reachableControls(walk) {
  const isHugePage = pageElementCount > HUGE_PAGE_ELEMENTS;
  let deadline = isHugePage ? performance.now() + HIT_TESTS_MS : Infinity;
  const reachable = [];
  for (const control of walk.controls) {
    const fragment = performance.now() > deadline ? uncoveredFragmentOf(walk, control) : null;
    if (fragment) {
      control.box = fragment;
      control.points = [centreOf(fragment)];
      reachable.push(control);
      continue;
    }
    const { points, box, cover } = reachablePoints(control, control.clip);
    if (box) {
      control.box = box;
      control.points = points;
      reachable.push(control);
    } else if (cover && !mayBeCovered(walk, control.surface, boxOf(control.surface))) {
      // The walk does not see what covers it, such as a dialog's backdrop: test them all.
      deadline = Infinity;
    }
  }
  return reachable;
}

// ---- One mark for each control ----

/**
 * Whether the control is a text area that only takes the keys for an editor.
 * @param {Control} control
 */
function isCodeEditor({ element, surface }) {
  return (element instanceof HTMLTextAreaElement || hasEditContext(element)) && surface !== element;
}

/** @type {(control: Control) => boolean} */
const isPane = ({ evidence }) => evidence === "scroll" || evidence === "drop";

/**
 * Drops wrappers, decorations and stand-ins.
 * @param {Control[]} found
 * @param {Walk} walk
 */
function distinctControls(found, walk) {
  const kept = new Set(found);
  dropDuplicates(found, kept);
  const ariaLabels = new Set(
    found
      .filter(({ evidence }) => evidence === "markup")
      .flatMap(({ element }) => referencedElements(element, "aria-labelledby")),
  );
  dropStandIns(found, kept, ariaLabels);
  /** @type {Set<Control | null>} */
  const withText = new Set();
  for (const token of walk.tokens) {
    if (token.kind !== "text" || isBlank(token.text) || labelsAField(token, ariaLabels)) continue;
    withText.add(closestKept(token.owner, kept));
  }
  dropNested(found, kept, withText);
  return [...kept];
}

/**
 * The control, or the nearest one around it, that has not been dropped.
 * @param {Control | null} control
 * @param {Set<Control>} kept
 */
function closestKept(control, kept) {
  let closest = control;
  while (closest && !kept.has(closest)) closest = closest.parent;
  return closest;
}

/**
 * Of the controls that have the same element, keeps the largest.
 * @param {Control[]} found
 * @param {Set<Control>} kept
 */
function dropDuplicates(found, kept) {
  /** @type {Map<Element, Control>} */
  const largest = new Map();
  for (const control of found) {
    const rival = largest.get(control.element);
    if (rival) kept.delete(areaOf(rival.box) >= areaOf(control.box) ? control : rival);
    if (kept.has(control)) largest.set(control.element, control);
  }
}

/**
 * Drops what is only a control's label, the picture of a checkbox, or a part of a code editor.
 * @param {Control[]} found
 * @param {Set<Control>} kept
 * @param {Set<Element>} ariaLabels the elements that a control's `aria-labelledby` names
 */
function dropStandIns(found, kept, ariaLabels) {
  const checkables = found.filter(({ role }) => role === "checkbox" || role === "radio");
  const editors = found.filter(isCodeEditor);
  for (const control of found) {
    if (control.evidence === "markup") continue;
    const { element, surface, box } = control;
    const isLabel = element.localName === "label" && ariaLabels.has(element);
    // What is drawn under a see-through checkbox is that checkbox.
    const isPicture =
      !element.textContent?.trim() && checkables.some((input) => nearlyCoincide(input.box, box));
    if (isLabel || isPicture || editors.some((editor) => flatContains(editor.surface, surface))) {
      kept.delete(control);
    }
  }
}

/** @type {(a: Box, b: Box) => boolean} */
const nearlyCoincide = (a, b) =>
  overlaps(a, b) && encloses(withSlack(a), b) && encloses(withSlack(b), a);

/** @type {(box: Box) => Box} */
const withSlack = ({ left, top, right, bottom }) => ({
  left: left - CHECKBOX_SLACK_PX,
  top: top - CHECKBOX_SLACK_PX,
  right: right + CHECKBOX_SLACK_PX,
  bottom: bottom + CHECKBOX_SLACK_PX,
});

/**
 * Whether the text is a label's. Its words are then its field's, not those of a wrapper of both.
 * @param {TextToken} token
 * @param {Set<Element>} ariaLabels
 */
function labelsAField({ element, owner }, ariaLabels) {
  const label = element.closest("label");
  if (!label) return false;
  const hasField = !!label.control || ariaLabels.has(label);
  return hasField && owner?.surface !== label;
}

/**
 * Where one control lies in another and they do the same, drops one of them.
 * @param {Control[]} found
 * @param {Set<Control>} kept
 * @param {Set<Control | null>} withText the controls that have text of their own
 */
function dropNested(found, kept, withText) {
  /** @type {Set<Control | null>} */
  const withControls = new Set();
  // Innermost first, so that each wrapper is judged by what is left inside it.
  for (const control of [...kept].reverse()) {
    const parent = closestKept(control.parent, kept);
    const isGuessed = control.evidence !== "markup" && !isPane(control);
    const isRedundant =
      isGuessed &&
      ((withControls.has(control) && isWrapper(control, withText.has(control))) ||
        (parent && isDecoration(control, parent, withText.has(parent))) ||
        isBackdrop(control));
    if (isRedundant) {
      kept.delete(control);
      if (withText.has(control)) withText.add(parent);
      if (withControls.has(control)) withControls.add(parent);
      continue;
    }
    withControls.add(parent);

    // A link that fills a menu item, or an input that fills its combobox, is the same control.
    if (!parent || withText.has(parent) || !mayBeOneControl(control, parent)) continue;
    const isOnlyChild = () =>
      found.filter((other) => other.parent === parent && kept.has(other)).length === 1;
    if (fillsParent(control, parent) || isOnlyChild()) {
      kept.delete(outranksParent(control) ? parent : control);
    }
  }
}

/** @type {(control: Control, parent: Control) => boolean} */
const fillsParent = (control, parent) => areaOf(control.box) > areaOf(parent.box) * FILLING_SHARE;

/** @type {(control: Control) => boolean} */
const fillsViewport = ({ box, role }) =>
  areaOf(box) > innerWidth * innerHeight * BACKDROP_SHARE && role !== "canvas";

/**
 * Whether a guessed control that has others in it does nothing but hold them.
 * @param {Control} control
 * @param {boolean} hasText
 */
function isWrapper(control, hasText) {
  if (control.role === "canvas") return false;
  const invitesClicks = control.changesCursor || control.evidence === "listener";
  const hasCardSize = !fillsViewport(control) && heightOf(control.box) < MAX_CARD_HEIGHT_PX;
  return !(hasText && invitesClicks && hasCardSize);
}

/**
 * Whether a guessed control is just a part of the control around it, such as its icon.
 * @param {Control} control
 * @param {Control} parent
 * @param {boolean} parentHasText
 */
function isDecoration(control, parent, parentHasText) {
  const listens = control.evidence === "listener";
  if (parent.evidence === "markup") {
    const standsApart = listens && !fillsParent(control, parent) && parentHasText;
    return !standsApart || parent.surface.localName === "label";
  }
  return !isPane(parent) && parent.changesCursor && !control.changesCursor && !listens;
}

/**
 * Whether a guessed control fills the viewport, with nothing to show that it takes clicks.
 * @param {Control} control
 */
function isBackdrop(control) {
  return fillsViewport(control) && control.evidence !== "listener" && control.evidence !== "cursor";
}

/**
 * Whether a control and its parent may be two layers of markup for one thing.
 * @param {Control} control
 * @param {Control} parent
 */
function mayBeOneControl(control, parent) {
  if (control.evidence !== "markup" || parent.evidence !== "markup") return false;
  return parent.role !== "draggable" && !isEditingHost(parent.element);
}

/**
 * Whether the inner of two such layers is the one to keep.
 * @param {Control} control
 */
function outranksParent({ element, role }) {
  return isTextField(element) || role === "link" || role === "checkbox";
}

/**
 * Turns the box around a hidden combobox input into that combobox. A select widget with a value
 * often hides its input, and is then worked through the box.
 * @param {Control[]} controls
 */
function adoptComboboxInputs(controls) {
  for (const control of controls) {
    const mayBeField = control.role === "clickable" && heightOf(control.box) < FIELD_PX.maxHeight;
    if (!mayBeField) continue;
    const inputs = Element.prototype.querySelectorAll.call(control.element, "input[role=combobox]");
    const input = onlyItem([...inputs]);
    if (!input || controls.some(({ element }) => element === input)) continue;
    control.element = input;
    control.role = "combobox";
    control.evidence = "markup";
  }
}

/**
 * The name of a pane that scrolls: its label, or the start of its text.
 * @param {Element} pane
 */
function paneNameOf(pane) {
  const maxLength = MAX_PANE_NAME_LENGTH;
  const label = attributeOf(pane, "aria-label");
  return normalizeSpace(label ?? truncate(contentTextOf(pane, { maxLength }), maxLength));
}
