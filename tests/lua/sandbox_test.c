/* What a policy cannot reach, and that it cannot run or grow for ever. */
#include "tests/lua/host_fixture.h"

#include "lua/sandbox/termination_check.h"
#include "tests/lua/cpu_clock.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *const absent[] = {
    "os",           "io",           "debug",     "package",   "load",
    "loadfile",     "dofile",       "pcall",     "xpcall",    "coroutine",
    "setmetatable", "getmetatable", "warn",      "_G.os",     "collectgarbage",
    "math.random",  "string.dump",  "('').dump", "_ENV.load", "math.randomseed",
};

START_TEST(dangerous_names_are_absent)
{
    char formula[64];
    snprintf(formula, sizeof formula, "%s == nil and 1 or 0", absent[_i]);
    start(mr_policy_open_formula(formula, &host.options, &host.err));
    submit_many(1);
    ck_assert_int_eq(points_of("1"), 1);
}
END_TEST

#define HUGE_LENGTH "local t = {} for i = 40, 0, -1 do t[1 << i] = 1 end "

static const struct {
    const char *source;
    const char *error;
} failures[] = {
    {SCORE("\nwhile true do end"), "test.lua:2: over the budget of 1000000 instructions"},
    {SCORE("::again:: goto again"), "over the budget"},
    {SCORE("for i = 1, math.huge do end"), "over the budget"},
    {SCORE("for _ in math.abs, 1 do end"), "over the budget"},
    {SCORE("local t = {1} for i in ipairs(t) do t[i + 1] = 1 end"), "over the budget"},
    {"local function f() return f() end " SCORE("return f()"), "over the budget"},
    {"local function f(g) return g(g) end " SCORE("return f(f)"), "over the budget"},
    {SCORE("local s = '' while true do s = s .. 'x' end"), "over the budget"},
    {SCORE("return ('a'):rep(40):find(('a*'):rep(20) .. 'b')"), "would take too long"},
    {SCORE("return ('a'):rep(40):gsub(('a?'):rep(40) .. 'b', '')"), "would take too long"},
    {SCORE("return string.rep('', 1e15)"), "would take too long"},
    {SCORE("return table.move({}, 1, 1e15, 2)"), "would take too long"},
    {SCORE(HUGE_LENGTH "table.insert(t, 1, 0)"), "would take too long"},
    {SCORE(HUGE_LENGTH "table.remove(t, 1)"), "would take too long"},
    {SCORE(HUGE_LENGTH "table.sort(t, rawequal)"), "would take too long"},
    {SCORE("return table.unpack({}, 1, 1e15)"), "would take too long"},
    {SCORE("local t, s = {}, ('x'):rep(1000):rep(1000) for i = 1, 9000 do t[i] = s end "
           "table.sort(t)"),
     "would take too long"},
    {SCORE("return #('x'):rep(1000):rep(1e6)"), "test.lua:1: out of memory: a policy may hold 256"},
    {SCORE("return os.time()"), "policies have no os; the time is in ctx"},
    {SCORE("\nerror({})"), "test.lua:2: error() was given a table"},
    {SCORE("\n\nerror('bare', 0)"), "test.lua:3: bare"},
    {SCORE("error('a\\27[2Jb')"), "a\xEF\xBF\xBD[2Jb"},
    {SCORE("return ('x'):find({})"), "bad argument #1 to 'find'"},
    {SCORE("return '5'"), "test.lua:1: score returned a string: expected a number"},
    {SCORE("return true"), "score returned a boolean"},
    {SCORE("return job.gpus / job.gpus"), "test.lua:1: score returned NaN"},
    {SCORE("return 1 // job.gpus"), "test.lua:1: attempt to "},
};

START_TEST(a_failure_says_where_and_why)
{
    start_text(failures[_i].source);
    submit_many(1);
    assert_contains(error_of("1"), failures[_i].error);
}
END_TEST

