// Whether a site is keeping robots out: with a CAPTCHA, or with a page in the place of the one that
// was asked for. It is only named, never worked around.

const CAPTCHA_SELECTOR = [
  // The invisible kind is a badge on countless pages, and asks nothing.
  "iframe[src*='/recaptcha/']:not([src*='size=invisible'])",
  "iframe[src*='hcaptcha.com']:not([src*='invisible'])",
  "iframe[src*='challenges.cloudflare.com']",
  "iframe[src*='captcha-delivery.com']",
  "iframe[src*='arkoselabs.com']",
  ".g-recaptcha:not(button, input, [data-size=invisible])",
  ".h-captcha:not(button, input, [data-size=invisible])",
  ".cf-turnstile",
  "#px-captcha",
  "img[src*='captcha' i]",
  "img[alt*='captcha' i]",
].join();
const CHALLENGE_WORDS =
  /(verify|verifying|confirm|prove) (that )?you('re| are) (a )?(human|not a (ro)?bot)|are you (a )?(human|robot)\?|i'm not a robot|(enter|type) the characters you see|made by a human/i;
const BLOCK_WORDS =
  /^just a moment|attention required|you have been blocked|checking your browser|unusual traffic|pardon our interruption|incapsula incident|automated (access|queries|requests)|access denied.*reference #/is;
const BLOCKING_STATUSES = [202, 403, 405, 429, 503];
/** A longer page has content of its own, such as an article on CAPTCHAs. */
const MAX_WALL_LENGTH = 1000;
const MAX_WALL_CONTROLS = 12;
const MIN_CAPTCHA_SIDE = 20;

/**
 * @param {Listing} listing
 * @param {string} prose the text in view
 * @returns {"captcha" | "block" | null}
 */
function wallIn({ walk, controls }, prose) {
  const isBare = prose.trim().length <= MAX_WALL_LENGTH && controls.length <= MAX_WALL_CONTROLS;
  const status = navigationTiming()?.responseStatus ?? 0;
  const words = isBare || BLOCKING_STATUSES.includes(status) ? `${document.title}\n${prose}` : "";
  if (walk.nodesInView.some(isCaptcha) || CHALLENGE_WORDS.test(words)) return "captcha";
  return BLOCK_WORDS.test(words) ? "block" : null;
}

/** @param {Element | Text} node */
function isCaptcha(node) {
  if (node instanceof Text || !node.matches(CAPTCHA_SELECTOR)) return false;
  const { width, height } = node.getBoundingClientRect();
  const isLarge = Math.min(width, height) >= MIN_CAPTCHA_SIDE;
  return isLarge && getComputedStyle(node).visibility === "visible";
}
