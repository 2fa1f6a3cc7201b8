/* A simulated machine of like CPUs: what runs on it, and when that must and will end. */
#ifndef MR_REPLAY_MACHINE_H
#define MR_REPLAY_MACHINE_H

#include "replay/log.h"

typedef struct {
    mr_time time;
    const mr_logged_job *job;
} mr_ending;

/* The soonest comes last, where it is cheapest to take. Of equals, the first added is sooner. */
typedef struct {
    mr_ending *items;
    size_t count;
    size_t capacity;
} mr_timetable;

/* Start with all CPUs idle and the rest zeroed. */
typedef struct {
    int64_t idle;
    mr_timetable limits; /* Of the jobs that hold CPUs: all that a scheduler knows. */
    mr_timetable ends;   /* The completions to come. */
} mr_machine;

/* When a job that does not fit now will, at the latest, and how many CPUs it then leaves over. */
typedef struct {
    mr_time time;
    int64_t spare;
} mr_reservation;

void mr_machine_clear(mr_machine *machine);

/* The job fits. */
int mr_machine_start(mr_machine *machine, const mr_logged_job *job, mr_time now, mr_error *err);
/* Takes the CPUs back from a job that started at `start`. Its completion stays in `ends`. */
void mr_machine_release(mr_machine *machine, const mr_logged_job *job, mr_time start);
/* `cpus` are more than the idle ones, and at most the machine's. */
mr_reservation mr_machine_reserve(const mr_machine *machine, int64_t cpus);

static inline mr_ending mr_soonest(const mr_timetable *table)
{
    return table->count ? table->items[table->count - 1] : (mr_ending){MR_NEVER, NULL};
}

#endif
