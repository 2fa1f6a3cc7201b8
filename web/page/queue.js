// The queue: filters, a page of rows, and the way to other pages.
import { address } from "./url.js";
import { get, orApiError, orNull, publicationOf, ApiError } from "./api.js";
import { html } from "./dom.js";
import { barsFor, describeFactor, factorLabel, shadowNames } from "./factors.js";
import { counted, duration, whole } from "./format.js";
import { causeBadge, startCell } from "./starts.js";
import {
  cells, emptyState, facts, filterLink, link, marks, menu, note, partitionMenu, problem, tableHead,
} from "./widgets.js";

const PAGE_ROWS = 50;

/** The list through which the reader is paging, and the publication at which they began. */
let paging = { list: "", publication: "" };

/** @param {Params} filters @param {Status} status */
function filterForm(filters, status) {
  const field = (/** @type {string} */ name, /** @type {string} */ label) => html("input", {
    type: "search", name, value: filters[name] ?? "", placeholder: label, "aria-label": label,
    "data-key": name, "data-instant": true, maxlength: 200, autocomplete: "off", autocapitalize: "off",
  });
  return html("form", { class: "filters", role: "search" },
    field("q", status.anonymized ? "Search by id" : "Search id, name, user or account"),
    !status.anonymized && [field("user", "User"), field("account", "Account")],
    partitionMenu(status, filters.partition),
    menu("State", "state", ["ready", "blocked", "held"], filters.state),
    filters.qos && field("qos", "QOS"),
    filters.queue && field("queue", "Queue"),
    status.viewer && html("a", {
      class: "button", "data-key": "mine", href: address({ user: status.viewer }),
      "aria-current": filters.user === status.viewer && "true",
    }, "My jobs"),
    Object.values(filters).some(Boolean) && html("a", { class: "button", href: address({}) }, "Clear"));
}

/**
 * Without a forecast, the scheduler's own reason is all that there is.
 * @param {Row[]} rows @param {Replies["starts"] | null} starts @returns {import("./widgets.js").Column<Row>[]}
 */
function waitingColumns(rows, starts) {
  if (!starts?.forecast.available) {
    return rows.some(({ reason }) => reason)
      ? [{ title: "Reason", style: "reason name", cell: ({ reason }) => html("span", { title: reason }, reason) }] : [];
  }
  const byId = new Map(starts.jobs.map((job) => [job.id, job]));
  return [
    { title: "Expected start", style: "start", cell: ({ id }) => startCell(byId.get(id), starts.now) },
    { title: "Why it waits", style: "why", cell: ({ id }) => {
      const cause = byId.get(id)?.cause;
      return cause && causeBadge(cause, cause.text);
    } },
  ];
}

/**
 * Columns that no row fills are left out.
 * @param {Row[]} rows @param {Params} filters @param {(row: Row) => Child} bar @param {Status} status
 * @param {Replies["starts"] | null} starts @returns {import("./widgets.js").Column<Row>[]}
 */
