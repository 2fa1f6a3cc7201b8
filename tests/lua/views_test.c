/* What a policy sees of jobs and of the moment, and when its hooks run. */
#include "tests/lua/host_fixture.h"

#include <stdlib.h>
#include <time.h>

static const char *const truths[] = {
    "job.id == '7_1' and job.state == 'ready' and job.user == 'ada' and job.comment == ''",
    "job.wait == 90 and math.type(job.wait) == 'integer' and job.submit == ctx.now - 90",
    "job.time_limit == 600 and math.type(job.time_limit) == 'float'",
    "job.deadline == math.huge and job.start == 0 and job.tasks == 1 and job.nice == -5",
    "job.memory == 2048 and math.type(job.memory) == 'integer'",
    "job.partitions == 'a,b' and job.partition == 'a'",
    "job.extra.wckey == 'k' and job.extra.other == nil and job.extra[1] == nil",
    "job['us' .. 'er'] == 'ada'",
    "ctx.ready == 2 and ctx.running_cpus == 12 and ctx.cluster_nodes == 4",
    /* 22:13 on Tuesday in UTC. */
    "ctx.hour == 7 and ctx.weekday == 3 and ctx.day == 15 and ctx.month == 11",
    "(function() local t = {} for k, v in pairs(job) do t[k] = v end return t.cpus end)() == 1",
    "(function() for k, v in pairs(job.extra) do return k .. v end end)() == 'wckeyk'",
};

/* Even rows are interpreted, odd ones may be compiled. */
START_TEST(fields_are_as_the_manual_says)
{
    setenv("TZ", "JST-9", 1);
    tzset();
    mr_settings settings = mr_settings_defaults();
    settings.cluster_nodes = 4;
    assert_ok(mr_rules_set_settings(host.rules, &settings, &host.err), &host.err);
    char formula[256];
    snprintf(formula, sizeof formula, "(%s) and 1 or 0", truths[_i / 2]);
    host.options.interpret = _i % 2 == 0;
    start(mr_policy_open_formula(formula, &host.options, &host.err));

    mr_job other = job_waiting("other", 5);
    other.extra = &(mr_pair){"other", "x"};
    other.extra_count = 1;
    submit(other);
    other.id = "running";
    other.state = MR_RUNNING;
    other.cpus = 12;
    submit(other);

    mr_job job = job_waiting("7_1", 90);
    job.user = "ada";
    job.time_limit = 600;
    job.memory = 2048;
    job.nice = -5;
    job.partitions = "b,a";
    job.extra = &(mr_pair){"wckey", "k"};
    job.extra_count = 1;
    submit(job);
    ck_assert_int_eq(points_of("7_1"), 1);
}
END_TEST

#define NEEDING(needs) "return { score = function(j) return j.bypassed end, needs = " needs "}"

static const char *const mistakes[][2] = {
    {SCORE("\nreturn job.time_limt"),
     "test.lua:2: job has no field 'time_limt': did you mean 'time_limit'?"},
    {SCORE("return job.min_nodes"), "did you mean 'nodes'?"},
    {SCORE("return job.extras.x"), "did you mean 'extra'?"},
    {SCORE("return job.manual"), "job has no field 'manual'"},
    {SCORE("return ctx.huor"), "ctx has no field 'huor': did you mean 'hour'?"},
    {SCORE("return job.bypassed"), "job.bypassed needs the line needs = { bypassed = true }"},
    {SCORE("return ctx.cluster_gpus"), "needs = { machine = true }"},
    {"return { needs = { gpu_type = true }, score = function(job) return job.user_cpu_hours end }",
     "needs = { history = \"7d\" }"},
    {NEEDING("{ 'bypassed' }"), "job.bypassed cannot be read, because needs must be a table"},
    {NEEDING("{ bypased = true }"), "did you mean 'bypassed'?"},
    {NEEDING("{ bypassed = 'yes' }"), "expected true or false"},
    {NEEDING("{ bypassed = true, history = true }"), "expected a duration"},
    {NEEDING("{ bypassed = true, history = 'unlimited' }"), "expected a duration"},
    {NEEDING("function() error('no') end"), "because test.lua:1: no"},
    {NEEDING("function() error({}) end"), "the function needs fails"},
    {SCORE("return job.peers.rank"), "job.peers needs a line such as"},
    {"return { peers = { 'user' }, score = function(job) return job.peers.rnak end }",
     "did you mean 'rank'?"},
    {SCORE("job.wait = job.wait + 1"), "job is read-only"},
    {SCORE("job.extra.x = 1"), "job.extra is read-only"},
    {SCORE("ctx.now = 1"), "ctx is read-only"},
    {SCORE("rawset(job, 'wait', 1)"), "table expected"},
    {SCORE("for _ in ctx.jobs() do end"), "ctx.jobs() works only in update"},
    {"return { update = function(p, ctx) ctx.jobs('pending') end, score = function() end }",
     "no state 'pending': expected ready, blocked, held or running"},
    {"local kept return { update = function(p, ctx) kept = ctx.jobs()() end,"
     "score = function() return kept.wait end }",
     "a job lasts only for the call that got it"},
};

START_TEST(a_mistake_is_named)
{
    start_text(mistakes[_i][0]);
    submit_many(1);
    assert_contains(error_of("1"), mistakes[_i][1]);
}
END_TEST

