// A chart of lines whose legend reads out the values under the pointer or the arrow keys.
import { frame } from "./axes.js";
import { html, patch, svg } from "./dom.js";
import { whole } from "./format.js";

/**
 * @typedef {object} Chart
 * @property {string} label For those who cannot see it.
 * @property {number[]} xs
 * @property {{name: string, values: Steps}[]} lines
 * @property {import("./axes.js").Axis} x
 * @property {import("./axes.js").Axis} y
 * @property {(x: number) => string} when Names a place on the x axis.
 * @property {boolean} [stepped] A value holds until the next one.
 * @property {{x: number, text: string}} [event] A moment to mark.
 */

/** @param {{values: Steps}[]} lines */
export function knownValues(lines) {
  return lines.flatMap(({ values }) => values.flatMap((value) => value ?? []));
}

/**
 * Unknown values leave gaps.
 * @param {Chart} chart @param {Steps} values
 */
function pathOf({ xs, x, y, stepped }, values) {
  return values.map((value, index) => {
    if (value === null) return "";
    const [left, top] = [x.at(xs[index]), 100 - y.at(value)].map((place) => place.toFixed(2));
    if ((values[index - 1] ?? null) === null) return `M${left} ${top}h0`;
    return stepped ? `H${left}V${top}` : `L${left} ${top}`;
  }).join("") + (stepped ? "H100" : "");
}

/** @param {string} style @param {number} left */
function upright(style, left) {
  return svg("line", { class: style, x1: `${left}%`, x2: `${left}%`, y1: 0, y2: "100%" });
}

/** @param {Chart} chart */
function eventMark({ event, x }) {
  if (!event) return null;
  const left = x.at(event.x);
  const anchor = left < 25 ? "start" : left > 75 ? "end" : "middle";
  return svg("g", { class: "event" }, upright("rule", left),
    svg("text", { x: `${left}%`, y: -7, "text-anchor": anchor }, event.text));
}

/** @param {Chart} chart @param {number} index */
function cursor({ xs, x, y, lines }, index) {
  const left = x.at(xs[index]);
  return svg("g", { class: "cursor", "data-index": index }, upright("grid", left),
    lines.map(({ values }, order) => {
      const value = values[index];
      return value !== null &&
        svg("circle", { class: `line-${order}`, cx: `${left}%`, cy: `${100 - y.at(value)}%`, r: 3.5 });
    }));
}

/** @param {Chart} chart @param {number} index */
function readout({ xs, lines, when }, index) {
  return html("ul", { class: "legend readout" },
    html("li", { class: "faint" }, when(xs[index])),
    lines.map(({ name, values }, order) => {
      const value = values[index];
      return html("li", {},
        svg("svg", { class: "key", "aria-hidden": "true" }, svg("path", { class: `line-${order}`, d: "M1 5h22" })),
        `${name} `, html("b", {}, value === null ? "unknown" : whole(value)));
    }));
}

/** @param {Chart} chart @param {number} index Where the cursor stands. */
function drawing(chart, index) {
  const paths = chart.lines.map(({ values }, order) =>
    svg("path", { class: `line-${order}`, d: pathOf(chart, values) }));
  return [
    frame(chart.x, chart.y, chart.label,
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, paths),
      eventMark(chart), cursor(chart, index)),
    readout(chart, index),
  ];
}

/** @param {Chart} chart @param {Element} figure @param {number} clientX */
function nearestIndex({ xs, x }, figure, clientX) {
  const box = (figure.querySelector(".frame") ?? figure).getBoundingClientRect();
  const distances = xs.map((value) => Math.abs(box.left + x.at(value) * box.width / 100 - clientX));
  return distances.indexOf(Math.min(...distances));
}

/** @param {Chart} chart */
export function lineChart(chart) {
  const last = chart.xs.length - 1;
  const figureOf = (/** @type {Event} */ event) => /** @type {Element} */ (event.currentTarget);
  const rest = (/** @type {Event} */ event) => patch(figureOf(event), drawing(chart, last));

  /** @param {PointerEvent} event */
  function onpointermove(event) {
    patch(figureOf(event), drawing(chart, nearestIndex(chart, figureOf(event), event.clientX)));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const now = Number(figureOf(event).querySelector(".cursor")?.getAttribute("data-index"));
    const moves = { ArrowLeft: Math.max(now - 1, 0), ArrowRight: Math.min(now + 1, last), Home: 0, End: last };
    const index = new Map(Object.entries(moves)).get(event.key);
    if (index === undefined || event.altKey) return;
    event.preventDefault();
    patch(figureOf(event), drawing(chart, index));
  }

  return html("figure", {
    class: "chart", tabindex: 0, "aria-label": `${chart.label}. The arrow keys read out its values.`,
    onpointermove, onkeydown, onpointerleave: rest, onblur: rest,
  }, drawing(chart, last));
}
