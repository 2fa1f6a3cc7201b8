// The cards of a job view that compare the job with another, in the past, now and in the future.
import { address } from "./url.js";
import { get, getHistory, getJob, orApiError, ApiError } from "./api.js";
import { durationAxis, linearAxis } from "./axes.js";
import { knownValues, lineChart } from "./chart.js";
import { html } from "./dom.js";
import { factorLabel } from "./factors.js";
import { dayAndTime, duration, inLocalTime, signed, whole } from "./format.js";
import { card, choice, link, note, problem, table } from "./widgets.js";

/** @type {Record<string, number>} */
const HORIZONS = { "1h": 3600, "6h": 21600, "1d": 86400, "7d": 604800, "30d": 2592000 };

/** @param {JobRow} row @param {JobRow} other @param {Pass} pass */
function differences(row, other, pass) {
  const pairs = row.terms
    .map((term, index) => ({ ...term, points: term.whole_points, theirs: other.terms[index].whole_points }))
    .filter(({ shadow, points, theirs }) => !shadow && (points || theirs));
  return table([
    { title: "Factor", cell: ({ name }) => factorLabel(name, pass) },
    { title: `Job ${row.id}`, style: "number name", cell: ({ points }) => whole(points) },
    { title: `Job ${other.id}`, style: "number name", cell: ({ theirs }) => whole(theirs) },
    { title: "Lead", style: "number", cell: ({ points, theirs }) => signed(points - theirs) },
  ], pairs, ["Priority", whole(row.priority), whole(other.priority), signed(row.priority - other.priority)]);
}

/** @param {JobRow} row @param {Params} params @param {boolean} hasHistory */
async function suggestion({ partition, partition_rank: rank }, params, hasHistory) {
  const ahead = rank !== null && rank > 1 && await orApiError(get("jobs", { partition, offset: rank - 2, limit: 1 }));
  const id = ahead && !(ahead instanceof ApiError) && ahead.jobs[0]?.id;
  return note("Name any pending job to see which is ahead, why, and for how long. ",
    hasHistory && "Name one that has started to see why it went first. ",
    id && html("a", { href: address({ ...params, partition, vs: id }), "data-stay": true },
      `Try job ${id}, just ahead of this one.`));
}

/** @param {string} [vs] */
function compareForm(vs) {
  return html("form", { class: "compare" },
    html("input", {
      type: "search", name: "vs", value: vs ?? "", placeholder: "Job id", "aria-label": "Job to compare with",
      autocomplete: "off", autocapitalize: "off",
    }),
    html("button", { class: "button" }, "Compare"));
}

/** @param {Replies["forecast"]} forecast @param {Versus} [versus] */
function forecastChart({ times, series }, versus) {
  const xs = times.map((time) => time - times[0]);
  const span = xs[xs.length - 1];
  const lines = series.map(({ id, priorities }) => ({ name: `Job ${id}`, values: priorities }));
  const overtaking = versus?.overtakes_at ? versus.overtakes_at - times[0] : Infinity;
  const regaining = (versus?.regains_at ?? Infinity) - times[0];
  const behind = series.find(({ id }) => id !== versus?.ahead);
  const event = { x: overtaking, text: `Job ${behind?.id} overtakes in ${duration(overtaking)}` };
  return [
    lineChart({
      label: `Priority over the next ${duration(span)}`, xs, lines,
      x: durationAxis(span, (seconds) => seconds ? `+${duration(seconds)}` : "now"),
      y: linearAxis(knownValues(lines), { fromZero: false }),
      when: (seconds) => seconds ? `In ${duration(seconds)}` : "Now",
      event: overtaking <= span ? event : undefined,
    }),
    note(regaining < Infinity && `Job ${behind?.id} falls behind again in ${duration(regaining)}. `,
      "If nothing else changes: no job comes or goes, and past use stays as it is. ",
      series.some(({ tier }) => tier !== series[0].tier) && "Their tiers differ, and tier outranks priority.",
      versus?.decided_by === "queue" && "Their queues' offsets and fences are not drawn."),
  ];
}