START_TEST(loading_and_hooks_are_metered)
{
    host.options.limits.pass_instructions = 100000;
    assert_contains(rejection_of("while true do end"), "test.lua:1: over the budget of 100000");
    assert_contains(
        rejection_of("return { init = function() repeat until false end, score = type }"),
        "over the budget");
    start_text(
        "return { update = function(p, ctx) while true do for _ in ctx.jobs() do end end end,"
        "fini = function() while true do end end, score = function() end }");
    submit_many(100);
    assert_contains(error_of("1"), "budget");
    mr_engine_free(host.engine);
    host.engine = NULL;
    assert_contains(mr_buffer_text(&host.log), "test: fini failed: test.lua:1: over the budget");
}
END_TEST

START_TEST(runaway_jobs_end_the_pass_early)
{
    host.options.limits =
        (mr_policy_limits){.job_instructions = 20000, .pass_instructions = 200000};
    start_text("local calls, last = 0, 0 return {"
               "update = function() last, calls = calls, 0 print(last) end,"
               "score = function() calls = calls + 1 while true do end end }");
    submit_many(5000);
    mr_pass(host.engine, NOW);
    ck_assert_uint_eq(mr_get_factor_status(host.engine, 0)->errors, 5000);
    host.log.length = 0;
    mr_pass(host.engine, NOW);
    long calls = strtol(mr_buffer_text(&host.log) + strlen("test: "), NULL, 10);
    ck_assert_int_ge(calls, 1);
    ck_assert_int_le(calls, 11);
}
END_TEST

#define LONG_STRINGS "local a = ('x'):rep(1000):rep(30000) local b = a:sub(2) .. 'x' "

/* Each takes few instructions, and would succeed for every job if it were given the time. */
static const char *const slow[] = {
    LONG_STRINGS SCORE("n = not n return a == b and 1"),
    LONG_STRINGS SCORE("for _ = 1, 2000 do n = a == b end"),
    LONG_STRINGS SCORE("return #(a .. job.id)"),
    LONG_STRINGS SCORE("return utf8.len(a, tonumber(job.id))"),
    LONG_STRINGS "return { update = function(p, ctx) for _ in ctx.jobs() do n = a == b end end,"
                 "score = function() end }",
    /* Without the state in `n`, a fast machine would compile this one to a constant. */
    "local s = ('a'):rep(150) " SCORE(
        "n = not n for _ = 1, 1000 do s:find('a*b') end return n and 1"),
    SCORE("for _ = 1, 1000 do n = n or '' n = ('%99.99f'):format(1e308) .. #n end"),
    SCORE("local s = job.id for _ = 1, 18 do s = s .. s end return #s"),
    SCORE("return #job.id:rep(1e5)"),
};

START_TEST(slow_jobs_end_the_pass_early)
{
    start_text(slow[_i]);
    submit_many(20000);
    is_cpu_clock_running = true;
    assert_contains(error_of("20000"), "the pass has spent its budget");
    is_cpu_clock_running = false;
}
END_TEST

START_TEST(a_policy_that_is_always_rejected_ends_the_pass_early)
{
    host.options.limits.pass_instructions = 20000;
    start_text("local calls = 0 return { update = function() print(calls) calls = 0 end,"
               "score = function(job) calls = calls + 1 return job.id:rep(1e9) end }");
    submit_many(5000);
    mr_pass(host.engine, NOW);
    host.log.length = 0;
    mr_pass(host.engine, NOW);
    ck_assert_int_le(strtol(mr_buffer_text(&host.log) + strlen("test: "), NULL, 10), 100);
}
END_TEST

START_TEST(what_only_a_kernel_would_work_out_fails_no_job)
{
    host.options.limits.pass_instructions = 2000000;
    start_text(SCORE("return job.gpus > 0 and #job.id:rep(1e5) or 7"));
    submit_many(5000);
    ck_assert_int_eq(points_of("5000"), 7);
    ck_assert(mr_policy_describe(host.policy)->native);
}
END_TEST

/* The same amount of garbage is not a leak. */
START_TEST(a_leak_ends_the_pass_before_memory_is_full)
{
    host.options.limits.pass_instructions = UINT64_C(1) << 40;
    start_text(_i ? "local kept = {} " SCORE("kept[job.id] = ('x'):rep(100):rep(500)")
                  : SCORE("kept = ('x'):rep(100):rep(500)"));
    submit_many(3000);
    mr_pass(host.engine, NOW);
    ck_assert((mr_get_factor_status(host.engine, 0)->errors > 0) == _i);
    if (_i)
        assert_contains(part_of("3000")->error, "score is running out of memory: it has kept");
}
END_TEST

