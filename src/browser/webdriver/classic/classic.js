// Makes up for the events that classic WebDriver lacks.
//
// It runs in the page's own world, once the page has loaded. classic.rs puts it in a block after
// the probe and the tracker, and reads both the alerts' prefix and `__leaving`.

// The protocol does not tell an alert from a confirm, so alerts start with an invisible character.
window.alert = new Proxy(alert, {
  apply: (original, _, [text = ""]) => original(`\u2063${text}`),
});

addEventListener("beforeunload", () => Object.assign(window, { __leaving: true }));
addEventListener("pageshow", () => Object.assign(window, { __leaving: false }));
