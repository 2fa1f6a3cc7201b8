// The top of a job's view: when it will start, why it waits, and what would help.
import { address, currentParams } from "./url.js";
import { get, inBackground, orApiError, ApiError } from "./api.js";
import { clockAxis } from "./axes.js";
import { rangeChart } from "./chart.js";
import { html } from "./dom.js";
import { capitalized, dayAndTime, roughly } from "./format.js";
import { causeBadge, isImminent, rangeWords, startTime, zoneNote } from "./starts.js";
import { badge, note, problem } from "./widgets.js";

/** What can be tried: the key, its label, and an example. */
const CHANGES = [["time_limit", "Time limit", "2h"], ["partition", "Partition", ""], ["qos", "QOS", ""],
  ["nodes", "Nodes", ""], ["cpus", "CPUs", ""], ["gpus", "GPUs", ""], ["memory", "Memory", "16G"]];

const SHORTEST_AXIS = 3600;

/** @param {string} title @param {Child[]} children */
export function part(title, ...children) {
  return html("section", { class: "part", "data-key": title, "aria-label": title }, html("h2", {}, title), children);
}

/** @param {Child} words @param {Child} [aside] */
export function headline(words, aside) {
  return html("p", { class: "headline" }, html("b", {}, words), aside && [" ", html("span", {}, aside)]);
}

/** @param {StartRange} start @param {number | null} slurm @param {number} now */
function rangeFigure(start, slurm, now) {
  const { late } = start;
  const reach = Math.max(late - now, SHORTEST_AXIS);
  const end = now + 1.1 * (slurm && slurm - now <= 3 * reach ? Math.max(reach, slurm - now) : reach);
  const range = { from: start.early, to: late, label: `Likely ${rangeWords(start, now)}`, tone: "likely" };
  return rangeChart(range, start.expected, slurm, clockAxis(now, end));
}

/** @param {Start} job @param {number} now */
function whenPart({ start, slurm_start: slurm, cause }, now) {
  const theirs = slurm !== null &&
    html("li", {}, start && html("i", { class: "swatch other" }), `Slurm says ${startTime(slurm, now)}`);
  if (!start) {
    return part("When", headline(cause.code === "never" ? "Never, as it is" : "No start in sight"),
      theirs && html("ul", { class: "legend" }, theirs));
  }
  const isNow = isImminent(start.expected, now);
  return part("When",
    headline(capitalized(startTime(start.expected, now)), !isNow && `in about ${roughly(start.expected - now)}`),
    rangeFigure(start, slurm, now),
    html("ul", { class: "legend" },
      html("li", { title: "Four in five jobs start within their range." },
        html("i", { class: "swatch span likely" }), `Likely ${rangeWords(start, now)}`),
      theirs));
}

/** @param {Start} job @param {Status} status */
function whyPart({ cause }, status) {
  return part("Why", html("p", { class: "badges" }, causeBadge(cause), cause.preempted && badge("Preempted", "warn")),
    html("p", { class: "cause" }, cause.text), zoneNote(cause.text, status));
}

/** @param {Suggestion} suggestion @param {Start} job */
function suggestionItem({ text, command, start }, job) {
  const gain = start && job.start ? job.start.expected - start.expected : 0;
  return html("li", {}, html("p", {}, text, gain >= 60 && badge(`${roughly(gain)} sooner`, "good")),
    command && html("code", { class: "command" }, command));
}

/** @param {Start} job @param {number} now */
function suggestions(job, now) {
  if (job.start && isImminent(job.start.expected, now)) return html("p", {}, "Nothing: it is about to start.");
  const reply = inBackground(job.id, now, () => get("starts", { id: job.id, suggest: 1 }));
  if (!reply) return html("p", { class: "note trying", role: "status" }, "Trying changes in the model…");
  if (reply instanceof ApiError) return problem(reply);
  if (!reply.suggestions?.length) return html("p", {}, "No change that was tried would start it much sooner.");
  return html("ul", { class: "suggestions" }, reply.suggestions.map((each) => suggestionItem(each, job)));
}

/** @param {Replies["starts"] | ApiError} reply */
function trialResult(reply) {
  if (reply instanceof ApiError) return problem(reply);
  const [{ start, cause }] = reply.jobs;
  const before = reply.unchanged?.start;
  const gain = start && before ? before.expected - start.expected : 0;
  const effect = Math.abs(gain) >= 60
    ? badge(`${roughly(Math.abs(gain))} ${gain > 0 ? "sooner" : "later"}`, gain > 0 ? "good" : "warn")
    : start && before && badge("no difference", "plain");
  const when = start && (isImminent(start.expected, reply.now) ? "at once" : startTime(start.expected, reply.now));
  return html("div", { class: "trial", role: "status" },
    html("p", {}, html("b", {}, `With this change ${when ? `it would start ${when}` : "no start is in sight"}.`),
      effect),
    html("p", {}, cause.text));
}

/** @param {string} id @param {Params} params */
async function trial(id, params) {
  const given = CHANGES.filter(([key]) => params[`try_${key}`]);
  const change = given.map(([key]) => `${key}=${params[`try_${key}`]}`).join(",");
  const cleared = Object.fromEntries(given.map(([key]) => [`try_${key}`, null]));
  return html("details", { class: "try", open: Boolean(change) }, html("summary", {}, "Try a change of your own"),
    html("form", { "data-on-submit": true },
      CHANGES.map(([key, label, example]) => html("label", { "data-key": key }, label, html("input", {
        name: `try_${key}`, value: params[`try_${key}`] ?? "", placeholder: example,
        autocomplete: "off", autocapitalize: "off",
      }))),
      html("button", { class: "button" }, "Try"),
      change && html("a", { class: "button", href: address({ ...currentParams(), ...cleared }), "data-stay": true },
        "Clear")),
    change ? trialResult(await orApiError(get("starts", { id, try: change })))
      : note("This asks the model. Your job stays as it is."));
}

/**
 * @param {Start} job @param {Replies["starts"]} reply
 * @param {boolean} mayTry Where names are hidden, only its owner may try changes to a job.
 * @param {Params} params @param {Status} status
 */
export async function answerCard(job, { now, forecast }, mayTry, params, status) {
  return html("div", { class: "card answer" }, whenPart(job, now), whyPart(job, status),
    mayTry && part("What would help", suggestions(job, now), await trial(job.id, params)),
    forecast.notes.length > 0 && note(forecast.notes.join(" ")));
}

/** @param {PastJob} job @param {number} now */
export function pastAnswerCard({ started, state, left_at: left, summary }, now) {
  const hasRun = started && state !== "left";
  return html("div", { class: "card answer" },
    hasRun
      ? part("Started", headline(capitalized(dayAndTime(started.time, now)), `${roughly(now - started.time)} ago`))
      : part("Left the queue", headline(capitalized(dayAndTime(left ?? now, now)))),
    part("How", html("p", { class: "cause" }, summary)));
}
