// One job: where it stands and why.
import { address } from "./address.js";
import { getJob } from "./api.js";
import { comparisonCards } from "./comparison.js";
import { html } from "./dom.js";
import { barsFor, factorLabel, stackedBar, widestReach } from "./factors.js";
import { counted, duration, moment, percent, precise, whole } from "./format.js";
import { badge, card, facts, filterLink, link, marks, note, table } from "./parts.js";

/** @param {Place} place */
function jobFacts(place) {
  const size = [counted(place.nodes, "node"), counted(place.cpus, "CPU"), place.gpus && counted(place.gpus, "GPU")];
  return facts("facts", [
    ["User", place.user && filterLink("user", place.user)],
    ["Account", place.account && filterLink("account", place.account)],
    ["QOS", place.qos && filterLink("qos", place.qos)],
    ["Size", size.filter(Boolean).join(", ")],
    ["Time limit", duration(place.time_limit)],
    ["Waited", duration(place.wait)],
    ["Submitted", moment(place.submit)],
  ]);
}

/** @param {number | null} rank @param {number} count */
function standing(rank, count) {
  return rank === null ? "not ranked" : [html("b", {}, whole(rank)), ` of ${whole(count)}`];
}

/** @param {Place[]} places @param {Place} shown @param {Params} params @param {Pass} pass */
function placesCard(places, shown, params, pass) {
  const { bar } = barsFor(places, pass);
  const partition = (/** @type {Place} */ place) => places.length === 1
    ? filterLink("partition", place.partition)
    : html("a", {
      href: address({ ...params, partition: place.partition }),
      "aria-current": place === shown && "true", "data-stay": true,
    }, place.partition);
  return card("Place", places.length > 1 && note("Choose a partition to see its factors."), table([
    { title: "Partition", style: "name", cell: partition },
    { title: "Tier", style: "number optional", cell: (place) => whole(place.tier) },
    { title: "In queue", style: "number", cell: (place) => standing(place.rank, place.ready_rows) },
    { title: "In partition", style: "number", cell: (place) =>
      standing(place.partition_rank, place.partition_ready_rows) },
    { title: "Priority", style: "number", cell: (place) => whole(place.priority) },
    { title: "Factors", style: "bars optional", cell: bar },
  ], places));
}

/**
 * Why the priority is not the sum of the points, if it is not.
 * @param {Place} place
 */
function sumNote({ terms, priority, fixed_priority: fixed, state }) {
  const sum = terms.reduce((total, term) => total + (term.shadow ? 0 : term.points), 0);
  if (Math.abs(sum - priority) <= 1) return null;
  const reason = state === "held" ? "the job is held"
    : fixed === null ? "a priority is kept within its limits" : "a fixed priority replaces them";
  return note(`The points add up to ${whole(sum)}, but ${reason}.`);
}

/** @param {Place} place @param {Pass} pass */
function factorsCard(place, pass) {
  const isPolicy = (/** @type {Term} */ term) => pass.site_factors.some(({ name }) => name === term.name);
  const parts = (/** @type {Term} */ term) => term.shadow ? [] : [term];
  const scale = widestReach(place.terms.map(parts));
  /** @type {import("./parts.js").Column<Term>[]} */
  const columns = [
    { title: "Factor", cell: (term) => [
      isPolicy(term) ? link({ view: "policies", policy: term.name, job: place.id }, factorLabel(term.name, pass))
        : factorLabel(term.name, pass),
      term.shadow && badge("shadow", "plain", "Shown, but not counted"),
      html("small", { class: "narrow" }, term.error ?? term.input)] },
    { title: "Input", style: "prose optional", cell: (term) =>
      term.error ? html("span", { class: "failure" }, term.error) : term.input },
    { title: "Value", style: "number optional", cell: (term) => term.value === null ? "–" : precise(term.value) },
    { title: "Weight", style: "number", cell: (term) => precise(term.weight) },
    { title: "Points", style: "number", cell: (term) =>
      html(term.points && !term.shadow ? "b" : "span", {}, whole(term.points)) },
    { title: "Share", style: "number", cell: (term) => term.shadow || !term.points ? "–" : percent(term.share) },
    { title: "Effect", style: "bars optional", cell: (term) => stackedBar(parts(term), scale, pass) },
  ];
  return card("Factors", place.partition && note(`In partition ${place.partition}`),
    table(columns, place.terms, ["Priority", "", "", "", whole(place.priority)]), sumNote(place));
}

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function jobView(params, status) {
  const { pass } = status;
  const { rows } = await getJob(params.job ?? "");
  const place = rows.find(({ partition }) => partition === params.partition) ?? rows[0];
  return {
    title: `Job ${place.id}`,
    content: [
      html("div", { class: "heading" },
        html("h1", {}, `Job ${place.id} `, html("span", { class: "faint" }, place.name), marks(place))),
      html("div", { class: "card" }, html("p", { class: "lead" }, place.summary), jobFacts(place)),
      placesCard(rows, place, params, pass),
      factorsCard(place, pass),
      await comparisonCards(place, params, status),
    ],
  };
}
