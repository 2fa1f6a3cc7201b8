#include "replay/simulate.h"
#include "tests/replay/simulate_slowly.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { JOBS = 150, SEEDS = SEED_COUNT(12) };

#define FORMULA(text) "site_factors: [{name: f, formula: '" text "'}]"
#define XFACTOR(min_time)                                                                          \
    "site_factors: [{policy: xfactor, weight: 1000, params: {min_time: " min_time "}}]"
#define FAIR_SHARE "priority: {decay_half_life: 2m, weights: {fairshare: 10000}}"

static const mr_replay_settings easy = {0};
static mr_error err;
static char last_note[512];

static void keep_note(void *data, const char *message)
{
    (void)data;
    snprintf(last_note, sizeof last_note, "%s", message);
}

/* NULL is first come, first served. */
static mr_rules *rules_for(const mr_job_log *log, const char *yaml)
{
    mr_config *config = yaml ? mr_config_parse("test.yaml", yaml, NULL, &err) : NULL;
    ck_assert_msg(config || !yaml, "%s", err.text);
    mr_options options = mr_options_defaults();
    options.log = keep_note;
    *last_note = '\0';
    mr_rules *rules = mr_replay_rules(log, config, &options, &err);
    ck_assert_msg(rules, "%s", err.text);
    mr_config_free(config);
    return rules;
}

static int replay(const mr_job_log *log, const char *yaml, const mr_replay_settings *settings,
                  mr_time *starts)
{
    return mr_simulate(log, 0, log->count, rules_for(log, yaml), settings, starts, &err);
}

static void assert_possible(const mr_job_log *log, const mr_time *starts)
{
    for (size_t i = 0; i < log->count; i++) {
        int64_t busy = 0;
        for (size_t j = 0; j < log->count; j++) {
            if (starts[j] <= starts[i] && starts[i] < starts[j] + log->jobs[j].run)
                busy += log->jobs[j].cpus;
        }
        ck_assert_int_le(busy, log->cpus);
        ck_assert_int_ge(starts[i], log->jobs[i].submit);
    }
}

static void compare_with_slow_twin(const char *yaml, uint64_t seed,
                                   const mr_replay_settings *settings)
{
    mr_job_log log = make_random_log(seed, JOBS);
    if (seed / 6 % 2) /* Each of the six modes gets logs of both kinds. */
        add_random_arrays(&log, seed);
    mr_time got[JOBS], want[JOBS];
    assert_ok(replay(&log, yaml, settings, got), &err);
    simulate_slowly(&log, rules_for(&log, yaml), settings, want);
    for (size_t i = 0; i < JOBS; i++)
        ck_assert_msg(got[i] == want[i], "seed %d: job %zu starts at %ld, not %ld", (int)seed, i,
                      (long)got[i], (long)want[i]);
    assert_possible(&log, got);
    free(log.jobs);
}

static const char *const configurations[] = {
    NULL,
    "priority: {weights: {job_size: 1000}}\npartitions: [{name: batch}, {name: urgent, tier: 2}]",
    XFACTOR("5s"),
    FAIR_SHARE,
    "priority: {fairshare: classic, max_age: 1m, weights: {fairshare: 900, age: 500, job_size: 9}}",
    "partitions: [{name: batch}, {name: urgent, tier: 2}]\n" XFACTOR("5s"),
    "site_factors: [{policy: power_law, weight: 1000, params: {c: 1, threshold: 1m}}]",
    "site_factors: [{policy: take_turns, weight: 10}, {policy: current_use}, "
    "{name: base, formula: '100000'}]",
    FORMULA("1 + (ctx.ready + ctx.running_cpus + ctx.now + job.cpus) % 7"),
    FORMULA("1 + (ctx.ready + job.cpus) % 7"),
    FORMULA("1 + (job.cpus > 2 and ctx.running_cpus or job.wait) % 7"),
    FORMULA("1 + tonumber(job.id) % 7"),
    FAIR_SHARE "\n" FORMULA("job.fairshare * job.wait * 100"),
    /* It remembers every call, so leaving a pass out would show. */
    FORMULA(
        "(function() calls = (calls or 0) + 1 return 1 + (calls // 1000 + job.cpus) % 5 end)()"),
};

