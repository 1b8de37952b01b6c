// Stands in for what the browser would ask a person outside the page, where no input reaches: file
// pickers, passkeys, and links that open an app. It also sees what the page copies.
//
// Such a prompt, left open, takes all input from the tab. This runs in the page's own world, and is
// left out of a window that a person signs in with.
(() => {
  const INSTALLED = Symbol.for("browse-url prompts");
  if (INSTALLED in window) return;
  Object.defineProperty(window, INSTALLED, { value: true });

  // The page may replace any of these later.
  const { apply } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { Blob, CustomEvent, DOMException, File, FocusEvent, Promise, URL } = window;
  const createElement = document.createElement.bind(document);

  /** @type {(event: Event) => void} */
  const send = (event) => apply(dispatch, window, [event]);

  /** @type {(kind: "copied" | "passkey" | "appLink", text?: string) => void} */
  const tell = (kind, text = "") =>
    send(new CustomEvent("browse-url:event", { detail: `${kind} ${text}` }));

  // ---- The clipboard ----

  wrap(window.Clipboard?.prototype, "writeText", async (original, self, args) => {
    await apply(original, self, args);
    tell("copied", `${args[0]}`);
  });
  wrap(window.Clipboard?.prototype, "write", async (original, self, args) => {
    await apply(original, self, args);
    const item = [...args[0]].find(({ types }) => types.includes("text/plain"));
    if (item) tell("copied", await (await item.getType("text/plain")).text());
  });

  /** The text that the page has set in a copy that it began itself. */
  let textOfCopy = "";
  wrap(window.DataTransfer?.prototype, "setData", (original, self, args) => {
    if (/^text(\/plain)?$/i.test(args[0])) textOfCopy = `${args[1]}`;
    return apply(original, self, args);
  });
  wrap(Document.prototype, "execCommand", (original, self, args) => {
    if (!/^(copy|cut)$/i.test(args[0])) return apply(original, self, args);
    const field = /** @type {HTMLInputElement | null} */ (document.activeElement);
    const inField = field?.value?.slice?.(field.selectionStart ?? 0, field.selectionEnd ?? 0);
    textOfCopy = field?.type === "password" ? "" : inField || `${getSelection() ?? ""}`;
    const wasCopied = apply(original, self, args);
    if (wasCopied && textOfCopy) tell("copied", textOfCopy);
    return wasCopied;
  });

  // ---- Passkeys ----

  for (const name of ["get", "create"]) {
    wrap(window.CredentialsContainer?.prototype, name, (original, self, args) => {
      // A conditional request only offers passkeys in a field's autofill.
      const prompts = args[0]?.publicKey && args[0].mediation !== "conditional";
      if (!prompts) return apply(original, self, args);
      tell("passkey");
      return Promise.reject(new DOMException("The request was declined.", "NotAllowedError"));
    });
  }

  // ---- Links that open an app ----

  const BROWSER_SCHEMES = /^(https?|file|about|blob|data|javascript|filesystem|chrome[\w-]*):/;

  /**
   * Tells of an address that only an app can open.
   * @param {unknown} address
   * @returns {boolean} whether it is one
   */
  function declinesAppLink(address) {
    const url = URL.parse?.(`${address ?? ""}`, document.baseURI);
    if (!url || BROWSER_SCHEMES.test(url.protocol)) return false;
    // An app's link often holds a token. An address or a number to call is what the reader wants.
    tell("appLink", /^(mailto|tel|sms):/.test(url.href) ? url.href.split("?")[0] : url.protocol);
    return true;
  }

  /** @param {any} event */
  function onNavigate(event) {
    if (event.cancelable && declinesAppLink(event.destination.url)) event.preventDefault();
  }
  if ("navigation" in window) apply(listen, window.navigation, ["navigate", onNavigate]);

  wrap(window, "open", (original, self, args) =>
    declinesAppLink(args[0]) ? null : apply(original, self, args),
  );
  // A hidden frame is the usual way to try an app without leaving the page.
  const frameSource = Object.getOwnPropertyDescriptor(HTMLIFrameElement.prototype, "src");
  wrap(frameSource, "set", (original, self, args) => {
    if (!declinesAppLink(args[0])) apply(original, self, args);
  });
  if (frameSource) Object.defineProperty(HTMLIFrameElement.prototype, "src", frameSource);

  /** @param {MouseEvent} event */
  function onClick(event) {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    if (!event.defaultPrevented && link?.href && declinesAppLink(link.href)) event.preventDefault();
  }

  // ---- File pickers ----

  /**
   * Saves a file as a download.
   * @param {Blob} content
   * @param {string} name
   */
  function download(content, name) {
    const link = createElement("a");
    link.href = URL.createObjectURL(content);
    link.download = name;
    send(new CustomEvent("browse-url:download"));
    link.click();
  }

  /**
   * A stream that writes as `FileSystemWritableFileStream` does, into memory.
   * @param {Blob} initial
   * @param {(content: Blob) => void} onClose
   */
  function writableFile(initial, onClose) {
    let content = initial;
    let position = 0;
    /** @type {(size: number) => Blob} */
    const resized = (size) =>
      new Blob([content.slice(0, size), new Uint8Array(Math.max(0, size - content.size))]);
    /** @param {any} chunk */
    function write(chunk) {
      const isCommand = !(chunk instanceof Blob) && typeof chunk?.type === "string";
      const command = isCommand ? chunk : { type: "write", data: chunk };
      position = command.position ?? position;
      if (command.type === "truncate") {
        content = resized(command.size);
        position = Math.min(position, command.size);
      } else if (command.type === "write") {
        const data = new Blob([command.data]);
        content = new Blob([resized(position), data, content.slice(position + data.size)]);
        position += data.size;
      }
    }
    const stream = new WritableStream({ write, close: () => onClose(content) });
    return Object.assign(stream, {
      write: async (/** @type {unknown} */ chunk) => write(chunk),
      seek: async (/** @type {number} */ to) => write({ type: "seek", position: to }),
      truncate: async (/** @type {number} */ size) => write({ type: "truncate", size }),
    });
  }

  const GRANTED = {
    queryPermission: async () => "granted",
    requestPermission: async () => "granted",
  };

  /**
   * A file's handle. What is written to it is downloaded, so the user's own file never changes.
   * @param {File} file
   */
  function fileHandle(file) {
    let current = file;
    /** @param {Blob} content */
    function save(content) {
      current = new File([content], file.name, { type: file.type });
      download(current, file.name);
    }
    /** @param {{ keepExistingData?: boolean }} [options] */
    const createWritable = async (options) =>
      writableFile(options?.keepExistingData ? current : new Blob(), save);
    const getFile = async () => current;
    return { ...GRANTED, kind: "file", name: file.name, getFile, createWritable };
  }

  /**
   * A folder's handle, for reading.
   * @param {File[]} files all that are in it, however deep
   * @param {number} depth the index of its own name in their paths
   * @returns {{ name: string }}
   */
  function folderHandle(files, depth) {
    /** @type {(file: File, index: number) => string} */
    const partOf = (file, index) => file.webkitRelativePath.split("/")[index];
    const groups = Map.groupBy(files, (file) => partOf(file, depth + 1));
    const children = new Map(
      [...groups].map(([name, group]) => {
        const isFolder = partOf(group[0], depth + 2) !== undefined;
        return [name, isFolder ? folderHandle(group, depth + 1) : fileHandle(group[0])];
      }),
    );
    /** @param {string} name */
    async function child(name) {
      if (!children.has(name)) throw new DOMException("There is no such entry.", "NotFoundError");
      return children.get(name);
    }
    /** @param {Iterable<unknown>} items */
    async function* oneByOne(items) {
      yield* items;
    }
    const reading = {
      getFileHandle: child,
      getDirectoryHandle: child,
      keys: () => oneByOne(children.keys()),
      values: () => oneByOne(children.values()),
      entries: () => oneByOne(children),
      [Symbol.asyncIterator]: () => oneByOne(children),
    };
    return { ...GRANTED, ...reading, ...{ kind: "directory" }, name: partOf(files[0], depth) };
  }

  /**
   * Hands the probe an input for `upload` to fill. The next action cancels the choice.
   * @param {{ multiple?: boolean, webkitdirectory?: boolean }} kind
   * @returns {Promise<File[]>}
   */
  function chooseFiles(kind) {
    const input = Object.assign(createElement("input"), { type: "file" }, kind);
    return new Promise((resolve, reject) => {
      const cancel = () => reject(new DOMException("The user aborted a request.", "AbortError"));
      apply(listen, input, ["change", () => resolve([...(input.files ?? [])])]);
      apply(listen, window, ["browse-url:begin", cancel, { once: true }]);
      send(new FocusEvent("browse-url:chooser", { relatedTarget: input }));
    });
  }

  wrap(window, "showOpenFilePicker", async (_original, _self, [options]) => {
    const files = await chooseFiles({ multiple: Boolean(options?.multiple) });
    return files.map(fileHandle);
  });
  wrap(window, "showDirectoryPicker", async () =>
    folderHandle(await chooseFiles({ webkitdirectory: true }), 0),
  );
  wrap(window, "showSaveFilePicker", async (_original, _self, [options]) =>
    fileHandle(new File([], options?.suggestedName || "download")),
  );

  const installListeners = () => apply(listen, window, ["click", onClick]);
  installListeners();
  // document.open() drops the window's listeners.
  new MutationObserver(installListeners).observe(document, { childList: true });
})();
