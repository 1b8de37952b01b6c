// Keeps a log of what the page sends, how it is answered, and whether an action caused it.
//
// It runs in the page's own world after tracker.js, which it asks for causes. The probe reads the
// log as JSON text. What it wraps must look and work as before, and no body is ever kept.
(() => {
  const INSTALLED = Symbol.for("browse-url requests");
  if (INSTALLED in window) return;
  Object.defineProperty(window, INSTALLED, { value: true });

  // The page may replace any of these later.
  const { apply } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { CustomEvent, FocusEvent, HTMLAnchorElement, HTMLFormElement, UIEvent, URL } = window;
  const { then } = Promise.prototype;
  const { getAttribute } = Element.prototype;
  const { stringify } = JSON;
  const now = performance.now.bind(performance);

  /** The tracker's answers to "cause". */
  const CAUSE = { action: 1, page: 2, unknownDuringAction: 3 };
  const MAX_LOGGED = 200;
  /** How many of an action's requests each snapshot carries. */
  const MAX_SENT = 12;
  const MAX_URL_LENGTH = 500;
  /** A request that has had no answer for longer is no longer waited for. */
  const MAX_WAIT_MS = 8000;
  /** An address that the page has used this often by itself is its own, where the cause is unknown. */
  const UNPROMPTED_REPEATS = 2;

  /**
   * One request or message, as `SentRequest` in types/traffic.rs reads it.
   * @typedef {object} LoggedRequest
   * @property {number} id
   * @property {{ http: string } | "socket" | "worker"} channel with the HTTP method
   * @property {string} url
   * @property {"awaited" | "unknown" | "failed" | "answered" | { status: number }} answer
   * @property {boolean} byAction
   * @property {number} sentAt
   */

  /** @type {LoggedRequest[]} the newest last */
  const log = [];
  let lastId = 0;
  let lastAnswer = 0;

  /** @param {unknown} url */
  function absolute(url) {
    try {
      return new URL(`${url}`, document.baseURI).href.slice(0, MAX_URL_LENGTH);
    } catch {
      return "";
    }
  }

  /** @param {string} url */
  function isCausedByAction(url) {
    lastAnswer = 0;
    const question = new FocusEvent("browse-url:cause", { relatedTarget: window.event?.target });
    apply(dispatch, window, [question]);
    if (lastAnswer !== CAUSE.unknownDuringAction) return lastAnswer === CAUSE.action;
    if (window.event?.isTrusted && window.event instanceof UIEvent) return true;
    return log.filter((known) => known.url === url && !known.byAction).length < UNPROMPTED_REPEATS;
  }

  /**
   * Tells the guard on writes, if the run has one, whether an action caused this one.
   * @param {string} url
   * @param {boolean} byAction
   */
  function announce(url, byAction) {
    const detail = `{"url":${stringify(url)},"byAction":${byAction}}`;
    apply(dispatch, window, [new CustomEvent("browse-url:sending", { detail })]);
  }

  /**
   * @param {LoggedRequest["channel"]} channel
   * @param {unknown} address
   * @param {LoggedRequest["answer"]} answer
   */
  function add(channel, address, answer) {
    const url = absolute(address);
    const byAction = isCausedByAction(url);
    /** @type {LoggedRequest} */
    const request = { id: ++lastId, channel, url, answer, byAction, sentAt: now() };
    const leavesThePage = channel === "worker" || /^(http|ws)/.test(url);
    const isRead = typeof channel === "object" && /^(GET|HEAD|OPTIONS)$/.test(channel.http);
    if (!isRead && channel !== "worker") announce(url, byAction);
    // A page's own messages can be many, and nothing asks for them.
    if (!leavesThePage || (typeof channel === "string" && !byAction)) return request;
    log.push(request);
    if (log.length > MAX_LOGGED)
      log.splice(
        Math.max(
          0,
          log.findIndex((old) => !old.byAction),
        ),
        1,
      );
    return request;
  }

  /** @param {unknown} method */
  const http = (method) => ({ http: `${method || "GET"}`.toUpperCase() });

  wrap(window, "fetch", (original, self, args) => {
    const promise = apply(original, self, args);
    const method = args[1]?.method ?? args[0]?.method;
    const request = add(http(method), args[0]?.url ?? args[0], "awaited");
    /** @param {Response} response */
    function onFulfilled(response) {
      // The status of an answer from another site may be hidden.
      request.answer = response?.status ? { status: response.status } : "answered";
      return response;
    }
    /** @param {any} error */
    function onRejected(error) {
      request.answer = error?.name === "AbortError" ? "unknown" : "failed";
      throw error;
    }
    return apply(then, promise, [onFulfilled, onRejected]);
  });

  /** @type {WeakMap<object, { method: unknown, url: unknown }>} */
  const openedXhrs = new WeakMap();
  wrap(XMLHttpRequest.prototype, "open", (original, self, args) => {
    const result = apply(original, self, args);
    openedXhrs.set(self, { method: args[0], url: args[1] });
    return result;
  });
  wrap(XMLHttpRequest.prototype, "send", (original, self, args) => {
    const opened = openedXhrs.get(self);
    if (!opened) return apply(original, self, args);
    const request = add(http(opened.method), opened.url, "awaited");
    /** @type {Record<string, () => LoggedRequest["answer"]>} */
    const endings = {
      load: () => ({ status: self.status }),
      error: () => "failed",
      timeout: () => "failed",
      abort: () => "unknown",
    };
    for (const [type, answer] of Object.entries(endings)) {
      const onEnd = () => {
        // The object may be used for a later request too.
        if (request.answer === "awaited") request.answer = answer();
      };
      apply(listen, self, [type, onEnd, { once: true }]);
    }
    return apply(original, self, args);
  });

  /**
   * Logs messages. The next one that comes back counts as the answer.
   * @param {any} owner
   * @param {string} name
   * @param {"socket" | "worker"} channel
   */
  function logMessages(owner, name, channel) {
    wrap(owner, name, (original, self, args) => {
      const result = apply(original, self, args);
      const request = add(channel, self.url ?? "", channel === "socket" ? "awaited" : "unknown");
      const onAnswer = () => (request.answer = "answered");
      if (request.byAction) apply(listen, self, ["message", onAnswer, { once: true }]);
      return result;
    });
  }
  logMessages(WebSocket.prototype, "send", "socket");
  // What a worker then sends cannot be seen from here.
  logMessages(Worker.prototype, "postMessage", "worker");

  wrap(Navigator.prototype, "sendBeacon", (original, self, args) => {
    add(http("POST"), args[0], "unknown");
    return apply(original, self, args);
  });

  // A picture that is in no document is loaded only for its request.
  const source = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
  wrap(source, "set", (original, self, args) => {
    if (!self.isConnected) add(http("GET"), args[0], "unknown");
    return apply(original, self, args);
  });
  if (source) Object.defineProperty(HTMLImageElement.prototype, "src", source);

  // A form or a link may load into another frame, or get an answer that leaves the page as it is.

  /**
   * @param {HTMLFormElement} form
   * @param {Element | null} submitter
   */
  function logForm(form, submitter) {
    // A field named "method" or "action" takes the place of the form's own property.
    const setting = (/** @type {string} */ name) =>
      submitter?.getAttribute(`form${name}`) ?? apply(getAttribute, form, [name]);
    const method = setting("method")?.toLowerCase();
    if (method === "dialog") return;
    add(http(method === "post" ? method : "GET"), setting("action") || location.href, "unknown");
  }
  wrap(HTMLFormElement.prototype, "submit", (original, self, args) => {
    const result = apply(original, self, args);
    logForm(self, null);
    return result;
  });

  /** @param {SubmitEvent} event */
  function onSubmit({ defaultPrevented, target, submitter }) {
    if (!defaultPrevented && target instanceof HTMLFormElement) logForm(target, submitter);
  }

  /** @param {MouseEvent} event */
  function onClick(event) {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    if (event.defaultPrevented || !link?.href) return;
    const staysHere =
      link.href.includes("#") && link.href.split("#")[0] === location.href.split("#")[0];
    if (!staysHere) add(http("GET"), link.href, "unknown");
  }

  /** @type {(value: string | number) => void} */
  const answer = (value) =>
    apply(dispatch, window, [new CustomEvent("browse-url:answer", { detail: value })]);
  /** @type {(request: LoggedRequest) => boolean} */
  const isAwaited = ({ byAction, answer, sentAt }) =>
    byAction && answer === "awaited" && now() < sentAt + MAX_WAIT_MS;
  /** @type {(request: LoggedRequest) => boolean} */
  const succeeded = ({ answer }) =>
    typeof answer === "object" ? answer.status < 400 : answer === "answered";
  // Each is stringified alone, since old libraries give arrays a `toJSON` that breaks them.
  /** @type {(requests: LoggedRequest[]) => string} */
  const toJson = (requests) => `[${requests.map((request) => stringify(request)).join()}]`;

  /** @type {Record<string, (event: any) => unknown>} */
  const LISTENERS = {
    submit: onSubmit,
    click: onClick,
    "browse-url:answer": (event) => (lastAnswer = event.detail),
    "browse-url:sent": () =>
      answer(toJson(log.filter(({ byAction }) => byAction).slice(-MAX_SENT))),
    "browse-url:requests": () => answer(toJson(log)),
    "browse-url:answered": () => answer(log.findLast(succeeded)?.id ?? 0),
    "browse-url:unanswered": () => answer(log.filter(isAwaited).length),
  };
  function installListeners() {
    for (const [type, listener] of Object.entries(LISTENERS))
      apply(listen, window, [type, listener]);
  }
  installListeners();
  // document.open() drops the window's listeners.
  new MutationObserver(installListeners).observe(document, { childList: true });
})();
