/* Reading and writing fields: of the job, of `ctx`, of the policy's tables and the score's own. */
#ifndef MR_LUA_COMPILER_TRACE_INDEXING_H
#define MR_LUA_COMPILER_TRACE_INDEXING_H

#include "lua/compiler/trace/values.h"

/* Tables that one lookup may give and still have a loop over it compiled for each. */
#define MR_FEW_TABLES  16
#define MR_MANY_TABLES 100

mr_value *mr_index(mr_tracer *t, mr_value *owner, mr_value *key);
/* The function that owner:key() calls. */
mr_value *mr_method(mr_tracer *t, mr_value *owner, mr_value *key);
void mr_assign(mr_tracer *t, mr_value *owner, mr_value *key, mr_value *value);
mr_value *mr_length(mr_tracer *t, mr_value *owner);

#endif
