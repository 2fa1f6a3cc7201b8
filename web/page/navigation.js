// Turns links, forms and the back button into changes of address, without loading the page again.
import { address, currentParams } from "./url.js";

/**
 * Why a view is drawn. `arrival`: a link to another view. `option`: a link within one, marked
 * `data-stay`. `return`: the back or forward button. `input`: a form. `news`: a publication.
 * @typedef {"arrival" | "option" | "return" | "input" | "news"} Cause
 */

const TYPING_PAUSE_MS = 200;

/**
 * The link, if this is a plain click on one that leads to a view.
 * @param {MouseEvent} event
 */
function clickedLink(event) {
  if (event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return null;
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  return link?.pathname === location.pathname && !link.hash ? link : null;
}

/**
 * A form changes its own parameters, and goes back to the first page.
 * @param {HTMLFormElement} form
 */
function formAddress(form) {
  const fields = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  return address({ ...currentParams(), offset: null, ...Object.fromEntries(fields) });
}

/** @param {string | null | undefined} href */
function linksTo(href) {
  return [...document.links].filter((link) => link.getAttribute("href") === href);
}

/** The reader's place in a view: how far it is scrolled, and which link has the focus. */
function currentPlace() {
  const href = document.activeElement?.getAttribute("href");
  return { scroll: window.scrollY, href, index: linksTo(href).findIndex((link) => link === document.activeElement) };
}

/** Puts the reader back where they left the view that the history has returned to. */
export function restorePlace() {
  const { scroll, href, index } = history.state ?? {};
  linksTo(href)[index]?.focus({ preventScroll: true });
  if (scroll) window.scrollTo(0, scroll);
}

/** @param {(cause: Cause) => void} draw */
export function startNavigation(draw) {
  let typingTimer = 0;

  /**
   * One search is one step of the history, however many keys it took.
   * @param {string} href @param {Cause} cause
   */
  function go(href, cause, typed = false) {
    clearTimeout(typingTimer);
    const same = new URL(href, location.href).search === location.search;
    if (same || (typed && history.state?.typed)) {
      history.replaceState({ typed }, "", href);
    } else {
      // The browser would restore the scroll position before the view is back.
      history.replaceState(currentPlace(), "");
      history.pushState({ typed }, "", href);
    }
    draw(cause);
  }

  document.addEventListener("click", (event) => {
    const link = clickedLink(event);
    if (!link) return;
    event.preventDefault();
    go(link.href, link.hasAttribute("data-stay") ? "option" : "arrival");
  });
  // A form that is marked `data-on-submit` is costly to answer, so it waits for its button.
  for (const type of ["submit", "change"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      const form = /** @type {Element} */ (event.target).closest("form");
      if (form && (type === "submit" || !("onSubmit" in form.dataset))) go(formAddress(form), "input");
    });
  }
  document.addEventListener("input", (event) => {
    const { form, value, dataset } = /** @type {HTMLInputElement} */ (event.target);
    if (!form || "onSubmit" in form.dataset || (value && !("instant" in dataset))) return;
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => go(formAddress(form), "input", true), TYPING_PAUSE_MS);
  });
  window.addEventListener("popstate", () => {
    clearTimeout(typingTimer);
    draw("return");
  });
}
