// Warning banners: a lost connection, stale jobs, a failed reload.
import { html } from "./dom.js";
import { counted, duration } from "./format.js";

/** @param {string} tone @param {string} title @param {string} text @param {string | null} [detail] */
function banner(tone, title, text, detail) {
  return html("p", { class: `banner ${tone}` }, html("b", {}, title), " ", text, detail && html("code", {}, detail));
}

/** @param {Status | null} status Null if the server did not answer. */
export function banners(status) {
  if (!status) {
    return banner("bad", "The server cannot be reached.", "What you see may be out of date. This page keeps trying.");
  }
  return [
    status.reload_error && banner("bad", "The last reload failed.",
      "The configuration from before it is still in force.", status.reload_error),
    status.stale && banner("warn", "The data is stale.",
      status.source_error ? "The jobs could not be read again." : `The last pass ran ${duration(status.pass_age)} ago.`,
      status.source_error),
    status.warning && banner("warn", "The server has a warning.", "Please tell an administrator.", status.warning),
    status.nfuture > 0 && banner("warn", `${counted(status.nfuture, "job")} stamped in the future.`,
      "A clock may be wrong. Such a job waits 0 until its submit time comes."),
  ];
}
