/* Columns keep their cells as they grow. */
#include "tests/support/suite.h"
#include "util/column.h"

/* The engine moves the column of an extra when a policy first reads it, or others are dropped. */
START_TEST(a_column_that_was_moved_keeps_its_cells_as_it_grows)
{
    enum { CELLS = 100, PLACES = 8 };
    uint32_t *places[PLACES] = {0};
    ck_assert_int_eq(MR_GROW(places[0], CELLS, NULL), 0);
    for (uint32_t i = 0; i < CELLS; i++)
        places[0][i] = i + 1;
    for (size_t place = 1; place < PLACES; place++) {
        places[place] = places[place - 1];
        ck_assert_int_eq(MR_GROW_ZEROED(places[place], CELLS << place, NULL), 0);
        for (uint32_t i = 0; i < 2 * CELLS; i++)
            ck_assert_uint_eq(places[place][i], i < CELLS ? i + 1 : 0);
    }
    mr_column_free(places[PLACES - 1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_column_that_was_moved_keeps_its_cells_as_it_grows);
}
