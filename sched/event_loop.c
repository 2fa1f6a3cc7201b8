#include "sched/event_loop.h"

#include "sched/jobs/lifecycle.h"
#include "sched/jobs/queue.h"
#include "sched/nodes/reservations.h"
#include "sched/passes/backfill.h"
#include "sched/passes/main_scheduler.h"

enum { CYCLE_JITTER = 2 }; /* A backfill cycle takes less than this many seconds. */

static mr_time calc_period(const mr_sched *s)
{
    mr_time period = mr_rules_settings(mr_engine_rules(s->engine))->calc_period;
    return MR_MAX(MR_MAX(period, s->timers.least_calc_period), 1);
}

static bool has_main_scheduler(const mr_sched *s)
{
    return s->parameters->sched_interval >= 0;
}

static mr_time sched_interval(const mr_sched *s)
{
    return MR_MAX(s->parameters->sched_interval, 1);
}

/* ---- What happens next ---------------------------------------------------------------------- */

static mr_time next_event_time(const mr_sched *s)
{
    mr_time submission = s->submitted < s->job_count ? s->jobs[s->submitted].job.submit : MR_NEVER;
    return MR_MIN(submission, mr_event_heap_next_time(&s->events));
}

static mr_time next_backfill_time(const mr_sched *s)
{
    if (s->parameters->bf_interval < 0 || s->timers.changed_at == MR_NEVER)
        return MR_NEVER;
    return MR_MAX(s->timers.backfill, s->timers.changed_at + 1);
}

/* Returns the last tick of a timer that is no later than `time`, or its next if there is none. */
static mr_time last_tick(mr_time next, mr_time period, mr_time time)
{
    return next >= time ? next : time - (time - next) % period;
}

/* With no event to come, jobs that every timer has had its turn at will never start. */
static bool is_stuck(const mr_sched *s)
{
    mr_time every_timer = calc_period(s) + sched_interval(s) + s->parameters->bf_interval;
    return s->now > s->timers.last_event + 2 * every_timer;
}

mr_time mr_sched_next_time(const mr_sched *s)
{
    const mr_sched_timers *timers = &s->timers;
    mr_time event = next_event_time(s);
    if (event == MR_NEVER && (!s->ready || is_stuck(s)))
        return MR_NEVER;
    mr_time next = MR_MIN(event, MR_MIN(timers->short_pass, next_backfill_time(s)));
    if (s->ready) {
        next = MR_MIN(next, MR_MIN(timers->priorities, timers->full_pass));
    } else { /* Only the last recalculation before the next event can matter. */
        mr_time recalculation = last_tick(timers->priorities, calc_period(s), event);
        next = MR_MIN(next, recalculation);
    }
    return MR_MAX(next, s->now);
}

/* ---- One second ----------------------------------------------------------------------------- */

static void request_short_pass(mr_sched *s)
{
    mr_sched_timers *timers = &s->timers;
    mr_time allowed = timers->last_timed_pass + s->parameters->batch_sched_delay;
    if (has_main_scheduler(s) && timers->short_pass == MR_NEVER)
        timers->short_pass = MR_MAX(s->now, allowed);
}

/* Returns whether the event ended a job's run. */
static bool handle_event(mr_sched *s, mr_sched_event event)
{
    const mr_job_state *state = &s->states[event.job];
    bool is_running = state->outcome.stage == MR_STAGE_RUNNING;
    switch (event.kind) {
    case MR_EVENT_END: /* The event is out of date if the job has been preempted since. */
        if (!is_running || state->ends_at != event.time)
            return false;
        mr_end_job(s, event.job);
        return true;
    case MR_EVENT_CANCEL:
        mr_cancel_job(s, event.job);
        request_short_pass(s);
        return is_running;
    case MR_EVENT_RESERVATION:
        mr_update_reservations(s);
        mr_sched_note_change(s);
        request_short_pass(s);
        return false;
    default:
        s->may_unblock = true;
        return false;
    }
}

