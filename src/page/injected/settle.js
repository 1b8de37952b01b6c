// The start and end of an action, and waiting for what it caused, for page/wait/settle.rs.
//
// The loading of the page counts as the first action. Every wait is bounded, and work that the page
// would do anyway is not waited for.

/** How long pictures and the like may hold up a document that is already parsed. */
const LOAD_GRACE_MS = 1000;
/** How long a page that shows nothing is waited for, if its first requests went unseen. */
const BLANK_GRACE_MS = 3000;
const MAX_ANIMATION_MS = 1000;
/** How long after an action an animation or a scroll is still taken for its effect. */
const EFFECT_WINDOW_MS = MAX_ANIMATION_MS * 1.5;
/** Scrolling has stopped when there has been no scroll event for this long. */
const SCROLL_QUIET_MS = 40;
/** How long an animation frame is waited for. Hidden documents have none. */
const FRAME_TIMEOUT_MS = 50;
const THROTTLED_FRAME_TIMEOUT_MS = 1000;
/** The page has settled when it is idle in this many tasks in a row. */
const IDLE_TASKS_TO_SETTLE = 2;
const BUSY_POLL_MS = 2;
const CHANGE_POLL_MS = 25;
/** Transitions of these change nothing that a listing or a click depends on. */
const COSMETIC_PROPERTIES = /color|shadow|outline|background|fill|stroke|filter|decoration/;
const WAS_INJECTED_LATE = document.readyState !== "loading" && location.protocol.startsWith("http");

// Where there is no isolated world, tracker.js wraps these later, and must not count our own waits.
const untrackedSetTimeout = setTimeout.bind(window);
const untrackedRequestAnimationFrame = requestAnimationFrame.bind(window);

let isActing = true;
/** When the last action began; 0 until the first one does. */
let actionStartedAt = 0;
let lastScrollAt = -Infinity;
/**
 * Elements whose animations belong to the page: they ran before the action, or in a later wave.
 * @type {WeakSet<Element>}
 */
const selfAnimatingElements = new WeakSet();

/** @type {(ms: number) => Promise<void>} */
const sleep = (ms) => new Promise((resolve) => untrackedSetTimeout(resolve, ms));

/**
 * Resolves after the tasks that are already queued, such as a framework's render.
 * @returns {Promise<unknown>}
 */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(0);
  const delivered = new Promise((resolve) => {
    port1.onmessage = resolve;
  });
  return delivered.finally(() => port1.close());
}

/** Resolves after the next animation frame is painted. */
async function nextFrame() {
  const frame = new Promise((resolve) => untrackedRequestAnimationFrame(resolve));
  await Promise.race([frame, sleep(FRAME_TIMEOUT_MS)]);
  await nextTask();
}

/**
 * Resolves once the page has had its scroll events, and its intersection observers know its present
 * layout. Both take a real frame, which `nextFrame` gives up on too soon where frames are throttled.
 * @param {Element} element any in the document
 */
async function renderingUpdated(element) {
  if (document.hidden) return nextFrame();
  const told = new Promise((resolve) => {
    const observer = new IntersectionObserver(() => resolve(observer.disconnect()));
    observer.observe(element);
  });
  await Promise.race([told, sleep(THROTTLED_FRAME_TIMEOUT_MS)]);
  await nextTask();
}

/**
 * Resolves when the document changes, or after `capMs`.
 * @param {{ capMs: number }} request
 */
async function nextChange({ capMs }) {
  const countAtStart = mutationCount;
  const deadline = performance.now() + capMs;
  do {
    await sleep(CHANGE_POLL_MS);
  } while (mutationCount === countAtStart && performance.now() < deadline);
}

/** The timing of this document's navigation, if the browser has it. */
function navigationTiming() {
  const entry = performance.getEntriesByType("navigation")[0];
  return /** @type {PerformanceNavigationTiming | undefined} */ (entry);
}

/**
 * The element that an animation moves, resizes or reveals, if the animation ends soon.
 * @param {Animation} animation
 */
function brieflyAnimatedElement(animation) {
  const { effect } = animation;
  if (animation.playState !== "running") return null;
  if (!(effect instanceof KeyframeEffect) || !effect.target) return null;
  const endsSoon = Number(effect.getComputedTiming().endTime) <= MAX_ANIMATION_MS;
  if (!endsSoon) return null;
  const isCosmetic =
    animation instanceof CSSTransition && COSMETIC_PROPERTIES.test(animation.transitionProperty);
  if (isCosmetic) return null;
  const { target } = effect;
  const isRipple = getComputedStyle(target).pointerEvents === "none" && !target.firstChild;
  return isRipple ? null : target;
}

