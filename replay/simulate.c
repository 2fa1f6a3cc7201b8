/* The event loop of a replay, and its scheduler. The engine supplies only the order of the
 * queue. */
#include "replay/simulate.h"

#include "engine/multifactor/rules.h"
#include "engine/site_factors/cluster_state.h"
#include "formats/io/text.h"
#include "replay/sorted_jobs.h"

#include <stdlib.h>

enum { EVENTS_PER_REPORT = 4096 };

typedef struct {
    const mr_logged_job *jobs;
    size_t count;
    const mr_replay_settings *settings;
    mr_time *starts; /* MR_NEVER for a job that waits. */
    mr_error *err;
    mr_engine *engine;
    mr_job job; /* Filled in anew for each submission. */
    char id[24];
    mr_finished_jobs *history; /* This and the next are NULL unless a policy asks. */
    uint32_t *bypassed;        /* By job. */

    mr_time now;
    mr_time next_pass; /* Of the periodic ones. */
    size_t submitted;
    size_t known_to_engine; /* The engine has every waiting job before this one. */
    size_t started;
    int64_t idle_cpus;
    mr_sorted_jobs waiting; /* By CPUs. */
    mr_sorted_jobs running; /* By the end of the limit, which is all that a scheduler knows. */
    mr_sorted_jobs ends;    /* The completions to come, by time. */

    /* The engine must be told of every event at once. That is so for a trace, and for a policy that
     * may remember a pass: one with an `update`, one whose `score` is not known to be pure, and one
     * that has failed, after which its points last for a number of passes. */
    bool needs_every_event;
    bool policy_failed;
    bool tracks_running;        /* Running jobs may affect the order, so the engine holds them. */
    bool has_static_priorities; /* A job keeps the priority that it has on arrival. */
} simulation;

/* ---- Updating the engine ------------------------------------------------------------------ */

/* The engine breaks ties by id, so it knows each job by its position in the log. */
static const char *id_of(simulation *s, const mr_logged_job *job)
{
    char *digit = s->id + sizeof s->id - 1;
    *digit = '\0';
    for (size_t position = (size_t)(job - s->jobs) + 1; position; position /= 10)
        *--digit = (char)('0' + position % 10);
    return digit;
}

static const mr_logged_job *job_of(const simulation *s, const mr_row *row)
{
    size_t position = 0;
    for (const char *digit = row->id; *digit; digit++)
        position = position * 10 + (size_t)(*digit - '0');
    return &s->jobs[position - 1];
}

static void trace(const simulation *s)
{
    if (s->settings->trace)
        mr_trace_add(s->settings->trace, (double)(s->now - s->jobs[0].submit),
                     mr_get_counters(s->engine));
}

/* Notes interpreted or failing policies. Asking for the status also scores newly arrived jobs. */
static void check_policies(simulation *s)
{
    const mr_factor_status *factor;
    for (size_t i = 0; (factor = mr_get_factor_status(s->engine, i)); i++) {
        s->needs_every_event |= !factor->native || factor->errors;
        if (factor->errors && !s->policy_failed) {
            s->policy_failed = true;
            mr_set_error(s->err, MR_EPOLICY, "site factor '%s' failed for some jobs: %s",
                         factor->name, factor->error);
        }
    }
}

static const mr_job *describe(simulation *s, const mr_logged_job *logged)
{
    mr_job *job = &s->job;
    job->id = id_of(s, logged);
    mr_describe_logged_job(logged, job);
    if (!*job->account && mr_rules_association(mr_engine_rules(s->engine), "root", job->user, NULL))
        job->account = "root";
    return job;
}

static int submit(simulation *s, const mr_logged_job *logged)
{
    if (mr_submit(s->engine, describe(s, logged), s->now, s->err) < 0)
        return mr_fail_at(s->err, "job %s", mr_excerpt(logged->id).text);
    trace(s);
    return 0;
}

static int submit_arrivals(simulation *s)
{
    for (; s->known_to_engine < s->submitted; s->known_to_engine++) {
        if (s->starts[s->known_to_engine] == MR_NEVER &&
            submit(s, &s->jobs[s->known_to_engine]) < 0)
            return -1;
    }
    return 0;
}

