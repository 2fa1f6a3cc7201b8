/* Kernel against interpreter, on random policies and jobs. MOONRANK_RANDOM_POLICIES sets how many,
 * and MOONRANK_RANDOM_SEED the seed of the first; each further one has the next seed. */
#include "lua/policy.h"
#include "tests/lua/odd_queue.h"
#include "tests/lua/random_policy.h"
#include "tests/support/suite.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The second pass finds what `update` changes, and the third reads it at run time. */
enum { PASSES = 3, JOBS = 37, POLICIES_PER_QUEUE = 16, DEFAULT_POLICIES = 5000 };

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static bool try_policy(uint64_t seed, odd_queue *queue, agreement *result)
{
    char *text = random_policy(seed);
    mr_error err;
    mr_policy_options options = {.prefer_kernel = true, .limits = {.job_instructions = 20000}};
    mr_policy *policy = mr_policy_open_text("random.lua", text, &options, &err);
    if (!policy)
        ck_abort_msg("seed %" PRIu64 ": %s", seed, err.text);
    mr_scorer scorer = mr_policy_scorer(policy);
    bool is_native = true;
    for (int pass = 0; pass < (seed % 4 ? 1 : PASSES); pass++)
        is_native &= compare_with_interpreter(&scorer, queue, result);
    if (*result->difference) {
        fputs(text, stderr);
        ck_abort_msg("seed %" PRIu64 ": %s", seed, result->difference);
    }
    scorer.ops->destroy(scorer.self);
    free(text);
    return is_native;
}

START_TEST(kernel_agrees_with_interpreter)
{
    uint64_t first = setting("MOONRANK_RANDOM_SEED", 0), native = 0;
    uint64_t count = setting("MOONRANK_RANDOM_POLICIES", SEED_COUNT(DEFAULT_POLICIES));
    agreement result = {0};
    for (uint64_t seed = first; seed < first + count;) {
        uint64_t queue_number = seed / POLICIES_PER_QUEUE;
        odd_queue *queue = odd_queue_new(JOBS, queue_number, 5);
        for (; seed < first + count && seed / POLICIES_PER_QUEUE == queue_number; seed++)
            native += try_policy(seed, queue, &result);
        odd_queue_free(queue);
    }
    printf("%" PRIu64 " policies, %" PRIu64 " native; kernels decided %zu of %zu rows\n", count,
           native, result.decided, result.rows);
    /* A compiler that declined everything would agree too. */
    if (count >= DEFAULT_POLICIES) {
        ck_assert_uint_gt(native, count * 3 / 4);
        ck_assert_uint_gt(result.decided, result.rows * 3 / 4);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    uint64_t count = setting("MOONRANK_RANDOM_POLICIES", SEED_COUNT(DEFAULT_POLICIES));
    tcase_set_timeout(tests, TEST_TIMEOUT + (double)count / 20);
    tcase_add_test(tests, kernel_agrees_with_interpreter);
}
