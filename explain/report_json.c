#include "explain/report.h"

#include "engine/jobs/fields.h"
#include "explain/pending_reason.h"
#include "explain/starts/starts_json.h"

static void write_count(mr_json_writer *json, const char *key, size_t count)
{
    mr_json_integer(json, key, (int64_t)count);
}

void mr_json_pass(mr_json_writer *json, const char *key, const mr_pass_report *pass)
{
    mr_json_begin_object(json, key);
    mr_json_number(json, "wall_seconds", pass->wall_seconds);
    mr_json_number(json, "cpu_seconds", pass->cpu_seconds);
    mr_json_begin_array(json, "site_factors");
    for (size_t i = 0; i < pass->factor_count; i++) {
        const mr_factor_status *factor = &pass->factors[i];
        mr_json_begin_object(json, NULL);
        mr_json_string(json, "name", factor->name);
        mr_json_string(json, "mode", mr_mode_name(factor->native));
        mr_json_boolean(json, "shadow", factor->shadow);
        mr_json_number(json, "cpu_seconds", factor->cpu_seconds);
        write_count(json, "errors", factor->errors);
        mr_json_string(json, "error", factor->errors ? factor->error : NULL);
        mr_json_end_object(json);
    }
    mr_json_end_array(json);
    mr_json_end_object(json);
}

static void write_points(mr_json_writer *json, const mr_explanation *why)
{
    mr_json_begin_object(json, "factors");
    for (mr_builtin factor = 0; factor < MR_BUILTIN_COUNT; factor++)
        mr_json_number(json, mr_builtin_name(factor), why->parts[factor].points);
    mr_json_integer(json, "site", why->site);
    mr_json_integer(json, "nice", why->job->nice);
    mr_json_end_object(json);

    mr_json_begin_object(json, "site_factors");
    mr_json_integer(json, "manual", why->job->manual);
    for (size_t i = 0; i < why->site_part_count; i++)
        mr_json_integer(json, why->site_parts[i]->name, why->site_parts[i]->points);
    mr_json_end_object(json);

    mr_json_begin_object(json, "errors");
    for (size_t i = 0; i < why->site_part_count; i++) {
        if (why->site_parts[i]->error)
            mr_json_string(json, why->site_parts[i]->name, why->site_parts[i]->error);
    }
    mr_json_end_object(json);
}

