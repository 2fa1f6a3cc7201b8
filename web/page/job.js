// One job: where it stands and why.
import { address } from "./url.js";
import { getJob } from "./api.js";
import { comparisonCards } from "./comparison.js";
import { html } from "./dom.js";
import { barsFor, factorLabel, stackedBar, widestExtent } from "./factors.js";
import { counted, duration, moment, percent, precise, whole } from "./format.js";
import { badge, card, facts, filterLink, link, marks, note, table } from "./widgets.js";

/** @param {JobRow} row */
function jobFacts(row) {
  const size = [counted(row.nodes, "node"), counted(row.cpus, "CPU"), row.gpus && counted(row.gpus, "GPU")];
  return facts("facts", [
    ["User", row.user && filterLink("user", row.user)],
    ["Account", row.account && filterLink("account", row.account)],
    ["QOS", row.qos && filterLink("qos", row.qos)],
    ["Size", size.filter(Boolean).join(", ")],
    ["Time limit", duration(row.time_limit)],
    ["Waited", duration(row.wait)],
    ["Submitted", moment(row.submit)],
  ]);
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
  return card("Place", rows.length > 1 && note("Choose a partition to see its factors."), table([
    { title: "Partition", style: "name", cell: partition },
    { title: "Tier", style: "number optional", cell: (row) => whole(row.tier) },
    { title: "In queue", style: "number", cell: (row) => standing(row.rank, row.ready_rows) },
    { title: "In partition", style: "number", cell: (row) =>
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
  const sum = terms.reduce((total, term) => total + (term.shadow ? 0 : term.points), 0);
  if (Math.abs(sum - priority) <= 1) return null;
  const reason = state === "held" ? "the job is held"
    : fixed === null ? "a priority is kept within its limits" : "a fixed priority replaces them";
  return note(`The points add up to ${whole(sum)}, but ${reason}.`);
}

/** @param {JobRow} row @param {Pass} pass */
function factorsCard(row, pass) {
  const isPolicy = (/** @type {Term} */ term) => pass.site_factors.some(({ name }) => name === term.name);
  const parts = (/** @type {Term} */ term) => term.shadow ? [] : [term];
  const scale = widestExtent(row.terms.map(parts));
  /** @type {import("./widgets.js").Column<Term>[]} */
  const columns = [
    { title: "Factor", cell: (term) => [
      isPolicy(term) ? link({ view: "policies", policy: term.name, job: row.id }, factorLabel(term.name, pass))
        : factorLabel(term.name, pass),
      term.shadow && badge("shadow", "plain", "Shown, but not counted"),
      html("small", { class: "narrow" }, term.error ?? term.input)] },
    { title: "Input", style: "prose optional", cell: (term) =>
      term.error ? html("span", { class: "failure" }, term.error) : term.input },
    { title: "Value", style: "number optional", cell: (term) => term.value === null ? "–" : precise(term.value) },
    { title: "Weight", style: "number", cell: (term) => precise(term.weight) },
    { title: "Points", style: "number", cell: (term) =>
      html(term.points && !term.shadow ? "b" : "span", {}, whole(term.points)) },
    { title: "Share", style: "number", cell: (term) => term.shadow || !term.points ? "–" : percent(term.share) },
    { title: "Effect", style: "bars optional", cell: (term) => stackedBar(parts(term), scale, pass) },
  ];
  return card("Factors", row.partition && note(`In partition ${row.partition}`),
    table(columns, row.terms, ["Priority", "", "", "", whole(row.priority)]), sumNote(row));
}

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function jobView(params, status) {
  const { pass } = status;
  const { rows } = await getJob(params.job ?? "");
  const row = rows.find(({ partition }) => partition === params.partition) ?? rows[0];
  return {
    title: `Job ${row.id}`,
    content: [
      html("div", { class: "heading" },
        html("h1", {}, `Job ${row.id} `, html("span", { class: "faint" }, row.name), marks(row))),
      html("div", { class: "card" }, html("p", { class: "lead" }, row.summary), jobFacts(row)),
      partitionsCard(rows, row, params, pass),
      factorsCard(row, pass),
      await comparisonCards(row, params, status),
    ],
  };
}
