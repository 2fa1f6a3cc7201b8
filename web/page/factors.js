// Factors as colours and as stacked bars.
import { html, svg } from "./dom.js";
import { fractional } from "./format.js";

/** @typedef {{name: string, points: number}} Part */
/** @typedef {{below: number, above: number}} Extent Points on either side of zero, both positive. */

const SITE_COLOURS = 6;

const BUILTIN_DESCRIPTIONS = new Map(Object.entries({
  age: "How long the job has waited.",
  assoc: "The priority given to the user in this account.",
  fairshare: "Higher for those who have used less than their share.",
  job_size: "How much of the cluster the job asks for.",
  partition: "The priority given to the partition.",
  qos: "The priority given to the quality of service.",
  tres: "Points for CPUs, memory, GPUs and other resources.",
  manual: "Points that an administrator has set.",
  nice: "Points that the job gives up.",
}));

/** Bars this many times the median are shortened, or one starving job would flatten the rest. */
const OUTLIER = 3;

/**
 * A site factor has the colour of its place in the configuration.
 * @param {string} name @param {Pass} pass
 */
function colourOf(name, pass) {
  const index = pass.site_factors.findIndex((factor) => factor.name === name);
  return index < 0 ? `factor-${name}` : `site-${index % SITE_COLOURS}`;
}

/** @param {string} name @param {Pass} pass */
export function factorLabel(name, pass) {
  return html("span", { class: "factor" }, html("i", { class: `swatch ${colourOf(name, pass)}` }), name);
}

/** @param {string} name @param {Status} status */
export function describeFactor(name, { descriptions }) {
  return new Map(Object.entries(descriptions)).get(name) ?? BUILTIN_DESCRIPTIONS.get(name);
}

/** @param {Pass} pass */
export function shadowNames(pass) {
  return pass.site_factors.filter(({ shadow }) => shadow).map(({ name }) => name);
}

/**
 * What counts towards the row's priority.
 * @param {Row} row @param {Pass} pass @returns {Part[]}
 */
function partsOf(row, pass) {
  const shadows = shadowNames(pass);
  return [
    ...Object.entries(row.factors).filter(([name]) => name !== "site"),
    ...Object.entries(row.site_factors).filter(([name]) => !shadows.includes(name)),
  ].map(([name, points]) => ({ name, points: name === "nice" ? -points : points }))
    .filter(({ points }) => points !== 0);
}

/** @param {Part[]} parts @returns {Extent} */
function extentOf(parts) {
  return {
    below: parts.reduce((sum, { points }) => sum - Math.min(points, 0), 0),
    above: parts.reduce((sum, { points }) => sum + Math.max(points, 0), 0),
  };
}

/**
 * A scale on which all of these bars fit.
 * @param {Part[][]} bars @returns {Extent}
 */
export function widestExtent(bars) {
  const reaches = bars.map(extentOf);
  return {
    below: Math.max(0, ...reaches.map(({ below }) => below)),
    above: Math.max(0, ...reaches.map(({ above }) => above)),
  };
}

/** @param {number[]} values */
function median(values) {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0;
}

/**
 * A side that few bars use gets no more than half a typical bar's room.
 * @param {Part[][]} bars @returns {Extent}
 */
function readableExtent(bars) {
  const reaches = bars.filter((parts) => parts.length > 0).map(extentOf);
  const typical = median(reaches.map(({ below, above }) => below + above));
  const room = (/** @type {keyof Extent} */ side) => Math.min(widestExtent(bars)[side],
    Math.max(OUTLIER * median(reaches.map((reach) => reach[side])), typical / 2));
  return { below: room("below"), above: room("above") };
}

/**
 * By how much a bar must be divided to fit.
 * @param {Part[]} parts @param {Extent} scale
 */
function excess(parts, scale) {
  const { below, above } = extentOf(parts);
  return Math.max(1, below / scale.below || 0, above / scale.above || 0);
}

/**
 * Negative parts go left from the zero line, and the others right.
 * @param {Part[]} parts @param {Extent} scale @param {Pass} pass
 */
export function stackedBar(parts, scale, pass) {
  const unit = 100 / (scale.below + scale.above || 1);
  const divisor = excess(parts, scale);
  const zero = scale.below * unit;
  const words = parts.map(({ name, points }) => `${name} ${fractional(points)}`);
  let [left, right] = [zero, zero];
  const segments = parts.map(({ name, points }, index) => {
    const width = Math.abs(points) * unit / divisor;
    const x = points < 0 ? (left -= width) : (right += width) - width;
    return svg("rect", { class: colourOf(name, pass), x: `${x}%`, width: `${width}%`, y: 3, height: 12 },
      svg("title", {}, words[index]));
  });
  return svg("svg", { class: "bar", role: "img", "aria-label": words.join(", ") || "No points" },
    segments,
    svg("line", { class: "zero", x1: `${zero}%`, x2: `${zero}%`, y1: 0, y2: 18 }),
    divisor > 1 && (right > 99.9
      ? svg("text", { x: "100%", dx: 4, y: 13 }, "»") : svg("text", { x: -12, y: 13 }, "«")));
}

/**
 * Bars on one scale for these rows, their legend, and the names of the factors in it.
 * @param {Row[]} rows @param {Pass} pass
 */
export function barsFor(rows, pass) {
  const bars = rows.map((row) => partsOf(row, pass));
  const scale = readableExtent(bars);
  const used = new Set(bars.flat().map(({ name }) => name));
  const names = Object.keys({ ...rows[0]?.factors, ...rows[0]?.site_factors }).filter((name) => used.has(name));
  return {
    names,
    bar: (/** @type {Row} */ row) => stackedBar(partsOf(row, pass), scale, pass),
    legend: html("ul", { class: "legend", "aria-label": "Factors" },
      names.map((name) => html("li", {}, factorLabel(name, pass))),
      bars.some((parts) => excess(parts, scale) > 1) && html("li", { class: "faint" }, "» shortened to fit")),
  };
}