START_TEST(ordinary_jobs_do_not_draw_on_the_pass)
{
    host.options.interpret = true;
    host.options.limits.pass_instructions = 20000;
    start_text("local n return { update = function(p, ctx) n = 0 for _ in ctx.jobs() do n = n + 1 "
               "end end, score = function() for _ = 1, 100 do end return n end }");
    submit_many(20000);
    ck_assert_int_eq(points_of("20000"), 20000);
    ck_assert_uint_eq(mr_get_factor_status(host.engine, 0)->errors, 0);
}
END_TEST

START_TEST(a_round_can_have_a_time_limit)
{
    host.options.limits.round_seconds = 1e-9;
    host.options.interpret = true;
    start_text(SCORE("return 1"));
    submit_many(1000);
    assert_contains(error_of("1000"), "ran past its time limit");
}
END_TEST

START_TEST(a_policy_recovers_from_the_memory_limit)
{
    host.options.limits.memory = 1 << 20;
    start_text(SCORE("return #('x'):rep(1000):rep(job.wait)"));
    submit(job_waiting("large", 2000));
    submit(job_waiting("small", 2));
    assert_contains(error_of("large"), "out of memory: a policy may hold 1 MiB");
    ck_assert_int_eq(points_of("small"), 2000);
}
END_TEST

/* Each step of loading, compiling and scoring is the one that runs out, for some limit. */
START_TEST(any_memory_limit_is_survived)
{
    size_t passed = 0, rejected = 0;
    write_file("bonus.csv", "account,bonus\nphysics,5\n");
    host.options.params = PARAMS(SCALAR("file", "bonus.csv"));
    for (size_t limit = 1000; limit < 60000; limit += 97) {
        host.options.limits.memory = limit;
        mr_policy *policy = mr_policy_open("bonus_table", &host.options, &host.err);
        if (policy && mr_policy_run_examples(policy, &host.err) == 0) {
            passed++;
        } else {
            rejected++;
            assert_contains(host.err.text, "memory");
        }
        mr_policy_free(policy);
    }
    ck_assert(passed && rejected);
}
END_TEST

START_TEST(a_hostile_name_costs_only_its_own_job)
{
    char name[1025] = {0};
    memset(name, '_', sizeof name - 1);
    start_text(SCORE("return tonumber(job.name:match('(.-)_(.-)_(.-)_x(%d+)$') and 7)or 0"));
    for (int i = 0; i < 100; i++) {
        name[i] = 'a';
        mr_job hostile = job_waiting(name + sizeof name - 2 - i, 0);
        hostile.name = name;
        submit(hostile);
    }
    mr_job honest = job_waiting("honest", 0);
    honest.name = "a_rather_long_name_with_a_great_many_parts_as_some_workflow_managers_make_x7";
    submit(honest);
    assert_contains(error_of("_"), "would take too long");
    ck_assert_int_eq(points_of("honest"), 7);
}
END_TEST

static const struct {
    const char *source;
    bool is_bounded;
} proofs[] = {
    {SCORE("return math.min(job.wait, 5) + #job.name:lower()"), true},
    {"local n, seen = 0, {} " SCORE("n = n + 1 seen[job.user] = n return n"), true},
    {"local function f(x) return x < 1 and 1 or x end " SCORE("return f(f(job.wait))"), true},
    {"function f(x) return x end " SCORE("local a = 1 return f(a < job.wait and a + 1)"), true},
    {SCORE("for i = 1, job.wait do end"), false},
    {SCORE("while job.wait < 0 do end"), false},
    {SCORE("return (function() end)()"), false},
    {SCORE("return require(job.name)"), false},
    {SCORE("return _G[job.name]"), false},
    {"local function f() return f() end " SCORE("return f()"), false},
    {"local function f(g) return g(g) end " SCORE("return f(f)"), false},
    {"local function f() end " SCORE("local g = f g()"), false},
    {"local function f() end " SCORE("math.abs = f"), false},
    {"local t = { { function() end } } " SCORE("return t[1][1]()"), false},
    {"local t = { [function() end] = 1 } " SCORE("return next(t)()"), false},
    {"function string.spin() end " SCORE("return job.name:spin()"), false},
    {"return { init = function(p) p.f = function() end end, score = function(_, p) p.f() end }",
     false},
};

