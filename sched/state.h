/* The state of a simulation, which the files of sched/ share. Other modules use sched.h. */
#pragma once

#include "engine/site_factors/cluster_state.h"
#include "sched/jobs/event_heap.h"
#include "sched/nodes/occupancy.h"
#include "sched/sched.h"
#include "util/arena.h"

#include <moonrank/engine.h>

/* The running jobs' use of one limit, by one user or account if the limit is for each. */
typedef struct {
    int64_t amount;
    double amount_times_end; /* For MR_SCOPE_RUN_MINUTES. */
} mr_limit_counter;

/* Ties jobs to a limit. They count towards one that is not enforced, but it does not stop them. */
typedef struct {
    const mr_sched_limit *limit;
    mr_limit_counter *counter;
    bool is_enforced;
} mr_limit_binding;

/* The groups whose jobs a backfill cycle counts, for bf_max_job_user and its like. */
typedef enum {
    MR_GROUP_USER,
    MR_GROUP_ASSOCIATION,
    MR_GROUP_PARTITION,
    MR_GROUP_USER_IN_PARTITION,
    MR_GROUP_COUNT,
} mr_job_group;

typedef struct {
    uint64_t cycle; /* The count is 0 in any other backfill cycle. */
    int64_t count;
} mr_group_counter;

/* What is common to the jobs of one user, account, QOS and partition. */
typedef struct {
    const mr_sched_qos *qos; /* May be NULL. */
    mr_limit_binding *bindings;
    size_t binding_count;
    mr_group_counter *groups[MR_GROUP_COUNT];
} mr_job_class_info;

/* What a job asks of one of its partitions. */
typedef struct {
    uint32_t partition;
    mr_time time_limit;
    mr_demand demand;
    mr_sched_totals expected; /* What it would hold, as far as that is known before node choice. */
    mr_node_set nodes;        /* The partition's, less those that the job rules out. */
    const mr_job_class_info *class_info;
    const char *reservation; /* The cluster's string for the one that it names, or NULL. */
} mr_sched_request;

typedef struct {
    mr_job_outcome outcome;
    mr_sched_request *requests; /* From its submission to its end; only those that can be met. */
    uint32_t request_count;
    bool has_dependents;
    bool has_one_row; /* The engine has it in one partition, which is that of its only request. */
    bool stood_for_array; /* It has been its array's `waiting_task`. */
    bool is_victim;       /* It has been preempted, and runs out its grace time. */

    uint32_t first_task;    /* Of its array; a job that is in none is its own. */
    uint32_t tasks_end;     /* One past the array's last task. */
    uint32_t running_tasks; /* This and the next are kept in the first task. */
    uint32_t waiting_task;  /* The one that stands for all tasks yet to start, or MR_NONE. */
    uint32_t bypassed;      /* It is counted only for a policy that asks. */

    mr_time submit; /* A requeue changes these three. */
    mr_time begin;
    mr_time eligible;
    mr_time wakes_at; /* The time of its last MR_EVENT_WAKE. */
    mr_time may_preempt_at;
    uint64_t planned_in; /* The last backfill cycle that gave it a plan. */

    const mr_sched_request *running_as;
    mr_allocation allocation;
    mr_time ends_at;
} mr_job_state;

typedef struct {
    mr_time limit_end;
    uint32_t job;
    bool is_vacated; /* Scratch, for a search that frees jobs on trial. */
    mr_allocation allocation;
    const mr_sched_request *request;
    mr_time preemptible_from; /* May be MR_NEVER. */
} mr_running_job;

typedef struct {
    mr_node_set nodes;
    uint32_t tier;
    mr_sched_limit max_time;
    size_t ready;       /* Jobs. */
    size_t preemptible; /* Running jobs that could ever be preempted. */
    int64_t tried;  /* Jobs in this pass of the main scheduler, or plans in this backfill cycle. */
    bool is_closed; /* For the rest of this pass of the main scheduler. */
} mr_partition_state;

typedef struct {
    const mr_sched_reservation *given;
    mr_node_set nodes;
    bool is_closed; /* As for a partition. */
} mr_reservation_state;

