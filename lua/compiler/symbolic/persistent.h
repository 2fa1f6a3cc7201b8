/* Reads and writes of persistent variables: the globals, upvalues and table fields that outlive a
 * call of `score`.
 *
 * A kernel cannot change the Lua state, so `score` may write only in ways that no job's result
 * depends on:
 *
 * - A scratch variable is one that every job sets before it reads it, such as a forgotten `local`.
 *   It is traced like a local variable.
 * - A default, as in `p.k = p.k or 3`, gives a variable that is nil a constant value. The policy is
 *   traced again on the assumption that the variable has that value, which must then never change.
 *
 * The kernel reports which jobs do these things, and the interpreter repeats just enough of them
 * to keep the Lua state exact (codegen/effects.h). */
#pragma once

#include "lua/compiler/symbolic/values.h"

/* Makes the assumptions that an earlier try has found. Call it before anything is traced. */
void mr_lc_assume_defaults(mr_lc_tracer *t);

/* These two take the location of a field or of an upvalue. */
mr_lc_value *mr_lc_read_persistent(mr_lc_tracer *t, mr_lc_location location);
/* `name` is for messages, and may be NULL. */
void mr_lc_write_persistent(mr_lc_tracer *t, mr_lc_location location, const char *name,
                            mr_lc_value *value);

/* Returns the length of one of the policy's tables. */
mr_lc_value *mr_lc_persistent_length(mr_lc_tracer *t, mr_lc_const table);
/* Returns its keys in the order of `pairs`, at the odd places of a list. */
mr_lc_const mr_lc_persistent_keys(mr_lc_tracer *t, mr_lc_const table);
/* Whether any field of the table is a scratch variable so far. */
bool mr_lc_has_scratch_fields(mr_lc_tracer *t, mr_lc_const table);
/* Returns table[key] for a key that depends on the job: the scratch variable that the key names,
 * or else `stored`. */
mr_lc_value *mr_lc_overlay_scratch_fields(mr_lc_tracer *t, mr_lc_const table, mr_lc_atom key,
                                          mr_lc_value *stored);

/* Records that the kernel uses what the location held before the call. Rejects the policy if
 * `score` changes that. Returns the location under which to read it: closures that share an upvalue
 * each have a location for it. */
mr_lc_location mr_lc_note_read(mr_lc_tracer *t, mr_lc_location location);

/* Returns the node of each row's effects (codegen/effects.h), or MR_NONE if no row has any. */
mr_lc_ref mr_lc_effects(mr_lc_tracer *t);
