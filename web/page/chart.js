// The charts: lines whose legend reads out the values under the pointer or the arrow keys, periods
// along a time axis, a range, and dots.
import { frame } from "./axes.js";
import { html, patch, svg } from "./dom.js";
import { whole } from "./format.js";

/**
 * A period on the x axis. It covers `part` of the height, from the top, or else all of it.
 * @typedef {{from: number, to: number, label: string, tone: string, part?: number}} Span
 */
/** @typedef {import("./axes.js").Axis} Axis */

/**
 * @typedef {object} Chart
 * @property {string} label For those who cannot see it.
 * @property {number[]} xs
 * @property {{name: string, values: Steps}[]} lines
 * @property {Axis} x
 * @property {Axis} y
 * @property {(x: number) => string} when Names a place on the x axis.
 * @property {boolean} [stepped] A value holds until the next one.
 * @property {{x: number, text: string}} [event] A moment to mark.
 * @property {(number[] | null)[]} [band] A low and a high value at each x, which hold until the next.
 * @property {Span[]} [spans] Periods to shade.
 * @property {boolean} [stacked] The lines are drawn as areas, each on top of the one before.
 * @property {(value: number) => string} [format] For the values; by default they are whole numbers.
 * @property {boolean} [small]
 * @property {number} [rest] Where the cursor stands when it is left alone; by default at the end.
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

/**
 * The height at which each line is drawn.
 * @param {Chart} chart @returns {Steps[]}
 */
function heights({ lines, stacked }) {
  return lines.map(({ values }, order) => stacked
    ? values.map((_, index) => lines.slice(0, order + 1).reduce((sum, line) => sum + (line.values[index] ?? 0), 0))
    : values);
}

/** @param {Chart} chart */
function bandOf({ band = [], xs, x, y }) {
  const boxes = band.map((range, index) => {
    if (!range) return "";
    const [left, right] = [x.at(xs[index]), index + 1 < xs.length ? x.at(xs[index + 1]) : 100];
    return `M${left} ${100 - y.at(range[0])}H${right}V${100 - y.at(range[1])}H${left}Z`;
  }).join("");
  return boxes && svg("path", { class: "band", d: boxes });
}

/** @param {Chart} chart */
function pathsOf(chart) {
  const paths = heights(chart).map((values, order) => chart.stacked
    ? svg("path", { class: `area-${order}`, d: `${pathOf(chart, values)}V100H0Z` })
    : svg("path", { class: `line-${order}`, d: pathOf(chart, values) }));
  return chart.stacked ? paths.reverse() : paths;
}

/** @param {Span} span @param {Axis} x @param {string} title */
function spanMark({ from, to, tone, part = 1 }, x, title) {
  const [left, right] = [Math.max(x.at(from), 0), Math.min(x.at(to), 100)];
  return right > left && svg("rect", {
    class: `span ${tone}`, x: `${left}%`, width: `${right - left}%`, height: `${100 * part}%`,
  }, svg("title", {}, title));
}

/** @param {string} style @param {Child[]} children */
function legendItem(style, ...children) {
  return html("li", {}, html("i", { class: `swatch ${style}` }), children);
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
function cursor(chart, index) {
  const left = chart.x.at(chart.xs[index]);
  return svg("g", { class: "cursor", "data-index": index }, upright(chart.stacked ? "zero" : "grid", left),
    !chart.stacked && chart.lines.map(({ values }, order) => {
      const value = values[index];
      return value !== null &&
        svg("circle", { class: `line-${order}`, cx: `${left}%`, cy: `${100 - chart.y.at(value)}%`, r: 3.5 });
    }));
}

/** @param {Chart} chart @param {number} index */
function readout({ xs, lines, when, stacked, spans = [], format = whole }, index) {
  return html("ul", { class: "legend readout" },
    html("li", { class: "faint" }, when(xs[index])),
    lines.map(({ name, values }, order) => {
      const value = values[index];
      const words = [`${name} `, html("b", {}, value === null ? "unknown" : format(value))];
      return stacked ? legendItem(`area-${order}`, words) : html("li", {},
        svg("svg", { class: "key", "aria-hidden": "true" }, svg("path", { class: `line-${order}`, d: "M1 5h22" })),
        words);
    }),
    spans.map(({ label, tone }) => legendItem(`span ${tone}`, label)));
}

/** @param {Chart} chart @param {number} index Where the cursor stands. */
function drawing(chart, index) {
  return [
    frame(chart.x, chart.y, chart.label,
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, bandOf(chart), pathsOf(chart)),
      chart.spans?.map((span) => spanMark(span, chart.x, span.label)),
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
  const rest = (/** @type {Event} */ event) => patch(figureOf(event), drawing(chart, chart.rest ?? last));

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
    class: chart.small ? "chart small" : "chart", tabindex: 0,
    "aria-label": `${chart.label}. The arrow keys read out its values.`,
    onpointermove, onkeydown, onpointerleave: rest, onblur: rest,
  }, drawing(chart, chart.rest ?? last));
}

/**
 * One strip of periods, with a legend.
 * @param {Span[]} spans @param {Axis} x @param {(x: number) => string} when
 */
export function spanChart(spans, x, when) {
  const words = spans.map(({ from, to, label }) => `${label}, from ${when(from)} to ${when(to)}`);
  const tones = new Map(spans.map(({ label, tone }) => [label, tone]));
  return html("figure", { class: "strip" },
    frame(x, { at: x.at, ticks: [] }, words.join("; "), spans.map((span, index) => spanMark(span, x, words[index]))),
    html("ul", { class: "legend" }, [...tones].map(([label, tone]) => legendItem(`span ${tone}`, label))));
}

/**
 * A value within its range. `other` is a second opinion, which may lie beyond the axis.
 * @param {Span} range @param {number} value @param {number | null} other @param {Axis} x
 */
export function rangeChart(range, value, other, x) {
  const dot = (/** @type {string} */ style, /** @type {number} */ at) =>
    x.at(at) <= 100 && svg("circle", { class: style, cx: `${Math.max(x.at(at), 0)}%`, cy: "50%", r: 6 });
  return html("figure", { class: "strip range" }, frame(x, { at: x.at, ticks: [] }, range.label,
    svg("rect", { class: "track", width: "100%", height: "100%" }), spanMark(range, x, range.label),
    other !== null && dot("other", other), dot("value", value)));
}

/**
 * Both directions have the same axis, and a diagonal marks where they agree.
 * @param {Axis} axis @param {string} label @param {{x: number, y: number, text: string}[]} dots
 */
export function dotChart(axis, label, dots) {
  return html("figure", { class: "chart" }, frame(axis, axis, label,
    svg("line", { class: "diagonal", x1: 0, y1: "100%", x2: "100%", y2: 0 }),
    dots.map(({ x, y, text }) => svg("circle", { class: "dot", cx: `${axis.at(x)}%`, cy: `${100 - axis.at(y)}%`, r: 3 },
      svg("title", {}, text)))));
}
