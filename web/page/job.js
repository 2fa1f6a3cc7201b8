// One job: where it stands and why.
import { address } from "./url.js";
import { getJob, orApiError, ApiError } from "./api.js";
import { comparisonCards } from "./comparison.js";
import { html } from "./dom.js";
import { barsFor, describeFactor, factorLabel, stackedBar, widestExtent } from "./factors.js";
import { counted, duration, exact, inLocalTime, moment, percent, precise, sentence, whole } from "./format.js";
import { badge, card, facts, filterLink, link, marks, messageView, note, table } from "./widgets.js";

/** The HTTP statuses for a job that is not waiting. */
const [UNKNOWN, RUNNING] = [404, 409];

/** @param {JobRow} row @param {Status} status */
function jobFacts(row, status) {
  const size = [counted(row.nodes, "node"), counted(row.cpus, "CPU"), row.gpus && counted(row.gpus, "GPU")];
  return facts("facts", [
    ["User", row.user && filterLink("user", row.user)],
    ["Account", row.account && filterLink("account", row.account)],
    ["QOS", row.qos && filterLink("qos", row.qos)],
    ["Queue", status.queue_tree && row.queue],
    ["Size", size.filter(Boolean).join(", ")],
    ["Time limit", duration(row.time_limit)],
    ["Waited", duration(row.wait)],
    ["Submitted", moment(row.submit)],
    ["Begin time", row.begin_time !== null && moment(row.begin_time)],
  ]);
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

/** @param {JobRow[]} rows @param {JobRow} shown @param {Params} params @param {Pass} pass */
function partitionsCard(rows, shown, params, pass) {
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
  return card("Place", rows.length > 1 && note(hint), table([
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

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function jobView(params, status) {
  const id = params.job ?? "";
  const reply = await orApiError(getJob(id));
  if (reply instanceof ApiError) {
    if (reply.status !== RUNNING && reply.status !== UNKNOWN) throw reply;
    return absentView(id, reply);
  }
  const { rows } = reply;
  const row = rows.find(({ partition }) => partition === params.partition) ?? rows[0];
  return {
    title: `Job ${row.id}`,
    content: [
      html("div", { class: "heading" },
        html("h1", {}, `Job ${row.id} `, html("span", { class: "faint" }, row.name), marks(row))),
      html("div", { class: "card" }, html("p", { class: "lead" }, inLocalTime(row.summary)),
        factorsNamedIn(row.summary, status), jobFacts(row, status)),
      partitionsCard(rows, row, params, status.pass),
      factorsCard(row, status),
      await comparisonCards(row, params, status),
    ],
  };
}
