/* The event loop of a replay, and its scheduler. pool_queue.h supplies the order of the waiting
 * jobs, and explains their groups. */
#include "replay/simulate.h"

#include "replay/pool_queue.h"

enum { EVENTS_PER_REPORT = 4096 };

typedef struct {
    const mr_logged_job *jobs;
    size_t count;
    const mr_replay_settings *settings;
    mr_time *starts;
    mr_error *err;
    mr_pool_queue queue;

    mr_time now;
    mr_time next_pass; /* Of the periodic ones. */
    size_t started;
    int64_t idle_cpus;
    mr_sorted_jobs running; /* By the end of the limit, which is all that a scheduler knows. */
    mr_sorted_jobs ends;    /* The completions to come, by time. */
} simulation;

/* Starts the next job of a group. */
static int start(simulation *s, const mr_logged_job *group)
{
    const mr_logged_job *job = mr_pool_queue_start(&s->queue, group, s->now);
    if (!job)
        return -1;
    s->starts[job - s->jobs] = s->now;
    s->started++;
    s->idle_cpus -= job->cpus;
    if (mr_sorted_jobs_add(&s->running, s->now + job->time_limit, job, s->err) < 0)
        return -1;
    return mr_sorted_jobs_add(&s->ends, s->now + job->run, job, s->err);
}

static int finish(simulation *s, const mr_logged_job *job)
{
    mr_time started_at = s->starts[job - s->jobs];
    s->idle_cpus += job->cpus;
    mr_sorted_jobs_remove(&s->running, started_at + job->time_limit, job);
    return mr_pool_queue_finish(&s->queue, job, started_at, s->now);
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

/* Counts the groups that may backfill, up to two, and points `last` at one of those counted. */
static int count_backfillers(const simulation *s, const reservation *r, const mr_logged_job **last)
{
    int count = 0;
    for (size_t i = 0; i < s->queue.waiting.count && count < 2; i++) {
        mr_sorted_job narrow = mr_sorted_jobs_at(&s->queue.waiting, i);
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
    return s->queue.waiting.count && mr_sorted_jobs_at(&s->queue.waiting, 0).key <= s->idle_cpus;
}

/* Given that some job fits: whether it is the only one, and starts whichever job heads the
 * queue. */
static bool is_order_irrelevant(const simulation *s)
{
    const mr_logged_job *job = mr_sorted_jobs_at(&s->queue.waiting, 0).job;
    if (mr_waiting_in_group(&s->queue, job) > 1)
        return false;
    reservation r = no_reservation(s);
    for (size_t i = 1; i < s->queue.waiting.count; i++) {
        int64_t head_cpus = mr_sorted_jobs_at(&s->queue.waiting, i).key;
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

static int backfill_group(simulation *s, const mr_logged_job *group, reservation *r)
{
    do {
        mr_pool_queue_count_bypasses(&s->queue, group);
        r->spare_cpus -= ends_by(s, group, r) ? 0 : group->cpus;
        if (start(s, group) < 0)
            return -1;
    } while (mr_waiting_in_group(&s->queue, group) && may_backfill(s, group, r));
    return 0;
}

/* Free capacity only shrinks here, so the next group that may start is always further along the
 * walk. */
static int backfill(simulation *s, const mr_logged_job *head)
{
    reservation r = widen(s, no_reservation(s), head->cpus);
    const mr_logged_job *group;
    int candidates = count_backfillers(s, &r, &group);
    if (candidates > 1)
        mr_pool_queue_walk(&s->queue);
    for (; candidates; candidates = candidates > 1 ? count_backfillers(s, &r, &group) : 0) {
        if (candidates > 1) {
            do
                group = mr_pool_queue_next(&s->queue);
            while (!may_backfill(s, group, &r));
        }
        if (backfill_group(s, group, &r) < 0)
            return -1;
    }
    return 0;
}

static int schedule(simulation *s)
{
    while (any_fits(s)) {
        const mr_logged_job *head = mr_pool_queue_best(&s->queue);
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
    return s->queue.arrived < s->count ? s->jobs[s->queue.arrived].submit : MR_NEVER;
}

/* While nothing can start, only the last periodic pass before the next change has any effect. */
static void skip_idle_passes(simulation *s, mr_time change)
{
    if (s->next_pass < change && !s->queue.needs_every_event && !any_fits(s))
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

/* Between periodic passes a job is scored as it arrives. Otherwise the order is wanted only when
 * it can decide what starts. */
static int rank_and_schedule(simulation *s, bool is_pass_due)
{
    bool may_skip = !s->settings->every && !s->queue.needs_every_event;
    if (may_skip && !any_fits(s))
        return 0;
    if (may_skip && is_order_irrelevant(s))
        return start(s, mr_sorted_jobs_at(&s->queue.waiting, 0).job);
    return mr_pool_queue_rank(&s->queue, s->now, is_pass_due) < 0 ? -1 : schedule(s);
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
    if ((s->now == submission ? mr_pool_queue_arrive(&s->queue) : complete(s)) < 0)
        return -1;
    return rank_and_schedule(s, !s->settings->every);
}

static int run(simulation *s)
{
    const mr_replay_settings *settings = s->settings;
    s->next_pass = settings->every ? next_submission(s) : MR_NEVER;
    for (size_t events = 0; s->queue.arrived < s->count || s->ends.count; events++) {
        if (events % EVENTS_PER_REPORT == 0 && settings->progress &&
            !settings->progress(settings->data, s->started))
            return mr_fail(s->err, MR_ESTATE, "the replay was abandoned");
        if (process_event(s) < 0)
            return -1;
    }
    return s->queue.policy_failed;
}

int mr_simulate(const mr_job_log *log, size_t first, size_t count, mr_rules *rules,
                const mr_replay_settings *settings, mr_time *starts, mr_error *err)
{
    simulation s = {
        .jobs = log->jobs + first,
        .count = count,
        .settings = settings,
        .err = err,
        .idle_cpus = log->cpus,
    };
    s.starts = starts;
    int result =
        mr_pool_queue_init(&s.queue, s.jobs, count, rules, settings, err) < 0 ? -1 : run(&s);
    mr_pool_queue_clear(&s.queue);
    mr_sorted_jobs_clear(&s.running);
    mr_sorted_jobs_clear(&s.ends);
    return result;
}
