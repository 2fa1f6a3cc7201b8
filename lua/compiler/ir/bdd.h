/* Binary decision diagrams (BDDs). Equivalent conditions have the same diagram, which is how the
 * compiler sees that two branches together are the path before them, or that a path is dead. */
#pragma once

#include "lua/compiler/common/compilation_unit.h"

typedef uint32_t mr_lc_bdd_ref;
enum { MR_LC_BDD_FALSE, MR_LC_BDD_TRUE };

typedef struct {
    mr_lc_unit *unit;
    struct mr_lc_decision *decisions;
    uint32_t count;
    uint32_t variable_count;
    mr_symbols seen;
    struct mr_lc_memo *memos;
    size_t steps;
    size_t steps_max;
} mr_lc_bdd;

void mr_lc_bdd_init(mr_lc_bdd *bdd, mr_lc_unit *unit);
void mr_lc_bdd_clear(mr_lc_bdd *bdd);

/* Returns a new variable, independent of all others. */
mr_lc_bdd_ref mr_lc_bdd_variable(mr_lc_bdd *bdd);
/* If-then-else. Returns MR_NONE if it takes too many steps: diagrams can grow exponentially. */
mr_lc_bdd_ref mr_lc_bdd_ite(mr_lc_bdd *bdd, mr_lc_bdd_ref test, mr_lc_bdd_ref yes,
                            mr_lc_bdd_ref no);
