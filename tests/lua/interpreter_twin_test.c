/* A native policy against a second copy that is interpreted, pass after pass. This covers what a
 * comparison within one Lua state cannot: what `score` leaves in the state, and the choice between
 * the kernel and the interpreter. MOONRANK_RANDOM_POLICIES sets how many random policies. */
#include "lua/policy_internal.h"
#include "tests/lua/odd_queue.h"
#include "tests/lua/random_policy.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

enum { JOBS = 120, PASSES = 4, DEFAULT_POLICIES = 600, FAILED = MR_UNDECIDED + 1 };

static const mr_scale scale = {10, -MR_SITE_MAX, MR_SITE_MAX};
static glob_t costly;

typedef struct {
    mr_policy *policy;
    size_t decided; /* Pending jobs that the interpreter was spared. */
    size_t interpreted;
    int32_t points[JOBS];
} subject;

static subject open_subject(const char *text, mr_policy_options options)
{
    mr_error err;
    subject s = {.policy = mr_policy_open_text("test.lua", text, &options, &err)};
    ck_assert_msg(s.policy, "%s", err.text);
    return s;
}

/* Scores as the engine does. */
static void score_batch(subject *s, const mr_view *view, const mr_batch *batch)
{
    const mr_scorer_ops *ops = mr_policy_scorer(s->policy).ops;
    int32_t *points = s->points + batch->first;
    bool has_undecided = ops->is_native(s->policy)
                             ? ops->score_batch(s->policy, view, batch, &scale, points)
                             : mr_leave_undecided(batch, points);
    for (uint32_t row = 0; row < batch->count; row++) {
        double score;
        if (!mr_is_pending(mr_jobs_state(view->jobs, batch->first + row))) {
            points[row] = 0;
        } else if (!has_undecided || points[row] != MR_UNDECIDED) {
            s->decided++;
        } else {
            bool has_failed = ops->score_one(s->policy, view, batch->first + row, &score, NULL) < 0;
            points[row] = has_failed ? FAILED : mr_points(&scale, score);
            s->interpreted++;
        }
    }
}

/* The seed cuts the queue into batches, and picks the jobs that are explained between them. */
static void run_pass(subject *s, odd_queue *queue, uint64_t seed)
{
    const mr_scorer_ops *ops = mr_policy_scorer(s->policy).ops;
    mr_error err;
    assert_ok(ops->update(s->policy, &queue->jobs, &queue->view, &err), &err);
    for (mr_batch batch = {0}; batch.first < JOBS; batch.first += batch.count) {
        uint32_t count = 1 + random_below(&seed, JOBS);
        batch.count = MR_MIN(count, JOBS - batch.first);
        score_batch(s, &queue->view, &batch);
        if (random_below(&seed, 4) == 0)
            ops->score_one(s->policy, &queue->view, random_below(&seed, JOBS), &(double){0}, NULL);
    }
}

static odd_queue *new_queue(uint64_t seed)
{
    odd_queue *queue = odd_queue_new(JOBS, seed, 0);
    for (uint32_t i = 0; i < JOBS / 8; i++)
        queue->jobs.texts[MR_TEXT_STATE].symbols[random_below(&seed, JOBS)] = MR_RUNNING;
    return queue;
}

/* Returns the subject, for the caller to free its policy. */
static subject compare_twins(const char *text, bool prefer_kernel, uint64_t seed, int passes)
{
    odd_queue *queue = new_queue(seed);
    subject native = open_subject(text, (mr_policy_options){.prefer_kernel = prefer_kernel});
    subject twin = open_subject(text, (mr_policy_options){.interpret = true});
    for (int pass = 0; pass < passes; pass++) {
        uint64_t pass_seed = random_next(&seed);
        queue->view.now += 31;
        run_pass(&native, queue, pass_seed);
        run_pass(&twin, queue, pass_seed);
        for (uint32_t slot = 0; slot < JOBS; slot++) {
            if (native.points[slot] == twin.points[slot])
                continue;
            fputs(text, stderr);
            ck_abort_msg("pass %d, slot %u: %d points, not %d", pass, slot, native.points[slot],
                         twin.points[slot]);
        }
    }
    mr_policy_free(twin.policy);
    odd_queue_free(queue);
    return native;
}

