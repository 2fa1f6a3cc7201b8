/* Examples, and the findings behind `moonrank check`. */
#include "tests/lua/host_fixture.h"

#define WITH_EXAMPLE(body, example)                                                                \
    "return { params = { k = 2, t = { type = 'duration', default = '1m' } }, peers = { 'user' },"  \
    "score = function(job, p, ctx) " body " end, examples = { " example " } }"

static const char *const examples[][2] = {
    {WITH_EXAMPLE("return job.wait * p.k", "{ job = { wait = '1m' }, want = 120 }"), NULL},
    {WITH_EXAMPLE("return p.t * p.k", "{ params = { t = '1h' }, want = 7200 }"), NULL},
    {WITH_EXAMPLE("return 1 / 3", "{ want = 0.3333333333 }"), NULL},
    {WITH_EXAMPLE("return job.time_limit", "{ want = math.huge }"), NULL},
    {WITH_EXAMPLE("return job.memory", "{ job = { memory = '2G' }, want = 2048 }"), NULL},
    {WITH_EXAMPLE("return job.peers.rank + #job.extra.x",
                  "{ job = { peers = { rank = 4 }, extra = { x = 'ab' } }, want = 6 }"),
     NULL},
    {WITH_EXAMPLE("return ctx.hour + job.wait",
                  "{ job = { submit = 7000 }, ctx = { now = 7200 }, want = 202 }"),
     NULL},
    {WITH_EXAMPLE("return ctx.ready + ctx.running_cpus",
                  "{ others = { {}, { state = 'running', cpus = 10 } }, want = 12 }"),
     NULL},
    {WITH_EXAMPLE("return 6", "{ want = 6 }, { name = 'seven', want = 7 }"),
     "test.lua: example 2 (seven): got 6, wanted 7"},
    {WITH_EXAMPLE("return 1 / 3", "{ want = 0.333333 }"), "wanted 0.333333"},
    {WITH_EXAMPLE("return 1", "{ want = math.huge }"), "got 1, wanted inf"},
    {WITH_EXAMPLE("return 0", "{ job = {} }"), "want is nil"},
    {WITH_EXAMPLE("return 0", "{ wnat = 0 }"), "did you mean 'want'?"},
    {WITH_EXAMPLE("return 0", "{ job = { wiat = 1 }, want = 0 }"), "did you mean 'wait'?"},
    {WITH_EXAMPLE("return 0", "{ job = { cpus = 1.5 }, want = 0 }"),
     "cpus is '1.5': expected a whole"},
    {WITH_EXAMPLE("return 0", "{ job = { state = 'done' }, want = 0 }"), "state is 'done'"},
    {WITH_EXAMPLE("return 0", "{ ctx = { huor = 1 }, want = 0 }"), "did you mean 'hour'?"},
    {WITH_EXAMPLE("return 0", "{ params = { z = 1 }, want = 0 }"), "has no parameter 'z'"},
    {"return { params = { boost = 1 }, score = function(job, p) return p.bosst + 1 end,"
     "examples = { { want = 2 } } }",
     "p.bosst is not a parameter: did you mean p.boost?"},
};

START_TEST(an_example_passes_or_says_why_not)
{
    start_text(examples[_i][0]);
    if (!examples[_i][1]) {
        assert_ok(mr_policy_run_examples(host.policy, &host.err), &host.err);
        return;
    }
    ck_assert_int_eq(mr_policy_run_examples(host.policy, &host.err), -1);
    assert_contains(host.err.text, examples[_i][1]);
}
END_TEST

START_TEST(examples_have_default_parameters_and_a_state_of_their_own)
{
    host.options.params = PARAMS(SCALAR("step", "10"));
    start_text("local n = 0 return { params = { step = 1 }, init = function() print('init') end,"
               "score = function(job, p) n = n + p.step return n end,"
               "examples = { { want = 1 }, { want = 1 }, { params = { step = 5 }, want = 5 } } }");
    assert_ok(mr_policy_run_examples(host.policy, &host.err), &host.err);
    submit_many(1);
    ck_assert_int_eq(part_of("1")->points, 10);
    ck_assert_str_eq(mr_buffer_text(&host.log), "test: init\n");
}
END_TEST

static void keep_finding(void *log, mr_finding kind, const char *text)
{
    static const char *const kinds[] = {"mode", "note", "warning", "failure", "kernel"};
    mr_put_format(log, "%s: %s\n", kinds[kind], text);
}

