/* The checks behind `moonrank check`: it runs a policy on a built-in queue of sample jobs. */
#include "lua/check/examples.h"

#include "formats/values/units.h"
#include "lua/check/sample_queue.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { ORDINARY_JOBS = 6, FEW_POINTS = 5 };

/* The ordinary jobs come first. Each of the others differs from those in one way, which
 * `edge_cases` names. The chunk has no globals, since the policy may have changed them. */
static const char trial_queue[] =
    "local function job(id, j)\n"
    "  j.id, j.wait, j.time_limit = id, j.wait or '2h', j.time_limit or '4h'\n"
    "  j.nodes, j.cpus, j.memory = j.nodes or 2, j.cpus or 64, j.memory or '16G'\n"
    "  j.name, j.user, j.group = j.name or 'run_01', j.user or 'alice', j.group or 'staff'\n"
    "  j.account, j.qos = j.account or 'physics', j.qos or 'normal'\n"
    "  j.partition, j.fairshare = j.partition or 'batch', j.fairshare or 0.5\n"
    "  return j\n"
    "end\n"
    "return {\n"
    "  ctx = { cluster_nodes = 1000, cluster_cpus = 64000, cluster_gpus = 400 },\n"
    "  job = job('1001', {}),\n"
    "  others = {\n"
    "    job('1002', { wait = '10m', time_limit = '30m', nodes = 1, cpus = 1 }),\n"
    "    job('1003', { wait = '1h', time_limit = '1h', gpus = 4, deadline = 1700020000 }),\n"
    "    job('1004', { wait = '6h', time_limit = '12h', nodes = 16, cpus = 1024,\n"
    "      peers = { rank = 3, ready = 9, running = 2, running_cpus = 128, running_gpus = 4 } }),\n"
    "    job('1005', { wait = '1d', time_limit = '1d', nodes = 256, cpus = 16384 }),\n"
    "    job('1006', { wait = '3d', time_limit = '2d', fairshare = 0.1 }),\n"
    "    job('1007', { time_limit = 1 / 0 }),\n"
    "    job('1008', { wait = 0 }),\n"
    "    job('1009', { wait = 0, time_limit = 1 / 0 }),\n"
    "    job('1010', { name = '', user = '', group = '', account = '',\n"
    "      qos = '', partition = '' }),\n"
    "    job('1011', { memory = 0 }),\n"
    "    job('1012', { fairshare = 0 }),\n"
    "    job('1013', { state = 'held', wait = 0, peers = { rank = 0, ready = 0 } }),\n"
    "    job('1014', { wait = '365d' }),\n"
    "  },\n"
    "}\n";

static const char *const edge_cases[] = {
    "no time limit", "no wait",          "no wait and no time limit",
    "empty strings", "no memory given",  "a fair share of 0",
    "a hold on it",  "a wait of a year",
};

typedef struct {
    mr_finding_fn report;
    void *data;
    size_t failures;
    mr_policy *trial;
    mr_samples *samples;
} checker;

