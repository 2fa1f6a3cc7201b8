/* What the compiler accepts and rejects, and how it follows changes. */
#include "lua/policy_internal.h"
#include "tests/lua/odd_queue.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

#include <stdio.h>

enum { JOBS = 100 };

static odd_queue *queue;
static mr_policy *policy;
static mr_scorer scorer;

/* `before` is on line 1, `update` on line 2, and `score` from line 3. */
static void open_policy(const char *before, const char *update, const char *score)
{
    char text[8000];
    snprintf(text, sizeof text,
             "%s\nreturn {update = function(p, ctx) %s end,\nscore = function(job, p, ctx) %s end}",
             before, update, score);
    mr_error err;
    policy =
        mr_policy_open_text("test.lua", text, &(mr_policy_options){.prefer_kernel = true}, &err);
    ck_assert_msg(policy, "%s", err.text);
    scorer = mr_policy_scorer(policy);
    queue = odd_queue_new(JOBS, 1, 0);
}

static void close_policy(void)
{
    mr_policy_free(policy);
    odd_queue_free(queue);
}

/* Runs a pass, which must be native and right. Returns how many rows the kernel decided. */
static size_t run_natively(void)
{
    agreement result = {0};
    ck_assert_msg(compare_with_interpreter(&scorer, queue, &result), "%s", policy->info.reason);
    ck_assert_msg(!*result.difference, "%s", result.difference);
    return result.decided;
}

static void count_line(void *count, const char *line)
{
    (void)line;
    ++*(size_t *)count;
}

static size_t listing_length(void)
{
    size_t count = 0;
    mr_policy_list_kernel(policy, count_line, &count);
    return count;
}

/* Each is a way in which Lua's numbers are not plain doubles. */
static const char *const exact[] = {
    "return 1 / (job.gpus * -1)",
    "return 1 / (job.gpus * -1.0)",
    "return 1 / -job.gpus",
    "return 1 / math.ceil(-job.fairshare / 2)",
    "return 1 / math.fmod(-job.nodes, 1)",
    "return job.nice // 7 + job.nice % 7 + job.nodes % -3",
    "return job.nice % math.huge",
    "return #tostring(math.min(job.nodes, 16.0))",
    "return #tostring(math.max(job.time_limit, 3600))",
    "return math.max(job.nodes, 0 / 0)",
    "return not (job.nodes < 0 / 0) and 1 or 2",
    "return math.floor(job.time_limit) // 60 == math.huge and 5 or 1",
    "return math.min(math.maxinteger, job.cpus)",
    "return job.nodes + (math.maxinteger + 1) / 2^62",
    "return (job.nice >> 40) + (job.nice & 255) + ~job.gpus",
    "return job.nodes + '10' + (job.extra.level == '3' and job.extra.level * 2 or 0)",
    "return ({[2] = 7})[job.nodes / 2]",
    "return job.gpus > 0 and job.gpus",
    "return math.log(job.cpus, job.nodes + 1)",
};

START_TEST(numbers_behave_as_in_lua)
{
    open_policy("", "", exact[_i]);
    ck_assert_uint_eq(run_natively(), JOBS);
    close_policy();
}
END_TEST

/* Each is beyond the kernel just for the jobs that have GPUs. */
static const char *const bailing[] = {
    "return job.gpus * job.submit * job.submit % 1000",
    "return job.nodes // (job.gpus > 0 and 0 or 1)",
    "if job.gpus > 0 then error('no') end return 1",
    "assert(job.gpus == 0) return 1",
    "return job.gpus > 0 and job.extra.absent + 1",
    "return job.gpus > 0 and job.wiat",
    "return job.gpus > 0 and 'text'",
    "return job.gpus > 0 and 0 / 0",
    "return (job.gpus > 0 and 0.5 or 1) | 0",
    "local n = 0 for _ = 1, job.gpus * 100 do n = n + 1 end return n",
    "if job.gpus > 0 then print(job.id) end return 1",
    "local _ = ('%d'):format(job.gpus > 0 and 0.5 or 1) return 1",
    "local t = {} t[job.user] = 1 for _ in pairs(t) do if job.gpus > 0 then t.new = 1 end end",
    "return #{1, job.gpus == 0 or nil, 3}",
};

START_TEST(only_rows_that_bail_out_are_interpreted)
{
    open_policy("", "", bailing[_i]);
    size_t without_gpus = 0;
    for (uint32_t slot = 0; slot < JOBS; slot++)
        without_gpus += queue->jobs.numbers[MR_NUMBER_GPUS][slot] == 0;
    ck_assert_uint_eq(run_natively(), without_gpus);
    close_policy();
}
END_TEST

