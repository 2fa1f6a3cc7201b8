#include "serve/feed/leases.h"

#include "formats/io/text.h"
#include "formats/values/units.h"
#include "util/intern.h"

enum { PERIOD_DAYS_MAX = 365 };

int mr_parse_period(const char *name, const char *text, mr_time *seconds, mr_error *err)
{
    mr_time least = strcmp(name, "lease") == 0;
    if (mr_parse_duration(text, MR_BARE_SECONDS, seconds, err) < 0)
        return mr_fail_at(err, "%s", name);
    if (*seconds < least || *seconds > (mr_time)PERIOD_DAYS_MAX * 86400)
        return mr_fail(err, MR_EINVAL, "%s is '%s': expected from %ds to %dd", name,
                       mr_excerpt(text).text, (int)least, PERIOD_DAYS_MAX);
    return 0;
}

static int renew(mr_feed_record *record, const mr_job_change *change, mr_time now, mr_error *err)
{
    if (!change->lease && !record->lease)
        return mr_fail(err, MR_ESTATE, "job '%s' has no lease to renew: give 'lease' to begin one",
                       mr_excerpt(change->id).text);
    record->lease = change->lease ? change->lease : record->lease;
    record->due = now + record->lease;
    return 0;
}

int mr_update_due(mr_feed_record *record, const mr_job_change *change, mr_state state, mr_time now,
                  mr_error *err)
{
    if (change->action == MR_DO_HEARTBEAT)
        return renew(record, change, now, err);
    /* A delay goes on while its job is held, and when it is released from that hold. */
    if (change->action == MR_DO_NOTHING || change->action == MR_DO_HOLD ||
        (change->action == MR_DO_RELEASE && state == MR_HELD))
        return 0;
    mr_time period = change->lease ? change->lease : change->delay;
    record->lease = change->lease;
    record->due = period ? now + period : 0;
    return 0;
}

int mr_requeue_with_options(mr_engine *engine, const mr_job_change *change, mr_time now,
                            mr_error *err)
{
    mr_job job = *mr_get_job(engine, change->id);
    if (job.state != MR_RUNNING || (!change->delay && !change->keeps_seniority))
        return mr_requeue(engine, change->id, now, err);
    job.state = change->delay ? MR_BLOCKED : MR_READY;
    job.eligible = change->keeps_seniority ? job.eligible : now + change->delay;
    job.start = 0;
    job.restarts++;
    return mr_change(engine, &job, now, err);
}

/* mr_release would begin the job's wait anew, and so lose any seniority that it has kept. */
int mr_end_delay(mr_engine *engine, const char *id, mr_time now, mr_error *err)
{
    mr_job job = *mr_get_job(engine, id);
    mr_state was = job.state;
    job.state = MR_READY;
    if (mr_change(engine, &job, now, err) < 0)
        return -1;
    return was == MR_HELD ? mr_hold(engine, id, now, err) : 0;
}

int mr_queue_expire_one(const mr_durable_queue *queue, mr_time now, mr_error *err)
{
    mr_job_change change = {0};
    int result = mr_store_find_overdue(queue->store, now, &change.id, err);
    if (result <= 0)
        return result;
    const mr_job *job = mr_get_job(queue->engine, change.id);
    change.action = job && job->state == MR_RUNNING ? MR_DO_REQUEUE : MR_DO_END_DELAY;
    mr_symbols copy = {0};
    if (mr_symbols_keep(&copy, &change.id, err) == MR_NONE ||
        mr_queue_change(queue, &change, now, err) < 0)
        result = -1;
    mr_symbols_clear(&copy);
    return result;
}
