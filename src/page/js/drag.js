// Native drags in browsers whose protocol moves the pointer but never starts one.

let lastNativeDrag = -Infinity;

/** @param {Event} event */
function noteNativeDrag(event) {
  if (event.isTrusted) lastNativeDrag = performance.now();
}

/** Sends the drag's events itself if the browser sent none. @param {{ from: Point, to: Point, msAgo: number }} request @returns {Promise<boolean>} whether it had to */
async function finishDrag({ from, to, msAgo }) {
  const source = nearest(hitAt(from), (element) => attributeOf(element, "draggable") === "true");
  if (!source || lastNativeDrag > performance.now() - msAgo) return false;
  const dataTransfer = new DataTransfer();
  /** @param {string} type @param {Point} point @param {Element | null} element */
  const fire = async (type, [clientX, clientY], element) => {
    const unhandled = element?.dispatchEvent(new DragEvent(type, { bubbles: true, cancelable: true, composed: true, clientX, clientY, dataTransfer }));
    await nextFrame();
    return unhandled;
  };
  if (!(await fire("dragstart", from, source))) return false;
  await fire("dragenter", to, hitAt(to));
  await fire("dragover", to, hitAt(to));
  if (!(await fire("dragover", to, hitAt(to)))) await fire("drop", to, hitAt(to));
  await fire("dragend", to, source);
  return true;
}
