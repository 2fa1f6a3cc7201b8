/* The order in which both schedulers see jobs. The engine ranks them, and this file keeps the
 * engine informed. As in Slurm, the waiting tasks of an array are one job to the engine. */
#pragma once

#include "sched/state.h"

/* Tells the engine of a job in its present stage: blocked, ready or running. */
void mr_engine_add_job(mr_sched *s, uint32_t index);
void mr_engine_remove_job(mr_sched *s, uint32_t job);
/* Recalculates every priority, as Slurm does once in each PriorityCalcPeriod. */
void mr_recalculate_priorities(mr_sched *s);

/* Brings the queue up to date. Its order then stays the same until the next call. */
void mr_queue_refresh(mr_sched *s);
/* Adds the engine's next ready row to the queue. Returns false if there is none. */
bool mr_queue_extend(mr_sched *s);

/* Copies the queue's entry at `position`, or returns false at the end. Positions must be asked for
 * in order. The entry's job may have left the queue since. */
static inline bool mr_queue_at(mr_sched *s, size_t position, mr_queue_entry *entry)
{
    s->work += 2;
    if (position == s->queue.count && !mr_queue_extend(s))
        return false;
    *entry = s->queue.entries[position];
    return true;
}

/* Returns the ready job that the entry now stands for, or MR_NONE. Once an array's task has
 * started, that is the next task. */
static inline uint32_t mr_entry_job(const mr_sched *s, const mr_queue_entry *entry)
{
    const mr_job_state *state = &s->states[entry->job];
    uint32_t job = entry->job;
    if (state->outcome.stage != MR_STAGE_READY && !state->outcome.preemptions &&
        state->stood_for_array)
        job = s->states[state->first_task].waiting_task;
    bool is_ready = job != MR_NONE && s->states[job].outcome.stage == MR_STAGE_READY;
    return is_ready && entry->request < s->states[job].request_count ? job : MR_NONE;
}
