/* The state that all stages of one compilation share: its memory and its error exit.
 *
 * A compilation runs inside one protected Lua call, and rejecting the policy raises a Lua error. So
 * any function that takes an mr_lc_unit, or something that holds one, may not return. */
#pragma once

#include "lua/compiler/compile.h"
#include "util/arena.h"

typedef struct {
    lua_State *lua;
    bool sorts_keys; /* As in mr_compile_request. */
    mr_lc_diagnostic *rejection;
    mr_lc_diagnostic *misspelling;
    const char *file; /* The source position that is being compiled. */
    int line;
    mr_arena arena; /* The caller clears it after the compilation. */
} mr_lc_unit;

/* Ends the compilation. The reason completes the sentence "It is interpreted because ...". */
_Noreturn void mr_lc_reject(mr_lc_unit *unit, const char *format, ...) MR_PRINTF(2, 3);
_Noreturn void mr_lc_reject_size(mr_lc_unit *unit);
/* Records the first misspelt field for `moonrank check`. The compilation continues. */
void mr_lc_note_misspelling(mr_lc_unit *unit, const char *message);
/* Ends the compilation if `status`, the result of an allocation, is negative. */
void mr_lc_check_alloc(mr_lc_unit *unit, int status);

/* Returns zeroed memory that lasts for the compilation. */
void *mr_lc_alloc(mr_lc_unit *unit, size_t size);
#define MR_LC_NEW(unit, type, count) ((type *)mr_lc_alloc(unit, (count) * sizeof(type)))
/* Returns `items` with capacity for one more. The array must start as NULL and grow only here. */
void *mr_lc_grow(mr_lc_unit *unit, void *items, size_t count, size_t item_size);

/* Returns the key's index. Distinct keys are numbered from 0, in the order of first use. */
uint32_t mr_lc_intern(mr_lc_unit *unit, mr_symbols *seen, const void *key, size_t size);
