// A browser would restore the scroll position before a view has its content, so the page keeps it.

const REST_MS = 150;

/**
 * The address whose view has loaded. The scroll position belongs to no other.
 * @type {string | null}
 */
let loaded = null;

/** Without its options, which a view may change by itself. */
function address() {
  return location.hash.split("?")[0];
}

export function rememberScroll() {
  let timer = 0;
  const remember = () => {
    if (address() === loaded) history.replaceState({ scroll: scrollY }, "");
  };
  history.scrollRestoration = "manual";
  addEventListener("click", remember, { capture: true });
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(remember, REST_MS);
  });
}

/**
 * Goes to the top, for a view that is about to load.
 * @returns {(root: HTMLElement) => void} Once it has, puts the focus and the scroll position where they belong.
 */
export function leavePosition() {
  const scroll = history.state?.scroll ?? 0;
  const focused = document.activeElement?.id;
  loaded = null;
  // Emptying the page does this only if a frame is drawn before the content comes.
  scrollTo(0, 0);
  return (root) => {
    loaded = address();
    // Whoever has begun to type or scroll while it loaded is left alone.
    if (root.contains(document.activeElement)) return;
    const start = (focused && document.getElementById(focused)) || root.querySelector("h1");
    start?.focus({ preventScroll: true });
    if (scrollY === 0) scrollTo(0, scroll);
  };
}
