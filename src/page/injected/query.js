// Searching the whole document, shadow roots included, and making a target of what is found.

/** @param {Element | Document} under @returns {(Element | Document | ShadowRoot)[]} */
function scopesUnder(under) {
  const own = under instanceof Element ? shadowOf(under) : null;
  const scopes = own ? [under, own] : [under];
  for (const scope of scopes) {
    for (const element of scope.querySelectorAll("*")) {
      const root = shadowOf(element);
      if (root) scopes.push(root);
    }
  }
  return scopes;
}

/** @param {string} selector @param {Element | Document} under */
const deepAll = (selector, under = document) =>
  scopesUnder(under).flatMap((scope) => [...scope.querySelectorAll(selector)]);

/** Calls a method, and names the frames in which it can be called next. @param {{ method: string, request: unknown }} request */
async function survey({ method, request }) {
  const frames = deepAll("iframe, frame, object").filter(
    (frame) => isFrame(frame) && isDrawn(frame) && areaOf(boxOf(frame)) > 100,
  );
  return { found: (await METHODS[method](request)) ?? null, frames: frames.map(idOf) };
}

/** An element's text as it is written, without the parts that are hidden. @param {Element} element @returns {string} */
function textOf(element, hidden = false) {
  if (isPassword(element)) return "";
  if (
    element instanceof HTMLInputElement ||
    element instanceof HTMLTextAreaElement ||
    element instanceof HTMLSelectElement
  )
    return valueIn(element) ?? "";
  if (!element.firstElementChild && !shadowOf(element) && element.localName !== "slot")
    return element.textContent ?? "";
  let text = "";
  for (const node of childrenOf(element)) {
    if (node instanceof Text) text += node.data;
    if (!(node instanceof Element) || UNDRAWN.has(node.localName)) continue;
    const { display } = getComputedStyle(node);
    const gap = node.localName === "br" || !/^(inline|contents)$/.test(display) ? " " : "";
    if (hidden || display !== "none") text += gap + textOf(node, hidden) + gap;
  }
  return text;
}

/** Names that a build or a state has made change from one day or row to the next. @param {string} name */
const isLasting = (name) =>
  /^[a-z][\w-]*$/i.test(name) &&
  !/\d\d|^(odd|even|alt|active|selected|first|last|current|open|hidden)$|^(is|has)-|^row-?\d|-\d$/i.test(
    name,
  );
/** @param {Element} element */
const lastingClasses = (element) =>
  (attributeOf(element, "class") ?? "").split(/\s+/).filter(isLasting);

/** A selector for the element among its siblings, without its position. @param {Element} element */
function stepOf(element) {
  const id = attributeOf(element, "id") ?? "";
  return (
    CSS.escape(element.localName) +
    (isLasting(id) && !/\d/.test(id)
      ? `#${id}`
      : lastingClasses(element)
          .slice(0, 2)
          .map((name) => `.${name}`)
          .join(""))
  );
}

/** The same, with its position if that is needed to tell it from them. @param {Element} element */
function exactStepOf(element) {
  const [step, siblings] = [stepOf(element), [...(element.parentNode?.children ?? [])]];
  const cell = /^t[dh]$/.test(element.localName) && step === element.localName;
  return cell || siblings.some((other) => other !== element && other.matches(step))
    ? `${step}:nth-child(${siblings.indexOf(element) + 1})`
    : step;
}

/** A short selector that matches only this element in its document or shadow root. @param {Element} element */
function selectorOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  let selector = exactStepOf(element);
  for (
    let at = element.parentElement;
    at && root.querySelectorAll(selector).length > 1;
    at = at.parentElement
  )
    selector = `${exactStepOf(at)} > ${selector}`;
  return selector;
}

/** What a person sees of a control: itself, or the label of one that is hidden. @param {Element} element */
const surfaceOf = (element) =>
  isDrawn(element) && areaOf(boxOf(element)) > 4 ? element : (labelsOf(element)[0] ?? element);

/** Scrolls to the element, and makes it known as a control, so that it is acted on as a mark is. @param {{ id: number }} request */
async function pin({ id }) {
  const element = elementOf(id);
  if (!element?.isConnected) return null;
  const surface = surfaceOf(element);
  if (!encloses(viewportBox(), boxOf(surface))) {
    surface.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    await nextFrame();
  }
  const [role, { controls }] = [controlRole(element) || "clickable", listView(viewportBox())];
  /** @type {Control} */
  const unmarked = {
    element,
    surface,
    role,
    sign: "markup",
    clip: viewportBox(),
    outer: null,
    pointer: false,
    name: nameOf(element, role),
    box: boxOf(surface),
    points: [],
  };
  const control = controls.find((known) => known.element === element) ?? unmarked;
  remember(control === unmarked ? [...controls, control] : controls);
  return {
    id,
    role: control.role,
    name: control.name,
    state: stateOf(element, control.role, control.name),
    box: wireBox(control.box),
  };
}
