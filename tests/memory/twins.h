/* Two engines in step. The subject's allocations may fail. Its twin's never do, and it skips each
 * call that failed for the subject. The two must give the same answers. */
#pragma once

#include "tests/support/heap/heap.h"

#include <moonrank/engine.h>

typedef struct {
    mr_engine *subject;
    mr_engine *twin;
    mr_time now;
    mr_error err;
    bool factors_allocate; /* So they may fail for a job, if they say so. */
    bool has_skipped;
} twin_engines;

extern twin_engines twins;

/* Takes what the subject's call gave, and says whether the twin should make it too. */
bool twin_follows(int result);

/* Makes a call that ends in `now, err`. */
#define BOTH(call, ...)                                                                            \
    do {                                                                                           \
        int given = RISK(call(twins.subject, __VA_ARGS__, twins.now, &twins.err));                 \
        if (twin_follows(given))                                                                   \
            expect(call(twins.twin, __VA_ARGS__, twins.now, NULL) == given, #call);                \
    } while (0)

void pass_both(void);
void take_from_both(const char *partition);

void expect_same_explanation(const mr_explanation *ours, const mr_explanation *theirs);
/* Asks both all that can be asked. */
void compare_twins(void);
/* Compares them, also after a pass with memory to spare, and frees them. */
void end_twins(void);
