// The planned use of each partition over the coming day, with its reservations.
import { boundedAxis, clockAxis } from "./axes.js";
import { lineChart } from "./chart.js";
import { html } from "./dom.js";
import { counted, dayAndTime, whole } from "./format.js";
import { card, filterLink, note } from "./widgets.js";

const KINDS = { maintenance: "Maintenance", reservation: "Reservation", down: "Down" };
const MOST_SPANS = 6;

/**
 * @param {PlannedPartition["reservations"][0]} reservation @param {number} now
 * @param {number} total The partition's nodes. @returns {import("./chart.js").Span}
 */
function spanOf({ name, kind, start, end, nodes }, now, total) {
  const period = [start > now && `from ${dayAndTime(start, now)}`, end && `until ${dayAndTime(end, now)}`];
  const title = kind === "reservation" && name ? `${KINDS[kind]} ${name}` : KINDS[kind];
  return {
    from: start, to: end ?? Infinity, tone: kind, part: nodes / total,
    label: [`${title}:`, counted(nodes, "node"), ...period].filter(Boolean).join(" "),
  };
}

/** @param {PlannedPartition} partition @param {number[]} times */
function partitionPanel({ name, nodes, cpus, gpus, reservations }, times) {
  const [use, unit] = gpus.total > 0 ? [gpus, "GPU"] : [cpus, "CPU"];
  const last = times[times.length - 1];
  const spans = reservations.filter(({ start }) => start < last).slice(0, MOST_SPANS)
    .map((reservation) => spanOf(reservation, times[0], nodes));
  const peak = Math.max(...use.running.map((running, index) => Math.round(running + use.waiting[index])));
  return html("div", { class: "panel", "data-key": name },
    html("h3", {}, filterLink("partition", name),
      html("span", { class: "faint" }, ` ${counted(use.total, unit)} on ${counted(nodes, "node")}`)),
    lineChart({
      label: `${unit}s in use in partition ${name}`, xs: times, spans, stacked: true, small: true, rest: 0,
      lines: [{ name: "Running", values: use.running }, { name: "Planned", values: use.waiting }],
      x: clockAxis(times[0], last), y: boundedAxis(Math.max(use.total, peak, 1), whole),
      format: (value) => counted(Math.round(value), unit),
      when: (time) => time === times[0] ? "Now" : dayAndTime(time, times[0]),
    }));
}

/** @param {Replies["plan"]} plan */
export function planCard({ forecast, times, partitions }) {
  return card("Planned use", null,
    times.length > 1 && html("div", { class: "panels" }, partitions.map((each) => partitionPanel(each, times))),
    note("What the jobs that are running or waiting now are expected to hold. Jobs that are submitted later will ",
      "fill much of the rest. ", forecast.notes.join(" ")));
}
