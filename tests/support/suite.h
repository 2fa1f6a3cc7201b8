/* A test file defines add_tests; the main function in suite.c runs them. */
#pragma once

#include "tests/support/timeout.h"
#include "util/error.h"

#include <check.h>

void add_tests(TCase *tests);

/* Runs `test` once for each row of `table`, with the row's index in _i. */
#define add_table_test(tests, test, table) tcase_add_loop_test(tests, test, 0, MR_COUNT(table))

/* The number of seeds that a random test tries. Sanitizers are slow, so they get a quarter. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define SEED_COUNT(usual) (((usual) + 3) / 4)
#else
#define SEED_COUNT(usual) (usual)
#endif

/* Fails with the error's own text if `call` returns a negative number. */
#define assert_ok(call, err) ck_assert_msg((call) >= 0, "%s: %s", #call, (err)->text)

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr(text, part) != NULL, "'%s' lacks '%s'", text, part)
