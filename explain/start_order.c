/* Says from their histories why one job started before another. */
#include "engine/queue_snapshot.h"
#include "explain/job_history.h"
#include "formats/job_file/states.h"
#include "formats/values/units.h"
#include "util/comma_list.h"

#include <inttypes.h>
#include <stdlib.h>

/* Two jobs at the moment when the first of them started. */
typedef struct {
    const mr_job_history *first;
    const mr_job_history *second;
    const mr_history_sample *then; /* Of the second job. */
} job_pair;

static bool is_running_or_done(const mr_job_history *job)
{
    return job->samples[job->sample_count - 1].state == MR_RUNNING;
}

/* A job that arrived between two passes has no sample yet, so the next one stands in. */
static const mr_history_sample *waiting_sample_at(const mr_job_history *job,
                                                  const mr_history_start *start)
{
    const mr_history_sample *sample = mr_sample_at(job, start->time);
    if (sample && sample->time == start->time &&
        (sample->state == MR_RUNNING || job->submit > start->time))
        sample = mr_sample_at(job, start->time - 1);
    if (!sample && job->submit <= start->time && job->samples[0].time <= start->seen_at)
        sample = job->samples;
    return sample && mr_is_pending(sample->state) ? sample : NULL;
}

static const char *put_absence(mr_buffer *out, const job_pair *pair)
{
    const mr_job_history *second = pair->second;
    mr_time started = pair->first->start.time;
    if (second->submit > started) {
        mr_put_format(out, "That was %s before job %s was submitted.",
                      mr_format_duration_human(second->submit - started).text, second->id);
        return "submitted_later";
    }
    mr_put_format(out, "The history has no record of job %s waiting at that time.", second->id);
    return "unknown";
}

/* Returns NULL if nothing but the queue and the nodes kept the second job waiting. */
static const char *put_obstacle(mr_buffer *out, const job_pair *pair)
{
    static const struct {
        const char *cause;
        const char *code;
        const char *words;
    } obstacles[] = {
        {"limit", "limit", "was at a limit"},
        {"never", "limit", "asked for more than it may have"},
        {"array_throttle", "limit", "had as many tasks running as its array allows"},
        {"dependency", "not_ready", "was waiting for another job"},
        {"begin_time", "not_ready", "had not reached its begin time"},
    };
    const mr_history_sample *then = pair->then;
    const mr_slurm_reason *reason = mr_find_slurm_reason(then->reason);
    const char *code = NULL, *words = NULL;
    if (then->state != MR_READY) {
        code = "not_ready";
        words = then->state == MR_HELD ? "was held" : "was blocked";
    } else if (!*then->cause && reason && reason->wait == MR_WAIT_LIMIT &&
               !strstr(then->reason, "Node")) {
        code = "limit";
        words = "was at a limit";
    }
    for (size_t i = 0; i < MR_COUNT(obstacles); i++) {
        if (strcmp(then->cause, obstacles[i].cause) == 0) {
            code = obstacles[i].code;
            words = obstacles[i].words;
        }
    }
    if (!code)
        return NULL;
    mr_put_format(out, "At that time job %s %s", pair->second->id, words);
    if (reason && reason->wait != MR_WAIT_TURN)
        mr_put_format(out, " (%s: %s)", then->reason, reason->meaning);
    mr_put(out, ", so it could not have started with any priority.");
    if (strcmp(code, "limit") == 0)
        mr_put(out,
               " Only among jobs that wait under one and the same limit does priority decide.");
    return code;
}

typedef enum { ORDER_UNKNOWN, FIRST_WAS_AHEAD, SECOND_WAS_AHEAD } queue_order;

static bool were_ranked_together(const job_pair *pair)
{
    const mr_history_start *first = &pair->first->start, *second = &pair->second->start;
    return first->ranked_at && first->ranked_at == second->ranked_at &&
           strcmp(first->partition, second->partition) == 0;
}

/* Returns the order in the pass before the start, where the record of that start proves it. */
static queue_order recorded_order(const job_pair *pair)
{
    const mr_history_start *first = &pair->first->start, *second = &pair->second->start;
    if (were_ranked_together(pair))
        return first->partition_rank < second->partition_rank ? FIRST_WAS_AHEAD : SECOND_WAS_AHEAD;
    for (int64_t i = 0; i < MR_MIN(first->passed, MR_HISTORY_PASSED_MAX); i++) {
        if (first->passed_keys[i] == pair->second->key)
            return SECOND_WAS_AHEAD;
    }
    bool was_left_waiting = pair->then->time <= first->ranked_at &&
                            second->seen_at != first->seen_at &&
                            pair->second->left_at != first->seen_at;
    return was_left_waiting && first->passed <= MR_HISTORY_PASSED_MAX ? FIRST_WAS_AHEAD
                                                                      : ORDER_UNKNOWN;
}

