// Fetching a file as the page would, with its login, and handing bytes to Rust in pieces.

const PIECE = 3 << 20;
let held = new Blob();

/** @param {Blob} blob */
function hold(blob) {
  held = blob;
  return { size: blob.size, type: blob.type };
}

/** Rejects if the file is larger than `most` bytes. @param {string} url @param {number} most @param {number} ms */
async function fetchBlob(url, most, ms) {
  const response = await fetch(url, { cache: "force-cache", signal: AbortSignal.timeout(ms) });
  if (!response.ok || !response.body) throw new RangeError(`the server answered with HTTP status ${response.status}`);
  const reader = response.body.getReader();
  const chunks = [];
  for (let size = 0, next = await reader.read(); !next.done; next = await reader.read()) {
    chunks.push(next.value);
    size += next.value.length;
    if (Math.max(size, Number(response.headers.get("content-length"))) > most) {
      await reader.cancel();
      throw new RangeError(`it is larger than ${most >> 20} MB`);
    }
  }
  return new Blob(chunks, { type: response.headers.get("content-type") ?? "" });
}

/** Null if the page may not fetch it, as from another site. @param {{ url: string, most: number, ms: number }} request */
const fetchFile = ({ url, most, ms }) => fetchBlob(url, most, ms).then(hold, (error) => (error instanceof RangeError ? { refusal: error.message } : null));

/** The next piece in base64; empty after the last. @returns {Promise<string>} */
function takeHeld() {
  const [piece, reader] = [held.slice(0, PIECE), new FileReader()];
  held = held.size > PIECE ? held.slice(PIECE) : new Blob();
  reader.readAsDataURL(piece);
  return new Promise((resolve) => (reader.onloadend = () => resolve(String(reader.result).split(",")[1] ?? "")));
}
