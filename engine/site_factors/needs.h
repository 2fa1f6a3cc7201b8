/* The optional inputs of a policy. A policy declares those that it reads, so that no other pays for
 * them, and so that a host which cannot know one rejects the policy. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/jobs/fields.h"

typedef enum {
    MR_NEED_MACHINE,
    MR_NEED_MAINTENANCE,
    MR_NEED_GPU_TYPE,
    MR_NEED_HISTORY,
    MR_NEED_BYPASSED,
    MR_NEED_COUNT, /* Also stands for no need at all. */
} mr_need;

#define MR_HISTORY_WINDOW_MAX ((mr_time)3660 * 86400)

/* Zeroed, it needs nothing. */
typedef struct {
    unsigned kinds; /* A bit for each mr_need. */
    mr_time window; /* The seconds of history, if that is needed. */
} mr_needs;

/* The keys of a policy's `needs`, by mr_need, then NULL. */
extern const char *const mr_need_names[];

static inline bool mr_has_need(mr_needs needs, mr_need need)
{
    return needs.kinds >> need & 1;
}

static inline mr_needs mr_needs_union(mr_needs a, mr_needs b)
{
    return (mr_needs){a.kinds | b.kinds, MR_MAX(a.window, b.window)};
}

/* Whether anything is needed that the jobs do not carry themselves. */
static inline bool mr_needs_cluster_state(mr_needs needs)
{
    return needs.kinds & ~(1U << MR_NEED_GPU_TYPE);
}

/* Returns what a policy must declare to read a number, or MR_NEED_COUNT. */
mr_need mr_need_of_number(mr_number number);
/* Returns the same for a field of `job`. */
mr_need mr_need_of_field(const mr_field *field);
/* Whether a policy with these needs may read the field. */
bool mr_may_read_field(mr_needs needs, const mr_field *field);
