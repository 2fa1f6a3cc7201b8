// Draws the view that the address names, and keeps it current.
import { address, currentParams } from "./url.js";
import { get, orApiError, ApiError } from "./api.js";
import { banners } from "./banners.js";
import { html, patch } from "./dom.js";
import { moment, sentence } from "./format.js";
import { jobView } from "./job.js";
import { stayCurrent } from "./live.js";
import { restorePlace, startNavigation } from "./navigation.js";
import { overviewView } from "./overview.js";
import { link, messageView } from "./widgets.js";
import { policiesView } from "./policies.js";
import { queueView } from "./queue.js";
import { userView } from "./user.js";

/** @typedef {import("./navigation.js").Cause} Cause */

const TABS = [
  { label: "Queue", view: undefined, build: queueView },
  { label: "User", view: "user", build: userView },
  { label: "Overview", view: "overview", build: overviewView },
  { label: "Policies", view: "policies", build: policiesView },
];

const region = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Status | null} */
let shownStatus = null;
/**
 * The query string of the view on show.
 * @type {string | null}
 */
let shownQuery = null;
let newestDrawing = 0;

/**
 * Of every drawing since the last that was shown; a newer one overtakes an older.
 * @type {Set<Cause>}
 */
const causes = new Set();

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
async function buildView(params, status) {
  const build = params.job && !params.view ? jobView : TABS.find(({ view }) => view === params.view)?.build;
  const view = build ? await orApiError(build(params, status)) : new ApiError(`there is no view '${params.view}'`);
  if (!(view instanceof ApiError)) return view;
  return messageView("This cannot be shown", sentence(view.message), " ", link({}, "Go to the queue"));
}

/** @param {View} view */
function show(view) {
  shownQuery = location.search;
  document.title = `${view.title} · moonrank`;
  patch(region("view"), view.content);
  if (causes.has("arrival") || causes.has("return") || causes.has("option")) {
    for (const form of document.forms) form.reset();
  }
  if (causes.has("arrival")) {
    region("view").focus({ preventScroll: true });
    window.scrollTo(0, 0);
  } else if (causes.has("return")) {
    restorePlace();
  }
  causes.clear();
}

/** @param {Params} params */
async function load(params) {
  try {
    const status = await get("status");
    return { status, view: await buildView(params, status) };
  } catch (error) {
    console.warn(error);
    return null;
  }
}

/** @param {Cause} cause */
async function draw(cause) {
  const drawing = ++newestDrawing;
  const params = currentParams();
  causes.add(cause);
  if (cause !== "news") region("view").setAttribute("aria-busy", "true");
  patch(region("tabs"), TABS.map(({ label, view }) =>
    html("a", { href: address({ view }), "aria-current": view === params.view && "page" }, label)));
  const loaded = await load(params);
  if (drawing !== newestDrawing) return;
  shownStatus = loaded && loaded.status;
  patch(region("banners"), banners(shownStatus, () => draw("input")));
  if (loaded) {
    patch(region("clock"), `As of ${moment(loaded.status.now)}`);
    show(loaded.view);
  } else if (shownQuery !== location.search) {
    show(messageView("Waiting for the server", "This view will appear as soon as the server answers."));
  }
  region("view").removeAttribute("aria-busy");
}

startNavigation(draw);
document.addEventListener("reply", () => draw("news"));
draw("news").then(() => stayCurrent(() => shownStatus, () => draw("news")));
