// Fetching a file as the page would, with its login, and handing bytes to Rust in chunks.
//
// One blob is held at a time. A fetch stops as soon as it is known to be over its size limit.
// Where sites are limited it follows no redirect to another origin, since a page cannot see where
// one leads before the request has left.

const TRANSFER_CHUNK_BYTES = 3 * 1024 * 1024;

/** What `takeHeld` has yet to hand over. */
let heldBlob = new Blob();

/** A fetch that reached its server, and that another way of fetching would not mend. */
class RefusedFetch extends Error {
  /** @param {Refusal["refusal"]} refusal */
  constructor(refusal) {
    super();
    this.refusal = refusal;
  }
}

/**
 * Keeps a blob for `takeHeld`.
 * @param {Blob} blob
 */
function holdBlob(blob) {
  heldBlob = blob;
  return { size: blob.size, type: blob.type };
}

/**
 * The options with which a fetch fails before a redirect takes it to another origin.
 * @param {string} url
 * @returns {RequestInit}
 */
function stayingAtOriginOf(url) {
  return new URL(url).origin === location.origin ? { mode: "same-origin" } : { redirect: "error" };
}

/**
 * Fetches a file. Rejects with `RefusedFetch` on an HTTP error, or if the file is too large.
 * @param {string} url
 * @param {number} maxBytes
 * @param {number} timeoutMs
 * @param {boolean} anyRedirect whether a redirect may lead to another origin
 */
async function fetchBlob(url, maxBytes, timeoutMs, anyRedirect) {
  const signal = AbortSignal.timeout(timeoutMs);
  const limit = anyRedirect ? {} : stayingAtOriginOf(url);
  const response = await fetch(url, { cache: "force-cache", signal, ...limit });
  if (!response.ok || !response.body) throw new RefusedFetch({ httpStatus: response.status });
  const declaredBytes = Number(response.headers.get("content-length"));
  const reader = response.body.getReader();
  const chunks = [];
  let receivedBytes = 0;
  for (;;) {
    const { value: chunk, done } = await reader.read();
    if (done) break;
    chunks.push(chunk);
    receivedBytes += chunk.length;
    if (Math.max(receivedBytes, declaredBytes) > maxBytes) {
      await reader.cancel();
      throw new RefusedFetch({ tooLarge: { megabytes: maxBytes >> 20 } });
    }
  }
  return new Blob(chunks, { type: response.headers.get("content-type") ?? "" });
}

/**
 * Fetches a file and holds it. Null if the page may not fetch it, as from another site.
 * @param {{ url: string, most: number, ms: number, anyRedirect: boolean }} request
 * @returns {Promise<{ size: number, type: string } | Refusal | null>}
 */
async function fetchFile({ url, most: maxBytes, ms: timeoutMs, anyRedirect }) {
  try {
    return holdBlob(await fetchBlob(url, maxBytes, timeoutMs, anyRedirect));
  } catch (error) {
    return error instanceof RefusedFetch ? { refusal: error.refusal } : null;
  }
}

/**
 * The next chunk of the held blob in base64; empty after the last.
 * @returns {Promise<string>}
 */
function takeHeld() {
  const chunk = heldBlob.slice(0, TRANSFER_CHUNK_BYTES);
  const hasMore = heldBlob.size > TRANSFER_CHUNK_BYTES;
  heldBlob = hasMore ? heldBlob.slice(TRANSFER_CHUNK_BYTES) : new Blob();
  const reader = new FileReader();
  reader.readAsDataURL(chunk);
  return new Promise((resolve) => {
    reader.onloadend = () => resolve(String(reader.result).split(",")[1] ?? "");
  });
}
