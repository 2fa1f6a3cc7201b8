// Numbers, durations and times as people read them.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const PRECISE = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const EXACT = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });
const FRACTIONAL = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {[string, number][]} */
const UNITS = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];

/** @param {Intl.NumberFormat} format @param {number} value */
function written(format, value) {
  const digits = format.format(Math.abs(value));
  return value < 0 && digits !== "0" ? `−${digits}` : digits;
}

/**
 * Halves go to the even neighbour, as in the sentences that the server writes.
 * @param {number} value
 */
export const rounded = (value) => (Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));

/** @param {number} value */
export const whole = (value) => written(WHOLE, rounded(value));

/** @param {number} value */
export const precise = (value) => written(Math.abs(value) < 1000 ? PRECISE : WHOLE, value);

/**
 * For a number that somebody has set, such as a weight.
 * @param {number} value
 */
export const exact = (value) => written(EXACT, value);

/** @param {number} value */
export const fractional = (value) => written(FRACTIONAL, value);

/**
 * For an axis: short, unless that would blur the steps between them.
 * @param {number[]} values In ascending order.
 */
export function labels(values) {
  const distinct = values.slice(1).every((value, index) => value - values[index] >= Math.abs(value) / 50);
  return values.map((value) => written(distinct && Math.abs(value) >= 10000 ? COMPACT : WHOLE, value));
}

/** @param {number} value */
export const signed = (value) => (rounded(value) > 0 ? "+" : "") + whole(value);

/** @param {number} rank */
export const ordinal = (rank) =>
  whole(rank) + (Math.floor(rank / 10) % 10 === 1 ? "th" : ["th", "st", "nd", "rd"][rank % 10] ?? "th");

/** @param {number} share */
export const percent = (share) => `${(share * 100).toFixed(1).replace("-", "−")}%`;

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * The server's messages are written to follow a colon.
 * @param {string} text
 */
export const sentence = (text) => capitalized(text).replace(/\.?$/, ".");

/**
 * In its two largest units.
 * @param {number | null} seconds Null if unlimited.
 */
export function duration(seconds) {
  if (seconds === null) return "unlimited";
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  if (largest < 0) return "0s";
  const [[unit, size], smaller] = UNITS.slice(largest);
  const rest = smaller ? Math.floor((seconds % size) / smaller[1]) : 0;
  return `${Math.floor(seconds / size)}${unit}${rest ? ` ${rest}${smaller[0]}` : ""}`;
}

/** @param {number} mebibytes */
export function memory(mebibytes) {
  const power = Math.min(Math.floor(Math.log2(mebibytes || 1) / 10), 2);
  return `${Number((mebibytes / 1024 ** power).toFixed(1))} ${["MiB", "GiB", "TiB"][power]}`;
}

/**
 * For a forecast, which is never good to the second.
 * @param {number} seconds
 */
export function roughly(seconds) {
  const step = seconds < 3600 ? 60 : seconds < 36000 ? 600 : 3600;
  return seconds < 30 ? "under 1m" : duration(Math.round(seconds / step) * step);
}

/**
 * The time that some work took.
 * @param {number} seconds
 */
export function elapsed(seconds) {
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/**
 * In the reader's time zone.
 * @param {number} time @param {Intl.DateTimeFormatOptions} parts
 */
export function localTime(time, parts) {
  return new Date(time * 1000).toLocaleString("en-GB", parts);
}

/** @param {number} time */
export const moment = (time) => localTime(time, { dateStyle: "medium", timeStyle: "long" });

/**
 * As in "today 14:20", "Fri 09:00" or "12 Jan 09:00".
 * @param {number} time @param {number} now
 */
export function dayAndTime(time, now) {
  const midnight = (/** @type {number} */ at) => new Date(at * 1000).setHours(0, 0, 0, 0);
  const days = Math.round((midnight(time) - midnight(now)) / 86400000);
  const day = ["yesterday", "today", "tomorrow"][days + 1] ?? localTime(time, days > 0 && days < 7
    ? { weekday: "short" } : { day: "numeric", month: "short", year: Math.abs(days) > 180 ? "numeric" : undefined });
  return `${day} ${localTime(time, { timeStyle: "short" })}`;
}

/** @param {string} text */
export const capitalized = (text) => text.replace(/^./, (first) => first.toUpperCase());

/**
 * Puts the times in the server's sentences, which are UTC, in the reader's zone. A job's id that
 * looks like a time stays as it is.
 * @param {string} text
 */
export function inLocalTime(text) {
  return text.replace(/(\S+) (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)/g, (match, word, time) =>
    /^job$/i.test(word) ? match : `${word} ${moment(Date.parse(time) / 1000)}`);
}
