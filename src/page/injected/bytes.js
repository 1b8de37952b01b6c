// Fetching a file as the page would, with its login, and handing bytes to Rust in pieces.

const PIECE = 3 << 20;
let held = new Blob();

/** @param {Blob} blob */
function hold(blob) {
  held = blob;
  return { size: blob.size, type: blob.type };
}

/** A fetch that reached its server, and that another way of fetching would not mend. */
class RefusedFetch extends Error {
  /** @param {Refusal["refusal"]} refusal */
  constructor(refusal) {
    super();
    this.refusal = refusal;
  }
}

/** Rejects if the file is larger than `most` bytes. @param {string} url @param {number} most @param {number} ms */
async function fetchBlob(url, most, ms) {
  const response = await fetch(url, { cache: "force-cache", signal: AbortSignal.timeout(ms) });
  if (!response.ok || !response.body) throw new RefusedFetch({ httpStatus: response.status });
  const reader = response.body.getReader();
  const chunks = [];
  for (let size = 0, next = await reader.read(); !next.done; next = await reader.read()) {
    chunks.push(next.value);
    size += next.value.length;
    if (Math.max(size, Number(response.headers.get("content-length"))) > most) {
      await reader.cancel();
      throw new RefusedFetch({ tooLarge: { megabytes: most >> 20 } });
    }
  }
  return new Blob(chunks, { type: response.headers.get("content-type") ?? "" });
}

/** Null if the page may not fetch it, as from another site. @param {{ url: string, most: number, ms: number }} request */
const fetchFile = ({ url, most, ms }) =>
  fetchBlob(url, most, ms).then(hold, (error) =>
    error instanceof RefusedFetch ? { refusal: error.refusal } : null,
  );

/** The next piece in base64; empty after the last. @returns {Promise<string>} */
function takeHeld() {
  const [piece, reader] = [held.slice(0, PIECE), new FileReader()];
  held = held.size > PIECE ? held.slice(PIECE) : new Blob();
  reader.readAsDataURL(piece);
  return new Promise(
    (resolve) => (reader.onloadend = () => resolve(String(reader.result).split(",")[1] ?? "")),
  );
}