function columnsFor(rows, filters, bar, status, starts) {
  const names = /** @type {const} */ ([["User", "user"], ["Account", "account"], ["Partition", "partition"]]);
  return [
    { title: "Rank", style: "rank number", cell: (row) => row.rank === null ? "–" : whole(row.rank) },
    { title: "Job", style: "job", cell: (row) => html("div", {},
      link({ job: row.id, partition: row.partition },
        html("b", {}, row.id), " ", html("span", { title: row.name }, row.name)), marks(row)) },
    ...waitingColumns(rows, starts),
    ...names.filter(([, field]) => rows.some((row) => row[field])).map(([title, field]) => ({
      title, style: `${field} name`, cell: (/** @type {Row} */ row) => filterLink(field, row[field], filters),
    })),
    ...status.queue_tree ? [{
      title: "Queue", style: "leaf name", cell: (/** @type {Row} */ row) => filterLink("queue", row.queue, filters),
    }] : [],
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

/** @param {string[]} names @param {Pass} pass @param {Status} status */
function glossary(names, pass, status) {
  return names.length > 0 && html("details", { class: "glossary" }, html("summary", {}, "What the factors mean"),
    html("dl", { class: "list" }, names.map((name) =>
      html("div", {}, html("dt", {}, factorLabel(name, pass)), html("dd", {}, describeFactor(name, status))))));
}

/**
 * @param {Replies["jobs"]} ranking @param {Params} filters @param {Status} status
 * @param {Replies["starts"] | null} starts
 */
function queueTable({ jobs, pass }, filters, status, starts) {
  const { bar, legend, names } = barsFor(jobs, pass);
  const columns = columnsFor(jobs, filters, bar, status, starts);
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
  const key = html("div", { class: starts?.forecast.available ? "factor-key beside" : "factor-key" },
    legend, glossary(names, pass, status));
  return [key, html("div", { class: "scroller" },
    html("table", { class: starts?.forecast.available ? "queue forecast" : "queue", "aria-label": "Pending jobs" },
      tableHead(columns), html("tbody", {}, rows)))];
}

/** @param {Replies["jobs"]} ranking @param {number} offset */
function range({ total, jobs }, offset) {
  return `${whole(offset + 1)}–${whole(offset + jobs.length)} of ${counted(total, "row")}`;
}

/**
 * Tells rows from jobs, where they can differ.
 * @param {number} total @param {Params} filters @param {Status} status
 */
function rowsNote(total, { state, ...others }, { nready, nblocked, nheld, partitions }) {
  const pending = nready + nblocked + nheld;
  const reason = "A job has a row in each of its partitions.";
  if (Object.values(others).some(Boolean)) {
    return partitions.reduce((rows, { npending }) => rows + npending, 0) > pending && reason;
  }
  const jobs = { ready: nready, blocked: nblocked, held: nheld }[state ?? ""] ?? pending;
  return total > jobs && `They are ${counted(jobs, "job")}. ${reason}`;
}

/**
 * With `stay`, a link keeps the focus and the scroll position.
 * @param {Replies["jobs"]} ranking @param {Params} filters @param {number} offset
 */
function pageLinks({ total, jobs }, filters, offset, { stay = false } = {}) {
  const last = Math.floor((total - 1) / PAGE_ROWS) * PAGE_ROWS;
  const hasMore = offset + jobs.length < total;
  /** @type {[string, number, boolean][]} */
  const steps = [["First", 0, offset > 0], ["Previous", Math.max(offset - PAGE_ROWS, 0), offset > 0],
    ["Next", offset + PAGE_ROWS, hasMore], ["Last", last, hasMore]];
  return total > jobs.length && html("div", { class: "steps" }, steps.map(([label, to, possible]) => html("a", {
    class: "button", href: possible && address({ ...filters, offset: to || null }), "data-stay": stay,
  }, label)));
}

/**
 * @param {Replies["jobs"]} ranking @param {Params} filters @param {number} offset
 * @param {Replies["starts"] | null} starts
 */
function footer(ranking, filters, offset, starts) {
  const notes = starts?.forecast.notes.join(" ");
  const shadows = shadowNames(ranking.pass).join(", ");
  const links = pageLinks(ranking, filters, offset);
  return (shadows || links || notes) && html("nav", { class: "pager", "aria-label": "Pages, at the end of the list" },
    note(notes, " ", shadows && `In shadow, and not counted: ${shadows}`), links);
}

/**
 * Notes where the reader is, and tells whether the queue has been published anew since they began.
 * @param {string} list @param {number} offset @param {Status} status
 */
function followPaging(list, offset, status) {
  if (offset === 0 || list !== paging.list) paging = { list, publication: publicationOf(status) };
  return paging.publication !== publicationOf(status);
}

/** @param {number} total @param {Params} filters @param {Status} status */
function noRows(total, filters, status) {
  if (total > 0) return emptyState("The queue ends before this page", link(filters, "Go to its start"));
  if (status.nsubmitted === status.nrunning) return emptyState("No job is waiting", "Pending jobs will appear here.");
  return emptyState("No pending job matches",
    filters.q && status.anonymized && "This server hides the names of other people and their jobs, so search by id. ",
    (filters.user || filters.account) && "A user or an account must be a whole name. ",
    "Running and finished jobs are not listed. ", link({}, "Show all jobs"));
}

/** @param {Params} params @param {Status} status @returns {Promise<View>} */
export async function queueView({ q, user, account, partition, qos, queue, state, offset }, status) {
  const filters = { q, user, account, partition, qos, queue, state };
  const ranking = await orApiError(get("jobs", { ...filters, case: "any", offset, limit: PAGE_ROWS }));
  const ids = ranking instanceof ApiError ? [] : [...new Set(ranking.jobs.map(({ id }) => id))];
  const starts = ids.length > 0 ? await orNull(get("starts", { id: ids.join(",") })) : null;
  const skipped = Number(offset ?? 0);
  const hasMoved = followPaging(address(filters), skipped, status);
  const results = () => {
    if (ranking instanceof ApiError) return problem(ranking);
    if (ranking.jobs.length === 0) return noRows(ranking.total, filters, status);
    return [
      html("nav", { class: "pager", "aria-label": "Pages" },
        html("p", { role: "status" }, range(ranking, skipped)), note(rowsNote(ranking.total, filters, status)),
        pageLinks(ranking, filters, skipped, { stay: true })),
      hasMoved && html("p", { class: "notice warn", role: "status" },
        "The queue has been ranked again since you began to page through it, so rows may repeat or be missed. ",
        link(filters, "Start again")),
      user && !user.includes(",") && html("p", { class: "notice" }, link({ view: "user", user: ranking.jobs[0].user },
        `Causes, limits and fair share of ${ranking.jobs[0].user}`)),
      status.queue_tree && html("p", { class: "notice" },
        "Ranks follow a tree of queues, whose offsets and fences can outweigh a job's own priority."),
      queueTable(ranking, filters, status, starts),
      footer(ranking, filters, skipped, starts),
    ];
  };
  const count = (/** @type {string} */ name, /** @type {number} */ jobs) =>
    html("a", { class: "quiet", href: address({ state: name }), "aria-label": `${jobs} ${name} jobs` }, whole(jobs));
  return {
    title: "Queue",
    content: [
      html("div", { class: "heading" }, html("h1", {}, "Queue"), facts("counts", [
        ["jobs ready", count("ready", status.nready)], ["blocked", count("blocked", status.nblocked)],
        ["held", count("held", status.nheld)], ["running", whole(status.nrunning)]])),
      filterForm(filters, status),
      html("div", { class: "card flush" }, results()),
    ],
  };
}
