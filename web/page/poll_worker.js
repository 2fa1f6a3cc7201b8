// A worker that waits for the next publication. In the page itself, the open request would stop
// the virtual clock of a headless browser, and with it every capture of the page.

self.onmessage = async ({ data: query }) => {
  try {
    const response = await fetch(`api/v1/status${query}`);
    self.postMessage(response.ok ? await response.json() : null);
  } catch {
    self.postMessage(null);
  }
};
