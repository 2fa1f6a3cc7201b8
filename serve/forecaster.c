#include "serve/forecaster.h"

#include "engine/host.h"
#include "web/metrics/forecast_metrics.h"

#include <stdlib.h>

static void free_forecast(mr_made_forecast *made)
{
    if (!made)
        return;
    mr_buffer_clear(&made->metrics);
    mr_start_forecast_clear(&made->forecast);
    mr_slurm_present_clear(&made->present);
    mr_engine_free(made->ranked);
    mr_source_close(made->source);
    free(made);
}

/* Runs on the task's thread. The latest forecast is not replaced until it has returned. */
static void make_forecast(void *data)
{
    mr_forecaster *forecaster = data;
    mr_made_forecast *made = forecaster->next;
    mr_cpu_user user = mr_cpu_user_begin(&forecaster->budget, forecaster->task.cancel_fd);
    mr_forecast_options options = mr_forecast_options_defaults();
    options.pace = (mr_forecast_pace){mr_cpu_user_pause, &user};
    const mr_slurm_present *earlier = forecaster->latest ? &forecaster->latest->present : NULL;
    if (mr_read_slurm_present(&made->present, made->ranked, earlier, user.cancel_fd,
                              &made->failure) == 0 &&
        mr_forecast_starts(&made->forecast, &made->present.input, &options, &made->failure) == 0)
        mr_put_forecast_metrics(&made->metrics, &made->forecast, &made->failure);
    mr_engine_free(made->ranked);
    made->ranked = NULL;
    mr_cpu_user_charge(&user);
}

static mr_trial_state ask(void *data, const mr_starts_query *query, mr_buffer *reply, mr_error *err)
{
    mr_forecaster *forecaster = data;
    return mr_trials_ask(&forecaster->trials, forecaster->offered.latest, query, reply, err);
}

int mr_forecaster_open(mr_forecaster *forecaster, mr_error *err)
{
    forecaster->offered = (mr_web_forecasts){.why_none = "", .ask = ask, .data = forecaster};
    forecaster->is_wanted = true;
    mr_cpu_budget_init(&forecaster->budget);
    if (mr_task_open(&forecaster->task, make_forecast, forecaster, err) < 0)
        return -1;
    return mr_trials_open(&forecaster->trials, &forecaster->budget, err);
}

void mr_forecaster_close(mr_forecaster *forecaster)
{
    mr_task_close(&forecaster->task);
    mr_trials_close(&forecaster->trials);
    free_forecast(forecaster->next);
    free_forecast(forecaster->retired);
    free_forecast(forecaster->latest);
    mr_engine_free(forecaster->polled_jobs);
}

/* `made` may be NULL, and then `why_none` is offered instead. */
static void offer(mr_forecaster *forecaster, mr_made_forecast *made, const char *why_none)
{
    if (forecaster->trials.task.busy && !forecaster->retired)
        forecaster->retired = forecaster->latest;
    else
        free_forecast(forecaster->latest);
    mr_trials_forget(&forecaster->trials);
    forecaster->latest = made;
    forecaster->made += made != NULL;
    forecaster->offered.latest = made ? &made->forecast : NULL;
    forecaster->offered.why_none = why_none;
}

void mr_forecaster_switch_config(mr_forecaster *forecaster, const mr_config *config)
{
    if (forecaster->task.busy)
        mr_task_cancel(&forecaster->task);
    mr_trials_cancel(&forecaster->trials);
    free_forecast(forecaster->next);
    free_forecast(forecaster->retired);
    forecaster->next = forecaster->retired = NULL;
    if (forecaster->latest)
        forecaster->latest->present.config = config;
    forecaster->is_wanted = true;
}

static const char *why_none(const mr_source *source, const mr_config *config,
                            const mr_serve_options *options)
{
    if (mr_why_no_forecast(source->spec.kind))
        return mr_why_no_forecast(source->spec.kind);
    if (options->now)
        return "There is no forecast, because --now shows the queue at another time than its own.";
    return mr_config_forecast(config)->cpu_share > 0
               ? NULL
               : "There is no forecast, because forecast.cpu_share is 0.";
}

void mr_forecaster_note_poll(mr_forecaster *forecaster, const mr_source *source,
                             const mr_config *config, const mr_serve_options *options,
                             mr_engine **jobs)
{
    mr_engine *older = forecaster->polled_jobs;
    forecaster->polled_jobs = why_none(source, config, options) ? NULL : *jobs;
    if (forecaster->polled_jobs)
        *jobs = older;
    else
        mr_engine_free(older);
    forecaster->is_wanted = true;
}

/* Only with site factors does the engine know more than the source: manual values and bypasses. */
static int get_jobs(mr_forecaster *forecaster, mr_made_forecast *made, mr_engine *engine,
                    mr_error *err)
{
    made->ranked = forecaster->polled_jobs;
    forecaster->polled_jobs = NULL;
    if (!mr_get_factor_status(engine, 0))
        return 0;
    if (mr_slurm_present_copy_bypasses(&made->present, engine, err) < 0)
        return -1;
    if (made->ranked)
        return 0;
    made->ranked = mr_engine_new(NULL, err);
    return made->ranked ? mr_sync_jobs(made->ranked, engine, made->source->time, err) : -1;
}

void mr_forecaster_begin(mr_forecaster *forecaster, mr_source *source, const mr_config *config,
                         mr_engine *engine, const mr_serve_options *options)
{
    if (!forecaster->is_wanted || forecaster->task.busy)
        return;
    forecaster->is_wanted = forecaster->offered.is_behind = false;
    const char *obstacle = why_none(source, config, options);
    mr_made_forecast *made = obstacle ? NULL : calloc(1, sizeof *made);
    if (made) {
        made->source = mr_source_share(source);
        made->present = (mr_slurm_present){source, config, .options = options->library};
    }
    if (!made || get_jobs(forecaster, made, engine, NULL) < 0) {
        free_forecast(made);
        mr_cache_forecast_metrics(forecaster->metrics, NULL, !obstacle);
        offer(forecaster, NULL, obstacle ? obstacle : "There is no forecast, for lack of memory.");
        return;
    }
    if (!forecaster->latest)
        forecaster->offered.why_none = "The first forecast is still being made.";
    mr_cpu_budget_set_share(&forecaster->budget, mr_config_forecast(config)->cpu_share);
    forecaster->next = made;
    forecaster->offered.is_behind = true;
    mr_task_start(&forecaster->task);
}

const char *mr_forecaster_collect(mr_forecaster *forecaster)
{
    mr_task_join(&forecaster->task);
    mr_made_forecast *made = forecaster->next;
    bool is_news = made->failure.code && strcmp(made->failure.text, forecaster->failure.text) != 0;
    forecaster->next = NULL;
    forecaster->offered.is_behind = false;
    forecaster->failure = made->failure;
    if (made->failure.code) {
        free_forecast(made);
        made = NULL;
    }
    mr_cache_forecast_metrics(forecaster->metrics, made ? &made->metrics : NULL, !made);
    offer(forecaster, made, "There is no forecast, because making it failed. The log says why.");
    return is_news ? forecaster->failure.text : NULL;
}

void mr_forecaster_collect_trial(mr_forecaster *forecaster)
{
    mr_trials_collect(&forecaster->trials);
    free_forecast(forecaster->retired);
    forecaster->retired = NULL;
}
