/* Seeded random operations, on the engine and on the model, which must agree after each. */
#include "tests/engine/model.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <stdio.h>

/* Check's assertions write to a file even when they hold, which is too slow for millions. */
#define EXPECT(t, condition)                                                                       \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("step %d: %s", (t)->step, #condition);                                    \
    } while (0)

static const char *const applications[] = {"", "blast", "gromacs"};

typedef struct {
    model model;
    mr_engine *engine;
    uint64_t seed;
    mr_time now;
    int step;
    unsigned job_count;  /* How many of the model's jobs this run uses. */
    unsigned nice_range; /* Few priorities, or nearly all distinct. */
    bool one_partition;  /* For each job. */
    model_row rows[MODEL_ROWS];
    size_t row_count;
} trial;

static uint32_t below(trial *t, uint64_t bound)
{
    return random_below(&t->seed, bound);
}

static void invent_rules(trial *t)
{
    model_rules *rules = &t->model.rules;
    uint32_t tiers = 1 + below(t, 3);
    for (unsigned i = 0; i < MODEL_PARTITIONS; i++) {
        rules->tiers[i] = below(t, tiers) * 2;
        rules->factors[i] = below(t, 4);
    }
    rules->age_weight = below(t, 3) * 64;
    rules->accrue_always = below(t, 3) == 0;
}

static bool is_pending(mr_state state)
{
    return state && state != MR_RUNNING;
}

static void become(trial *t, model_job *job, mr_state state)
{
    job->state = state;
    model_score(&t->model, job, t->now);
}

static void invent_job(trial *t, model_job *job)
{
    static const mr_state states[] = {MR_READY, MR_READY,   MR_READY, MR_READY,
                                      MR_READY, MR_BLOCKED, MR_HELD,  MR_RUNNING};
    job->was_blocked = job->state == MR_BLOCKED || (job->state == MR_HELD && job->was_blocked);
    job->application = RANDOM_ITEM(&t->seed, applications);
    job->partitions = t->one_partition || below(t, 2) ? 1U << below(t, 4) : 1 + below(t, 15);
    job->submit = below(t, 4) ? t->now : t->now + 5 - below(t, 80);
    job->eligible = job->submit;
    job->cpus = 1 + below(t, 4);
    job->nice = -(int64_t)below(t, t->nice_range) + 3;
    job->fixed_priority = below(t, 30) ? 0 : 1 + below(t, MR_PRIORITY_MAX);
    become(t, job, RANDOM_ITEM(&t->seed, states));
}

static void put(trial *t, model_job *job, bool change)
{
    model_job made = *job;
    invent_job(t, &made);
    char partitions[16] = "", *end = partitions, name[24];
    for (unsigned i = 0, turn = below(t, 4); i < MODEL_PARTITIONS; i++) {
        if (made.partitions & 1U << (i + turn) % 4)
            end += sprintf(end, "%s,", model_partition_names[(i + turn) % 4]);
    }
    snprintf(name, sizeof name, "name%d",
             t->step); /* Unique texts make the engine collect garbage. */
    mr_job given = mr_job_defaults();
    given.id = made.id;
    given.name = name;
    given.state = made.state;
    given.application = made.application;
    given.partitions = partitions;
    given.submit = made.submit;
    given.cpus = made.cpus;
    given.nice = made.nice;
    given.fixed_priority = made.fixed_priority;
    bool allowed = change == (job->state != 0);
    EXPECT(t, (change ? mr_change : mr_submit)(t->engine, &given, t->now, NULL) == allowed - 1);
    if (allowed) {
        *job = made;
        EXPECT(t, strcmp(mr_get_job(t->engine, job->id)->name, name) == 0);
    }
}

static void submit(trial *t, model_job *job)
{
    put(t, job, false);
}

static void change(trial *t, model_job *job)
{
    put(t, job, true);
}

static void submit_many(trial *t, model_job *job)
{
    for (unsigned left = below(t, 60); left > 0 && job < t->model.jobs + t->job_count; left--)
        submit(t, job++);
}

static void hold(trial *t, model_job *job)
{
    EXPECT(t, mr_hold(t->engine, job->id, t->now, NULL) == is_pending(job->state) - 1);
    if (job->state == MR_READY || job->state == MR_BLOCKED) {
        job->was_blocked = job->state == MR_BLOCKED;
        become(t, job, MR_HELD);
    }
}

static void release(trial *t, model_job *job)
{
    EXPECT(t, mr_release(t->engine, job->id, t->now, NULL) == is_pending(job->state) - 1);
    if (job->state == MR_HELD && job->was_blocked) {
        become(t, job, MR_BLOCKED);
    } else if (job->state == MR_HELD || job->state == MR_BLOCKED) {
        if (!t->model.rules.accrue_always)
            job->eligible = MR_MAX(job->eligible, t->now);
        become(t, job, MR_READY);
    }
}

