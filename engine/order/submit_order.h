/* The line: the pending jobs by submit time, then id. Sorting it stably by priority gives the
 * queue its tie-break for nothing.
 *
 * Jobs mostly arrive in that order. Those that do not wait at the back, and those that leave
 * leave a gap, until the line is next settled. */
#ifndef MR_ENGINE_ORDER_SUBMIT_ORDER_H
#define MR_ENGINE_ORDER_SUBMIT_ORDER_H

#include "engine/jobs/store.h"
#include "util/radix_sort.h"

typedef struct {
    const mr_jobs *jobs;
    uint32_t *slots; /* MR_NONE in a gap, which the last one never is. */
    uint32_t *place; /* By slot: its index in `slots`. */
    uint32_t count;
    uint32_t capacity;
    uint32_t in_order; /* How many at the front are known to be in order. */
    uint32_t gaps;
    uint32_t bookmark; /* An index that keeps its meaning when gaps are closed. */
} mr_line;

int mr_line_grow(mr_line *line, uint32_t capacity, mr_error *err);
void mr_line_clear(mr_line *line);

void mr_line_join(mr_line *line, uint32_t slot);
void mr_line_leave(mr_line *line, uint32_t slot);
/* Closes the gaps and puts latecomers in their places. Free if there are neither. */
void mr_line_settle(mr_line *line, const mr_sorter *sorter);

/* Whether job `a` goes before job `b`. Both are in the line. */
bool mr_line_before(const mr_line *line, uint32_t a, uint32_t b);

static inline bool mr_line_is_last(const mr_line *line, uint32_t slot)
{
    return line->in_order == line->count && line->place[slot] + 1 == line->count;
}

#endif
