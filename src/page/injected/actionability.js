// The actionability checks before input, for page/wait/actionability.rs, and the guard that stops
// a click which would land elsewhere.
//
// One call makes one attempt, and Rust retries. The page sees no event of a press that misses.

const GUARDED_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "dblclick",
  "auxclick",
  "contextmenu",
];
/**
 * Ways to scroll a covered control, one for each attempt, to get it out from under a sticky bar.
 * @type {ScrollLogicalPosition[]}
 */
const SCROLL_ALIGNMENTS = ["center", "end", "start"];
/** The attempt, counted from 0, that uses the first of them. */
const FIRST_SCROLLING_ATTEMPT = 2;
const RETRY_BACKOFF_MS = 15;
const MAX_RETRY_BACKOFF_MS = 100;
/** A control that moves less than this in two animation frames is stable. */
const STABLE_DRIFT_PX = 0.5;

/**
 * What is needed to send input to a control.
 * @typedef {object} Aim
 * @property {Point[]} points
 * @property {Point} size the viewport's
 * @property {string} origin
 * @property {boolean | null} checked
 * @property {boolean} radio
 * @property {boolean} nativeList
 * @property {ReturnType<typeof describeFileInput>} fileInput
 * @property {boolean} suggests
 * @property {string | null} valueForm
 * @property {boolean} typeable
 */

/**
 * The control that the coming press is meant for. `landed` is null until the first event.
 * @type {{ control: Control, landed: boolean | null, cover: Cover } | null}
 */
let hitTargetGuard = null;
/**
 * The control that the current action works on.
 * @type {Control | null}
 */
let actionTarget = null;
/** Whether the current action clicked a link to save a file. */
let clickedDownloadLink = false;

/**
 * Listens for `GUARDED_EVENTS`, before the page does.
 * @param {Event} event
 */
function interceptPointerEvent(event) {
  if (missesGuardedTarget(event)) {
    event.preventDefault();
    event.stopImmediatePropagation();
    return;
  }
  if (event.type !== "click") return;
  const source = event.composedPath()[0];
  if (!(source instanceof Element)) return;
  if (source.closest("a[download]")) clickedDownloadLink = true;
  // The event's path hides what is inside a closed shadow root.
  const clicked = closedRoots.has(source) ? actionTarget?.element : source;
  if (isActing && actionStartedAt && isFileInput(clicked)) {
    fileChooserInput = clicked;
    event.preventDefault();
  }
}

/**
 * Whether the event is part of a press that missed its control. The page can change between the
 * check and the click, not least because the pointer arrived. The first event decides for all.
 * @param {Event} event
 */
function missesGuardedTarget(event) {
  const guard = hitTargetGuard;
  if (!guard || !event.isTrusted || !(event instanceof MouseEvent)) return false;
  if (guard.landed === null) {
    const hit = hitTest([event.clientX, event.clientY]);
    guard.landed = classifyHit(guard.control, hit) !== null;
    if (!guard.landed) guard.cover = describeCover(hit);
  }
  return !guard.landed;
}

/**
 * Whether the control is where the snapshot saw it, or else stays put for two animation frames.
 * @param {Control} control
 * @param {Box | undefined} seenBox
 */
async function isStable({ surface }, seenBox) {
  const before = boxOf(surface);
  if (seenBox && isSameBox(before, seenBox)) return true;
  await nextFrame();
  await nextFrame();
  const after = boxOf(surface);
  const drift = Math.abs(after.left - before.left) + Math.abs(after.top - before.top);
  return drift < STABLE_DRIFT_PX && isSameBox(before, after);
}

/**
 * Why the control is not visible, enabled or editable, as far as the action needs it to be.
 * @param {Control} control
 * @param {"presence" | "use" | "edit"} need
 * @returns {Refusal | null}
 */
function checkElementState({ element, surface, role }, need) {
  if (!isRendered(surface)) return { refusal: "hidden" };
  if (need !== "presence" && isDisabled(element)) return { refusal: "disabled" };
  if (need !== "edit") return null;
  const field = editableFieldOf(element);
  if (!field && !FIELD_ROLES.has(role)) return { refusal: "notEditable" };
  // A field may be read-only until it has the focus, so that is checked after the click.
  const isLocked = element instanceof HTMLSelectElement || (!field && isReadOnly(element));
  return isLocked ? { refusal: "notEditable" } : null;
}

