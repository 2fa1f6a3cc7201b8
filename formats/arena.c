#include "formats/arena.h"

#include <stdlib.h>

struct mr_arena_block {
    struct mr_arena_block *next;
    size_t size;
    char bytes[];
};

void *mr_arena_take(mr_arena *arena, size_t size)
{
    size = (size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    if (!arena->blocks || size > arena->blocks->size - arena->used) {
        size_t room = size + (arena->blocks ? 2 * arena->blocks->size : 4096);
        struct mr_arena_block *block = malloc(sizeof *block + room);
        if (!block)
            return NULL;
        block->next = arena->blocks;
        block->size = room;
        arena->blocks = block;
        arena->used = 0;
    }
    arena->used += size;
    arena->total += size;
    return arena->blocks->bytes + arena->used - size;
}

void mr_arena_reset(mr_arena *arena)
{
    while (arena->blocks && arena->blocks->next) {
        struct mr_arena_block *older = arena->blocks->next;
        arena->blocks->next = older->next;
        free(older);
    }
    arena->used = arena->total = 0;
}

void mr_arena_clear(mr_arena *arena)
{
    mr_arena_reset(arena);
    free(arena->blocks);
    arena->blocks = NULL;
}
