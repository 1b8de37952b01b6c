// Sampling the document's main video, for page/actions/video.rs: frames, captions and sound.
//
// The player is left as it was found: `returnVideo` undoes what `borrowVideo` and the calls after
// it did.

/**
 * The video that is being sampled, and the state to give it back in.
 * @typedef {object} BorrowedVideo
 * @property {HTMLVideoElement} video
 * @property {number} time
 * @property {boolean} paused
 * @property {boolean} muted
 * @property {boolean} controls
 * @property {{ left: number, top: number }} pageScroll
 */

/** @typedef {[startSeconds: number, text: string]} Cue */

const MEDIA_WAIT_MS = 8000;
const MEDIA_POLL_MS = 10;
const CAPTIONS_WAIT_MS = 3000;
const SOUND_FETCH_MS = 30000;
const BEYOND_ANY_END_SECONDS = 1e9;
const FRAME_JPEG_QUALITY = 0.9;
const SOUND_SAMPLE_RATE = 16000;
/** What a sample at full volume becomes, a little under the most that 16 bits hold. */
const PEAK_SAMPLE = 32000;

/** @type {BorrowedVideo | null} */
let borrowedVideo = null;

/**
 * Waits for a condition.
 * @param {() => unknown} condition
 * @param {number} timeoutMs
 * @returns {Promise<boolean>} whether it holds
 */
async function pollUntil(condition, timeoutMs) {
  const deadline = performance.now() + timeoutMs;
  while (!condition() && performance.now() < deadline) await sleep(MEDIA_POLL_MS);
  return !!condition();
}

/**
 * Seeks, and waits for the frame.
 * @param {HTMLVideoElement} video
 * @param {number} time
 * @returns {Promise<boolean>} whether the frame came
 */
function seekTo(video, time) {
  video.currentTime = time;
  const hasFrame = () => !video.seeking && video.readyState >= video.HAVE_CURRENT_DATA;
  return pollUntil(hasFrame, MEDIA_WAIT_MS);
}

/**
 * Starts the video without waiting for it, if the browser lets it play.
 * @param {HTMLVideoElement} video
 */
function tryToPlay(video) {
  video.play().catch(() => {});
}

/** The largest rendered video. */
function mainVideo() {
  const videos = queryAllDeep("video").filter(isRendered);
  const [largest] = videos.sort((a, b) => areaOf(boxOf(b)) - areaOf(boxOf(a)));
  return largest ? { id: idOf(largest), area: areaOf(boxOf(largest)) } : null;
}

/**
 * The cues of the captions that are showing, or else of the first that there are.
 * @param {HTMLVideoElement} video
 * @returns {Promise<Cue[]>}
 */
async function captionCuesOf(video) {
  const tracks = [...video.textTracks].filter(
    ({ kind }) => kind === "captions" || kind === "subtitles",
  );
  const track = tracks.find(({ mode }) => mode === "showing") ?? tracks[0];
  if (!track) return [];
  const originalMode = track.mode;
  // A disabled track loads no cues.
  if (originalMode === "disabled") track.mode = "hidden";
  const source = [...video.querySelectorAll("track")].find((element) => element.track === track);
  await pollUntil(() => !source || source.readyState >= HTMLTrackElement.LOADED, CAPTIONS_WAIT_MS);
  const cues = /** @type {VTTCue[]} */ ([...(track.cues ?? [])]);
  track.mode = originalMode;
  return cues.map((cue) => [cue.startTime, normalizeSpace(cue.getCueAsHTML().textContent ?? "")]);
}

/**
 * The times that can be sampled: all of a file, or what a stream can seek to.
 * @param {HTMLVideoElement} video
 */
function timeRangeOf({ duration, seekable, currentTime }) {
  if (Number.isFinite(duration)) return { from: 0, to: duration };
  if (!seekable.length) return { from: currentTime, to: currentTime };
  return { from: seekable.start(0), to: seekable.end(seekable.length - 1) };
}

/**
 * Takes over a video: pauses and mutes it, and hides its controls.
 * @param {{ id: number }} request
 * @returns {Promise<{ from: number, to: number, captions: Cue[], source: string } | Refusal>}
 */
async function borrowVideo({ id }) {
  const video = /** @type {HTMLVideoElement} */ (elementOf(id));
  if (video.mediaKeys) return { refusal: "videoProtected" };
  const { currentTime: time, paused, muted, controls } = video;
  const pageScroll = { left: scrollX, top: scrollY };
  borrowedVideo = { video, time, paused, muted, controls, pageScroll };
  video.muted = true;
  video.controls = false;

  if (video.readyState < video.HAVE_CURRENT_DATA) tryToPlay(video);
  const loadEnded = () => video.readyState >= video.HAVE_METADATA || video.error;
  const loaded = (await pollUntil(loadEnded, MEDIA_WAIT_MS)) && !video.error;
  video.pause();
  if (!loaded) return { refusal: "videoNotLoaded" };

  // A recording that was never finished learns its length by seeking.
  const { duration, seekable } = video;
  const lacksLength = duration === Infinity && seekable.length && seekable.end(0) === Infinity;
  if (lacksLength) await seekTo(video, BEYOND_ANY_END_SECONDS);
  const { from, to } = timeRangeOf(video);
  return { from, to, captions: await captionCuesOf(video), source: video.currentSrc };
}