static int notify_start(simulation *s, const mr_logged_job *job)
{
    if (!s->tracks_running)
        return job < s->jobs + s->known_to_engine
                   ? mr_cancel(s->engine, id_of(s, job), s->now, s->err)
                   : 0;
    if (submit_arrivals(s) < 0)
        return -1;
    return mr_start(s->engine, id_of(s, job), NULL, s->now, s->err);
}

static int start(simulation *s, const mr_logged_job *job)
{
    if (notify_start(s, job) < 0)
        return -1;
    trace(s);
    s->starts[job - s->jobs] = s->now;
    s->started++;
    s->idle_cpus -= job->cpus;
    mr_sorted_jobs_remove(&s->waiting, job->cpus, job);
    if (mr_sorted_jobs_add(&s->running, s->now + job->time_limit, job, s->err) < 0)
        return -1;
    return mr_sorted_jobs_add(&s->ends, s->now + job->run, job, s->err);
}

static int finish(simulation *s, const mr_logged_job *job)
{
    if (s->tracks_running && mr_finish(s->engine, id_of(s, job), s->now, s->err) < 0)
        return -1;
    if (s->history && mr_finished_jobs_add(s->history, describe(s, job), s->starts[job - s->jobs],
                                           s->now, s->err) < 0)
        return -1;
    trace(s);
    s->idle_cpus += job->cpus;
    mr_sorted_jobs_remove(&s->running, s->starts[job - s->jobs] + job->time_limit, job);
    return 0;
}

/* ---- Scheduling --------------------------------------------------------------------------- */

/* The latest time at which the head of the queue will fit, and the CPUs that it then leaves
 * spare. */
typedef struct {
    mr_time time;
    int64_t spare_cpus;
    int64_t cpus; /* The head's. */
    size_t ended; /* How many running jobs are gone by then. */
} reservation;

static reservation no_reservation(const simulation *s)
{
    return (reservation){.spare_cpus = s->idle_cpus};
}

/* Returns the reservation for a head of `cpus` CPUs, which is at least as many as `r` is for. */
static reservation widen(const simulation *s, reservation r, int64_t cpus)
{
    r.spare_cpus -= cpus - r.cpus;
    r.cpus = cpus;
    for (; r.ended < s->running.count; r.ended++) {
        mr_sorted_job limit = mr_sorted_jobs_at(&s->running, r.ended);
        if (r.spare_cpus >= 0 && limit.key > r.time)
            break;
        r.time = limit.key;
        r.spare_cpus += limit.job->cpus;
    }
    return r;
}

static bool ends_by(const simulation *s, const mr_logged_job *job, const reservation *r)
{
    return s->now + job->time_limit <= r->time;
}

static bool may_backfill(const simulation *s, const mr_logged_job *job, const reservation *r)
{
    return job->cpus <= s->idle_cpus && (job->cpus <= r->spare_cpus || ends_by(s, job, r));
}

/* Counts the jobs that may backfill, up to two, and points `last` at one of those counted. */
static int count_backfillers(const simulation *s, const reservation *r, const mr_logged_job **last)
{
    int count = 0;
    for (size_t i = 0; i < s->waiting.count && count < 2; i++) {
        mr_sorted_job narrow = mr_sorted_jobs_at(&s->waiting, i);
        if (narrow.key > s->idle_cpus)
            break;
        if (may_backfill(s, narrow.job, r)) {
            *last = narrow.job;
            count++;
        }
    }
    return count;
}

static bool any_fits(const simulation *s)
{
    return s->waiting.count && mr_sorted_jobs_at(&s->waiting, 0).key <= s->idle_cpus;
}

/* Given that some job fits: whether it is the only one, and starts whichever job heads the
 * queue. */
static bool is_order_irrelevant(const simulation *s)
{
    const mr_logged_job *job = mr_sorted_jobs_at(&s->waiting, 0).job;
    reservation r = no_reservation(s);
    for (size_t i = 1; i < s->waiting.count; i++) {
        int64_t head_cpus = mr_sorted_jobs_at(&s->waiting, i).key;
        if (head_cpus <= s->idle_cpus || s->settings->backfill != MR_BACKFILL_EASY)
            return false;
        r = widen(s, r, head_cpus);
        if (ends_by(s, job, &r))
            return true; /* A wider head's reservation is no earlier. */
        if (job->cpus > r.spare_cpus)
            return false;
    }
    return true;
}

