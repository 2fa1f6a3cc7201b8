#include "replay/results.h"

#include "formats/io/csv_writer.h"
#include "formats/io/json_writer.h"

#include <math.h>

static int measure(const mr_schedule *schedule, unsigned facets, mr_run_result *result,
                   mr_error *err)
{
    for (mr_facet facet = 0; facet < MR_FACET_COUNT; facet++) {
        if ((facets >> facet & 1) && mr_break_down(schedule, facet, &result->by[facet], err) < 0)
            return -1;
    }
    return mr_measure(schedule, &result->overall, err);
}

static int add_run(const mr_schedule *schedule, unsigned facets, mr_run_result *result,
                   mr_error *err)
{
    mr_run_result run = {0};
    int status = measure(schedule, facets, &run, err);
    mr_add_run(&result->overall, &run.overall);
    for (mr_facet facet = 0; facet < MR_FACET_COUNT; facet++) {
        for (size_t i = 0; i < run.by[facet].count; i++)
            mr_add_run(&result->by[facet].classes[i].measures, &run.by[facet].classes[i].measures);
        mr_breakdown_clear(&run.by[facet]);
    }
    return status;
}

int mr_measure_results(const mr_replay_results *all, unsigned facets, mr_error *err)
{
    for (size_t i = 0; i < all->count; i++) {
        const mr_schedule *schedule = &all->schedules[i];
        if (measure(schedule, facets, &all->results[i], err) < 0)
            return -1;
        for (size_t run = 0; run < schedule->run_count; run++) {
            if (add_run(&schedule->runs[run], facets, &all->results[i], err) < 0)
                return -1;
        }
    }
    return 0;
}

void mr_clear_results(const mr_replay_results *all)
{
    for (size_t i = 0; i < all->count; i++) {
        for (mr_facet facet = 0; facet < MR_FACET_COUNT; facet++)
            mr_breakdown_clear(&all->results[i].by[facet]);
    }
}

const char *mr_short_label(const mr_replay_results *all, size_t schedule)
{
    const char *label = all->schedules[schedule].label;
    size_t shared = strlen(label);
    for (size_t i = all->first_asked; i < all->count; i++) {
        while (shared &&
               (label[shared - 1] != '/' || strncmp(label, all->schedules[i].label, shared) != 0))
            shared--;
    }
    return label + shared;
}

/* An empty set of jobs has no measures. The writers turn NaN into null or an empty cell. */
static double measure_at(const mr_measures *measures, mr_metric metric)
{
    return measures->jobs ? mr_metric_value(measures, metric) : NAN;
}

void mr_json_ranges(mr_json_writer *json, const mr_measures *measures)
{
    mr_json_begin_object(json, "range");
    for (mr_metric i = 0; i < MR_MODEL_METRIC_COUNT; i++) {
        mr_json_begin_array(json, mr_metric_names[i]);
        mr_json_number(json, NULL, measures->low[i]);
        mr_json_number(json, NULL, measures->high[i]);
        mr_json_end_array(json);
    }
    mr_json_end_object(json);
}

static void json_measures(mr_json_writer *json, const mr_replay_results *all,
                          const mr_measures *measures)
{
    mr_json_integer(json, "jobs", (int64_t)measures->jobs);
    for (mr_metric i = 0; i < mr_metric_count(all); i++)
        mr_json_number(json, mr_metric_names[i], measure_at(measures, i));
    if (measures->runs && measures->jobs)
        mr_json_ranges(json, measures);
}

static void json_result(mr_json_writer *json, const mr_replay_results *all,
                        const mr_run_result *result)
{
    json_measures(json, all, &result->overall);
    mr_json_begin_object(json, "by");
    for (mr_facet facet = 0; facet < MR_FACET_COUNT; facet++) {
        const mr_breakdown *breakdown = &result->by[facet];
        if (!(all->facets >> facet & 1))
            continue;
        mr_json_begin_array(json, mr_facet_name(facet));
        for (size_t i = 0; i < breakdown->count; i++) {
            mr_json_begin_object(json, NULL);
            mr_json_string(json, "name", breakdown->classes[i].name);
            json_measures(json, all, &breakdown->classes[i].measures);
            mr_json_end_object(json);
        }
        mr_json_end_array(json);
    }
    mr_json_end_object(json);
}

