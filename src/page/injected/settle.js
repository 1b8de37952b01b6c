// Waiting for what an action caused.

/** How long pictures and the like may hold up a document that is already parsed. */
const LOAD_GRACE_MS = 1000;
const BLANK_GRACE_MS = 3000;
const CAME_LATE = document.readyState !== "loading" && location.protocol.startsWith("http");
const LONGEST_ANIMATION_MS = 1000;
/** Transitions of these change nothing that a listing or a click depends on. */
const COSMETIC = /color|shadow|outline|background|fill|stroke|filter|decoration/;

// Where there is no isolated world, tracker.js wraps these later, and must not count our own waits.
const [later, onFrame] = [setTimeout.bind(window), requestAnimationFrame.bind(window)];
let actionBegan = 0;
let acting = true;
let lastScroll = -Infinity;

/** @param {number} ms @returns {Promise<void>} */
const pause = (ms) => new Promise((resolve) => later(resolve, ms));

/** After the tasks that are already queued, such as a framework's render. @returns {Promise<unknown>} */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(0);
  return new Promise((resolve) => (port1.onmessage = resolve)).finally(() => port1.close());
}

/** After the next frame is drawn. Hidden documents draw none. */
async function nextFrame() {
  await Promise.race([new Promise((resolve) => onFrame(resolve)), pause(50)]);
  await nextTask();
}

/** Animations that move, resize or reveal something, and end soon. @returns {Animation[]} */
function passingAnimations() {
  return [document, ...(lastLook?.listing.walk.roots ?? [])]
    .flatMap((root) => root.getAnimations())
    .filter((animation) => {
      const effect = animation.effect instanceof KeyframeEffect ? animation.effect : null;
      if (
        animation.playState !== "running" ||
        !effect?.target ||
        !(Number(effect.getComputedTiming().endTime) <= LONGEST_ANIMATION_MS)
      )
        return false;
      if (animation instanceof CSSTransition && COSMETIC.test(animation.transitionProperty))
        return false;
      // A ripple is decoration.
      return !(
        getComputedStyle(effect.target).pointerEvents === "none" && !effect.target.firstChild
      );
    });
}

/** Animations that were running before the action, or came in a later wave, belong to the page. @type {WeakSet<Element>} */
const restless = new WeakSet();

function isBusy() {
  if (document.readyState === "loading" || window.closed) return true;
  if (!acting) return false;
  const timing = /** @type {PerformanceNavigationTiming | undefined} */ (
    performance.getEntriesByType("navigation")[0]
  );
  const now = performance.now();
  if (document.readyState !== "complete" && now < (timing?.domInteractive ?? 0) + LOAD_GRACE_MS)
    return true;
  if (askTracker("busy") === 1) return true;
  // Where the scripts come after the page, its first requests went unseen. A page that shows nothing is waiting for them.
  if (
    CAME_LATE &&
    !actionBegan &&
    now < BLANK_GRACE_MS &&
    !document.body?.innerText.trim() &&
    !document.querySelector("input, img, canvas, iframe, svg")
  )
    return true;
  const young =
    now < Math.max(actionBegan, timing?.domInteractive ?? 0) + LONGEST_ANIMATION_MS * 1.5;
  const moving = passingAnimations()
    .flatMap(({ effect }) => /** @type {KeyframeEffect} */ (effect).target ?? [])
    .filter((target) => !restless.has(target));
  if (!young && moving.length && actionBegan) for (const target of moving) restless.add(target);
  return (moving.length > 0 && (young || !actionBegan)) || (young && now - lastScroll < 40);
}

/** Called before every action's input. */
function begin() {
  noteMutations(observer.takeRecords());
  if (lastLook && !acting && lastLook.mutations !== mutations)
    learnTicks(listView(lastLook.view).lines);
  attend();
  guard = null;
  chooser = null;
  savesFile = false;
  acting = true;
  actionBegan = performance.now();
  askTracker("begin");
}

function endAction() {
  acting = false;
  guard = null;
  askTracker("end");
}

/** @param {{ capMs: number }} request */
async function settle({ capMs }) {
  const deadline = performance.now() + capMs;
  for (let calm = 0; calm < 2 && performance.now() < deadline;) {
    await nextTask();
    if (!isBusy()) calm++;
    else {
      calm = 0;
      await pause(2);
    }
  }
  const verdict = guard && { landed: guard.landed, cover: guard.cover };
  guard = null;
  const download = savesFile;
  savesFile = false;
  return {
    verdict,
    chooser: chooser && idOf(chooser),
    download,
    unfinished: acting && askTracker("busy") > 0,
  };
}

function noteScroll() {
  if (acting) lastScroll = performance.now();
}
