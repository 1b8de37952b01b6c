// Learns what an isolated world cannot see: which timers and requests an action caused, which
// elements have listeners, closed shadow roots, and file choosers.
//
// It runs in the page's own world, before the page's scripts, and talks to the probe (bridge.js)
// through events on the window. What it wraps must look and work as before.
(() => {
  const INSTALLED = Symbol.for("browse-url");
  if (INSTALLED in window) return;
  Object.defineProperty(window, INSTALLED, { value: true });

  // The page may replace any of these later.
  const { apply, ownKeys } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { CustomEvent, FocusEvent, UIEvent, Element, HTMLInputElement } = window;
  const { queueMicrotask, EventSource, WebSocket } = window;
  const { composedPath } = Event.prototype;
  const { then } = Promise.prototype;
  const functionToString = Function.prototype.toString;
  const now = performance.now.bind(performance);
  const createElement = document.createElement.bind(document);

  /** @type {(value: number) => void} */
  const answer = (value) =>
    apply(dispatch, window, [new CustomEvent("browse-url:answer", { detail: value })]);

  /** @type {(type: string, element: Element) => void} */
  const sendElement = (type, element) =>
    apply(dispatch, window, [new FocusEvent(type, { relatedTarget: element })]);

  // ---- Work that an action caused ----

  /**
   * A timer, a request or a message that the page is waiting for.
   * @typedef {object} Work
   * @property {number} cause the number of an action, or `BACKGROUND`
   * @property {number} origin the same, but also for work that is not waited for
   * @property {number} longTimers how many long timers lie between that action and this work
   * @property {boolean} isRequest
   * @property {string} kind the same for each repetition of the same work
   * @property {number} startedAt
   * @property {number} deadline after this it is no longer waited for
   */

  /** A longer timer is a toast's or a session's time-out, not work in progress. */
  const MAX_TIMER_MS = 600;
  const TIMER_GRACE_MS = 250;
  /** An action that shows no effect is given as long as this for a timer that it has set. */
  const MAX_LINGER_TIMER_MS = 3000;
  /** What an action does after more timers than this, or a longer one, is taken for polling. */
  const MAX_LONG_TIMERS = 2;
  const MAX_DELAYED_EFFECT_MS = 10000;
  const MAX_REQUEST_MS = 3000;
  /** Work that repeats is followed for this long, and this often, and is then taken for a loop. */
  const LOOP_MS = 700;
  const LOOP_REPEATS = 3;
  /** An animation that an action set off, and that a script draws frame by frame, gets longer. */
  const ANIMATION_LOOP_MS = 2000;
  /** Work that began this often between actions is the page's own. */
  const UNPROMPTED_REPEATS = 2;
  const MAX_UNPROMPTED_KINDS = 500;
  /** For how many rounds of microtasks finished work lends its cause. */
  const CAUSE_MICROTASKS = 24;
  /** How much of a callback's source tells one kind of timer from another. */
  const CALLBACK_SOURCE_LENGTH = 120;
  /** The cause of work that no action is waiting for. */
  const BACKGROUND = -1;
  /** The answers to "busy", as in bridge.js. */
  const STATE = { idle: 0, working: 1, overdue: 2 };
  /** The answers to "cause", as in bridge.js and requests.js. */
  const CAUSE = { action: 1, page: 2, unknownDuringAction: 3 };

  /** The number of the current action; 0 is the loading of the page. */
  let action = 0;
  let isActing = true;
  /** @type {Work | null} the work whose end the code now running follows from, where that is known */
  let runningWork = null;
  /** @type {Set<Work>} the current action's timers that are too long to be waited for at once */
  const longTimers = new Set();
  let finishCount = 0;
  /** @type {Set<Work>} */
  const pendingWork = new Set();
  /** @type {Map<string, { count: number, firstStartedAt: number }>} by kind, in this action */
  const finishedWork = new Map();
  /** @type {Map<string, number>} how often each kind of work began between actions */
  const unpromptedCounts = new Map();
  /** @type {Set<string>} requests that outlasted their wait and are open: long polls, streams */
  const endlessKinds = new Set();
  /** @type {WeakMap<object, Work>} */
  const workBySource = new WeakMap();

  /** @type {(method: unknown, url: unknown) => string} */
  const requestKind = (method, url) => `${method ?? "GET"} ${`${url}`.split("?")[0]}`;

  /**
   * The work that the code now running follows from.
   * @param {EventTarget | null | undefined} source the target of the event that is being handled
   */
  function workBehind(source = window.event?.target) {
    return runningWork ?? (source && workBySource.get(source)) ?? null;
  }

  const isInputEvent = () => Boolean(window.event?.isTrusted && window.event instanceof UIEvent);

  /**
   * The cause of work that is starting.
   * @param {string} kind
   */
  function causeOf(kind) {
    const behind = workBehind();
    if (behind) return behind.cause;
    if (isInputEvent()) return action;
    const count = unpromptedCounts.get(kind) ?? 0;
    const hasRoom = count > 0 || unpromptedCounts.size < MAX_UNPROMPTED_KINDS;
    if (!isActing && hasRoom) unpromptedCounts.set(kind, count + 1);
    return count < UNPROMPTED_REPEATS ? action : BACKGROUND;
  }

  /**
   * Whether the code now running follows from the current action, however long ago that was.
   * @param {EventTarget | null} source as for `workBehind`; the question itself is `window.event`
   */
  function runningCause(source) {
    if (action === 0) return CAUSE.page;
    const behind = workBehind(source);
    if (behind) return behind.origin === action ? CAUSE.action : CAUSE.page;
    if (!isActing) return CAUSE.page;
    const isPushed = source instanceof WebSocket || source instanceof EventSource;
    return isPushed ? CAUSE.page : CAUSE.unknownDuringAction;
  }

  /**
   * Starts to track work. It is waited for only if the current action caused it.
   * @param {string} kind
   * @param {number} timeoutMs
   * @param {number} loopRepeats
   * @returns {Work}
   */
  function startWork(kind, timeoutMs, loopRepeats = LOOP_REPEATS) {
    const startedAt = now();
    const earlier = finishedWork.get(kind);
    const isAnimation = action > 0 && kind.startsWith("requestAnimationFrame");
    const loopMs = isAnimation ? ANIMATION_LOOP_MS : LOOP_MS;
    const isLoop =
      earlier && earlier.count >= loopRepeats && startedAt > earlier.firstStartedAt + loopMs;
    // A click may go to the address at which a long poll is open.
    const isEndless = endlessKinds.has(kind) && !isInputEvent();
    const isAwaited = causeOf(kind) === action && isActing && !isLoop && !isEndless;
    const behind = workBehind();
    const followsAction = isAwaited || (behind?.origin === action && !isLoop && !isEndless);
    const work = {
      cause: isAwaited ? action : BACKGROUND,
      origin: followsAction ? action : BACKGROUND,
      longTimers: behind?.longTimers ?? 0,
      isRequest: false,
      kind,
      startedAt,
      deadline: startedAt + timeoutMs,
    };
    if (isAwaited) pendingWork.add(work);
    return work;
  }

  /**
   * Ends work, and lends its cause to the code that runs next and to the promises that it settles.
   * @param {Work} work
   */
  function finishWork(work) {
    endlessKinds.delete(work.kind);
    longTimers.delete(work);
    if (pendingWork.delete(work)) {
      const earlier = finishedWork.get(work.kind);
      const count = (earlier?.count ?? 0) + 1;
      const firstStartedAt = earlier?.firstStartedAt ?? work.startedAt;
      finishedWork.set(work.kind, { count, firstStartedAt });
    }
    runningWork = work;
    const thisFinish = ++finishCount;
    let microtasksLeft = CAUSE_MICROTASKS;
    function keepCause() {
      if (finishCount !== thisFinish) return;
      if (microtasksLeft > 0) queueMicrotask(keepCause);
      else runningWork = null;
      microtasksLeft--;
    }
    keepCause();
  }

  /**
   * Stops waiting for a timer. What it does still counts as the action's, unless it is polling.
   * @param {Work} work
   * @param {number} delay
   */
  function demoteLongTimer(work, delay) {
    pendingWork.delete(work);
    work.cause = BACKGROUND;
    work.longTimers++;
    const isPolling = work.longTimers > MAX_LONG_TIMERS || delay > MAX_DELAYED_EFFECT_MS;
    if (isPolling) work.origin = BACKGROUND;
    if (work.origin === action && action > 0 && delay <= MAX_LINGER_TIMER_MS) longTimers.add(work);
  }

  /**
   * Tracks the callbacks of one of the window's pairs of timer functions.
   * @param {string} setName
   * @param {string} clearName
   * @param {Map<number, Work>} workById
   */
  function trackTimers(setName, clearName, workById) {
    const loopRepeats = setName === "setTimeout" ? LOOP_REPEATS : 1;
    wrap(window, setName, (original, self, args) => {
      const callback = args[0];
      const delay = typeof args[1] === "object" ? 0 : +args[1] || 0;
      if (typeof callback !== "function") return apply(original, self, args);
      const source = apply(functionToString, callback, []).slice(0, CALLBACK_SOURCE_LENGTH);
      const kind = `${setName} ${delay} ${source}`;
      function startTimer() {
        const work = startWork(kind, delay + TIMER_GRACE_MS, loopRepeats);
        if (delay > MAX_TIMER_MS) demoteLongTimer(work, delay);
        return work;
      }
      let work = startTimer();
      /** @type {(this: unknown, ...given: unknown[]) => unknown} */
      args[0] = function (...given) {
        finishWork(work);
        if (setName === "setInterval") {
          work = startTimer();
          workById.set(id, work);
        } else {
          workById.delete(id);
        }
        return apply(callback, this, given);
      };
      const id = apply(original, self, args);
      workById.set(id, work);
      return id;
    });
    wrap(window, clearName, (original, self, args) => {
      const work = workById.get(args[0]);
      if (work) {
        pendingWork.delete(work);
        longTimers.delete(work);
      }
      workById.delete(args[0]);
      return apply(original, self, args);
    });
  }
  // Timeouts and intervals share their ids, and either function clears both.
  const workByTimerId = new Map();
  trackTimers("setTimeout", "clearTimeout", workByTimerId);
  trackTimers("setInterval", "clearInterval", workByTimerId);
  trackTimers("requestAnimationFrame", "cancelAnimationFrame", new Map());
  trackTimers("requestIdleCallback", "cancelIdleCallback", new Map());

  /**
   * Tracks a method's calls until their promises settle.
   * @param {any} owner
   * @param {string} name
   * @param {(self: any, args: any[]) => string} kindOf
   */
  function trackPromises(owner, name, kindOf) {
    wrap(owner, name, (original, self, args) => {
      const promise = apply(original, self, args);
      const work = startWork(kindOf(self, args), MAX_REQUEST_MS);
      work.isRequest = name !== "read";
      /** @param {unknown} value */
      function onFulfilled(value) {
        finishWork(work);
        return value;
      }
      /** @param {unknown} error */
      function onRejected(error) {
        finishWork(work);
        throw error;
      }
      return apply(then, promise, [onFulfilled, onRejected]);
    });
  }
  trackPromises(window, "fetch", (_, args) =>
    requestKind(args[1]?.method ?? args[0]?.method, args[0]?.url ?? args[0]),
  );
  for (const name of ["json", "text", "blob", "bytes", "arrayBuffer", "formData"]) {
    trackPromises(Response.prototype, name, (response) => requestKind("body of", response?.url));
  }
  trackPromises(window.ReadableStreamDefaultReader?.prototype, "read", () => "stream");

  /** @type {WeakMap<object, string>} */
  const kindByXhr = new WeakMap();
  wrap(XMLHttpRequest.prototype, "open", (original, self, args) => {
    const result = apply(original, self, args);
    kindByXhr.set(self, requestKind(args[0], args[1]));
    return result;
  });

  /**
   * Tracks a method's calls until their object gets an event in reply.
   * @param {any} owner
   * @param {string} name
   * @param {string} replyEvent
   * @param {number} timeoutMs
   */
  function trackReplies(owner, name, replyEvent, timeoutMs) {
    wrap(owner, name, (original, self, args) => {
      const work = startWork(kindByXhr.get(self) ?? name, timeoutMs);
      work.isRequest = replyEvent === "loadend";
      workBySource.set(self, work);
      function onReply() {
        if (workBySource.get(self) === work) workBySource.delete(self);
        finishWork(work);
      }
      apply(listen, self, [replyEvent, onReply, { once: true }]);
      return apply(original, self, args);
    });
  }
  trackReplies(XMLHttpRequest.prototype, "send", "loadend", MAX_REQUEST_MS);
  trackReplies(WebSocket.prototype, "send", "message", MAX_TIMER_MS);
  trackReplies(Worker.prototype, "postMessage", "message", MAX_TIMER_MS);

  function beginAction() {
    for (const work of pendingWork) {
      if (work.isRequest && work.deadline < now()) endlessKinds.add(work.kind);
    }
    pendingWork.clear();
    longTimers.clear();
    finishedWork.clear();
    action++;
    isActing = true;
  }

  function endAction() {
    isActing = false;
  }

  /** Whether there is work to wait for, or only overdue requests are left. */
  function busyState() {
    let state = STATE.idle;
    for (const work of pendingWork) {
      if (work.deadline > now()) return STATE.working;
      if (work.isRequest) state = STATE.overdue;
    }
    return state;
  }

  // ---- Listeners ----

  /** The same bits as in bridge.js. */
  const LISTENS_FOR = { press: 1, drop: 2, hover: 4, wheel: 8, grab: 16 };
  /** @type {Record<string, number>} */
  const EVENT_BITS = {
    click: LISTENS_FOR.press,
    dblclick: LISTENS_FOR.press,
    mousedown: LISTENS_FOR.press | LISTENS_FOR.grab,
    mouseup: LISTENS_FOR.press,
    pointerdown: LISTENS_FOR.press | LISTENS_FOR.grab,
    pointerup: LISTENS_FOR.press,
    contextmenu: LISTENS_FOR.press,
    doubleclick: LISTENS_FOR.press,
    drop: LISTENS_FOR.drop,
    dragover: LISTENS_FOR.drop,
    mouseenter: LISTENS_FOR.hover,
    mouseover: LISTENS_FOR.hover,
    pointerenter: LISTENS_FOR.hover,
    wheel: LISTENS_FOR.wheel,
  };
  Object.setPrototypeOf(EVENT_BITS, null);
  const HANDLERS = Object.entries(EVENT_BITS).map(([type, bits]) => ({ name: `on${type}`, bits }));
  const MAX_LISTENERS_PER_ELEMENT = 50;
  /** @type {WeakMap<object, { type: string, listener: unknown }[]>} */
  const listeners = new WeakMap();

  wrap(EventTarget.prototype, "addEventListener", (original, self, args) => {
    const type = args[0];
    if (typeof type === "string" && type in EVENT_BITS && self instanceof Element) {
      const known = listeners.get(self) ?? [];
      if (known.length < MAX_LISTENERS_PER_ELEMENT) {
        listeners.set(self, [...known, { type, listener: args[1] }]);
      }
    }
    return apply(original, self, args);
  });
  wrap(EventTarget.prototype, "removeEventListener", (original, self, args) => {
    const known = listeners.get(self);
    if (known) {
      const others = known.filter(({ type, listener }) => type !== args[0] || listener !== args[1]);
      listeners.set(self, others);
    }
    return apply(original, self, args);
  });

  /**
   * The bits of an element's listeners. Null for React's root, which listens for everything.
   * @param {any} element
   */
  function listenerBitsOf(element) {
    let bits = 0;
    for (const { type } of listeners.get(element) ?? []) bits |= EVENT_BITS[type];
    for (const handler of HANDLERS) {
      if (element[handler.name]) bits |= handler.bits;
    }
    // React, Svelte and Solid listen at the root, and keep each handler on its element.
    for (const key of ownKeys(element)) {
      if (typeof key !== "string") continue;
      if (key.startsWith("__reactContainer")) return null;
      if (key.startsWith("__reactProps")) {
        const props = element[key];
        for (const name in props) {
          if (!props[name] || !name.startsWith("on")) continue;
          bits |= EVENT_BITS[name.slice(2).toLowerCase()] ?? 0;
        }
      } else if (/^(__|\$\$)/.test(key)) {
        bits |= EVENT_BITS[key.slice(2)] ?? 0;
      }
    }
    return bits;
  }

  /**
   * Answers "listeners" for the event's target. The window sees only the host of a closed root, and the
   * root's own listener then answers again. No answer counts as 0.
   * @param {Event} event
   */
  function answerListeners(event) {
    const bits = listenerBitsOf(apply(composedPath, event, [])[0]);
    if (bits !== 0 || event.currentTarget !== window) answer(bits ?? 0);
  }

  // ---- Closed shadow roots ----

  // A closed root cannot cross worlds in an event. A loose element can, and then tells where it
  // was put.
  wrap(Element.prototype, "attachShadow", (original, self, args) => {
    const root = apply(original, self, args);
    if (root.mode === "closed") {
      const courier = createElement("template");
      sendElement("browse-url:courier", courier);
      root.appendChild(courier);
      apply(dispatch, courier, [new CustomEvent("browse-url:arrived")]);
      root.removeChild(courier);
      apply(listen, root, ["browse-url:listeners", answerListeners, true]);
    }
    return root;
  });

  // ---- File choosers ----

  /**
   * Hands the probe a file input whose chooser a script opens during an action. A click on one in
   * the document goes ahead, since the probe sees that event itself.
   * @type {Parameters<typeof wrap>[2]}
   */
  function interceptFileChooser(original, self, args) {
    const mayOpen = original !== dispatch || args[0]?.type === "click";
    const isDuringAction = isActing && action > 0;
    const opensChooser =
      isDuringAction && mayOpen && self instanceof HTMLInputElement && self.type === "file";
    if (!opensChooser) return apply(original, self, args);
    if (self.isConnected && original.name !== "showPicker") return apply(original, self, args);
    sendElement("browse-url:chooser", self);
    return undefined;
  }
  wrap(HTMLElement.prototype, "click", interceptFileChooser);
  wrap(HTMLInputElement.prototype, "showPicker", interceptFileChooser);
  wrap(EventTarget.prototype, "dispatchEvent", interceptFileChooser);

  // ---- The probe's questions ----

  const answerBusy = () => answer(busyState());
  const answerCause = (/** @type {FocusEvent} */ event) =>
    answer(runningCause(event.relatedTarget));
  const answerTimers = () => answer(longTimers.size);

  function installListeners() {
    apply(listen, window, ["browse-url:begin", beginAction]);
    apply(listen, window, ["browse-url:end", endAction]);
    apply(listen, window, ["browse-url:busy", answerBusy]);
    apply(listen, window, ["browse-url:cause", answerCause]);
    apply(listen, window, ["browse-url:timers", answerTimers]);
    apply(listen, window, ["browse-url:listeners", answerListeners, true]);
  }
  installListeners();
  // document.open() drops the window's listeners.
  new MutationObserver(installListeners).observe(document, { childList: true });
})();
