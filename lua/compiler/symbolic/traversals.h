/* `pairs` and `next` on a local table whose keys depend on the job. Only Lua knows the order of the
 * keys, so a deferred expression replays the table's writes and lists the keys. */
#pragma once

#include "lua/compiler/symbolic/heap.h"

typedef struct mr_lc_traversal mr_lc_traversal;

/* Returns the subject of a loop over `tables`: one case for each table that it can be, with a
 * traversal in place of any table whose keys depend on the job. */
mr_lc_value *mr_lc_begin_traversal(mr_lc_tracer *t, mr_lc_value *tables);
/* Like mr_lc_iterate. Rows where the loop has added a key, or cleared a later one, bail out. */
mr_lc_value *mr_lc_traverse(mr_lc_tracer *t, const mr_lc_traversal *traversal, int64_t trip,
                            int result);
