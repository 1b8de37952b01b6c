// Finding the control that shows a list's further rows.

const NEXT_WORDS =
  /^(go to )?(the )?(next|older|weiter|nächste|vor|suivante?|siguiente|próxim[ao]|seguinte|successiv[ao]|avanti|volgende|nästa|næste|neste|następna|dalej|další|далее|следующая|下一页|下一頁|次へ|次のページ|다음)( (page|posts|entries|results|seite|página|pagina|\d+( \p{L}+)?))?$|^(page suivante|página siguiente|pagina successiva)$/iu;
const MORE_WORDS =
  /^((load|show|view|see|display) (\d+ )?(more|next|older)( [\p{L}\d]+){0,3}|more( results| items)?|(mehr|weitere)( \p{L}+)? (laden|anzeigen)|(voir|afficher|charger) plus.*|(ver|cargar|mostrar|carregar) (más|mais).*|加载更多|もっと見る|더 ?보기)$/iu;

/** How surely this control leads on; 0 if it does not. @param {Element} element @param {string} wanted @param {string} following */
function leadsOn(element, wanted, following) {
  const names = [
    squeeze(textOf(element)),
    element.ariaLabel ?? "",
    attributeOf(element, "title") ?? "",
    element instanceof HTMLInputElement ? element.value : "",
  ];
  const words = names.map((name) => squeeze(name.replace(/\(.*\)|[^\p{L}\p{N} ]/gu, " ")));
  if (wanted && names.some((name) => name.toLowerCase() === wanted)) return 6;
  if (/\bnext\b/.test(attributeOf(element, "rel") ?? "")) return 5;
  if (words.some((name) => NEXT_WORDS.test(name) || MORE_WORDS.test(name))) return 4;
  if (
    /^[›>→▶❯⟩]$/.test(names[0]) ||
    (!words[0] &&
      /next/i.test(`${attributeOf(element, "class")} ${element.parentElement?.className}`))
  )
    return 3;
  return names[0] === following ? 2 : names[0] === "»" && !/last/i.test(names.join()) ? 1 : 0;
}

/** Null if there is none, or only a disabled one. @param {{ next: string }} request */
function findPager({ next }) {
  const rows = new Set(harvested.map(({ element }) => element));
  const last = harvested[harvested.length - 1]?.element;
  const current = deepAll(
    "[aria-current], .active, .current, .selected, nav b, nav strong, [class*=pag] > :is(b, strong, span)",
  )
    .map((element) => squeeze(element.textContent ?? ""))
    .find((text) => /^\d+$/.test(text));
  const around = [...lineOf(last ?? null)];
  const candidates = deepAll(
    "a[href], button, input[type=button], input[type=submit], [role=button], [role=link], [onclick], [class*=next i], [class*=more i]",
  ).flatMap((element) => {
    const sureness =
      element.childElementCount < 9 && !nearest(element, (ancestor) => rows.has(ancestor))
        ? leadsOn(element, next.trim().toLowerCase(), current ? String(Number(current) + 1) : "\0")
        : 0;
    const wraps = !controlRole(element) && element.querySelector("a, button, input");
    // How far it is from the list, in levels of the document.
    return sureness && !wraps && isDrawn(element)
      ? [{ element, sureness, distance: around.findIndex((ancestor) => holds(ancestor, element)) }]
      : [];
  });
  const [best] = candidates.sort(
    (a, b) =>
      Number(b.sureness === 6) - Number(a.sureness === 6) ||
      a.distance - b.distance ||
      b.sureness - a.sureness,
  );
  const idle =
    best &&
    (isDisabled(best.element) ||
      best.element.closest(".disabled") ||
      getComputedStyle(best.element).pointerEvents === "none");
  // A manual's "next" in its header leads to another chapter, not to more rows.
  return best && !idle
    ? { id: idOf(best.element), near: best.sureness === 6 || best.distance <= 4 }
    : null;
}
