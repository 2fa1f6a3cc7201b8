#include "lua/compiler/common/compilation_unit.h"

#include <stdarg.h>
#include <stdio.h>

enum { BYTES_MAX = 64 << 20, FIRST_CAPACITY = 2 };

static void locate(const mr_lc_unit *unit, mr_lc_diagnostic *rejection)
{
    snprintf(rejection->file, sizeof rejection->file, "%s", mr_or_empty(unit->file));
    rejection->line = unit->line;
}

void mr_lc_note_misspelling(mr_lc_unit *unit, const char *message)
{
    mr_lc_diagnostic *first = unit->misspelling;
    if (*first->reason)
        return;
    snprintf(first->reason, sizeof first->reason, "%s", message);
    locate(unit, first);
}

void mr_lc_reject(mr_lc_unit *unit, const char *format, ...)
{
    mr_lc_diagnostic *rejection = unit->rejection;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rejection->reason, sizeof rejection->reason, format, arguments);
    va_end(arguments);
    locate(unit, rejection);
    lua_error(unit->lua);
    __builtin_unreachable();
}

void mr_lc_reject_size(mr_lc_unit *unit)
{
    mr_lc_reject(unit, "it is too long, once its loops are unrolled and its calls expanded");
}

void mr_lc_check_alloc(mr_lc_unit *unit, int status)
{
    if (status < 0)
        mr_lc_reject(unit, MR_LC_NO_MEMORY);
}

void *mr_lc_alloc(mr_lc_unit *unit, size_t size)
{
    if (unit->arena.total + size > BYTES_MAX)
        mr_lc_reject_size(unit);
    void *memory = mr_arena_take(&unit->arena, size);
    if (!memory)
        mr_lc_reject(unit, MR_LC_NO_MEMORY);
    return memset(memory, 0, size);
}

void *mr_lc_grow(mr_lc_unit *unit, void *items, size_t count, size_t item_size)
{
    if (!items)
        return mr_lc_alloc(unit, FIRST_CAPACITY * item_size);
    bool is_full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    if (!is_full)
        return items;
    return memcpy(mr_lc_alloc(unit, 2 * count * item_size), items, count * item_size);
}

uint32_t mr_lc_intern(mr_lc_unit *unit, mr_symbols *seen, const void *key, size_t size)
{
    uint32_t symbol = mr_symbols_add_bytes(seen, key, size);
    mr_lc_check_alloc(unit, symbol == MR_NONE ? -1 : 0);
    return symbol - 1;
}
