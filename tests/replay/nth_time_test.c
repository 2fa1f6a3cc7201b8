#include "replay/nth_time.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

START_TEST(the_nth_time_has_n_others_before_it)
{
    for (uint64_t round = 0, seed = 1; round < SEED_COUNT(400); round++) {
        mr_time times[300], shuffled[MR_COUNT(times)];
        size_t count = 1 + random_below(&seed, MR_COUNT(times));
        uint32_t least_shift = random_below(&seed, 64);
        for (size_t i = 0; i < count; i++) {
            uint32_t shift = least_shift + random_below(&seed, 64 - least_shift);
            shuffled[i] = times[i] = (mr_time)random_next(&seed) >> shift;
        }
        for (int query = 0; query < 3; query++) {
            size_t n = random_below(&seed, count), less = 0, equal = 0;
            mr_time found = mr_nth_time(shuffled, count, n);
            for (size_t i = 0; i < count; i++) {
                less += times[i] < found;
                equal += times[i] == found;
            }
            ck_assert_msg(less <= n && n < less + equal, "round %d", (int)round);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_nth_time_has_n_others_before_it);
}
