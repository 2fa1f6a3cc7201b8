#include "lua/compiler/common/unit.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_SIZE = 32 << 10, BYTES_MAX = 64 << 20, FIRST_CAPACITY = 2 };

struct mr_lc_chunk {
    struct mr_lc_chunk *next;
    size_t size;
    size_t used;
    _Alignas(max_align_t) char bytes[];
};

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
        mr_lc_reject(unit, "there was no memory to compile it");
}

void *mr_lc_alloc(mr_lc_unit *unit, size_t size)
{
    size += -size % _Alignof(max_align_t);
    unit->bytes += size;
    if (unit->bytes > BYTES_MAX)
        mr_lc_reject_size(unit);
    struct mr_lc_chunk *chunk = unit->chunks;
    if (!chunk || chunk->size - chunk->used < size) {
        size_t room = MR_MAX(size, (size_t)CHUNK_SIZE);
        chunk = malloc(sizeof *chunk + room);
        if (!chunk)
            mr_lc_reject(unit, "there was no memory to compile it");
        *chunk = (struct mr_lc_chunk){.next = unit->chunks, .size = room};
        unit->chunks = chunk;
    }
    void *memory = chunk->bytes + chunk->used;
    chunk->used += size;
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

void mr_lc_unit_clear(mr_lc_unit *unit)
{
    while (unit->chunks) {
        struct mr_lc_chunk *next = unit->chunks->next;
        free(unit->chunks);
        unit->chunks = next;
    }
}

uint32_t mr_lc_intern(mr_lc_unit *unit, mr_symbols *seen, const void *key, size_t size)
{
    uint32_t symbol = mr_symbols_add_bytes(seen, key, size);
    mr_lc_check_alloc(unit, symbol == MR_NONE ? -1 : 0);
    return symbol - 1;
}
