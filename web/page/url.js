// Reads and writes the query string, which holds all of the state of the page.

/** @param {Query} query */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

/**
 * The relative address of a view.
 * @param {Query} query
 */
export function address(query) {
  return queryString(query) || "./";
}

/** @returns {Params} */
export function currentParams() {
  return Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value));
}
