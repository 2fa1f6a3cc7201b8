/* `pairs` and `next` on a table of the score's own whose keys depend on the job.
 *
 * Only Lua knows the order of the keys. So a term has it redo the table's writes, less their
 * values, and list the keys.
 */
#ifndef MR_LUA_COMPILER_TRACE_TRAVERSALS_H
#define MR_LUA_COMPILER_TRACE_TRAVERSALS_H

#include "lua/compiler/trace/heap.h"

typedef struct mr_lc_traversal mr_lc_traversal;

/* The subject of a loop over `tables`: a case for each that it can be, with a traversal in place of
 * any that needs one. */
mr_lc_value *mr_lc_begin_traversal(mr_lc_tracer *t, mr_lc_value *tables);
/* As mr_lc_iterate. Rows where the loop has added a key, or cleared a later one, are undecided. */
mr_lc_value *mr_lc_traverse(mr_lc_tracer *t, const mr_lc_traversal *traversal, int64_t trip,
                            int result);

#endif
