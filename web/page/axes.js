// Axes place values at 0 to 100 percent of a chart, so that it needs no measuring.
import { svg } from "./dom.js";
import { duration, labels, localTime } from "./format.js";

/** @typedef {{at: (value: number) => number, ticks: {value: number, label: string}[]}} Axis */

const MOST_STEPS = 6;
const [HOUR, DAY] = [3600, 86400];
const TIME_STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, HOUR, 2 * HOUR, 4 * HOUR, 6 * HOUR,
  12 * HOUR, DAY, 2 * DAY, 5 * DAY];

/** @param {number} low @param {number} high @returns {Axis["at"]} */
function between(low, high) {
  return (value) => 100 * (value - low) / (high - low || 1);
}

/** @param {number} step @param {number} low @param {number} high */
function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/**
 * A whole 1, 2 or 5 times a power of ten.
 * @param {number} span
 */
function roundStep(span) {
  const least = Math.max(1, span / MOST_STEPS);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @param {number} span */
function timeStep(span) {
  return TIME_STEPS.find((step) => span / step <= MOST_STEPS) ?? DAY * roundStep(span / DAY);
}

/** @param {number[]} values @param {boolean} fromZero */
function extent(values, fromZero) {
  const covered = fromZero || values.length === 0 ? [0, ...values] : values;
  return [Math.min(...covered), Math.max(...covered)];
}

/** @param {number[]} values */
function numberTicks(values) {
  return labels(values).map((label, index) => ({ value: values[index], label }));
}

/**
 * Between round numbers beyond the values.
 * @param {number[]} values @returns {Axis}
 */
export function linearAxis(values, { fromZero = true } = {}) {
  const [least, most] = extent(values, fromZero);
  const step = roundStep(most - least);
  const low = Math.floor(least / step) * step;
  const high = Math.max(Math.ceil(most / step) * step, low + step);
  return { at: between(low, high), ticks: numberTicks(multiples(step, low, high)) };
}

/**
 * First place is at the top.
 * @param {number[]} ranks @returns {Axis}
 */
export function rankAxis(ranks) {
  const { ticks } = linearAxis([...ranks, 2]);
  const last = ticks[ticks.length - 1].value;
  return { at: between(last, 1), ticks: [{ value: 1, label: "1st" }, ...ticks.filter(({ value }) => value > 1)] };
}

/**
 * Logarithmic, from a minute up.
 * @param {number[]} waits @returns {Axis}
 */
export function waitAxis(waits) {
  const marks = [60, 600, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY];
  const longest = Math.max(HOUR, ...waits);
  const end = marks.find((mark) => mark >= longest) ?? longest;
  return {
    at: (wait) => between(Math.log(marks[0]), Math.log(end))(Math.log(Math.max(wait, marks[0]))),
    ticks: marks.filter((mark) => mark <= end).map((value) => ({ value, label: duration(value) })),
  };
}

/**
 * From 0 to exactly `most`, which has a tick of its own.
 * @param {number} most @param {(value: number) => string} label @returns {Axis}
 */
export function boundedAxis(most, label) {
  const values = most % 2 === 0 || most === 1 ? [0, most / 2, most] : [0, most];
  return { at: between(0, most), ticks: values.map((value) => ({ value, label: label(value) })) };
}

/**
 * A step for each power of ten, and one from 0 to 1, on both sides.
 * @param {number[]} values @returns {Axis}
 */
function logAxis(values, { fromZero = true } = {}) {
  const steps = (/** @type {number} */ value) => value && Math.sign(value) * (1 + Math.log10(Math.abs(value)));
  const [least, most] = extent(values.map(steps), fromZero);
  const low = Math.floor(least);
  const high = Math.max(Math.ceil(most), low + 1);
  const powers = multiples(high - low > 10 ? 2 : 1, low, high)
    .map((step) => Math.sign(step) * 10 ** (Math.abs(step) - 1));
  return { at: (value) => between(low, high)(steps(value)), ticks: numberTicks(powers) };
}

/** @param {string} scale @param {number[]} values @param {{fromZero?: boolean}} [options] */
export function numberAxis(scale, values, options) {
  return (scale === "log" ? logAxis : linearAxis)(values, options);
}

/** @param {number} span @param {(seconds: number) => string} label @returns {Axis} */
export function durationAxis(span, label = duration) {
  const ticks = multiples(timeStep(span), 0, span).map((value) => ({ value, label: label(value) }));
  return { at: between(0, span), ticks };
}

/** @param {number} from @param {number} to @returns {Axis} */
export function clockAxis(from, to) {
  const step = timeStep(to - from);
  const zone = new Date(from * 1000).getTimezoneOffset() * 60;
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = step >= DAY ? { day: "numeric", month: "short" } : { timeStyle: step < 60 ? "medium" : "short" };
  const ticks = multiples(step, from - zone, to - zone).map((local) => ({
    value: local + zone,
    label: localTime(local + zone, step < DAY && local % DAY === 0 ? { weekday: "short" } : parts),
  }));
  return { at: between(from, to), ticks };
}

/**
 * Grid lines and labels, with `marks` over them.
 * @param {Axis} x @param {Axis} y @param {string} label @param {Child[]} marks
 */
export function frame(x, y, label, ...marks) {
  return svg("svg", { class: "frame", role: "img", "aria-label": label },
    y.ticks.map((tick) => {
      const top = `${100 - y.at(tick.value)}%`;
      return svg("g", { class: "y" },
        svg("line", { class: tick.value ? "grid" : "zero", x1: 0, x2: "100%", y1: top, y2: top }),
        svg("text", { x: -8, y: top, dy: 4 }, tick.label));
    }),
    svg("g", { class: x.ticks.length > 4 ? "x many" : "x" }, x.ticks.map((tick) =>
      svg("text", { x: `${x.at(tick.value)}%`, y: "100%", dy: 18 }, tick.label))),
    marks);
}
