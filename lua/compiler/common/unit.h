/* What every stage of one compilation shares: its memory, and the way to give up.
 *
 * A compilation runs inside one protected Lua call, and giving up raises a Lua error. So any
 * function that takes an mr_lc_unit, or something that holds one, may not return.
 */
#ifndef MR_LUA_COMPILER_COMMON_UNIT_H
#define MR_LUA_COMPILER_COMMON_UNIT_H

#include "lua/compiler/compile.h"

typedef struct {
    lua_State *lua;
    mr_lc_diagnostic *rejection;
    mr_lc_diagnostic *misspelling;
    const char *file; /* This and `line`: where the compiler is in the policy. */
    int line;
    struct mr_lc_chunk *chunks;
    size_t bytes;
} mr_lc_unit;

/* The reason completes the sentence "It is interpreted because ...". */
_Noreturn void mr_lc_reject(mr_lc_unit *unit, const char *format, ...) MR_PRINTF(2, 3);
_Noreturn void mr_lc_reject_size(mr_lc_unit *unit);
/* Keeps the first such message for `moonrank check`, and goes on. */
void mr_lc_note_misspelling(mr_lc_unit *unit, const char *message);
/* Gives up if `status` is negative, as that of an allocation that failed. */
void mr_lc_check_alloc(mr_lc_unit *unit, int status);

/* Zeroed memory that lasts until mr_lc_unit_clear. */
void *mr_lc_alloc(mr_lc_unit *unit, size_t size);
#define MR_LC_NEW(unit, type, count) ((type *)mr_lc_alloc(unit, (count) * sizeof(type)))
/* For an array that began as NULL and grows only thus: returns it with room for one more item. */
void *mr_lc_grow(mr_lc_unit *unit, void *items, size_t count, size_t item_size);
void mr_lc_unit_clear(mr_lc_unit *unit);

/* Numbers distinct keys from 0. A key that is new gets the number of those before it. */
uint32_t mr_lc_intern(mr_lc_unit *unit, mr_symbols *seen, const void *key, size_t size);

#endif
