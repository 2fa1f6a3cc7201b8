// Refreshes the page when the server publishes, for as long as the tab is visible.
import { publicationOf, sleep } from "./api.js";
import { queryString } from "./url.js";

/** Leaves the network idle after loading, which tools that capture a page wait for. */
const FIRST_PAUSE_MS = 2000;
const PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 3000;
/** The server answers after this long even without news, so silence soon shows that it hangs. */
const WAIT_SECONDS = 5;
const PATIENCE_MS = 1000 * (WAIT_SECONDS + 2);

/** @type {Worker | null} */
let waiter = null;

/** This also ends its request. */
function stopWaiter() {
  waiter?.terminate();
  waiter = null;
}

/**
 * The status once `revision` is no longer the newest or the server tires of waiting; null if that fails.
 * @param {number} revision @returns {Promise<Status | null>}
 */
function statusAfter(revision) {
  const worker = waiter = waiter ?? new Worker("poll_worker.js", { type: "module" });
  return new Promise((resolve) => {
    const giveUp = () => {
      if (waiter === worker) stopWaiter();
      resolve(null);
    };
    // The timer is here, because a server that hangs may not even deliver the worker's script.
    const timer = setTimeout(giveUp, PATIENCE_MS);
    worker.onerror = giveUp;
    worker.onmessage = ({ data }) => {
      clearTimeout(timer);
      resolve(data);
    };
    worker.postMessage(queryString({ after: revision, wait: `${WAIT_SECONDS}s` }));
  });
}

/**
 * @param {() => Status | null} shown What the page shows; null while the server is out of reach.
 * @param {() => Promise<void>} refresh
 * @param {AbortSignal} hidden
 */
async function follow(shown, refresh, hidden) {
  let pause = FIRST_PAUSE_MS;
  for (await sleep(pause); !hidden.aborted; await sleep(pause)) {
    const before = shown();
    const after = before && await statusAfter(before.revision);
    if (hidden.aborted) return;
    if (!before || !after || publicationOf(after) !== publicationOf(before) || after.stale) await refresh();
    const failed = !shown() || (before && !after);
    pause = failed ? Math.min(2 * pause, LONGEST_PAUSE_MS) : PAUSE_MS;
  }
}

/** @param {() => Status | null} shown @param {() => Promise<void>} refresh */
export function stayCurrent(shown, refresh) {
  let visit = new AbortController();
  if (!document.hidden) follow(shown, refresh, visit.signal);
  document.addEventListener("visibilitychange", () => {
    visit.abort();
    stopWaiter();
    if (document.hidden) return;
    visit = new AbortController();
    refresh();
    follow(shown, refresh, visit.signal);
  });
}
