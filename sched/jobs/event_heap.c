#include "sched/jobs/event_heap.h"

#include "util/array.h"

static bool is_before(const mr_sched_event *a, const mr_sched_event *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return a->kind != b->kind ? a->kind < b->kind : a->job < b->job;
}

int mr_event_heap_push(mr_event_heap *heap, mr_sched_event event, mr_error *err)
{
    if (MR_RESERVE(heap->events, heap->capacity, heap->count + 1, err) < 0)
        return -1;
    size_t at = heap->count++;
    for (; at && is_before(&event, &heap->events[(at - 1) / 2]); at = (at - 1) / 2)
        heap->events[at] = heap->events[(at - 1) / 2];
    heap->events[at] = event;
    return 0;
}

mr_sched_event mr_event_heap_pop(mr_event_heap *heap)
{
    mr_sched_event *events = heap->events, first = events[0], last = events[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && is_before(&events[child + 1], &events[child]);
        if (!is_before(&events[child], &last))
            break;
        events[at] = events[child];
    }
    events[at] = last;
    return first;
}
