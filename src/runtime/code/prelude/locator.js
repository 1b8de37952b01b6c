// Playwright's `Locator`. It holds only its query, which is run anew for each call.

/** @typedef {{ timeout?: number }} Timeout */
/**
 * @typedef {Timeout & { button?: string, clickCount?: number, modifiers?: string[] }} Click
 * @typedef {string | { label?: string, value?: string, index?: number }} WantedOption
 */
/** @typedef {{ handler: (dialog: object) => unknown, once: boolean }} DialogListener */

/** @type {DialogListener[]} */
let dialogListeners = [];

/**
 * Does an action, and has a listener answer the dialog that it opens.
 * @param {object} action without its marks, for which the queries stand
 * @param {{ targets?: Query[], focus?: Query } & Timeout} [where]
 * @returns {Promise<{ status: number }>}
 */
async function act(action, where) {
  const { dialog, status } = callHost("act", { action, ...where });
  const listeners = dialog ? dialogListeners : [];
  if (dialog) dialogListeners = dialogListeners.filter(({ once }) => !once);
  for (const { handler } of listeners) {
    await handler({
      type: () => dialog.kind,
      message: () => dialog.message,
      accept: (/** @type {string} */ text) => act({ type: "dialog", accept: true, text }),
      dismiss: () => act({ type: "dialog", accept: false }),
    });
  }
  return { status };
}

/**
 * @param {unknown} text
 * @returns {string}
 */
function textToType(text) {
  if (typeof text === "string" || Number.isFinite(text)) return `${text}`;
  throw new TypeError(`the text to type is ${written(text)}`);
}

/** @type {(keys: string) => string} */
const keysOf = (keys) => `${keys}`.replace("ControlOrMeta", "Control");

/**
 * The action for a click. Options that would make it another click are refused, never ignored.
 * @param {Click} options
 */
function clickTypeOf(options) {
  const { button = "left", clickCount = 1 } = options;
  const types = { "left 1": "click", "left 2": "double_click", "right 1": "right_click" };
  const type = Reflect.get(types, `${button} ${clickCount}`);
  if (type && !("position" in options) && !("trial" in options)) return type;
  throw new TypeError(`there is no click with ${written(options)}`);
}

/**
 * The `select` action goes by labels, and one option's value may be another's label.
 * @param {Query} list
 * @param {WantedOption} wanted
 */
async function labelOfOption(list, wanted) {
  if (typeof wanted !== "object" || wanted === null) return textToType(wanted);
  if (wanted.label !== undefined) return textToType(wanted.label);
  const options = locatorOf(list).locator("option");
  if (wanted.index !== undefined) return options.nth(wanted.index).textContent();
  const value = textToType(wanted.value);
  const index = (await options.allAttributes("value")).indexOf(value);
  return index < 0 ? value : options.nth(index).textContent();
}

/**
 * The query with further steps.
 * @param {Query} query
 * @param {string} method
 * @param {unknown[]} given its arguments
 * @param {Step[]} steps
 * @returns {any} a locator
 */
function narrowed(query, method, given, steps) {
  const words = `${query.words && `${query.words}.`}${method}(${given.map(written).join(", ")})`;
  return locatorOf({ steps: [...query.steps, ...steps], words });
}

/** @param {Query} query */
function findersOf(query) {
  const entries = Object.entries(FINDERS).map(([name, stepsOf]) => [
    name,
    (/** @type {unknown[]} */ ...given) => narrowed(query, name, given, stepsOf(...given)),
  ]);
  return Object.fromEntries(entries);
}

/** @param {Query} query */
function narrowersOf(query) {
  /** @type {(index: number) => any} */
  const nth = (index) => narrowed(query, "nth", [index], [{ kind: "nth", index }]);
  /** @type {(kind: string) => (other: { _query: Query }) => any} */
  const joinedBy = (kind) => (other) =>
    narrowed(query, kind, [other], [{ kind, steps: other._query.steps }]);
  const count = async () => callHost("count", { query });
  return {
    filter: (/** @type {Filter} */ filter) =>
      narrowed(query, "filter", [filter], filterSteps(filter)),
    nth,
    first: () => nth(0),
    last: () => nth(-1),
    or: joinedBy("or"),
    and: joinedBy("and"),
    contentFrame: () => narrowed(query, "contentFrame", [], [{ kind: "frame" }]),
    count,
    all: async () => Array.from({ length: await count() }, (_, index) => nth(index)),
  };
}

