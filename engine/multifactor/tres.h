/* Trackable resources (TRES): lists such as "cpu=4,mem=16G,gres/gpu:a100=2", as amounts or weights.
 * Names match in any case. Memory and burst buffers are counted in MiB. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "util/error.h"

/* In the order in which Slurm sums them. */
/* An item in a job's list for the CPUs that the TRES factor counts, where Slurm counts fewer than
 * the job will get. It is read only for a job that has `placed_cpus`. */
#define MR_TRES_COUNTED_CPUS "cpu/counted"

typedef enum {
    MR_TRES_CPU,
    MR_TRES_MEMORY,
    MR_TRES_NODE,
    MR_TRES_BILLING,
    MR_TRES_GPU,
    MR_TRES_OTHER,
} mr_tres_kind;

/* One NAME=NUMBER[UNIT] of a list. It points into the list's text. */
typedef struct {
    const char *name;
    size_t length;
    mr_tres_kind kind;
    double value;
} mr_tres;

typedef struct {
    mr_tres *items;
    size_t count;
} mr_tres_weights;

/* What a job asks for or a partition holds. */
typedef struct {
    double cpus;
    double memory;
    double nodes;
    double gpus;
    const char *others; /* A list of amounts, or NULL. Its entries for the four above are unused. */
} mr_resources;

/* Reads the next amount of a list and moves `*list` past it. Returns 1, 0 at the end, or -1. */
int mr_tres_next(const char **list, mr_tres *item, mr_error *err);
/* Whether every entry of a list of amounts, which may be NULL, can be read. */
int mr_tres_check(const char *list, mr_error *err);
/* Returns the list's amount for `name`, or `otherwise`. It stops at an unreadable entry. */
double mr_tres_find(const char *list, const char *name, size_t length, double otherwise);

/* Reads weights, where "Mem=2G" is 2 for each GiB. Borrows `list`; free `weights->items`. */
int mr_tres_parse_weights(const char *list, mr_tres_weights *weights, mr_error *err);

/* Returns the amount of the resource that `weight` names. */
static inline double mr_tres_amount(const mr_resources *resources, const mr_tres *weight)
{
    switch (weight->kind) {
    case MR_TRES_CPU:
        return resources->cpus;
    case MR_TRES_MEMORY:
        return resources->memory;
    case MR_TRES_NODE:
        return resources->nodes;
    case MR_TRES_GPU:
        return resources->gpus;
    default:
        return mr_tres_find(resources->others, weight->name, weight->length, 0);
    }
}

/* Returns the cost of the resources for a second, never negative: their CPUs if there are no
 * weights. With `largest`, only the costliest per-node resource counts (Slurm's MAX_TRES). */
double mr_tres_bill(const mr_resources *resources, const mr_tres_weights *weights, bool largest);
/* Checks a list of weights without keeping it. Accepts NULL. */
int mr_tres_check_weights(const char *list, mr_error *err);
