/* The rules here were found by submitting jobs of many shapes to a running controller. */
#include "sources/slurm/jobs/placement.h"

#include "engine/multifactor/rules.h"
#include "util/comma_list.h"

#include <math.h>

#define SIZE_ROUNDING 0.51e-7 /* sprio prints seven decimals. */

/* How a job would be laid out on one kind of node. */
typedef struct {
    const mr_node_shape *shape;
    mr_alloc_unit alloc_unit;
    int64_t tasks;
    int64_t cpus_per_task;
    int64_t min_cpus;       /* On each node. */
    int64_t used_per_core;  /* How many of a core's CPUs the job may use. */
    int64_t tasks_per_node; /* How many tasks fit on a node. */
    int64_t nodes;
} layout;

static int64_t divide_up(int64_t amount, int64_t unit)
{
    return (amount + unit - 1) / unit;
}

/* 22.05 leaves the field itself unset. */
static int64_t cpus_per_task(const mr_slurm_job *job)
{
    if (job->cpus_per_task)
        return job->cpus_per_task;
    return job->task_count ? MR_MAX(job->cpu_count / job->task_count, 1) : 1;
}

static int64_t cpus_used_per_core(const mr_slurm_job *job, const layout *plan)
{
    int64_t all = plan->shape->cpus_per_core;
    if (job->threads_per_core)
        return MR_MIN(job->threads_per_core, all);
    return job->tasks_per_core ? MR_MIN(job->tasks_per_core * plan->cpus_per_task, all) : all;
}

/* Returns whether the job can run on at most `available` such nodes. */
static bool lay_out(const mr_slurm_job *job, int64_t available, layout *plan)
{
    const mr_node_shape *shape = plan->shape;
    plan->cpus_per_task = cpus_per_task(job);
    plan->tasks = MR_MAX(job->cpu_count / plan->cpus_per_task, 1);
    plan->min_cpus = job->min_cpus_per_node;
    plan->used_per_core = cpus_used_per_core(job, plan);
    int64_t usable = shape->cpus / shape->cpus_per_core * plan->used_per_core;
    plan->tasks_per_node = usable / plan->cpus_per_task;
    if (job->tasks_per_node)
        plan->tasks_per_node = MR_MIN(plan->tasks_per_node, job->tasks_per_node);
    if (!plan->tasks_per_node || plan->min_cpus > usable || (job->job.gpus && !shape->gpus))
        return false;

    plan->nodes = MR_MAX(MR_MAX(job->job.nodes, 1), divide_up(plan->tasks, plan->tasks_per_node));
    if (job->job.gpus)
        plan->nodes = MR_MAX(plan->nodes, divide_up(job->job.gpus, shape->gpus));
    if (shape->memory)
        plan->nodes = MR_MAX(plan->nodes, divide_up(job->job.memory, shape->memory));
    int64_t gpus_per_node = MR_MIN(job->job.gpus / plan->nodes, shape->gpus);
    plan->min_cpus = MR_MAX(plan->min_cpus, MR_MIN(gpus_per_node * job->cpus_per_gpu, usable));
    int64_t max = job->max_nodes ? job->max_nodes : MR_MAX(plan->tasks, job->node_count);
    return plan->nodes <= MR_MIN(max, available);
}

static int64_t cpus_on_node(const layout *plan, int64_t tasks)
{
    const mr_node_shape *shape = plan->shape;
    int64_t asked = MR_MAX(tasks * plan->cpus_per_task, plan->min_cpus);
    if (plan->alloc_unit == MR_ALLOC_CPU)
        return asked;
    int64_t cores = divide_up(asked, plan->used_per_core);
    if (plan->alloc_unit == MR_ALLOC_CORE)
        return cores * shape->cpus_per_core;
    /* Tasks of one CPU are distributed cyclically over the sockets, a core at a time. */
    int64_t sockets = plan->cpus_per_task == 1
                          ? cores
                          : divide_up(cores * shape->cpus_per_core, shape->cpus_per_socket);
    return MR_MIN(sockets * shape->cpus_per_socket, shape->cpus);
}

/* Nodes are filled in turn, but a core's worth of tasks is kept back for each that follows. */
static int64_t total_cpus(const layout *plan)
{
    if (plan->alloc_unit == MR_ALLOC_NODE)
        return plan->nodes * plan->shape->cpus;
    int64_t reserved =
        plan->alloc_unit == MR_ALLOC_CPU ? 1 : MR_MAX(plan->used_per_core / plan->cpus_per_task, 1);
    int64_t tasks = plan->tasks;
    int64_t cpus = 0;
    for (int64_t following = plan->nodes - 1; following >= 0; following--) {
        int64_t here = MR_MAX(MR_MIN(tasks - following * reserved, plan->tasks_per_node), 1);
        cpus += cpus_on_node(plan, here);
        tasks -= here;
    }
    return cpus;
}

