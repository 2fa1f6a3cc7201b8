// How well past forecasts came true.
import { waitAxis } from "./axes.js";
import { dotChart } from "./chart.js";
import { html } from "./dom.js";
import { counted, roughly } from "./format.js";
import { card, facts, note } from "./widgets.js";

const TITLE = "How well forecasts came true";

/** @param {Replies["accuracy"] | null} accuracy Null if the server keeps no history. */
export function accuracyCard(accuracy) {
  if (!accuracy) return card(TITLE, null, note("This appears if the server is started with --history."));
  const { jobs, in_range: inRange, mean_error: error, mean_wait: wait, slurm, waits } = accuracy;
  if (!jobs) return card(TITLE, null, note("No job that had a forecast has started yet."));
  const axis = waitAxis(waits.flatMap(({ expected, real }) => [expected, real]));
  return card(TITLE, note(`The last ${counted(jobs, "start")}`), html("div", { class: "accuracy" },
    html("div", { class: "stack" },
      facts("figures", [["Within the range", `${Math.round(100 * (inRange ?? 0))}%`],
        ["Mean error", roughly(error ?? 0)], ["Mean wait", roughly(wait ?? 0)]]),
      html("p", {}, "Each job's first forecast is compared with its real start. Four in five should start within ",
        "the range that was given."),
      slurm.jobs > 0 && html("p", {}, `For the ${counted(slurm.jobs, "job")} that Slurm had an estimate for, `,
        "its mean error was ", html("b", {}, roughly(slurm.mean_error ?? 0)), ", against ",
        html("b", {}, roughly(slurm.own_mean_error ?? 0)), " here.")),
    html("div", {},
      dotChart(axis, "The real wait of each job against its expected wait",
        waits.map(({ expected, real }) =>
          ({ x: expected, y: real, text: `Expected ${roughly(expected)}, waited ${roughly(real)}` }))),
      note("Real wait (up) against expected wait (across). Jobs below the line started sooner than expected."))));
}