/** A press on a disabled button takes the focus from a field, which may be what enables it. */
function leaveFocusedField() {
  const field = focusedElement();
  if (field instanceof HTMLElement && takesText(field)) field.blur();
}

/**
 * Scrolls to the control as this attempt calls for. One that is out of view is centred at once.
 * @param {Element} surface
 * @param {number} attempt
 */
function scrollForAttempt(surface, attempt) {
  const isEarlyRetry = attempt > 0 && attempt <= SCROLL_ALIGNMENTS.length;
  const needsCentring = isEarlyRetry && !overlaps(boxOf(surface), viewportBox());
  const index = needsCentring ? 0 : attempt - FIRST_SCROLLING_ATTEMPT;
  if (index < 0 || index >= SCROLL_ALIGNMENTS.length) return;
  const block = SCROLL_ALIGNMENTS[index];
  surface.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
}

/**
 * What an action needs to know of its control to choose its input.
 * @param {Control} control
 */
function inputTraitsOf({ element, surface }) {
  const field = editableFieldOf(element);
  const inputType = field instanceof HTMLInputElement ? field.type : "";
  return {
    checked: checkedOf(element),
    radio: controlRoleOf(element) === "radio",
    nativeList: element instanceof HTMLSelectElement,
    fileInput: describeFileInput(element, surface === element),
    suggests: suggestionsOf(element).length > 0,
    valueForm: VALUE_FORMATS[inputType] ?? null,
    typeable: !!field && !isReadOnly(field),
  };
}

/**
 * Finds the control again, checks it, and gives the points at which a pointer reaches it.
 * @param {object} request
 * @param {number} request.id
 * @param {string} request.name the name that the model saw
 * @param {"presence" | "use" | "edit"} request.need
 * @param {number} request.attempt counted from 0
 * @param {boolean} request.press whether a press follows, which is then guarded
 * @param {boolean} request.restless whether to accept a control that keeps moving
 * @returns {Promise<Aim | Refusal>}
 */
async function aim({ id, name, need, attempt, press, restless: mayMove }) {
  if (attempt === 0) {
    begin();
  } else {
    const backoffMs = Math.min(MAX_RETRY_BACKOFF_MS, attempt * RETRY_BACKOFF_MS);
    await Promise.all([nextFrame(), sleep(backoffMs)]);
  }
  const control = recogniseControl(id, name);
  if ("refusal" in control) return control;
  const refusal = checkElementState(control, need);
  if (refusal?.refusal === "disabled" && attempt === 1) leaveFocusedField();
  if (refusal) return refusal;

  scrollForAttempt(control.surface, attempt);
  if (!mayMove && !(await isStable(control, controlRecords.get(id)?.box))) {
    return { refusal: control.surface.isConnected ? "moving" : "gone" };
  }
  const { points, cover } = reachablePoints(control, viewportBox());
  if (!points.length) return { refusal: { covered: describeCover(cover) } };

  actionTarget = control;
  watchClassesOf(control.element);
  hitTargetGuard = press ? { control, landed: null, cover: null } : null;
  return {
    points,
    size: viewportSize(),
    origin: documentOrigin(),
    ...inputTraitsOf(control),
  };
}

/**
 * The control's element, or that of the one control in view that has taken its place.
 * @param {Control} control
 */
function currentElementOf(control) {
  if (control.element.isConnected) return control.element;
  const { controls } = listView(viewportBox());
  const key = identityKeyOf(control);
  const alike = controls.filter((other) => identityKeyOf(other) === key);
  const record = controlRecords.get(idOf(control.element));
  return (onlyItem(alike) ?? (record && successorOf(record, controls)))?.element;
}

/** The state of the control that was acted on, or of the one rendered in its place. */
function readBack() {
  if (!actionTarget) return null;
  const { surface } = actionTarget;
  const element = currentElementOf(actionTarget);
  if (!element) return null;
  const filled = lastFilledField;
  const field = filled?.isConnected && flatContains(surface, filled) ? filled : element;
  const focused = focusedElement();
  return {
    value: boxEntryValue() ?? fieldValueOf(field),
    aroundCaret: textAroundCaret(field),
    checked: checkedOf(element),
    password: isPassword(field),
    focused: flatContains(surface, focused),
    replaced: element !== actionTarget.element,
  };
}

/** Gives the focus to the field that has taken the place of the one that was acted on. */
function refocus() {
  const element = actionTarget && currentElementOf(actionTarget);
  if (!actionTarget || !(element instanceof HTMLElement)) return false;
  element.focus();
  return focusedElement() === element;
}
