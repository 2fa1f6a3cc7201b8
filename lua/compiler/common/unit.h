/* What every stage of one compilation shares: its memory, and the way to give up.
 *
 * A compilation runs inside one protected Lua call, and giving up raises a Lua error. So any
 * function that takes an mr_work, or something that holds one, may not return.
 */
#ifndef MR_LUA_COMPILER_COMMON_UNIT_H
#define MR_LUA_COMPILER_COMMON_UNIT_H

#include "lua/compiler/compile.h"

typedef struct {
    lua_State *lua;
    mr_refusal *refusal;
    mr_refusal *misspelling;
    const char *file; /* This and `line`: where the compiler is in the policy. */
    int line;
    struct mr_chunk *chunks;
    size_t bytes;
} mr_work;

/* The reason completes the sentence "It is interpreted because ...". */
_Noreturn void mr_reject_value(mr_work *work, const char *format, ...) MR_PRINTF(2, 3);
_Noreturn void mr_refuse_size(mr_work *work);
/* Keeps the first such message for `moonrank check`, and goes on. */
void mr_note_misspelling(mr_work *work, const char *message);
/* Gives up if `status` is negative, as that of an allocation that failed. */
void mr_need(mr_work *work, int status);

/* Zeroed memory that lasts until mr_work_clear. */
void *mr_allocate(mr_work *work, size_t size);
#define MR_NEW(work, type, count) ((type *)mr_allocate(work, (count) * sizeof(type)))
/* For an array that began as NULL and grows only thus: returns it with room for one more item. */
void *mr_extend(mr_work *work, void *items, size_t count, size_t item_size);
void mr_work_clear(mr_work *work);

/* Numbers distinct keys from 0. A key that is new gets the number of those before it. */
uint32_t mr_intern(mr_work *work, mr_symbols *seen, const void *key, size_t size);

#endif
