// All that code sees besides JavaScript itself, and the function that runs it.

/** `URL`, for reading. */
class ParsedUrl {
  /**
   * @param {unknown} url
   * @param {unknown} [base]
   */
  constructor(url, base) {
    const { query, ...parts } = callHost("parseUrl", { url: `${url}`, base: base && `${base}` });
    this.href = "";
    Object.assign(this, parts);
    const parameters = new Map(query.toReversed());
    this.searchParams = {
      get: (/** @type {string} */ name) => parameters.get(name) ?? null,
      has: (/** @type {string} */ name) => parameters.has(name),
    };
    // A frozen object would ignore an assignment without a word.
    return new Proxy(this, {
      set() {
        throw new TypeError("a URL cannot be changed; make a new one");
      },
    });
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }
}

/** @param {unknown[]} values */
function log(...values) {
  const texts = values.map((value) => (typeof value === "string" ? value : written(value)));
  callHost("log", { text: texts.join(" ") });
}

/**
 * Adds a row to the run's data, or each of a list.
 * @param {unknown} rows
 */
function emitRows(rows) {
  /** @type {(name: string, value: unknown) => unknown} */
  function checked(name, value) {
    // JSON would turn these into null or {}, and hide the mistake.
    if (value instanceof Promise) throw new TypeError(`emit: ${name} is a promise; await it`);
    if (Number.isNaN(value)) throw new TypeError(`emit: ${name} is NaN; use null for no value`);
    return value === undefined ? null : jsonPartOf(value);
  }
  for (const row of [rows].flat())
    callHost("emit", { row: parseJson(stringifyJson(row, checked)) });
}

/** @type {unknown[][] | undefined} */
let copiedTables;

Object.assign(globalThis, {
  page: pageObject,
  emit: Object.assign(emitRows, { clear: () => callHost("clearEmitted") }),
  console: { log, info: log, warn: log, error: log, debug: log, table: log },
  URL: ParsedUrl,
  setTimeout: (/** @type {() => void} */ then, ms = 0) =>
    void waitForTimeout(ms).then(() => then()),
});
Object.defineProperty(globalThis, "tables", { get: () => (copiedTables ??= callHost("tables")) });

/**
 * @param {() => Promise<unknown>} body
 * @returns {Promise<string>} what it returned, in JSON
 */
async function runCode(body) {
  return stringifyJson(await body(), (_, part) => jsonPartOf(part)) ?? "null";
}
