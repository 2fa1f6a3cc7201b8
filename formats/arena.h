/* Memory for many small things that end together. A zeroed arena is ready to use. */
#ifndef MR_FORMATS_ARENA_H
#define MR_FORMATS_ARENA_H

#include "engine/common.h"

typedef struct {
    struct mr_arena_block *blocks; /* The newest and largest first. */
    size_t used;                   /* Of the newest. */
    size_t total;                  /* Handed out since the last reset. */
} mr_arena;

/* Aligned for a pointer, and never moved. NULL if memory ran out. */
void *mr_arena_take(mr_arena *arena, size_t size);
/* Ends all that was taken, but keeps memory for the next round. */
void mr_arena_reset(mr_arena *arena);
void mr_arena_clear(mr_arena *arena);

#endif