/* Counts a start against the jobs ahead of it. That leaves the engine's walk at the job. */
static void count_bypasses(simulation *s, const mr_logged_job *job)
{
    mr_walk(s->engine, NULL);
    for (const mr_logged_job *ahead; (ahead = job_of(s, mr_next_row(s->engine))) != job;)
        s->bypassed[ahead - s->jobs]++;
}

/* Free capacity only shrinks here, so the next job that may start is always further along the
 * walk. */
static int backfill(simulation *s, const mr_logged_job *head)
{
    reservation r = widen(s, no_reservation(s), head->cpus);
    const mr_logged_job *job;
    int candidates = count_backfillers(s, &r, &job);
    if (candidates > 1)
        mr_walk(s->engine, NULL);
    for (; candidates; candidates = candidates > 1 ? count_backfillers(s, &r, &job) : 0) {
        if (candidates > 1) {
            do
                job = job_of(s, mr_next_row(s->engine));
            while (!may_backfill(s, job, &r));
        }
        if (s->bypassed)
            count_bypasses(s, job);
        r.spare_cpus -= ends_by(s, job, &r) ? 0 : job->cpus;
        if (start(s, job) < 0)
            return -1;
    }
    return 0;
}

static int schedule(simulation *s)
{
    while (any_fits(s)) {
        const mr_logged_job *head = job_of(s, mr_best(s->engine, NULL));
        if (head->cpus > s->idle_cpus)
            return s->settings->backfill == MR_BACKFILL_EASY ? backfill(s, head) : 0;
        if (start(s, head) < 0)
            return -1;
    }
    return 0;
}

/* ---- Events ------------------------------------------------------------------------------- */

static mr_time next_submission(const simulation *s)
{
    return s->submitted < s->count ? s->jobs[s->submitted].submit : MR_NEVER;
}

/* While nothing can start, only the last periodic pass before the next change has any effect. */
static void skip_idle_passes(simulation *s, mr_time change)
{
    if (s->next_pass < change && !s->needs_every_event && !any_fits(s))
        s->next_pass = change - (change - s->next_pass) % s->settings->every;
}

static int finish_at_limits(simulation *s)
{
    while (s->running.count && mr_sorted_jobs_least_key(&s->running) == s->now) {
        if (finish(s, mr_sorted_jobs_at(&s->running, 0).job) < 0)
            return -1;
    }
    return 0;
}

/* A job that ran to its limit has gone already, but its completion is still an event. */
static int complete(simulation *s)
{
    const mr_logged_job *job = s->ends.entries[--s->ends.count].job;
    return job->run < job->time_limit ? finish(s, job) : 0;
}

static int arrive(simulation *s)
{
    s->starts[s->submitted] = MR_NEVER;
    const mr_logged_job *job = &s->jobs[s->submitted++];
    return mr_sorted_jobs_add(&s->waiting, job->cpus, job, s->err);
}

/* Between periodic passes a job is scored as it arrives. Otherwise the order is wanted only when
 * it can decide what starts. */
static int rank_and_schedule(simulation *s, bool is_pass_due)
{
    bool may_skip = !s->settings->every && !s->needs_every_event;
    if (may_skip && !any_fits(s))
        return 0;
    if (may_skip && is_order_irrelevant(s))
        return start(s, mr_sorted_jobs_at(&s->waiting, 0).job);
    if (submit_arrivals(s) < 0)
        return -1;
    if (is_pass_due && !s->has_static_priorities)
        mr_pass(s->engine, s->now);
    check_policies(s);
    return schedule(s);
}

