// An origin's web storage and IndexedDB, in the form of Playwright's storage state files.
//
// The short keys of the encoded values are Playwright's, so that each can read the other's files.
// State is written only into a document of the origin that it came from.

/** @typedef {{ key?: any, keyEncoded?: any, value?: any, valueEncoded?: any }} SavedRecord */
/** @typedef {{ name: string, keyPath?: string, keyPathArray?: string[] }} Keyed */
/** @typedef {Keyed & { multiEntry: boolean, unique: boolean }} SavedIndex */
/**
 * @typedef {Keyed & { autoIncrement: boolean, indexes: SavedIndex[], records: SavedRecord[] }}
 *   SavedStore
 */
/** @typedef {{ name: string, version: number, stores: SavedStore[] }} SavedDatabase */

/**
 * @typedef {object} ReadBudget
 * @property {number} room how many more characters may be read
 * @property {Set<string>} lost descriptions of what could not be saved
 */

/** Records are read this many at a time, so that a huge store is given up early. */
const RECORDS_PER_READ = 200;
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
/**
 * The values that are saved by name.
 * @type {Record<string, unknown>}
 */
const SPECIAL_VALUES = {
  undefined: undefined,
  null: null,
  NaN: NaN,
  Infinity: Infinity,
  "-Infinity": -Infinity,
  "-0": -0,
};

/** The origin that this document's scripts have. `origin` can be overwritten, `location` cannot. */
function documentOrigin() {
  const isOpaqueOrInherited = origin === "null" || location.protocol === "about:";
  return isOpaqueOrInherited ? origin : location.origin;
}

// ---- Encoding values as JSON ----

/**
 * The bytes in base64.
 * @param {Uint8Array} bytes
 */
function encodeBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/**
 * The bytes that a base64 text stands for.
 * @param {string} base64
 */