/** @param {Query} query */
function actionsOf(query) {
  /** @type {(action: object, options?: Timeout) => Promise<void>} */
  async function on(action, options) {
    await act(action, { targets: [query], timeout: options?.timeout });
  }
  /** @type {(action: object, options?: Timeout) => Promise<void>} */
  async function withFocus(action, options) {
    await act(action, { focus: query, timeout: options?.timeout });
  }
  /** @type {(options?: Click) => Promise<void>} */
  async function click(options = {}) {
    const keys = keysOf(options.modifiers?.join("+") ?? "");
    const type = clickTypeOf(options);
    if (keys) await act({ type: "key_down", keys });
    await on({ type }, options);
    if (keys) await act({ type: "key_up", keys });
  }
  /** @type {(wanted: WantedOption | WantedOption[], options?: Timeout) => Promise<void>} */
  async function selectOption(wanted, options) {
    const list = locatorOf(query);
    const takesSeveral = (await list.getAttribute("multiple", options)) !== null;
    const labels = [];
    for (const one of [wanted].flat()) labels.push(await labelOfOption(query, one));
    // The `select` action adds to what is chosen, where Playwright replaces it.
    const chosen = takesSeveral ? await list.locator("option:checked").allTextContents() : [];
    for (const label of chosen) {
      if (!labels.includes(label)) await takeOutOption(label);
    }
    for (const option of labels) await on({ type: "select", option }, options);
  }
  /** @type {(option: string) => Promise<void>} */
  async function takeOutOption(option) {
    await act({ type: "key_down", keys: "Control" });
    await on({ type: "select", option });
    await act({ type: "key_up", keys: "Control" });
  }
  /** @type {(paths: string | string[], options?: Timeout) => Promise<void>} */
  function setInputFiles(paths, options) {
    const [path, ...more] = [paths].flat();
    return on({ type: "upload", path, more }, options);
  }
  /** @type {(text: string, options?: Timeout) => Promise<void>} */
  const type = async (text, options) =>
    withFocus({ type: "type", text: textToType(text) }, options);
  /** @type {Record<string, (...given: any[]) => Promise<unknown>>} */
  const actions = {
    click,
    dblclick: (options) => click({ ...options, clickCount: 2 }),
    hover: (options) => on({ type: "hover" }, options),
    fill: async (text, options) => on({ type: "fill", text: textToType(text) }, options),
    clear: (options) => on({ type: "fill", text: "" }, options),
    edit: async (old, text) => on({ type: "edit", old: textToType(old), new: textToType(text) }),
    press: (keys, options) => withFocus({ type: "press", keys: keysOf(keys) }, options),
    pressSequentially: type,
    type,
    selectOption,
    check: (options) => on({ type: "check" }, options),
    uncheck: (options) => on({ type: "uncheck" }, options),
    setChecked: (checked, options) => on({ type: checked ? "check" : "uncheck" }, options),
    setInputFiles,
    dragTo: (target) => act({ type: "drag" }, { targets: [query, target._query] }),
    focus: async (options) => callHost("focus", { query, timeout: options?.timeout }),
    scrollIntoViewIfNeeded: async (options) =>
      callHost("show", { query, timeout: options?.timeout }),
    waitFor: async ({ state = "visible", timeout } = {}) =>
      callHost("waitFor", { query, state, timeout }),
  };
  return actions;
}

/** @param {Query} query */
function readersOf(query) {
  /** @type {(property: string, options?: Timeout, name?: string) => Promise<any>} */
  const one = async (property, options, name) =>
    callHost("read", { query, property, name, of: "one", timeout: options?.timeout })[0];
  /** @type {(property: string, name?: string) => Promise<any[]>} */
  const all = async (property, name) => callHost("read", { query, property, name, of: "all" });
  const isVisible = async () =>
    callHost("read", { query, property: "visible", of: "atMostOne" })[0] ?? false;
  /** @type {Record<string, (...given: any[]) => Promise<unknown>>} */
  const readers = {
    innerText: (options) => one("innerText", options),
    textContent: (options) => one("textContent", options),
    innerHTML: (options) => one("markup", options),
    inputValue: (options) => one("inputValue", options),
    getAttribute: (name, options) => one("attribute", options, `${name}`),
    allInnerTexts: () => all("innerText"),
    allTextContents: () => all("textContent"),
    allAttributes: (name) => all("attribute", `${name}`),
    isVisible,
    isHidden: async () => !(await isVisible()),
    isEnabled: (options) => one("enabled", options),
    isDisabled: async (options) => !(await one("enabled", options)),
    isEditable: (options) => one("editable", options),
    isChecked: (options) => one("checked", options),
  };
  return readers;
}

/** @param {Query} query */
function locatorOf(query) {
  return withKnownMembers("a locator", {
    _query: query,
    ...findersOf(query),
    ...narrowersOf(query),
    ...actionsOf(query),
    ...readersOf(query),
  });
}
