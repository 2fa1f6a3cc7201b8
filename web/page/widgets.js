// Links, cards, tables and menus that several views share.
import { address, currentParams } from "./url.js";
import { html } from "./dom.js";
import { sentence } from "./format.js";

/** What the server sends for a name that the viewer may not see. */
export const HIDDEN = "(hidden)";

/** @param {Query} query @param {Child[]} children */
export function link(query, ...children) {
  return html("a", { href: address(query) }, children);
}

/**
 * A name that leads to the queue filtered by it.
 * @param {string} field @param {string} name @param {Query} others
 */
export function filterLink(field, name, others = {}) {
  if (!name || name === HIDDEN) return html("span", { class: "faint" }, name || "–");
  const href = address({ ...others, [field]: name });
  return html("a", { class: "quiet", href, title: `Show only ${field} ${name}` }, name);
}

/** @param {string} name */
export function userLink(name) {
  return name === HIDDEN ? html("span", { class: "faint" }, name) : link({ view: "user", user: name }, name);
}

/** @param {string} text @param {string} tone @param {string} [meaning] */
export function badge(text, tone, meaning) {
  return html("span", { class: `badge ${tone}`, title: meaning }, text);
}

/**
 * What is unusual about a row.
 * @param {Row} row
 */
export function marks(row) {
  const errors = Object.entries(row.errors).map(([name, error]) => `${name}: ${error}`);
  return [
    row.state === "blocked" && badge("blocked", "plain", "It cannot start yet"),
    row.state === "held" && badge("held", "plain", "It is not ranked until it is released"),
    row.fixed_priority !== null && badge("fixed", "info", "A fixed priority replaces the factors"),
    row.future && badge("future", "warn", "Its submit time is still ahead, so it has waited 0"),
    errors.length > 0 && badge("policy fails", "bad", errors.join("\n")),
  ];
}

/** @param {string} title @param {Child} controls @param {Child[]} children */
export function card(title, controls, ...children) {
  return html("section", { class: "card", "data-key": title, "aria-label": title },
    html("header", {}, html("h2", {}, title), controls), children);
}

/** @param {Child[]} children */
export function note(...children) {
  return html("p", { class: "note" }, children);
}

/** @param {Error} error */
export function problem(error) {
  return html("p", { class: "problem", role: "alert" }, sentence(error.message));
}

/** @param {string} title @param {Child[]} children */
export function emptyState(title, ...children) {
  return html("div", { class: "empty" }, html("h2", {}, title), html("p", {}, children));
}

/** @param {string} title @param {Child[]} children @returns {View} */
export function messageView(title, ...children) {
  return { title, content: html("div", { class: "card" }, emptyState(title, children)) };
}

/** @param {string} style @param {[string, Child][]} pairs Those without a value are left out. */
export function facts(style, pairs) {
  return html("dl", { class: style }, pairs.map(([name, value]) =>
    value && html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

/**
 * Links that set one parameter of the address.
 * @param {string} label @param {string} name @param {string[]} values @param {string} chosen
 */
export function choice(label, name, values, chosen) {
  return html("div", { class: "choice", role: "group", "aria-label": label }, values.map((value) =>
    html("a", {
      href: address({ ...currentParams(), [name]: value }),
      "aria-current": value === chosen && "true",
      "data-stay": true,
    }, value)));
}

/** @param {string} label @param {string} name @param {string[]} values @param {string} [chosen] */
export function menu(label, name, values, chosen) {
  const all = [...new Set([...values, chosen ?? ""])].filter(Boolean);
  return html("select", { name, "aria-label": label },
    html("option", { value: "", selected: !chosen }, `Any ${name}`),
    all.map((value) => html("option", { value, selected: value === chosen }, value)));
}

/** @param {Status} status @param {string} [chosen] */
export function partitionMenu(status, chosen) {
  return menu("Partition", "partition", status.partitions.map(({ name }) => name), chosen);
}

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [style] Classes for its cells.
 * @property {(item: T) => Child} cell
 */

/** @template T @param {Column<T>[]} columns */
export function tableHead(columns) {
  return html("thead", {}, html("tr", {}, columns.map(({ title, style }) =>
    html("th", { scope: "col", class: style }, title))));
}

/** @template T @param {Column<T>[]} columns @param {T} item */
export function cells(columns, item) {
  return columns.map(({ title, style, cell }) => html("td", { class: style, "data-title": title }, cell(item)));
}

/** @template T @param {Column<T>[]} columns @param {T[]} items @param {Child[]} [totals] One for each column. */
export function table(columns, items, totals) {
  return html("div", { class: "scroller" }, html("table", {},
    tableHead(columns),
    html("tbody", {}, items.map((item) => html("tr", {}, cells(columns, item)))),
    totals && html("tfoot", {}, html("tr", {}, columns.map(({ style }, index) =>
      html("td", { class: style }, totals[index]))))));
}
