/* Which nodes a job may use, given reservations and outages. */
#pragma once

#include "sched/state.h"

/* Sets up the cluster's reservations and outages, and the events at which they begin and end. */
void mr_init_reservations(mr_sched *s);
/* Drops those that have ended, and works out which nodes are up now. */
void mr_update_reservations(mr_sched *s);

/* Returns the cluster's string for the reservation of that name, or NULL if it has none. */
const char *mr_find_reservation_name(const mr_sched *s, const char *name);
/* Returns the job's own reservation that is in force at `time`, or else its next one, or NULL. */
static inline mr_reservation_state *
mr_own_reservation(const mr_sched *s, const mr_sched_request *request, mr_time time)
{
    for (size_t i = 0; request->reservation && i < s->reservation_count; i++) {
        const mr_sched_reservation *given = s->reservations[i].given;
        if (given->name == request->reservation && given->end > time)
            return &s->reservations[i];
    }
    return NULL;
}

/* Sets `usable` to the nodes that are up now and that reservations leave to the job, if it starts
 * at `start` and runs to its limit. Returns the reservation in its way that ends first, or NULL. */
const mr_sched_reservation *mr_usable_nodes(const mr_sched *s, const mr_sched_request *request,
                                            mr_time start, mr_node_set usable);

static inline bool mr_is_partition_down(const mr_sched *s, const mr_sched_request *request)
{
    return s->cluster->partitions[request->partition].down_from <= s->now;
}
