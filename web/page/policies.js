// The site factors, one at a time: settings, curve and source.
import { address } from "./url.js";
import { get, orApiError, ApiError } from "./api.js";
import { durationAxis, numberAxis } from "./axes.js";
import { knownValues, lineChart } from "./chart.js";
import { html } from "./dom.js";
import { factorLabel } from "./factors.js";
import { counted, duration, elapsed, exact, sentence, whole } from "./format.js";
import { badge, card, choice, emptyState, facts, link, note, problem, table } from "./widgets.js";

/** A `min` or `max` this far out is the range of a site factor, and not the site's own bound. */
const UNBOUNDED = 2147483645;

/** @param {Policy} policy */
function policyMarks({ shadow, errors }) {
  return [shadow && badge("shadow", "plain", "Shown, but not counted"), errors > 0 && badge("fails", "bad")];
}

/** @param {Policy[]} policies @param {Policy | undefined} shown @param {Params} params @param {Pass} pass */
function policyList(policies, shown, params, pass) {
  return html("nav", { class: "sidebar", "aria-label": "Site factors" }, policies.map((policy) =>
    html("a", {
      href: address({ ...params, policy: policy.name }), "aria-current": policy === shown && "true", "data-stay": true,
    }, factorLabel(policy.name, pass), policyMarks(policy))));
}

/** @param {Policy} policy @returns {[string, Child]} */
function originOf({ origin, policy }) {
  if (origin === "file") return ["File", policy];
  if (origin === "shipped") return ["Policy", `${policy?.replace(/\.lua$/, "")}, built into moonrank`];
  return ["Policy", origin === "formula" ? "A formula in the configuration" : policy];
}

/** @param {Policy} policy */
function summaryCard(policy) {
  const bound = (/** @type {number} */ points) => Math.abs(points) < UNBOUNDED && whole(points);
  const mode = policy.mode === "native"
    ? badge("native", "good", "It runs without the Lua interpreter") : badge("interpreted", "warn");
  return card(policy.name, html("div", {}, policyMarks(policy), mode),
    policy.description && html("p", { class: "lead" }, policy.description),
    policy.errors > 0 &&
      html("p", { class: "problem" }, `It fails for ${counted(policy.errors, "job")}: ${policy.error}`),
    policy.reason &&
      note(sentence(`It is interpreted: ${policy.reason}`), policy.line > 0 && ` See line ${policy.line}.`),
    facts("facts", [
      ["Weight", exact(policy.weight)], ["Least points", bound(policy.min)], ["Most points", bound(policy.max)],
      ["CPU time in the last pass", elapsed(policy.cpu_seconds)], originOf(policy),
      ["Hash", policy.hash && html("code", {}, policy.hash)]]),
    policy.params.length > 0 && table([
      { title: "Parameter", cell: ({ name, help }) =>
        [html("code", {}, name), html("small", { class: "narrow" }, help)] },
      { title: "Value", style: "prose", cell: ({ value, given }) => html(given ? "b" : "span", {}, value) },
      { title: "Default", style: "prose", cell: (param) => param.default || "–" },
      { title: "Meaning", style: "prose optional", cell: ({ help }) => help },
    ], policy.params));
}

/**
 * Limits with the same points share a line, which names them all.
 * @param {Replies["curve"]["series"]} series
 */
function distinctLines(series) {
  /** @type {Map<string, {name: string, values: Steps}>} */
  const lines = new Map();
  for (const { time_limit: limit, points } of series) {
    const same = lines.get(points.join());
    if (same) same.name += `, ${duration(limit)}`;
    else lines.set(points.join(), { name: `Limit ${duration(limit)}`, values: points });
  }
  return [...lines.values()];
}

/** @param {Replies["curve"]} curve @param {string} scale @param {boolean} isChosen The reader has named the job. */
function curveChart({ waits, points, series, job }, scale, isChosen) {
  const limits = distinctLines(series);
  const lines = isChosen ? [{ name: `Job ${job}`, values: points }, ...limits] : limits;
  return [
    lineChart({
      label: "Points against wait, for several time limits", xs: waits, lines,
      x: durationAxis(waits[waits.length - 1]), y: numberAxis(scale, knownValues(lines)),
      when: (wait) => `After ${duration(wait)}`,
    }),
    note(limits.length < series.length && "Time limits that get the same points share a line. ",
      job !== null && ["All other fields are those of ", link({ job }, `job ${job}`), ", taken as ready."]),
  ];
}

/**
 * The curve up to the first of `horizons` within which the points change, or else up to the first.
 * @param {Query} query @param {string[]} horizons
 */
async function tellingCurve(query, horizons) {
  const flat = [];
  for (const horizon of horizons) {
    const curve = await orApiError(get("curve", { ...query, horizon }));
    const varies = (/** @type {{points: Steps}} */ { points }) => new Set(knownValues([{ values: points }])).size > 1;
    if (curve instanceof ApiError || curve.series.some(varies)) return { curve, horizon };
    flat.push({ curve, horizon });
  }
  return flat[0];
}

/** @param {Policy} policy @param {Params} params */
async function curveCard({ name }, { horizon: chosen, scale = "linear", job }) {
  const { curve, horizon } = await tellingCurve({ policy: name, job }, chosen ? [chosen] : ["1d", "7d", "30d"]);
  const controls = html("div", { class: "controls" },
    choice("Scale", "scale", ["linear", "log"], scale),
    choice("Longest wait", "horizon", ["1h", "6h", "1d", "7d", "30d"], horizon));
  return card("Points against wait", controls,
    curve instanceof ApiError ? problem(curve) : curveChart(curve, scale, Boolean(job)));
}

/** @param {Policy} policy */
function sourceCard({ source, policy, line }) {
  if (source === null) {
    return card("Source", null, note(policy ? "This server hides its policies' sources." : "It is written in C."));
  }
  const lines = source.trimEnd().split(/\r?\n/).map((text, index) => {
    const style = index + 1 === line ? "blamed" : /^\s*--/.test(text) && "comment";
    return html("li", { class: style, "data-key": "line" }, text);
  });
  return card("Source", null, html("ol", { class: "source", tabindex: 0, "aria-label": "Lines of Lua" }, lines));
}

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function policiesView(params, { pass }) {
  const { policies } = await get("policies");
  const shown = params.policy ? policies.find(({ name }) => name === params.policy) : policies[0];
  const lack = params.policy ? `There is no site factor ${params.policy}` : "There are no site factors";
  const details = shown
    ? [summaryCard(shown), await curveCard(shown, params), sourceCard(shown)]
    : html("div", { class: "card" }, emptyState(lack,
      "Add one under ", html("code", {}, "site_factors"), " in the configuration, and send the server SIGHUP."));
  return {
    title: shown ? `Policy ${shown.name}` : "Policies",
    content: [
      html("div", { class: "heading" }, html("h1", {}, "Policies")),
      html("div", { class: "split" }, policies.length > 0 && policyList(policies, shown, params, pass),
        html("div", { class: "stack" }, details)),
    ],
  };
}
