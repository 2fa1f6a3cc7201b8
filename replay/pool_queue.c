#include "replay/pool_queue.h"

#include "engine/host.h"
#include "engine/multifactor/rules.h"
#include "engine/site_factors/cluster_state.h"
#include "formats/io/text.h"
#include "util/array.h"

#include <stdlib.h>

typedef struct mr_charge {
    double rate;
    uint32_t association;
} mr_charge;

/* ---- Updating the engine ------------------------------------------------------------------ */

/* The engine breaks ties by id, so it knows each job by its position in the log. */
static const char *id_of(mr_pool_queue *queue, const mr_logged_job *job)
{
    char *digit = queue->id + sizeof queue->id - 1;
    *digit = '\0';
    for (size_t position = (size_t)(job - queue->jobs) + 1; position; position /= 10)
        *--digit = (char)('0' + position % 10);
    return digit;
}

static const mr_logged_job *job_of(const mr_pool_queue *queue, const mr_row *row)
{
    size_t position = 0;
    for (const char *digit = row->id; *digit; digit++)
        position = position * 10 + (size_t)(*digit - '0');
    return &queue->jobs[position - 1];
}

static void trace(const mr_pool_queue *queue, mr_time now)
{
    if (queue->trace)
        mr_trace_add(queue->trace, (double)(now - queue->jobs[0].submit),
                     mr_get_counters(queue->engine));
}

/* Notes interpreted or failing policies. Asking for the status also scores newly arrived jobs. */
static void check_policies(mr_pool_queue *queue)
{
    const mr_factor_status *factor;
    for (size_t i = 0; (factor = mr_get_factor_status(queue->engine, i)); i++) {
        queue->needs_every_event |= !factor->native || factor->errors;
        if (factor->errors && !queue->policy_failed) {
            queue->policy_failed = true;
            mr_set_error(queue->err, MR_EPOLICY, "site factor '%s' failed for some jobs: %s",
                         factor->name, factor->error);
        }
    }
}

static const mr_job *describe(mr_pool_queue *queue, const mr_logged_job *logged)
{
    mr_job *job = &queue->job;
    job->id = id_of(queue, logged);
    mr_describe_logged_job(logged, job);
    if (!*job->account &&
        mr_rules_association(mr_engine_rules(queue->engine), "root", job->user, NULL))
        job->account = "root";
    return job;
}

static int submit_arrivals(mr_pool_queue *queue, mr_time now)
{
    for (; queue->known_to_engine < queue->arrived; queue->known_to_engine++) {
        const mr_logged_job *group = &queue->jobs[queue->known_to_engine];
        if (!mr_waiting_in_group(queue, group))
            continue;
        if (mr_submit(queue->engine, describe(queue, group), now, queue->err) < 0)
            return mr_fail_at(queue->err, "job %s", mr_excerpt(group->id).text);
        trace(queue, now);
    }
    return 0;
}

static mr_shares *shares_of(const mr_pool_queue *queue)
{
    return mr_rules_shares(mr_engine_rules(queue->engine));
}

/* The jobs of a group start in order, and are all charged like the first. */
static void begin_charge(mr_pool_queue *queue, const mr_logged_job *group, size_t job, mr_time now)
{
    mr_charge *charge = &queue->charges[job];
    if (&queue->jobs[job] == group) {
        const char *id = id_of(queue, group);
        *charge = (mr_charge){mr_job_charge_rate(queue->engine, id),
                              mr_job_association(queue->engine, id)};
    } else {
        *charge = charge[-1];
    }
    mr_shares_start(shares_of(queue), charge->association, charge->rate, now);
}

/* ---- Arriving, starting and finishing ----------------------------------------------------- */