static void start(trial *t, model_job *job)
{
    EXPECT(t, mr_start(t->engine, job->id, NULL, t->now, NULL) == (job->state == MR_READY) - 1);
    if (job->state == MR_READY)
        job->state = MR_RUNNING;
}

static void requeue(trial *t, model_job *job)
{
    EXPECT(t, mr_requeue(t->engine, job->id, t->now, NULL) == (job->state == MR_RUNNING) - 1);
    if (job->state == MR_RUNNING) {
        job->eligible = t->now;
        become(t, job, MR_READY);
    }
}

static void finish(trial *t, model_job *job)
{
    EXPECT(t, mr_finish(t->engine, job->id, t->now, NULL) == (job->state == MR_RUNNING) - 1);
    if (job->state == MR_RUNNING)
        job->state = 0;
}

static void cancel(trial *t, model_job *job)
{
    EXPECT(t, mr_cancel(t->engine, job->id, t->now, NULL) == (job->state != 0) - 1);
    job->state = 0;
}

static void cancel_many(trial *t, model_job *job)
{
    for (unsigned left = below(t, 60); left > 0 && job < t->model.jobs + t->job_count; left--)
        cancel(t, job++);
}

static bool is_same(const mr_row *row, const model_row *want)
{
    if (!row || !want)
        return !row && !want;
    return strcmp(row->id, want->job->id) == 0 && row->priority == want->priority &&
           row->tier == want->tier &&
           strcmp(row->partition, model_partition_names[want->partition]) == 0;
}

/* MODEL_PARTITIONS stands for all. */
static const char *name_of(unsigned partition)
{
    return partition < MODEL_PARTITIONS ? model_partition_names[partition] : NULL;
}

static const model_row *first_in(const trial *t, unsigned partition)
{
    for (size_t i = 0; i < t->row_count; i++) {
        if (!name_of(partition) || t->rows[i].partition == partition)
            return &t->rows[i];
    }
    return NULL;
}

static void take(trial *t, model_job *unused)
{
    (void)unused;
    unsigned partition = below(t, MODEL_PARTITIONS + 3);
    t->row_count = model_order(&t->model, MR_READY, t->rows);
    const model_row *want = first_in(t, partition);
    EXPECT(t, is_same(mr_take(t->engine, name_of(partition), t->now), want));
    if (want)
        t->model.jobs[want->job - t->model.jobs].state = MR_RUNNING;
}

/* Walks the queue as backfilling does, and starts some jobs on the way. */
static void walk(trial *t, model_job *unused)
{
    (void)unused;
    unsigned partition = below(t, MODEL_PARTITIONS + 3);
    size_t rank = 0, partition_ranks[MODEL_PARTITIONS] = {0}, others = 0;
    t->row_count = model_order(&t->model, MR_READY, t->rows);
    mr_walk(t->engine, name_of(partition));
    for (const model_row *want = t->rows; want < t->rows + t->row_count; want++) {
        if (want->job->state != MR_READY || (name_of(partition) && want->partition != partition))
            continue;
        const mr_row *row = mr_next_row(t->engine);
        EXPECT(t, is_same(row, want) && row->rank == ++rank &&
                      row->partition_rank == ++partition_ranks[want->partition]);
        if (below(t, 40) == 0)
            start(t, &t->model.jobs[want->job - t->model.jobs]);
    }
    for (const mr_row *row; (row = mr_next_row(t->engine)); others++)
        EXPECT(t, row->rank == 0 && (row->state == MR_BLOCKED || row->state == MR_HELD));
    for (const model_job *job = t->model.jobs; job < t->model.jobs + t->job_count; job++) {
        if (job->state == MR_BLOCKED || job->state == MR_HELD)
            others -=
                __builtin_popcount(job->partitions & (name_of(partition) ? 1U << partition : 15));
    }
    EXPECT(t, others == 0);
}

static void explain(trial *t, model_job *job)
{
    for (unsigned i = 0; i < MODEL_PARTITIONS; i++) {
        const mr_explanation *got = mr_explain(t->engine, job->id, name_of(i), NULL);
        if (is_pending(job->state) && job->partitions & 1U << i)
            EXPECT(t, got && got->priority == job->priority[i]);
        else
            EXPECT(t, !got);
    }
}

static void pass(trial *t, model_job *unused)
{
    (void)unused;
    if (below(t, 4) == 0) {
        invent_rules(t);
        EXPECT(t, mr_reload(t->engine, model_make_rules(&t->model.rules), t->now, NULL) == 0);
    } else {
        mr_pass(t->engine, t->now);
    }
    model_pass(&t->model, t->now);
}

