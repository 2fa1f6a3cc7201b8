/* The values in the policy's state that a kernel was compiled from. If one changes, the kernel is
 * out of date.
 *
 * A location whose value has changed is marked volatile for the life of the Lua state. The next
 * compilation reads it at run time where it can, so that an `update` which sets a variable before
 * every pass causes one more compilation, not one for each pass. */
#pragma once

#include "lua/compiler/common/compilation_unit.h"
#include "lua/compiler/common/const.h"

typedef enum {
    MR_LC_LOCATION_FIELD,    /* owner[key], without metamethods. */
    MR_LC_LOCATION_UPVALUE,  /* Upvalue number `key` of the function `owner`. */
    MR_LC_LOCATION_LENGTH,   /* #owner. */
    MR_LC_LOCATION_CONTENTS, /* Read as a list of key, value, key, value... in the order of `next`.
                              */
} mr_lc_location_kind;

typedef struct {
    uint64_t kind; /* An mr_lc_location_kind, wide enough to leave no padding. */
    mr_lc_const owner;
    mr_lc_const key;
} mr_lc_location;

typedef struct {
    mr_lc_location location;
    mr_lc_const value;
} mr_lc_dependency;

typedef struct {
    mr_lc_dependency *items;
    size_t count;
    size_t capacity;
    mr_symbols seen;
} mr_lc_dependencies;

void mr_lc_dependencies_clear(mr_lc_dependencies *dependencies);

/* The next three functions must run within mr_lc_protect, and raise if memory runs out. */
mr_lc_const mr_lc_read_dependency(mr_lc_unit *unit, mr_lc_dependencies *dependencies,
                                  mr_lc_location location);
bool mr_lc_is_volatile(lua_State *lua, mr_lc_location location);
/* Whether every dependency still has its value. Marks the changed ones volatile. */
bool mr_lc_dependencies_hold(lua_State *lua, const mr_lc_dependencies *dependencies);
