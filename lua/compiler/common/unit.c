#include "lua/compiler/common/unit.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_SIZE = 32 << 10, BYTES_MAX = 64 << 20, FIRST_CAPACITY = 2 };

struct mr_chunk {
    struct mr_chunk *next;
    size_t size;
    size_t used;
    _Alignas(max_align_t) char bytes[];
};

static void locate(const mr_work *work, mr_refusal *refusal)
{
    snprintf(refusal->file, sizeof refusal->file, "%s", mr_or_empty(work->file));
    refusal->line = work->line;
}

void mr_note_misspelling(mr_work *work, const char *message)
{
    mr_refusal *first = work->misspelling;
    if (*first->reason)
        return;
    snprintf(first->reason, sizeof first->reason, "%s", message);
    locate(work, first);
}

void mr_reject_value(mr_work *work, const char *format, ...)
{
    mr_refusal *refusal = work->refusal;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal->reason, sizeof refusal->reason, format, arguments);
    va_end(arguments);
    locate(work, refusal);
    lua_error(work->lua);
    __builtin_unreachable();
}

void mr_refuse_size(mr_work *work)
{
    mr_reject_value(work, "it is too long, once its loops are unrolled and its calls expanded");
}

void mr_need(mr_work *work, int status)
{
    if (status < 0)
        mr_reject_value(work, "there was no memory to compile it");
}

void *mr_allocate(mr_work *work, size_t size)
{
    size += -size % _Alignof(max_align_t);
    work->bytes += size;
    if (work->bytes > BYTES_MAX)
        mr_refuse_size(work);
    struct mr_chunk *chunk = work->chunks;
    if (!chunk || chunk->size - chunk->used < size) {
        size_t room = MR_MAX(size, (size_t)CHUNK_SIZE);
        chunk = malloc(sizeof *chunk + room);
        if (!chunk)
            mr_reject_value(work, "there was no memory to compile it");
        *chunk = (struct mr_chunk){.next = work->chunks, .size = room};
        work->chunks = chunk;
    }
    void *memory = chunk->bytes + chunk->used;
    chunk->used += size;
    return memset(memory, 0, size);
}

void *mr_extend(mr_work *work, void *items, size_t count, size_t item_size)
{
    if (!items)
        return mr_allocate(work, FIRST_CAPACITY * item_size);
    bool is_full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    if (!is_full)
        return items;
    return memcpy(mr_allocate(work, 2 * count * item_size), items, count * item_size);
}

void mr_work_clear(mr_work *work)
{
    while (work->chunks) {
        struct mr_chunk *next = work->chunks->next;
        free(work->chunks);
        work->chunks = next;
    }
}

uint32_t mr_intern(mr_work *work, mr_symbols *seen, const void *key, size_t size)
{
    uint32_t symbol = mr_symbols_add_bytes(seen, key, size);
    mr_need(work, symbol == MR_NONE ? -1 : 0);
    return symbol - 1;
}
