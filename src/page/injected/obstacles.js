// What stands between a replay and its work: banners, tours and offers, and a site that has signed
// the user out.
//
// A control clears the way only if it can do nothing else. "OK" and "Accept" may confirm anything, so
// they count for a notice about cookies alone.

const OVERLAY_NAME = /cookie|consent|banner|toast|notification|announce|tour|popup|modal|overlay/i;
const DISMISSING_NAME =
  /^((close|dismiss|hide|skip)( (this|the))?( (dialog|banner|message|notification|popup|window|tour|intro))?|got it|no,? thanks?( you)?|not now|(maybe|remind me) later|[x×✕✖]|schließen|fermer|cerrar)$/i;
const DECLINING_NAME =
  /^((reject|decline|deny)( all)?( cookies)?|(only )?(necessary|essential)( cookies)?( only)?|(alle )?ablehnen|(tout )?refuser)$/i;
const CONSENTING_NAME =
  /^(ok(ay)?|(i )?(accept|agree|allow|understand)( all)?( cookies)?|(alle )?akzeptieren|(tout )?accepter)$/i;
const SIGN_IN_NAME = /^(sign|log) ?in$|^(anmelden|se connecter|iniciar sesión)$/i;
const MAX_OBSTACLE_CONTROLS = 15;
const OVERLAY_CONTROLS = "button, a, [role=button], input[type=button], input[type=submit]";

/**
 * The dialog, the banner or the like that an element is in.
 * @param {Element} element
 */
function overlayAround(element) {
  const around = [...inclusiveAncestors(element)].filter((ancestor) => {
    if (ancestor === document.body || ancestor === document.documentElement) return false;
    const names = `${attributeOf(ancestor, "id")} ${attributeOf(ancestor, "class")}`;
    return (
      isDialog(ancestor) ||
      OVERLAY_NAME.test(names) ||
      getComputedStyle(ancestor).position === "fixed"
    );
  });
  return around.at(-1) ?? null;
}

/**
 * How surely a control only clears the way, where more is surer. 0 if it may do something else.
 * @param {Element} element
 * @param {string} name
 */
function dismissalRankOf(element, name) {
  const words = name.replace(/[.!]$/, "");
  const rank =
    3 - [DECLINING_NAME, DISMISSING_NAME, CONSENTING_NAME].findIndex((kind) => kind.test(words));
  const overlay = rank <= 3 ? overlayAround(element) : null;
  // In a row, "Close" and "×" are about that row's record.
  if (!overlay || overlay.contains(element.closest("tr, [role=row], [role=tab]"))) return 0;
  return DISMISSING_NAME.test(words) || /cookie/i.test(overlay.textContent) ? rank : 0;
}

/** The id of the control that best takes an obstacle away. Null if none is in reach. */
function findObstacle() {
  const ranked = queryAllDeep(OVERLAY_CONTROLS).flatMap((element) => {
    const isInReach =
      isRendered(element) && flatContains(element, hitTest(centreOf(boxOf(element))));
    const rank = isInReach ? dismissalRankOf(element, accessibleNameOf(element, "button")) : 0;
    // An application that is fixed as a whole is no obstacle.
    const isApplication =
      rank > 0 &&
      (overlayAround(element)?.querySelectorAll(OVERLAY_CONTROLS).length ?? 0) >
        MAX_OBSTACLE_CONTROLS;
    return rank > 0 && !isApplication ? [{ element, rank }] : [];
  });
  ranked.sort((a, b) => b.rank - a.rank);
  return ranked.length ? idOf(ranked[0].element) : null;
}

/** Whether the page asks for a password, or offers to sign in. */
function looksSignedOut() {
  const passwords = queryAllDeep("input[type=password]").filter(isRendered);
  /** @type {(control: Element) => boolean} */
  const signsIn = (control) =>
    isRendered(control) && SIGN_IN_NAME.test(accessibleNameOf(control, "button"));
  return passwords.length === 1 || queryAllDeep(OVERLAY_CONTROLS).some(signsIn);
}