int mr_pool_queue_arrive(mr_pool_queue *queue)
{
    uint32_t position = (uint32_t)queue->arrived++;
    const mr_logged_job *job = &queue->jobs[position];
    mr_job_range *last = &queue->groups[queue->last_group];
    if (queue->forms_groups && last->next < last->end && mr_are_described_alike(job - 1, job)) {
        last->end++;
        return 0;
    }
    queue->groups[position] = (mr_job_range){position, position + 1};
    queue->last_group = position;
    return mr_sorted_jobs_add(&queue->waiting, job->cpus, job, queue->err);
}

static int remove_group(mr_pool_queue *queue, const mr_logged_job *group, mr_time now)
{
    mr_sorted_jobs_remove(&queue->waiting, group->cpus, group);
    if (queue->tracks_running)
        return mr_start(queue->engine, id_of(queue, group), NULL, now, queue->err);
    if (group < queue->jobs + queue->known_to_engine)
        return mr_cancel(queue->engine, id_of(queue, group), now, queue->err);
    return 0;
}

const mr_logged_job *mr_pool_queue_start(mr_pool_queue *queue, const mr_logged_job *group,
                                         mr_time now)
{
    if ((queue->tracks_running || queue->charges) && submit_arrivals(queue, now) < 0)
        return NULL;
    size_t job = queue->groups[group - queue->jobs].next++;
    if (queue->charges)
        begin_charge(queue, group, job, now);
    if (!mr_waiting_in_group(queue, group) && remove_group(queue, group, now) < 0)
        return NULL;
    trace(queue, now);
    return &queue->jobs[job];
}

int mr_pool_queue_finish(mr_pool_queue *queue, const mr_logged_job *job, mr_time start, mr_time now)
{
    if (queue->charges) {
        const mr_charge *charge = &queue->charges[job - queue->jobs];
        mr_shares_stop(shares_of(queue), charge->association, charge->rate, now);
    }
    if (queue->tracks_running && mr_finish(queue->engine, id_of(queue, job), now, queue->err) < 0)
        return -1;
    if (queue->history &&
        mr_finished_jobs_add(queue->history, describe(queue, job), start, now, queue->err) < 0)
        return -1;
    trace(queue, now);
    return 0;
}

/* ---- The order ---------------------------------------------------------------------------- */

int mr_pool_queue_rank(mr_pool_queue *queue, mr_time now, bool is_pass)
{
    if (submit_arrivals(queue, now) < 0)
        return -1;
    if (is_pass && !queue->has_static_priorities)
        mr_pass(queue->engine, now);
    check_policies(queue);
    return 0;
}

const mr_logged_job *mr_pool_queue_best(mr_pool_queue *queue)
{
    return job_of(queue, mr_best(queue->engine, NULL));
}

void mr_pool_queue_walk(mr_pool_queue *queue)
{
    mr_walk(queue->engine, NULL);
}

const mr_logged_job *mr_pool_queue_next(mr_pool_queue *queue)
{
    return job_of(queue, mr_next_row(queue->engine));
}

void mr_pool_queue_count_bypasses(mr_pool_queue *queue, const mr_logged_job *group)
{
    if (!queue->bypassed)
        return;
    mr_pool_queue_walk(queue);
    for (const mr_logged_job *ahead; (ahead = mr_pool_queue_next(queue)) != group;)
        queue->bypassed[ahead - queue->jobs]++;
}

/* ---- Setting up --------------------------------------------------------------------------- */

static bool any_policy(const mr_rules *rules, bool (*holds)(const mr_policy *))
{
    const mr_scorer *scorer;
    for (size_t i = 0; (scorer = mr_rules_scorer(rules, i)); i++) {
        const mr_policy *policy = mr_scorer_policy(scorer);
        if (!policy || holds(policy))
            return true;
    }
    return false;
}

