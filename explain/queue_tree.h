/* Explains what a queue tree does to the order: what two jobs' queues show where their paths from
 * root part, and which offsets and fences lie on one job's path. */
#pragma once

#include "engine/multifactor/queue_rules.h"
#include "util/buffer.h"

/* One of two jobs, as seen from the lowest queue that holds both. */
typedef struct {
    const char *queue;   /* The job's own; NULL if the reader may not see it. */
    size_t fence_length; /* Of the name of the highest fenced queue that is not shared, or 0. */
    int64_t offset;      /* The sum of the offsets that no fence hides. */
} mr_queue_side;

/* Fills in the sides of two jobs in the queues `a` and `b`. Returns whether the tree treats them
 * differently, so that their own priorities do not settle their order. */
bool mr_find_queue_sides(const mr_rules *rules, const char *a, const char *b, mr_queue_side *side_a,
                         mr_queue_side *side_b);

/* Returns what a job of that priority counts for against the other side. */
static inline int64_t mr_shown_priority(const mr_queue_side *side, uint32_t priority)
{
    return mr_queue_shows(side->offset, side->fence_length > 0, priority);
}

/* Writes a sentence on what the job counts for, and why. */
void mr_put_queue_side(mr_buffer *out, const mr_queue_side *side, const char *id,
                       uint32_t priority);
/* Writes a sentence for each queue on the path that has an offset or a fence. */
void mr_put_queue_path(mr_buffer *out, const mr_rules *rules, const char *queue);
