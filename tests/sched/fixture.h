/* Small clusters and jobs for the tests of the scheduler model. */
#pragma once

#include "sched/sched.h"

#define START 1700000040 /* A multiple of 60, so that plans do not round. */
#define HOUR  3600

/* Adds `count` nodes with 1,000 MiB for each CPU, and returns the index of the first. */
uint32_t add_nodes(mr_sched_cluster *cluster, uint32_t count, int32_t cpus, int32_t gpus);
/* Partitions named "high" and "low" get tiers 2 and 0 in a simulation; others get 1. */
mr_sched_partition *add_partition(mr_sched_cluster *cluster, const char *name, uint32_t first,
                                  uint32_t count);
mr_sched_reservation *add_reservation(mr_sched_cluster *cluster, const char *name, uint32_t first,
                                      uint32_t count, mr_time start, mr_time end);
void add_qos_limit(mr_sched_cluster *cluster, const char *qos, mr_limit_scope scope,
                   mr_limit_resource resource, int64_t most);

/* A job of user "ann" in partition "main" and QOS "normal", which runs to its limit. */
mr_sched_job make_job(mr_time after_start, int64_t nodes, int64_t cpus, mr_time limit);
/* Begins a simulation at START, in which jobs rank by age and size. */
mr_sched *begin_simulation(const mr_sched_cluster *cluster, const mr_sched_job *jobs, size_t count,
                           mr_sched_options options, uint32_t size_weight);
