// Requests to the HTTP API.
import { queryString } from "./url.js";

/** Other routes may have to wait for a pass, but a server that works gives its status at once. */
const STATUS_PATIENCE_MS = 4000;
const PATIENCE_MS = 15000;
/** The server lets these routes wait up to 30 s for a forecast. */
const FORECAST_ROUTES = ["starts", "user", "plan"];
const FORECAST_PATIENCE_MS = 35000;
const TOO_MANY_REQUESTS = 429;
const RETRY_PAUSES_MS = [250, 1000, 2000];

/** An error reply from the server, as opposed to no reply at all. */
export class ApiError extends Error {
  /** @param {string} message @param {number} [status] The HTTP status. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {number} milliseconds */
function timeout(milliseconds) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), milliseconds);
  return controller.signal;
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** @param {string} path @param {Query} query @returns {Promise<any>} */
async function request(path, query, retries = 0) {
  const signal = timeout(path === "status" ? STATUS_PATIENCE_MS
    : FORECAST_ROUTES.includes(path) ? FORECAST_PATIENCE_MS : PATIENCE_MS);
  const response = await fetch(`api/v1/${path}${queryString(query)}`, { signal });
  if (response.ok) return response.json();
  if (response.status === TOO_MANY_REQUESTS && retries < RETRY_PAUSES_MS.length) {
    await sleep(RETRY_PAUSES_MS[retries]);
    return request(path, query, retries + 1);
  }
  const reply = await response.json().catch(() => ({}));
  throw reply.error ? new ApiError(reply.error, response.status) : new Error(`HTTP status ${response.status}`);
}

/**
 * @template {Exclude<keyof Replies, "job" | "jobHistory">} Route
 * @param {Route} route @param {Query} query @returns {Promise<Replies[Route]>}
 */
export function get(route, query = {}) {
  return request(route, query);
}

/**
 * The id goes in the query, because browsers take `.` and `..` out of a path.
 * @param {string} id @param {Query} query @returns {Promise<Replies["job"]>}
 */
export function getJob(id, query = {}) {
  return request("jobs/", { id, ...query });
}

/** @param {string} job @param {string} [vs] @returns {Promise<Replies["jobHistory"]>} */
export function getHistory(job, vs) {
  return request("history", { job, vs });
}

/**
 * Returns null for an error reply, for a part of a view that is then left out.
 * @template T @param {Promise<T>} reply @returns {Promise<T | null>}
 */
export async function orNull(reply) {
  const value = await orApiError(reply);
  return value instanceof ApiError ? null : value;
}

/** @type {{subject: string, version: number, reply?: any}} */
let background = { subject: "", version: 0 };

/**
 * For one slow request that must not hold up a view. Returns the last reply about `subject`, if there
 * is one, and asks again if `version` is new. The event `reply` on the document tells of the answer.
 * @template T @param {string} subject @param {number} version @param {() => Promise<T>} ask
 * @returns {T | ApiError | undefined}
 */
export function inBackground(subject, version, ask) {
  if (subject === background.subject && version === background.version) return background.reply;
  const mine = background = { subject, version, reply: subject === background.subject ? background.reply : undefined };
  orApiError(ask()).catch(() => new ApiError("the server did not answer in time")).then((reply) => {
    if (!mine.reply || !(reply instanceof ApiError)) mine.reply = reply;
    if (mine === background) document.dispatchEvent(new Event("reply"));
  });
  return mine.reply;
}

/**
 * Returns an error reply as a value, for a part of a view that may fail by itself.
 * @template T @param {Promise<T>} reply @returns {Promise<T | ApiError>}
 */
export function orApiError(reply) {
  return reply.catch((error) => {
    if (error instanceof ApiError) return error;
    throw error;
  });
}

/**
 * Names the copy of the queue that a status describes. A restart begins the revisions again.
 * @param {Status} status
 */
export const publicationOf = ({ instance, revision }) => `${instance} ${revision}`;