/* `update` puts into `seen` what it finds of the state, and every score depends on that. */
static const struct {
    const char *update;
    const char *score;
    const char *reason; /* NULL if it is native, and its kernel decides most jobs. */
} stateful[] = {
    {"seen = g or -1", "g = job.cpus return g", NULL},
    {"seen = (g or 0) + 1000 * (u or 0)",
     "if job.gpus > 6 then g = job.cpus else u = job.nodes end", NULL},
    {"seen = t.list and #t.list or 0", "t.list = {} for i = 1, job.restarts do t.list[i] = i end",
     NULL},
    {"seen = get() or 0", "set(job.cpus) return u + get()", NULL},
    {"", "t[1.0] = job.cpus return t[1]", NULL},
    {"", "t[1], t[2] = job.cpus + 0.5, job.nodes table.sort(t) return t[1]", NULL},
    {"seen = #t", "t[1], t[2] = job.user, job.qos return #table.concat(t)", NULL},
    {"", "t.high = job.cpus return t[job.qos]", NULL},
    {"seen = p.k or 0", "p.k = p.k or 3 return p.k * job.cpus", NULL},
    {"p.k = seen == 1 and 7 or p.k seen = seen + 1", "p.k = p.k or 3 return p.k", NULL},
    {"seen = p.k or 0", "if job.gpus > 99 then p.k = p.k or 3 return p.k end return job.cpus",
     NULL},
    {"", "p.k = p.k or 3 local n = 0 for _, x in pairs(p) do n = n + x end return n", NULL},
    {"", "if not u then u = true g = job.cpus end return g * job.nodes", NULL},
    {"", "if job.gpus > 0 then g = g or 1 else g = g or 2 end return g", NULL},
    {"", "if not g then print() g = true end return job.cpus", NULL},
    {"seen = u or 0", "if job.gpus > 7 then print() u = (u or 0) + 1 end return job.cpus", NULL},
    {"", "if job.gpus > 7 then print() for _ in pairs(job) do end end return job.cpus", NULL},
    {"",
     "t.a, t.b, t.c = job.cpus, job.gpus, 1 local n = 0 for k, x in pairs(t) do n = n + #k * x end "
     "return n",
     NULL},
    {"t[seen] = 2 seen = 1",
     "t.a, t.b = job.cpus, job.gpus local n = 0 for _, x in pairs(t) do n = n + x end return n",
     NULL},
    /* In these, the interpreter finds what earlier jobs have left. */
    {"",
     "if job.gpus < 8 then g = job.cpus return 1 end for i = 1, 9 * job.gpus do if i == 70 then "
     "return g end end",
     NULL},
    {"", "if job.gpus < 8 then t[1] = job.cpus end return t[1]", NULL},
    {"", "t.n = job.cpus if job.gpus == 8 then return (all[job.qos] or {}).n end", NULL},

    {"", "if job.gpus > 0 then g = job.cpus end return g", "sets 'g'"},
    {"", "local old = u set(job.cpus) return old", "sets 'u'"},
    {"", "g = (g or 0) + 1 return g", "sets 'g'"},
    {"", "g = not g return g and 1", "sets 'g'"},
    {"", "g = g or job.cpus return g", "sets 'g'"},
    {"", "local old = t[job.qos] t.high = job.cpus return old", "sets 'high'"},
    {"", "if job.gpus > 0 then t.high = job.cpus end return t[job.qos]", "sets 'high'"},
    {"", "t[#t + 1] = 1 return #t", "changes a table"},
    {"", "t[1], t[2] = 1, job.gpus > 0 or nil return #t", "changes a table"},
    {"", "if job.gpus > 0 then t.a = 1 end for _, x in pairs(t) do return x end", "sets 'a'"},
    {"", "t.a = 1 local n = 0 for _ in pairs(t) do n = n + 1 end t.b = 1 return n", "sets 'b'"},
    {"", "t.a = job.gpus > 0 or nil for _ in pairs(t) do return 1 end", "changes a table"},
    {"", "t[job.user] = 1 return t.bob", "changes a table"},
    {"", "if job.gpus > 7 then print() u = (u or 0) + 1 end return u", "sets 'u'"},
    {"", "g = 1 if job.gpus > 7 then print() for _ in pairs(job) do end end", "after print"},
};

START_TEST(what_score_sets_is_seen_as_in_the_interpreter)
{
    char text[1000];
    snprintf(text, sizeof text,
             "local seen, t, u = 0, {} local all = {high = t}\n"
             "local function get() return u end local function set(x) u = x end\n"
             "local function score(job, p) %s end\n"
             "return {update = function(p) %s end,\n"
             "score = function(job, p) return (score(job, p) or 0) + seen end}\n",
             stateful[_i].score, stateful[_i].update);
    subject s = compare_twins(text, true, _i, stateful[_i].reason ? 1 : 2 * PASSES);
    ck_assert_msg(s.policy->info.native == !stateful[_i].reason, "%s", s.policy->info.reason);
    if (stateful[_i].reason)
        assert_contains(s.policy->info.reason, stateful[_i].reason);
    else
        ck_assert_uint_gt(s.decided, s.interpreted);
    mr_policy_free(s.policy);
}
END_TEST

static uint64_t random_policy_count(void)
{
    const char *text = getenv("MOONRANK_RANDOM_POLICIES");
    return text ? strtoull(text, NULL, 10) : SEED_COUNT(DEFAULT_POLICIES);
}

