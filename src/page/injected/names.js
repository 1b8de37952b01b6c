// Roles, accessible names and the state of a control.

const LONGEST_NAME = 100;
const LONGEST_VALUE = 200;
const LISTED_OPTIONS = 12;

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  file: "file",
  color: "color",
};
/** Inputs that are set whole, with the form their value takes. @type {Record<string, string>} */
const VALUE_FORMS = {
  date: "YYYY-MM-DD",
  time: "HH:MM",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  month: "YYYY-MM",
  week: "YYYY-Www",
  color: "#rrggbb",
  range: "a number",
};
const WIDGET_ROLES = new Set([
  "button",
  "link",
  "checkbox",
  "radio",
  "switch",
  "tab",
  "menuitem",
  "menuitemcheckbox",
  "menuitemradio",
  "option",
  "treeitem",
  "textbox",
  "searchbox",
  "combobox",
  "slider",
  "spinbutton",
]);
/** Roles whose content is their value, not their name. */
const FIELD_ROLES = new Set([
  "textbox",
  "searchbox",
  "combobox",
  "listbox",
  "slider",
  "spinbutton",
]);

/** @param {Element} element */
const ariaRole = (element) =>
  /^[a-z-]+/.exec(attributeOf(element, "role")?.trim().toLowerCase() ?? "")?.[0] ?? "";

/** @param {Element} element */
function isEditorRoot(element) {
  if (
    !(element instanceof HTMLElement) ||
    element.isContentEditable !== true ||
    element === document.documentElement
  )
    return false;
  return element === document.body || !element.parentElement?.isContentEditable;
}

/** @param {Element} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
function isTextField(element) {
  const TYPED = ["textbox", "searchbox", "spinbutton"];
  return (
    element instanceof HTMLTextAreaElement ||
    (element instanceof HTMLInputElement &&
      element.type !== "hidden" &&
      TYPED.includes(INPUT_ROLES[element.type] ?? "textbox"))
  );
}

/** The role of something that is a control by its markup; otherwise "". @param {Element} element */
function controlRole(element) {
  const declared = ariaRole(element);
  if (WIDGET_ROLES.has(declared)) return declared;
  if (element instanceof HTMLInputElement)
    return element.type === "hidden"
      ? ""
      : element.list
        ? "combobox"
        : (INPUT_ROLES[element.type] ?? "textbox");
  if (element instanceof HTMLSelectElement)
    return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (element instanceof HTMLMediaElement) return element.controls ? element.localName : "";
  const tag = element.localName;
  if (tag === "a" || tag === "area")
    return hasAttribute(element, "href") || hasAttribute(element, "xlink:href") ? "link" : "";
  if (tag === "button" || tag === "summary") return "button";
  return tag === "textarea" || isEditorRoot(element) ? "textbox" : "";
}

/** @param {Element} element @param {string} attribute @returns {Element[]} */
function referenced(element, attribute) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return (attributeOf(element, attribute)?.split(/\s+/) ?? []).flatMap(
    (id) => root.getElementById?.(id) ?? [],
  );
}

/** @param {Element} element @returns {Element[]} */
const labelsOf = (element) =>
  "labels" in element && element.labels instanceof NodeList
    ? /** @type {Element[]} */ ([...element.labels])
    : [];

/** @param {Element} element @param {string} pseudo */
function generatedText(element, pseudo) {
  // Icon fonts draw from the private use area, which says nothing.
  return (
    /^"(.*)"$/.exec(getComputedStyle(element, pseudo).content)?.[1].replace(/[\p{Co}\\]/gu, "") ??
    ""
  );
}

/**
 * The text that an element contributes to a name, read no further than `most` characters.
 * @param {Element} root @param {{ most?: number, without?: Element, hidden?: boolean, drawnOnly?: boolean }} how
 */
function contentOf(root, { most = LONGEST_NAME, without, hidden = false, drawnOnly = false } = {}) {
  let text = "";
  let budget = 400;
  /** @param {Element} element */
  const read = (element) => {
    for (const node of childrenOf(element)) {
      if (text.length > most * 2 || budget-- < 0) return;
      if (node instanceof Text) text += node.data.replace(/\s+/g, " ");
      if (!(node instanceof Element) || node === without) continue;
      if (node instanceof SVGTitleElement) text += ` ${node.textContent} `;
      if (
        UNDRAWN.has(node.localName) ||
        node instanceof HTMLSelectElement ||
        node instanceof HTMLTextAreaElement
      )
        continue;
      const { display, visibility } = getComputedStyle(node);
      if (
        !hidden &&
        (display === "none" ||
          visibility !== "visible" ||
          (!drawnOnly && node.ariaHidden === "true"))
      )
        continue;
      const own = drawnOnly ? null : attributeOf(node, "aria-label") || attributeOf(node, "alt");
      const gap =
        own || node.localName === "br" || (display !== "inline" && display !== "contents")
          ? " "
          : "";
      text += gap;
      if (own) text += own;
      else read(node);
      text += gap;
    }
  };
  read(root);
  return squeeze(text);
}

