// One job: when it will start and why it waits, then its past, its place and its factors.
import { address } from "./url.js";
import { answerCard, headline, part, pastAnswerCard } from "./answer.js";
import { get, getHistory, getJob, orApiError, orNull, ApiError } from "./api.js";
import { comparisonCards, pastComparisonCard } from "./comparison.js";
import { html } from "./dom.js";
import { barsFor, describeFactor, factorLabel, stackedBar, widestExtent } from "./factors.js";
import {
  counted, duration, exact, inLocalTime, moment, ordinal, percent, precise, sentence, whole,
} from "./format.js";
import { historyCard } from "./job_history.js";
import { badge, card, facts, filterLink, link, marks, messageView, note, table, userLink } from "./widgets.js";

/** The HTTP statuses for a job that is not waiting. */
const [UNKNOWN, RUNNING] = [404, 409];

/** @param {JobRow | PastJob} job @param {[string, Child][]} more */
function factsCard(job, more) {
  const size = [counted(job.nodes, "node"), counted(job.cpus, "CPU"), job.gpus && counted(job.gpus, "GPU")];
  return html("div", { class: "card", "data-key": "facts" }, facts("facts", [
    ["User", job.user && userLink(job.user)],
    ["Account", job.account && filterLink("account", job.account)],
    ["QOS", job.qos && filterLink("qos", job.qos)],
    ["Size", size.filter(Boolean).join(", ")],
    ["Time limit", duration(job.time_limit)],
    ["Submitted", moment(job.submit)],
    ...more,
  ]));
}

/**
 * Says what the site factors that a sentence names are, since their names are the site's own.
 * @param {string} text @param {Status} status
 */
function factorsNamedIn(text, { descriptions, pass }) {
  const words = text.split(/[\s:,.]+/);
  return Object.entries(descriptions).filter(([name, description]) => description && words.includes(name))
    .map(([name, description]) => note(factorLabel(name, pass), `: ${description}`));
}

/** @param {number | null} rank @param {number} count */
function standing(rank, count) {
  return rank === null ? "not ranked" : [html("b", {}, whole(rank)), ` of ${whole(count)}`];
}

/** @param {JobRow} row @param {Status} status */
function summary(row, status) {
  return [html("p", { class: "lead" }, inLocalTime(row.summary)), factorsNamedIn(row.summary, status)];
}

/**
 * Stands in for the answer where there is no forecast.
 * @param {JobRow} row @param {string[]} notes @param {Status} status
 */
function placeAnswerCard(row, notes, status) {
  const where = row.partition ? `in partition ${row.partition}` : "in the queue";
  return html("div", { class: "card answer" },
    part("Where", row.partition_rank === null ? headline(row.state === "held" ? "Held" : "Blocked")
      : headline(ordinal(row.partition_rank), `of ${whole(row.partition_ready_rows)} ${where}`)),
    part("Why", summary(row, status)),
    notes.length > 0 && note(notes.join(" ")));
}

/** @param {JobRow[]} rows @param {JobRow} shown @param {Params} params @param {Pass} pass @param {Child} words */
function partitionsCard(rows, shown, params, pass, words) {
  const { bar } = barsFor(rows, pass);
  const partition = (/** @type {JobRow} */ row) => rows.length === 1
    ? filterLink("partition", row.partition)
    : html("a", {
      href: address({ ...params, partition: row.partition }),
      "aria-current": row === shown && "true", "data-stay": true,
    }, row.partition);
  const hint = params.partition
    ? html("a", { href: address({ ...params, partition: null }), "data-stay": true }, "Go by its best partition")
    : "Choose a partition to see its factors.";
  return card("Place", rows.length > 1 && note(hint), words, table([
    { title: "Partition", style: "name", cell: partition },
    { title: "Tier", style: "number optional", cell: (row) => whole(row.tier) },
    { title: "In queue", style: "number standing", cell: (row) => standing(row.rank, row.ready_rows) },
    { title: "In partition", style: "number standing", cell: (row) =>
      standing(row.partition_rank, row.partition_ready_rows) },
    { title: "Priority", style: "number", cell: (row) => whole(row.priority) },
    { title: "Factors", style: "bars optional", cell: bar },
  ], rows));
}

/**
 * Why the priority is not the sum of the points, if it is not.
 * @param {JobRow} row
 */
