// Expected starts and their causes, as the queue, a job and a user's page show them.
import { html } from "./dom.js";
import { dayAndTime, roughly } from "./format.js";
import { badge, note } from "./widgets.js";

/**
 * Each cause's short name and tone.
 * @type {Map<string, string[]>}
 */
const CAUSES = new Map(Object.entries({
  resources: ["Next in line", "good"],
  priority: ["Jobs ahead", "info"],
  limit: ["At a limit", "warn"],
  array_throttle: ["Array limit", "warn"],
  reservation: ["Reservation", "warn"],
  nodes_down: ["Nodes down", "warn"],
  never: ["Cannot start", "bad"],
  dependency: ["Dependency", "plain"],
  begin_time: ["Begin time", "plain"],
  held: ["Held", "plain"],
}));

/** A start this soon is only waiting for the scheduler's next cycle. */
const IMMINENT = 120;

/** @param {string} code */
export const causeLabel = (code) => CAUSES.get(code)?.[0] ?? code;

/** @param {Start["cause"]} cause @param {string} [meaning] */
export function causeBadge({ code }, meaning) {
  return badge(causeLabel(code), CAUSES.get(code)?.[1] ?? "plain", meaning);
}

/** @param {number} time @param {number} now */
export const isImminent = (time, now) => time - now <= IMMINENT;

/**
 * Rounded as in the server's sentences.
 * @param {number} time @param {number} now
 */
function estimate(time, now) {
  const unit = time > now + 3600 ? 300 : 60;
  return dayAndTime(Math.round(time / unit) * unit, now);
}

/** @param {number} time @param {number} now */
export const startTime = (time, now) => (isImminent(time, now) ? "any moment" : estimate(time, now));

/** @param {StartRange} range @param {number} now */
export function rangeWords({ early, late }, now) {
  const from = isImminent(early, now) ? "now" : estimate(early, now);
  if (isImminent(late, now)) return "within minutes";
  const to = estimate(late, now);
  const day = from.replace(/[^ ]*$/, "");
  return from === to ? from : `${from} to ${day && to.startsWith(day) ? to.slice(day.length) : to}`;
}

/**
 * For a table: the time, and how long that is from now.
 * @param {Start | undefined} job @param {number} now
 */
export function startCell(job, now) {
  if (!job?.start) return html("span", { class: "faint" }, job?.cause.code === "never" ? "never" : "–");
  const { expected } = job.start;
  return html("span", { title: `Likely ${rangeWords(job.start, now)}` }, html("b", {}, startTime(expected, now)),
    !isImminent(expected, now) && html("span", { class: "faint wait" }, ` in ${roughly(expected - now)}`));
}

/**
 * The server writes the times in a cause in its own zone, while the page uses the reader's.
 * @param {string} text @param {Status} status
 */
export function zoneNote(text, { now, utc_offset: offset }) {
  const lead = offset + 60 * new Date(now * 1000).getTimezoneOffset();
  return lead !== 0 && /\d:\d\d/.test(text) &&
    note(`Times in sentences are the cluster's, ${roughly(Math.abs(lead))} ${lead > 0 ? "ahead of" : "behind"} yours.`);
}
