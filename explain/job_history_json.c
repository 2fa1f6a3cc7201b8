/* A job's history as JSON. web/openapi.yaml describes the fields. */
#include "engine/queue_snapshot.h"
#include "explain/job_history.h"
#include "util/comma_list.h"

#include <stdlib.h>

static void write_unless_zero(mr_json_writer *json, const char *key, int64_t value)
{
    mr_json_optional(json, key, value != 0, value);
}

static void write_factors(mr_json_writer *json, const mr_history_sample *sample)
{
    mr_item points = {.start = sample->points};
    mr_json_begin_object(json, "factors");
    MR_FOR_EACH_ITEM (factor, sample->factors) {
        char name[72];
        snprintf(name, sizeof name, "%.*s", (int)factor.length, factor.start);
        if (mr_next_item(&points, ","))
            mr_json_integer(json, name, strtoll(points.start, NULL, 10));
    }
    mr_json_end_object(json);
}

static void write_forecast(mr_json_writer *json, const mr_recorded_forecast *forecast)
{
    if (forecast->expected) {
        mr_json_begin_object(json, "start");
        mr_json_integer(json, "expected", forecast->expected);
        write_unless_zero(json, "early", forecast->early);
        write_unless_zero(json, "late", forecast->late);
        mr_json_end_object(json);
    } else {
        mr_json_null(json, "start");
    }
    write_unless_zero(json, "slurm_start", forecast->slurm);
}

static void write_sample(mr_json_writer *json, const char *key, const mr_history_sample *sample)
{
    if (!sample) {
        mr_json_null(json, key);
        return;
    }
    mr_json_begin_object(json, key);
    mr_json_integer(json, "time", sample->time);
    mr_json_string(json, "state", mr_state_name(sample->state));
    mr_json_string(json, "cause", *sample->cause ? sample->cause : NULL);
    mr_json_string(json, "reason", *sample->reason ? sample->reason : NULL);
    write_unless_zero(json, "rank", sample->rank);
    write_unless_zero(json, "partition_rank", sample->partition_rank);
    mr_json_optional(json, "priority", mr_is_pending(sample->state), sample->priority);
    write_factors(json, sample);
    write_forecast(json, &sample->forecast);
    mr_json_end_object(json);
}

static void write_start(mr_json_writer *json, const mr_history_start *start)
{
    if (!start->time) {
        mr_json_null(json, "started");
        return;
    }
    mr_json_begin_object(json, "started");
    mr_json_integer(json, "time", start->time);
    mr_json_string(json, "partition", start->partition);
    mr_json_optional(json, "priority", start->ranked_at != 0, start->priority);
    mr_json_optional(json, "partition_rank", start->ranked_at != 0, start->partition_rank);
    mr_json_optional(json, "passed", start->ranked_at != 0, start->passed);
    mr_json_end_object(json);
}

static void write_job(mr_json_writer *json, const mr_job_history *job)
{
    mr_buffer summary = {0};
    mr_json_string(json, "id", job->id);
    mr_json_string(json, "name", job->name);
    mr_json_string(json, "user", job->user);
    mr_json_string(json, "account", job->account);
    mr_json_string(json, "partitions", job->partitions);
    mr_json_string(json, "qos", job->qos);
    mr_json_integer(json, "nodes", job->nodes);
    mr_json_integer(json, "cpus", job->cpus);
    mr_json_integer(json, "gpus", job->gpus);
    write_unless_zero(json, "time_limit", job->time_limit);
    mr_json_integer(json, "submit", job->submit);
    mr_json_string(json, "state", mr_history_state_name(job));
    write_start(json, &job->start);
    write_unless_zero(json, "left_at", job->left_at);
    mr_put_history_summary(&summary, job);
    mr_json_take_string(json, "summary", &summary);
    write_sample(json, "yesterday", mr_sample_a_day_ago(job));
    mr_json_begin_array(json, "samples");
    for (size_t i = 0; i < job->sample_count; i++)
        write_sample(json, NULL, &job->samples[i]);
    mr_json_end_array(json);
}

static void write_versus(mr_json_writer *json, const mr_job_history *job,
                         const mr_job_history *versus)
{
    mr_buffer summary = {0};
    const mr_job_history *first;
    mr_json_begin_object(json, "versus");
    mr_json_string(json, "decided_by", mr_put_start_order(&summary, job, versus, &first));
    mr_json_string(json, "first", first ? first->id : NULL);
    mr_json_take_string(json, "summary", &summary);
    mr_json_begin_object(json, "job");
    write_job(json, versus);
    mr_json_end_object(json);
    mr_json_end_object(json);
}

void mr_json_job_history(mr_json_writer *json, const char *key, const mr_job_history *job,
                         const mr_job_history *versus)
{
    mr_json_begin_object(json, key);
    mr_json_integer(json, "now", job->now);
    write_job(json, job);
    if (versus)
        write_versus(json, job, versus);
    mr_json_end_object(json);
}
