#include "sched/forecast/user.h"

#include "engine/host.h"
#include "sched/jobs/limits.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <stdio.h>
#include <stdlib.h>

enum { HALF_LIVES_SHOWN = 4, WEEK = 7 * 86400 };

static bool is_owner(const mr_user_outlook *user, const mr_job *job)
{
    return strcmp(mr_or_empty(job->user), user->name) == 0;
}

/* ---- Limits --------------------------------------------------------------------------------- */

static int add_limit(mr_user_outlook *user, const mr_sched *sched, const mr_limit_binding *binding,
                     const char *account, mr_error *err)
{
    if (!binding->is_enforced || binding->limit->most == MR_UNLIMITED)
        return 0;
    for (size_t i = 0; i < user->limit_count; i++) {
        if (user->limits[i].counter == binding->counter)
            return 0;
    }
    if (MR_RESERVE(user->limits, user->limit_capacity, user->limit_count + 1, err) < 0)
        return -1;
    user->limits[user->limit_count++] =
        (mr_limit_use){binding->limit, mr_limit_in_use(sched, binding), binding->counter, account};
    return 0;
}

/* A job that names no partition stands for one in the default partition. */
static int add_limits_of(mr_user_outlook *user, mr_sched *sched, const mr_job *job, mr_error *err)
{
    const mr_sched_cluster *cluster = sched->cluster;
    for (uint32_t index = 0; index < cluster->partition_count; index++) {
        const mr_sched_partition *partition = &cluster->partitions[index];
        if (job->partitions ? mr_position_in_list(job->partitions, partition->name) == SIZE_MAX
                            : !partition->is_default)
            continue;
        const mr_job_class_info *info = mr_class_of(sched, job, index);
        if (!info)
            return mr_fail_memory(err);
        for (size_t i = 0; i < info->binding_count; i++) {
            if (add_limit(user, sched, &info->bindings[i], job->account, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* Lists the limits on the user's present and recent jobs, or else on a plain job of theirs. */
static int list_limits(mr_user_outlook *user, const mr_start_forecast *forecast, mr_error *err)
{
    const mr_forecast_input *input = &forecast->input;
    size_t found = 0;
    for (size_t i = 0; i < input->count + input->past_count; i++) {
        const mr_job *job =
            i < input->count ? &input->jobs[i].job : &input->past[i - input->count].job;
        if (!is_owner(user, job))
            continue;
        found++;
        user->running += job->state == MR_RUNNING;
        if (add_limits_of(user, forecast->present, job, err) < 0)
            return -1;
    }
    bool has_jobs = found > 0;
    for (size_t i = 0; !has_jobs && i < input->cluster->association_count; i++) {
        const mr_sched_association *association = &input->cluster->associations[i];
        mr_job plain = {
            .user = association->user, .account = association->account, .qos = "normal"};
        found += is_owner(user, &plain);
        if (is_owner(user, &plain) && add_limits_of(user, forecast->present, &plain, err) < 0)
            return -1;
    }
    return found ? 0
                 : mr_fail(err, MR_ENOENT, "Slurm has no jobs and no account of a user '%.80s'",
                           user->name);
}

/* ---- Fair share ----------------------------------------------------------------------------- */

typedef struct {
    mr_time time;
    uint32_t job;
    bool is_start;
} charge_event;

typedef struct {
    mr_user_outlook *user;
    const mr_start_forecast *forecast;
    mr_engine *engine;
    mr_usage *others; /* What everyone else has used, as of now. */
    size_t other_count;
    size_t other_capacity;
    charge_event *events;
    size_t event_count;
} projection;

static int list_associations(projection *p, mr_error *err)
{
    mr_user_outlook *user = p->user;
    mr_usage usage = mr_usage_defaults();
    double total = 0;
    for (uint32_t i = 1; mr_get_usage(p->engine, i, p->forecast->input.now, &usage); i++) {
        total += usage.usage;
        if (MR_RESERVE(user->shares, user->share_capacity, user->share_count + 1, err) < 0 ||
            MR_RESERVE(p->others, p->other_capacity, p->other_count + 1, err) < 0)
            return -1;
        if (strcmp(usage.user, user->name) != 0) {
            p->others[p->other_count++] = usage;
            continue;
        }
        mr_share_outlook *share = &user->shares[user->share_count++];
        *share = (mr_share_outlook){.usage = usage.usage, .association = i};
        snprintf(share->account, sizeof share->account, "%s", usage.account);
        snprintf(share->partition, sizeof share->partition, "%s", usage.partition);
    }
    for (size_t i = 0; total > 0 && i < user->share_count; i++)
        user->shares[i].usage /= total;
    return 0;
}

static int compare_events(const void *left, const void *right)
{
    const charge_event *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return b->is_start - a->is_start;
}

/* The jobs that the user has submitted already will still be charged. */
static int list_events(projection *p, mr_error *err)
{
    const mr_forecast_input *input = &p->forecast->input;
    if (MR_RESIZE(p->events, 2 * input->count + 1, err) < 0)
        return -1;
    for (uint32_t i = 0; i < input->count; i++) {
        mr_expected_run run = p->forecast->expected[i];
        if (!is_owner(p->user, &input->jobs[i].job) || run.start == MR_NEVER)
            continue;
        run.start = MR_MAX(run.start, input->now);
        run.end = MR_MIN(run.end, run.start + mr_planned_limit(&input->jobs[i].job));
        p->events[p->event_count++] = (charge_event){run.start, i, true};
        p->events[p->event_count++] = (charge_event){MR_MAX(run.end, run.start), i, false};
    }
    qsort(p->events, p->event_count, sizeof *p->events, compare_events);
    return 0;
}

static int charge(const projection *p, const charge_event *event, mr_error *err)
{
    char id[16];
    snprintf(id, sizeof id, "%u", (unsigned)event->job);
    mr_job job = p->forecast->input.jobs[event->job].job;
    job.id = id;
    job.state = MR_RUNNING;
    job.start = event->time;
    job.tasks = 1;
    return event->is_start ? mr_submit(p->engine, &job, event->time, err)
                           : mr_finish(p->engine, id, event->time, err);
}

/* If all usage decayed alike, no factor would ever change. So the others are taken to go on as they
 * have lately, which keeps their usage where it is. */
static int project(projection *p, mr_error *err)
{
    mr_user_outlook *user = p->user;
    const charge_event *event = p->events;
    for (size_t step = 0; step < MR_RECOVERY_STEPS; step++) {
        mr_time time = p->forecast->input.now + (mr_time)step * user->step;
        for (; event < p->events + p->event_count && event->time < time; event++) {
            if (charge(p, event, err) < 0)
                return -1;
        }
        for (size_t i = 0; step && i < p->other_count; i++) {
            p->others[i].as_of = time;
            if (mr_restore_usage(p->engine, &p->others[i], time, err) < 0)
                return -1;
        }
        mr_pass(p->engine, time);
        for (mr_share_outlook *share = user->shares; share < user->shares + user->share_count;
             share++)
            mr_get_share(p->engine, share->association, &share->factors[step], &share->share);
    }
    return 0;
}

static int project_shares(mr_user_outlook *user, const mr_start_forecast *forecast, mr_error *err)
{
    mr_rules *rules = forecast->input.make_rules(forecast->input.data, false, err);
    projection p = {user, forecast, .engine = rules ? mr_engine_new(rules, err) : NULL};
    if (!p.engine)
        return -1;
    const mr_settings *settings = mr_rules_settings(mr_engine_rules(p.engine));
    user->weight = settings->weights[MR_FAIRSHARE];
    user->half_life = settings->decay_half_life;
    mr_time span = user->half_life ? HALF_LIVES_SHOWN * user->half_life : WEEK;
    user->step = MR_MAX(span / (MR_RECOVERY_STEPS - 1), 1);
    bool failed = user->weight && (list_associations(&p, err) < 0 || list_events(&p, err) < 0 ||
                                   project(&p, err) < 0);
    mr_engine_free(p.engine);
    free(p.others);
    free(p.events);
    return failed ? -1 : 0;
}

int mr_user_outlook_fill(mr_user_outlook *user, const mr_start_forecast *forecast, const char *name,
                         mr_error *err)
{
    user->name = name;
    return list_limits(user, forecast, err) < 0 ? -1 : project_shares(user, forecast, err);
}

void mr_user_outlook_clear(mr_user_outlook *user)
{
    free(user->limits);
    free(user->shares);
    *user = (mr_user_outlook){0};
}
