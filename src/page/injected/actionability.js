// The checks before input, and the guard that stops a click which would land elsewhere.

const POINTER_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "dblclick",
  "auxclick",
  "contextmenu",
];
/** Ways to scroll a covered control, one for each attempt, to get it out from under a sticky bar. @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ["center", "end", "start"];

/** @type {{ control: Control, landed: boolean | null, cover: Cover } | null} */
let guard = null;
/** The control that the current action works on. @type {Control | null} */
let target = null;

/** Whether the current action clicked a link to save a file. */
let savesFile = false;

/** The page can change between the check and the click, not least because the pointer arrived. @param {Event} event */
function guardPointer(event) {
  if (guard && event.isTrusted && event instanceof MouseEvent) {
    if (guard.landed === null) {
      const hit = hitAt([event.clientX, event.clientY]);
      guard.landed = landing(guard.control, hit) !== null;
      if (!guard.landed) guard.cover = describeCover(hit);
    }
    if (!guard.landed) {
      event.preventDefault();
      event.stopImmediatePropagation();
      return;
    }
  }
  const source = event.composedPath()[0];
  if (event.type === "click" && source instanceof Element && source.closest("a[download]"))
    savesFile = true;
  const input = source instanceof Element && closedRoots.has(source) ? target?.element : source;
  if (
    acting &&
    actionBegan &&
    event.type === "click" &&
    input instanceof HTMLInputElement &&
    input.type === "file"
  ) {
    chooser = input;
    event.preventDefault();
  }
}

/** @param {Control} control @param {Box | undefined} seenAt */
async function isStill({ surface }, seenAt) {
  const before = boxOf(surface);
  if (seenAt && sameBox(before, seenAt)) return true;
  await nextFrame();
  await nextFrame();
  const after = boxOf(surface);
  return (
    Math.abs(after.left - before.left) + Math.abs(after.top - before.top) < 0.5 &&
    sameBox(before, after)
  );
}

/** What an action needs to know of its control, before and after. @param {Element} element */
function factsOf(element) {
  const field = fieldOf(element);
  const type = field instanceof HTMLInputElement ? field.type : "";
  return {
    checked: checkedOf(element),
    radio: controlRole(element) === "radio",
    nativeList: element instanceof HTMLSelectElement,
    fileInput:
      element instanceof HTMLInputElement && element.type === "file" ? idOf(element) : null,
    valueForm: VALUE_FORMS[type] ?? null,
    editable: !!field,
  };
}

/**
 * Finds the control again, checks it, and gives the points at which a pointer reaches it.
 * @param {{ id: number, name: string, need: "presence" | "use" | "edit", attempt: number, press: boolean, restless: boolean }} request
 */
async function aim({ id, name, need, attempt, press, restless }) {
  if (attempt === 0) begin();
  if (attempt > 0) await Promise.all([nextFrame(), pause(Math.min(100, attempt * 15))]);
  const control = recognise(id, name);
  if ("refusal" in control) return control;
  const { element, surface } = control;
  if (!isDrawn(surface)) return { refusal: "hidden" };
  if (need !== "presence" && isDisabled(element)) return { refusal: "disabled" };
  const field = fieldOf(element);
  if (need === "edit" && !field && !FIELD_ROLES.has(control.role))
    return { refusal: "notEditable" };
  if (need === "edit" && (element instanceof HTMLSelectElement || isReadOnly(field ?? element)))
    return { refusal: field ? "readOnly" : "notEditable" };

  if (attempt > 0 && attempt <= ALIGNMENTS.length && !overlap(boxOf(surface), viewportBox()))
    attempt = 2;
  if (attempt > 1 && attempt - 2 < ALIGNMENTS.length)
    surface.scrollIntoView({
      block: ALIGNMENTS[attempt - 2],
      inline: "nearest",
      behavior: "instant",
    });
  if (!restless && !(await isStill(control, memories.get(id)?.whole)))
    return { refusal: surface.isConnected ? "moving" : "gone" };
  const { points, cover } = pointsOn(control, viewportBox(), window === window.top ? 1 : 5);
  if (!points.length) return { refusal: { covered: describeCover(cover) } };
  target = control;
  guard = press ? { control, landed: null, cover: null } : null;
  return { points, size: [innerWidth, innerHeight], origin: ownOrigin(), ...factsOf(element) };
}

/** The state of the control that was acted on, or of the one drawn in its place. */
function readBack() {
  if (!target) return null;
  const known = target;
  const again = () =>
    only(listView(viewportBox()).controls.filter((control) => keyOf(control) === keyOf(known)))
      ?.element;
  const element = known.element.isConnected ? known.element : again();
  if (!element) return null;
  const field = typedInto?.isConnected && holds(known.surface, typedInto) ? typedInto : element;
  const focused = focusedElement();
  return {
    value: valueIn(field),
    checked: checkedOf(element),
    password: isPassword(field),
    focused: !!focused && holds(known.surface, focused),
  };
}
