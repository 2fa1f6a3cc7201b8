/* An arena allocator, for many small objects that are freed together. A zeroed arena is empty. */
#pragma once

#include "util/error.h"

typedef struct {
    struct mr_arena_block *blocks; /* The newest and largest first. */
    char *next;                    /* The newest's unused part, */
    size_t left;                   /* and its size. */
    size_t total;                  /* Bytes allocated since the last reset. */
} mr_arena;

/* Adds a block of at least `size` bytes. Only mr_arena_take needs it. */
bool mr_arena_grow(mr_arena *arena, size_t size);

/* Aligned for a pointer, and never moved. NULL if memory ran out. */
static inline void *mr_arena_take(mr_arena *arena, size_t size)
{
    size = (size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    if (size >= arena->left && !mr_arena_grow(arena, size))
        return NULL;
    arena->next += size;
    arena->left -= size;
    arena->total += size;
    return arena->next - size;
}

/* Frees all objects, but keeps the memory for reuse. */
void mr_arena_reset(mr_arena *arena);
void mr_arena_clear(mr_arena *arena);
