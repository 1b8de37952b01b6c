// An origin's local storage and IndexedDB, in the form of Playwright's state files.

/** @typedef {{ key?: any, keyEncoded?: any, value?: any, valueEncoded?: any }} SavedRecord */
/** @typedef {{ name: string, keyPath?: string, keyPathArray?: string[] }} Keyed */
/** @typedef {Keyed & { autoIncrement: boolean, indexes: (Keyed & { multiEntry: boolean, unique: boolean })[], records: SavedRecord[] }} SavedStore */
/** @typedef {{ name: string, version: number, stores: SavedStore[] }} SavedDatabase */

/** @type {Record<string, any>} */
const TYPED_ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};
/** @type {Record<string, unknown>} */
const ODD_VALUES = {
  undefined: undefined,
  null: null,
  NaN: NaN,
  Infinity: Infinity,
  "-Infinity": -Infinity,
  "-0": -0,
};

/** The origin that this document's scripts have. Its own `origin` can be overwritten, its address cannot. */
const ownOrigin = () =>
  origin === "null" || location.protocol === "about:" ? origin : location.origin;

/** @param {string} base64 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** Throws the name of a type that has no saved form. @param {any} value @param {Map<object, number>} seen @returns {any} */
function encodeValue(value, seen = new Map()) {
  const odd = Object.keys(ODD_VALUES).find((name) => Object.is(ODD_VALUES[name], value));
  if (odd) return { v: odd };
  if (typeof value === "bigint") return { bi: `${value}` };
  if (typeof value !== "object") return value;
  if (seen.has(value)) return { ref: seen.get(value) };
  const type = Object.prototype.toString.call(value).slice(8, -1);
  const base64 = (/** @type {Uint8Array} */ bytes) =>
    btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const k = Object.keys(TYPED_ARRAYS).find((short) => TYPED_ARRAYS[short].name === type);
  if (k)
    return {
      ta: { b: base64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)), k },
    };
  if (type === "ArrayBuffer") return { ab: { b: base64(new Uint8Array(value)) } };
  if (type === "Date") return { d: value.toJSON() };
  if (type === "RegExp") return { r: { p: value.source, f: value.flags } };
  if (!["Array", "Object", "Map", "Set"].includes(type)) throw type;
  const id = seen.set(value, seen.size + 1).size;
  if (type === "Map") return ["m", ...[...value].flat().map((item) => encodeValue(item, seen))];
  if (type === "Set") return ["s", ...[...value].map((item) => encodeValue(item, seen))];
  if (type === "Array") return { a: Array.from(value, (item) => encodeValue(item, seen)), id };
  return { o: Object.keys(value).map((key) => ({ k: key, v: encodeValue(value[key], seen) })), id };
}