function decodeBase64(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/**
 * The saved form of a value. Throws the name of a type that has none.
 * @param {any} value
 * @param {Map<object, number>} ids of the containers met so far, which may be referred to again
 * @returns {any}
 */
function encodeValue(value, ids = new Map()) {
  const special = Object.keys(SPECIAL_VALUES).find((name) =>
    Object.is(SPECIAL_VALUES[name], value),
  );
  if (special) return { v: special };
  if (typeof value === "bigint") return { bi: `${value}` };
  if (typeof value !== "object") return value;
  if (ids.has(value)) return { ref: ids.get(value) };

  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (!["Array", "Object", "Map", "Set"].includes(type)) return encodeLeafObject(value, type);
  const id = ids.size + 1;
  ids.set(value, id);
  /** @type {(item: any) => any} */
  const encode = (item) => encodeValue(item, ids);
  if (type === "Map") return ["m", ...[...value].flat().map(encode)];
  if (type === "Set") return ["s", ...[...value].map(encode)];
  if (type === "Array") return { a: Array.from(value, encode), id };
  return { o: Object.keys(value).map((key) => ({ k: key, v: encodeValue(value[key], ids) })), id };
}

/**
 * The saved form of an object that contains no other values. Throws its type if it has none.
 * @param {any} value
 * @param {string} type
 */
function encodeLeafObject(value, type) {
  const arrayKind = Object.keys(TYPED_ARRAYS).find((kind) => TYPED_ARRAYS[kind].name === type);
  if (arrayKind) {
    const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    return { ta: { b: encodeBase64(bytes), k: arrayKind } };
  }
  if (type === "ArrayBuffer") return { ab: { b: encodeBase64(new Uint8Array(value)) } };
  if (type === "Date") return { d: value.toJSON() };
  if (type === "RegExp") return { r: { p: value.source, f: value.flags } };
  throw type;
}

/**
 * The value that a saved form stands for.
 * @param {any} saved
 * @param {Map<number, object>} containers those met so far, by id
 * @returns {any}
 */
function decodeValue(saved, containers = new Map()) {
  if (typeof saved !== "object" || saved === null) return saved;
  if ("ref" in saved) return containers.get(saved.ref);
  if ("v" in saved) return SPECIAL_VALUES[saved.v];
  if ("bi" in saved) return BigInt(saved.bi);
  if ("d" in saved) return new Date(saved.d ?? NaN);
  if ("r" in saved) return new RegExp(saved.r.p, saved.r.f);
  if ("ab" in saved) return decodeBase64(saved.ab.b).buffer;
  if ("ta" in saved) return new TYPED_ARRAYS[saved.ta.k](decodeBase64(saved.ta.b).buffer);

  const [tag, ...savedParts] = toTaggedList(saved);
  // It is registered while it is empty, since its parts may refer to it.
  const container = emptyContainer(tag);
  containers.set(saved.id ?? containers.size + 1, container);
  const parts = savedParts.map((part) => decodeValue(part, containers));
  fillContainer(container, parts);
  return container;
}

/**
 * A saved container as a tag and then its parts. Newer files have it so; older ones have an object.
 * @param {any} saved
 * @returns {any[]}
 */
function toTaggedList(saved) {
  if (Array.isArray(saved)) return saved;
  if (saved.a) return ["a", ...saved.a];
  /** @type {{ k: string, v: unknown }[]} */
  const properties = saved.o;
  return ["o", ...properties.flatMap(({ k, v }) => [k, v])];
}

/**
 * A new array, map, set or object.
 * @param {string} tag
 * @returns {object}
 */
function emptyContainer(tag) {
  if (tag === "a") return [];
  if (tag === "m") return new Map();
  if (tag === "s") return new Set();
  return {};
}

/**
 * Adds the parts to a container. Those of a map or an object are keys and values by turns.
 * @param {object} container
 * @param {any[]} parts
 */
function fillContainer(container, parts) {
  if (Array.isArray(container)) {
    for (const part of parts) container.push(part);
    return;
  }
  if (container instanceof Set) {
    for (const part of parts) container.add(part);
    return;
  }
  for (let index = 1; index < parts.length; index += 2) {
    const key = parts[index - 1];
    const value = parts[index];
    if (container instanceof Map) {
      container.set(key, value);
    } else {
      // Assigning to "__proto__" would make no property.
      const descriptor = { value, enumerable: true, writable: true, configurable: true };
      Object.defineProperty(container, key, descriptor);
    }
  }
}

// ---- IndexedDB ----

/**
 * The request as a promise.
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * The name and key path of a store or an index.
 * @param {IDBObjectStore | IDBIndex} source
 * @returns {Keyed}
 */
function describeKeyPath({ name, keyPath }) {
  if (typeof keyPath === "string") return { name, keyPath };
  return keyPath ? { name, keyPathArray: [...keyPath] } : { name };
}

/**
 * Encodes a record and charges it to the budget. Null if it has no saved form.
 * @param {IDBObjectStore} store
 * @param {IDBValidKey} key
 * @param {unknown} value
 * @param {ReadBudget} budget
 * @returns {SavedRecord | null}
 */
function encodeRecord(store, key, value, budget) {
  try {
    /** @type {SavedRecord} */
    const record = {};
    if (store.keyPath === null) record.keyEncoded = encodeValue(key);
    record.valueEncoded = encodeValue(value);
    budget.room -= JSON.stringify(record).length;
    return record;
  } catch (thrown) {
    const type = typeof thrown === "string" ? thrown : "unreadable";
    budget.lost.add(`${type} values in ${store.transaction.db.name}/${store.name}`);
    return null;
  }
}

/**
 * Reads an object store, until the budget is spent.
 * @param {IDBObjectStore} store
 * @param {ReadBudget} budget
 * @returns {Promise<SavedStore>}
 */
async function readStore(store, budget) {
  const indexes = [...store.indexNames].map((name) => {
    const index = store.index(name);
    return { ...describeKeyPath(index), multiEntry: index.multiEntry, unique: index.unique };
  });
  const records = [];
  /** @type {IDBKeyRange | null} */
  let unread = null;
  while (budget.room >= 0) {
    /** @type {[IDBValidKey[], unknown[]]} */
    const [keys, values] = await Promise.all([
      resultOf(store.getAllKeys(unread, RECORDS_PER_READ)),
      resultOf(store.getAll(unread, RECORDS_PER_READ)),
    ]);
    for (const [index, key] of keys.entries()) {
      const record = encodeRecord(store, key, values[index], budget);
      if (record) records.push(record);
    }
    if (keys.length < RECORDS_PER_READ) break;
    unread = IDBKeyRange.lowerBound(keys[keys.length - 1], true);
  }
  return { ...describeKeyPath(store), autoIncrement: store.autoIncrement, indexes, records };
}

/**
 * Reads a database, until the budget is spent.
 * @param {string} name
 * @param {ReadBudget} budget
 * @returns {Promise<SavedDatabase>}
 */
async function readDatabase(name, budget) {
  const request = indexedDB.open(name);
  // One that was deleted meanwhile must not be made again.
  request.onupgradeneeded = () => request.transaction?.abort();
  const database = await resultOf(request);
  // The page's own upgrade must not wait for us.
  database.onversionchange = () => database.close();
  const stores = [];
  try {
    for (const storeName of [...database.objectStoreNames]) {
      const store = database.transaction(storeName).objectStore(storeName);
      stores.push(await readStore(store, budget));
    }
  } finally {
    database.close();
  }
  return { name: database.name, version: database.version, stores };
}

/**
 * Reads the origin's databases, leaving out each one that does not fit whole.
 * @param {number} room in characters, for all of them
 */
async function readDatabases(room) {
  /** @type {ReadBudget} */
  const budget = { room, lost: new Set() };
  const databases = [];
  for (const { name } of await indexedDB.databases()) {
    const roomBefore = budget.room;
    const database = await readDatabase(name ?? "", budget);
    if (budget.room >= 0) {
      databases.push(database);
    } else {
      budget.room = roomBefore;
      budget.lost.add(`${name}, which is over the size limit`);
    }
  }
  return { databases, lost: [...budget.lost] };
}

/**
 * Creates an object store with its indexes and records, during an upgrade.
 * @param {IDBDatabase} database
 * @param {SavedStore} saved
 */
function writeStore(database, { name, keyPath, keyPathArray, autoIncrement, indexes, records }) {
  const options = { keyPath: keyPathArray ?? keyPath, autoIncrement };
  const store = database.createObjectStore(name, options);
  for (const index of indexes) {
    const { multiEntry, unique } = index;
    const indexKeyPath = index.keyPathArray ?? index.keyPath ?? "";
    store.createIndex(index.name, indexKeyPath, { multiEntry, unique });
  }
  for (const record of records) {
    const value = "value" in record ? record.value : decodeValue(record.valueEncoded);
    const key = record.key ?? decodeValue(record.keyEncoded);
    store.put(value, key);
  }
}

/**
 * Replaces a database with a saved one.
 * @param {SavedDatabase} saved
 */
async function writeDatabase({ name, version, stores }) {
  await resultOf(indexedDB.deleteDatabase(name));
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const store of stores) writeStore(request.result, store);
  };
  const database = await resultOf(request);
  database.close();
}

