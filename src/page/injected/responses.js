// Keeps the JSON that the page itself has received, for `page.responses()` in code.
//
// It runs in the page's own world, before tracker.js, so that its own reading is no work of the
// page's. It sends no request, and what it wraps must look and work as before.
(() => {
  const INSTALLED = Symbol.for("browse-url responses");
  if (INSTALLED in window) return;
  Object.defineProperty(window, INSTALLED, { value: true });

  // The page may replace any of these later.
  const { apply } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { CustomEvent, TextDecoder } = window;
  const { clone } = Response.prototype;
  const { read } = ReadableStreamDefaultReader.prototype;
  const { then } = Promise.prototype;
  const { stringify } = JSON;

  const MAX_RESPONSES = 100;
  const MAX_BODY_LENGTH = 4 << 20;
  const MAX_TOTAL_LENGTH = 12 << 20;
  const JSON_TYPE = /[/+]json\s*(;|$)/i;

  /** @type {{ url: string, status: number, body: string }[]} the newest last */
  const kept = [];
  let totalLength = 0;

  /** @type {(url: string, status: number, body: string) => void} */
  function keep(url, status, body) {
    if (body.length > MAX_BODY_LENGTH) return;
    kept.push({ url, status, body });
    totalLength += body.length;
    while (kept.length > MAX_RESPONSES || totalLength > MAX_TOTAL_LENGTH) {
      totalLength -= kept.shift()?.body.length ?? 0;
    }
  }

  /** @param {Response} response */
  async function keepFetched(response) {
    if (!JSON_TYPE.test(response.headers.get("content-type") ?? "")) return;
    const reader = apply(clone, response, []).body?.getReader();
    const decoder = new TextDecoder();
    let body = "";
    while (reader && body.length <= MAX_BODY_LENGTH) {
      const { value, done } = await apply(read, reader, []);
      body += decoder.decode(value, { stream: !done });
      if (done) return keep(response.url, response.status, body);
    }
    await reader?.cancel();
  }

  wrap(window, "fetch", (original, self, args) => {
    /** @param {Response} response */
    function onFulfilled(response) {
      // A body that breaks off is the page's to notice.
      apply(then, keepFetched(response), [undefined, () => {}]);
      return response;
    }
    return apply(then, apply(original, self, args), [onFulfilled]);
  });

  /** @this {XMLHttpRequest} */
  function keepLoaded() {
    if (!JSON_TYPE.test(this.getResponseHeader("content-type") ?? "")) return;
    const body = this.responseType === "json" ? stringify(this.response) : this.response;
    if (typeof body === "string") keep(this.responseURL, this.status, body);
  }
  wrap(XMLHttpRequest.prototype, "send", (original, self, args) => {
    apply(listen, self, ["load", keepLoaded]);
    return apply(original, self, args);
  });

  function answer() {
    // Each is stringified alone, since old libraries give arrays a `toJSON` that breaks them.
    const detail = `[${kept.map((response) => stringify(response)).join()}]`;
    apply(dispatch, window, [new CustomEvent("browse-url:answer", { detail })]);
  }
  const installListeners = () => apply(listen, window, ["browse-url:responses", answer]);
  installListeners();
  // document.open() drops the window's listeners.
  new MutationObserver(installListeners).observe(document, { childList: true });
})();
