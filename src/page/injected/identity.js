// Recognising a control again after the page has redrawn or changed it.

/** @typedef {{ control: Control, key: string, row: string, path: string, twins: number, whole: Box, look: number }} Memory */
/**
 * Why the probe does not do what it was asked. `ProbeRefusal` in refusal.rs has the same variants, and the words for each.
 * @typedef {{ refusal: "gone" | "hidden" | "disabled" | "notEditable" | "readOnly" | "moving" | "badQuery" | "videoProtected" | "videoNotLoaded"
 *   | { changed: { part: "name" | "surroundings", was: string, now: string } } | { covered: Cover } | { httpStatus: number }
 *   | { tooLarge: { megabytes: number } } | { badRowSelector: string } | { badFieldSelector: string } | { storageClosed: string } }} Refusal
 */

/** A reply's actions all use the marks of one look, while each of them takes further looks. */
const LOOKS_KEPT = 60;
/** @type {Map<number, Memory>} */
const memories = new Map();
let looks = 0;
/** The place of the control that was last refused for having changed. */
let refusedPath = "";

/** What stays the same when a control is drawn anew. @param {Control} control */
function keyOf({ element, role, name }) {
  return [
    role,
    element.localName,
    name,
    attributeOf(element, "href"),
    attributeOf(element, "name"),
  ].join("\n");
}

/** The text around a control, which tells one row's "Delete" from another's. @param {Control} control */
function rowOf({ surface }) {
  let steps = 0;
  for (const ancestor of lineOf(parentOf(surface))) {
    if (ancestor === document.body || ancestor.localName === "main" || steps++ > 5) break;
    let text = "";
    let budget = 60;
    for (const node of nodesUnder(ancestor)) {
      if (budget-- < 0 || text.length > 200) break;
      if (
        node instanceof Text &&
        !node.parentElement?.closest("button, textarea, select") &&
        !surface.contains(node)
      )
        text += `${node.data} `;
    }
    if (/\S/.test(text)) return cut(squeeze(text), 200);
  }
  return "";
}

/** @param {Control} control */
function pathOf({ surface }) {
  const { left, top } = boxOf(surface);
  return `${[...lineOf(surface)].map(({ localName }) => localName).join("<")}@${Math.round((left + scrollX) / 40)},${Math.round(top + scrollY)}`;
}

/** @param {Control[]} controls */
function remember(controls) {
  looks++;
  /** @type {Map<string, number>} */
  const counts = new Map();
  const keys = controls.map(keyOf);
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  controls.forEach((control, n) => {
    const memory = {
      control: { ...control, outer: null },
      key: keys[n],
      row: rowOf(control),
      path: pathOf(control),
      twins: counts.get(keys[n]) ?? 1,
    };
    memories.set(idOf(control.element), { ...memory, whole: boxOf(control.surface), look: looks });
  });
  for (const [id, { look }] of memories) if (look < looks - LOOKS_KEPT) memories.delete(id);
}

/** @template T @param {T[]} items @returns {T | null} */
const only = (items) => (items.length === 1 ? items[0] : null);

/** The one control now in view that is the remembered one, drawn anew. @param {Memory} memory @param {Control[]} controls */
function successorOf(memory, controls) {
  const alike = controls.filter((control) => keyOf(control) === memory.key);
  const sameRow = alike.filter((control) => rowOf(control) === memory.row);
  // Figures may tick in a row, as long as they are not what told it from its twins.
  const told = [...memories.values()].some(
    (other) =>
      other !== memory &&
      other.look === memory.look &&
      other.key === memory.key &&
      shapeOf(other.row) === shapeOf(memory.row),
  );
  const sameShape = told
    ? []
    : alike.filter((control) => shapeOf(rowOf(control)) === shapeOf(memory.row));
  const samePlace =
    alike.length === memory.twins
      ? sameRow.filter((control) => pathOf(control) === memory.path)
      : [];
  return (told && memory.row === "" ? null : only(sameRow)) ?? only(sameShape) ?? only(samePlace);
}

/** The remembered control, or the one drawn in its place. @param {number} id */
function recalled(id) {
  const memory = memories.get(id);
  return (
    memory &&
    (memory.control.element.isConnected
      ? memory.control
      : successorOf(memory, listView(viewportBox()).controls))
  );
}

/**
 * The control that the model meant by this number. One whose name or row has changed is refused once.
 * @param {number} id @param {string} name the name that the model saw @returns {Control | Refusal}
 */
function recognise(id, name) {
  const memory = memories.get(id);
  if (!memory) return { refusal: "gone" };
  const { control } = memory;
  /** @param {Control} known @returns {Control} */
  const asNow = (known) => ({
    ...known,
    name:
      known.sign === "scroll" || known.sign === "drop" ? name : nameOf(known.element, known.role),
  });
  const attached =
    control.element.isConnected && control.surface.isConnected ? asNow(control) : null;
  if (attached?.name === name && (memory.twins === 1 || rowOf(attached) === memory.row))
    return attached;

  const { controls } = listView(viewportBox());
  const successor = control.name === name ? successorOf(memory, controls) : null;
  if (successor) return successor;
  const changed =
    attached ??
    only(controls.filter((other) => other.role === control.role && pathOf(other) === memory.path));
  if (!changed) return { refusal: "gone" };
  const again = refusedPath === memory.path || refusedPath === pathOf(changed);
  refusedPath = again ? "" : pathOf(changed);
  if (again) return changed;
  const [was, now] = changed.name === name ? [memory.row, rowOf(changed)] : [name, changed.name];
  return {
    refusal: { changed: { part: changed.name === name ? "surroundings" : "name", was, now } },
  };
}
