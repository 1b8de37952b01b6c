// Sampling the document's main video: frames, captions and sound. The player is left as it was found.

const MEDIA_WAIT_MS = 8000;
/** @type {{ video: HTMLVideoElement, time: number, paused: boolean, muted: boolean, controls: boolean, scroll: Point } | null} */
let borrowed = null;

/** @param {() => unknown} test @param {number} ms */
async function until(test, ms) {
  const deadline = performance.now() + ms;
  while (!test() && performance.now() < deadline) await pause(10);
  return !!test();
}

function mainVideo() {
  const videos = /** @type {HTMLVideoElement[]} */ (deepAll("video")).filter(isDrawn);
  const [video] = videos.sort((a, b) => areaOf(boxOf(b)) - areaOf(boxOf(a)));
  return video ? { id: idOf(video), area: areaOf(boxOf(video)) } : null;
}

/** @param {HTMLVideoElement} video @returns {Promise<[number, string][]>} */
async function captionsOf(video) {
  const tracks = [...video.textTracks].filter(
    ({ kind }) => kind === "captions" || kind === "subtitles",
  );
  const track = tracks.find(({ mode }) => mode === "showing") ?? tracks[0];
  if (!track) return [];
  const { mode } = track;
  if (mode === "disabled") track.mode = "hidden";
  const file = [...video.querySelectorAll("track")].find((element) => element.track === track);
  await until(() => !file || file.readyState >= HTMLTrackElement.LOADED, 3000);
  const cues = /** @type {VTTCue[]} */ ([...(track.cues ?? [])]);
  track.mode = mode;
  return cues.map((cue) => [cue.startTime, squeeze(cue.getCueAsHTML().textContent ?? "")]);
}

/** @param {{ id: number }} request */
async function borrowVideo({ id }) {
  const video = /** @type {HTMLVideoElement} */ (elementOf(id));
  if (video.mediaKeys) return { refusal: "videoProtected" };
  borrowed = {
    video,
    time: video.currentTime,
    paused: video.paused,
    muted: video.muted,
    controls: video.controls,
    scroll: [scrollX, scrollY],
  };
  Object.assign(video, { muted: true, controls: false });
  if (video.readyState < video.HAVE_CURRENT_DATA) video.play().catch(() => {});
  const loaded =
    (await until(() => video.readyState >= video.HAVE_METADATA || video.error, MEDIA_WAIT_MS)) &&
    !video.error;
  video.pause();
  if (!loaded) return { refusal: "videoNotLoaded" };
  // A recording that was never finished learns its length by seeking.
  if (video.duration === Infinity && video.seekable.length && video.seekable.end(0) === Infinity)
    await seek(video, 1e9);
  const last = video.seekable.length - 1;
  const [from, to] = Number.isFinite(video.duration)
    ? [0, video.duration]
    : last < 0
      ? [video.currentTime, video.currentTime]
      : [video.seekable.start(0), video.seekable.end(last)];
  return { from, to, captions: await captionsOf(video) };
}

/** @param {HTMLVideoElement} video @param {number} time */
function seek(video, time) {
  video.currentTime = time;
  return until(() => !video.seeking && video.readyState >= video.HAVE_CURRENT_DATA, MEDIA_WAIT_MS);
}

/** The frame as JPEG in base64; or its box, if it is another site's and only a screenshot can show it. @param {{ time: number, width: number }} request */
async function videoFrame({ time, width }) {
  const video = borrowed?.video;
  if (!video || !(await seek(video, time))) return null;
  await nextFrame();
  const canvas = Object.assign(document.createElement("canvas"), {
    width,
    height: Math.round((width * video.videoHeight) / Math.max(1, video.videoWidth)) || 1,
  });
  try {
    canvas.getContext("2d")?.drawImage(video, 0, 0, canvas.width, canvas.height);
    return { time: video.currentTime, jpeg: canvas.toDataURL("image/jpeg", 0.9).split(",")[1] };
  } catch {
    video.scrollIntoView({ block: "center", behavior: "instant" });
    await nextFrame();
    const { left, top, right, bottom } = intersect(boxOf(video), viewportBox());
    return {
      time: video.currentTime,
      corners: [
        [left + 1, top + 1],
        [right - 1, bottom - 1],
      ],
      size: [innerWidth, innerHeight],
    };
  }
}

/** Mono, 16 bits. @param {AudioBuffer} sound @param {number} seconds */
function waveOf(sound, seconds) {
  const channels = Array.from({ length: sound.numberOfChannels }, (_, at) =>
    sound.getChannelData(at),
  );
  const samples = Int16Array.from(
    { length: Math.min(sound.length, seconds * sound.sampleRate) },
    (_, at) =>
      (32000 * channels.reduce((sum, channel) => sum + Math.max(-1, Math.min(1, channel[at])), 0)) /
      channels.length,
  );
  const format = new Uint32Array([16, 0x10001, sound.sampleRate, sound.sampleRate * 2, 0x100002]);
  return new Blob([
    "RIFF",
    new Uint32Array([36 + samples.byteLength]),
    "WAVEfmt ",
    format,
    "data",
    new Uint32Array([samples.byteLength]),
    samples,
  ]);
}

/** A stream has no file, so it is played and recorded. @param {HTMLVideoElement} video @param {number} seconds */
async function recordSound(video, seconds) {
  const tracks = /** @type {HTMLVideoElement & { captureStream(): MediaStream }} */ (video)
    .captureStream()
    .getAudioTracks();
  const recorder = new MediaRecorder(new MediaStream(tracks));
  const recorded = new Promise(
    (resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)),
  );
  await seek(video, 0);
  recorder.start();
  await video.play();
  await until(() => video.ended, seconds * 1000);
  video.pause();
  recorder.stop();
  return /** @type {Promise<Blob>} */ (recorded);
}

/** Holds the sound as a WAVE file. Null if there is none that the page may read. @param {{ most: number, seconds: number, live: number }} request */
async function videoSound({ most, seconds, live }) {
  const video = borrowed?.video;
  try {
    const file =
      video &&
      (await fetchBlob(video.currentSrc, most, 30000).catch(() => recordSound(video, live)));
    const sound =
      file &&
      (await new OfflineAudioContext(1, 1, 16000).decodeAudioData(await file.arrayBuffer()));
    return sound && hold(waveOf(sound, seconds)) && Math.min(seconds, sound.duration);
  } catch {
    return null;
  }
}

async function returnVideo() {
  if (!borrowed) return;
  const { video, time, paused, muted, controls, scroll } = borrowed;
  borrowed = null;
  if (video.readyState >= video.HAVE_METADATA) await seek(video, time);
  Object.assign(video, { muted, controls });
  if (!paused) video.play().catch(() => {});
  scrollTo({ left: scroll[0], top: scroll[1], behavior: "instant" });
}