START_TEST(random_logs_agree_with_the_reference_simulator)
{
    static const mr_replay_settings modes[] = {
        {.backfill = MR_BACKFILL_EASY},
        {.backfill = MR_BACKFILL_NONE},
        {.backfill = MR_BACKFILL_EASY, .every = 2},
        {.backfill = MR_BACKFILL_NONE, .every = 7},
        {.backfill = MR_BACKFILL_EASY, .every = 40},
        {.backfill = MR_BACKFILL_EASY, .every = MR_UNLIMITED},
    };
    for (uint64_t seed = 0; seed < SEEDS * MR_COUNT(modes); seed++)
        compare_with_slow_twin(configurations[_i], seed, &modes[seed % MR_COUNT(modes)]);
}
END_TEST

START_TEST(an_update_sees_every_event)
{
    char path[] = "/tmp/moonrank-XXXXXX.lua", yaml[128];
    int file = mkstemps(path, 4);
    dprintf(file, "local passes = 0\n"
                  "return { update = function() passes = passes + 1 end,\n"
                  "  score = function(job) return 1 + (passes + job.cpus) %% 5 end }\n");
    close(file);
    snprintf(yaml, sizeof yaml, "site_factors: [{name: f, policy: %s}]", path);
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        compare_with_slow_twin(yaml, seed, &(mr_replay_settings){.every = seed % 3});
    unlink(path);
}
END_TEST

START_TEST(first_come_follows_the_log_though_its_ids_fall)
{
    mr_job_log log = make_random_log(1, JOBS);
    mr_time starts[JOBS];
    assert_ok(replay(&log, NULL, &(mr_replay_settings){.backfill = MR_BACKFILL_NONE}, starts),
              &err);
    for (size_t i = 1; i < JOBS; i++)
        ck_assert_int_ge(starts[i], starts[i - 1]);
    free(log.jobs);
}
END_TEST

START_TEST(a_part_of_a_log_starts_on_an_empty_machine)
{
    mr_job_log log = make_random_log(2, JOBS), part = log;
    part.jobs += 50;
    part.count = 60;
    mr_time got[60], want[60];
    assert_ok(mr_simulate(&log, 50, 60, rules_for(&log, XFACTOR("5s")), &easy, got, &err), &err);
    simulate_slowly(&part, rules_for(&log, XFACTOR("5s")), &easy, want);
    ck_assert_mem_eq(got, want, sizeof got);
    free(log.jobs);
}
END_TEST

START_TEST(the_trace_has_every_change_and_ends_at_zero)
{
    char path[] = "/tmp/moonrank-XXXXXX";
    FILE *activity = fdopen(mkstemp(path), "r");
    mr_job_log log = make_random_log(3, JOBS);
    mr_replay_settings settings = {.trace = mr_trace_open(NULL, path, &err)};
    mr_time starts[JOBS];
    assert_ok(replay(&log, NULL, &settings, starts), &err);
    assert_ok(mr_trace_close(settings.trace, &err), &err);
    char submitted[16] = "", ready[16] = "";
    int changes = 0;
    while (fscanf(activity, "cnt_submitted %*s %15s cnt_ready %*s %15s ", submitted, ready) == 2)
        changes++;
    ck_assert_int_eq(changes, 3L * JOBS);
    ck_assert_str_eq(submitted, "0");
    ck_assert_str_eq(ready, "0");
    fclose(activity);
    unlink(path);
    free(log.jobs);
}
END_TEST

START_TEST(a_failing_policy_is_reported_and_the_run_goes_on)
{
    mr_job_log log = make_random_log(4, JOBS);
    log.jobs[JOBS / 2].name = "odd";
    mr_time starts[JOBS];
    const char *yaml = FORMULA("job.name == \"odd\" and error(\"too odd\") or 1");
    ck_assert_int_eq(replay(&log, yaml, &easy, starts), 1);
    ck_assert_int_eq(err.code, MR_EPOLICY);
    assert_contains(err.text, "'f'");
    assert_contains(err.text, "too odd");
    assert_possible(&log, starts);
    free(log.jobs);
}
END_TEST

static bool stop_once_begun(void *data, size_t started)
{
    (void)data;
    return started == 0;
}