/* Whether the CPUs depend on how the tasks are split between nodes, in ways that vary. */
static bool splits_unevenly(const mr_slurm_job *job, const layout *plan)
{
    if (plan->nodes == 1 || plan->tasks <= plan->nodes || job->tasks_per_node)
        return false;
    if (plan->alloc_unit == MR_ALLOC_CORE)
        return plan->cpus_per_task % plan->used_per_core &&
               plan->used_per_core % plan->cpus_per_task;
    return plan->alloc_unit == MR_ALLOC_SOCKET;
}

/* Picks the kind of node that wastes the fewest CPUs. The count is 0 if the job fits none. */
static mr_placement place_in(const mr_slurm_partition *partition, const mr_slurm_job *job)
{
    mr_placement best = {0};
    int64_t available = 0;
    for (size_t i = 0; i < partition->shape_count; i++)
        available += partition->shapes[i].count;
    for (size_t i = 0; i < partition->shape_count; i++) {
        layout plan = {
            .shape = &partition->shapes[i],
            .alloc_unit =
                job->sharing == MR_SHARING_EXCLUSIVE ? MR_ALLOC_NODE : partition->alloc_unit,
        };
        if (!lay_out(job, available, &plan))
            continue;
        int64_t cpus = total_cpus(&plan);
        best.is_guess |= (best.cpus && best.cpus != cpus) || splits_unevenly(job, &plan);
        best.cpus = best.cpus ? MR_MIN(best.cpus, cpus) : cpus;
        if (job->max_nodes > plan.nodes) {
            plan.nodes = MR_MIN(job->max_nodes, available);
            best.is_guess |= total_cpus(&plan) != cpus && cpus != job->cpu_count;
        }
    }
    return best;
}

static bool is_tried_later(const mr_partition *a, const mr_partition *b)
{
    return a->tier != b->tier ? a->tier < b->tier : a->job_factor <= b->job_factor;
}

mr_placement mr_predict_placement(const mr_cluster *cluster, const mr_slurm_job *job)
{
    mr_placement placement = {job->max_cpus ? job->max_cpus : job->cpu_count, false};
    /* No trial succeeds for --exclusive=user while others' jobs are on the nodes. */
    if (job->job.state != MR_READY || (job->sharing == MR_SHARING_USER && !job->expected_start))
        return placement;
    const mr_partition *last = NULL;
    MR_FOR_EACH_ITEM (name, job->job.partitions) {
        const mr_slurm_partition *partition =
            mr_cluster_partition(cluster, name.start, name.length);
        if (!partition || (last && !is_tried_later(&partition->rule, last)))
            continue;
        mr_placement there = place_in(partition, job);
        if (there.cpus) {
            placement = there;
            last = &partition->rule;
        }
    }
    /* Only a trial gives a job an expected start. Without one it may never have been placed. */
    placement.is_guess |= !job->expected_start && placement.cpus != job->cpu_count;
    return placement;
}

static double size_with(const mr_cluster *cluster, const mr_job *job, int64_t cpus)
{
    const char *name = mr_or_empty(job->partitions);
    const mr_slurm_partition *first = mr_cluster_partition(cluster, name, strcspn(name, ","));
    mr_job placed = *job;
    placed.placed_cpus = cpus;
    return mr_job_size(&cluster->settings, &placed,
                       first ? &first->rule : &(mr_partition){.max_time = MR_UNLIMITED});
}

int64_t mr_cpus_for_size(const mr_cluster *cluster, const mr_job *job, int64_t predicted,
                         double size)
{
    if (fabs(size_with(cluster, job, predicted) - size) <= SIZE_ROUNDING)
        return predicted;
    int64_t low = 1, high = MR_MAX(cluster->settings.cluster_cpus, 1);
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        double found = size_with(cluster, job, middle);
        bool needs_more = cluster->settings.favor_small ? found > size : found < size;
        *(needs_more ? &low : &high) = middle;
    }
    double below = fabs(size_with(cluster, job, low) - size);
    double above = fabs(size_with(cluster, job, high) - size);
    if (MR_MIN(below, above) > SIZE_ROUNDING)
        return 0;
    return below < above ? low : high;
}
