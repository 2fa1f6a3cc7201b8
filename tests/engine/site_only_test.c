/* Rules that weigh no built-in factor take a short way to the priority; a forecast never does. */
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <moonrank/engine.h>
#include <stdio.h>

static double score_memory(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)data, (void)now;
    return (double)(job->memory + wait) - 1000;
}

static mr_engine *open_engine(void)
{
    mr_rules *rules = mr_rules_new(NULL);
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = "counted";
    ck_assert_int_eq(mr_rules_add_callback(rules, &factor, score_memory, NULL, NULL), 0);
    factor.name = "shadow";
    factor.shadow = true;
    ck_assert_int_eq(mr_rules_add_callback(rules, &factor, score_memory, NULL, NULL), 0);
    return mr_engine_new(rules, NULL);
}

START_TEST(an_arrival_gets_the_priority_of_its_forecast)
{
    static const int64_t points[] = {0, 0, 1, -7, 5000, MR_SITE_MAX, -MR_SITE_MAX};
    static const mr_state states[] = {MR_READY, MR_READY, MR_BLOCKED, MR_HELD};
    mr_engine *engine = open_engine();
    uint64_t seed = 1;
    for (int now = 0; now < 500; now++) {
        char id[16];
        snprintf(id, sizeof id, "%d", now);
        mr_job job = mr_job_defaults();
        job.id = id;
        job.state = RANDOM_ITEM(&seed, states);
        job.memory = random_below(&seed, 3000);
        job.nice = RANDOM_ITEM(&seed, points);
        job.manual = RANDOM_ITEM(&seed, points);
        job.fixed_priority = random_below(&seed, 8) ? 0 : 77;
        ck_assert_int_eq(mr_submit(engine, &job, now, NULL), 0);
        uint32_t want = mr_forecast(engine, id, NULL, now, NULL)->priority;
        mr_walk(engine, NULL);
        ck_assert_uint_eq(mr_next_row(engine)->priority, want);
        ck_assert_int_eq(mr_cancel(engine, id, now, NULL), 0);
    }
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_arrival_gets_the_priority_of_its_forecast);
}