/**
 * The shortest that shows the overtaking.
 * @param {number} now @param {Versus} [versus]
 */
function defaultHorizon(now, versus) {
  const wait = (versus?.overtakes_at ?? Infinity) - now;
  return Object.keys(HORIZONS).find((name) => wait <= HORIZONS[name]) ?? "1d";
}

/**
 * The partition that the reader has chosen, if both jobs wait in it. Without one, the server picks
 * a partition in which they compete.
 * @param {JobRow} row @param {Params} params
 */
async function chosenPartition(row, { vs, partition }) {
  if (partition !== row.partition) return undefined;
  const other = vs && await orApiError(getJob(vs));
  if (!other || other instanceof ApiError) return partition;
  return other.rows.find((theirs) => theirs.partition === partition)?.partition;
}

/** @param {JobRow[]} rows @param {Versus} versus @param {Pass} pass */
function verdict(rows, versus, pass) {
  const [ours, theirs] = [rows.find(({ partition }) => partition === versus.partition) ?? rows[0], versus.row];
  const where = ours.partition === theirs.partition
    ? ours.partition && `Both wait in partition ${ours.partition}.`
    : "They wait in different partitions, so the best row of each is compared.";
  return [
    html("p", { class: "verdict" }, inLocalTime(versus.summary), " ",
      link({ job: theirs.id, partition: theirs.partition, vs: ours.id }, `Open job ${theirs.id}`)),
    differences(ours, theirs, pass),
    where && note(where),
  ];
}

/** @param {string} id @param {string} vs */
async function startOrder(id, vs) {
  const reply = await orApiError(getHistory(id, vs));
  if (reply instanceof ApiError) return problem(reply);
  if (!reply.versus) return null;
  const { now, versus: { job: other, summary } } = reply;
  /** @type {[string, (job: PastJob) => string][]} */
  const lines = [
    ["Submitted", ({ submit }) => dayAndTime(submit, now)],
    ["Started", ({ started }) => started ? dayAndTime(started.time, now) : "–"],
    ["Partition", ({ started, partitions }) => started?.partition || partitions || "–"],
    ["CPUs", ({ cpus }) => whole(cpus)],
    ["GPUs", ({ gpus }) => whole(gpus)],
    ["Time limit", ({ time_limit: limit }) => duration(limit)],
  ];
  return [
    html("p", { class: "verdict" }, summary, " ", link({ job: other.id, vs: id }, `Open job ${other.id}`)),
    table([
      { title: "", cell: ([name]) => name },
      { title: `Job ${reply.id}`, style: "number name", cell: ([, value]) => value(reply) },
      { title: `Job ${other.id}`, style: "number name", cell: ([, value]) => value(other) },
    ], lines.filter(([name]) => name !== "GPUs" || reply.gpus || other.gpus)),
  ];
}

/** @param {string} id A job that no longer waits. @param {Params} params */
export async function pastComparisonCard(id, { vs }) {
  return card("Comparison", compareForm(vs),
    vs ? await startOrder(id, vs) : note("Name another job to see why one of the two started first."));
}

/** @param {JobRow} row @param {Params} params @param {Status} status */
export async function comparisonCards(row, params, { now, pass, has_history: hasHistory }) {
  const { vs } = params;
  const partition = await chosenPartition(row, params);
  const reply = vs ? await orApiError(getJob(row.id, { vs, partition })) : undefined;
  const pair = reply instanceof ApiError ? undefined : reply;
  const versus = pair?.versus;
  const horizon = params.horizon ?? defaultHorizon(now, versus);
  const forecast = await orApiError(get("forecast", { job: row.id, vs: versus && vs, partition, horizon }));
  return html("div", { class: "pair" },
    card("Comparison", compareForm(vs),
      vs && reply instanceof ApiError && (hasHistory ? await startOrder(row.id, vs) : problem(reply)),
      !vs && await suggestion(row, params, hasHistory),
      versus && verdict(pair.rows, versus, pass)),
    card("Priority ahead", choice("Horizon", "horizon", Object.keys(HORIZONS), horizon),
      forecast instanceof ApiError ? problem(forecast) : forecastChart(forecast, versus)));
}