static void json_log(mr_json_writer *json, const char *name, const mr_job_log *log)
{
    mr_json_begin_object(json, "log");
    mr_json_string(json, "name", name);
    mr_json_boolean(json, "generated", log->is_generated);
    mr_json_integer(json, "cpus", log->cpus);
    mr_json_integer(json, "first_submit", log->jobs[0].submit);
    mr_json_integer(json, "last_submit", log->jobs[log->count - 1].submit);
    mr_json_begin_object(json, "skip_reasons");
    for (size_t i = 0; i < log->reason_count; i++)
        mr_json_integer(json, log->reasons[i].name, (int64_t)log->reasons[i].count);
    mr_json_end_object(json);
    mr_json_end_object(json);
}

static void json_noise(mr_json_writer *json, const mr_replay_results *all, size_t schedule)
{
    const mr_measures *current = &all->results[all->has_recorded].overall;
    mr_json_begin_object(json, "within_noise");
    for (mr_metric i = 0; i < MR_MODEL_METRIC_COUNT; i++)
        mr_json_boolean(json, mr_metric_names[i],
                        !mr_sure_direction(current, &all->results[schedule].overall, i));
    mr_json_end_object(json);
}

static void json_run(mr_json_writer *json, const char *key, const mr_replay_results *all,
                     size_t schedule)
{
    mr_json_begin_object(json, key);
    mr_json_string(json, "config", all->schedules[schedule].label);
    mr_json_string(json, "error", all->results[schedule].failure);
    mr_json_integer(json, "skipped", (int64_t)all->log->skipped);
    if (all->is_on_cluster && schedule > all->has_recorded)
        json_noise(json, all, schedule);
    json_result(json, all, &all->results[schedule]);
    mr_json_end_object(json);
}

static void json_model(mr_json_writer *json, const mr_replay_results *all)
{
    const mr_schedule *current = &all->schedules[all->has_recorded];
    mr_json_string(json, "model", "slurm");
    mr_json_integer(json, "runs_each", (int64_t)current->run_count);
    if (all->has_recorded) {
        mr_schedule_difference difference = mr_compare_schedules(current, all->schedules);
        mr_json_begin_object(json, "fidelity");
        mr_json_number(json, "start_error", difference.start_error);
        mr_json_number(json, "wait_ratio", difference.wait_ratio);
        mr_json_end_object(json);
    } else {
        mr_json_null(json, "fidelity");
    }
    json_run(json, "current", all, all->has_recorded);
}

static void json_pool(mr_json_writer *json, const mr_replay_settings *settings)
{
    mr_json_string(json, "backfill", settings->backfill == MR_BACKFILL_EASY ? "easy" : "none");
    mr_json_integer(json, "every", settings->every);
}

void mr_json_results(mr_buffer *out, const mr_replay_results *all)
{
    mr_json_writer json = {.out = out, .line_depth = 2};
    mr_json_begin_object(&json, NULL);
    json_log(&json, all->log_name, all->log);
    if (all->is_on_cluster)
        json_model(&json, all);
    else
        json_pool(&json, all->settings);
    mr_json_begin_array(&json, "warnings");
    for (size_t i = 0; i < mr_warning_count(all->warnings); i++)
        mr_json_string(&json, NULL, mr_warning_at(all->warnings, i));
    mr_json_end_array(&json);
    mr_json_begin_array(&json, "runs");
    for (size_t i = all->first_asked; i < all->count; i++)
        json_run(&json, NULL, all, i);
    mr_json_end_array(&json);
    if (all->has_recorded) {
        mr_json_begin_object(&json, "recorded");
        json_result(&json, all, &all->results[0]);
        mr_json_end_object(&json);
    } else {
        mr_json_null(&json, "recorded");
    }
    mr_json_end_object(&json);
}

static void csv_measures(mr_csv_writer *csv, const mr_replay_results *all, const char *label,
                         const char *facet, const char *name, const mr_measures *measures)
{
    mr_csv_strings(csv, (const char *[]){label, facet, name}, 3);
    mr_csv_integer(csv, (int64_t)measures->jobs);
    for (mr_metric i = 0; i < mr_metric_count(all); i++)
        mr_csv_number(csv, measure_at(measures, i));
    for (mr_metric i = 0; all->is_on_cluster && i < MR_MODEL_METRIC_COUNT; i++) {
        mr_csv_number(csv, measures->runs && measures->jobs ? measures->low[i] : NAN);
        mr_csv_number(csv, measures->runs && measures->jobs ? measures->high[i] : NAN);
    }
    mr_csv_end_row(csv);
}

