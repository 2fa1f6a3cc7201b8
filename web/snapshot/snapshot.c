#include "web/snapshot/snapshot.h"

#include "engine/host.h"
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
                      &options->user_header, &options->trusted_proxies, &options->socket_group,
                      &options->user_domains, &options->staff_users, &options->staff_groups);
}

/* The members of a snapshot that own strings. They are filled in here first, as that can fail. */
typedef struct {
    mr_web_info info;
    mr_factor_status factors[MR_FACTORS_MAX];
    mr_policy_info policies[MR_FACTORS_MAX];
    mr_policy_param *params;
    mr_symbols texts;
} description;

static int keep_info(description *kept, mr_error *err)
{
    mr_web_status *status = &kept->info.status;
    if (mr_keep_web_options(&kept->info.options, &kept->texts, err) < 0)
        return -1;
    return KEEP_TEXTS(&kept->texts, err, &status->reload_error, &status->source,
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

static int keep_factors(description *kept, mr_engine *engine, mr_error *err)
{
    size_t count = 0, params = 0;
    for (const mr_scorer *scorer; (scorer = mr_rules_scorer(mr_engine_rules(engine), count));) {
        if (scorer->ops->describe)
            kept->policies[count] = *scorer->ops->describe(scorer->self);
        params += kept->policies[count++].param_count;
    }
    if (MR_RESIZE(kept->params, params + 1, err) < 0)
        return -1;
    for (size_t i = 0, used = 0; i < count; used += kept->policies[i++].param_count) {
        mr_factor_status *factor = &kept->factors[i];
        *factor = *mr_get_factor_status(engine, i);
        if (KEEP_TEXTS(&kept->texts, err, &factor->name, &factor->error) < 0 ||
            keep_policy(&kept->texts, &kept->policies[i], kept->params + used, err) < 0)
            return -1;
    }
    return 0;
}

/* Leaves the snapshot's old `params` in `kept`, to be freed. */
static void move_description(mr_web_snapshot *snapshot, description *kept)
{
    mr_policy_param *old_params = snapshot->params;
    snapshot->params = kept->params;
    kept->params = old_params;
    mr_symbols_move(&snapshot->texts, &kept->texts);
    memcpy(snapshot->factors, kept->factors, sizeof kept->factors);
    memcpy(snapshot->policies, kept->policies, sizeof kept->policies);
    snapshot->info = kept->info;
    mr_web_status *status = &snapshot->info.status;
    if (status->write_back) {
        snapshot->write_back = *status->write_back;
        status->write_back = &snapshot->write_back;
    }
    snapshot->pass =
        (mr_pass_report){snapshot->queue.now, status->wall_seconds, status->cpu_seconds,
                         snapshot->factors, snapshot->queue.factors.count};
}

static int take_queue(mr_web_snapshot *snapshot, mr_engine *engine, mr_error *err)
{
    if (mr_queue_index_reserve(&snapshot->index, mr_engine_jobs(engine), err) < 0)
        return -1;
    /* Even a snapshot that fails to be taken may gain symbols, which the indexes must then know. */
    mr_queue_index_reset(&snapshot->index, &snapshot->queue);
    return mr_queue_snapshot_take_walk(&snapshot->queue, engine, err);
}

int mr_web_snapshot_fill(mr_web_snapshot *snapshot, mr_engine *engine, const mr_web_info *info,
                         mr_error *err)
{
    description kept = {.info = *info};
    bool failed = keep_info(&kept, err) < 0 || keep_factors(&kept, engine, err) < 0 ||
                  take_queue(snapshot, engine, err) < 0;
    if (!failed) {
        move_description(snapshot, &kept);
        snapshot->max_priority = mr_max_priority(engine, MR_OVERALL, NULL);
    }
    mr_symbols_clear(&kept.texts);
    free(kept.params);
    return failed ? -1 : 0;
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