function sumNote({ terms, priority, fixed_priority: fixed, state }) {
  const sum = terms.reduce((total, term) => total + (term.shadow ? 0 : term.whole_points), 0);
  if (sum === priority) return null;
  const reason = state === "held" ? "the job is held"
    : fixed === null ? "a priority is kept within its limits" : "a fixed priority replaces them";
  return note(`The points add up to ${whole(sum)}, but ${reason}.`);
}

/** @param {JobRow} row @param {Status} status */
function factorsCard(row, status) {
  const { pass } = status;
  const isPolicy = (/** @type {Term} */ term) => pass.site_factors.some(({ name }) => name === term.name);
  const parts = (/** @type {Term} */ term) => term.shadow ? [] : [{ name: term.name, points: term.whole_points }];
  const scale = widestExtent(row.terms.map(parts));
  /** @type {import("./widgets.js").Column<Term>[]} */
  const columns = [
    { title: "Factor", style: "prose", cell: (term) => [
      isPolicy(term) ? link({ view: "policies", policy: term.name, job: row.id }, factorLabel(term.name, pass))
        : factorLabel(term.name, pass),
      term.shadow && badge("shadow", "plain", "Shown, but not counted"),
      html("small", {}, describeFactor(term.name, status)),
      html("small", { class: "narrow" }, term.error ?? `${term.input}; weight ${exact(term.weight)}`)] },
    { title: "Input", style: "prose optional", cell: (term) =>
      term.error ? html("span", { class: "failure" }, term.error) : term.input },
    { title: "Value", style: "number optional", cell: (term) => term.value === null ? "–" : precise(term.value) },
    { title: "Weight", style: "number optional", cell: (term) => exact(term.weight) },
    { title: "Points", style: "number", cell: (term) =>
      html(term.points && !term.shadow ? "b" : "span", {}, whole(term.whole_points)) },
    { title: "Share", style: "number", cell: (term) => term.shadow || !term.points ? "–" : percent(term.share) },
    { title: "Effect", style: "bars optional", cell: (term) => stackedBar(parts(term), scale, pass) },
  ];
  return card("Factors", row.partition && note(`In partition ${row.partition}`),
    table(columns, row.terms, ["Priority", "", "", "", whole(row.priority)]), sumNote(row));
}

/** @param {string} id @param {ApiError} error */
function absentView(id, error) {
  const back = link({}, "Go to the queue");
  return error.status === RUNNING
    ? messageView(`Job ${id} is running`, "It has started, so it no longer has a place in the queue. ", back)
    : messageView(`Job ${id} is not waiting`, sentence(error.message), " It may have ended. ", back);
}

/** @param {{id: string, name: string}} job @param {Child} badges @param {Child[]} cards @returns {View} */
function titled({ id, name }, badges, ...cards) {
  return {
    title: `Job ${id}`,
    content: [
      html("div", { class: "heading" }, html("h1", {}, `Job ${id} `, html("span", { class: "faint" }, name), badges)),
      cards,
    ],
  };
}

/** @param {JobHistory} job @param {Params} params */
async function pastView(job, params) {
  return titled(job, badge(job.state, job.state === "running" ? "good" : "plain"),
    pastAnswerCard(job, job.now),
    factsCard(job, [["Partition", job.started?.partition || job.partitions]]),
    historyCard(job),
    await pastComparisonCard(job.id, params));
}

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function jobView(params, status) {
  const id = params.job ?? "";
  const [reply, past] = await Promise.all([orApiError(getJob(id)), status.has_history && orNull(getHistory(id))]);
  if (reply instanceof ApiError) {
    if (reply.status !== RUNNING && reply.status !== UNKNOWN) throw reply;
    return past && ["running", "ended", "left"].includes(past.state) ? pastView(past, params) : absentView(id, reply);
  }
  const { rows } = reply;
  const row = rows.find(({ partition }) => partition === params.partition) ?? rows[0];
  const starts = await orNull(get("starts", { limit: 0 }));
  const start = starts?.forecast.available && reply.cause ? reply : null;
  const mayTry = !status.anonymized || row.user === status.viewer;
  return titled(row, marks(row),
    starts && start ? await answerCard(start, starts, mayTry, params, status)
      : placeAnswerCard(row, starts?.forecast.notes ?? [], status),
    factsCard(row, [["Waited", duration(row.wait)], ["Queue", status.queue_tree && row.queue],
      ["Begin time", row.begin_time !== null && moment(row.begin_time)]]),
    past && past.submit === row.submit && historyCard(past, rows[0]),
    partitionsCard(rows, row, params, status.pass, start && summary(row, status)),
    factorsCard(row, status),
    await comparisonCards(row, params, status));
}
