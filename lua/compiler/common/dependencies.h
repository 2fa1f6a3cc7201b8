/* What the compiler has read from the policy's state, so as to tell later whether it still holds.
 *
 * A place whose value is found changed is marked restless, for the life of the Lua state. The next
 * compilation reads it at run time where it can, so that an `update` which sets a variable before
 * every pass causes one more compilation, not one for each pass.
 */
#ifndef MR_LUA_COMPILER_COMMON_DEPENDENCIES_H
#define MR_LUA_COMPILER_COMMON_DEPENDENCIES_H

#include "lua/compiler/common/const.h"
#include "lua/compiler/common/unit.h"

typedef enum {
    MR_PLACE_FIELD,    /* owner[key], without metamethods. */
    MR_PLACE_UPVALUE,  /* Upvalue number `key` of the function `owner`. */
    MR_PLACE_LENGTH,   /* #owner. */
    MR_PLACE_CONTENTS, /* Read as a list of key, value, key, value... in the order of `next`. */
} mr_place_kind;

typedef struct {
    uint64_t kind; /* An mr_place_kind, wide enough to leave no padding. */
    mr_known owner;
    mr_known key;
} mr_place;

typedef struct {
    mr_place place;
    mr_known value;
} mr_watch;

typedef struct {
    mr_watch *items;
    size_t count;
    size_t capacity;
    mr_symbols seen;
} mr_watches;

void mr_watches_clear(mr_watches *watches);

/* These three must run within mr_protect, and raise if memory runs out. */
mr_known mr_read_and_watch(mr_work *work, mr_watches *watches, mr_place place);
bool mr_is_restless(lua_State *lua, mr_place place);
/* Marks those that do not. */
bool mr_watches_hold(lua_State *lua, const mr_watches *watches);

#endif