START_TEST(a_run_can_be_abandoned)
{
    static mr_time starts[5000];
    mr_job_log log = make_random_log(5, MR_COUNT(starts));
    ck_assert_int_eq(replay(&log, NULL, &(mr_replay_settings){.progress = stop_once_begun}, starts),
                     -1);
    ck_assert_int_eq(err.code, MR_ESTATE);
    free(log.jobs);
}
END_TEST

START_TEST(the_log_fills_in_what_the_configuration_leaves_open)
{
    mr_job_log log = make_random_log(6, JOBS);
    mr_rules *rules = rules_for(&log, "cluster: {nodes: 7}\n" FAIR_SHARE);
    ck_assert_int_eq(mr_rules_settings(rules)->cluster_nodes, 7);
    ck_assert_int_eq(mr_rules_settings(rules)->cluster_cpus, log.cpus);
    ck_assert_int_eq(mr_rules_association(rules, "physics", "ada", NULL)->shares, 1);
    ck_assert_ptr_nonnull(mr_rules_association(rules, "root", "ada", NULL));
    assert_contains(last_note, "equal shares");
    mr_rules_free(rules);

    rules = rules_for(&log, "accounts: [{name: physics}]\n" FAIR_SHARE);
    ck_assert_ptr_null(mr_rules_association(rules, "biology", NULL, NULL));
    ck_assert_str_eq(last_note, "");
    mr_rules_free(rules);
    free(log.jobs);
}
END_TEST

/* The first row is published with the simulator predictsim; an independent one gave the others. */
static const struct {
    const char *yaml;
    mr_backfill_mode backfill;
    const char *figures; /* Mean bounded slowdown, mean wait, and the longest where it is known. */
} kth_rows[] = {
    {NULL, MR_BACKFILL_EASY, "92.576540 6836.8721 262194 "},
    {NULL, MR_BACKFILL_NONE, "6814.973310 353776.4091 "},
    {XFACTOR("10m"), MR_BACKFILL_EASY, "55.869906 5317.9487 393579 "},
};

START_TEST(kth_sp2_matches_the_known_figures)
{
    char path[4096], figures[128];
    snprintf(path, sizeof path, "%s/swf/KTH-SP2.swf.gz", getenv("MOONRANK_TEST_DATA"));
    mr_job_log log = {0};
    assert_ok(mr_read_job_log(path, &(mr_log_options){.cpus = 100}, &log, &err), &err);
    static mr_time starts[28481];
    ck_assert_uint_eq(log.count, MR_COUNT(starts));
    mr_replay_settings settings = {.backfill = kth_rows[_i].backfill};
    ck_assert_int_eq(replay(&log, kth_rows[_i].yaml, &settings, starts), 0);
    double slowdowns = 0, waits = 0, longest = 0;
    for (size_t i = 0; i < log.count; i++) {
        double wait = starts[i] - log.jobs[i].submit, run = log.jobs[i].run;
        slowdowns += MR_MAX(1, (wait + run) / MR_MAX(run, 10));
        waits += wait;
        longest = MR_MAX(longest, wait);
    }
    snprintf(figures, sizeof figures, " %.6f %.4f %.0f ", slowdowns / log.count, waits / log.count,
             longest);
    ck_assert_msg(strstr(figures, kth_rows[_i].figures) == figures + 1, "got%s", figures);
    mr_job_log_clear(&log);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, random_logs_agree_with_the_reference_simulator, configurations);
    tcase_add_test(tests, an_update_sees_every_event);
    tcase_add_test(tests, first_come_follows_the_log_though_its_ids_fall);
    tcase_add_test(tests, a_part_of_a_log_starts_on_an_empty_machine);
    tcase_add_test(tests, the_trace_has_every_change_and_ends_at_zero);
    tcase_add_test(tests, a_failing_policy_is_reported_and_the_run_goes_on);
    tcase_add_test(tests, a_run_can_be_abandoned);
    tcase_add_test(tests, the_log_fills_in_what_the_configuration_leaves_open);
    if (getenv("MOONRANK_TEST_DATA"))
        add_table_test(tests, kth_sp2_matches_the_known_figures, kth_rows);
    else
        puts("skipped the replays of KTH-SP2: MOONRANK_TEST_DATA is not set");
}
