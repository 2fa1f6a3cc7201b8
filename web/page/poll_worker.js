// A worker that waits for the next publication. In the page itself, the open request would stop
// the virtual clock of a headless browser, and with it every capture of the page.
import { timeout } from "./api.js";

/** Well over the 25 s after which the server answers anyway. */
const LONGEST_WAIT_MS = 40000;

self.onmessage = async ({ data: revision }) => {
  try {
    const response = await fetch(`api/v1/status?after=${revision}`, { signal: timeout(LONGEST_WAIT_MS) });
    self.postMessage(response.ok ? await response.json() : null);
  } catch {
    self.postMessage(null);
  }
};
