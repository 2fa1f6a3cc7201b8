#include "sources/slurm/write_back/sender.h"

#include "formats/io/text.h"
#include "sources/slurm/command.h"
#include "util/os/clock.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>

#define BEFORE_ID " for job "

/* One scontrol gets a second's worth of updates, within these bounds. */
enum { FEWEST_TOGETHER = 8, MOST_TOGETHER = 200 };

/* Consecutive writes, for one scontrol. */
typedef struct {
    mr_site_write *first;
    mr_site_write *end;
} write_range;

typedef struct {
    const mr_send_options *options;
    mr_send_result *result;
    double next_start;   /* When the rate allows another scontrol, on the monotonic clock. */
    double lost_seconds; /* Spent in waiting for an scontrol that then had to be killed. */
} sender;

/* ---- Reading scontrol's messages ---- */

static void set_outcome(sender *s, mr_site_write *write, mr_write_outcome outcome,
                        const char *message)
{
    write->outcome = MR_MAX(write->outcome, outcome);
    if (outcome <= s->result->worst)
        return;
    s->result->worst = outcome;
    s->result->worst_id = write->id;
    mr_set_error(&s->result->reason, mr_is_slow_outcome(outcome) ? MR_ESTATE : MR_EIO, "%.200s%s",
                 message, mr_advice_for_message(message));
}

static void set_outcomes(sender *s, write_range range, mr_write_outcome outcome,
                         const char *message)
{
    for (mr_site_write *write = range.first; write < range.end; write++)
        set_outcome(s, write, outcome, message);
}

/* A line is "MESSAGE for job 12", or "12_3-5: MESSAGE" for some tasks of an array. Cuts off a final
 * id, and returns whether the line names a job of the range. */
static bool read_message(sender *s, write_range range, char *line)
{
    char *tail = strstr(line, BEFORE_ID);
    unsigned long id = strtoul(tail ? tail + strlen(BEFORE_ID) : line, NULL, 10);
    if (tail)
        *tail = '\0';
    mr_write_outcome outcome = mr_outcome_of_message(line);
    if (!tail && outcome == MR_WRITE_JOB_ENDED)
        outcome = MR_WRITE_DONE; /* The array's other tasks have the value. */
    bool is_named = false;
    for (mr_site_write *write = range.first; write < range.end; write++) {
        if (write->id == id) {
            set_outcome(s, write, outcome, line);
            is_named = true;
        }
    }
    return is_named;
}

/* scontrol continues after a failed update, prints a line for each, and ends with status 1. Any
 * other failure is taken for that of every update. */
static void read_outcomes(sender *s, write_range range, mr_run *run)
{
    mr_error failure;
    if (mr_run_check(run, &failure) < 0) {
        bool names_jobs = false;
        mr_buffer_text(&run->errors);
        for (char *rest = run->errors.bytes, *line; (line = strsep(&rest, "\n"));)
            names_jobs |= read_message(s, range, line);
        if (run->status > 1 || !names_jobs)
            set_outcomes(s, range,
                         mr_is_slow_outcome(mr_outcome_of_message(failure.text))
                             ? MR_WRITE_PUT_OFF
                             : MR_WRITE_REJECTED,
                         failure.text);
    }
    set_outcomes(s, range, MR_WRITE_DONE, "");
}

/* ---- Running scontrol ---- */

static bool is_cancelled_within(const sender *s, double seconds)
{
    struct pollfd cancel = {.fd = s->options->cancel_fd, .events = POLLIN};
    return poll(&cancel, 1, (int)ceil(1000 * fmax(seconds, 0))) > 0;
}

/* Waits until the rate allows more updates. Returns false if the batch must end. */
static bool wait_for_turn(const sender *s)
{
    return s->lost_seconds < s->options->timeout &&
           !is_cancelled_within(s, s->next_start - mr_monotonic_seconds());
}

/* Runs an scontrol for each range, all at once. Returns -1 if some did not end by themselves, and
 * leaves their writes unsent. */
