#include "sched/passes/releases.h"

#include "util/array.h"

#include <stdlib.h>

enum { BYTES_MAX = 16 << 20 }; /* A table that has grown larger starts afresh. */

void mr_releases_clear(mr_releases *releases)
{
    mr_arena_clear(&releases->arena);
    free(releases->held);
}

static void *take(mr_sched *s, mr_releases *releases, size_t count, size_t size)
{
    void *memory = mr_arena_take(&releases->arena, count * size);
    if (!memory)
        (void)mr_fail_memory(mr_sched_error(s));
    return memory;
}

/* ---- Starting afresh ------------------------------------------------------------------------ */

/* A node's old index is left behind, so it counts only if the list of shared nodes confirms it. */
static void list_shared_nodes(mr_releases *releases, const mr_node_share *share)
{
    for (uint32_t node = share->first; node < share->first + share->count; node++) {
        uint32_t *index = &releases->index_of_node[node];
        if (*index >= releases->shared_count || releases->shared_nodes[*index] != node) {
            *index = releases->shared_count++;
            releases->shared_nodes[*index] = node;
        }
    }
}

static bool list_holdings(mr_sched *s, mr_releases *releases)
{
    uint32_t count = releases->shared_count = 0;
    for (uint32_t position = 0; position < s->running_count; position++) {
        mr_allocation allocation = s->running[position].allocation;
        releases->first_held[position] = count;
        for (const mr_node_share *share = allocation.shares;
             share < allocation.shares + allocation.count; share++) {
            size_t needed = (size_t)count + share->count / 64 + 2;
            if (needed > releases->held_capacity &&
                MR_RESERVE(releases->held, releases->held_capacity, needed, mr_sched_error(s)) < 0)
                return false;
            uint32_t end = share->first + share->count;
            for (uint32_t word = share->first / 64; word * 64 < end; word++)
                releases->held[count++] =
                    (mr_held_word){mr_nodes_mask(word, share->first, end), word, position};
            if (!mr_takes_whole_nodes(&s->occupancy, share))
                list_shared_nodes(releases, share);
        }
    }
    releases->first_held[s->running_count] = count;
    return true;
}

bool mr_releases_refresh(mr_sched *s, mr_releases *releases)
{
    if (releases->is_valid && releases->running_changes == s->running_changes &&
        releases->arena.total < BYTES_MAX)
        return true;
    if (!releases->shared_nodes) {
        releases->index_of_node = mr_sched_allocate(s, s->cluster->node_count, sizeof(uint32_t));
        releases->shared_nodes = mr_sched_allocate(s, s->cluster->node_count, sizeof(uint32_t));
    }
    size_t moments = s->running_count + 1;
    mr_arena_reset(&releases->arena);
    releases->after = take(s, releases, moments, sizeof(mr_occupancy *));
    releases->first_held = take(s, releases, moments, sizeof(uint32_t));
    releases->running_changes = s->running_changes;
    releases->is_valid = !mr_sched_has_failed(s) && list_holdings(s, releases);
    if (releases->is_valid)
        memset(releases->after, 0, moments * sizeof(mr_occupancy *));
    return releases->is_valid;
}

/* ---- Questions ------------------------------------------------------------------------------ */

size_t mr_next_holder(const mr_sched *s, const mr_releases *releases, mr_node_set nodes,
                      size_t from)
{
    for (uint32_t i = releases->first_held[from], end = releases->first_held[s->running_count];
         i < end; i++) {
        if (nodes.words[releases->held[i].word] & releases->held[i].mask)
            return releases->held[i].position;
    }
    return s->running_count;
}

size_t mr_previous_holder(const mr_releases *releases, mr_node_set nodes, size_t before)
{
    const mr_held_word *held = &releases->held[releases->first_held[before] - 1];
    while (!(nodes.words[held->word] & held->mask))
        held--;
    return held->position;
}

static mr_occupancy *copy_occupancy(mr_sched *s, mr_releases *releases, const mr_occupancy *from)
{
    mr_occupancy *copy = take(s, releases, 1, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *from;
    copy->index_of_node = releases->index_of_node;
    copy->free = mr_arena_take(&releases->arena, releases->shared_count * sizeof *copy->free);
    copy->idle = mr_nodes_new(&releases->arena, from->idle.size);
    copy->open = mr_nodes_new(&releases->arena, from->open.size);
    if (!copy->free || !copy->idle.words || !copy->open.words) {
        (void)mr_fail_memory(mr_sched_error(s));
        return NULL;
    }
    mr_nodes_copy(copy->idle, from->idle);
    mr_nodes_copy(copy->open, from->open);
    if (from->index_of_node)
        memcpy(copy->free, from->free, releases->shared_count * sizeof *copy->free);
    for (uint32_t i = 0; !from->index_of_node && i < releases->shared_count; i++)
        copy->free[i] = from->free[releases->shared_nodes[i]];
    return copy;
}

mr_occupancy *mr_occupancy_after(mr_sched *s, mr_releases *releases, size_t count)
{
    if (releases->after[count])
        return releases->after[count];
    size_t released = count;
    while (released > 0 && !releases->after[released])
        released--;
    mr_occupancy *occupancy =
        copy_occupancy(s, releases, released ? releases->after[released] : &s->occupancy);
    for (; occupancy && released < count; released++)
        mr_vacate(occupancy, s->running[released].allocation);
    return releases->after[count] = occupancy;
}
