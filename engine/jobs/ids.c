#include "engine/jobs/ids.h"

#include "engine/host.h"
#include "util/column.h"
#include "util/hash.h"

#include <stdlib.h>

void mr_ids_clear(mr_ids *ids)
{
    for (size_t i = 0; ids->has_long && i < ids->bucket_count; i++) {
        if (ids->buckets[i].slot != MR_NONE)
            mr_ids_discard(&ids->by_slot[ids->buckets[i].slot]);
    }
    mr_column_free(ids->by_slot);
    mr_column_free(ids->buckets);
}

static void insert(mr_ids *ids, mr_id_bucket bucket)
{
    size_t mask = ids->bucket_count - 1;
    size_t i = bucket.hash & mask;
    while (ids->buckets[i].slot != MR_NONE)
        i = (i + 1) & mask;
    ids->buckets[i] = bucket;
}

int mr_ids_grow(mr_ids *ids, uint32_t capacity, mr_error *err)
{
    if (MR_GROW_ZEROED(ids->by_slot, capacity, err) < 0)
        return -1;
    mr_id_bucket *old = ids->buckets;
    size_t old_count = ids->bucket_count;
    size_t count = MR_MAX(old_count, 16);
    while (count < 2 * (size_t)capacity)
        count *= 2;
    if (count == old_count)
        return 0;
    mr_id_bucket *buckets = NULL;
    if (MR_GROW(buckets, count, err) < 0)
        return -1;
    ids->buckets = memset(buckets, 0xff, count * sizeof *buckets);
    ids->bucket_count = count;
    if (!old)
        ids->seed = mr_hash_seed(buckets);
    for (size_t i = 0; old && i < old_count; i++) {
        if (old[i].slot != MR_NONE)
            insert(ids, old[i]);
    }
    mr_column_free(old);
    return 0;
}

int mr_ids_prepare(const mr_ids *ids, const char *text, mr_id *id, mr_error *err)
{
    size_t length = strlen(text);
    *id = (mr_id){.hash = mr_hash(text, length, ids->seed)};
    /* The rest of the job is stored while the bucket is on its way from memory. */
    mr_ids_prefetch(ids, id->hash);
    id->is_long = length >= MR_ID_INLINE;
    char *copy = id->bytes;
    if (id->is_long) {
        if (!(copy = malloc(length + 1)))
            return mr_fail_memory(err);
        memcpy(id->bytes, &copy, sizeof copy);
    }
    memcpy(copy, text, length + 1);
    return 0;
}

void mr_ids_discard(mr_id *id)
{
    if (id->is_long) {
        char *text;
        memcpy(&text, id->bytes, sizeof text);
        free(text);
    }
    id->is_long = false;
    id->bytes[0] = '\0';
}

static inline uint32_t find(const mr_ids *ids, const char *text, uint32_t hash)
{
    size_t mask = ids->bucket_count - 1;
    for (size_t i = hash;; i++) {
        mr_id_bucket bucket = ids->buckets[i & mask];
        if (bucket.slot == MR_NONE ||
            (bucket.hash == hash && strcmp(mr_ids_text(ids, bucket.slot), text) == 0))
            return bucket.slot;
    }
}

uint32_t mr_ids_find(const mr_ids *ids, const char *text)
{
    return find(ids, text, mr_hash(text, strlen(text), ids->seed));
}

uint32_t mr_ids_find_prepared(const mr_ids *ids, const mr_id *id)
{
    return find(ids, mr_id_text(id), id->hash);
}

void mr_ids_add(mr_ids *ids, uint32_t slot, const mr_id *id)
{
    ids->by_slot[slot] = *id;
    ids->has_long |= id->is_long;
    insert(ids, (mr_id_bucket){id->hash, slot});
}

/* Later buckets move up into the hole, so that no tombstones pile up. */
void mr_ids_unlink(mr_ids *ids, uint32_t slot)
{
    mr_id_bucket *buckets = ids->buckets;
    size_t mask = ids->bucket_count - 1;
    size_t hole = ids->by_slot[slot].hash & mask;
    while (buckets[hole].slot != slot)
        hole = (hole + 1) & mask;
    for (size_t i = (hole + 1) & mask; buckets[i].slot != MR_NONE; i = (i + 1) & mask) {
        if (((i - buckets[i].hash) & mask) >= ((i - hole) & mask)) {
            buckets[hole] = buckets[i];
            hole = i;
        }
    }
    buckets[hole].slot = MR_NONE;
}

void mr_ids_remove(mr_ids *ids, uint32_t slot)
{
    mr_ids_unlink(ids, slot);
    mr_ids_discard(&ids->by_slot[slot]);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Compares the numbers that both texts begin with, and steps past them if they are equal. */
static int compare_numbers(const char **a, const char **b)
{
    while (**a == '0')
        ++*a;
    while (**b == '0')
        ++*b;
    int first_difference = 0;
    for (; is_digit(**a) && is_digit(**b); ++*a, ++*b) {
        if (!first_difference)
            first_difference = **a - **b;
    }
    int longer = is_digit(**a) - is_digit(**b);
    return longer ? longer : first_difference;
}

int mr_compare_ids(const char *a, const char *b)
{
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    if (is_digit(a[same]) && is_digit(b[same]) && !a[same + 1] && !b[same + 1])
        return a[same] - b[same]; /* The common case: only the last digit differs. */
    while (same > 0 && is_digit(a[same - 1]))
        same--;
    for (const char *x = a + same, *y = b + same; *x || *y;) {
        int order = is_digit(*x) && is_digit(*y) ? compare_numbers(&x, &y)
                                                 : (unsigned char)*x++ - (unsigned char)*y++;
        if (order)
            return order;
    }
    return strcmp(a, b); /* They differ in leading zeros, if at all. */
}