/** The short text just before a field that has no label, or just after a box to tick. @param {Element} element @param {boolean} after */
function neighbouringText(element, after) {
  /** @type {Node | null} */
  let node = element;
  for (let steps = 0; node && node !== document.body && steps < 8; steps++) {
    /** @type {Node | null} */
    const sibling = after ? node.nextSibling : node.previousSibling;
    node = sibling ?? node.parentElement;
    if (
      sibling instanceof Element &&
      (controlRole(sibling) || sibling.querySelector("input, select, textarea, button"))
    )
      break;
    const text =
      sibling instanceof Text
        ? squeeze(sibling.data)
        : sibling instanceof Element && isDrawn(sibling)
          ? contentOf(sibling)
          : "";
    if (text) return text.length <= 60 ? text : "";
  }
  return "";
}

/** The hidden, labelled list that a widget was put around or after. @param {Element} widget */
function listReplacedBy(widget) {
  const around = [widget, widget.parentElement, widget.parentElement?.parentElement];
  const before = around
    .map((element) => element?.previousElementSibling)
    .filter((list) => list && areaOf(boxOf(list)) < 10);
  const lists = [widget.querySelector("select"), ...before];
  return (
    lists.find(
      (list) => list instanceof HTMLSelectElement && (list.labels.length || list.ariaLabel),
    ) ?? null
  );
}

/** @param {Element} element @param {string} role */
function nameOf(element, role) {
  const attribute = (/** @type {string} */ name) => attributeOf(element, name) ?? "";
  const input = element instanceof HTMLInputElement ? element : null;
  const field = FIELD_ROLES.has(role) || !!input;
  const captions = referenced(element, "aria-labelledby").filter(
    (caption) => !field || caption !== element,
  );
  const replaced =
    role === "combobox" && !(element instanceof HTMLSelectElement) ? listReplacedBy(element) : null;
  const sources = [
    () => (replaced ? nameOf(replaced, "listbox") : ""),
    () =>
      captions
        .map(
          (label) =>
            attributeOf(label, "aria-label") ?? contentOf(label, { hidden: !isDrawn(label) }),
        )
        .join(" "),
    () => attribute("aria-label"),
    () =>
      labelsOf(element)
        .map((label) => contentOf(label, { without: element }))
        .join(" "),
    () => attribute("alt"),
    () =>
      input && role === "button"
        ? input.value ||
          (input.type === "button" ? "" : input.type === "reset" ? "Reset" : "Submit")
        : "",
    () => (field ? "" : contentOf(element) || contentOf(element, { drawnOnly: true })),
    () => attribute("title"),
    () =>
      attribute("placeholder") || attribute("aria-placeholder") || attribute("data-placeholder"),
    () => (field ? "" : generatedText(element, "::before") + generatedText(element, "::after")),
    () => (field ? "" : (element.querySelector("[title]")?.getAttribute("title") ?? "")),
    () =>
      role === "combobox" && !input && !(element instanceof HTMLSelectElement)
        ? contentOf(element)
        : "",
    () =>
      field || role === "checkbox"
        ? neighbouringText(element, role === "checkbox" || role === "radio")
        : "",
    () => (field ? attribute("name") : ""),
  ];
  for (const source of sources) {
    const name = squeeze(source());
    if (name) return cut(name, LONGEST_NAME);
  }
  return "";
}

/** @param {Element} element */
function isDisabled(element) {
  return (
    Element.prototype.matches.call(element, ":disabled") ||
    !!nearest(element, (ancestor) => ancestor.ariaDisabled === "true")
  );
}

/** @param {Element} element */
const isReadOnly = (element) =>
  (isTextField(element) && element.readOnly) || element.ariaReadOnly === "true";

/** Fields that held a password once still do after "show password". @type {WeakSet<Element>} */
const passwordFields = new WeakSet();

/** @param {Element} element */
function isPassword(element) {
  if (
    element instanceof HTMLInputElement &&
    (element.type === "password" || /password/.test(element.autocomplete))
  )
    passwordFields.add(element);
  return passwordFields.has(element);
}

/** Whether it is ticked; null for something that cannot be. @param {Element} element @returns {boolean | null} */
function checkedOf(element) {
  if (
    element instanceof HTMLInputElement &&
    (element.type === "checkbox" || element.type === "radio")
  )
    return element.checked;
  const declared = element.ariaChecked ?? element.ariaPressed;
  if (declared) return declared === "true";
  if (["checkbox", "radio", "switch"].includes(ariaRole(element))) return false;
  const inner = element.querySelectorAll("input[type=checkbox], input[type=radio]");
  return inner.length === 1 ? checkedOf(inner[0]) : null;
}

/** The whole value of a field; null for anything else. @param {Element} element @returns {string | null} */
function valueIn(element) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => squeeze(option.label)).join(", ");
  if (element instanceof HTMLInputElement && element.type === "file")
    return [...(element.files ?? [])].map((file) => file.name).join(", ");
  if (isTextField(element) || (element instanceof HTMLInputElement && element.type in VALUE_FORMS))
    return element.value;
  if (element instanceof HTMLElement && element.isContentEditable) return element.innerText.trim();
  if (!FIELD_ROLES.has(ariaRole(element))) return null;
  return element.ariaValueText ?? element.ariaValueNow ?? contentOf(element);
}

