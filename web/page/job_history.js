// A job's past: what kept it waiting, and its place, priority and forecast over time.
import { clockAxis, linearAxis, rankAxis } from "./axes.js";
import { knownValues, lineChart, spanChart } from "./chart.js";
import { html } from "./dom.js";
import { capitalized, dayAndTime, whole } from "./format.js";
import { causeLabel } from "./starts.js";
import { card, note } from "./widgets.js";

const SHORTEST_SPAN = 600;
const COLOURS = 7;

/** @param {Sample} sample */
function labelOf({ state, cause, reason }) {
  if (state === "running") return "Running";
  return cause ? causeLabel(cause) : reason ?? (state === "ready" ? "Waiting" : capitalized(state));
}

/**
 * Joins samples that have the same cause, and gives each cause a colour.
 * @param {Sample[]} samples @param {number} end @returns {import("./chart.js").Span[]}
 */
function causeSpans(samples, end) {
  const changes = samples.filter((sample, index) => index === 0 || labelOf(sample) !== labelOf(samples[index - 1]));
  const labels = [...new Set(changes.map(labelOf))];
  return changes.map((sample, index) => ({
    from: sample.time, to: changes[index + 1]?.time ?? end, label: labelOf(sample),
    tone: sample.cause ? `cause-${sample.cause}` : `line-${labels.indexOf(labelOf(sample)) % COLOURS}`,
  })).filter(({ from, to }) => from < to);
}

/** @param {string} title @param {Child} chart */
function panel(title, chart) {
  return html("div", { class: "panel", "data-key": title }, html("h3", {}, title), chart);
}

/**
 * @param {Sample[]} samples @param {Omit<import("./chart.js").Chart, "label" | "lines" | "y">} shared
 * @param {PastJob} job @param {number} now
 */
function forecastPanel(samples, shared, { started }, now) {
  const lines = [{ name: "Expected", values: samples.map(({ start }) => start && start.expected) }];
  if (knownValues(lines).length === 0) return null;
  if (started) lines.push({ name: "Started", values: samples.map(() => started.time) });
  const band = samples.map(({ start }) => start && [start.early, start.late]);
  const times = [...knownValues(lines), ...band.flatMap((range) => range ?? [])];
  const from = Math.min(...times);
  return panel("Expected start", lineChart({
    ...shared, label: "The expected start over time, with its range", lines, band,
    y: clockAxis(from, Math.max(...times, from + SHORTEST_SPAN)), format: (time) => dayAndTime(time, now),
  }));
}

/** @param {PastJob} job @param {number} now */
function panels(job, now) {
  const last = job.samples[job.samples.length - 1];
  const samples = last.state === "running" ? job.samples.slice(0, -1) : job.samples;
  const end = last.state === "running" ? last.time : job.left_at ?? now;
  if (samples.length === 0 || end <= samples[0].time) return null;
  const xs = samples.map(({ time }) => time);
  const shared = {
    xs, x: clockAxis(xs[0], end), stepped: true, small: true,
    when: (/** @type {number} */ time) => dayAndTime(time, now),
  };
  const ranks = [{ name: "Place", values: samples.map(({ partition_rank: rank }) => rank) }];
  const priorities = [{ name: "Priority", values: samples.map(({ priority }) => priority) }];
  return [
    panel("What kept it waiting", spanChart(causeSpans(samples, end), shared.x, shared.when)),
    html("div", { class: "panels" },
      knownValues(ranks).length > 0 && panel("Place in its partition", lineChart({
        ...shared, label: "The job's place in its partition over time", lines: ranks, y: rankAxis(knownValues(ranks)),
      })),
      panel("Priority", lineChart({
        ...shared, label: "The job's priority over time", lines: priorities,
        y: linearAxis(knownValues(priorities), { fromZero: false }),
      })),
      forecastPanel(samples, shared, job, now)),
  ];
}

/**
 * The factors that have moved since a sample, the largest move first.
 * @param {Sample} before @param {Term[]} terms
 */
function movesSince({ factors }, terms) {
  const earlier = new Map(Object.entries(factors));
  return terms.filter(({ shadow }) => !shadow)
    .map(({ name, whole_points: points }) => ({ name, move: points - (earlier.get(name) ?? 0) }))
    .filter(({ move }) => Math.abs(move) > 1).sort((a, b) => Math.abs(b.move) - Math.abs(a.move))
    .map(({ name, move }) => `${name} has ${move > 0 ? "gained" : "lost"} ${whole(Math.abs(move))}`);
}

/** @param {JobHistory} job @param {JobRow} [row] The job's best row, if it still waits. */
export function historyCard(job, row) {
  const charts = panels(job, job.now);
  const moves = row ? movesSince(job.yesterday ?? job.samples[0], row.terms).slice(0, 3) : [];
  if (!row && !charts) return null;
  return card("History", null,
    row && html("p", { class: "history" }, job.summary, moves.length > 0 && ` Since then ${moves.join(", ")}.`),
    charts ?? note("Its place, priority and forecast will be drawn here as they change."));
}