static const struct {
    const char *before;
    const char *score;
    int line;
    const char *reason;
} rejected[] = {
    {"local n = 0", "\nn = n + 1\nreturn n", 4, "sets 'n', which outlives"},
    {"", "\n\nif job.gpus > 0 then total = job.nodes end\nreturn total", 5,
     "sets 'total', which outlives"},
    {"local t = {}", "if job.gpus > 99 then t[job.user] = 1 end", 3, "changes a table"},
    {"local t = {}", "table.insert(t, 1)", 3, "changes a table"},
    {"local t = {a = {}}", "t[job.user].n = 1", 3, "sets 'n'"},
    {"local function log(x) print(x) end", "\nlog(job.id)", 1, "calls print"},
    {"local n = 0", "return #job.name:gsub('.', function() n = n + 1 end)", 3, "a function"},
    {"local n = 0 local f = {high = function() n = n + 1 end}", "f[job.qos]()", 1, "sets 'n'"},
    {"", "while true do end", 3, "too long"},
    {"local function f() return 1 + f() end", "return f()", 1, "nest more than"},
    {"", "return job[job.name]", 3, "which field"},
    {"", "if job.gpus > 0 then print(1) else\nprint(2) end", 4, "calls print"},
    {"", "return #(job.cpus .. job.gpus .. job.nodes .. job.wait)", 3, "too many of the job's"},
    {"local s = ('x'):rep(20000)", "return #(s .. s)", 3, "a string of more than 16 KiB"},
    {"", "error('always')", 3, "fails for every job"},
};

START_TEST(rejection_gives_line_and_reason)
{
    open_policy(rejected[_i].before, "", rejected[_i].score);
    ck_assert(!compare_with_interpreter(&scorer, queue, &(agreement){0}));
    assert_contains(policy->info.reason, rejected[_i].reason);
    ck_assert_int_eq(policy->info.line, rejected[_i].line);
    close_policy();
}
END_TEST

START_TEST(score_that_might_overrun_its_budget_is_interpreted)
{
    const char *text = "return {score = function(job) local n = 0 "
                       "if job.gpus > 0 then for i = 1, 500 do n = n + i end end return n end}";
    mr_policy_options options = {.limits.job_instructions = _i ? 1000 : 2000};
    policy = mr_policy_open_text("test.lua", text, &options, NULL);
    scorer = mr_policy_scorer(policy);
    queue = odd_queue_new(JOBS, 1, 0);
    ck_assert(compare_with_interpreter(&scorer, queue, &(agreement){0}) == !_i);
    close_policy();
}
END_TEST

START_TEST(independent_branches_cost_a_few_steps_each)
{
    enum { BRANCHES = 60 };
    char score[BRANCHES * 80] = "local n = 0.5 ", *end = score + strlen(score);
    for (int i = 0; i < BRANCHES; i++)
        end +=
            sprintf(end, "if job.%s > %d then n = n + %d end ", i % 2 ? "cpus" : "wait", 50 * i, i);
    sprintf(end, "return n");
    open_policy("", "", score);
    ck_assert_uint_eq(run_natively(), JOBS);
    ck_assert_uint_le(listing_length(), 3 * BRANCHES + 10);
    close_policy();
}
END_TEST

START_TEST(identities_and_needless_guards_are_dropped)
{
    open_policy("local base, cap, min = 0, math.huge, math.min", "",
                "return min(base + 1 * job.wait / math.max(job.time_limit, 600, 1), cap)");
    run_natively();
    ck_assert_uint_eq(listing_length(), 6);
    close_policy();
}
END_TEST

static void collect_line(void *out, const char *line)
{
    mr_put_format(out, "%s\n", line);
}

START_TEST(listing_names_each_result_and_input)
{
    open_policy("local boost = { a = 2 }", "", "return job.wait / ctx.now + (boost[job.qos] or 1)");
    run_natively();
    mr_buffer out = {0};
    mr_policy_list_kernel(policy, collect_line, &out);
    ck_assert_str_eq(mr_buffer_text(&out), "for each job:\n"
                                           "  entry1 = lookup by job.qos\n"
                                           "  v1 = entry1[1]\n"
                                           "  v2 = job.wait\n"
                                           "  v3 = divide(v2, ctx.now)\n"
                                           "  v4 = add(v3, v1)\n"
                                           "  v5 = entry1[2]\n"
                                           "  v6 = select(v5, undecided, v4)\n"
                                           "  score = v6\n");
    mr_buffer_clear(&out);
    close_policy();
}
END_TEST

START_TEST(a_message_that_is_not_logged_costs_nothing)
{
    open_policy("local function log(text) if verbose then print(text) end end", "",
                "log(('%s: %d of %.1f'):format(job.id, job.wait, job.time_limit) .. job.cpus .. "
                "tostring(job.gpus)) return job.nodes");
    ck_assert_uint_eq(run_natively(), JOBS);
    ck_assert_uint_eq(listing_length(), 3);
    close_policy();
}
END_TEST

