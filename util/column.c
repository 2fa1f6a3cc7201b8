#define _DEFAULT_SOURCE 1 /* For madvise. */

#include "util/column.h"

#include "util/hash.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Large blocks all begin at the same place in a page, so the cells of one job would all fall into
 * one set of the processor's cache and evict each other. Each column therefore starts on a cache
 * line of its own choosing. */
enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };

typedef struct {
    char *block;
    size_t bytes;
} header; /* Lies just before the first cell. */

static char *cells_of(const void *column)
{
    char *cells;
    memcpy(&cells, column, sizeof cells);
    return cells;
}

static header header_of(const void *column)
{
    header found = {0};
    if (cells_of(column))
        memcpy(&found, cells_of(column) - sizeof found, sizeof found);
    return found;
}

static size_t offset_in(const char *block, const void *column)
{
    size_t line = mr_hash_address(column) / 2 % (PAGE / MR_CACHE_LINE);
    return sizeof(header) + (line * MR_CACHE_LINE - (uintptr_t)block - sizeof(header)) % PAGE;
}

/* A long column asks for huge pages, which spare most page faults and most misses of the
 * processor's table of pages. Its block then fills whole ones, along with malloc's own few bytes.
 */
static char *resize_block(char *old, size_t size)
{
    if (size < HUGE_PAGE + HUGE_PAGE / 2) /* Just past one, a second would stand nearly empty. */
        return realloc(old, size);
    size = ((size + MR_CACHE_LINE) / HUGE_PAGE + 1) * HUGE_PAGE - MR_CACHE_LINE;
    char *block = realloc(old, size);
    size_t into_page = (uintptr_t)block % PAGE;
    if (block)
        madvise(block - into_page, into_page + size, MADV_HUGEPAGE);
    return block;
}

int mr_column_grow(void *column, size_t cells, size_t cell_size, mr_error *err)
{
    header old = header_of(column);
    size_t bytes = cells * cell_size;
    if (old.block && bytes <= old.bytes)
        return 0;
    /* The pointer may have been moved since the column last grew, so this is not offset_in. */
    size_t old_offset = old.block ? (size_t)(cells_of(column) - old.block) : 0;
    char *block = resize_block(old.block, sizeof(header) + PAGE + bytes);
    if (!block)
        return mr_fail_memory(err);
    char *first = block + offset_in(block, column);
    if (first != block + old_offset)
        memmove(first, block + old_offset, old.bytes);
    memcpy(first - sizeof(header), &(header){block, bytes}, sizeof(header));
    memcpy(column, &first, sizeof first);
    return 0;
}

int mr_column_grow_zeroed(void *column, size_t cells, size_t cell_size, mr_error *err)
{
    size_t old_bytes = header_of(column).bytes;
    if (mr_column_grow(column, cells, cell_size, err) < 0)
        return -1;
    memset(cells_of(column) + old_bytes, 0, header_of(column).bytes - old_bytes);
    return 0;
}

void mr_column_free(void *cells)
{
    free(header_of(&cells).block);
}
