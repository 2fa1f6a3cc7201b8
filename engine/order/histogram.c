/* Reads a subqueue of the order as a histogram: its run and its arrivals, merged. */
#include "engine/order/pending_set.h"

typedef struct {
    mr_bucket *buckets;
    size_t capacity;
    size_t count;
    uint32_t last; /* No ready row has priority 0. */
} tally;

static inline void add(tally *t, uint32_t priority)
{
    if (priority != t->last) {
        t->last = priority;
        if (t->count++ < t->capacity)
            t->buckets[t->count - 1] = (mr_bucket){priority, 1};
    } else if (t->count <= t->capacity) {
        t->buckets[t->count - 1].rows++;
    }
}

size_t mr_order_histogram(mr_order *order, mr_by by, uint32_t key, mr_bucket *buckets,
                          size_t capacity)
{
    const mr_order_index *index = mr_order_get_index(order, by);
    if (key >= index->count)
        return 0;
    const mr_subqueue *subqueue = &index->subqueues[key];
    const uint32_t *priority = order->rows->priority;

    /* The arrivals' priorities stand in for slots here, and come out highest first. */
    uint32_t *arrived = order->scratch;
    for (uint32_t i = 0; i < subqueue->heap_count; i++)
        order->sorter.items[i] =
            (mr_sort_item){~subqueue->heap[i].priority, subqueue->heap[i].priority};
    mr_sort(&order->sorter, subqueue->heap_count, arrived);

    tally t = {buckets, capacity, 0, 0};
    uint32_t next = 0;
    for (uint32_t position = mr_order_first(order, by, key); position != MR_NONE;
         position = mr_order_after(order, by, key, position)) {
        uint32_t row = order->run[position];
        while (next < subqueue->heap_count && arrived[next] > priority[row])
            add(&t, arrived[next++]);
        add(&t, priority[row]);
    }
    while (next < subqueue->heap_count)
        add(&t, arrived[next++]);
    return t.count;
}