/** @param {any} saved @param {Map<number, object>} seen @returns {any} */
function decodeValue(saved, seen = new Map()) {
  if (typeof saved !== "object" || saved === null) return saved;
  if ("ref" in saved) return seen.get(saved.ref);
  if ("v" in saved) return ODD_VALUES[saved.v];
  if ("bi" in saved) return BigInt(saved.bi);
  if ("d" in saved) return new Date(saved.d ?? NaN);
  if ("r" in saved) return new RegExp(saved.r.p, saved.r.f);
  if ("ab" in saved) return bytesOf(saved.ab.b).buffer;
  if ("ta" in saved) return new TYPED_ARRAYS[saved.ta.k](bytesOf(saved.ta.b).buffer);
  // Newer files have a tag and then the parts in one list; older ones have an object.
  /** @type {any[]} */
  const [tag, ...parts] = Array.isArray(saved)
    ? saved
    : saved.a
      ? ["a", ...saved.a]
      : ["o", ...saved.o.flatMap((/** @type {any} */ { k, v }) => [k, v])];
  /** @type {any} */
  const whole = tag === "a" ? [] : tag === "m" ? new Map() : tag === "s" ? new Set() : {};
  seen.set(saved.id ?? seen.size + 1, whole);
  parts
    .map((part) => decodeValue(part, seen))
    .forEach((part, at, all) => {
      if (tag === "a") whole.push(part);
      else if (tag === "s") whole.add(part);
      else if (at % 2 === 1 && tag === "m") whole.set(all[at - 1], part);
      else if (at % 2 === 1)
        Object.defineProperty(whole, all[at - 1], {
          value: part,
          enumerable: true,
          writable: true,
          configurable: true,
        });
    });
  return whole;
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = (request) =>
  new Promise((resolve, reject) =>
    Object.assign(request, {
      onsuccess: () => resolve(request.result),
      onerror: () => reject(request.error),
    }),
  );

/** @param {IDBObjectStore | IDBIndex} keyed @returns {Keyed} */
const keyPathOf = ({ name, keyPath }) =>
  typeof keyPath === "string"
    ? { name, keyPath }
    : keyPath
      ? { name, keyPathArray: [...keyPath] }
      : { name };

/** Records are read a few at a time, so that a huge store is given up early. @param {IDBObjectStore} store @param {{ room: number, lost: Set<string> }} tally */
async function readStore(store, tally) {
  const indexes = [...store.indexNames]
    .map((name) => store.index(name))
    .map((index) => ({ ...keyPathOf(index), multiEntry: index.multiEntry, unique: index.unique }));
  /** @type {SavedRecord[]} */
  const records = [];
  for (let after = null, more = true; more && tally.room >= 0;) {
    /** @type {[IDBValidKey[], any[]]} */
    const [keys, values] = await Promise.all([
      resultOf(store.getAllKeys(after, 200)),
      resultOf(store.getAll(after, 200)),
    ]);
    keys.forEach((key, at) => {
      try {
        const record = {
          ...(store.keyPath === null && { keyEncoded: encodeValue(key) }),
          valueEncoded: encodeValue(values[at]),
        };
        tally.room -= JSON.stringify(record).length;
        records.push(record);
      } catch (type) {
        tally.lost.add(
          `${typeof type === "string" ? type : "unreadable"} values in ${store.transaction.db.name}/${store.name}`,
        );
      }
    });
    more = keys.length === 200;
    after = more ? IDBKeyRange.lowerBound(keys[199], true) : null;
  }
  return { ...keyPathOf(store), autoIncrement: store.autoIncrement, indexes, records };
}

/** @param {number} room in characters, for all of them */
async function readDatabases(room) {
  const tally = { room, lost: /** @type {Set<string>} */ (new Set()) };
  /** @type {SavedDatabase[]} */
  const databases = [];
  for (const { name } of await indexedDB.databases()) {
    const request = indexedDB.open(name ?? "");
    // One that was deleted meanwhile must not be made again, and the page's own upgrade must not wait for us.
    request.onupgradeneeded = () => request.transaction?.abort();
    const database = await resultOf(request);
    database.onversionchange = () => database.close();
    const [before, stores] = [tally.room, /** @type {SavedStore[]} */ ([])];
    try {
      for (const store of [...database.objectStoreNames])
        stores.push(await readStore(database.transaction(store).objectStore(store), tally));
    } finally {
      database.close();
    }
    if (tally.room >= 0) databases.push({ name: database.name, version: database.version, stores });
    else Object.assign(tally, { room: before }).lost.add(`${name}, which is over the size limit`);
  }
  return { databases, lost: [...tally.lost] };
}

/** @param {{ room: number | null }} request with `room`, IndexedDB is read too */
async function readStorage({ room }) {
  if (!ownOrigin().startsWith("http") || document.readyState === "loading") return null;
  const names = Array.from({ length: localStorage.length }, (_, at) => localStorage.key(at) ?? "");
  return {
    origin: ownOrigin(),
    items: names.map((name) => [name, localStorage.getItem(name)]),
    ...(room !== null && (await readDatabases(room))),
  };
}

/** @param {SavedDatabase} saved */
async function writeDatabase({ name, version, stores }) {
  await resultOf(indexedDB.deleteDatabase(name));
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const { name, keyPath, keyPathArray, autoIncrement, indexes, records } of stores) {
      const store = request.result.createObjectStore(name, {
        keyPath: keyPathArray ?? keyPath,
        autoIncrement,
      });
      for (const index of indexes)
        store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", {
          multiEntry: index.multiEntry,
          unique: index.unique,
        });
      for (const record of records)
        store.put(
          "value" in record ? record.value : decodeValue(record.valueEncoded),
          record.key ?? decodeValue(record.keyEncoded),
        );
    }
  };
  (await resultOf(request)).close();
}

/** @param {{ origin: string, items: [string, string][], databases: SavedDatabase[] }} request @returns {Promise<string[] | null>} what failed */
async function writeStorage({ origin, items, databases }) {
  if (origin !== ownOrigin()) return null;
  const failed = [];
  try {
    for (const [name, value] of items) localStorage.setItem(name, value);
  } catch {
    failed.push("local storage");
  }
  for (const database of databases)
    await writeDatabase(database).catch(() => failed.push(`the database ${database?.name}`));
  return failed;
}

/** @param {{ area: string, change: string, name: string, value: string }} request */
function useStorage({ area, change, name, value }) {
  try {
    const storage = area === "local" ? localStorage : sessionStorage;
    if (change === "set") storage.setItem(name, value);
    if (change === "delete") storage.removeItem(name);
    if (change === "clear") storage.clear();
    return Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? "").map((key) => [
      key,
      storage.getItem(key),
    ]);
  } catch (error) {
    return { refusal: { storageClosed: String(error) } };
  }
}
