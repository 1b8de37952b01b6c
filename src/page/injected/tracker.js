// Runs in the page's own world, before its scripts, to learn what an isolated world cannot see:
// which timers and requests an action caused, which elements have listeners, closed shadow roots,
// and file choosers. It talks to the probe (bridge.js) through events on the window.
(() => {
  const INSTALLED = Symbol.for("browse-url");
  if (INSTALLED in window) return;
  Object.defineProperty(window, INSTALLED, { value: true });

  /** A longer timer is a toast's or a session's time-out, not work in progress. */
  const LONGEST_TIMER_MS = 600;
  const LONGEST_REQUEST_MS = 3000;
  /** Work that repeats is followed for this long, or this often, and is then taken for a loop. */
  const REPEAT_MS = 700;
  const REPEATS = 3;
  /** An animation that an action set off, and that a script draws frame by frame, gets longer. */
  const FRAMES_MS = 2000;
  /** The cause of work that no action is waiting for. */
  const BACKGROUND = -1;

  // The page may replace any of these later.
  const { apply, ownKeys } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { CustomEvent, FocusEvent, Proxy, UIEvent, Element, HTMLInputElement, queueMicrotask } =
    window;
  const { composedPath } = Event.prototype;
  const { then } = Promise.prototype;
  const sourceOf = Function.prototype.toString;
  const now = performance.now.bind(performance);
  const create = document.createElement.bind(document);

  /**
   * Replaces a method. A proxy keeps its name and length, and still prints as native code.
   * @param {any} owner @param {string} name
   * @param {(original: Function, self: any, args: any[]) => any} around
   */
  function wrap(owner, name, around) {
    if (typeof owner?.[name] === "function")
      owner[name] = new Proxy(owner[name], { apply: around });
  }

  /** @param {number} value */
  const answer = (value) =>
    apply(dispatch, window, [new CustomEvent("browse-url:answer", { detail: value })]);
  /** @param {string} type @param {Element} element */
  const hand = (type, element) =>
    apply(dispatch, window, [new FocusEvent(type, { relatedTarget: element })]);

  // ---- Work that an action caused ----

  /** @typedef {{ cause: number, kind: string, started: number, until: number }} Work */
  /** The number of the current action; 0 is the loading of the page. */
  let action = 0;
  let waiting = true;
  /** The cause of the code now running, where it is known. @type {number | null} */
  let running = null;
  let turn = 0;
  /** @type {Set<Work>} */
  const pending = new Set();
  /** How often each kind of work has ended during this action. @type {Map<string, {count: number, first: number}>} */
  const ended = new Map();
  /** How often each kind of work began between actions. @type {Map<string, number>} */
  const unprompted = new Map();
  /** Requests that outlasted their wait and are still open: long polls and streams. @type {Set<string>} */
  const endless = new Set();
  /** @type {WeakMap<object, Work>} */
  const requests = new WeakMap();

  /** @param {string} kind @returns {number} */
  function causeOf(kind) {
    if (running !== null) return running;
    const event = window.event;
    if (event?.isTrusted && event instanceof UIEvent) return action;
    const request = event?.target && requests.get(event.target);
    if (request) return request.cause;
    const seen = unprompted.get(kind) ?? 0;
    if (!waiting && (seen || unprompted.size < 500)) unprompted.set(kind, seen + 1);
    return seen < 2 ? action : BACKGROUND;
  }

  /** @param {string} kind @param {number} patience @param {number} repeats @returns {Work} */
  function start(kind, patience, repeats) {
    const started = now();
    const earlier = ended.get(kind);
    const span = action > 0 && kind.startsWith("requestAnimationFrame") ? FRAMES_MS : REPEAT_MS;
    const loops = earlier && earlier.count >= repeats && started > earlier.first + span;
    const caused = causeOf(kind) === action && waiting && !loops && !endless.has(kind);
    const work = { cause: caused ? action : BACKGROUND, kind, started, until: started + patience };
    if (caused) pending.add(work);
    return work;
  }

  /** Ends `work`, and lends its cause to the code that runs next and to the promises it settles. @param {Work} work */
  function finish(work) {
    endless.delete(work.kind);
    if (pending.delete(work)) {
      const earlier = ended.get(work.kind);
      ended.set(work.kind, {
        count: (earlier?.count ?? 0) + 1,
        first: earlier?.first ?? work.started,
      });
    }
    running = work.cause;
    const mine = ++turn;
    let hops = 24;
    const hop = () => {
      if (turn !== mine) return;
      if (hops-- > 0) queueMicrotask(hop);
      else running = null;
    };
    hop();
  }

  /** @param {string} set @param {string} clear @param {Map<number, Work>} timers */
  function trackTimers(set, clear, timers) {
    const repeating = set === "setInterval";
    wrap(window, set, (original, self, args) => {
      const callback = args[0];
      const delay = typeof args[1] === "object" ? 0 : +args[1] || 0;
      if (typeof callback !== "function") return apply(original, self, args);
      const kind = `${set} ${delay} ${apply(sourceOf, callback, []).slice(0, 120)}`;
      const next = () => {
        const work = start(kind, delay + 250, set === "setTimeout" ? REPEATS : 1);
        if (delay > LONGEST_TIMER_MS && pending.delete(work)) work.cause = BACKGROUND;
        return work;
      };
      let work = next();
      args[0] = /** @this {unknown} @param {unknown[]} given */ function (...given) {
        finish(work);
        if (repeating) timers.set(id, (work = next()));
        else timers.delete(id);
        return apply(callback, this, given);
      };
      const id = apply(original, self, args);
      timers.set(id, work);
      return id;
    });
    wrap(window, clear, (original, self, args) => {
      const work = timers.get(args[0]);
      if (work) pending.delete(work);
      timers.delete(args[0]);
      return apply(original, self, args);
    });
  }
  const sharedIds = new Map();
  trackTimers("setTimeout", "clearTimeout", sharedIds);
  trackTimers("setInterval", "clearInterval", sharedIds);
  trackTimers("requestAnimationFrame", "cancelAnimationFrame", new Map());
  trackTimers("requestIdleCallback", "cancelIdleCallback", new Map());

  /** @param {unknown} url */
  const requestKind = (url) => `request ${`${url}`.split("?")[0]}`;

  /** @param {any} owner @param {string} name @param {(self: any, args: any[]) => string} kindOf */
  function trackPromises(owner, name, kindOf) {
    wrap(owner, name, (original, self, args) => {
      const promise = apply(original, self, args);
      const work = start(kindOf(self, args), LONGEST_REQUEST_MS, REPEATS);
      /** @param {unknown} value */
      const passOn = (value) => (finish(work), value);
      /** @param {unknown} error */
      const throwOn = (error) => {
        finish(work);
        throw error;
      };
      return apply(then, promise, [passOn, throwOn]);
    });
  }
  trackPromises(window, "fetch", (_, args) => requestKind(args[0]?.url ?? args[0]));
  for (const name of ["json", "text", "blob", "bytes", "arrayBuffer", "formData"]) {
    trackPromises(Response.prototype, name, (response) => `${requestKind(response?.url)} body`);
  }
  trackPromises(window.ReadableStreamDefaultReader?.prototype, "read", () => "stream");

  /** @type {WeakMap<object, string>} */
  const addresses = new WeakMap();
  wrap(XMLHttpRequest.prototype, "open", (original, self, args) => {
    const result = apply(original, self, args);
    addresses.set(self, requestKind(args[1]));
    return result;
  });

  /** @param {any} owner @param {string} name @param {string} reply @param {number} patience */
  function trackReplies(owner, name, reply, patience) {
    wrap(owner, name, (original, self, args) => {
      const work = start(addresses.get(self) ?? name, patience, REPEATS);
      if (reply === "loadend") requests.set(self, work);
      apply(listen, self, [reply, () => finish(work), { once: true }]);
      return apply(original, self, args);
    });
  }
  trackReplies(XMLHttpRequest.prototype, "send", "loadend", LONGEST_REQUEST_MS);
  trackReplies(WebSocket.prototype, "send", "message", LONGEST_TIMER_MS);
  trackReplies(Worker.prototype, "postMessage", "message", LONGEST_TIMER_MS);

  function begin() {
    for (const work of pending) {
      if (work.kind.startsWith("request") && work.until < now()) endless.add(work.kind);
    }
    pending.clear();
    ended.clear();
    action++;
    waiting = true;
  }

  /** Answers 1 while there is work to wait for, and 2 when only overdue requests are left. */
  function tellIfBusy() {
    let state = 0;
    for (const work of pending) {
      if (work.until > now()) return answer(1);
      if (work.kind.startsWith("request")) state = 2;
    }
    return answer(state);
  }

  // ---- Listeners ----

  /** The same bits as in bridge.js. @type {Record<string, number>} */
  const USES = Object.setPrototypeOf(
    {
      click: 1,
      dblclick: 1,
      mousedown: 17,
      mouseup: 1,
      pointerdown: 17,
      pointerup: 1,
      contextmenu: 1,
      doubleclick: 1,
      drop: 2,
      dragover: 2,
      mouseenter: 4,
      mouseover: 4,
      pointerenter: 4,
      wheel: 8,
    },
    null,
  );
  const HANDLERS = Object.keys(USES).map((type) => ({ property: `on${type}`, bit: USES[type] }));
  /** @type {WeakMap<object, {type: string, listener: unknown}[]>} */
  const listeners = new WeakMap();

  wrap(EventTarget.prototype, "addEventListener", (original, self, args) => {
    if (typeof args[0] === "string" && args[0] in USES && self instanceof Element) {
      const known = listeners.get(self) ?? [];
      if (known.length < 50) listeners.set(self, [...known, { type: args[0], listener: args[1] }]);
    }
    return apply(original, self, args);
  });
  wrap(EventTarget.prototype, "removeEventListener", (original, self, args) => {
    const known = listeners.get(self);
    if (known)
      listeners.set(
        self,
        known.filter(({ type, listener }) => type !== args[0] || listener !== args[1]),
      );
    return apply(original, self, args);
  });

  /** @param {Event} event */
  function tellUses(event) {
    const element = /** @type {any} */ (apply(composedPath, event, [])[0]);
    let bits = 0;
    for (const { type } of listeners.get(element) ?? []) bits |= USES[type];
    for (const { property, bit } of HANDLERS) if (element[property]) bits |= bit;
    // React, Svelte and Solid listen at the root, and keep each handler on its element.
    for (const key of ownKeys(element)) {
      if (typeof key !== "string") continue;
      if (key.startsWith("__reactContainer")) return answer(0);
      if (!key.startsWith("__reactProps"))
        bits |= /^(__|\$\$)/.test(key) ? (USES[key.slice(2)] ?? 0) : 0;
      else
        for (const name in element[key])
          if (element[key][name] && name.startsWith("on"))
            bits |= USES[name.slice(2).toLowerCase()] ?? 0;
    }
    return (bits || event.currentTarget !== window) && answer(bits);
  }

  // ---- Closed shadow roots ----

  // A closed root cannot cross worlds in an event. A loose element can, and then tells where it was put.
  wrap(Element.prototype, "attachShadow", (original, self, args) => {
    const root = apply(original, self, args);
    if (root.mode === "closed") {
      const courier = create("template");
      hand("browse-url:courier", courier);
      root.appendChild(courier);
      apply(dispatch, courier, [new CustomEvent("browse-url:arrived")]);
      root.removeChild(courier);
      apply(listen, root, ["browse-url:uses", tellUses, true]);
    }
    return root;
  });

  // ---- File choosers opened from script, perhaps on an input that is in no document ----

  /** @param {Function} original @param {unknown} self @param {any[]} args */
  function catchChooser(original, self, args) {
    const opens = original !== dispatch || args[0]?.type === "click";
    if (!(
      waiting &&
      action > 0 &&
      opens &&
      self instanceof HTMLInputElement &&
      self.type === "file"
    ))
      return apply(original, self, args);
    if (self.isConnected && original.name !== "showPicker") return apply(original, self, args);
    hand("browse-url:chooser", self);
    return undefined;
  }
  wrap(HTMLElement.prototype, "click", catchChooser);
  wrap(HTMLInputElement.prototype, "showPicker", catchChooser);
  wrap(EventTarget.prototype, "dispatchEvent", catchChooser);

  const end = () => (waiting = false);
  function attend() {
    apply(listen, window, ["browse-url:begin", begin]);
    apply(listen, window, ["browse-url:end", end]);
    apply(listen, window, ["browse-url:busy", tellIfBusy]);
    apply(listen, window, ["browse-url:uses", tellUses, true]);
  }
  attend();
  // document.open() drops the window's listeners.
  new MutationObserver(attend).observe(document, { childList: true });
})();
