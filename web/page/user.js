// One user: their waiting jobs, their limits, and their fair share.
import { get, orApiError, ApiError } from "./api.js";
import { boundedAxis, durationAxis } from "./axes.js";
import { lineChart } from "./chart.js";
import { html } from "./dom.js";
import { capitalized, duration, memory, percent, whole } from "./format.js";
import { causeBadge, startCell, startTime, zoneNote } from "./starts.js";
import { card, emptyState, facts, link, note, problem, table } from "./widgets.js";

const MOST_JOBS = 8;
/** Enough rows to find the names of the jobs that are shown. */
const MOST_ROWS = 1000;

const RESOURCES = { jobs: "Jobs", cpus: "CPUs", memory: "Memory", nodes: "Nodes", gpus: "GPUs", time: "Time" };

/** @param {string | undefined} name @param {Status} status */
function nameForm(name, { anonymized }) {
  return !anonymized && html("form", { class: "compare" },
    html("input", {
      type: "search", name: "user", value: name ?? "", placeholder: "User name", "aria-label": "User name",
      autocomplete: "off", autocapitalize: "off",
    }),
    html("button", { class: "button" }, "Show"));
}

/** @param {string} id @param {Row | undefined} row */
function jobLink(id, row) {
  return link({ job: id }, html("b", {}, id), " ", row?.name);
}

/** @param {string} name @param {number} total @param {Child[]} children */
function jobsCard(name, total, ...children) {
  return card("Waiting jobs", total > MOST_JOBS && note(link({ user: name }, `All ${whole(total)} in the queue`)),
    total > 0 ? children : note("No job of this user is waiting."));
}

/** @param {Replies["user"]} user @param {Row[]} rows @param {Status} status */
function startsList({ jobs, now }, rows, status) {
  const shown = jobs.slice(0, MOST_JOBS);
  return [
    html("ul", { class: "starts" }, shown.map((job, index) => html("li", { "data-key": job.id },
      html("div", { class: "job name" }, jobLink(job.id, rows.find(({ id }) => id === job.id))),
      html("div", { class: "start" }, startCell(job, now)),
      html("div", { class: "why" }, causeBadge(job.cause)),
      job.cause.text === shown[index - 1]?.cause.text
        ? html("p", { class: "faint same" }, "For the same reason.") : html("p", {}, job.cause.text)))),
    zoneNote(shown.map(({ cause }) => cause.text).join(" "), status),
  ];
}

/** @param {Row[]} rows */
function ranksTable(rows) {
  return table([
    { title: "Job", style: "job name", cell: (row) => jobLink(row.id, row) },
    ...rows.some(({ partition }) => partition)
      ? [{ title: "Partition", style: "name", cell: (/** @type {Row} */ row) => row.partition }] : [],
    { title: "Rank", style: "number", cell: ({ rank, state }) => rank === null ? state : whole(rank) },
    { title: "Waited", style: "number optional", cell: ({ wait }) => duration(wait) },
    { title: "Priority", style: "number", cell: ({ priority }) => whole(priority) },
  ], rows.slice(0, MOST_JOBS));
}

/** @param {Limit} limit */
function meter({ resource, scope, most, in_use: used, name, owner, text }) {
  const amount = resource === "memory" ? memory : resource === "time" ? duration : whole;
  const isFull = used !== null && used >= most;
  return html("li", { class: isFull ? "full" : "free" },
    html("p", {}, html("b", {}, RESOURCES[resource], scope === "run_minutes" && " × minutes"), " ",
      html("span", { class: "faint", title: name }, owner),
      html("span", { class: "amount" }, `${amount(used ?? 0)} of ${amount(most)}`)),
    html("progress", { value: used, max: most, "aria-label": text }), note(text));
}

/** @param {Limit[]} limits */
function limitsCard(limits) {
  const fullness = (/** @type {Limit} */ { in_use: used, most }) => (used ?? 0) / (most || 1);
  const shared = limits.filter(({ in_use: used }) => used !== null).sort((a, b) => fullness(b) - fullness(a));
  const each = limits.filter(({ in_use: used }) => used === null);
  return card("Limits", null,
    limits.length === 0 && note("No limit applies to this user."),
    shared.length > 0 && html("ul", { class: "meters" }, shared.map(meter)),
    each.length > 0 && html("div", { class: "panel" }, html("h3", {}, "For each job"),
      html("ul", { class: "rules" }, each.map(({ text, name }) => html("li", { title: name }, text)))));
}

/** @param {Share} share @param {boolean} isOneOfMany */
function sharePanel({ account, partition, factor, share, usage, text, recovery }, isOneOfMany) {
  const xs = recovery.times.map((time) => time - recovery.times[0]);
  return html("div", { class: "stack share", "data-key": `${account} ${partition}` },
    isOneOfMany && html("h3", {}, `Account ${account}`, partition && `, partition ${partition}`),
    facts("figures", [["Factor", factor.toFixed(2)], ["Share of cluster", percent(share)],
      ["Share of recent use", percent(usage)]]),
    html("p", {}, text), html("p", {}, recovery.text),
    xs.length > 1 && lineChart({
      label: "The fair-share factor if nothing more is submitted", xs, small: true,
      lines: [{ name: "Factor if nothing more is submitted", values: recovery.factors }],
      x: durationAxis(xs[xs.length - 1], (seconds) => seconds ? `+${duration(seconds)}` : "now"),
      y: boundedAxis(1, String), format: (value) => value.toFixed(2),
      when: (seconds) => seconds ? `In ${duration(seconds)}` : "Now",
    }));
}

/** @param {Replies["user"]} user @param {Row[]} rows @param {Status} status */
function forecastCards(user, rows, status) {
  const { total, running, shares, jobs, now } = user;
  const next = jobs.find(({ start }) => start)?.start;
  return [
    html("div", { class: "card" }, facts("figures wide", [["Running", whole(running)], ["Waiting", whole(total)],
      ["Next start", next && capitalized(startTime(next.expected, now))]])),
    jobsCard(user.user, total, startsList(user, rows, status)),
    html("div", { class: "pair" }, limitsCard(user.limits), card("Fair share", null,
      shares.length === 0 && note("Fair share does not count towards priorities here."),
      shares.map((share) => sharePanel(share, shares.length > 1)))),
  ];
}

/** @param {string} name @param {Status} status */
async function userCards(name, status) {
  const [user, ranking] = await Promise.all([
    orApiError(get("user", { name })), orApiError(get("jobs", { user: name, limit: MOST_ROWS }))]);
  if (ranking instanceof ApiError) return problem(ranking);
  if (!(user instanceof ApiError) && user.forecast.available) {
    return [forecastCards(user, ranking.jobs, status), user.forecast.notes.map((text) => note(text))];
  }
  return [
    jobsCard(name, ranking.total, ranksTable(ranking.jobs)),
    user instanceof ApiError ? problem(user) : user.forecast.notes.map((text) => note(text)),
  ];
}

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function userView(params, status) {
  const name = params.user ?? status.viewer ?? undefined;
  const invitation = status.anonymized
    ? emptyState("Names are hidden here", "Only a user who is signed in can see their own page.")
    : emptyState("Whose jobs?", "Type a user name to see their waiting jobs, their limits and their fair share.");
  return {
    title: name ? `User ${name}` : "User",
    content: [
      html("div", { class: "heading spread" }, html("h1", {}, "User ", name), nameForm(name, status)),
      name ? await userCards(name, status) : html("div", { class: "card" }, invitation),
    ],
  };
}
