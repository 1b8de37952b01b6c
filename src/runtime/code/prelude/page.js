// Playwright's `Page`, for whichever tab is current.
//
// Each action has waited for what it caused when it returns, so most of Playwright's waits have
// nothing left to do.

const URL_WAIT_MS = 5000;
const URL_POLL_MS = 250;

/** @type {(ms: number) => Promise<void>} */
async function waitForTimeout(ms) {
  if (ms >= 1) await act({ type: "wait", ms: Math.round(ms) });
}

/** @returns {string} */
const currentUrl = () => callHost("url");

/** Whether code has begun a load that it has not awaited yet. */
let isLoading = false;

/**
 * @param {object} action one that loads a page
 */
async function load(action) {
  // Under `Promise.all` or `forEach`, each branch would read the page that was loaded last.
  if (isLoading) throw new Error("there is one page: load each in turn, with for…of and await");
  isLoading = true;
  const { status } = await act(action).finally(() => (isLoading = false));
  const url = currentUrl();
  return { status: () => status, ok: () => status < 400, url: () => url };
}

/**
 * @param {TextPattern | ((url: object) => boolean)} wanted a text is a glob
 * @param {string} url
 */
function isWantedUrl(wanted, url) {
  if (typeof wanted === "function") return wanted(new ParsedUrl(url));
  if (wanted instanceof RegExp) return url.search(wanted) >= 0;
  const literal = wanted.replace(/[.+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`${literal.replace(/\*+/g, ".*")}$`).test(url);
}

/** @type {(wanted: Parameters<typeof isWantedUrl>[0], options?: Timeout) => Promise<void>} */
async function waitForURL(wanted, { timeout = URL_WAIT_MS } = {}) {
  // In a `Promise.all`, the click that it waits for comes after it.
  await null;
  const deadline = Date.now() + timeout;
  while (!isWantedUrl(wanted, currentUrl())) {
    if (Date.now() > deadline) throw new Error(`the address is still ${currentUrl()}`);
    await waitForTimeout(URL_POLL_MS);
  }
}

/**
 * The JSON that the page has received since it loaded, oldest first.
 * @param {TextPattern} [wanted] a part of the address
 * @returns {{ url: string, status: number, json: unknown }[]}
 */
function responses(wanted = "") {
  if (typeof wanted === "function") throw new TypeError("responses takes a part of the address");
  /** @type {(response: { url: string }) => boolean} */
  const isWanted = ({ url }) =>
    wanted instanceof RegExp ? url.search(wanted) >= 0 : url.includes(wanted);
  return callHost("responses").filter(isWanted);
}

/** @type {(once: boolean) => (event: string, handler: DialogListener["handler"]) => void} */
const listening = (once) => (event, handler) => {
  if (event !== "dialog") throw new TypeError('the only event is "dialog"');
  dialogListeners.push({ handler, once });
};

/** @type {Record<string, (...given: any[]) => Promise<unknown>>} */
const keyboard = {
  press: (keys) => act({ type: "press", keys: keysOf(keys) }),
  down: (keys) => act({ type: "key_down", keys: keysOf(keys) }),
  up: (keys) => act({ type: "key_up", keys: keysOf(keys) }),
  type: async (text) => act({ type: "type", text: textToType(text) }),
  insertText: (text) => keyboard.type(text),
};

/** @type {Record<string, (x: number, y: number, options?: Click) => Promise<unknown>>} */
const mouse = {
  async click(x, y, options = {}) {
    if (clickTypeOf(options) !== "click") throw new TypeError("for such a click, use a locator");
    return act({ type: "click_at", x, y });
  },
  move: (x, y) => act({ type: "hover_at", x, y }),
  wheel(x, y) {
    const across = x < 0 ? "left" : "right";
    const along = y < 0 ? "up" : "down";
    return act({ type: "scroll", direction: Math.abs(x) > Math.abs(y) ? across : along });
  },
};

const pageFinders = findersOf({ steps: [], words: "" });

/** The older forms, such as `page.click(selector)`. */
const bySelector = ["click", "fill", "check", "selectOption", "innerText", "textContent"].map(
  (method) => [
    method,
    (/** @type {string} */ selector, /** @type {unknown[]} */ ...given) =>
      pageFinders.locator(selector)[method](...given),
  ],
);

const pageObject = withKnownMembers("page", {
  ...pageFinders,
  goto: (/** @type {unknown} */ url) => load({ type: "navigate", url: url && `${url}` }),
  goBack: () => load({ type: "back" }),
  goForward: () => load({ type: "forward" }),
  reload: () => load({ type: "reload" }),
  url: currentUrl,
  title: async () => callHost("title"),
  responses,
  keyboard: withKnownMembers("keyboard", keyboard),
  mouse: withKnownMembers("mouse", mouse),
  on: listening(false),
  once: listening(true),
  waitForTimeout,
  waitForURL,
  waitForLoadState: async () => {},
  waitForNavigation: async () => {},
  /** @type {(selector: string, options?: object) => Promise<unknown>} */
  async waitForSelector(selector, options) {
    const first = pageFinders.locator(selector).first();
    await first.waitFor(options);
    return first;
  },
  ...Object.fromEntries(bySelector),
});