START_TEST(only_a_score_that_must_end_goes_uncounted)
{
    start_text(proofs[_i].source);
    ck_assert_int_eq(mr_is_bounded(host.policy), proofs[_i].is_bounded);
}
END_TEST

START_TEST(the_proof_is_made_again_after_an_update)
{
    start_text(
        "local f = math.abs return { update = function(p, ctx) if ctx.now > 1700000000 then "
        "f = function() while true do end end end end, score = function() return f(1) end }");
    submit_many(1);
    ck_assert_int_eq(points_of("1"), 1);
    mr_pass(host.engine, NOW + 1);
    assert_contains(part_of("1")->error, "over the budget");
}
END_TEST

START_TEST(print_is_logged_safely_and_sparingly)
{
    start_text(SCORE("print(job.id, nil, 'a\\nb')"));
    submit_many(1000);
    mr_pass(host.engine, NOW);
    const char *log = mr_buffer_text(&host.log);
    assert_contains(log, "test: 1 nil a\xEF\xBF\xBD"
                         "b\n");
    assert_contains(log, "test: 50 nil");
    ck_assert_ptr_null(strstr(log, "test: 51 nil"));
    assert_contains(log, "prints too much");
}
END_TEST

START_TEST(require_loads_each_module_once_from_the_directory)
{
    char directory[64];
    snprintf(directory, sizeof directory, "%s/lib", host.directory);
    ck_assert_int_eq(mkdir(directory, 0700), 0);
    write_file("lib/util.lua", "\xEF\xBB\xBFloads = (loads or 0) + 1\r\nreturn { five = 5 }\r\n");
    write_file("mine.lua",
               "local util = require 'lib.util' assert(util == require 'lib.util')" SCORE(
                   "return util.five + loads"));
    start(mr_policy_open("mine.lua", &host.options, &host.err));
    submit_many(1);
    ck_assert_int_eq(points_of("1"), 6);
}
END_TEST

static const char *const bad_modules[][2] = {
    {"require '../mine'", "expected a name such as"},
    {"require '/mine'", "expected a name such as"},
    {"require 'os'", "cannot require 'os'"},
    {"require 'mine'", "requires itself"},
    {"require 'binary'", "binary.lua:1: this is compiled Lua"},
    {"require 'broken'", "broken.lua:2:"},
};

START_TEST(require_reaches_nothing_else)
{
    write_file("binary.lua", "\033LuaT");
    write_file("broken.lua", "\nreturn +");
    write_file("mine.lua", bad_modules[_i][0]);
    ck_assert_ptr_null(mr_policy_open("mine.lua", &host.options, &host.err));
    assert_contains(host.err.text, bad_modules[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    use_host_fixture(tests);
    add_table_test(tests, dangerous_names_are_absent, absent);
    add_table_test(tests, a_failure_says_where_and_why, failures);
    tcase_add_test(tests, loading_and_hooks_are_metered);
    tcase_add_test(tests, runaway_jobs_end_the_pass_early);
    add_table_test(tests, slow_jobs_end_the_pass_early, slow);
    tcase_add_test(tests, a_policy_that_is_always_rejected_ends_the_pass_early);
    tcase_add_test(tests, what_only_a_kernel_would_work_out_fails_no_job);
    tcase_add_loop_test(tests, a_leak_ends_the_pass_before_memory_is_full, 0, 2);
    tcase_add_test(tests, ordinary_jobs_do_not_draw_on_the_pass);
    tcase_add_test(tests, a_round_can_have_a_time_limit);
    tcase_add_test(tests, a_policy_recovers_from_the_memory_limit);
    tcase_add_test(tests, any_memory_limit_is_survived);
    tcase_add_test(tests, a_hostile_name_costs_only_its_own_job);
    add_table_test(tests, only_a_score_that_must_end_goes_uncounted, proofs);
    tcase_add_test(tests, the_proof_is_made_again_after_an_update);
    tcase_add_test(tests, print_is_logged_safely_and_sparingly);
    tcase_add_test(tests, require_loads_each_module_once_from_the_directory);
    add_table_test(tests, require_reaches_nothing_else, bad_modules);
}
