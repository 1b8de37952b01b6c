// Recognising a control again after the page has rendered it anew or changed it.
//
// Another element is taken for a control only if it is the single one that fits. A control that
// has changed since the model saw it is refused once, so that the model can decide again.

/**
 * Why the probe does not do what it was asked. `ProbeRefusal` in page/probe_refusal.rs has the same
 * variants, and the words for each.
 * @typedef {object} Refusal
 * @property {"gone"
 *   | "otherDocument"
 *   | "holdsSecret"
 *   | "textOutOfReach"
 *   | "hidden"
 *   | "disabled"
 *   | "notEditable"
 *   | "readOnly"
 *   | "moving"
 *   | "badQuery"
 *   | "probesSecret"
 *   | "tooManyMatches"
 *   | "passwordUnread"
 *   | "noValue"
 *   | "noCheckedState"
 *   | "videoProtected"
 *   | "videoNotLoaded"
 *   | { changed: { part: "name" | "surroundings", was: string, now: string } }
 *   | { covered: Cover }
 *   | { httpStatus: number }
 *   | { tooLarge: { megabytes: number } }
 *   | { badRowSelector: string }
 *   | { badFieldSelector: string }
 *   | { noSuchColumn: { name: string, columns: string[] } }
 *   | { storageClosed: string }} refusal
 */

/**
 * A control as a snapshot saw it.
 * @typedef {object} ControlRecord
 * @property {Control} control
 * @property {string} key from `identityKeyOf`
 * @property {string} rowText from `rowTextOf`
 * @property {string} position from `positionKeyOf`
 * @property {number} sameKeyCount how many controls in the snapshot had its key, itself included
 * @property {Box} box all of its surface, in view or not
 * @property {number} snapshot the snapshot's number
 */

/** A reply's actions all use the marks of one snapshot, while each of them takes further ones. */
const SNAPSHOTS_KEPT = 60;
const MAX_ROW_ANCESTORS = 6;
const MAX_ROW_NODES = 60;
const MAX_ROW_TEXT_LENGTH = 200;
/** A position is rounded to columns this wide, since a new name may shift a control sideways. */
const POSITION_COLUMN_PX = 40;

/**
 * By element id.
 * @type {Map<number, ControlRecord>}
 */
const controlRecords = new Map();
let snapshotCount = 0;
/** The position of the control that was last refused for having changed. */
let lastRefusedPosition = "";

/**
 * What stays the same when a control is rendered anew.
 * @param {Control} control
 */
function identityKeyOf({ element, role, name }) {
  const href = attributeOf(element, "href");
  const fieldName = attributeOf(element, "name");
  return [role, element.localName, name, href, fieldName].join("\n");
}

/**
 * The text around a control, which tells one row's "Delete" from another's.
 * @param {Control} control
 */
function rowTextOf({ surface }) {
  let ancestorsLeft = MAX_ROW_ANCESTORS;
  for (const ancestor of inclusiveAncestors(parentOf(surface))) {
    if (ancestor === document.body || ancestor.localName === "main" || ancestorsLeft === 0) break;
    ancestorsLeft--;
    const text = textBeside(surface, ancestor);
    if (!isBlank(text)) return truncate(normalizeSpace(text), MAX_ROW_TEXT_LENGTH);
  }
  return "";
}

/**
 * The start of the text in `ancestor`, without that of `surface` and of other buttons and fields.
 * @param {Element} surface
 * @param {Element} ancestor
 */
function textBeside(surface, ancestor) {
  let text = "";
  let nodesLeft = MAX_ROW_NODES;
  for (const node of flatDescendants(ancestor)) {
    if (nodesLeft < 0 || text.length > MAX_ROW_TEXT_LENGTH) break;
    nodesLeft--;
    if (!(node instanceof Text)) continue;
    if (node.parentElement?.closest("button, textarea, select") || surface.contains(node)) continue;
    text += `${node.data} `;
  }
  return text;
}

/**
 * Where a control is: the tags of its ancestors, and its place on the page.
 * @param {Control} control
 */
function positionKeyOf({ surface }) {
  const { left, top } = boxOf(surface);
  const tags = [...inclusiveAncestors(surface)].map(({ localName }) => localName).join("<");
  const column = Math.round((left + scrollX) / POSITION_COLUMN_PX);
  return `${tags}@${column},${Math.round(top + scrollY)}`;
}

/**
 * A control for an element that no walk has found, so that it can be acted on as a mark is.
 * @param {Pick<Control, "element" | "role" | "name"> & { surface?: Element, box?: Box }} parts
 * @returns {Control}
 */
function unlistedControl({ element, role, name, surface = element, box = viewportBox() }) {
  return {
    element,
    surface,
    role,
    evidence: "markup",
    clip: viewportBox(),
    parent: null,
    changesCursor: false,
    name,
    box,
    points: [],
  };
}

/**
 * Records the controls of a snapshot, and forgets those of old ones.
 * @param {Control[]} controls
 */