/* Writes the strings that have MR_IN_RANKING, from column `first` to before `end`. */
static void write_string_fields(mr_json_writer *json, const mr_job *job, int first, int end)
{
#define WRITE_STRING(constant, member, flags, ...)                                                 \
    if (((flags)&MR_IN_RANKING) && MR_TEXT_##constant >= first && MR_TEXT_##constant < end)        \
        mr_json_string(json, #member, mr_or_empty(job->member));
    MR_GIVEN_TEXTS(WRITE_STRING)
}

static void write_number_fields(mr_json_writer *json, const mr_job *job)
{
#define WRITE_NUMBER(constant, member, unit, flags, ...)                                           \
    if ((flags)&MR_IN_RANKING)                                                                     \
        mr_json_optional(json, #member, job->member != MR_UNSET && job->member != MR_NEVER,        \
                         job->member);
    MR_GIVEN_NUMBERS(WRITE_NUMBER)
}

static void write_row_members(mr_json_writer *json, const mr_row *row, const mr_explanation *why)
{
    const mr_job *job = why->job;
    mr_json_string(json, "id", job->id);
    mr_json_string(json, "partition", mr_or_empty(why->partition));
    write_string_fields(json, job, MR_TEXT_USER, MR_GIVEN_TEXT_COUNT);
    write_string_fields(json, job, 0, MR_TEXT_USER); /* The name follows, as in CSV. */
    mr_json_string(json, "state", mr_state_name(row->state));
    mr_json_string(json, "reason", mr_pending_reason(job));
    mr_json_optional(json, "rank", row->rank != 0, (int64_t)row->rank);
    mr_json_optional(json, "partition_rank", row->rank != 0, (int64_t)row->partition_rank);
    mr_json_integer(json, "tier", row->tier);
    mr_json_integer(json, "priority", row->priority);
    if (why->has_scheduler) {
        mr_json_optional(json, "slurm_priority", why->scheduler_rank != 0, why->scheduler_priority);
        mr_json_optional(json, "slurm_rank", why->scheduler_rank != 0, why->scheduler_rank);
    }
    mr_json_optional(json, "fixed_priority", job->fixed_priority != 0, job->fixed_priority);
    mr_json_integer(json, "wait", why->wait);
    mr_json_integer(json, "submit", job->submit);
    mr_json_boolean(json, "future", job->submit > why->now);
    mr_json_number(json, "time_limit", why->time_limit);
    write_number_fields(json, job);
    write_points(json, why);
}

mr_json_writer mr_json_begin_ranking(mr_buffer *out, const mr_pass_report *pass, size_t total)
{
    mr_json_writer json = {.out = out, .line_depth = 2};
    mr_json_begin_object(&json, NULL);
    mr_json_integer(&json, "now", pass->now);
    write_count(&json, "total", total);
    mr_json_pass(&json, "pass", pass);
    mr_json_begin_array(&json, "jobs");
    return json;
}

void mr_json_ranking_row(mr_json_writer *json, const mr_row *row, const mr_explanation *why)
{
    mr_json_begin_object(json, NULL);
    write_row_members(json, row, why);
    mr_json_end_object(json);
}

void mr_json_end_ranking(mr_json_writer *json)
{
    mr_json_end_array(json);
    mr_json_end_object(json);
}

static void write_terms(mr_json_writer *json, const mr_explanation *why,
                        const mr_settings *settings)
{
    mr_terms terms;
    mr_list_terms(why, &terms);
    mr_json_begin_array(json, "terms");
    for (size_t i = 0; i < terms.count; i++) {
        const mr_term *term = &terms.items[i];
        mr_buffer text = {0};
        mr_put_term_input(&text, why, settings, &terms, i);
        mr_json_begin_object(json, NULL);
        mr_json_string(json, "name", term->name);
        mr_json_string(json, "kind", mr_term_kind_name(term->kind));
        mr_json_take_string(json, "input", &text);
        mr_json_number(json, "value", term->value);
        mr_json_number(json, "weight", term->weight);
        mr_json_number(json, "points", term->points);
        mr_json_number(json, "whole_points", term->whole);
        mr_json_number(json, "share", term->share);
        mr_json_boolean(json, "shadow", term->shadow);
        mr_json_string(json, "error", term->error);
        mr_json_end_object(json);
    }
    mr_json_end_array(json);
}

static void write_context(mr_json_writer *json, const char *key, const mr_job_context *context,
                          const mr_settings *settings)
{
    mr_buffer text = {0};
    mr_put_summary(&text, context);
    mr_json_begin_object(json, key);
    write_row_members(json, &context->row, context->why);
    mr_time begin = mr_begin_time(context->why);
    mr_json_optional(json, "begin_time", begin != MR_NEVER, begin);
    write_count(json, "ready_rows", context->ready_rows);
    write_count(json, "partition_ready_rows", context->partition_ready_rows);
    mr_json_take_string(json, "summary", &text);
    write_terms(json, context->why, settings);
    mr_json_end_object(json);
}

static void write_versus(mr_json_writer *json, const mr_job_report *report)
{
    const mr_comparison *comparison = &report->comparison;
    const mr_job *ahead = comparison->ahead->job;
    mr_buffer text = {0};
    mr_put_lead(&text, comparison);
    mr_put_char(&text, ' ');
    mr_put_outlook(&text, comparison);
    mr_json_begin_object(json, "versus");
    mr_json_string(json, "partition", report->compared->row.partition);
    mr_json_string(json, "ahead", ahead->state == MR_READY ? ahead->id : NULL);
    mr_json_string(json, "decided_by", mr_decider_name(comparison->decider));
    mr_json_optional(json, "overtakes_at", comparison->overtakes_at != MR_NEVER,
                     comparison->overtakes_at);
    mr_json_optional(json, "regains_at", comparison->regains_at != MR_NEVER,
                     comparison->regains_at);
    mr_json_integer(json, "horizon", comparison->horizon);
    mr_json_take_string(json, "summary", &text);
    write_context(json, "row", report->other, report->settings);
    mr_json_end_object(json);
}

void mr_json_job_report(mr_buffer *out, const mr_job_report *report)
{
    mr_json_writer json = {.out = out, .line_depth = 4};
    mr_json_begin_object(&json, NULL);
    mr_json_integer(&json, "now", report->contexts[0].why->now);
    mr_json_string(&json, "id", report->contexts[0].why->job->id);
    if (report->start)
        mr_json_start_members(&json, report->forecast, report->start, &report->audience);
    mr_json_begin_array(&json, "rows");
    for (size_t i = 0; i < report->context_count; i++)
        write_context(&json, NULL, &report->contexts[i], report->settings);
    mr_json_end_array(&json);
    if (report->other)
        write_versus(&json, report);
    if (report->history)
        mr_json_job_history(&json, "history", report->history, NULL);
    mr_json_end_object(&json);
}
