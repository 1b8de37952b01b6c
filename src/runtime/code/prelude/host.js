// The calls that code makes to us, as runtime/code/call.rs reads them.
//
// The prelude's files are joined into one function scope. It only makes calls convenient: code can
// tamper with all of it, so every limit is kept on the other side.

const { parse: parseJson, stringify: stringifyJson } = JSON;
const BuiltInError = Error;

/**
 * Makes a call, and throws if it is refused.
 * @param {string} call
 * @param {object} [fields]
 * @returns {any}
 */
function callHost(call, fields) {
  const stack = `${new BuiltInError().stack}`;
  const answer = parseJson(host(stringifyJson({ call, stack, ...fields })) ?? "null");
  if (answer.error) throw new BuiltInError(answer.error);
  return answer.value;
}

/**
 * The object, but with an error that names what there is for a member that it lacks.
 * @template {object} T
 * @param {string} name
 * @param {T} object
 * @returns {T}
 */
function withKnownMembers(name, object) {
  return new Proxy(object, {
    get(target, key) {
      const isProbe = typeof key === "symbol" || key === "then" || key === "toJSON";
      if (isProbe || key in target) return Reflect.get(target, key);
      const known = Object.keys(target).filter((member) => !member.startsWith("_"));
      const why = /^(\$|eval)/.test(key) ? " No code runs in the page." : "";
      throw new TypeError(`${name} has no ${key}.${why} It has: ${known.join(", ")}`);
    },
  });
}

/**
 * A value as a person would write it, for logs and for naming a locator.
 * @param {unknown} value
 */
function written(value) {
  if (value instanceof RegExp || value instanceof BuiltInError) return `${value}`;
  return stringifyJson(value, (_, part) => jsonPartOf(part)) ?? `${value}`;
}

/**
 * What stands in JSON for a value that it has no form for.
 * @param {any} value
 */
function jsonPartOf(value) {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Promise) return "(a promise: an await is missing)";
  if (value instanceof RegExp || typeof value === "bigint") return `${value}`;
  if (typeof value === "number" && !Number.isFinite(value)) return `${value}`;
  return value?._query?.words ?? value;
}