/* Processes one event. Within a second, the periodic pass is first, then submissions, then ends. */
static int process_event(simulation *s)
{
    mr_time submission = next_submission(s);
    mr_time change = MR_MIN(submission, mr_sorted_jobs_least_key(&s->ends));
    skip_idle_passes(s, change);
    s->now = MR_MIN(s->next_pass, change);
    if (finish_at_limits(s) < 0)
        return -1;
    if (s->now == s->next_pass) {
        s->next_pass = s->now + MR_MIN(s->settings->every, MR_NEVER - s->now);
        return rank_and_schedule(s, true);
    }
    if ((s->now == submission ? arrive(s) : complete(s)) < 0)
        return -1;
    return rank_and_schedule(s, !s->settings->every);
}

static int run(simulation *s)
{
    const mr_replay_settings *settings = s->settings;
    s->next_pass = settings->every ? next_submission(s) : MR_NEVER;
    for (size_t events = 0; s->submitted < s->count || s->ends.count; events++) {
        if (events % EVENTS_PER_REPORT == 0 && settings->progress &&
            !settings->progress(settings->data, s->started))
            return mr_fail(s->err, MR_ESTATE, "the replay was abandoned");
        if (process_event(s) < 0)
            return -1;
    }
    return s->policy_failed;
}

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

/* Works out which events and passes can be skipped under these rules. */
static void analyze_rules(simulation *s)
{
    const mr_rules *rules = mr_engine_rules(s->engine);
    const uint32_t *weights = mr_rules_settings(rules)->weights;
    s->needs_every_event =
        s->settings->trace || s->history || s->bypassed || any_policy(rules, mr_policy_has_update);
    if (!s->needs_every_event && s->count) {
        mr_pass(s->engine, s->jobs[0].submit); /* This pass compiles the policies. */
        check_policies(s);
    }
    s->tracks_running = s->needs_every_event || mr_shares_configured(mr_rules_shares(rules)) ||
                        any_policy(rules, mr_policy_may_see_running_jobs);
    s->has_static_priorities =
        !mr_rules_scorer(rules, 0) && !weights[MR_AGE] && !weights[MR_FAIRSHARE];
}

static int64_t times_bypassed(const void *host, const char *id)
{
    const simulation *s = host;
    return s->bypassed[job_of(s, &(mr_row){.id = id}) - s->jobs];
}

/* Gives the rules the optional inputs that their policies ask for, as far as a pool has them. */
static int supply_policy_inputs(simulation *s, mr_rules *rules)
{
    mr_needs needs = rules ? mr_rules_needs(rules) : (mr_needs){0};
    if (!needs.kinds)
        return 0;
    if (mr_has_need(needs, MR_NEED_BYPASSED) &&
        !(s->bypassed = calloc(s->count + 1, sizeof *s->bypassed)))
        return mr_fail_memory(s->err);
    mr_cluster_state *state =
        mr_cluster_state_new("a pool of CPUs has no nodes, GPUs or reservations: replay on the "
                             "model of Slurm, with --slurm-dir",
                             s->err);
    if (!state)
        return -1;
    state->unknown[MR_NEED_GPU_TYPE] = state->unknown[MR_NEED_MACHINE];
    state->unknown[MR_NEED_HISTORY] = state->unknown[MR_NEED_BYPASSED] = NULL;
    state->times_bypassed = times_bypassed;
    state->host = s;
    s->history = needs.window ? &state->history : NULL;
    return mr_rules_set_cluster_state(rules, state, s->err);
}

int mr_simulate(const mr_job_log *log, size_t first, size_t count, mr_rules *rules,
                const mr_replay_settings *settings, mr_time *starts, mr_error *err)
{
    simulation s = {
        .jobs = log->jobs + first,
        .count = count,
        .settings = settings,
        .err = err,
        .job = mr_job_defaults(),
        .idle_cpus = log->cpus,
    };
    if (supply_policy_inputs(&s, rules) < 0)
        mr_rules_free(rules);
    else
        s.engine = mr_engine_new(rules, err);
    if (!s.engine) {
        free(s.bypassed);
        return -1;
    }
    s.starts = starts;
    analyze_rules(&s);
    mr_set_log(s.engine, settings->log, settings->log_data);
    int result = run(&s);
    mr_sorted_jobs_clear(&s.waiting);
    mr_sorted_jobs_clear(&s.running);
    mr_sorted_jobs_clear(&s.ends);
    mr_engine_free(s.engine);
    free(s.bypassed);
    return result;
}
