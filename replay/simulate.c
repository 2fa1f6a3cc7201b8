#include "replay/simulate.h"

#include "formats/text.h"
#include "replay/machine.h"

#include <stdlib.h>

enum { EVENTS_PER_REPORT = 4096 };

typedef struct {
    char text[24];
} job_id;

typedef struct {
    const mr_logged_job *jobs;
    size_t count;
    const mr_replay_settings *settings;
    mr_time *starts;
    mr_error *err;

    mr_engine *engine;
    const mr_counters *counters;
    mr_machine machine;
    mr_time now;
    mr_time next_pass;
    size_t submitted;
    size_t started;
    bool policy_failed;
} simulation;

/* The engine breaks ties by id, so it knows each job by its place in the log. */
static const char *id_of(const simulation *s, const mr_logged_job *job, job_id *room)
{
    char *digit = room->text + sizeof room->text - 1;
    *digit = '\0';
    for (size_t place = (size_t)(job - s->jobs) + 1; place; place /= 10)
        *--digit = (char)('0' + place % 10);
    return digit;
}

static const mr_logged_job *next_in_order(const simulation *s)
{
    const mr_row *row = mr_next_row(s->engine);
    return row ? &s->jobs[strtoul(row->id, NULL, 10) - 1] : NULL;
}

static void trace(const simulation *s)
{
    if (s->settings->trace)
        mr_trace_add(s->settings->trace, (double)(s->now - s->jobs[0].submit), s->counters);
}

static void watch_policies(simulation *s)
{
    const mr_factor_status *factor;
    for (size_t i = 0; (factor = mr_get_factor_status(s->engine, i)); i++) {
        if (factor->errors && !s->policy_failed) {
            s->policy_failed = true;
            mr_set_error(s->err, MR_EPOLICY, "site factor '%s' failed for some jobs: %s",
                         factor->name, factor->error);
        }
    }
}

static int submit(simulation *s, const mr_logged_job *logged)
{
    job_id id;
    mr_job job = mr_job_defaults();
    job.id = id_of(s, logged, &id);
    job.submit = logged->submit;
    job.time_limit = logged->time_limit;
    job.nodes = logged->nodes;
    job.cpus = logged->cpus;
    job.gpus = logged->gpus;
    job.memory = logged->memory;
    job.name = logged->name;
    job.user = logged->user;
    job.group = logged->group;
    job.account = logged->account;
    job.qos = logged->qos;
    job.application = logged->application;
    job.partitions = logged->partition;
    if (!*job.account && mr_rules_association(mr_engine_rules(s->engine), "root", job.user, NULL))
        job.account = "root";
    if (mr_submit(s->engine, &job, s->now, s->err) < 0)
        return mr_fail_at(s->err, "job %s", mr_excerpt(logged->id).text);
    trace(s);
    return 0;
}

static int start(simulation *s, const mr_logged_job *job)
{
    job_id id;
    if (mr_start(s->engine, id_of(s, job, &id), NULL, s->now, s->err) < 0)
        return -1;
    s->starts[job - s->jobs] = s->now;
    s->started++;
    trace(s);
    return mr_machine_start(&s->machine, job, s->now, s->err);
}

static int finish(simulation *s, const mr_logged_job *job)
{
    job_id id;
    if (mr_finish(s->engine, id_of(s, job, &id), s->now, s->err) < 0)
        return -1;
    mr_machine_release(&s->machine, job, s->starts[job - s->jobs]);
    trace(s);
    return 0;
}

static int backfill(simulation *s, const mr_logged_job *head)
{
    mr_reservation reservation = mr_machine_reserve(&s->machine, head->cpus);
    for (const mr_logged_job *job; s->machine.idle && (job = next_in_order(s));) {
        bool ends_in_time = s->now + job->time_limit <= reservation.time;
        if (job->cpus > s->machine.idle || (!ends_in_time && job->cpus > reservation.spare))
            continue;
        reservation.spare -= ends_in_time ? 0 : job->cpus;
        if (start(s, job) < 0)
            return -1;
    }
    return 0;
}

static int schedule(simulation *s)
{
    const mr_logged_job *head;
    mr_walk(s->engine, NULL);
    while ((head = next_in_order(s)) && head->cpus <= s->machine.idle) {
        if (start(s, head) < 0)
            return -1;
    }
    return head && s->settings->backfill == MR_BACKFILL_EASY ? backfill(s, head) : 0;
}

static int take_event(simulation *s)
{
    mr_time arrival = s->submitted < s->count ? s->jobs[s->submitted].submit : MR_NEVER;
    mr_ending end = mr_soonest(&s->machine.ends);
    s->now = MR_MIN(s->next_pass, MR_MIN(arrival, end.time));
    for (mr_ending limit; (limit = mr_soonest(&s->machine.limits)).time == s->now;) {
        if (finish(s, limit.job) < 0)
            return -1;
    }
    bool is_pass = s->now == s->next_pass;
    if (is_pass) {
        if (__builtin_add_overflow(s->now, s->settings->every, &s->next_pass))
            s->next_pass = MR_NEVER;
    } else if (s->now == arrival) {
        if (submit(s, &s->jobs[s->submitted++]) < 0)
            return -1;
    } else {
        s->machine.ends.count--;
        if (end.job->run < end.job->time_limit && finish(s, end.job) < 0)
            return -1;
    }
    if (is_pass || !s->settings->every)
        mr_pass(s->engine, s->now);
    watch_policies(s);
    return schedule(s);
}

static int run(simulation *s)
{
    const mr_replay_settings *settings = s->settings;
    s->next_pass = settings->every && s->count ? s->jobs[0].submit : MR_NEVER;
    for (size_t events = 0; s->submitted < s->count || s->machine.ends.count; events++) {
        if (events % EVENTS_PER_REPORT == 0 && settings->progress &&
            !settings->progress(settings->data, s->started))
            return mr_fail(s->err, MR_ESTATE, "the replay was abandoned");
        if (take_event(s) < 0)
            return -1;
    }
    return s->policy_failed;
}

int mr_simulate(const mr_job_log *log, size_t first, size_t count, mr_rules *rules,
                const mr_replay_settings *settings, mr_time *starts, mr_error *err)
{
    simulation s = {
        .jobs = log->jobs + first,
        .count = count,
        .settings = settings,
        .err = err,
        .engine = mr_engine_new(rules, err),
        .machine = {.idle = log->cpus},
    };
    if (!s.engine)
        return -1;
    s.starts = starts;
    s.counters = mr_get_counters(s.engine);
    mr_set_log(s.engine, settings->log, settings->log_data);
    int result = run(&s);
    mr_machine_clear(&s.machine);
    mr_engine_free(s.engine);
    return result;
}
