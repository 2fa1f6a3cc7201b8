#include "replay/sorted_jobs.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

enum { JOBS = 100, ABSENT = -1 };

static const mr_logged_job jobs[JOBS];

/* The reference: a job's rank is how many have a lesser key, or the same key from earlier. */
static size_t rank_of(size_t job, const int64_t *keys, const int *added)
{
    size_t rank = 0;
    for (size_t i = 0; i < JOBS; i++)
        rank += keys[i] != ABSENT &&
                (keys[i] < keys[job] || (keys[i] == keys[job] && added[i] < added[job]));
    return rank;
}

/* Half of the jobs in play are there at a time, so lists are short, long and on the border. */
static const size_t jobs_in_play[] = {4, 64, JOBS};

START_TEST(jobs_are_ordered_by_key_and_then_by_arrival)
{
    uint64_t seed = (uint64_t)_i;
    mr_sorted_jobs list = {0};
    int64_t keys[JOBS];
    int added[JOBS] = {0};
    for (size_t i = 0; i < JOBS; i++)
        keys[i] = ABSENT;
    for (int step = 0; step < 1000; step++) {
        size_t job = random_below(&seed, jobs_in_play[_i]), count = 0;
        if (keys[job] == ABSENT) {
            keys[job] = random_below(&seed, 20);
            added[job] = step;
            ck_assert_int_eq(mr_sorted_jobs_add(&list, keys[job], &jobs[job], NULL), 0);
        } else {
            mr_sorted_jobs_remove(&list, keys[job], &jobs[job]);
            keys[job] = ABSENT;
        }
        for (size_t i = 0; i < JOBS; i++) {
            if (keys[i] == ABSENT)
                continue;
            mr_sorted_job entry = mr_sorted_jobs_at(&list, rank_of(i, keys, added));
            ck_assert(entry.job == &jobs[i] && entry.key == keys[i]);
            count++;
        }
        ck_assert_uint_eq(list.count, count);
    }
    mr_sorted_jobs_clear(&list);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, jobs_are_ordered_by_key_and_then_by_arrival, jobs_in_play);
}