MR_PRINTF(3, 4) static void say(checker *check, mr_finding kind, const char *format, ...)
{
    char text[2 * sizeof(mr_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    check->failures += kind == MR_FINDING_FAILURE;
    check->report(check->data, kind, text);
}

static int read_trial_queue(lua_State *lua)
{
    checker *check = lua_touserdata(lua, 1);
    mr_load_source(lua, "trial queue", trial_queue);
    lua_sethook(lua, NULL, 0, 0);
    lua_call(lua, 0, 1);
    mr_samples_read(lua, check->samples, check->trial, lua_gettop(lua));
    return 0;
}

static int detect_typos(lua_State *lua)
{
    mr_params_detect_typos(lua, lua_touserdata(lua, 1));
    return 0;
}

/* Typo detection starts only after the compiler has seen `p` as it is in a real run. */
static int prepare(checker *check, const mr_policy *policy, mr_error *err)
{
    if (!(check->trial = mr_policy_open_trial(policy, 0, err)) ||
        !(check->samples = mr_samples_new(err)) ||
        mr_sandbox_run(&check->trial->sandbox, read_trial_queue, check, err) < 0 ||
        mr_samples_update(check->samples, check->trial, err) < 0)
        return -1;
    return mr_sandbox_run(&check->trial->sandbox, detect_typos, &check->trial->params, err);
}

static void report_mode(checker *check)
{
    const mr_policy *trial = check->trial;
    const mr_lc_diagnostic *rejection =
        trial->native.compiled ? mr_compiled_rejection(trial->native.compiled) : NULL;
    if (trial->info.native)
        say(check, MR_FINDING_MODE, "native");
    else if (rejection && rejection->line)
        say(check, MR_FINDING_MODE, "interpreted: %s:%d: %s",
            *rejection->file ? rejection->file : trial->info.label, rejection->line,
            rejection->reason);
    else
        say(check, MR_FINDING_MODE, "interpreted: %s", trial->info.reason);
}

static void report_examples(checker *check, const mr_policy *policy)
{
    size_t count = policy->info.example_count;
    size_t passed = 0;
    for (size_t number = 1; number <= count; number++) {
        mr_error err;
        if (mr_run_example(policy, number, true, &err) == 0)
            passed++;
        else
            say(check, MR_FINDING_FAILURE, "%s", err.text);
    }
    if (count > passed)
        say(check, MR_FINDING_NOTE, "%zu of %zu examples passed", passed, count);
    else if (count)
        say(check, MR_FINDING_NOTE, "%zu example%s passed", count, count == 1 ? "" : "s");
    else if (!policy->spec->is_formula)
        say(check, MR_FINDING_NOTE, "it has no examples");
}

/* Points are whole numbers, so a factor whose scores are all fractions does nothing, and one that
 * gives no job more than a few does little. */
static void report_weight(checker *check, const mr_site_factor *factor, const double *scores)
{
    double largest = 0;
    double most_points = 0;
    size_t scoring = 0;
    size_t truncated = 0;
    for (size_t i = 0; i < ORDINARY_JOBS; i++) {
        if (scores[i] == 0)
            continue;
        scoring++;
        most_points = fmax(most_points, fabs(factor->weight * scores[i]));
        if (fabs(factor->weight * scores[i]) < 1) {
            truncated++;
            largest = fmax(largest, fabs(scores[i]));
        }
    }
    const char *share = truncated == scoring ? "all" : 2 * truncated > scoring ? "most" : "some";
    if (factor->weight == 0)
        say(check, MR_FINDING_NOTE, "its weight is 0, so it gives no points");
    else if (2 * truncated > scoring || (truncated && most_points < FEW_POINTS))
        say(check, MR_FINDING_WARNING,
            "with weight %s, the points of %s ordinary jobs truncate to 0 (a score of %.3g, for "
            "one): try a weight of %g",
            mr_format_number(factor->weight).text, share, largest,
            copysign(pow(10, ceil(log10(100 / largest))), factor->weight));
}

/* The compiler follows every path, and so sees what no trial job comes to. */
static void report_misspelt_field(checker *check)
{
    const mr_compiled *compiled = check->trial->native.compiled;
    const mr_lc_diagnostic *found = compiled ? mr_compiled_misspelling(compiled) : NULL;
    if (found)
        say(check, MR_FINDING_WARNING, "it fails for any job that reaches %s:%d: %s", found->file,
            found->line, found->reason);
}

static void report_trials(checker *check, const mr_site_factor *factor)
{
    double scores[MR_SAMPLES_MAX] = {0};
    mr_error ordinary = {0};
    size_t ordinary_failures = 0;
    for (uint32_t slot = 0; slot < ORDINARY_JOBS + MR_COUNT(edge_cases); slot++) {
        mr_error err;
        mr_sandbox_begin_round(&check->trial->sandbox);
        if (mr_samples_score(check->samples, check->trial, slot, &scores[slot], &err) == 0)
            continue;
        scores[slot] = 0;
        if (slot < ORDINARY_JOBS && !ordinary_failures++)
            ordinary = err;
        else if (slot >= ORDINARY_JOBS && strcmp(err.text, ordinary.text) != 0)
            say(check, MR_FINDING_WARNING, "it fails for a job with %s: %s",
                edge_cases[slot - ORDINARY_JOBS], err.text);
    }
    /* A policy whose examples pass may just know nothing of the made-up names. */
    if (ordinary_failures == ORDINARY_JOBS)
        say(check, check->trial->info.example_count ? MR_FINDING_WARNING : MR_FINDING_FAILURE,
            "it fails for every ordinary job tried: %s", ordinary.text);
    else if (ordinary_failures)
        say(check, MR_FINDING_WARNING, "it fails for some ordinary jobs: %s", ordinary.text);
    else
        report_misspelt_field(check);
    if (*check->trial->params.misspelling)
        say(check, MR_FINDING_WARNING, "%s", check->trial->params.misspelling);
    if (factor)
        report_weight(check, factor, scores);
}

static void report_kernel_line(void *check, const char *line)
{
    say(check, MR_FINDING_KERNEL, "%s", line);
}

size_t mr_policy_check(const mr_policy *policy, const mr_site_factor *factor, mr_finding_fn report,
                       void *data)
{
    checker check = {.report = report, .data = data};
    mr_error err;
    if (prepare(&check, policy, &err) == 0) {
        report_mode(&check);
        report_examples(&check, policy);
        report_trials(&check, factor);
        if (mr_policy_finish(check.trial, &err) < 0)
            say(&check, MR_FINDING_FAILURE, "fini fails: %s", err.text);
        mr_policy_list_kernel(check.trial, report_kernel_line, &check);
    } else {
        say(&check, MR_FINDING_MODE, "interpreted: it failed before it could be compiled");
        say(&check, MR_FINDING_FAILURE, "it fails before any job is scored: %s", err.text);
        report_examples(&check, policy);
    }
    mr_policy_free(check.trial);
    mr_samples_free(check.samples);
    return check.failures;
}
