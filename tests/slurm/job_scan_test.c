/* The plugin's scan on two threads, against its scan on one. */
#include "sources/slurm/plugin/job_scan.h"
#include "tests/slurm/fake_controller.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

typedef struct {
    mr_job_summary items[FAKE_JOBS_MAX];
    size_t count;
} visits;

static void record(void *data, const mr_job_summary *summary)
{
    visits *seen = data;
    seen->items[seen->count++] = *summary;
}

static bool are_same(const mr_job_summary *a, const mr_job_summary *b)
{
    return a->job == b->job && a->id == b->id && a->array_id == b->array_id &&
           a->value == b->value && a->fingerprint == b->fingerprint && a->phase == b->phase;
}

START_TEST(both_scans_visit_the_same_jobs_in_the_same_order)
{
    static visits alone, helped;
    uint64_t seed = (uint64_t)_i;
    mr_job_scanner scanner = {0};
    for (int round = 0; round < 8; round++) {
        /* Every other queue ends at a multiple of 256 jobs, where a batch does. */
        fake.job_count = random_below(&seed, FAKE_JOBS_MAX) & (round % 2 ? ~0U : ~255U);
        for (size_t i = 0; i < fake.job_count; i++) {
            fake.jobs[i].is_held = random_below(&seed, 2);
            fake.jobs[i].summary = (mr_job_summary){.id = random_below(&seed, 1 << 20),
                                                    .array_id = random_below(&seed, 9),
                                                    .value = (int32_t)random_below(&seed, 1000),
                                                    .phase = (mr_phase)random_below(&seed, 3)};
        }
        alone.count = helped.count = 0;
        mr_scan_jobs_alone(&fake_controller, record, &alone);
        ck_assert(mr_scan_jobs_with_helper(&scanner, &fake_controller, record, &helped));
        size_t same = 0;
        while (same < alone.count && are_same(&alone.items[same], &helped.items[same]))
            same++;
        ck_assert_uint_eq(same, fake.job_count);
        ck_assert_uint_eq(helped.count, fake.job_count);
    }
    mr_job_scanner_clear(&scanner);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, both_scans_visit_the_same_jobs_in_the_same_order, 0, SEED_COUNT(8));
}
