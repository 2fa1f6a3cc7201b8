#include "util/arena.h"

#include <stdlib.h>

struct mr_arena_block {
    struct mr_arena_block *next;
    size_t size;
    char bytes[];
};

bool mr_arena_grow(mr_arena *arena, size_t size)
{
    size_t capacity = size + (arena->blocks ? 2 * arena->blocks->size : 4096);
    struct mr_arena_block *block = malloc(sizeof *block + capacity);
    if (!block)
        return false;
    block->next = arena->blocks;
    block->size = capacity;
    *arena = (mr_arena){block, block->bytes, capacity, arena->total};
    return true;
}

void mr_arena_reset(mr_arena *arena)
{
    while (arena->blocks && arena->blocks->next) {
        struct mr_arena_block *older = arena->blocks->next;
        arena->blocks->next = older->next;
        free(older);
    }
    if (arena->blocks)
        *arena = (mr_arena){arena->blocks, arena->blocks->bytes, arena->blocks->size, 0};
}

void mr_arena_clear(mr_arena *arena)
{
    mr_arena_reset(arena);
    free(arena->blocks);
    *arena = (mr_arena){0};
}