static void csv_result(mr_csv_writer *csv, const mr_replay_results *all, size_t schedule)
{
    const char *label = all->schedules[schedule].label;
    const mr_run_result *result = &all->results[schedule];
    csv_measures(csv, all, label, NULL, NULL, &result->overall);
    for (mr_facet facet = 0; facet < MR_FACET_COUNT; facet++) {
        const mr_breakdown *breakdown = &result->by[facet];
        for (size_t i = 0; (all->facets >> facet & 1) && i < breakdown->count; i++)
            csv_measures(csv, all, label, mr_facet_name(facet), breakdown->classes[i].name,
                         &breakdown->classes[i].measures);
    }
}

void mr_csv_results(mr_buffer *out, const mr_replay_results *all)
{
    static const char *const titles[] = {"config", "by", "name", "jobs"};
    mr_csv_writer csv = {.out = out};
    mr_csv_strings(&csv, titles, MR_COUNT(titles));
    mr_csv_strings(&csv, mr_metric_names, mr_metric_count(all));
    for (size_t i = 0; all->is_on_cluster && i < 2 * MR_MODEL_METRIC_COUNT; i++) {
        char title[48];
        snprintf(title, sizeof title, "%s:%s", i % 2 ? "high" : "low", mr_metric_names[i / 2]);
        mr_csv_text(&csv, title);
    }
    mr_csv_end_row(&csv);
    for (size_t i = all->has_recorded; i < all->count; i++)
        csv_result(&csv, all, i);
    if (all->has_recorded)
        csv_result(&csv, all, 0);
}

/* Whether the user asked for a schedule, or it is the log's own. */
static bool is_listed(const mr_replay_results *all, size_t schedule)
{
    return schedule < all->has_recorded || schedule >= all->first_asked;
}

static void csv_job_titles(mr_csv_writer *csv, const mr_replay_results *all)
{
    static const char *const titles[] = {"id",         "user", "account", "qos",  "partition",
                                         "name",       "cpus", "nodes",   "gpus", "memory",
                                         "time_limit", "run",  "submit"};
    static const char *const times[] = {"start", "wait"};
    mr_buffer title = {0};
    mr_csv_strings(csv, titles, MR_COUNT(titles));
    for (size_t i = 0; i < all->count; i++) {
        for (size_t k = 0; is_listed(all, i) && k < MR_COUNT(times); k++) {
            title.length = 0;
            mr_put_format(&title, "%s:%s", times[k], all->schedules[i].label);
            mr_csv_text(csv, mr_buffer_text(&title));
        }
    }
    mr_buffer_finish_scratch(csv->out, &title);
    mr_csv_end_row(csv);
}

static void csv_job(mr_csv_writer *csv, const mr_replay_results *all, size_t index)
{
    const mr_logged_job *job = &all->log->jobs[index];
    const char *texts[] = {job->id, job->user, job->account, job->qos, job->partitions, job->name};
    const int64_t numbers[] = {job->cpus,       job->nodes, job->gpus,  job->memory,
                               job->time_limit, job->run,   job->submit};
    mr_csv_strings(csv, texts, MR_COUNT(texts));
    for (size_t i = 0; i < MR_COUNT(numbers); i++)
        mr_csv_integer(csv, numbers[i]);
    for (size_t i = 0; i < all->count; i++) {
        const mr_schedule *schedule = &all->schedules[i];
        if (!is_listed(all, i))
            continue;
        mr_time start = (schedule->all_starts ? schedule->all_starts : schedule->starts)[index];
        if (start == MR_UNSET) {
            mr_csv_strings(csv, (const char *[]){NULL, NULL}, 2);
        } else {
            mr_csv_integer(csv, start);
            mr_csv_integer(csv, start - job->submit);
        }
    }
    mr_csv_end_row(csv);
}

void mr_csv_replayed_jobs(mr_buffer *out, const mr_replay_results *all)
{
    mr_csv_writer csv = {.out = out};
    csv_job_titles(&csv, all);
    for (size_t i = 0; i < all->log->count && !out->failure; i++)
        csv_job(&csv, all, i);
}
