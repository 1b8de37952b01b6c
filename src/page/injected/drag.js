// Native drag and drop, for page/actions/pointer.rs, in browsers whose protocol moves the pointer
// but starts no drag, or never ends it with a drop.
//
// A drag that the browser finished, or that the page turned down, is left alone.

const RECORDED_DRAG_EVENTS = ["dragstart", "dragover", "drop"];

/**
 * The browser's own last event of each of those types.
 * @type {Map<string, Event>}
 */
const nativeDragEvents = new Map();

/**
 * Listens for `RECORDED_DRAG_EVENTS`.
 * @param {Event} event
 */
function recordNativeDrag(event) {
  if (event.isTrusted) nativeDragEvents.set(event.type, event);
}

/**
 * What is being dragged.
 * @param {Event | undefined} dragStart
 * @param {Point} from
 */
function dragSourceOf(dragStart, from) {
  if (dragStart?.target instanceof Element) return dragStart.target;
  return flatClosest(hitTest(from), (element) => attributeOf(element, "draggable") === "true");
}

/**
 * Sends the drag events that the browser left out.
 * @param {{ from: Point, to: Point }} request
 * @returns {Promise<boolean>} whether it had to
 */
async function finishDrag({ from, to }) {
  const dragStart = nativeDragEvents.get("dragstart");
  const dragOver = nativeDragEvents.get("dragover");
  const wasDropped = nativeDragEvents.has("drop");
  nativeDragEvents.clear();
  const source = dragSourceOf(dragStart, from);
  // Cancelling `dragstart` forbids the drag, while cancelling `dragover` allows the drop.
  const wasTurnedDown = dragStart?.defaultPrevented || (dragOver && !dragOver.defaultPrevented);
  if (!source || wasDropped || wasTurnedDown) return false;

  const dataTransfer = new DataTransfer();
  /**
   * Dispatches an event, and gives the page a frame to react.
   * @param {string} type
   * @param {Point} point
   * @param {Element | null} element
   * @returns {Promise<boolean>} whether it reached an element and was not cancelled
   */
  async function dispatch(type, [clientX, clientY], element) {
    const init = {
      bubbles: true,
      cancelable: true,
      composed: true,
      clientX,
      clientY,
      dataTransfer,
    };
    const wentThrough = element?.dispatchEvent(new DragEvent(type, init)) ?? false;
    await nextFrame();
    return wentThrough;
  }

  // The page puts the drag's data in at its start, so that is sent in either case.
  const started = await dispatch("dragstart", from, source);
  if (!started) return false;
  let allowsDrop = true;
  if (!dragOver) {
    await dispatch("dragenter", to, hitTest(to));
    allowsDrop = !(await dispatch("dragover", to, hitTest(to)));
  }
  if (allowsDrop) await dispatch("drop", to, hitTest(to));
  await dispatch("dragend", to, source);
  return true;
}
