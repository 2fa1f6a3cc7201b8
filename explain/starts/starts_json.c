#include "explain/starts/starts_json.h"

#include "explain/filter.h"
#include "explain/pending_reason.h"
#include "explain/starts/cause.h"
#include "explain/starts/change.h"
#include "formats/io/text.h"
#include "util/comma_list.h"

void mr_each_start(const mr_start_forecast *forecast, const mr_starts_query *query,
                   void (*visit)(void *data, const mr_job_start *job), void *data)
{
    for (size_t i = 0; !query->ids && i < forecast->count; i++) {
        if (mr_list_admits(query->users, mr_job_of(forecast, &forecast->starts[i])->user))
            visit(data, &forecast->starts[i]);
    }
    MR_FOR_EACH_ITEM (item, query->ids) {
        char id[64];
        snprintf(id, sizeof id, "%.*s", (int)item.length, item.start);
        const mr_job_start *job = mr_find_start(forecast, id);
        if (job && mr_list_admits(query->users, mr_job_of(forecast, job)->user))
            visit(data, job);
    }
}

const mr_job_start *mr_require_start(const mr_start_forecast *forecast, const char *id,
                                     mr_error *err)
{
    const mr_job_start *found = mr_find_start(forecast, id);
    const mr_forecast_input *input = &forecast->input;
    for (size_t i = 0; !found && i < input->count; i++) {
        if (strcmp(input->notes[i].id, id) == 0 || strcmp(input->jobs[i].job.id, id) == 0) {
            mr_set_error(err, MR_ESTATE, "job '%s' is running: it started at %s", id,
                         mr_format_time(input->jobs[i].job.start).text);
            return NULL;
        }
    }
    if (!found)
        mr_set_error(err, MR_ENOENT, "there is no job '%s' in the queue", mr_excerpt(id).text);
    return found;
}

void mr_each_forecast_note(const mr_start_forecast *forecast, const mr_audience *audience,
                           void (*visit)(void *data, const char *note), void *data)
{
    const mr_forecast_input *input = &forecast->input;
    char note[1024];
    if (!forecast->history_jobs)
        visit(data, "No history of ended jobs is known, so these starts assume that every job runs "
                    "to its time limit. Most jobs end sooner.");
    if (*mr_or_empty(input->history_failure) && !audience->hides_names) {
        snprintf(note, sizeof note, "The history could not be read: %s.", input->history_failure);
        visit(data, note);
    }
    if (forecast->runs < forecast->wanted_runs) {
        snprintf(note, sizeof note,
                 "The queue is large, so the forecast rests on %zu run%s instead of %zu, and its "
                 "ranges are rough.",
                 forecast->runs, mr_plural((int64_t)forecast->runs), forecast->wanted_runs);
        visit(data, note);
    }
    if (forecast->horizon != MR_NEVER) {
        snprintf(note, sizeof note,
                 "The forecast looks only as far as %s. Jobs that would start later have no start.",
                 mr_format_estimate(forecast->horizon, input->now).text);
        visit(data, note);
    }
    if (*mr_or_empty(input->omissions)) {
        snprintf(note, sizeof note, "The model leaves out %s.", input->omissions);
        visit(data, note);
    }
}

/* ---- Parts of a reply ----------------------------------------------------------------------- */

static void write_range(mr_json_writer *json, mr_start_range start)
{
    if (start.expected == MR_NEVER) {
        mr_json_null(json, "start");
        return;
    }
    mr_json_begin_object(json, "start");
    mr_json_integer(json, "expected", start.expected);
    mr_json_integer(json, "early", start.early);
    mr_json_integer(json, "late", start.late);
    mr_json_end_object(json);
}

static void write_cause(mr_json_writer *json, mr_cause_code code, mr_buffer *text, bool preempted)
{
    mr_json_begin_object(json, "cause");
    mr_json_string(json, "code", mr_cause_name(code));
    mr_json_take_string(json, "text", text);
    mr_json_boolean(json, "preempted", preempted);
    mr_json_end_object(json);
}

