// The live view's page: shows the run, and sends a person's input in the order in which it was given.
(() => {
  const part = (/** @type {string} */ id) =>
    /** @type {HTMLInputElement} */ (document.getElementById(id));
  const picture = /** @type {HTMLImageElement} */ (document.querySelector("img"));
  let shown = {
    version: 0,
    paused: false,
    yours: false,
    dialog: false,
    url: "",
    picture: "",
    lines: /** @type {string[]} */ ([]),
  };
  /** @type {Promise<unknown>} */
  let sending = Promise.resolve();
  let lastScroll = 0;

  /** @param {object} order */
  function send(order) {
    const request = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(order),
    };
    sending = sending.then(() => fetch("order", request)).catch(() => null);
  }
  /** @param {object} action */
  const act = (action) => shown.yours && send({ order: "act", action });

  part("pause").onclick = () => send({ order: shown.paused ? "hand_back" : "pause" });
  part("choose").onclick = () => act({ type: "select", mark: 0, option: part("words").value });
  part("go").onclick = () => act({ type: "navigate", url: part("words").value });
  part("back").onclick = () => act({ type: "back" });
  part("accept").onclick = () =>
    act({ type: "dialog", accept: true, text: part("words").value || null });
  part("dismiss").onclick = () => act({ type: "dialog", accept: false });
  part("hinting").onsubmit = (event) => {
    event.preventDefault();
    send({ order: "hint", text: part("hint").value });
    part("hint").value = "";
  };
  picture.onclick = ({ offsetX, offsetY }) => {
    const scale = picture.naturalWidth / picture.clientWidth;
    act({ type: "click_at", x: Math.round(offsetX * scale), y: Math.round(offsetY * scale) });
  };
  picture.onwheel = (event) => {
    if (!shown.yours) return;
    event.preventDefault();
    if (event.timeStamp - lastScroll < 400) return;
    lastScroll = event.timeStamp;
    act({ type: "scroll", direction: event.deltaY < 0 ? "up" : "down" });
  };
  picture.onkeydown = (event) => {
    const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
    const command = (ctrlKey || metaKey) && !altKey;
    if (key === "Escape") return part("pause").focus();
    if (
      !shown.yours ||
      (command && key === "v") ||
      /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process)$/.test(key)
    )
      return;
    event.preventDefault();
    const held = Object.entries({
      Control: ctrlKey,
      Meta: metaKey,
      Alt: altKey,
      Shift: shiftKey,
    }).flatMap(([name, down]) => (down ? [name] : []));
    act(
      [...key].length === 1 && !command
        ? { type: "type", text: key }
        : { type: "press", keys: [...held, key].join("+") },
    );
  };
  document.onpaste = ({ clipboardData }) =>
    document.activeElement === picture &&
    act({ type: "type", text: clipboardData?.getData("text") ?? "" });

  async function follow() {
    for (;;) {
      const before = shown;
      shown = await (await fetch(`state/${shown.version}`)).json();
      if (shown.picture !== before.picture) picture.src = `data:image/jpeg;base64,${shown.picture}`;
      part("pause").textContent = shown.paused ? "Hand back" : "Pause";
      part("state").textContent = shown.yours
        ? "The page is yours"
        : shown.paused
          ? "Pausing"
          : "The agent is working";
      part("address").textContent = shown.url;
      part("tools").disabled = !document.body.classList.toggle("yours", shown.yours);
      part("accept").hidden = part("dismiss").hidden = !shown.dialog;
      if (String(shown.lines) === String(before.lines)) continue;
      part("log").replaceChildren(
        ...shown.lines.map((textContent) =>
          Object.assign(document.createElement("li"), { textContent }),
        ),
      );
      part("log").scrollTop = part("log").scrollHeight;
    }
  }
  follow().catch(() => {
    part("state").textContent = "The run has ended";
    part("pause").disabled = part("tools").disabled = true;
  });
})();
