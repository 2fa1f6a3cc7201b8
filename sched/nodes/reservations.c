#include "sched/nodes/reservations.h"

#include <stdlib.h>

static int compare_starts(const void *left, const void *right)
{
    const mr_sched_reservation *a = ((const mr_reservation_state *)left)->given;
    const mr_sched_reservation *b = ((const mr_reservation_state *)right)->given;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a > b) - (a < b);
}

static void add(mr_sched *s, const mr_sched_reservation *given)
{
    mr_node_set nodes = mr_sched_new_set(s);
    if (!nodes.words)
        return;
    mr_nodes_put_list(nodes, &given->nodes, true);
    mr_reservation_state *state = given->is_outage ? &s->outages[s->outage_count++]
                                                   : &s->reservations[s->reservation_count++];
    *state = (mr_reservation_state){.given = given, .nodes = nodes};
    if (given->start > s->now)
        mr_sched_add_event(s, given->start, MR_EVENT_RESERVATION, 0);
    mr_sched_add_event(s, given->end, MR_EVENT_RESERVATION, 0);
}

void mr_init_reservations(mr_sched *s)
{
    const mr_sched_cluster *cluster = s->cluster;
    s->reservations = mr_sched_allocate(s, cluster->reservation_count, sizeof *s->reservations);
    s->outages = mr_sched_allocate(s, cluster->reservation_count, sizeof *s->outages);
    if (!s->reservations || !s->outages)
        return;
    for (size_t i = 0; i < cluster->reservation_count; i++) {
        const mr_sched_reservation *given = &cluster->reservations[i];
        if (given->end > MR_MAX(s->now, given->start))
            add(s, given);
    }
    qsort(s->reservations, s->reservation_count, sizeof *s->reservations, compare_starts);
    qsort(s->outages, s->outage_count, sizeof *s->outages, compare_starts);
    mr_update_reservations(s);
}

static size_t drop_ended(mr_reservation_state *list, size_t count, mr_time now)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (list[i].given->end > now)
            list[kept++] = list[i];
    }
    return kept;
}

void mr_update_reservations(mr_sched *s)
{
    s->reservation_count = drop_ended(s->reservations, s->reservation_count, s->now);
    s->outage_count = drop_ended(s->outages, s->outage_count, s->now);
    mr_nodes_put(s->up, 0, (uint32_t)s->cluster->node_count, true);
    for (size_t i = 0; i < s->outage_count && s->outages[i].given->start <= s->now; i++)
        mr_nodes_subtract(s->up, s->outages[i].nodes);
}

const char *mr_find_reservation_name(const mr_sched *s, const char *name)
{
    for (size_t i = 0; *mr_or_empty(name) && i < s->cluster->reservation_count; i++) {
        const mr_sched_reservation *given = &s->cluster->reservations[i];
        if (!given->is_outage && strcmp(given->name, name) == 0)
            return given->name;
    }
    return NULL;
}

/* A job inside a reservation gives way only to maintenance. */
static const mr_sched_reservation *withdraw_reserved(const mr_sched *s,
                                                     const mr_sched_request *request, mr_time start,
                                                     bool is_inside, mr_node_set usable)
{
    const mr_sched_reservation *first = NULL;
    for (size_t i = 0; i < s->reservation_count; i++) {
        const mr_sched_reservation *other = s->reservations[i].given;
        if (other->start >= start + request->time_limit)
            break;
        if (other->end <= start || other->name == request->reservation ||
            (is_inside && !other->is_maintenance) ||
            !mr_nodes_overlap(request->nodes, s->reservations[i].nodes))
            continue;
        mr_nodes_subtract(usable, s->reservations[i].nodes);
        first = !first || other->end < first->end ? other : first;
    }
    return first;
}

const mr_sched_reservation *mr_usable_nodes(const mr_sched *s, const mr_sched_request *request,
                                            mr_time start, mr_node_set usable)
{
    const mr_reservation_state *own = mr_own_reservation(s, request, start);
    bool is_inside = request->reservation && !(own && own->given->is_flexible);
    if (is_inside && (!own || own->given->start > start)) {
        mr_nodes_empty(usable);
        return own ? own->given : NULL;
    }
    mr_nodes_copy(usable, request->nodes);
    if (s->outage_count)
        mr_nodes_intersect(usable, s->up);
    if (is_inside)
        mr_nodes_intersect(usable, own->nodes);
    return is_inside && own->given->is_maintenance
               ? NULL
               : withdraw_reserved(s, request, start, is_inside, usable);
}