function rememberControls(controls) {
  snapshotCount++;
  const keys = controls.map(identityKeyOf);
  /** @type {Map<string, number>} */
  const keyCounts = new Map();
  for (const key of keys) keyCounts.set(key, (keyCounts.get(key) ?? 0) + 1);
  for (const [index, control] of controls.entries()) {
    const key = keys[index];
    controlRecords.set(idOf(control.element), {
      control: { ...control, parent: null },
      key,
      rowText: rowTextOf(control),
      position: positionKeyOf(control),
      sameKeyCount: keyCounts.get(key) ?? 1,
      box: boxOf(control.surface),
      snapshot: snapshotCount,
    });
  }
  for (const [id, { snapshot }] of controlRecords) {
    if (snapshot < snapshotCount - SNAPSHOTS_KEPT) controlRecords.delete(id);
  }
}

/**
 * What is the same for a control after its page has loaded again, and for no other. Null unless the
 * control was remembered.
 * @param {Control} control
 */
function signatureOf({ element }) {
  const record = controlRecords.get(idOf(element));
  return record ? hashOf(`${record.key}\n${record.rowText}`) : null;
}

/**
 * Whether the recorded control had a duplicate whose row differed in its numbers at most.
 * @param {ControlRecord} record
 */
function hadSimilarRow(record) {
  return [...controlRecords.values()].some((other) => {
    if (other === record || other.snapshot !== record.snapshot) return false;
    return other.key === record.key && maskNumbers(other.rowText) === maskNumbers(record.rowText);
  });
}

/**
 * The one control now in view that is the recorded one, rendered anew.
 * @param {ControlRecord} record
 * @param {Control[]} controls
 */
function successorOf(record, controls) {
  const sameKey = controls.filter((control) => identityKeyOf(control) === record.key);
  const sameRow = sameKey.filter((control) => rowTextOf(control) === record.rowText);
  const numbersMatter = hadSimilarRow(record);

  const rowIdentifies = !numbersMatter || record.rowText !== "";
  if (rowIdentifies && sameRow.length === 1) return sameRow[0];

  // Numbers may tick in a row, as long as they are not what told it from its duplicates.
  if (!numbersMatter) {
    const maskedRow = maskNumbers(record.rowText);
    const similarRow = sameKey.filter((control) => maskNumbers(rowTextOf(control)) === maskedRow);
    if (similarRow.length === 1) return similarRow[0];
  }

  if (sameKey.length !== record.sameKeyCount) return null;
  return onlyItem(sameRow.filter((control) => positionKeyOf(control) === record.position));
}

/**
 * The recorded control, or the one rendered in its place.
 * @param {number} id
 */
function recallControl(id) {
  const record = controlRecords.get(id);
  if (!record) return null;
  if (record.control.element.isConnected) return record.control;
  return successorOf(record, listView(viewportBox()).controls);
}

/**
 * The control with the name that it has by now, or null if it has left the document.
 * @param {Control} control
 * @param {string} seenName kept by a pane and a code editor, whose names follow their content
 * @returns {Control | null}
 */
function withCurrentName(control, seenName) {
  if (!control.element.isConnected || !control.surface.isConnected) return null;
  const keepsName = isPane(control) || isCodeEditor(control);
  const name = keepsName ? seenName : listedNameOf(control.element, control.role);
  return { ...control, name };
}

/**
 * The control that the model meant by this id.
 * @param {number} id
 * @param {string} seenName the name that the model saw
 * @returns {Control | Refusal}
 */
function recogniseControl(id, seenName) {
  const record = controlRecords.get(id);
  if (!record) return { refusal: id < DOCUMENT_ID || id > lastId ? "otherDocument" : "gone" };
  const attached = withCurrentName(record.control, seenName);
  if (attached?.name === seenName) {
    if (record.sameKeyCount === 1 || rowTextOf(attached) === record.rowText) return attached;
  }

  const { controls } = listView(viewportBox());
  const successor = record.control.name === seenName ? successorOf(record, controls) : null;
  if (successor) return successor;

  /** @type {(other: Control) => boolean} */
  const tookItsPlace = (other) =>
    other.role === record.control.role && positionKeyOf(other) === record.position;
  const changed = attached ?? onlyItem(controls.filter(tookItsPlace));
  if (!changed) return { refusal: "gone" };
  return refuseChangedOnce(record, changed, seenName);
}

/**
 * Refuses a control whose name or row has changed, unless it was the last one to be refused so.
 * @param {ControlRecord} record
 * @param {Control} changed
 * @param {string} seenName
 * @returns {Control | Refusal}
 */
function refuseChangedOnce(record, changed, seenName) {
  const position = positionKeyOf(changed);
  if (lastRefusedPosition === record.position || lastRefusedPosition === position) {
    lastRefusedPosition = "";
    return changed;
  }
  lastRefusedPosition = position;
  if (changed.name !== seenName) {
    return { refusal: { changed: { part: "name", was: seenName, now: changed.name } } };
  }
  const now = rowTextOf(changed);
  return { refusal: { changed: { part: "surroundings", was: record.rowText, now } } };
}
