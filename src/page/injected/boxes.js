// Rows of small fields that take one value between them, as those of a one-time code do.
//
// The page moves the focus from box to box, often a moment after the key. Each key waits for that.

const MIN_BOXES = 3;
const MAX_BOX_WIDTH_PX = 90;
const MAX_BOX_ANCESTORS = 3;
const FOCUS_MOVE_MS = 250;

/**
 * The row of small fields that this one is in, from it on. Empty if it is in none.
 * @param {Element | null} field
 * @returns {HTMLInputElement[]}
 */
function boxesFrom(field) {
  if (!(field instanceof HTMLInputElement)) return [];
  const own = boxOf(field);
  if (widthOf(own) > MAX_BOX_WIDTH_PX) return [];
  for (const row of [...inclusiveAncestors(parentOf(field))].slice(0, MAX_BOX_ANCESTORS)) {
    const boxes = [...row.querySelectorAll("input")].filter((other) => {
      const box = boxOf(other);
      const isAlike = Math.abs(widthOf(box) - widthOf(own)) < 4 && Math.abs(box.top - own.top) < 4;
      return isAlike && isTextField(other);
    });
    if (boxes.length >= MIN_BOXES) return boxes.slice(boxes.indexOf(field));
  }
  return [];
}

/**
 * The row that is being filled, the index of the box that took the last key, and how many keys it
 * has taken.
 * @type {{ boxes: HTMLInputElement[], index: number, keys: number } | null}
 */
let boxEntry = null;

/**
 * Starts to fill the row of a field, if it is in one.
 * @param {Element | null} field
 */
function beginBoxEntry(field) {
  const boxes = boxesFrom(field);
  boxEntry = boxes.length > 1 ? { boxes, index: 0, keys: 0 } : null;
  return boxEntry !== null;
}

/** After a key, waits until the box for the next has the focus, and selects what that holds. */
async function awaitNextBox() {
  const entry = boxEntry;
  await nextFrame();
  if (!entry) return;
  const box = entry.boxes[entry.index];
  const next = entry.boxes[entry.index + 1];
  entry.keys++;
  const isFull = box.maxLength > 0 && box.value.length >= box.maxLength;
  // With no stated length, only the page's answer to the first key shows that a box is full.
  const mayBeFull = isFull || (box.maxLength < 0 && entry.keys === 1);
  const deadline = performance.now() + FOCUS_MOVE_MS;
  while (next && mayBeFull && focusedElement() === box && performance.now() < deadline) {
    await nextFrame();
  }
  if (next && box.maxLength === 1 && isFull && focusedElement() === box) next.focus();
  if (!next || focusedElement() !== next) return;
  next.select();
  boxEntry = { ...entry, index: entry.index + 1, keys: 0 };
}

/** What the boxes that took keys hold together, or null if no row is being filled. */
function boxEntryValue() {
  if (!boxEntry || boxEntry.index === 0) return null;
  const used = boxEntry.boxes.slice(0, boxEntry.index + Math.min(1, boxEntry.keys));
  return used.every((box) => box.isConnected) ? used.map((box) => box.value).join("") : null;
}