static const struct {
    const char *before;
    const char *update;
    const char *score;
    bool settles; /* Whether it stops being compiled again. */
} changing[] = {
    {"local k = 0", "k = k + 1.5", "return job.nodes * k", true},
    {"k = 0", "k = k == 0 and 0.0 or 0", "return job.nodes * k", true},
    {"local t, n = {}, 0", "n = n + 1 t.alice = n", "return t[job.user]", true},
    {"local t, n = {}, 0", "n = n + 1 t = {bob = {n}}", "return (t[job.user] or {0})[1]", true},
    {"local t = {0, 0}", "t[2] = t[2] + 1", "return t[job.nodes]", true},
    {"local on", "on = not on", "if on then return job.cpus end return job.gpus", true},
    {"local s = ''", "s = s .. '.'", "return job.user:find(s)", true},
    {"local t = {}", "t[#t + 1] = 3 * #t", "return #t + t[#t] * job.nodes", false},
    {"local t = {a = 1}", "t.a = -t.a", "for _, x in pairs(t) do return x * job.cpus end", false},
    {"local f", "f = f == math.abs and math.sqrt or math.abs", "return f(job.nodes)", false},
    {"local k = 0", "k = k + 1", "local n = 0 for i = 1, 9, k do n = n + i end return n", false},
};

START_TEST(kernel_follows_what_update_changes)
{
    open_policy(changing[_i].before, changing[_i].update, changing[_i].score);
    for (int pass = 0; pass < 5; pass++)
        ck_assert_uint_eq(run_natively(), JOBS);
    mr_policy_call(policy->sandbox.lua, policy, MR_UPDATE);
    ck_assert(mr_compiled_is_current(policy->native.compiled) == changing[_i].settles);
    close_policy();
}
END_TEST

START_TEST(lookups_survive_the_renumbering_of_symbols)
{
    open_policy("", "", "return #job.user + 10 * #(job.user .. job.qos)");
    ck_assert_uint_eq(run_natively(), JOBS);
    mr_text_column *users = &queue->jobs.texts[MR_TEXT_USER];
    for (uint32_t i = 0; i < 3 * JOBS; i++) {
        char name[20];
        snprintf(name, sizeof name, "someone-%u", i);
        users->symbols[i % JOBS] = mr_symbols_add(&users->table, name);
    }
    ck_assert_uint_eq(run_natively(), JOBS);
    uint32_t epoch = users->epoch;
    mr_jobs_collect_garbage(&queue->jobs, MR_TEXT_USER);
    ck_assert_uint_ne(users->epoch, epoch);
    ck_assert_uint_eq(run_natively(), JOBS);
    close_policy();
}
END_TEST

/* Lua's memory runs out at each point in turn, first while compiling and then while looking up. */
START_TEST(lack_of_memory_never_gives_wrong_points)
{
    size_t rejections = 0, partial = 0, whole = 0;
    for (size_t spare = 0; whole < 3; spare += 61) {
        open_policy("local t = {high = {1, 2}}", "",
                    "local n = #job.comment:rep(400) for _, x in ipairs(t[job.qos] or {}) do n = n "
                    "+ x end return n");
        const mr_scale scale = {1, 0, 1e6};
        int32_t points[JOBS];
        size_t limit = policy->sandbox.limits.memory, decided = 0;
        lua_gc(policy->sandbox.lua, LUA_GCCOLLECT);
        policy->sandbox.limits.memory = policy->sandbox.memory + spare;
        bool is_native = scorer.ops->update(policy, &queue->jobs, &queue->view, NULL) == 0 &&
                         policy->info.native;
        if (is_native)
            scorer.ops->score_batch(policy, &queue->view, &(mr_batch){.count = JOBS}, &scale,
                                    points);
        policy->sandbox.limits.memory = limit;
        scorer.ops->begin_round(policy);
        for (uint32_t slot = 0; is_native && slot < JOBS; slot++) {
            double score;
            if (points[slot] == MR_UNDECIDED)
                continue;
            decided++;
            ck_assert(scorer.ops->score_one(policy, &queue->view, slot, &score, NULL) == 0 &&
                      points[slot] == score);
        }
        ++*(!is_native ? &rejections : decided < JOBS ? &partial : &whole);
        close_policy();
    }
    ck_assert(rejections > 0 && partial > 0);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, numbers_behave_as_in_lua, exact);
    add_table_test(tests, only_rows_that_bail_out_are_interpreted, bailing);
    add_table_test(tests, rejection_gives_line_and_reason, rejected);
    tcase_add_loop_test(tests, score_that_might_overrun_its_budget_is_interpreted, 0, 2);
    tcase_add_test(tests, independent_branches_cost_a_few_steps_each);
    tcase_add_test(tests, identities_and_needless_guards_are_dropped);
    tcase_add_test(tests, listing_names_each_result_and_input);
    tcase_add_test(tests, a_message_that_is_not_logged_costs_nothing);
    add_table_test(tests, kernel_follows_what_update_changes, changing);
    tcase_add_test(tests, lookups_survive_the_renumbering_of_symbols);
    tcase_add_test(tests, lack_of_memory_never_gives_wrong_points);
}
