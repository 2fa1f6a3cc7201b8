// Warning banners: a lost connection, stale jobs, a failed reload, a failing policy.
import { html } from "./dom.js";
import { counted, duration } from "./format.js";
import { link } from "./widgets.js";

/** @param {string} tone @param {string} title @param {Child} text @param {string | null} [detail] */
function banner(tone, title, text, detail) {
  return html("p", { class: `banner ${tone}` }, html("b", {}, title), " ", text, detail && html("code", {}, detail));
}

/** @param {Pass} pass */
function policyFailures(pass) {
  return pass.site_factors.filter(({ errors, shadow }) => errors > 0 && !shadow).map(({ name, errors }) =>
    banner("bad", `The policy ${name} fails for ${counted(errors, "job")}.`,
      ["The order may be wrong. ", link({ view: "policies", policy: name }, "See why")]));
}

/** @param {Status | null} status Null if the server did not answer. @param {() => void} retry */
export function banners(status, retry) {
  if (!status) {
    return banner("bad", "The server cannot be reached.", [
      "What you see may be out of date. This page keeps trying. ",
      html("button", { class: "button", onclick: retry }, "Try now")]);
  }
  return [
    status.reload_error && banner("bad", "The last reload failed.",
      "The configuration from before it is still in force.", status.reload_error),
    status.stale && banner("warn", "The data is stale.",
      status.source_error ? "The jobs could not be read again." : `The last pass ran ${duration(status.pass_age)} ago.`,
      status.source_error),
    policyFailures(status.pass),
    status.warning && banner("warn", "The server has a warning.", "Please tell an administrator.", status.warning),
    status.nfuture > 0 && banner("warn", `${counted(status.nfuture, "job")} stamped in the future.`,
      "A clock may be wrong. Such a job waits 0 until its submit time comes."),
  ];
}
