// Refreshes the page when the server publishes, for as long as the tab is visible.

/** Leaves the network idle after loading, which tools that capture a page wait for. */
const FIRST_PAUSE_MS = 2000;
const PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30000;

/**
 * The status once `revision` is no longer the newest or the server tires of waiting; null if that
 * fails. Ending the worker ends its request.
 * @param {Worker} worker @param {number} revision @returns {Promise<Status | null>}
 */
function statusAfter(worker, revision) {
  return new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve(null);
    worker.postMessage(revision);
  });
}

/**
 * @param {() => Status | null} shown What the page shows; null while the server is out of reach.
 * @param {() => Promise<void>} refresh
 * @param {AbortSignal} hidden
 */
async function follow(shown, refresh, hidden) {
  /** @type {Worker | null} */
  let worker = null;
  hidden.addEventListener("abort", () => worker?.terminate());
  for (let pause = FIRST_PAUSE_MS; ;) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (hidden.aborted) return;
    const before = shown();
    worker = worker ?? new Worker("waiter.js", { type: "module" });
    const after = before && await statusAfter(worker, before.revision);
    if (!after) {
      worker.terminate(); // Its script may be what failed to load.
      worker = null;
    }
    if (!after || after.revision !== before?.revision || after.stale) await refresh();
    const well = shown() && (after || !before);
    pause = well ? PAUSE_MS : Math.min(2 * pause, LONGEST_PAUSE_MS);
  }
}

/** @param {() => Status | null} shown @param {() => Promise<void>} refresh */
export function stayCurrent(shown, refresh) {
  let visit = new AbortController();
  if (!document.hidden) follow(shown, refresh, visit.signal);
  document.addEventListener("visibilitychange", () => {
    visit.abort();
    if (document.hidden) return;
    visit = new AbortController();
    refresh();
    follow(shown, refresh, visit.signal);
  });
}
