/* Sets up a simulation, frees it, and answers simple questions about it. */
#include "sched/sched.h"

#include "sched/event_loop.h"
#include "sched/jobs/lifecycle.h"
#include "sched/jobs/limits.h"
#include "sched/jobs/policy_inputs.h"
#include "sched/jobs/requests.h"
#include "sched/nodes/reservations.h"
#include "sched/passes/backfill.h"

#include <stdlib.h>

static void init_partition(mr_sched *s, size_t index)
{
    const mr_sched_partition *given = &s->cluster->partitions[index];
    const mr_partition *configured = mr_rules_partition(mr_engine_rules(s->engine), given->name);
    mr_partition rule = configured ? *configured : mr_partition_defaults();
    mr_partition_state *partition = &s->partitions[index];
    partition->tier = rule.tier;
    partition->max_time = (mr_sched_limit){.name = "MaxTime",
                                           .owner = MR_OWNER_PARTITION,
                                           .owner_name = given->name,
                                           .owner_user = "",
                                           .scope = MR_SCOPE_JOB,
                                           .resource = MR_LIMIT_TIME,
                                           .most = rule.max_time};
    partition->nodes = mr_sched_new_set(s);
    for (size_t i = 0; partition->nodes.words && i < given->nodes.count; i++) {
        uint32_t node = given->nodes.items[i];
        mr_nodes_put(partition->nodes, node, 1, !s->cluster->nodes[node].is_removed);
    }
}

static void init_cluster(mr_sched *s)
{
    const mr_sched_cluster *cluster = s->cluster;
    s->up = mr_sched_new_set(s);
    s->usable = mr_sched_new_set(s);
    s->withdrawn = mr_sched_new_set(s);
    s->marked = mr_sched_new_set(s);
    s->chosen.shares = mr_sched_allocate(s, cluster->node_count, sizeof *s->chosen.shares);
    s->queue.first_key = mr_sched_allocate(s, cluster->qos_count, sizeof *s->queue.first_key);
    s->partitions = mr_sched_allocate(s, cluster->partition_count, sizeof *s->partitions);
    for (size_t i = 0; !mr_sched_has_failed(s) && i < cluster->partition_count; i++)
        init_partition(s, i);
    if (!mr_sched_has_failed(s))
        mr_init_reservations(s);
}

static void init_job(mr_sched *s, uint32_t index)
{
    const mr_sched_job *job = &s->jobs[index];
    mr_job_state *state = &s->states[index];
    state->outcome =
        (mr_job_outcome){.first_start = MR_NEVER, .end = MR_NEVER, .partition = MR_NONE};
    state->first_task = index && job->continues_array ? state[-1].first_task : index;
    state->waiting_task = MR_NONE;
    state->submit = job->job.submit;
    state->begin = job->begin;
    state->eligible = job->job.eligible == MR_UNSET ? job->job.submit : job->job.eligible;
    for (uint32_t i = 0; i < job->dependency_count; i++) {
        for (uint32_t k = 0; k < job->dependencies[i].count; k++)
            s->states[job->dependencies[i].first + k].has_dependents = true;
    }
}

static void init_jobs(mr_sched *s)
{
    uint32_t count = (uint32_t)s->job_count;
    for (uint32_t i = 0; i < count; i++)
        init_job(s, i);
    for (uint32_t end = count; end > 0; end--) {
        bool is_last = end == count || !s->jobs[end].continues_array;
        s->states[end - 1].tasks_end = is_last ? end : s->states[end].tasks_end;
    }
}

/* Jobs on one node go first, because only their shares are known for sure. */
static void resume_running_jobs(mr_sched *s)
{
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < s->job_count && !mr_sched_has_failed(s); i++) {
            const mr_sched_job *job = &s->jobs[i];
            bool has_one_node = job->running_on && job->running_on->count == 1;
            if (job->job.state == MR_RUNNING && has_one_node == (round == 0))
                mr_resume_job(s, i);
        }
    }
}

static int init(mr_sched *s, mr_error *err)
{
    if (s->job_count >= MR_NONE)
        return mr_fail(err, MR_ELIMIT, "there are too many jobs to simulate");
    if (!(s->states = calloc(s->job_count + 1, sizeof *s->states)))
        return mr_fail_memory(err);
    if (mr_occupancy_init(&s->occupancy, s->cluster, &s->arena, err) < 0)
        return -1;
    s->occupancy.counts_first = !s->options.takes_no_short_cuts;
    mr_set_log(s->engine, s->options.log, s->options.log_data);
    init_cluster(s);
    init_jobs(s);
    resume_running_jobs(s);
    mr_begin_event_loop(s);
    return mr_sched_status(s, err);
}

mr_sched *mr_sched_new(const mr_sched_cluster *cluster, mr_rules *rules, const mr_sched_job *jobs,
                       size_t count, const mr_sched_options *options, mr_error *err)
{
    mr_sched *s = malloc(sizeof *s);
    if (!s) {
        mr_rules_free(rules);
        (void)mr_fail_memory(err);
        return NULL;
    }
    *s = (mr_sched){.cluster = cluster,
                    .parameters = &cluster->parameters,
                    .options = *options,
                    .now = options->now,
                    .random = options->seed,
                    .jobs = jobs,
                    .job_count = count};
    if (rules && mr_supply_policy_inputs(s, rules, err) < 0)
        mr_rules_free(rules);
    else
        s->engine = mr_engine_new(rules, err);
    if (s->engine && init(s, err) == 0)
        return s;
    mr_sched_free(s);
    return NULL;
}

void mr_sched_free(mr_sched *s)
{
    if (!s)
        return;
    for (size_t i = 0; s->states && i < s->job_count; i++) {
        mr_drop_requests(&s->states[i]);
        free(s->states[i].allocation.shares);
    }
    mr_free_backfill_scratch(s);
    mr_engine_free(s->engine);
    mr_symbols_clear(&s->cache.keys);
    mr_arena_clear(&s->arena);
    free(s->cache.records);
    free(s->states);
    free(s->blocked);
    free(s->running);
    free(s->events.events);
    free(s->queue.entries);
    free(s->victims);
    free(s);
}

mr_time mr_sched_now(const mr_sched *s)
{
    return s->now;
}

size_t mr_sched_started(const mr_sched *s)
{
    return s->started;
}

uint64_t mr_sched_work(const mr_sched *s)
{
    return s->work;
}

void mr_sched_slow_priorities(mr_sched *s, mr_time period)
{
    s->timers.least_calc_period = period;
}

const mr_job_outcome *mr_sched_outcome(const mr_sched *s, uint32_t job)
{
    return &s->states[job].outcome;
}

mr_allocation mr_sched_allocation(const mr_sched *s, uint32_t job)
{
    return s->states[job].allocation;
}

const char *mr_sched_policy_failure(const mr_sched *s)
{
    return s->policy_failure.code ? s->policy_failure.text : NULL;
}
