/* Job ids: the id of each slot, and a hash table from id back to slot. */
#pragma once

#include "util/error.h"

#include <string.h>

enum { MR_ID_INLINE = 19 };

typedef struct {
    char bytes[MR_ID_INLINE]; /* The id, padded with NULs, or if it is long a pointer to it. */
    bool is_long;
    uint32_t hash;
} mr_id;

typedef struct {
    uint32_t hash;
    uint32_t slot; /* MR_NONE: vacant. */
} mr_id_bucket;

typedef struct {
    mr_id *by_slot;
    mr_id_bucket *buckets;
    size_t bucket_count;
    uint64_t seed;
    bool has_long; /* Some id may need freeing. */
} mr_ids;

void mr_ids_clear(mr_ids *ids);
/* Allocates for the slots below `capacity`. */
int mr_ids_grow(mr_ids *ids, uint32_t capacity, mr_error *err);

/* Hashes `text` and copies it into `id`, which must then be added or discarded. */
int mr_ids_prepare(const mr_ids *ids, const char *text, mr_id *id, mr_error *err);
void mr_ids_discard(mr_id *id);
/* Returns the slot that already has a prepared id, or MR_NONE. */
uint32_t mr_ids_find_prepared(const mr_ids *ids, const mr_id *id);
void mr_ids_add(mr_ids *ids, uint32_t slot, const mr_id *id);
void mr_ids_remove(mr_ids *ids, uint32_t slot);
/* Like mr_ids_remove, but it does not free a long id. */
void mr_ids_unlink(mr_ids *ids, uint32_t slot);
/* Returns the slot with that id, or MR_NONE. */
uint32_t mr_ids_find(const mr_ids *ids, const char *text);

static inline const char *mr_id_text(const mr_id *id)
{
    if (!id->is_long)
        return id->bytes;
    const char *text;
    memcpy(&text, id->bytes, sizeof text);
    return text;
}

static MR_ALWAYS_INLINE void mr_ids_prefetch(const mr_ids *ids, uint32_t hash)
{
    __builtin_prefetch(&ids->buckets[hash & (ids->bucket_count - 1)]);
}

static inline const char *mr_ids_text(const mr_ids *ids, uint32_t slot)
{
    return mr_id_text(&ids->by_slot[slot]);
}