void mr_json_start_members(mr_json_writer *json, const mr_start_forecast *forecast,
                           const mr_job_start *job, const mr_audience *audience)
{
    const mr_slurm_notes *notes = &forecast->input.notes[job->job];
    mr_buffer text = {0};
    mr_put_cause(&text, forecast, job, audience);
    write_range(json, job->start);
    mr_json_optional(json, "slurm_start", notes->slurm_start != MR_NEVER, notes->slurm_start);
    write_cause(json, job->cause.code, &text, notes->was_preempted);
}

static void begin_job(mr_json_writer *json, const char *key, const char *id, const char *user,
                      const mr_audience *audience)
{
    mr_json_begin_object(json, key);
    mr_json_string(json, "id", id);
    mr_json_string(json, "user", mr_shows_names_of(audience, user) ? user : MR_HIDDEN);
}

static void write_job(mr_json_writer *json, const char *key, const mr_start_forecast *forecast,
                      const mr_job_start *job, const mr_audience *audience)
{
    begin_job(json, key, job->id, mr_job_of(forecast, job)->user, audience);
    mr_json_start_members(json, forecast, job, audience);
    mr_json_end_object(json);
}

static void write_note(void *json, const char *note)
{
    mr_json_string(json, NULL, note);
}

mr_json_writer mr_json_begin_forecast(mr_buffer *out, const mr_start_forecast *forecast,
                                      mr_time now, const char *why_none,
                                      const mr_audience *audience)
{
    mr_json_writer json = {.out = out, .line_depth = 2};
    mr_json_begin_object(&json, NULL);
    mr_json_integer(&json, "now", forecast ? forecast->input.now : now);
    mr_json_begin_object(&json, "forecast");
    mr_json_boolean(&json, "available", forecast != NULL);
    mr_json_integer(&json, "runs", forecast ? (int64_t)forecast->runs : 0);
    mr_json_integer(&json, "history_jobs", forecast ? (int64_t)forecast->history_jobs : 0);
    mr_time horizon = forecast ? forecast->horizon : MR_NEVER;
    mr_json_optional(&json, "horizon", horizon != MR_NEVER, horizon);
    mr_json_begin_array(&json, "notes");
    if (forecast)
        mr_each_forecast_note(forecast, audience, write_note, &json);
    else
        write_note(&json, why_none);
    mr_json_end_array(&json);
    mr_json_end_object(&json);
    return json;
}

typedef struct {
    mr_json_writer *json;
    const mr_start_forecast *forecast;
    const mr_starts_query *query;
    size_t total;
} list_writer;

static void write_listed(void *data, const mr_job_start *job)
{
    list_writer *list = data;
    if (list->total++ < list->query->limit)
        write_job(list->json, NULL, list->forecast, job, &list->query->audience);
}

void mr_json_start_list(mr_json_writer *json, const mr_start_forecast *forecast,
                        const mr_starts_query *query)
{
    list_writer list = {json, forecast, query, 0};
    mr_json_begin_array(json, "jobs");
    mr_each_start(forecast, query, write_listed, &list);
    mr_json_end_array(json);
    mr_json_integer(json, "total", (int64_t)list.total);
}

/* ---- Whole replies -------------------------------------------------------------------------- */

static void write_suggestions(mr_json_writer *json, const mr_start_forecast *forecast,
                              const mr_job_start *job, const mr_suggestions *found)
{
    mr_json_begin_array(json, "suggestions");
    for (const mr_tested_change *item = found->items; item < found->items + found->count; item++) {
        mr_buffer text = {0};
        mr_json_begin_object(json, NULL);
        mr_put_job_change(&text, &item->change);
        mr_json_take_string(json, "try", &text);
        mr_put_suggestion(&text, forecast, job, item);
        mr_json_take_string(json, "text", &text);
        mr_put_change_command(&text, forecast, job, &item->change);
        mr_json_take_string(json, "command", &text);
        write_range(json, item->start);
        mr_json_end_object(json);
    }
    mr_json_end_array(json);
}