/* A ready job in one of its partitions. */
typedef struct {
    uint32_t job;
    uint32_t request; /* An index in the job's requests. */
    uint32_t priority;
    int64_t sort_key;
    size_t position; /* In the engine's order. */
} mr_queue_entry;

typedef struct {
    mr_queue_entry *entries;
    size_t count;
    size_t capacity;
    bool is_stale;           /* The engine's order has changed since its walk began. */
    size_t with_reservation; /* Ready jobs that name one. */
    int64_t *first_key;      /* Scratch, by QOS. */
} mr_sched_queue;

/* When each of Slurm's periodic tasks runs next. */
typedef struct {
    mr_time priorities;
    mr_time full_pass;
    mr_time short_pass; /* MR_NEVER unless one has been requested. */
    mr_time last_timed_pass;
    mr_time backfill;   /* The earliest time for the next cycle. */
    mr_time changed_at; /* The first change since the last cycle, or MR_NEVER. */
    mr_time last_event;
    mr_time least_calc_period;
} mr_sched_timers;

/* Records that are made once for each key, and live as long as the simulation. */
typedef struct {
    mr_symbols keys;
    void **records; /* By symbol. */
    size_t capacity;
} mr_sched_cache;

struct mr_sched {
    const mr_sched_cluster *cluster;
    const mr_sched_parameters *parameters;
    mr_sched_options options;
    mr_engine *engine;
    mr_needs needs; /* Of its policies. */
    mr_time now;
    uint64_t random;
    /* One unit is about the cost of looking at a job or a node. A forecast's horizon depends on it.
     */
    uint64_t work;
    mr_error failure; /* The first one, after which the simulation only winds down. */
    mr_error policy_failure;
    mr_arena arena;
    mr_sched_cache cache;

    const mr_sched_job *jobs;
    mr_job_state *states;
    size_t job_count;
    size_t submitted;
    size_t started;
    size_t ready;
    uint32_t *blocked; /* May also hold jobs that have left that stage. */
    size_t blocked_count;
    size_t blocked_capacity;
    bool may_unblock;
    mr_running_job *running; /* By the end of the time limit. */
    size_t running_count;
    size_t running_capacity;
    uint64_t running_changes; /* Counts starts and ends. */

    mr_occupancy occupancy;
    mr_node_set up;
    mr_partition_state *partitions;
    mr_reservation_state *reservations; /* Those that have not ended, by start. */
    size_t reservation_count;
    mr_reservation_state *outages; /* The same. */
    size_t outage_count;

    mr_event_heap events;
    mr_sched_timers timers;
    mr_sched_queue queue;
    uint64_t cycle; /* Counts backfill cycles, from 1. */

    /* Scratch space. */
    mr_allocation chosen;
    mr_node_use *node_use;
    mr_node_set usable;
    mr_node_set withdrawn;
    mr_node_set marked;
    struct mr_backfill_scratch *backfill;
    struct mr_victim *victims;
    size_t victim_capacity;
};

static inline bool mr_sched_has_failed(const mr_sched *s)
{
    return s->failure.code != MR_OK;
}

/* Returns where the next failure goes: NULL if one has been recorded already. */
static inline mr_error *mr_sched_error(mr_sched *s)
{
    return mr_sched_has_failed(s) ? NULL : &s->failure;
}

/* These return zeroed memory that lives as long as the simulation, or NULL after a failure. */
void *mr_sched_allocate(mr_sched *s, size_t count, size_t size);
mr_node_set mr_sched_new_set(mr_sched *s);

/* The key of a cached record: what kind it is, and any numbers and strings that set it apart. */
typedef struct {
    char kind;
    uintptr_t numbers[2];
    const char *strings[3];
} mr_cache_key;

/* Returns the record for a key, which is zeroed at first, or NULL after a failure. */
void *mr_sched_cached(mr_sched *s, mr_cache_key key, size_t size);

/* Returns a number below `bound` from the seed, or 0 if there is no seed. */
mr_time mr_sched_jitter(mr_sched *s, mr_time bound);
void mr_sched_add_event(mr_sched *s, mr_time time, mr_event_kind kind, uint32_t job);
/* Notes that a job, node or reservation has changed, which backfill waits for. */
void mr_sched_note_change(mr_sched *s);