// ---- What Rust calls ----

/**
 * The names and values in a web storage area.
 * @param {Storage} storage
 * @returns {[string, string | null][]}
 */
function storageItemsOf(storage) {
  const names = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
  return names.map((name) => [name, storage.getItem(name)]);
}

/**
 * Reads the origin's local storage, and with `room` its IndexedDB too.
 * @param {{ room: number | null }} request
 */
async function readStorage({ room }) {
  if (!documentOrigin().startsWith("http") || document.readyState === "loading") return null;
  const local = { origin: documentOrigin(), items: storageItemsOf(localStorage) };
  if (room === null) return local;
  return { ...local, ...(await readDatabases(room)) };
}

/**
 * Restores an origin's local storage and databases.
 * @param {{ origin: string, items: [string, string][], databases: SavedDatabase[] }} request
 * @returns {Promise<string[] | null>} what failed; null if this document is of another origin
 */
async function writeStorage({ origin, items, databases }) {
  if (origin !== documentOrigin()) return null;
  const failed = [];
  try {
    for (const [name, value] of items) localStorage.setItem(name, value);
  } catch {
    failed.push("local storage");
  }
  for (const database of databases) {
    try {
      await writeDatabase(database);
    } catch {
      failed.push(`the database ${database?.name}`);
    }
  }
  return failed;
}

/**
 * Changes local or session storage, if `change` says so, and lists what it then holds.
 * @param {{ area: string, change: string, name: string, value: string }} request
 * @returns {[string, string | null][] | Refusal}
 */
function useStorage({ area, change, name, value }) {
  try {
    const storage = area === "local" ? localStorage : sessionStorage;
    if (change === "set") storage.setItem(name, value);
    if (change === "delete") storage.removeItem(name);
    if (change === "clear") storage.clear();
    return storageItemsOf(storage);
  } catch (error) {
    return { refusal: { storageClosed: String(error) } };
  }
}
