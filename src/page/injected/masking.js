// Where secrets stand in the whole document, so that code can neither read one piece by piece nor
// guess at it with queries.
//
// As in shown.js, no secret is sent here: Rust gets the text, and answers with places in it.

const SECRET_PIECE = "(a secret)";
/** A shorter attribute value is not searched for secrets. */
const MIN_ATTRIBUTE_LENGTH = 4;

/** A query that could test a guess at a secret. */
class ProbingQuery extends Error {}

/**
 * The runs that Rust was last given: text nodes in order, then attributes.
 * @type {{ text: string, node?: Text, attribute?: string }[]}
 */
let maskableRuns = [];
let maskedAtMutation = -1;
const secretPlaces = {
  /** @type {Map<Text, string>} each node that has a part of one, with that part replaced */
  nodes: new Map(),
  /** @type {string[]} each, as the page writes it */
  texts: [],
  /** @type {Set<Element>} the elements that hold a part of one, and not all of it */
  pieces: new Set(),
  /** @type {Set<string>} */
  attributes: new Set(),
  /** Whether the run has any secrets. */
  areKnown: false,
};

/** The document's text and attribute values, or null if they have not changed since the last call. */
function textsToMask() {
  mutationObserver.observe(document, OBSERVED_MUTATIONS);
  flushMutations();
  if (maskedAtMutation === mutationCount || !document.documentElement) return null;
  maskedAtMutation = mutationCount;
  maskableRuns = [];
  const values = [];
  for (const scope of scopesUnder(document)) {
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (node instanceof Text) maskableRuns.push({ text: node.data, node });
      if (!(node instanceof Element)) continue;
      for (const { name, value } of unclobbered(node, "attributes")) {
        if (value.length < MIN_ATTRIBUTE_LENGTH) continue;
        values.push({ text: `\n${value}\n`, attribute: name });
      }
    }
  }
  maskableRuns = maskableRuns.concat(values);
  return maskableRuns.map(({ text }) => text.toWellFormed());
}

/**
 * Takes in where the secrets are.
 * @param {{ parts: [number, number, number][] }} request each a run's index, a start and an end
 */
function maskRuns({ parts }) {
  const { nodes, pieces, attributes } = secretPlaces;
  for (const places of [nodes, pieces, attributes]) places.clear();
  /** @type {{ text: string, holders: Text[] }[]} */
  const secrets = [];
  // From the end, so that a replacement does not move the places before it.
  let following = null;
  for (const part of parts.toReversed()) {
    const [index, start, end] = part;
    const { text, node, attribute } = maskableRuns[index];
    if (attribute) attributes.add(attribute);
    const masked = node && (nodes.get(node) ?? text);
    if (node && masked) nodes.set(node, masked.slice(0, start) + SECRET_PIECE + masked.slice(end));
    const goesOn = following?.[0] === index + 1 && following[1] === 0 && end === text.length;
    if (!goesOn) secrets.push({ text: "", holders: [] });
    const secret = secrets[secrets.length - 1];
    secret.text = text.slice(start, end) + secret.text;
    if (node) secret.holders.push(node);
    following = part;
  }
  for (const { holders } of secrets) {
    for (const ancestor of holders.flatMap((node) => [...inclusiveAncestors(parentOf(node))])) {
      if (!holders.every((node) => flatContains(ancestor, parentOf(node)))) pieces.add(ancestor);
    }
  }
  secretPlaces.texts = secrets.map(({ text }) => normalizeSpace(text)).filter(Boolean);
  secretPlaces.areKnown = true;
}

/** @type {(node: Text) => string} */
const maskedDataOf = (node) => secretPlaces.nodes.get(node) ?? node.data;

/** @type {(element: Element) => boolean} */
const isPartOfSecret = (element) => secretPlaces.pieces.has(element);

/** @param {string} text */
function withoutSecrets(text) {
  let masked = text;
  for (const secret of secretPlaces.texts) {
    masked = masked.replaceAll(secret, SECRET_PIECE);
    // A name may have been cut within it.
    const at = masked.endsWith("…") ? masked.lastIndexOf(secret.slice(0, 3)) : -1;
    if (at >= 0 && secret.startsWith(masked.slice(at, -1))) masked = masked.slice(0, at);
  }
  return masked;
}

/**
 * Throws `ProbingQuery` if the browser would compare a secret with a part of this selector.
 * @param {string} selector
 * @param {boolean} isXPath
 */
function refuseIfProbing(selector, isXPath) {
  if (!secretPlaces.areKnown) return;
  // A framework may copy a password into its field's attribute.
  const guarded = ["value", ...secretPlaces.attributes];
  if (isXPath) {
    const hasSecret = secretPlaces.texts.length > 0 || /@(value|\*)/i.test(selector);
    if (hasSecret && /\[(?!\d+\])/.test(selector)) throw new ProbingQuery();
    return;
  }
  for (const [, name] of selector.matchAll(/\[([^\]=]*)[\^$*~|]=/g)) {
    const isGuarded = guarded.some((attribute) => name.toLowerCase().includes(attribute));
    if (isGuarded || name.includes("\\")) throw new ProbingQuery();
  }
}