static const struct {
    const char *source;
    size_t failures;
    const char *finding;
} findings[] = {
    {SCORE("return job.wait"), 0, "mode: native\nnote: it has no examples\nkernel: "},
    {"local n = 0\n" SCORE("n = n + 1 return n"), 0, "mode: interpreted: test.lua:2: "},
    {WITH_EXAMPLE("return 6", "{ want = 5 }, { want = 6 }, { want = 7 }"), 2,
     "example 3: got 6, wanted 7\nnote: 1 of 3 examples passed"},
    {SCORE("return job.time_limit - job.time_limit"), 0,
     "warning: it fails for a job with no time limit: test.lua:1: score returned NaN"},
    {SCORE("return 100000000 // job.wait"), 0, "warning: it fails for a job with no wait: "},
    {SCORE("return job.name:byte() + 1"), 0, "warning: it fails for a job with empty strings: "},
    {SCORE("return job.wiat"), 1, "failure: it fails for every ordinary job tried: "},
    {SCORE("return job.fairshare"), 0, "the points of all ordinary jobs truncate to 0"},
    {"return { params = { boost = 1 }, score = function(job, p) return p.bosst or 1 end }", 0,
     "warning: p.bosst is not a parameter: did you mean p.boost?"},
    {"return { score = function() end, update = function() error('no') end }", 1,
     "failure: it fails before any job is scored: test.lua:1: no"},
    {"return { score = function() end, fini = function() error('no') end }", 1,
     "failure: fini fails: test.lua:1: no"},
};

START_TEST(check_finds_what_a_real_queue_would)
{
    start_text(findings[_i].source);
    size_t failures = mr_policy_check(host.policy, &host.factor, keep_finding, &host.log);
    assert_contains(mr_buffer_text(&host.log), findings[_i].finding);
    ck_assert_uint_eq(failures, findings[_i].failures);
}
END_TEST

START_TEST(every_shipped_policy_is_native_and_draws_no_warning)
{
    host.factor.weight = 1e12;
    const mr_shipped_policy *shipped = mr_shipped_policies;
    for (; shipped->name; shipped++) {
        mr_policy *policy = mr_policy_open(shipped->name, NULL, &host.err);
        ck_assert_msg(policy != NULL, "%s", host.err.text);
        host.log.length = 0;
        size_t failures = mr_policy_check(policy, &host.factor, keep_finding, &host.log);
        const char *log = mr_buffer_text(&host.log);
        ck_assert_msg(!failures && strstr(log, "mode: native") && strstr(log, "examples passed") &&
                          !strstr(log, "warning: "),
                      "%s: %.900s", shipped->name, log);
        const mr_policy_info *info = mr_policy_describe(policy);
        ck_assert_str_ne(info->description, "");
        for (size_t i = 0; i < info->param_count; i++)
            ck_assert_str_ne(info->params[i].help, "");
        mr_policy_free(policy);
    }
    ck_assert_int_ge(shipped - mr_shipped_policies, 12);
}
END_TEST

/* Lua orders string keys differently in every run. Each policy reads these five fields in the
 * order of some table's keys. */
#define FIELDS "{ tasks = 1, nice = 1, cpus = 1, nodes = 1, gpus = 1 }"
static const char *const unordered[] = {
    "local w = " FIELDS SCORE("local n = 1 for k in next, w do n = job[k] / n end return n"),
    SCORE("local n = 1 for k in pairs(" FIELDS ") do n = job[k] / n end return n"),
    "local set, list = " FIELDS ", {} set.wait = 1 "
    "for k in pairs(set) do set[k], set.wait = nil, nil list[#list + 1] = k end " SCORE(
        "local n = 1 for _, k in ipairs(list) do n = job[k] / n end return n"),
};

START_TEST(the_listing_follows_sorted_keys)
{
    static const char *const sorted[] = {"job.cpus", "job.gpus", "job.nice", "job.nodes",
                                         "job.tasks"};
    start_text(unordered[_i]);
    mr_policy_check(host.policy, NULL, keep_finding, &host.log);
    const char *rest = strstr(mr_buffer_text(&host.log), "kernel: ");
    for (size_t i = 0; rest && i < MR_COUNT(sorted); i++)
        rest = strstr(rest, sorted[i]);
    ck_assert_msg(rest && !strstr(rest, "job.wait"), "%.900s", mr_buffer_text(&host.log));
}
END_TEST

START_TEST(a_misspelt_policy_name_is_corrected)
{
    ck_assert_ptr_null(mr_policy_open("xfacter", NULL, &host.err));
    assert_contains(host.err.text, "did you mean 'xfactor'?");
    ck_assert_ptr_null(mr_policy_open("absent.lua", &host.options, &host.err));
    ck_assert_int_eq(host.err.code, MR_ENOENT);
}
END_TEST

void add_tests(TCase *tests)
{
    use_host_fixture(tests);
    add_table_test(tests, an_example_passes_or_says_why_not, examples);
    tcase_add_test(tests, examples_have_default_parameters_and_a_state_of_their_own);
    add_table_test(tests, check_finds_what_a_real_queue_would, findings);
    tcase_add_test(tests, every_shipped_policy_is_native_and_draws_no_warning);
    add_table_test(tests, the_listing_follows_sorted_keys, unordered);
    tcase_add_test(tests, a_misspelt_policy_name_is_corrected);
}