/** @typedef {{ text: string, cutFrom?: number }} Excerpt */

/** The start of a text; nothing for an empty one. @param {string | null} text @param {number} most @returns {Excerpt | undefined} */
function excerptOf(text, most = LONGEST_NAME) {
  if (!text) return undefined;
  return { text: cut(text, most), cutFrom: text.length > most ? text.length : undefined };
}

/** @param {Element} element @returns {{ invalid?: true, validationMessage?: Excerpt }} */
function validityOf(element) {
  const field =
    element instanceof HTMLInputElement ||
    element instanceof HTMLTextAreaElement ||
    element instanceof HTMLSelectElement
      ? element
      : null;
  const refused =
    field?.willValidate &&
    !field.validity.valid &&
    (!field.validity.valueMissing || field.matches(":user-invalid"));
  if (!refused && (element.ariaInvalid ?? "false") === "false") return {};
  const told = [
    ...referenced(element, "aria-errormessage"),
    ...referenced(element, "aria-describedby"),
  ]
    .map((part) => contentOf(part))
    .join(" ");
  const message = squeeze((refused && field.validationMessage) || told);
  return { invalid: true, validationMessage: excerptOf(message, LONGEST_VALUE) };
}

/** What hints at the purpose of a control with no name: an icon's class, a file name. @param {Element} element */
function hintOf(element) {
  const icon = element.querySelector("img, use, i, svg[class], span[class]") ?? element;
  const source = (attributeOf(icon, "src") ?? attributeOf(icon, "href") ?? "").replace(
    /^data:.*/s,
    "",
  );
  return squeeze(
    source.split("/").pop() ||
      attributeOf(icon, "class") ||
      attributeOf(element, "id") ||
      attributeOf(element, "class") ||
      (element instanceof SVGGeometryElement ? element.localName : ""),
  );
}

/** The colour of a swatch or a shape, which may be all that tells it from its neighbours. @param {Element} element */
function colourOf(element) {
  const style = getComputedStyle(element);
  const paint =
    element instanceof SVGGeometryElement || element instanceof SVGTextElement
      ? style.fill
      : element.firstElementChild || element.textContent?.trim()
        ? ""
        : style.backgroundColor;
  const channels = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(paint)?.slice(1);
  return channels
    ? `#${channels.map((channel) => Number(channel).toString(16).padStart(2, "0")).join("")}`
    : undefined;
}

/** Widgets with no ARIA show a choice by a class alone. @param {Element} element */
const looksSelected = (element) =>
  /(?:^|\s|(?<!not|non|un)[_-])(?:selected|active|chosen|clicked)(?:\s|$)/i.test(
    attributeOf(element, "class") ?? "",
  );

/**
 * A control's state, as `ControlState` in types/control_state.rs reads it. What does not apply is undefined, and so is not sent.
 * @param {Element} element @param {string} role @param {string} name
 */
function stateOf(element, role, name) {
  const value = valueIn(element);
  const password = isPassword(element);
  const input = element instanceof HTMLInputElement ? element : null;
  const checked = role === "link" ? null : checkedOf(element);
  const mixed = input?.indeterminate || element.ariaChecked === "mixed";
  const details =
    element.localName === "summary" && element.parentElement instanceof HTMLDetailsElement
      ? element.parentElement
      : null;
  const expanded = details ? String(details.open) : element.ariaExpanded;
  const options =
    element instanceof HTMLSelectElement
      ? [...element.options].filter((option) => !option.hidden)
      : [];
  const placeholder = squeeze(attributeOf(element, "placeholder") ?? "");
  const bare = role === "clickable" || role === "draggable";
  return {
    password: password ? (value ? "filled" : "empty") : undefined,
    value: password ? undefined : excerptOf(value, LONGEST_VALUE),
    placeholder: !value && placeholder !== name ? excerptOf(placeholder) : undefined,
    format: input && role === "textbox" ? VALUE_FORMS[input.type] : undefined,
    range:
      input?.type === "range"
        ? [String(Number(input.min || 0)), String(Number(input.max || 100))]
        : undefined,
    options: options.length
      ? options.slice(0, LISTED_OPTIONS).map((option) => cut(squeeze(option.label), 40))
      : undefined,
    moreOptions: options.length > LISTED_OPTIONS ? options.length - LISTED_OPTIONS : undefined,
    checked: checked === null ? undefined : mixed ? "mixed" : checked ? "checked" : "unchecked",
    expanded: expanded === "true" || expanded === "false" ? expanded === "true" : undefined,
    selected:
      element.ariaSelected === "true"
        ? "declared"
        : bare && looksSelected(element)
          ? "byClass"
          : undefined,
    current: (element.ariaCurrent ?? "false") !== "false" || undefined,
    required: hasAttribute(element, "required") || element.ariaRequired === "true" || undefined,
    readonly: isReadOnly(element) || undefined,
    disabled: isDisabled(element) || undefined,
    ...validityOf(element),
    hint: name ? undefined : excerptOf(hintOf(element), 40),
    colour: bare ? colourOf(element) : undefined,
  };
}
