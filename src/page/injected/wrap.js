// What the scripts in the page's own world share. They are joined into one function scope.

/**
 * Replaces a method. A proxy keeps its name and length, and still prints as native code.
 * @param {any} owner
 * @param {string} name
 * @param {(original: Function, self: any, args: any[]) => any} around
 */
function wrap(owner, name, around) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], { apply: around });
}