/**
 * The frame at a time, as JPEG in base64; or its corners, if it is another site's and only a
 * screenshot can show it.
 * @param {{ time: number, width: number }} request
 */
async function videoFrame({ time, width }) {
  const video = borrowedVideo?.video;
  if (!video || !(await seekTo(video, time))) return null;
  await nextFrame();
  const canvas = document.createElement("canvas");
  canvas.width = width;
  canvas.height = Math.round((width * video.videoHeight) / Math.max(1, video.videoWidth)) || 1;
  try {
    canvas.getContext("2d")?.drawImage(video, 0, 0, canvas.width, canvas.height);
    return {
      time: video.currentTime,
      jpeg: canvas.toDataURL("image/jpeg", FRAME_JPEG_QUALITY).split(",")[1],
    };
  } catch {
    video.scrollIntoView({ block: "center", behavior: "instant" });
    await nextFrame();
    const { left, top, right, bottom } = boxInViewport(video);
    const topLeft = [left + 1, top + 1];
    const bottomRight = [right - 1, bottom - 1];
    return { time: video.currentTime, corners: [topLeft, bottomRight], size: viewportSize() };
  }
}

/**
 * The start of a sound, mixed down to one channel of 16 bits.
 * @param {AudioBuffer} sound
 * @param {number} seconds
 */
function monoSamplesOf(sound, seconds) {
  const channels = Array.from({ length: sound.numberOfChannels }, (_, index) =>
    sound.getChannelData(index),
  );
  const length = Math.min(sound.length, seconds * sound.sampleRate);
  return Int16Array.from({ length }, (_, index) => {
    let sum = 0;
    for (const channel of channels) sum += Math.max(-1, Math.min(1, channel[index]));
    return (PEAK_SAMPLE * sum) / channels.length;
  });
}

/**
 * Mono samples as a WAVE file.
 * @param {Int16Array<ArrayBuffer>} samples
 * @param {number} sampleRate
 */
function toWaveFile(samples, sampleRate) {
  /** @type {(value: number) => BlobPart} */
  const u16 = (value) => new Uint16Array([value]);
  /** @type {(value: number) => BlobPart} */
  const u32 = (value) => new Uint32Array([value]);
  /** @type {(id: string, parts: BlobPart[]) => Blob} */
  const chunk = (id, parts) => {
    const body = new Blob(parts);
    return new Blob([id, u32(body.size), body]);
  };
  const pcmFormat = 1;
  const channelCount = 1;
  const bytesPerSample = samples.BYTES_PER_ELEMENT;
  const format = chunk("fmt ", [
    u16(pcmFormat),
    u16(channelCount),
    u32(sampleRate),
    u32(sampleRate * bytesPerSample),
    u16(bytesPerSample),
    u16(bytesPerSample * 8),
  ]);
  return chunk("RIFF", ["WAVE", format, chunk("data", [samples])]);
}

/**
 * Plays the video and records its sound. A stream has no file to fetch.
 * @param {HTMLVideoElement} video
 * @param {number} seconds
 * @returns {Promise<Blob>}
 */
async function recordSound(video, seconds) {
  const capturable = /** @type {HTMLVideoElement & { captureStream(): MediaStream }} */ (video);
  const tracks = capturable.captureStream().getAudioTracks();
  const recorder = new MediaRecorder(new MediaStream(tracks));
  const recording = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => resolve(data);
  });
  await seekTo(video, 0);
  recorder.start();
  await video.play();
  await pollUntil(() => video.ended, seconds * 1000);
  video.pause();
  recorder.stop();
  return recording;
}

/**
 * Holds the sound as a WAVE file, for `takeHeld`.
 * @param {object} request
 * @param {string | null} request.url its file, if that may be fetched
 * @param {boolean} request.anyRedirect whether a redirect may lead to another origin
 * @param {number} request.most the most bytes to fetch
 * @param {number} request.seconds the most to keep
 * @param {number} request.live the most seconds to record
 * @returns {Promise<number | null>} its seconds; null if there is none that the page may read
 */
async function videoSound({ url, anyRedirect, most: maxBytes, seconds, live: recordingSeconds }) {
  const video = borrowedVideo?.video;
  if (!video) return null;
  try {
    const fetching = url ? fetchBlob(url, maxBytes, SOUND_FETCH_MS, anyRedirect) : null;
    const fetched = await fetching?.catch(() => null);
    const file = fetched ?? (await recordSound(video, recordingSeconds));
    const decoder = new OfflineAudioContext(1, 1, SOUND_SAMPLE_RATE);
    const sound = await decoder.decodeAudioData(await file.arrayBuffer());
    holdBlob(toWaveFile(monoSamplesOf(sound, seconds), sound.sampleRate));
    return Math.min(seconds, sound.duration);
  } catch {
    return null;
  }
}

/** Puts the video, and the page's scroll position, back as they were. */
async function returnVideo() {
  if (!borrowedVideo) return;
  const { video, time, paused, muted, controls, pageScroll } = borrowedVideo;
  borrowedVideo = null;
  if (video.readyState >= video.HAVE_METADATA) await seekTo(video, time);
  video.muted = muted;
  video.controls = controls;
  if (!paused) tryToPlay(video);
  scrollTo({ ...pageScroll, behavior: "instant" });
}