static int write_trial(mr_buffer *out, const mr_start_forecast *forecast, const mr_job_start *job,
                       const mr_starts_query *query, mr_forecast_pace pace, mr_error *err)
{
    mr_trial_change change;
    mr_trial trial = {0};
    mr_forecast_options options = mr_forecast_options_defaults();
    options.pace = pace;
    bool failed = mr_parse_job_change(query->change, &change, err) < 0 ||
                  mr_run_trial(&trial, forecast, job, &change, options, err) < 0;
    if (!failed) {
        mr_json_writer json =
            mr_json_begin_forecast(out, &trial.forecast, 0, NULL, &query->audience);
        mr_json_start_list(&json, &trial.forecast,
                           &(mr_starts_query){.limit = 1, .audience = query->audience});
        mr_json_string(&json, "try", query->change);
        if (job)
            write_job(&json, "unchanged", forecast, job, &query->audience);
        mr_json_end_object(&json);
    }
    mr_trial_clear(&trial);
    return failed ? -1 : 0;
}

int mr_json_starts(mr_buffer *out, const mr_start_forecast *forecast, const mr_starts_query *query,
                   mr_forecast_pace pace, mr_error *err)
{
    const mr_job_start *job = NULL;
    if (query->ids && (query->change || query->wants_suggestions) &&
        !(job = mr_require_start(forecast, query->ids, err)))
        return -1;
    if (query->change)
        return write_trial(out, forecast, job, query, pace, err);
    mr_suggestions found;
    if (job && mr_find_suggestions(&found, forecast, job, pace, err) < 0)
        return -1;
    mr_json_writer json = mr_json_begin_forecast(out, forecast, 0, NULL, &query->audience);
    mr_json_start_list(&json, forecast, query);
    if (job)
        write_suggestions(&json, forecast, job, &found);
    mr_json_end_object(&json);
    return 0;
}

static mr_cause_code put_cause_in_queue(mr_buffer *text, const mr_row *row,
                                        const mr_explanation *why)
{
    const mr_slurm_reason *known = mr_find_slurm_reason(mr_or_empty(mr_pending_reason(why->job)));
    if (row->state == MR_HELD) {
        mr_put(text, "It is on hold, and cannot start until it is released.");
        return MR_CAUSE_HELD;
    }
    if (mr_begin_time(why) != MR_NEVER) {
        mr_put_format(text, "It may not start before %s.",
                      mr_format_moment(mr_begin_time(why), why->now).text);
        return MR_CAUSE_BEGIN_TIME;
    }
    if (row->state == MR_BLOCKED) {
        mr_put(text, "It waits for a dependency or a begin time.");
        return MR_CAUSE_DEPENDENCY;
    }
    if (known && known->wait == MR_WAIT_LIMIT) {
        mr_put_format(text, "It waits because %s.", known->meaning);
        return MR_CAUSE_LIMIT;
    }
    size_t ahead = row->partition_rank - 1;
    if (ahead)
        mr_put_format(text, "%zu %s ahead of it in its partition.", ahead,
                      ahead == 1 ? "job is" : "jobs are");
    else
        mr_put(text, "No job is ahead of it in its partition, so it waits for resources.");
    return ahead ? MR_CAUSE_PRIORITY : MR_CAUSE_RESOURCES;
}

void mr_json_starts_unknown(mr_buffer *out, mr_engine *engine, mr_time now, const char *why_none,
                            const mr_starts_query *query)
{
    mr_json_writer json = mr_json_begin_forecast(out, NULL, now, why_none, &query->audience);
    size_t total = 0;
    mr_json_begin_array(&json, "jobs");
    mr_walk(engine, NULL);
    for (const mr_row *row; (row = mr_next_row(engine));) {
        const mr_explanation *why =
            mr_list_admits(query->ids, row->id) ? mr_explain(engine, row->id, NULL, NULL) : NULL;
        if (!why || strcmp(why->partition, row->partition) != 0 ||
            !mr_list_admits(query->users, why->job->user) || total++ >= query->limit)
            continue;
        mr_buffer text = {0};
        begin_job(&json, NULL, row->id, why->job->user, &query->audience);
        mr_json_null(&json, "start");
        mr_json_null(&json, "slurm_start");
        write_cause(&json, put_cause_in_queue(&text, row, why), &text, false);
        mr_json_end_object(&json);
    }
    mr_json_end_array(&json);
    mr_json_integer(&json, "total", (int64_t)total);
    mr_json_end_object(&json);
}