static void submit_due_jobs(mr_sched *s)
{
    while (s->submitted < s->job_count && s->jobs[s->submitted].job.submit <= s->now &&
           !mr_sched_has_failed(s)) {
        mr_submit_job(s, (uint32_t)s->submitted++);
        request_short_pass(s);
    }
}

/* Returns whether a periodic timer ticks now, and sets it to its next tick. */
static bool ticks(mr_time *next, mr_time period, mr_time now)
{
    if (*next > now)
        return false;
    mr_time last = last_tick(*next, period, now);
    *next = last + period;
    return last == now;
}

static void run_main_scheduler_if_due(mr_sched *s, bool has_job_ended)
{
    mr_sched_timers *timers = &s->timers;
    if (has_job_ended && s->parameters->defer)
        request_short_pass(s);
    bool is_full = ticks(&timers->full_pass, sched_interval(s), s->now);
    bool is_timed = is_full || timers->short_pass <= s->now;
    if (is_timed) {
        timers->short_pass = MR_NEVER;
        timers->last_timed_pass = s->now;
    }
    if (s->ready && (is_timed || (has_job_ended && !s->parameters->defer)))
        mr_run_main_scheduler(s, is_full);
}

static void run_backfill_if_due(mr_sched *s)
{
    if (next_backfill_time(s) > s->now)
        return;
    s->timers.changed_at = MR_NEVER;
    s->timers.backfill = s->now + s->parameters->bf_interval + mr_sched_jitter(s, CYCLE_JITTER);
    if (s->ready)
        mr_run_backfill(s, NULL);
}

static void step(mr_sched *s)
{
    bool has_job_ended = false;
    if (next_event_time(s) <= s->now)
        s->timers.last_event = s->now;
    while (mr_event_heap_next_time(&s->events) <= s->now && !mr_sched_has_failed(s))
        has_job_ended |= handle_event(s, mr_event_heap_pop(&s->events));
    submit_due_jobs(s);
    mr_release_jobs(s);
    if (s->timers.priorities <= s->now) {
        ticks(&s->timers.priorities, calc_period(s), s->now);
        mr_recalculate_priorities(s);
        if (s->ready)
            mr_sched_note_change(s);
    }
    if (has_main_scheduler(s))
        run_main_scheduler_if_due(s, has_job_ended);
    run_backfill_if_due(s);
    mr_release_jobs(s);
}

/* ---- Running -------------------------------------------------------------------------------- */

void mr_begin_event_loop(mr_sched *s)
{
    mr_sched_timers *timers = &s->timers;
    timers->priorities = s->now + calc_period(s) - mr_sched_jitter(s, calc_period(s));
    timers->full_pass =
        has_main_scheduler(s) ? s->now + mr_sched_jitter(s, sched_interval(s)) : MR_NEVER;
    timers->short_pass = MR_NEVER;
    timers->last_timed_pass = s->now - s->parameters->batch_sched_delay;
    timers->backfill = s->now + mr_sched_jitter(s, s->parameters->bf_interval);
    timers->changed_at = timers->last_event = s->now;
    submit_due_jobs(s);
    if (mr_sched_has_failed(s))
        return;
    mr_release_jobs(s);
    mr_recalculate_priorities(s);
}

int mr_sched_status(const mr_sched *s, mr_error *err)
{
    if (mr_sched_has_failed(s) && err)
        *err = s->failure;
    return mr_sched_has_failed(s) ? -1 : 0;
}

int mr_sched_run(mr_sched *s, mr_time until, mr_error *err)
{
    for (mr_time next; !mr_sched_has_failed(s) && (next = mr_sched_next_time(s)) != MR_NEVER;) {
        if (next > until) {
            s->now = MR_MAX(s->now, until);
            return 1;
        }
        s->now = next;
        step(s);
    }
    return mr_sched_status(s, err);
}