static int64_t points_of(const mr_history_sample *sample, mr_item factor)
{
    mr_item points = {.start = sample->points};
    MR_FOR_EACH_ITEM (name, sample->factors) {
        if (mr_next_item(&points, ",") && name.length == factor.length &&
            memcmp(name.start, factor.start, name.length) == 0)
            return strtoll(points.start, NULL, 10);
    }
    return 0;
}

static void put_main_factor(mr_buffer *out, const mr_history_sample *higher,
                            const mr_history_sample *lower)
{
    const char *const lists[] = {higher->factors, lower->factors};
    mr_item main_factor = {0};
    int64_t largest = 0;
    for (size_t i = 0; i < MR_COUNT(lists); i++) {
        MR_FOR_EACH_ITEM (name, lists[i]) {
            int64_t lead = points_of(higher, name) - points_of(lower, name);
            main_factor = lead > largest ? name : main_factor;
            largest = MR_MAX(lead, largest);
        }
    }
    if (largest)
        mr_put_format(out, " Its lead came mostly from %.*s.", (int)main_factor.length,
                      main_factor.start);
}

static void put_request(mr_buffer *out, const mr_job_history *job)
{
    mr_put_format(out, "%" PRId64 " CPU%s", job->cpus, job->cpus == 1 ? "" : "s");
    if (job->gpus)
        mr_put_format(out, " and %" PRId64 " GPU%s", job->gpus, job->gpus == 1 ? "" : "s");
    if (job->nodes > 1)
        mr_put_format(out, " on %" PRId64 " nodes", job->nodes);
    if (job->time_limit)
        mr_put_format(out, " for %s", mr_format_duration_human(job->time_limit).text);
}

static void put_requests(mr_buffer *out, const job_pair *pair)
{
    mr_put(out, " It asked for ");
    put_request(out, pair->first);
    mr_put_format(out, ", and job %s for ", pair->second->id);
    put_request(out, pair->second);
    mr_put(out, ".");
}

/* A sample can be older than the start, so priorities are quoted only if they fit the order. */
static const char *put_race(mr_buffer *out, const job_pair *pair)
{
    const mr_history_start *start = &pair->first->start;
    const mr_history_sample *own = waiting_sample_at(pair->first, start);
    const char *second = pair->second->id;
    if (!own && !start->ranked_at) {
        mr_put_format(out,
                      "It was never seen waiting, so its priority is not known. It fitted what "
                      "was free while job %s waited.",
                      second);
        put_requests(out, pair);
        return "at_once";
    }
    int64_t priority = start->ranked_at ? start->priority : own->priority;
    int64_t other =
        were_ranked_together(pair) ? pair->second->start.priority : pair->then->priority;
    queue_order order = recorded_order(pair);
    if (order == FIRST_WAS_AHEAD || (order == ORDER_UNKNOWN && priority >= other)) {
        mr_put_format(out, "It was ahead of job %s in the queue", second);
        if (priority > other)
            mr_put_format(out, ", with a higher priority: %" PRId64 " against about %" PRId64,
                          priority, other);
        mr_put(out, ".");
        if (own && priority > other)
            put_main_factor(out, own, pair->then);
        return "priority";
    }
    mr_put_format(out, "It was behind job %s in the queue", second);
    if (priority < other)
        mr_put_format(out, " (priority %" PRId64 " against about %" PRId64 ")", priority, other);
    mr_put_format(out, ", and was backfilled into a gap that job %s did not fit.", second);
    put_requests(out, pair);
    return "backfill";
}

static const char *put_reason(mr_buffer *out, const job_pair *pair)
{
    const mr_job_history *first = pair->first, *second = pair->second;
    if (!pair->then)
        return put_absence(out, pair);
    const char *code = put_obstacle(out, pair);
    if (code)
        return code;
    if (*second->partitions &&
        mr_position_in_list(second->partitions, first->start.partition) == SIZE_MAX) {
        mr_put_format(out,
                      "It started in partition %s, while job %s waited in %s, so they were not in "
                      "the same queue.",
                      first->start.partition, second->id, second->partitions);
        return "partition";
    }
    if (first->has_reservation && !second->has_reservation) {
        mr_put_format(out, "It ran in a reservation, whose nodes job %s may not use.", second->id);
        return "reservation";
    }
    return put_race(out, pair);
}

const char *mr_put_start_order(mr_buffer *out, const mr_job_history *a, const mr_job_history *b,
                               const mr_job_history **first)
{
    bool a_is_first = !b->start.time || (is_running_or_done(a) && a->start.time < b->start.time);
    job_pair pair = {.first = a_is_first ? a : b, .second = a_is_first ? b : a};
    mr_time started = pair.first->start.time;
    *first = started ? pair.first : NULL;
    if (!started) {
        mr_put(out, "The history has no start of either job.");
        return NULL;
    }
    if (!pair.second->left_at || pair.second->left_at > started)
        pair.then = waiting_sample_at(pair.second, &pair.first->start);
    mr_put_format(out, "Job %s started %s ago. ", pair.first->id,
                  mr_history_ago(pair.first, started).text);
    return put_reason(out, &pair);
}