/* Works out which events, passes and jobs the engine can do without under these rules. */
static void analyze_rules(mr_pool_queue *queue, size_t count)
{
    const mr_rules *rules = mr_engine_rules(queue->engine);
    const uint32_t *weights = mr_rules_settings(rules)->weights;
    queue->needs_every_event = queue->trace || queue->history || queue->bypassed ||
                               any_policy(rules, mr_policy_has_update);
    if (!queue->needs_every_event && count) {
        mr_pass(queue->engine, queue->jobs[0].submit); /* This pass compiles the policies. */
        check_policies(queue);
        queue->needs_every_event |= any_policy(rules, mr_policy_has_effects);
    }
    queue->tracks_running =
        queue->needs_every_event || any_policy(rules, mr_policy_may_see_running_jobs);
    queue->forms_groups =
        !queue->tracks_running && !any_policy(rules, mr_policy_may_tell_equal_jobs_apart);
    queue->has_static_priorities =
        !mr_rules_scorer(rules, 0) && !weights[MR_AGE] && !weights[MR_FAIRSHARE];
}

static int set_up_fair_share(mr_pool_queue *queue, size_t count)
{
    if (!mr_shares_configured(shares_of(queue)))
        return 0;
    if (!queue->tracks_running && MR_RESIZE(queue->charges, count, queue->err) < 0)
        return -1;
    /* An update may read the factor of any job, even of one that is running. */
    if (any_policy(mr_engine_rules(queue->engine), mr_policy_has_update))
        return 0;
    return mr_shares_compute_on_demand(shares_of(queue), queue->err);
}

static int64_t times_bypassed(const void *host, const mr_jobs *jobs, uint32_t slot)
{
    const char *id = mr_jobs_text(jobs, MR_TEXT_ID, slot);
    const mr_pool_queue *queue = host;
    return queue->bypassed[job_of(queue, &(mr_row){.id = id}) - queue->jobs];
}

/* Gives the rules the optional inputs that their policies ask for, as far as a pool has them. */
static int supply_policy_inputs(mr_pool_queue *queue, mr_rules *rules, size_t count)
{
    mr_needs needs = rules ? mr_rules_needs(rules) : (mr_needs){0};
    if (!needs.kinds)
        return 0;
    if (mr_has_need(needs, MR_NEED_BYPASSED) &&
        !(queue->bypassed = calloc(count + 1, sizeof *queue->bypassed)))
        return mr_fail_memory(queue->err);
    mr_cluster_state *state =
        mr_cluster_state_new("a pool of CPUs has no nodes, GPUs or reservations: replay on the "
                             "model of Slurm, with --slurm-dir",
                             queue->err);
    if (!state)
        return -1;
    state->unknown[MR_NEED_GPU_TYPE] = state->unknown[MR_NEED_MACHINE];
    state->unknown[MR_NEED_HISTORY] = state->unknown[MR_NEED_BYPASSED] = NULL;
    state->times_bypassed = times_bypassed;
    state->host = queue;
    queue->history = needs.window ? &state->history : NULL;
    return mr_rules_set_cluster_state(rules, state, queue->err);
}

int mr_pool_queue_init(mr_pool_queue *queue, const mr_logged_job *jobs, size_t count,
                       mr_rules *rules, const mr_replay_settings *settings, mr_error *err)
{
    *queue = (mr_pool_queue){
        .jobs = jobs, .trace = settings->trace, .err = err, .job = mr_job_defaults()};
    if (supply_policy_inputs(queue, rules, count) < 0) {
        mr_rules_free(rules);
        return -1;
    }
    if (!(queue->engine = mr_engine_new(rules, err)))
        return -1;
    if (!(queue->groups = calloc(count + 1, sizeof *queue->groups)))
        return mr_fail_memory(err);
    analyze_rules(queue, count);
    mr_set_log(queue->engine, settings->log, settings->log_data);
    return set_up_fair_share(queue, count);
}

void mr_pool_queue_clear(mr_pool_queue *queue)
{
    mr_engine_free(queue->engine);
    mr_sorted_jobs_clear(&queue->waiting);
    free(queue->groups);
    free(queue->bypassed);
    free(queue->charges);
}
