// The click that WebKit leaves out when the text under the pointer is replaced between the press
// and the release, as on a button that counts down. Other browsers send it.
//
// A press that loses its click for any other reason is left alone: a person's would lose it too.

const RECORDED_PRESS_EVENTS = ["pointerdown", "pointerup", "click"];
const PRIMARY_BUTTON = 0;

/**
 * The element that the pointer last came down on, and the text that it had then.
 * @type {{ element: Element, texts: Text[] } | null}
 */
let lastPress = null;
/**
 * A release that found that text replaced, until its click comes.
 * @type {{ element: Element, release: MouseEvent } | null}
 */
let owedClick = null;

/**
 * Listens for `RECORDED_PRESS_EVENTS`.
 * @param {Event} event
 */
function recordPress(event) {
  if (!isActing || !event.isTrusted || !(event instanceof MouseEvent)) return;
  const press = lastPress;
  lastPress = null;
  owedClick = null;
  const element = event.composedPath()[0];
  if (!(element instanceof Element) || event.button !== PRIMARY_BUTTON) return;
  if (event.type === "pointerdown") {
    const texts = [...element.childNodes].filter((node) => node instanceof Text);
    lastPress = { element, texts };
  } else if (event.type === "pointerup" && press?.element === element) {
    if (press.texts.some((text) => !text.isConnected)) owedClick = { element, release: event };
  }
}

/** Sends the click that the browser left out, if there is one, and tells whether it did. */
function sendLostClick() {
  if (!owedClick) return false;
  const { element, release } = owedClick;
  owedClick = null;
  if (!element.isConnected || isDisabled(element)) return false;
  const click = new MouseEvent("click", {
    bubbles: true,
    cancelable: true,
    composed: true,
    view: window,
    // A count of 0 would pass for a click by keyboard.
    detail: 1,
    clientX: release.clientX,
    clientY: release.clientY,
  });
  element.dispatchEvent(click);
  return true;
}
