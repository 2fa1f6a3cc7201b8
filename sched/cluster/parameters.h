/* Slurm's SchedulerParameters, as far as the model has them, under Slurm's names. */
#pragma once

#include <moonrank/base.h>

/* X(name, kind, default, least). The kind is the unit in which Slurm reads the value: SECONDS,
 * MINUTES, COUNT or SWITCH. Durations are stored in seconds. An interval of -1 turns its scheduler
 * off, and a count whose default is 0 has no effect at 0. */
#define MR_SCHED_PARAMETERS(X)                                                                     \
    X(sched_interval, SECONDS, 60, -1)                                                             \
    X(batch_sched_delay, SECONDS, 3, 0)                                                            \
    X(default_queue_depth, COUNT, 100, 0)                                                          \
    X(partition_job_depth, COUNT, 0, 0)                                                            \
    X(sched_max_job_start, COUNT, 0, 0)                                                            \
    X(defer, SWITCH, 0, 0)                                                                         \
    X(assoc_limit_stop, SWITCH, 0, 0)                                                              \
    X(pack_serial_at_end, SWITCH, 0, 0)                                                            \
    X(preempt_youngest_first, SWITCH, 0, 0)                                                        \
    X(requeue_delay, SECONDS, 120, 0)                                                              \
    X(bf_interval, SECONDS, 30, -1)                                                                \
    X(bf_window, MINUTES, 86400, 1)                                                                \
    X(bf_window_linear, SECONDS, 0, 0)                                                             \
    X(bf_resolution, SECONDS, 60, 1)                                                               \
    X(bf_max_job_test, COUNT, 500, 1)                                                              \
    X(bf_node_space_size, COUNT, 0, 0)                                                             \
    X(bf_max_job_user, COUNT, 0, 0)                                                                \
    X(bf_max_job_assoc, COUNT, 0, 0)                                                               \
    X(bf_max_job_part, COUNT, 0, 0)                                                                \
    X(bf_max_job_user_part, COUNT, 0, 0)                                                           \
    X(bf_max_job_array_resv, COUNT, 20, 0)                                                         \
    X(bf_max_job_start, COUNT, 0, 0)                                                               \
    X(bf_job_part_count_reserve, COUNT, 0, 0)                                                      \
    X(bf_min_age_reserve, SECONDS, 0, 0)                                                           \
    X(bf_min_prio_reserve, COUNT, 0, 0)                                                            \
    X(bf_one_resv_per_job, SWITCH, 0, 0)

typedef struct {
#define MR_PARAMETER_MEMBER(name, ...) int64_t name;
    MR_SCHED_PARAMETERS(MR_PARAMETER_MEMBER)
} mr_sched_parameters;

static inline mr_sched_parameters mr_sched_parameter_defaults(void)
{
#define MR_PARAMETER_DEFAULT(name, kind, usual, least) .name = (usual),
    return (mr_sched_parameters){MR_SCHED_PARAMETERS(MR_PARAMETER_DEFAULT)};
}
