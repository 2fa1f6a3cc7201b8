// The queue: filters, a page of rows, and the way to other pages.
import { address } from "./url.js";
import { get, orApiError, ApiError } from "./api.js";
import { html } from "./dom.js";
import { barsFor, shadowNames } from "./factors.js";
import { duration, whole } from "./format.js";
import {
  cells, emptyState, facts, filterLink, link, marks, menu, note, partitionMenu, problem, tableHead,
} from "./widgets.js";

const PAGE_ROWS = 50;

/** @param {Params} filters @param {Status} status */
function filterForm(filters, status) {
  const field = (/** @type {string} */ name, /** @type {string} */ label) => html("input", {
    type: "search", name, value: filters[name] ?? "", placeholder: label, "aria-label": label,
    "data-key": name, "data-instant": name === "q", maxlength: 200, autocomplete: "off", autocapitalize: "off",
  });
  return html("form", { class: "filters", role: "search" },
    field("q", status.anonymized ? "Search by id" : "Search id, name, user or account"),
    !status.anonymized && [field("user", "User"), field("account", "Account")],
    partitionMenu(status, filters.partition),
    menu("State", "state", ["ready", "blocked", "held"], filters.state),
    filters.qos && field("qos", "QOS"),
    status.viewer && html("a", {
      class: "button", "data-key": "mine", href: address({ user: status.viewer }),
      "aria-current": filters.user === status.viewer && "true",
    }, "My jobs"),
    Object.values(filters).some(Boolean) && html("a", { class: "button", href: address({}) }, "Clear"));
}

/**
 * Columns that no row fills are left out.
 * @param {Row[]} rows @param {Params} filters @param {(row: Row) => Child} bar
 * @returns {import("./widgets.js").Column<Row>[]}
 */
function columnsFor(rows, filters, bar) {
  const names = /** @type {const} */ ([["User", "user"], ["Account", "account"], ["Partition", "partition"]]);
  return [
    { title: "Rank", style: "rank number", cell: (row) => row.rank === null ? "–" : whole(row.rank) },
    { title: "Job", style: "job", cell: (row) => html("div", {},
      link({ job: row.id }, html("b", {}, row.id), " ", html("span", { title: row.name }, row.name)), marks(row)) },
    ...names.filter(([, field]) => rows.some((row) => row[field])).map(([title, field]) => ({
      title, style: `${field} name`, cell: (/** @type {Row} */ row) => filterLink(field, row[field], filters),
    })),
    { title: "Waited", style: "waited number", cell: (row) => duration(row.wait) },
    { title: "Limit", style: "limit number", cell: (row) => duration(row.time_limit) },
    { title: "Priority", style: "priority number", cell: (row) => whole(row.priority) },
    { title: "Factors", style: "bars", cell: bar },
  ];
}

/**
 * The heading that a row stands under, if any.
 * @param {Row} row @param {boolean} tiered
 */
function groupOf(row, tiered) {
  if (row.state !== "ready") return ["Not ranked", "Blocked and held jobs cannot start yet."];
  return tiered ? [`Tier ${row.tier}`, "A higher tier goes first, whatever the priority."] : [];
}

/** @param {Replies["jobs"]} ranking @param {Params} filters @param {Status} status */
function queueTable({ jobs, pass }, filters, status) {
  const { bar, legend } = barsFor(jobs, pass);
  const columns = columnsFor(jobs, filters, bar);
  const tiered = new Set(status.partitions.map(({ tier }) => tier)).size > 1;
  const rows = jobs.map((row, index) => {
    const [title, meaning] = groupOf(row, tiered);
    const opens = title && (index === 0 || title !== groupOf(jobs[index - 1], tiered)[0]);
    const counts = row.state === "ready" && row.fixed_priority === null;
    return [
      opens && html("tr", { class: "group" },
        html("td", { colspan: columns.length }, html("b", {}, title), " ", meaning)),
      html("tr", { class: counts ? "row" : "row idle", "data-key": JSON.stringify([row.id, row.partition]) },
        cells(columns, row)),
    ];
  });
  return [legend, html("div", { class: "scroller" },
    html("table", { class: "queue", "aria-label": "Pending jobs" }, tableHead(columns), html("tbody", {}, rows)))];
}

/** @param {Replies["jobs"]} ranking @param {Params} filters @param {number} offset */
function pager({ total, jobs, pass }, filters, offset) {
  const shadows = shadowNames(pass).join(", ");
  const last = Math.floor((total - 1) / PAGE_ROWS) * PAGE_ROWS;
  const hasMore = offset + jobs.length < total;
  /** @type {[string, number, boolean][]} */
  const steps = [["First", 0, offset > 0], ["Previous", Math.max(offset - PAGE_ROWS, 0), offset > 0],
    ["Next", offset + PAGE_ROWS, hasMore], ["Last", last, hasMore]];
  return html("nav", { class: "pager", "aria-label": "Pages" },
    html("p", { role: "status" }, `${whole(offset + 1)}–${whole(offset + jobs.length)} of ${whole(total)}`),
    note(shadows && `In shadow, and not counted: ${shadows}`),
    total > jobs.length && steps.map(([label, to, possible]) =>
      html("a", { class: "button", href: possible && address({ ...filters, offset: to || null }) }, label)));
}

/** @param {number} total @param {Params} filters @param {Status} status */
function noRows(total, filters, status) {
  if (total > 0) return emptyState("The queue ends before this page", link(filters, "Go to its start"));
  if (status.nsubmitted === status.nrunning) return emptyState("No job is waiting", "Pending jobs will appear here.");
  return emptyState("No pending job matches", "Running and finished jobs are not listed. ", link({}, "Show all jobs"));
}

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function queueView({ q, user, account, partition, qos, state, offset }, status) {
  const filters = { q, user, account, partition, qos, state };
  const ranking = await orApiError(get("jobs", { ...filters, offset, limit: PAGE_ROWS }));
  const results = () => {
    if (ranking instanceof ApiError) return problem(ranking);
    if (ranking.jobs.length === 0) return noRows(ranking.total, filters, status);
    return [queueTable(ranking, filters, status), pager(ranking, filters, Number(offset ?? 0))];
  };
  const count = (/** @type {string} */ name, /** @type {number} */ jobs) =>
    html("a", { class: "quiet", href: address({ state: name }), "aria-label": `${jobs} ${name}` }, whole(jobs));
  return {
    title: "Queue",
    content: [
      html("div", { class: "heading" }, html("h1", {}, "Queue"), facts("counts", [
        ["ready", count("ready", status.nready)], ["blocked", count("blocked", status.nblocked)],
        ["held", count("held", status.nheld)], ["running", whole(status.nrunning)]])),
      filterForm(filters, status),
      html("div", { class: "card flush" }, results()),
    ],
  };
}
