// Native drags in browsers whose protocol moves the pointer, but starts no drag or never ends it with a drop.

/** The browser's own last event of each type. @type {Map<string, Event>} */
const dragEvents = new Map();

/** @param {Event} event */
function noteNativeDrag(event) {
  if (event.isTrusted) dragEvents.set(event.type, event);
}

/** Sends the events that the browser left out. @param {{ from: Point, to: Point }} request @returns {Promise<boolean>} whether it had to */
async function finishDrag({ from, to }) {
  const [start, over, drop] = ["dragstart", "dragover", "drop"].map((type) => dragEvents.get(type));
  dragEvents.clear();
  const source =
    start?.target instanceof Element
      ? start.target
      : nearest(hitAt(from), (element) => attributeOf(element, "draggable") === "true");
  if (!source || drop || start?.defaultPrevented || (over && !over.defaultPrevented)) return false;
  const dataTransfer = new DataTransfer();
  /** @param {string} type @param {Point} point @param {Element | null} element */
  const fire = async (type, [clientX, clientY], element) => {
    const unhandled = element?.dispatchEvent(
      new DragEvent(type, {
        bubbles: true,
        cancelable: true,
        composed: true,
        clientX,
        clientY,
        dataTransfer,
      }),
    );
    await nextFrame();
    return unhandled;
  };
  // The page puts the drag's data in at its start, so that is sent in either case.
  if (!(await fire("dragstart", from, source))) return false;
  if (!over) await fire("dragenter", to, hitAt(to));
  if (over || !(await fire("dragover", to, hitAt(to)))) await fire("drop", to, hitAt(to));
  await fire("dragend", to, source);
  return true;
}