/** The elements whose animations may be worth waiting for. */
function animatingElements() {
  const inView = lastSnapshot?.listing.walk.shadowRoots ?? [];
  const roots = new Set([document, ...inView, ...watchedShadowRoots]);
  return [...roots]
    .flatMap((root) => root.getAnimations())
    .flatMap((animation) => brieflyAnimatedElement(animation) ?? [])
    .filter((element) => !selfAnimatingElements.has(element));
}

/**
 * Whether the page seems to wait for its first requests. They went unseen if the scripts came after
 * the page, and then a page that shows nothing is taken to be waiting.
 * @param {number} now
 */
function awaitsUnseenRequests(now) {
  if (!WAS_INJECTED_LATE || actionStartedAt || now >= BLANK_GRACE_MS) return false;
  if (document.body?.innerText.trim()) return false;
  return !document.querySelector("input, img, canvas, iframe, svg");
}

/** Whether the page is still loading, or still working on what the current action caused. */
function isBusy() {
  if (document.readyState === "loading" || window.closed) return true;
  if (!isActing) return false;
  const parsedAt = navigationTiming()?.domInteractive ?? 0;
  const now = performance.now();
  if (document.readyState !== "complete" && now < parsedAt + LOAD_GRACE_MS) return true;
  if (askTracker("busy") === TRACKER_STATE.working) return true;
  if (awaitsUnseenRequests(now)) return true;

  const animating = animatingElements();
  const isInEffectWindow = now < Math.max(actionStartedAt, parsedAt) + EFFECT_WINDOW_MS;
  if (isInEffectWindow) return animating.length > 0 || now - lastScrollAt < SCROLL_QUIET_MS;
  if (!actionStartedAt) return animating.length > 0;
  for (const element of animating) selfAnimatingElements.add(element);
  return false;
}

/** Starts an action. It is called before every action's input. */
function begin() {
  flushMutations();
  if (lastSnapshot && !isActing && lastSnapshot.mutationCount !== mutationCount) {
    learnTicks(listView(lastSnapshot.view).lines);
  }
  installListeners();
  // One action may aim at several controls in turn.
  if (!isActing) forgetTouched();
  hitTargetGuard = null;
  boxEntry = null;
  fileChooserInput = null;
  clickedDownloadLink = false;
  isActing = true;
  actionStartedAt = performance.now();
  askTracker("begin");
}

/** Ends the action: whatever the page does from here on, it does by itself. */
function endAction() {
  isActing = false;
  hitTargetGuard = null;
  askTracker("end");
}

/**
 * Waits until the page is idle, for `capMs` at most, and tells what the action's input did.
 * @param {{ capMs: number }} request
 */
async function settle({ capMs }) {
  const deadline = performance.now() + capMs;
  const clickSimulated = sendLostClick();
  let idleTasks = 0;
  while (idleTasks < IDLE_TASKS_TO_SETTLE && performance.now() < deadline) {
    await nextTask();
    if (isBusy()) {
      idleTasks = 0;
      await sleep(BUSY_POLL_MS);
    } else {
      idleTasks++;
    }
  }
  const landing = hitTargetGuard && { landed: hitTargetGuard.landed, cover: hitTargetGuard.cover };
  hitTargetGuard = null;
  const download = clickedDownloadLink;
  clickedDownloadLink = false;
  return {
    hitTest: landing,
    clickSimulated,
    chooser: describeFileInput(fileChooserInput, false),
    download,
    unfinished: isActing && askTracker("busy") > TRACKER_STATE.idle,
  };
}

/** Whether the action has set a timer or sent a request that takes longer than settling waits. */
const isLingering = () => askTracker("timers") > 0 || askTracker("unanswered") > 0;

/**
 * Waits for those, for `capMs` at most. It is for an action that has shown no effect so far.
 * @param {{ capMs: number }} request
 */
async function linger({ capMs }) {
  const deadline = performance.now() + capMs;
  while (isLingering() && performance.now() < deadline) await sleep(CHANGE_POLL_MS);
  await nextFrame();
}

/** Listens for scroll events, so that a smooth scroll is waited for. */
function recordScroll() {
  if (isActing) lastScrollAt = performance.now();
}
