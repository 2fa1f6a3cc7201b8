/* Replaces the allocator of a test program, libraries included, with one that fails on demand and
 * counts its blocks. It works with and without sanitizers. */
#pragma once

#include "tests/support/suite.h"

/* How long memory stays short. Lua tries again after one failure, so only the last two reach it. */
typedef enum { FAIL_ONCE, FAIL_FOR_THE_CALL, FAIL_FOR_GOOD, SHORTAGE_COUNT } shortage;

/* Plays `scene` with its first allocation failing, then its second, and so on to the last. Fails
 * the test if a play leaks, or if the scene allocates nothing. */
void fail_each_allocation(void (*scene)(void), shortage kind);

/* Makes one allocation fail, counting from 0, for a test that has a loop of its own. */
void fail_allocation(long number, shortage kind);

/* Runs `test` for each kind of shortage, which is in _i. */
#define add_shortage_test(tests, test) tcase_add_loop_test(tests, test, 0, SHORTAGE_COUNT)

void begin_risk(void);
void end_risk(void);

/* Only allocations that this thread makes within RISK count, and can fail. Gives the result. */
#define RISK(call)                                                                                 \
    __extension__({                                                                                \
        begin_risk();                                                                              \
        __auto_type risked = (call);                                                               \
        end_risk();                                                                                \
        risked;                                                                                    \
    })

/* Whether an allocation has failed in this play. */
bool ran_short(void);
/* The number of the first allocation to fail, from 0. */
long failing_allocation(void);

/* Unlike ck_assert, it costs no system call when it holds. */
#define expect(condition, detail)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("at allocation %ld: not %s: %s", failing_allocation(), #condition,        \
                         detail);                                                                  \
    } while (0)

#define expect_no_memory(err) expect(ran_short() && (err)->code == MR_ENOMEM, (err)->text)
