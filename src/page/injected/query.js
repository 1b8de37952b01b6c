// Searching the whole document, shadow roots included; writing CSS selectors for elements; and
// making a control of what is found.
//
// Selectors are stored and used again on later days, so they avoid ids and classes that look
// generated or that show a state.

/** A frame with this area or less shows nothing worth searching. */
const TINY_FRAME_AREA = 100;
/** A control with this area or less is hidden, and seen through its label. */
const HIDDEN_CONTROL_AREA = 4;
const MAX_SELECTOR_CLASSES = 2;
/** Names that a build or a state has made, which change from one day or row to the next. */
const UNSTABLE_NAME =
  /\d\d|^(odd|even|alt|active|selected|first|last|current|open|hidden)$|^(is|has)-|^row-?\d|-\d$/i;

/**
 * The root and every shadow root under it: the scopes that a selector must be run in.
 * @param {Element | Document} root
 * @returns {(Element | Document | ShadowRoot)[]}
 */
function scopesUnder(root) {
  const ownShadowRoot = root instanceof Element ? shadowRootOf(root) : null;
  const scopes = ownShadowRoot ? [root, ownShadowRoot] : [root];
  for (const scope of scopes) {
    for (const element of scope.querySelectorAll("*")) {
      const shadowRoot = shadowRootOf(element);
      if (shadowRoot) scopes.push(shadowRoot);
    }
  }
  return scopes;
}

/**
 * Like `querySelectorAll`, but in every shadow root as well.
 * @param {string} selector
 * @param {Element | Document} root
 */
function queryAllDeep(selector, root = document) {
  return scopesUnder(root).flatMap((scope) => [...scope.querySelectorAll(selector)]);
}

/**
 * Calls a method, and names the frames in which it can be called next.
 * @param {{ method: string, request: unknown }} request
 */
async function callAndListFrames({ method, request }) {
  const frames = queryAllDeep("iframe, frame, object").filter(
    (frame) => isFrame(frame) && isRendered(frame) && areaOf(boxOf(frame)) > TINY_FRAME_AREA,
  );
  const found = await METHODS[method](request);
  return { found: found ?? null, frames: frames.map(idOf) };
}

/**
 * An element's text as it is written, or a field's value, but never a password.
 * @param {Element} element
 * @param {boolean} includeHidden
 * @returns {string}
 */
function textOf(element, includeHidden = false) {
  if (isPassword(element)) return "";
  if (isFormField(element)) return fieldValueOf(element) ?? "";
  const holdsOnlyText =
    !element.firstElementChild && !shadowRootOf(element) && element.localName !== "slot";
  if (holdsOnlyText) return element.textContent ?? "";
  let text = "";
  for (const node of childrenOf(element)) {
    if (node instanceof Text) text += node.data;
    if (!(node instanceof Element) || NON_RENDERED_TAGS.has(node.localName)) continue;
    const { display } = getComputedStyle(node);
    if (display === "none" && !includeHidden) continue;
    const isInline = node.localName !== "br" && (display === "inline" || display === "contents");
    const gap = isInline ? "" : " ";
    text += gap + textOf(node, includeHidden) + gap;
  }
  return text;
}

/**
 * Whether a class or an id is likely to last, and needs no escaping.
 * @param {string} name
 */
const isStableName = (name) => /^[a-z][\w-]*$/i.test(name) && !UNSTABLE_NAME.test(name);

/**
 * The element's classes that are likely to last.
 * @param {Element} element
 */
function stableClassesOf(element) {
  return (attributeOf(element, "class") ?? "").split(/\s+/).filter(isStableName);
}

/**
 * The element's id if it is likely to last, or "".
 * @param {Element} element
 */
function stableIdOf(element) {
  const id = attributeOf(element, "id") ?? "";
  return isStableName(id) && !/\d/.test(id) ? id : "";
}

/**
 * A compound selector for the element: its tag, with its id or its classes.
 * @param {Element} element
 */
function compoundSelectorOf(element) {
  const tag = CSS.escape(element.localName);
  const id = stableIdOf(element);
  if (id) return `${tag}#${id}`;
  const classes = stableClassesOf(element).slice(0, MAX_SELECTOR_CLASSES);
  return [tag, ...classes].join(".");
}

/**
 * The compound selector, with the element's position if that is needed among its siblings. A bare
 * table cell always gets it.
 * @param {Element} element
 */
function selectorAmongSiblings(element) {
  const selector = compoundSelectorOf(element);
  const siblings = [...(element.parentNode?.children ?? [])];
  const isBareCell = /^t[dh]$/.test(element.localName) && selector === element.localName;
  const needsPosition =
    isBareCell || siblings.some((other) => other !== element && other.matches(selector));
  return needsPosition ? `${selector}:nth-child(${siblings.indexOf(element) + 1})` : selector;
}

/**
 * A short selector that matches only this element in its document or shadow root.
 * @param {Element} element
 */
function uniqueSelectorOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  let selector = selectorAmongSiblings(element);
  let ancestor = element.parentElement;
  while (ancestor && root.querySelectorAll(selector).length > 1) {
    selector = `${selectorAmongSiblings(ancestor)} > ${selector}`;
    ancestor = ancestor.parentElement;
  }
  return selector;
}

/**
 * What a person sees of a control: itself, or the label of one that is hidden.
 * @param {Element} element
 */
function surfaceOf(element) {
  if (isRendered(element) && areaOf(boxOf(element)) > HIDDEN_CONTROL_AREA) return element;
  return labelsOf(element)[0] ?? element;
}

/**
 * Whether a pane has scrolled the element out of its own view.
 * @param {Element} element
 */
function isClippedByPane(element) {
  const pane = paneAround(parentOf(element) ?? element, "y");
  return !!pane && !overlaps(scrollportOf(pane), boxOf(element));
}

/**
 * Scrolls to the element, and makes it known as a control, so that it is acted on as a mark is.
 * @param {{ id: number }} request
 */
async function pin({ id }) {
  const element = elementOf(id);
  if (!element?.isConnected) return null;
  const surface = surfaceOf(element);
  const scrolls = !encloses(viewportBox(), boxOf(surface)) || isClippedByPane(surface);
  if (scrolls) {
    surface.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    await nextFrame();
  }
  const { controls } = listView(viewportBox());
  let control = controls.find((listed) => listed.element === element);
  // The label of a drawn node lets the pointer through to the node.
  if (!control && getComputedStyle(element).pointerEvents === "none") {
    const name = accessibleNameOf(element, "clickable");
    control = controls.find((listed) => listed.name === name && listed.element.contains(element));
  }
  if (!control) {
    const role = controlRoleOf(element) || "clickable";
    const name = listedNameOf(element, role);
    control = unlistedControl({ element, surface, role, name, box: boxOf(surface) });
    controls.push(control);
  }
  rememberControls(controls);
  const state = controlStateOf(element, control.role, control.name);
  return {
    id: idOf(control.element),
    role: control.role,
    name: control.name,
    state,
    box: toWireBox(control.box),
    scrolls,
  };
}
