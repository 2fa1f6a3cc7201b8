/* The radix sort, against qsort. */
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "util/radix_sort.h"

#include <stdlib.h>

enum { ITEMS_MAX = 5000 };

/* Slots rise with the index, so they show whether the sort is stable. */
static int by_key_and_slot(const void *left, const void *right)
{
    const mr_sort_item *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->slot > b->slot) - (a->slot < b->slot);
}

START_TEST(keys_and_slots_of_every_width_are_sorted)
{
    static mr_sort_item wanted[ITEMS_MAX];
    static uint32_t sorted[ITEMS_MAX];
    uint64_t seed = 1;
    mr_sorter sorter = {0};
    ck_assert_int_eq(mr_sorter_grow(&sorter, ITEMS_MAX, NULL), 0);
    for (int round = 0; round < 600; round++) {
        uint32_t count = random_below(&seed, ITEMS_MAX >> random_below(&seed, 9));
        uint32_t shared = (uint32_t)random_next(&seed), first_slot = 1U << random_below(&seed, 32);
        uint64_t varying = (UINT64_C(1) << random_below(&seed, 33)) - 1;
        for (uint32_t i = 0; i < count; i++)
            wanted[i] = sorter.items[i] =
                (mr_sort_item){shared ^ (uint32_t)(random_next(&seed) & varying), first_slot + i};
        mr_sort(&sorter, count, sorted);
        qsort(wanted, count, sizeof *wanted, by_key_and_slot);
        uint32_t wrong = 0;
        for (uint32_t i = 0; i < count; i++)
            wrong += sorted[i] != wanted[i].slot;
        ck_assert_uint_eq(wrong, 0);
    }
    mr_sorter_clear(&sorter);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, keys_and_slots_of_every_width_are_sorted);
}
