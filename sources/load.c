#include "sources/load.h"

#include "engine/host.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "util/os/clock.h"

enum { JOBS_PER_REPORT = 1000 };

typedef int config_step(const mr_config *, mr_rules *, const mr_options *, mr_error *);

static mr_rules *make_rules(const mr_source *source, const mr_config *config, config_step *apply,
                            const mr_options *options, mr_error *err)
{
    const mr_source_ops *kind = source->spec.kind;
    mr_rules *rules = mr_rules_new(err);
    if (!rules || (kind->rules && kind->rules(source, rules, err) < 0) ||
        (config && apply(config, rules, options, err) < 0)) {
        mr_rules_free(rules);
        return NULL;
    }
    return rules;
}

mr_rules *mr_load_rules(const mr_source *source, const mr_config *config, const mr_options *options,
                        mr_error *err)
{
    return make_rules(source, config, mr_config_apply, options, err);
}

mr_rules *mr_load_builtin_rules(const mr_source *source, const mr_config *config, mr_error *err)
{
    return make_rules(source, config, mr_config_apply_builtin, NULL, err);
}

/* Reading adds to a live source, so one that another thread is using is opened again instead. */
static mr_cluster_state *read_cluster_state(const mr_source *source, mr_needs needs, mr_error *err)
{
    mr_source_spec spec = source->spec;
    if (source->cluster_state && needs.kinds == spec.needs.kinds &&
        needs.window == spec.needs.window)
        return mr_cluster_state_share(source->cluster_state);
    if (!spec.kind->is_live || !source->sharers)
        return spec.kind->cluster_state(source, needs, NULL, err);
    spec.needs = needs;
    spec.history_cache = NULL;
    spec.log = NULL;
    mr_source *own = mr_source_open(&spec, err);
    mr_cluster_state *state = own ? mr_cluster_state_share(own->cluster_state) : NULL;
    mr_source_close(own);
    return state;
}

int mr_load_cluster_state(const mr_source *source, const mr_rules *rules, mr_error *err)
{
    mr_needs needs = mr_rules_needs(rules);
    if (!mr_needs_cluster_state(needs) || !source->spec.kind->cluster_state)
        return mr_rules_check_needs(rules, NULL, err);
    mr_cluster_state *state = read_cluster_state(source, needs, err);
    return state ? mr_rules_set_cluster_state(rules, state, err) : -1;
}

/* Running jobs are charged from the source's moment on, and the engine's time never goes back. */
static mr_time arrival_time(const mr_source *source, mr_time now)
{
    return MR_MIN(mr_source_time(source, now), now);
}

typedef struct {
    const mr_source *source;
    mr_engine *engine;
    mr_time now;
    size_t count;
    size_t from_future;
    mr_time latest;
} submission;

static int submit(void *data, const mr_job *job, mr_error *err)
{
    submission *to = data;
    if (to->source->spec.progress && to->count++ % JOBS_PER_REPORT == 0)
        to->source->spec.progress(to->source, to->count - 1);
    to->from_future += job->submit > to->now;
    to->latest = MR_MAX(to->latest, job->submit);
    return mr_submit(to->engine, job, to->now, err);
}

static int submit_all(submission *to, mr_error *err)
{
    const mr_source_ops *kind = to->source->spec.kind;
    return kind->jobs ? kind->jobs(to->source, submit, to, err) : 0;
}

mr_engine *mr_load_jobs(const mr_source *source, mr_error *err)
{
    submission to = {.source = source, .engine = mr_engine_new(NULL, err)};
    if (to.engine && submit_all(&to, err) == 0)
        return to.engine;
    mr_engine_free(to.engine);
    return NULL;
}

int mr_load_separate_manual(const mr_source *source, const mr_config *config, mr_engine *jobs,
                            mr_time now, mr_error *err)
{
    const mr_source_ops *kind = source->spec.kind;
    if (!kind->separate_manual)
        return 0;
    return kind->separate_manual(source, config, jobs, arrival_time(source, now), err);
}

static int read_jobs(mr_engine *engine, const mr_source *source, const mr_config *config,
                     mr_time now, mr_error *err)
{
    submission to = {.source = source, .engine = engine, .now = arrival_time(source, now)};
    if (submit_all(&to, err) < 0)
        return -1;
    if (source->has_time && now < source->time)
        mr_note(source->spec.log, source->spec.log_data,
                "a past queue cannot be told from today's: these are the jobs and usage of %s, and "
                "at %s the submit times of %zu of them were still in the future",
                mr_format_time(source->time).text, mr_format_time(now).text, to.from_future);
    /* It takes a while to save a snapshot, so jobs newer than its own moment are no surprise. */
    if (to.from_future && !source->has_time)
        mr_note(source->spec.log, source->spec.log_data,
                "%s: submit times are in the future for %zu job%s (up to %s; now is %s): check the "
                "time and its zone",
                source->spec.path, to.from_future, to.from_future == 1 ? "" : "s",
                mr_format_time(to.latest).text, mr_format_time(now).text);
    return mr_load_separate_manual(source, config, engine, now, err);
}

static int follow(const mr_source *source, mr_engine *engine, mr_error *err)
{
    return source->spec.kind->follow ? source->spec.kind->follow(source, engine, err) : 0;
}

mr_engine *mr_load_engine(const mr_source *source, const mr_config *config,
                          const mr_options *options, mr_engine *jobs, mr_time now, mr_error *err)
{
    mr_rules *rules = mr_load_rules(source, config, options, err);
    if (!rules || mr_load_cluster_state(source, rules, err) < 0) {
        mr_rules_free(rules);
        return NULL;
    }
    mr_engine *engine = mr_engine_new(rules, err);
    if (!engine)
        return NULL;
    mr_set_cpu_clock(engine, mr_cpu_seconds);
    mr_set_log(engine, options->log, options->log_data);
    mr_time arrival = arrival_time(source, now);
    int result = jobs ? mr_sync_jobs(engine, jobs, arrival, err)
                      : read_jobs(engine, source, config, now, err);
    if (result == 0 && mr_stop_charges_at_limits(engine, arrival, now, err) == 0 &&
        follow(source, engine, err) == 0)
        return engine;
    mr_engine_free(engine);
    return NULL;
}

int mr_load_changes(mr_engine *engine, const mr_source *source, const mr_config *config,
                    const mr_job_changes *changes, mr_time now, mr_error *err)
{
    mr_time arrival = arrival_time(source, now);
    if (mr_load_cluster_state(source, mr_engine_rules(engine), err) < 0)
        return -1;
    if (source->spec.kind->rules) {
        mr_rules *rules = mr_load_builtin_rules(source, config, err);
        if (!rules || mr_replace_builtin_rules(engine, rules, arrival, err) < 0)
            return -1;
    }
    if (changes->is_compared ? mr_apply_job_changes(engine, changes, arrival, err) < 0
                             : mr_sync_jobs(engine, changes->jobs, arrival, err) < 0 ||
                                   follow(source, engine, err) < 0)
        return -1;
    return mr_stop_charges_at_limits(engine, arrival, now, err);
}