START_TEST(update_can_collect_and_sort_jobs)
{
    start_text("local place, held return { update = function(p, ctx)"
               "  local all = {} place, held = {}, 0"
               "  for job in ctx.jobs() do all[#all + 1] = job end"
               "  for job in ctx.jobs('held') do held = held + 1 end"
               "  table.sort(all, function(a, b) return a.wait > b.wait end)"
               "  for i, job in ipairs(all) do place[job.id] = i end "
               "end, score = function(job) return 100 * held + (place[job.id] or 0) end }");
    submit_many(4);
    mr_job twice = job_waiting("twice", 0);
    twice.partitions = "a,b";
    submit(twice);
    assert_ok(mr_hold(host.engine, "3", NOW, &host.err), &host.err);
    ck_assert_int_eq(points_of("4"), 101);
    ck_assert_int_eq(points_of("1"), 103);
    ck_assert_int_eq(points_of("twice"), 104);
}
END_TEST

START_TEST(hooks_run_in_order)
{
    start_text("return { params = { n = 3 }, init = function(p) print('init', p.n) end,"
               "update = function(p, ctx) print('update', ctx.now - 1700000000) end,"
               "fini = function() print('fini') end, score = function(job) print(job.id) end }");
    submit_many(2);
    mr_pass(host.engine, NOW);
    mr_pass(host.engine, NOW + 5);
    mr_engine_free(host.engine);
    host.engine = NULL;
    ck_assert_str_eq(mr_buffer_text(&host.log), "test: init 3\ntest: update 0\ntest: 1\ntest: 2\n"
                                                "test: update 5\ntest: 1\ntest: 2\ntest: fini\n");
}
END_TEST

START_TEST(a_forecast_moves_the_clock_and_not_the_state)
{
    host.options.interpret = _i;
    start_text("local updates = 0 return { update = function() updates = updates + 1 end,"
               "score = function(job, p, ctx) return updates + job.wait + ctx.now % 1000 end }");
    submit_many(1);
    ck_assert_int_eq(points_of("1"), 1 + 1);
    const mr_explanation *later = mr_forecast(host.engine, "1", NULL, NOW + 100, &host.err);
    ck_assert_int_eq(later->site_parts[0]->points, 1 + 101 + 100);
    ck_assert_int_eq(points_of("1"), 2 + 1);
}
END_TEST

static const char *const definitions[][2] = {
    {"function score() end", "test.lua: it returns nil: expected it to end with return {"},
    {"return {}", "the policy has no score"},
    {"return { score = 5 }", "score is a number: expected a function"},
    {"return { scroe = type }", "did you mean 'score'?"},
    {"return { score = type, updat = type }", "did you mean 'update'?"},
    {"return { needs = { machin = true }, score = function(job) return job.partition_idle_gpus end "
     "}",
     "test.lua: needs has no field 'machin': did you mean 'machine'?"},
    {"return { needs = 7, score = function(job, p, ctx) return ctx.running_gpus end }",
     "needs must be a table"},
    {"return { score = type, peers = 'user' }", "peers is a string: expected a table"},
    {"return { score = type, peers = { 'usr' } }", "did you mean 'user'?"},
    {"return { score = type, peers = { 'cpus' } }", "peers cannot be found by 'cpus'"},
    {"return { score = type, examples = { want = 1 } }", "examples must be a list"},
    {"return {\nscore = function( }", "test.lua:2:"},
    {"return { score = type,\ninit = function() error('no') end }", "test.lua:2: no"},
};

START_TEST(a_bad_definition_is_rejected)
{
    assert_contains(rejection_of(definitions[_i][0]), definitions[_i][1]);
}
END_TEST

#define TWO_LINES(end) "return { score = function(job)" end "return 1 // job.gpus end }"

static const char *const saved_forms[] = {
    "-- Plain.\n" TWO_LINES("\n"),
    "\xEF\xBB\xBF-- With a mark.\r\n" TWO_LINES("\r\n") "\r\n",
    "#!/usr/bin/env lua\n" TWO_LINES("\n"),
    "\xEF\xBB\xBF#!/usr/bin/lua5.4\r\n" TWO_LINES("\r\n"),
    "-- Caf\xE9, in Latin-1.\n" TWO_LINES("\n"),
};

START_TEST(a_file_reads_alike_however_it_was_saved)
{
    write_file("mine.lua", saved_forms[_i]);
    start(mr_policy_open("mine.lua", &host.options, &host.err));
    submit_many(1);
    assert_contains(error_of("1"), "mine.lua:3: attempt to ");
}
END_TEST

START_TEST(a_formula_is_one_expression)
{
    ck_assert_ptr_null(mr_policy_open_formula("1 end, init = function()", NULL, &host.err));
    ck_assert_ptr_null(mr_policy_open_formula(" ", NULL, &host.err));
    assert_contains(host.err.text, "the formula is empty");
    host.options.params = PARAMS(SCALAR("k", "3"));
    start(mr_policy_open_formula("job.wait * p.k -- a comment", &host.options, &host.err));
    submit_many(2);
    ck_assert_int_eq(points_of("2"), 6);
}
END_TEST

void add_tests(TCase *tests)
{
    use_host_fixture(tests);
    tcase_add_loop_test(tests, fields_are_as_the_manual_says, 0, 2 * MR_COUNT(truths));
    add_table_test(tests, a_mistake_is_named, mistakes);
    tcase_add_test(tests, update_can_collect_and_sort_jobs);
    tcase_add_test(tests, hooks_run_in_order);
    tcase_add_loop_test(tests, a_forecast_moves_the_clock_and_not_the_state, 0, 2);
    add_table_test(tests, a_bad_definition_is_rejected, definitions);
    add_table_test(tests, a_file_reads_alike_however_it_was_saved, saved_forms);
    tcase_add_test(tests, a_formula_is_one_expression);
}