START_TEST(random_policies_with_state_agree)
{
    uint64_t count = random_policy_count(), with_effects = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        char *text = random_stateful_policy(seed);
        subject s = compare_twins(text, seed % 3 != 0, seed, PASSES);
        with_effects += mr_policy_has_effects(s.policy) && s.decided > s.interpreted;
        mr_policy_free(s.policy);
        free(text);
    }
    printf("%zu policies, %zu mostly native with effects\n", (size_t)count, (size_t)with_effects);
    ck_assert_uint_ge(with_effects, count / 5);
}
END_TEST

static char *read_costly(size_t index)
{
    mr_error err;
    char *text = mr_read_file_with(NULL, costly.gl_pathv[index], 1 << 20, &err);
    ck_assert_msg(text, "%s", err.text);
    return text;
}

START_TEST(either_path_gives_the_same_points_and_the_choice_repeats)
{
    char *text = read_costly(_i);
    subject first = compare_twins(text, false, _i, 2 * PASSES);
    subject second = compare_twins(text, false, _i, 2 * PASSES);
    ck_assert_msg(first.policy->info.native, "%s", first.policy->info.reason);
    ck_assert_uint_eq(first.decided, second.decided);
    mr_policy_free(first.policy);
    mr_policy_free(second.policy);
    free(text);
}
END_TEST

static const struct {
    const char *update;
    const char *score;
    bool kernel_is_faster;
} choices[] = {
    {"", "return job.wait / job.cpus", true},
    {"", "return #job.user:upper():gsub('%d', '')", true},
    {"", "local x = 0 for i = 1, 90 do x = x + job.wait / i end return x", true},
    {"k = k + 1", "return job.wait * k", true},
    {"", "return #job.id", false},
    {"", "return #tostring(job.wait) + #tostring(job.submit)", false},
    {"",
     "local x = 0 if job.gpus > 7 then for i = 1, 20 do x = x + 2 ^ (job.wait / i) end end "
     "return x",
     false},
    {"t[1] = t[1] + 1",
     "local x = 0 for _, y in pairs(t) do x = y end "
     "for i = 1, job.gpus do x = x + i end return x",
     false},
};

START_TEST(the_path_with_less_work_gets_most_jobs)
{
    char text[1000];
    snprintf(
        text, sizeof text,
        "local k, t = 0, {1} return {update = function() %s end, score = function(job) %s end}",
        choices[_i].update, choices[_i].score);
    subject s = compare_twins(text, false, _i, 10 * PASSES);
    ck_assert_msg(s.policy->info.native, "%s", s.policy->info.reason);
    if (choices[_i].kernel_is_faster)
        ck_assert_uint_gt(s.decided, 3 * s.interpreted);
    else
        ck_assert_uint_gt(s.interpreted, s.decided);
    mr_policy_free(s.policy);
}
END_TEST

/* Each job takes 30,000 instructions, so the pass cannot pay for interpreting them all. */
static const char *const too_long_to_interpret[] = {
    "local t = {1} return {update = function() t[1] = t[1] + 1 end, score = function(job) "
    "local x = 0 for _, y in pairs(t) do x = y end "
    "for i = 1, 15000 do x = x + 1 end return x + job.nodes end}",
    "return {score = function(job) return #job.group:rep(60000) end}",
};

START_TEST(jobs_that_only_the_kernel_can_afford_stay_with_it)
{
    const char *text = too_long_to_interpret[_i];
    odd_queue *queue = new_queue(1);
    subject s = open_subject(text, (mr_policy_options){.limits.pass_instructions = 1000000});
    for (int pass = 0; pass < PASSES; pass++) {
        run_pass(&s, queue, pass);
        for (uint32_t slot = 0; slot < JOBS; slot++)
            ck_assert_int_ne(s.points[slot], FAILED);
    }
    mr_policy_free(s.policy);
    odd_queue_free(queue);
}
END_TEST

void add_tests(TCase *tests)
{
    /* With no match the pattern itself is tried, and fails. */
    glob(SOURCE_DIR "/tests/bench/costly/*.lua", GLOB_NOCHECK, NULL, &costly);
    tcase_set_timeout(tests, TEST_TIMEOUT + (double)random_policy_count() / 20);
    add_table_test(tests, what_score_sets_is_seen_as_in_the_interpreter, stateful);
    tcase_add_test(tests, random_policies_with_state_agree);
    tcase_add_loop_test(tests, either_path_gives_the_same_points_and_the_choice_repeats, 0,
                        costly.gl_pathc);
    add_table_test(tests, the_path_with_less_work_gets_most_jobs, choices);
    add_table_test(tests, jobs_that_only_the_kernel_can_afford_stay_with_it, too_long_to_interpret);
}