static void check_counters(trial *t)
{
    size_t in_state[MR_RUNNING + 1] = {0};
    int64_t running_cpus = 0;
    for (const model_job *job = t->model.jobs; job < t->model.jobs + t->job_count; job++) {
        in_state[job->state]++;
        running_cpus += job->state == MR_RUNNING ? job->cpus : 0;
    }
    const mr_counters *got = mr_get_counters(t->engine);
    EXPECT(t, got->nsubmitted == t->job_count - in_state[0] && got->nready == in_state[MR_READY]);
    EXPECT(t, got->nblocked == in_state[MR_BLOCKED] && got->nheld == in_state[MR_HELD]);
    EXPECT(t, got->nrunning == in_state[MR_RUNNING] && got->running_cpus == running_cpus);
}

static bool in_scope(const model_row *row, mr_scope scope, const char *name)
{
    const char *own = scope == MR_IN_PARTITION ? name_of(row->partition) : row->job->application;
    return scope == MR_OVERALL || strcmp(own, name) == 0;
}

static void check_histogram(trial *t, mr_scope scope, const char *name)
{
    static mr_bucket buckets[MODEL_ROWS];
    size_t count = mr_histogram(t->engine, scope, name, buckets, MODEL_ROWS);
    EXPECT(t, mr_max_priority(t->engine, scope, name) == (count ? buckets[0].priority : 0));
    for (size_t i = 0; i < count; i++)
        EXPECT(t, buckets[i].rows > 0 && (i == 0 || buckets[i].priority < buckets[i - 1].priority));
    for (const model_row *row = t->rows; row < t->rows + t->row_count; row++) {
        if (!in_scope(row, scope, name))
            continue;
        size_t i = 0;
        while (i < count && buckets[i].priority != row->priority)
            i++;
        EXPECT(t, i < count);
        buckets[i].rows--;
    }
    for (size_t i = 0; i < count; i++)
        EXPECT(t, buckets[i].rows == 0);
}

static void check_order(trial *t)
{
    t->row_count = model_order(&t->model, MR_READY, t->rows);
    for (unsigned partition = 0; partition <= MODEL_PARTITIONS; partition++) {
        EXPECT(t, is_same(mr_best(t->engine, name_of(partition)), first_in(t, partition)));
        check_histogram(t, name_of(partition) ? MR_IN_PARTITION : MR_OVERALL, name_of(partition));
    }
    for (size_t i = 0; i < MR_COUNT(applications); i++)
        check_histogram(t, MR_IN_APPLICATION, applications[i]);
}

static void set_up(trial *t, unsigned run)
{
    static const unsigned job_counts[] = {6, 60, MODEL_JOBS};
    *t = (trial){.seed = run, .now = 1000, .job_count = job_counts[run % 3]};
    t->nice_range = run / 3 % 2 ? 5 : 2000000000;
    t->one_partition = run / 6 % 2;
    for (unsigned i = 0; i < MODEL_JOBS; i++) /* Both short and long ids, in natural order. */
        snprintf(t->model.jobs[i].id, sizeof t->model.jobs[i].id,
                 i % 3 == 2 ? "%u_%u.a-long-server-name" : "%u_%u", i / 12, i % 12);
    invent_rules(t);
    t->engine = mr_engine_new(model_make_rules(&t->model.rules), NULL);
    ck_assert_ptr_nonnull(t->engine);
}

/* Asking makes the engine catch up, so half of the runs ask rarely, to let work pile up. */
START_TEST(engine_agrees_with_the_model)
{
    static void (*const common[])(trial *, model_job *) = {
        submit, submit, submit,  submit, change, hold,   release, release,
        start,  take,   requeue, finish, finish, cancel, explain};
    static void (*const rare[])(trial *, model_job *) = {submit_many, submit_many, cancel_many,
                                                         walk, pass};
    static trial t;
    set_up(&t, _i);
    for (; t.step < 3000; t.step++) {
        model_job *job = &t.model.jobs[below(&t, t.job_count)];
        (below(&t, 15) ? RANDOM_ITEM(&t.seed, common) : RANDOM_ITEM(&t.seed, rare))(&t, job);
        check_counters(&t);
        if (_i < 12 || below(&t, 50) == 0)
            check_order(&t);
        if (below(&t, 5) == 0)
            t.now += (mr_time)below(&t, 6) - 1; /* Clocks also step back. */
    }
    for (unsigned i = 0; i < t.job_count; i++)
        cancel(&t, &t.model.jobs[i]);
    check_order(&t);
    ck_assert_uint_eq(mr_get_counters(t.engine)->nsubmitted, 0);
    ck_assert_uint_eq(mr_get_counters(t.engine)->nready, 0);
    mr_engine_free(t.engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, engine_agrees_with_the_model, 0, 24);
}
