// The live view's page: it shows the run, and sends a person's input to live_view.rs.
//
// Input is sent in the order in which it was given, and actions only while the page is the
// person's. What comes from the run is shown as text, never as markup.
(() => {
  /**
   * The run as the server last told it.
   * @typedef {object} RunState
   * @property {number} version it grows with each change
   * @property {boolean} paused whether a pause has been asked for
   * @property {boolean} yours whether the person has the page
   * @property {boolean} dialog
   * @property {string} url
   * @property {string} picture a JPEG in base64
   * @property {string[]} lines
   * @property {Question | null} question
   * @property {string} offer why the person was given the page, or ""
   */

  /**
   * A write that waits for approval, or else a question of the agent's.
   * @typedef {object} Question
   * @property {number} number
   * @property {{ page: string, action: string, method: string, url: string, fields: string[][] } | null} write
   * @property {string | null} text
   */

  /** One turn of the wheel sends many events, and only one in this time scrolls the page. */
  const SCROLL_INTERVAL_MS = 400;
  const UNSENT_KEYS = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process)$/;

  /**
   * The element with this id, typed as an input for the sake of `value` and `disabled`.
   * @param {string} id
   */
  const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
  const picture = /** @type {HTMLImageElement} */ (document.querySelector("img"));

  /** @type {RunState} */
  let state = {
    version: 0,
    paused: false,
    yours: false,
    dialog: false,
    url: "",
    picture: "",
    lines: [],
    question: null,
    offer: "",
  };
  /** @type {Promise<unknown>} */
  let sendQueue = Promise.resolve();
  let lastScrollAt = 0;

  /**
   * Sends an order after those before it.
   * @param {object} order
   * @param {string} path
   */
  function send(order, path = "order") {
    const request = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(order),
    };
    sendQueue = sendQueue.then(() => fetch(path, request)).catch(() => null);
  }

  /**
   * Sends an action, if the person has the page.
   * @param {object} action
   */
  function act(action) {
    if (state.yours) send({ order: "act", action });
  }

  /**
   * The key with the modifiers that are held, such as "Control+a".
   * @param {KeyboardEvent} event
   */
  function chordOf(event) {
    const keys = [];
    if (event.ctrlKey) keys.push("Control");
    if (event.metaKey) keys.push("Meta");
    if (event.altKey) keys.push("Alt");
    if (event.shiftKey) keys.push("Shift");
    keys.push(event.key);
    return keys.join("+");
  }

  byId("pause").onclick = () => send({ order: state.paused ? "hand_back" : "pause" });
  byId("choose").onclick = () => act({ type: "select", mark: 0, option: byId("words").value });
  byId("go").onclick = () => act({ type: "navigate", url: byId("words").value });
  byId("back").onclick = () => act({ type: "back" });
  byId("accept").onclick = () => {
    act({ type: "dialog", accept: true, text: byId("words").value || null });
  };
  byId("dismiss").onclick = () => act({ type: "dialog", accept: false });
  byId("hinting").onsubmit = (event) => {
    event.preventDefault();
    send({ order: "hint", text: byId("hint").value });
    byId("hint").value = "";
  };

  for (const choice of ["once", "always", "refuse"]) {
    byId(choice).onclick = () => {
      send({ number: state.question?.number, choice, words: byId("why").value }, "answer");
      byId("why").value = "";
    };
  }

  byId("answering").onsubmit = (event) => {
    event.preventDefault();
    send({ number: state.question?.number, words: byId("reply").value }, "answer");
    byId("reply").value = "";
  };

  picture.onclick = ({ offsetX, offsetY }) => {
    const scale = picture.naturalWidth / picture.clientWidth;
    act({ type: "click_at", x: Math.round(offsetX * scale), y: Math.round(offsetY * scale) });
  };

  picture.onwheel = (event) => {
    if (!state.yours) return;
    event.preventDefault();
    if (event.timeStamp - lastScrollAt < SCROLL_INTERVAL_MS) return;
    lastScrollAt = event.timeStamp;
    act({ type: "scroll", direction: event.deltaY < 0 ? "up" : "down" });
  };

  picture.onkeydown = (event) => {
    const { key } = event;
    if (key === "Escape") {
      byId("pause").focus();
      return;
    }
    // Control with Alt is AltGr, which types a character.
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey;
    const isPaste = isShortcut && key === "v";
    if (!state.yours || isPaste || UNSENT_KEYS.test(key)) return;
    event.preventDefault();
    const isCharacter = [...key].length === 1;
    if (isCharacter && !isShortcut) act({ type: "type", text: key });
    else act({ type: "press", keys: chordOf(event) });
  };

  document.onpaste = (event) => {
    if (document.activeElement !== picture || !state.yours) {
      event.preventDefault();
      return;
    }
    act({ type: "type", text: event.clipboardData?.getData("text") ?? "" });
  };

  /** Who has the page, in words. */
  function statusText() {
    if (state.question) return "Waiting for your answer";
    if (state.yours) return "The page is yours";
    return state.paused ? "Pausing" : "The agent is working";
  }

  /**
   * @param {string} tag
   * @param {string} text
   */
  function withText(tag, text) {
    const element = document.createElement(tag);
    element.textContent = text;
    return element;
  }

  function renderQuestion() {
    const { write, text } = state.question ?? {};
    byId("answering").hidden = !text;
    byId("question").textContent = text ?? "";
    byId("asking").hidden = !write;
    if (!write) return;
    const { page, action, method, url, fields } = write;
    byId("cause").textContent = `On ${page}, ${action} would send:`;
    byId("request").textContent = `${method} ${url}`;
    const cells = fields.flatMap(([name, value]) => [withText("dt", name), withText("dd", value)]);
    byId("fields").replaceChildren(...cells);
  }

  /** Shows the lines of what has happened, scrolled to the last. */
  function renderLog() {
    const items = state.lines.map((line) => withText("li", line));
    const log = byId("log");
    log.replaceChildren(...items);
    log.scrollTop = log.scrollHeight;
  }

  /**
   * Shows the state.
   * @param {RunState} previous the state that is showing
   */
  function render(previous) {
    if (state.picture !== previous.picture) picture.src = `data:image/jpeg;base64,${state.picture}`;
    byId("pause").textContent = state.paused ? "Hand back" : "Pause";
    byId("state").textContent = statusText();
    byId("address").textContent = state.url;
    document.body.classList.toggle("yours", state.yours);
    byId("tools").disabled = !state.yours;
    byId("accept").hidden = !state.dialog;
    byId("dismiss").hidden = !state.dialog;
    if (state.offer !== previous.offer) {
      byId("offer").textContent =
        state.offer && `${state.offer} Hand the page back when you are done.`;
    }
    if (state.question?.number !== previous.question?.number) renderQuestion();
    if (String(state.lines) !== String(previous.lines)) renderLog();
  }

  /** Long-polls for each new state, until the server is gone. */
  async function followRun() {
    for (;;) {
      const previous = state;
      const response = await fetch(`state/${state.version}`);
      if (!response.ok) throw new Error("the run has ended");
      state = await response.json();
      render(previous);
    }
  }

  followRun().catch(() => {
    byId("state").textContent = "The run has ended";
    byId("asking").hidden = true;
    byId("pause").disabled = true;
    byId("tools").disabled = true;
  });
})();
