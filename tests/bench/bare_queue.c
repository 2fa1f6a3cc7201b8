#include "tests/bench/baselines.h"
#include "tests/bench/bench.h"
#include "util/hash.h"

#include <stdlib.h>

typedef struct bare_job {
    struct bare_job *next; /* In its bucket. */
    char id[];
} bare_job;

typedef struct {
    uint64_t key; /* Priority, then earliness. */
    bare_job *job;
} entry;

struct bare_queue {
    entry *heap;
    size_t count;
    uint32_t arrivals;
    bare_job **buckets;
    size_t mask;
};

bare_queue *bare_queue_new(size_t capacity)
{
    size_t buckets = 16;
    while (buckets < capacity)
        buckets *= 2;
    bare_queue *queue = bench_alloc(1, sizeof *queue);
    queue->heap = bench_alloc(capacity, sizeof(entry));
    queue->buckets = bench_alloc(buckets, sizeof(bare_job *));
    queue->mask = buckets - 1;
    return queue;
}

void bare_queue_free(bare_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        free(queue->heap[i].job);
    free(queue->heap);
    free(queue->buckets);
    free(queue);
}

/* The link that points to the job with that id, or the empty one at the end of its bucket. */
static bare_job **link_to(const bare_queue *queue, const char *id, size_t length)
{
    bare_job **link = &queue->buckets[mr_hash(id, length, 1) & queue->mask];
    while (*link && strcmp((*link)->id, id) != 0)
        link = &(*link)->next;
    return link;
}

void bare_queue_submit(bare_queue *queue, const char *id, uint32_t priority)
{
    size_t length = strlen(id);
    bare_job **link = link_to(queue, id, length);
    bare_job *job = *link ? NULL : malloc(sizeof *job + length + 1);
    if (!job)
        abort();
    job->next = NULL;
    memcpy(job->id, id, length + 1);
    *link = job;

    entry added = {(uint64_t)priority << 32 | ~queue->arrivals++, job};
    size_t i = queue->count++;
    for (; i > 0 && queue->heap[(i - 1) / 2].key < added.key; i = (i - 1) / 2)
        queue->heap[i] = queue->heap[(i - 1) / 2];
    queue->heap[i] = added;
}

const char *bare_queue_take(bare_queue *queue)
{
    entry *heap = queue->heap;
    const char *id = heap[0].job->id;
    size_t count = --queue->count, i = 0;
    entry last = heap[count];
    for (size_t child; (child = 2 * i + 1) < count; i = child) {
        child += child + 1 < count && heap[child + 1].key > heap[child].key;
        if (heap[child].key <= last.key)
            break;
        heap[i] = heap[child];
    }
    heap[i] = last;
    return id;
}

const char *bare_queue_take_by_rescan(bare_queue *queue)
{
    entry *best = queue->heap;
    for (entry *other = queue->heap; other < queue->heap + queue->count; other++)
        best = other->key > best->key ? other : best;
    const char *id = best->job->id;
    *best = queue->heap[--queue->count];
    return id;
}

void bare_queue_finish(bare_queue *queue, const char *id)
{
    bare_job **link = link_to(queue, id, strlen(id));
    bare_job *job = *link;
    if (!job)
        abort();
    *link = job->next;
    free(job);
}
