// The cluster's plan, the queue as a whole, and what ranking it costs.
import { accuracyCard } from "./accuracy.js";
import { get, orApiError, orNull, ApiError } from "./api.js";
import { clockAxis, frame, linearAxis, numberAxis } from "./axes.js";
import { knownValues, lineChart } from "./chart.js";
import { html, svg } from "./dom.js";
import { factorLabel } from "./factors.js";
import { counted, duration, elapsed, moment, whole } from "./format.js";
import { planCard } from "./plan.js";
import {
  card, choice, emptyState, facts, filterLink, link, note, partitionMenu, problem, table,
} from "./widgets.js";

/** @typedef {Replies["histogram"]["buckets"]} Buckets */

const BUCKETS = 40;
const SLOT = 100 / BUCKETS;
const SHORTEST_HISTORY = 60;

/**
 * Joins single priorities that would be drawn over each other.
 * @param {Buckets} singles @param {(value: number) => number} slotOf
 */
function joined(singles, slotOf) {
  /** @type {Map<number, Buckets[0]>} */
  const slots = new Map();
  for (const { from, to, count } of singles) {
    const before = slots.get(slotOf(from)) ?? { from, count: 0 };
    slots.set(slotOf(from), { from: before.from, to, count: before.count + count });
  }
  return [...slots.values()];
}

/** @param {Replies["histogram"]} histogram @param {string} scale */
function histogramChart({ total, buckets: given, exact }, scale) {
  if (total === 0) return emptyState("No job is ready", "Blocked and held jobs are not counted here.");
  const x = numberAxis(scale, [given[0].from, given[given.length - 1].to], { fromZero: false });
  const slotOf = (/** @type {number} */ value) => Math.round(x.at(value) / SLOT);
  const buckets = (exact ? joined(given, slotOf) : given).filter(({ count }) => count > 0);
  const y = linearAxis(buckets.map(({ count }) => count));
  const words = buckets.map(({ from, to, count }) =>
    `${from === to ? whole(from) : `${whole(from)} to ${whole(to)}`}: ${counted(count, "row")}`);
  const columns = buckets.map(({ from, to, count }, index) => {
    const left = exact ? (slotOf(from) - 0.5) * SLOT : x.at(from);
    const width = exact ? SLOT : x.at(to + 1) - left;
    return svg("rect", {
      class: "bucket", x: `${left}%`, width: `${width}%`, y: `${100 - y.at(count)}%`, height: `${y.at(count)}%`,
    }, svg("title", {}, words[index]));
  });
  const label = `Ready rows by priority. ${words.join("; ")}`;
  return [
    html("figure", { class: "chart" }, frame(x, y, label, columns)),
    note(`${counted(total, "ready row")} by priority. A job has a row in each of its partitions.`),
  ];
}

/** @param {Replies["history"]} history */
function historyChart({ samples }) {
  const xs = samples.map(({ time }) => time);
  const lines = [
    { name: "Submitted (nsubmitted)", values: samples.map(({ nsubmitted }) => nsubmitted) },
    { name: "Ready (nready)", values: samples.map(({ nready }) => nready) },
  ];
  return [
    lineChart({
      label: "Submitted and ready jobs since the server started", xs, lines, stepped: true,
      x: clockAxis(xs[0], Math.max(xs[xs.length - 1], xs[0] + SHORTEST_HISTORY)),
      y: linearAxis(knownValues(lines)), when: moment,
    }),
    note("Submitted jobs are all that have not ended. ",
      samples.length < 2 && "The server has only just started, and each pass adds a point."),
  ];
}

/** @param {Partition[]} partitions */
function partitionsCard(partitions) {
  return card("Partitions", note("A job counts in each of its partitions."), table([
    { title: "Partition", style: "name", cell: ({ name }) => filterLink("partition", name) },
    { title: "Tier", style: "number", cell: ({ tier }) => whole(tier) },
    { title: "Ready", style: "number", cell: ({ nready }) => whole(nready) },
    { title: "Blocked or held", style: "number prose", cell: ({ npending, nready }) => whole(npending - nready) },
    { title: "First job", style: "number name optional", cell: ({ name, first }) =>
      first ? link({ job: first.id, partition: name }, first.id) : "–" },
    { title: "Its priority", style: "number optional", cell: ({ first }) => first ? whole(first.priority) : "–" },
  ], [...partitions].sort((a, b) => b.tier - a.tier || b.nready - a.nready)));
}

/** @param {Pass} pass */
function passCard(pass) {
  return card("Last pass", null,
    facts("figures", [["Wall time", elapsed(pass.wall_seconds)], ["CPU time", elapsed(pass.cpu_seconds)]]),
    pass.site_factors.length > 0 && table([
      { title: "Site factor", cell: ({ name }) => link({ view: "policies", policy: name }, factorLabel(name, pass)) },
      { title: "Runs", cell: ({ mode }) => mode },
      { title: "CPU time", style: "number", cell: (factor) => elapsed(factor.cpu_seconds) },
      { title: "Errors", style: "number", cell: ({ errors }) =>
        html("span", { class: errors > 0 && "failure" }, whole(errors)) },
    ], pass.site_factors));
}

/** @param {Status} status */
function serverCard(status) {
  return card("Server", null, facts("list", [
    ["Source", status.source],
    ["Scored for", moment(status.now)],
    ["Period", duration(status.calc_period)],
    ["Passes", whole(status.passes)],
    ["Configurations loaded", whole(status.generation)],
    ["Version", status.version],
    ["For programs", [html("a", { href: "openapi.yaml" }, "API"), " · ", html("a", { href: "metrics" }, "Metrics")]],
  ]));
}

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function overviewView({ scale = "linear", partition }, status) {
  const [histogram, history, plan, accuracy] = await Promise.all([
    orApiError(get("histogram", { scale, partition, buckets: BUCKETS })), get("history"), orNull(get("plan")),
    status.has_history ? orNull(get("accuracy")) : null]);
  const controls = html("form", { class: "controls" },
    partitionMenu(status, partition), choice("Scale", "scale", ["linear", "log"], scale));
  return {
    title: "Overview",
    content: [
      html("div", { class: "heading" }, html("h1", {}, "Overview")),
      html("div", { class: "card" }, facts("figures", [
        ["Submitted", whole(status.nsubmitted)], ["Ready", whole(status.nready)], ["Blocked", whole(status.nblocked)],
        ["Held", whole(status.nheld)], ["Running", whole(status.nrunning)]])),
      plan?.forecast.available && planCard(plan),
      status.partitions.length > 0 && partitionsCard(status.partitions),
      plan?.forecast.available && accuracyCard(accuracy),
      html("div", { class: "pair" },
        card("Priorities", controls,
          histogram instanceof ApiError ? problem(histogram) : histogramChart(histogram, scale)),
        card("Jobs over time", null, historyChart(history)),
        passCard(status.pass),
        serverCard(status)),
    ],
  };
}
