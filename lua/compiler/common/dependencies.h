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
    MR_LC_LOCATION_CONTENTS, /* A list of key, value, key, value... in the order of `next`. */
    MR_LC_LOCATION_KEYS,     /* The same list, of which only the keys must stay as they are. */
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

#define MR_LC_ASSUMPTIONS_MAX 21

/* A dependency on a value that `score` itself has yet to set, such as a default. */
typedef struct {
    size_t index;        /* Among the dependencies. */
    mr_lc_const initial; /* The value that the location has until then. */
} mr_lc_assumption;

typedef struct {
    mr_lc_dependency *items;
    size_t count;
    size_t capacity;
    mr_symbols seen;
    size_t value_count; /* How many values a check compares, with the items of tables. */
    mr_lc_assumption assumptions[MR_LC_ASSUMPTIONS_MAX];
    size_t assumption_count;
    uint32_t unmet; /* A bit for each assumption whose location still has its initial value. */
} mr_lc_dependencies;

void mr_lc_dependencies_clear(mr_lc_dependencies *dependencies);

/* The next four functions must run within mr_lc_protect, and raise if memory runs out. */
mr_lc_const mr_lc_read_dependency(mr_lc_unit *unit, mr_lc_dependencies *dependencies,
                                  mr_lc_location location);
/* Has later reads of a location, which has not been read yet, return the assumed value. */
void mr_lc_assume(mr_lc_unit *unit, mr_lc_dependencies *dependencies, mr_lc_dependency assumed);
bool mr_lc_is_volatile(lua_State *lua, mr_lc_location location);
/* Whether every dependency still has its value. Marks the changed ones volatile, and sets
 * `unmet`. */
bool mr_lc_dependencies_hold(lua_State *lua, mr_lc_dependencies *dependencies);