static int run_scontrols(sender *s, const write_range *ranges, size_t count, double idle_timeout,
                         mr_error *err)
{
    static const char *const argv[] = {"scontrol", NULL};
    mr_run runs[MR_RUNS_MAX];
    mr_buffer inputs[MR_RUNS_MAX] = {0};
    double seconds = 0, began = mr_monotonic_seconds();
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        size_t lines = (size_t)(ranges[i].end - ranges[i].first);
        mr_put_writes(&inputs[i], ranges[i].first, lines);
        runs[i] = (mr_run){.argv = argv,
                           .input = mr_buffer_text(&inputs[i]),
                           .lines_a_second = s->options->rate,
                           .status = MR_UNFINISHED};
        status |= mr_buffer_flush(&inputs[i], err);
        seconds += (double)lines / s->options->rate;
    }
    s->next_start = began + seconds;
    mr_run_options limits =
        mr_slurm_run_options(s->options->timeout + 2 * seconds, s->options->cancel_fd);
    limits.idle_timeout = idle_timeout;
    if (status == 0 && (status = mr_run_all(runs, count, &limits, err)) < 0)
        s->lost_seconds += mr_monotonic_seconds() - began;
    for (size_t i = 0; i < count; i++) {
        if (runs[i].status != MR_UNFINISHED)
            read_outcomes(s, ranges[i], &runs[i]);
        mr_run_clear(&runs[i]);
        mr_buffer_clear(&inputs[i]);
    }
    return status;
}

/* Removes `count` writes from the front of `rest`, or more to keep an array with its tasks. */
static write_range take(write_range *rest, size_t count)
{
    write_range taken = {rest->first,
                         rest->first + MR_MIN(count, (size_t)(rest->end - rest->first))};
    while (taken.end < rest->end && taken.end->follows_array)
        taken.end++;
    rest->first = taken.end;
    return taken;
}

/* Sends the next few jobs of `rest` with an scontrol each. Returns false if any was slow. */
static bool send_separately(sender *s, write_range *rest, double idle_timeout)
{
    write_range ranges[MR_RUNS_MAX];
    size_t count = 0;
    while (count < MR_RUNS_MAX && rest->first < rest->end)
        ranges[count++] = take(rest, 1);
    mr_error err;
    run_scontrols(s, ranges, count, idle_timeout, &err);
    bool were_fast = true;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].first->outcome == MR_WRITE_UNSENT)
            set_outcomes(s, ranges[i], MR_WRITE_UNANSWERED,
                         is_cancelled_within(s, 0) ? "scontrol has not answered" : err.text);
        were_fast &= !mr_is_slow_outcome(ranges[i].first->outcome);
    }
    return were_fast;
}

static void send_together(sender *s, write_range range)
{
    double stall = mr_stall_seconds(s->options->timeout);
    mr_error err;
    if (run_scontrols(s, &range, 1, stall, &err) == 0)
        return;
    /* An update of a single job needs no second try to show which job is slow. */
    write_range others = range;
    take(&others, 1);
    if (others.first == others.end && !is_cancelled_within(s, 0)) {
        set_outcomes(s, range, MR_WRITE_UNANSWERED, err.text);
        return;
    }
    while (range.first < range.end && wait_for_turn(s))
        send_separately(s, &range, stall);
}

/* Removes from the front of `rest` the jobs that were all slow, or all not. */
static write_range take_alike(write_range *rest)
{
    write_range alike = {rest->first, rest->first};
    while (rest->first < rest->end && rest->first->was_slow == alike.first->was_slow)
        alike.end = take(rest, 1).end;
    return alike;
}

void mr_send_writes(mr_write_plan *plan, const mr_send_options *options, mr_send_result *result)
{
    *result = (mr_send_result){0};
    if (!plan->count)
        return;
    sender s = {.options = options, .result = result};
    size_t together = (size_t)fmin(fmax(options->rate, FEWEST_TOGETHER), MOST_TOGETHER);
    bool is_still_slow = false;
    for (write_range rest = {plan->writes, plan->writes + plan->count}; rest.first < rest.end;) {
        write_range alike = take_alike(&rest);
        bool was_slow = alike.first->was_slow;
        while (alike.first < alike.end && !(was_slow && is_still_slow) && wait_for_turn(&s)) {
            if (was_slow)
                is_still_slow = !send_separately(&s, &alike, 0);
            else
                send_together(&s, take(&alike, together));
        }
    }
    for (size_t i = 0; i < plan->count; i++)
        result->counts[plan->writes[i].outcome]++;
}
