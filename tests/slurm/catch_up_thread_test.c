#include "sources/slurm/plugin/catch_up_thread.h"
#include "tests/support/suite.h"

#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t controller = PTHREAD_MUTEX_INITIALIZER;
static atomic_int steps_left, askings, releases;

static void hold_locks(bool wanted)
{
    askings += wanted;
    (wanted ? pthread_mutex_lock : pthread_mutex_unlock)(&controller);
    releases += !wanted;
}

static bool step(void)
{
    ck_assert_int_ne(pthread_mutex_trylock(&controller), 0);
    return --steps_left > 0;
}

static mr_catch_up_thread catch_up = {
    .step = step, .hold_locks = hold_locks, .mutex = PTHREAD_MUTEX_INITIALIZER};

static void wait_for(const atomic_int *count, int wanted)
{
    while (*count < wanted)
        usleep(1000);
}

START_TEST(steps_are_repeated_under_the_locks_until_done)
{
    for (int run = 1; run <= 2; run++) {
        pthread_mutex_lock(&controller);
        steps_left = 5;
        mr_catch_up_thread_run(&catch_up);
        pthread_mutex_unlock(&controller);
        wait_for(&releases, 4 * run);
        ck_assert_int_eq(steps_left, 0);
    }
}
END_TEST

START_TEST(cancelling_does_not_wait_for_the_locks)
{
    pthread_mutex_lock(&controller);
    steps_left = 5;
    mr_catch_up_thread_run(&catch_up);
    wait_for(&askings, 1);
    mr_catch_up_thread_cancel(&catch_up);
    pthread_mutex_unlock(&controller);
    wait_for(&releases, 1);
    ck_assert_int_eq(steps_left, 4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, steps_are_repeated_under_the_locks_until_done);
    tcase_add_test(tests, cancelling_does_not_wait_for_the_locks);
}
