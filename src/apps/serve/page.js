// The page of `serve`: it starts runs, shows each one's live view, and then its result.
//
// It uses the API as any caller does. What comes from a run is shown as text, never as markup.
(() => {
  /**
   * A run, as far as the page reads it.
   * @typedef {object} ServedRun
   * @property {string} run_id
   * @property {string} status
   * @property {string | null} answer
   * @property {unknown} data
   * @property {{ url: string, quote: string, verified: boolean }[]} citations
   * @property {string[]} unsupported_figures
   * @property {string[]} downloads
   * @property {number} steps
   * @property {{ cost_usd: number | null }} usage
   * @property {{ message: string } | null} error
   * @property {string | null} live_view
   */

  const POLL_MS = 1000;
  const MAX_ROWS = 200;
  const UNAUTHORIZED = 401;

  /**
   * The element with this id, typed as an input for the sake of `value` and `src`.
   * @param {string} id
   */
  const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
  const chosenId = () => new URLSearchParams(location.hash.slice(1)).get("run");
  /** @type {(status: string) => string} */
  const inWords = (status) => status.replaceAll("_", " ");
  /** What is drawn, as JSON. Drawing the same again would take the focus away. */
  const drawn = { list: "", run: "" };

  /**
   * @param {string} tag
   * @param {object} properties
   * @param {(Node | string)[]} children
   */
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  /**
   * Calls the API, and throws its message if it refuses.
   * @param {string} path below /v1/runs
   * @param {object} [body] makes it a POST
   */
  async function call(path, body) {
    const response = await fetch(`v1/runs${path}`, {
      method: body ? "POST" : "GET",
      headers: {
        authorization: `Bearer ${sessionStorage.token}`,
        "content-type": "application/json",
      },
      body: body && JSON.stringify(body),
    });
    if (response.status === UNAUTHORIZED) {
      delete sessionStorage.token;
      throw new Error("That is not the server's token.");
    }
    if (!response.ok) throw new Error((await response.json()).error.message);
    return response;
  }

  /**
   * Does what the person asked for, and shows why not if it fails.
   * @param {() => Promise<unknown>} work
   */
  async function attempt(work) {
    byId("problem").textContent = "";
    await work().then(refresh).catch(showProblem);
  }

  /** @param {Error} error */
  function showProblem(error) {
    byId("problem").textContent = error.message;
    showSignIn();
  }

  function showSignIn() {
    byId("signing").hidden = Boolean(sessionStorage.token);
    byId("app").hidden = !sessionStorage.token;
  }

  /**
   * A button for a file. A link could not send the token.
   * @param {string} label
   * @param {string} path
   * @param {string} [name] to save it under; without one it is opened in a tab
   */
  function fileButton(label, path, name) {
    const get = async () => {
      const href = URL.createObjectURL(await (await call(path)).blob());
      element("a", name ? { href, download: name } : { href, target: "_blank" }).click();
    };
    return element("button", { onclick: () => attempt(get) }, label);
  }

  /** @param {unknown} data */
  function tableOf(data) {
    const lists = Object.values(data ?? {}).filter(Array.isArray);
    const all = Array.isArray(data) ? data : (lists[0] ?? [data]);
    const rows = all
      .slice(0, MAX_ROWS)
      .map((row) => (row instanceof Object ? row : { value: row }));
    const names = [...new Set(rows.flatMap(Object.keys))];
    /** @type {(value: unknown) => string} */
    const text = (value) => (value instanceof Object ? JSON.stringify(value) : `${value ?? ""}`);
    /** @type {(tag: string, cells: unknown[]) => HTMLElement} */
    const line = (tag, cells) =>
      element("tr", {}, ...cells.map((cell) => element(tag, {}, text(cell))));
    const caption =
      all.length > MAX_ROWS
        ? [element("caption", {}, `The first ${MAX_ROWS} of ${all.length} rows`)]
        : [];
    const lines = rows.map((row) =>
      line(
        "td",
        names.map((name) => row[name]),
      ),
    );
    return element("table", {}, ...caption, line("th", names), ...lines);
  }

  /** @param {ServedRun} run */
  function filesOf({ run_id: id, status, data, downloads }) {
    const formats = status === "done" && data ? ["csv", "xlsx", "json"] : [];
    return [
      fileButton("Open the report", `/${id}/report`),
      ...formats.map((format) =>
        fileButton(`Save as ${format}`, `/${id}/data?format=${format}`, `${id}.${format}`),
      ),
      ...downloads.map((name) =>
        fileButton(`Save ${name}`, `/${id}/downloads/${encodeURIComponent(name)}`, name),
      ),
    ];
  }

  /** @param {ServedRun} run */
  function sourcesOf({ citations, unsupported_figures: figures }) {
    const sources = citations.map(({ url, quote, verified }) =>
      element(
        "li",
        {},
        `“${quote}”`,
        element("small", {}, `${verified ? "Found at" : "NOT found at"} ${url}`),
      ),
    );
    const unsupported = element("li", {}, `In no source: ${figures.join(", ")}`);
    return figures.length ? [...sources, unsupported] : sources;
  }

  /** @param {ServedRun} run */
  function drawRun(run) {
    const hasEnded = !run.live_view;
    const cost = run.usage.cost_usd === null ? "cost unknown" : `$${run.usage.cost_usd.toFixed(4)}`;
    const caveat = run.answer && run.status !== "done" ? "Unchecked, so far: " : "";
    byId("status").textContent = inWords(run.status);
    byId("status").className = run.status;
    byId("usage").textContent = hasEnded ? `${run.steps} steps, ${cost}` : "";
    byId("cancel").hidden = hasEnded;
    byId("error").textContent = run.error?.message ?? "";
    byId("answer").textContent = caveat + (run.answer ?? "");
    byId("sources").replaceChildren(...sourcesOf(run));
    byId("files").replaceChildren(...(hasEnded ? filesOf(run) : []));
    byId("rows").hidden = !run.data;
    byId("rows").replaceChildren(tableOf(run.data));
    byId("live").hidden = hasEnded;
    const view = run.live_view ? `.${run.live_view}` : "about:blank";
    if (byId("live").getAttribute("src") !== view) byId("live").src = view;
  }

  /** @param {{ run_id: string, task: string, status: string }[]} runs */
  function drawList(runs) {
    const focused = document.activeElement?.getAttribute("href");
    const links = runs.map(({ run_id: id, task, status }) => {
      const properties = { href: `#run=${id}`, ariaCurrent: id === chosenId() ? "true" : null };
      return element("a", properties, task || id, element("small", {}, inWords(status)));
    });
    byId("list").replaceChildren(...links.map((link) => element("li", {}, link)));
    links.find((link) => link.getAttribute("href") === focused)?.focus();
    byId("title").textContent = runs.find(({ run_id: id }) => id === chosenId())?.task ?? "";
  }

  async function refresh() {
    showSignIn();
    if (!sessionStorage.token) return;
    const id = chosenId();
    const list = await (await call("")).text();
    const run = id ? await (await call(`/${encodeURIComponent(id)}`)).text() : "";
    if (id !== chosenId()) return;
    if (`${id}${list}` !== drawn.list) drawList(JSON.parse(list));
    if (run && run !== drawn.run) drawRun(JSON.parse(run));
    byId("run").hidden = !run;
    Object.assign(drawn, { list: `${id}${list}`, run });
  }

  byId("signing").onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.token = byId("token").value.trim();
    attempt(async () => null);
  };

  byId("start").onsubmit = (event) => {
    event.preventDefault();
    const limit = byId("writes").value;
    const request = { task: byId("task").value, start_url: byId("url").value, interactive: true };
    attempt(async () => {
      const response = await call("", limit ? { ...request, [limit]: true } : request);
      location.hash = `run=${(await response.json()).run_id}`;
    });
  };

  byId("cancel").onclick = () => attempt(() => call(`/${chosenId()}/cancel`, {}));
  onhashchange = () => attempt(async () => null).then(() => byId("title").focus());

  async function keepFresh() {
    await refresh().catch(showProblem);
    setTimeout(keepFresh, POLL_MS);
  }
  keepFresh();
})();
