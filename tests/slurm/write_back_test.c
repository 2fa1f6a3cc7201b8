/* Write-back against a fake Slurm, in which jobs drop out of sprio and writes get lost. */
#include "sources/slurm/write_back/manual_values.h"
#include "sources/slurm/write_back/plan.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include "formats/values/units.h"

#include <stdlib.h>

enum { JOBS_MAX = 40, ROUNDS = 150, POINTS_MAX = 1000 };

/* A job that is being requeued is listed by neither squeue nor sprio. */
typedef enum { LISTED, HELD, FIXED, RUNNING, UNLISTED, REQUEUING, CONDITION_COUNT } condition;

typedef struct {
    uint32_t array_id;
    condition is;
    int32_t value;
    int32_t manual; /* The value that write-back should arrive at. */
    int32_t points;
} fake_job;

static fake_job jobs[JOBS_MAX + 1]; /* By id. */
static uint32_t last_id;
static int32_t last_manual;
static mr_state_file state_file;
static mr_error err;

static void set_site(uint32_t id, int32_t value)
{
    for (uint32_t other = 1; other <= last_id; other++) {
        if (other == id || jobs[other].array_id == id)
            jobs[other].value = value;
    }
}

static mr_engine *read_slurm(mr_symbols *listed)
{
    mr_engine *engine = mr_engine_new(NULL, &err);
    for (uint32_t id = 1; id <= last_id; id++) {
        const fake_job *fake = &jobs[id];
        mr_short_text name = mr_format_integer(id), array = mr_format_integer(fake->array_id);
        mr_job job = mr_job_defaults();
        job.id = name.text;
        job.extra = &(mr_pair){"array_job_id", array.text};
        job.extra_count = 1;
        job.state = fake->is == HELD ? MR_HELD : fake->is == RUNNING ? MR_RUNNING : MR_READY;
        job.fixed_priority = fake->is == FIXED;
        job.manual = fake->is == LISTED ? fake->value : 0;
        if (fake->is == LISTED || fake->is == FIXED)
            mr_symbols_add(listed, job.id);
        if (fake->is != REQUEUING)
            assert_ok(mr_submit(engine, &job, 0, &err), &err);
    }
    return engine;
}

/* Stands in for the policies. */
static void check_and_add_points(mr_engine *engine)
{
    for (uint32_t id = 1; id <= last_id; id++) {
        if (jobs[id].is != LISTED)
            continue;
        mr_job job = *mr_get_job(engine, mr_format_integer(id).text);
        ck_assert_msg(job.manual == jobs[id].manual, "job %u has manual %d, not %d", id,
                      (int)job.manual, jobs[id].manual);
        job.manual += jobs[id].points;
        assert_ok(mr_change(engine, &job, 0, &err), &err);
    }
    mr_pass(engine, 0);
}

static void run_round(mr_write_options options, size_t writes_that_arrive)
{
    mr_symbols listed = {0};
    mr_manual_values split = {0};
    mr_write_plan plan = {0};
    mr_engine *engine = read_slurm(&listed);
    assert_ok(mr_separate_manual(&split, engine, &listed, &state_file, 0, &err), &err);
    assert_ok(mr_keep_departed(&split, &state_file, &err), &err);
    check_and_add_points(engine);
    assert_ok(mr_plan_writes(&plan, engine, &split.state_file, &split.shown, &options, &err), &err);
    for (size_t i = 0; i < MR_MIN(plan.count, writes_that_arrive); i++)
        set_site(plan.writes[i].id, plan.writes[i].value);
    mr_state_file_clear(&state_file);
    state_file = split.state_file;
    mr_symbols_clear(&split.shown);
    mr_symbols_clear(&listed);
    free(plan.writes);
    mr_engine_free(engine);
}

static int32_t new_manual(void)
{
    return last_manual += 2 * POINTS_MAX;
}

static void add_job(uint64_t *seed)
{
    uint32_t id = ++last_id, other = 1 + random_below(seed, id);
    if (other < id && jobs[other].array_id == other) {
        jobs[id] = jobs[other];
        return;
    }
    int32_t manual = random_below(seed, 2) ? new_manual() : 0;
    jobs[id] = (fake_job){random_below(seed, 2) ? id : 0, LISTED, manual, manual, 0};
}

/* Values are set only on jobs that sprio lists before and after; the guide has the other cases. */
static void stir(uint64_t *seed)
{
    if (!last_id || (last_id < JOBS_MAX && random_below(seed, 3) == 0))
        add_job(seed);
    for (uint32_t id = 1; id <= last_id; id++) {
        fake_job *job = &jobs[id];
        bool was_listed = job->is == LISTED;
        if (random_below(seed, 8) == 0)
            job->is = random_below(seed, 2) ? LISTED : random_below(seed, CONDITION_COUNT);
        if (random_below(seed, 2))
            job->points = (int32_t)random_below(seed, POINTS_MAX);
        if (was_listed && job->is == LISTED && job->array_id != id && random_below(seed, 20) == 0)
            job->value = job->manual = new_manual();
    }
}

START_TEST(nothing_is_counted_twice_or_lost)
{
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < ROUNDS; round++) {
        stir(&seed);
        bool is_rejected = round % 20 >= 14;
        run_round((mr_write_options){.max = 1 + random_below(&seed, JOBS_MAX)},
                  is_rejected ? 0 : random_below(&seed, 2 * JOBS_MAX));
    }
    for (uint32_t id = 1; id <= last_id; id++)
        jobs[id].is = LISTED;
    run_round((mr_write_options){.max = SIZE_MAX}, SIZE_MAX);
    for (uint32_t id = 1; id <= last_id; id++) {
        ck_assert_int_eq(jobs[id].value, jobs[id].manual + jobs[id].points);
        jobs[id].is = random_below(&seed, REQUEUING);
    }
    run_round((mr_write_options){.clearing = true, .max = SIZE_MAX}, SIZE_MAX);
    for (uint32_t id = 1; id <= last_id; id++)
        ck_assert_int_eq(jobs[id].value, jobs[id].manual);
    mr_state_file_clear(&state_file);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, nothing_is_counted_twice_or_lost, 0, SEED_COUNT(60));
}
