/* Reading and writing fields: of `job`, of `ctx`, of the policy's tables and of local tables. */
#pragma once

#include "lua/compiler/symbolic/values.h"

/* Limits on the tables that an expression may yield, where code is compiled for each of them. */
#define MR_LC_FEW_TABLES  16
#define MR_LC_MANY_TABLES 100

mr_lc_value *mr_lc_index(mr_lc_tracer *t, mr_lc_value *owner, mr_lc_value *key);
/* Returns the function that owner:key() calls. */
mr_lc_value *mr_lc_method(mr_lc_tracer *t, mr_lc_value *owner, mr_lc_value *key);
void mr_lc_assign(mr_lc_tracer *t, mr_lc_value *owner, mr_lc_value *key, mr_lc_value *value);
mr_lc_value *mr_lc_length(mr_lc_tracer *t, mr_lc_value *owner);
