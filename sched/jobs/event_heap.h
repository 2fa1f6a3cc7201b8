/* The events of a simulation that are still to come, earliest first. A zeroed heap is empty. */
#pragma once

#include "util/error.h"

/* Events of one second are handled in this order. */
typedef enum {
    MR_EVENT_END,
    MR_EVENT_CANCEL,
    MR_EVENT_RESERVATION, /* A reservation or an outage begins or ends. */
    MR_EVENT_WAKE,        /* A blocked job may have become eligible. */
} mr_event_kind;

typedef struct {
    mr_time time;
    mr_event_kind kind;
    uint32_t job;
} mr_sched_event;

typedef struct {
    mr_sched_event *events;
    size_t count;
    size_t capacity;
} mr_event_heap;

int mr_event_heap_push(mr_event_heap *heap, mr_sched_event event, mr_error *err);
/* Removes and returns the first event. There must be one. */
mr_sched_event mr_event_heap_pop(mr_event_heap *heap);

static inline mr_time mr_event_heap_next_time(const mr_event_heap *heap)
{
    return heap->count ? heap->events[0].time : MR_NEVER;
}
