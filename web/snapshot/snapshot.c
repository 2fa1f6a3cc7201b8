#include "web/snapshot/snapshot.h"

#include "util/array.h"
#include "util/os/clock.h"

#include <stdlib.h>

/* A NULL text stays NULL. */
static int keep_texts(mr_symbols *texts, const char **const *members, size_t count, mr_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (*members[i] && mr_symbols_keep(texts, members[i], err) == MR_NONE)
            return -1;
    }
    return 0;
}

#define KEEP_TEXTS(texts, err, ...)                                                                \
    keep_texts(texts, (const char **const[]){__VA_ARGS__},                                         \
               MR_COUNT(((const char **const[]){__VA_ARGS__})), err)

int mr_keep_web_options(mr_web_options *options, mr_symbols *texts, mr_error *err)
{
    return KEEP_TEXTS(texts, err, &options->listen, &options->prefix, &options->hosts,
                      &options->user_header, &options->trusted_proxies);
}

static int keep_info(mr_web_snapshot *snapshot, const mr_web_info *info, mr_error *err)
{
    mr_web_status *status = &snapshot->info.status;
    snapshot->info = *info;
    if (status->write_back) {
        snapshot->write_back = *status->write_back;
        status->write_back = &snapshot->write_back;
    }
    if (mr_keep_web_options(&snapshot->info.options, &snapshot->texts, err) < 0)
        return -1;
    return KEEP_TEXTS(&snapshot->texts, err, &status->reload_error, &status->source,
                      &status->source_error, &status->warning);
}

/* Copies the policy's strings to `texts`, and its parameters to `params`. */
static int keep_policy(mr_symbols *texts, mr_policy_info *policy, mr_policy_param *params,
                       mr_error *err)
{
    for (size_t i = 0; i < policy->param_count; i++) {
        mr_policy_param *param = &params[i];
        *param = policy->params[i];
        if (KEEP_TEXTS(texts, err, &param->name, &param->type, &param->help, &param->default_text,
                       &param->value_text) < 0)
            return -1;
    }
    policy->params = params;
    return KEEP_TEXTS(texts, err, &policy->label, &policy->description, &policy->source,
                      &policy->reason);
}

static int keep_factors(mr_web_snapshot *snapshot, mr_engine *engine, mr_error *err)
{
    size_t count = snapshot->queue.factors.count, params = 0;
    for (size_t i = 0; i < count; i++) {
        const mr_scorer *scorer = mr_rules_scorer(mr_engine_rules(engine), i);
        snapshot->policies[i] =
            scorer->ops->describe ? *scorer->ops->describe(scorer->self) : (mr_policy_info){0};
        params += snapshot->policies[i].param_count;
    }
    if (MR_RESERVE(snapshot->params, snapshot->param_capacity, params + 1, err) < 0)
        return -1;
    for (size_t i = 0, used = 0; i < count; used += snapshot->policies[i++].param_count) {
        mr_factor_status *factor = &snapshot->factors[i];
        *factor = *mr_get_factor_status(engine, i);
        if (KEEP_TEXTS(&snapshot->texts, err, &factor->name, &factor->error) < 0 ||
            keep_policy(&snapshot->texts, &snapshot->policies[i], snapshot->params + used, err) < 0)
            return -1;
    }
    const mr_web_status *status = &snapshot->info.status;
    snapshot->pass = (mr_pass_report){snapshot->queue.now, status->wall_seconds,
                                      status->cpu_seconds, snapshot->factors, count};
    return 0;
}

static size_t count_future_jobs(const mr_queue_snapshot *queue)
{
    const double *submit = queue->jobs.numbers[MR_NUMBER_SUBMIT];
    size_t count = 0;
    for (uint32_t slot = 0; slot < queue->jobs.end; slot++)
        count += mr_is_pending(mr_jobs_state(&queue->jobs, slot)) &&
                 submit[slot] > (double)queue->scored_at[slot];
    return count;
}

int mr_web_snapshot_fill(mr_web_snapshot *snapshot, mr_engine *engine, const mr_web_info *info,
                         mr_error *err)
{
    mr_symbols_clear(&snapshot->texts);
    if (mr_queue_snapshot_take(&snapshot->queue, engine, err) < 0 ||
        mr_queue_index_build(&snapshot->index, &snapshot->queue, err) < 0 ||
        keep_info(snapshot, info, err) < 0)
        return -1;
    snapshot->max_priority = mr_max_priority(engine, MR_OVERALL, NULL);
    snapshot->future_jobs = count_future_jobs(&snapshot->queue);
    return keep_factors(snapshot, engine, err);
}

void mr_web_snapshot_free(mr_web_snapshot *snapshot)
{
    if (!snapshot)
        return;
    mr_queue_snapshot_clear(&snapshot->queue);
    mr_queue_index_clear(&snapshot->index);
    mr_symbols_clear(&snapshot->texts);
    free(snapshot->params);
    free(snapshot);
}

bool mr_web_snapshot_is_late(const mr_web_snapshot *snapshot)
{
    enum { GRACE_SECONDS = 10 };
    double allowed = 1.5 * (double)snapshot->queue.settings.calc_period + GRACE_SECONDS;
    return mr_monotonic_seconds() - snapshot->info.pass_at > allowed;
}
