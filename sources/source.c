#include "sources/source.h"

#include "formats/io/text.h"
#include "formats/values/units.h"
#include "sources/slurm/cluster/snapshot.h"
#include "sources/slurm/jobs/squeue_json.h"

#include <stdlib.h>

enum { JOBS_PER_REPORT = 1000 };

struct mr_source {
    mr_source_kind kind;
    char *path;
    mr_slurm_snapshot *snapshot; /* NULL for a job file. */
    mr_log log;
    void *log_data;
    void (*progress)(const mr_source *, size_t); /* May be NULL. */
};

mr_source *mr_source_open(mr_source_kind kind, const char *path, const mr_run_limits *limits,
                          mr_log log, void *log_data, mr_error *err)
{
    mr_source *source = calloc(1, sizeof *source);
    if (!source || !(source->path = strdup(kind == MR_SOURCE_LIVE ? "Slurm" : path))) {
        mr_set_error(err, MR_ENOMEM, "out of memory");
        goto fail;
    }
    source->kind = kind;
    source->log = log;
    source->log_data = log_data;
    if (kind == MR_SOURCE_JOB_FILE || kind == MR_SOURCE_NONE)
        return source;
    source->snapshot = kind == MR_SOURCE_LIVE ? mr_slurm_snapshot_take(limits, log, log_data, err)
                                              : mr_slurm_snapshot_open(path, log, log_data, err);
    if (source->snapshot)
        return source;
fail:
    mr_source_close(source);
    return NULL;
}

mr_run_limits mr_source_limits(const mr_config *config)
{
    return mr_run_limits_within((double)mr_config_slurm(config)->timeout);
}

void mr_source_close(mr_source *source)
{
    if (!source)
        return;
    mr_slurm_snapshot_close(source->snapshot);
    free(source->path);
    free(source);
}

void mr_source_watch(mr_source *source, void (*progress)(const mr_source *source, size_t jobs))
{
    source->progress = progress;
}

mr_time mr_source_time(const mr_source *source, mr_time otherwise)
{
    return source->snapshot ? mr_slurm_snapshot_now(source->snapshot) : otherwise;
}

const char *mr_source_name(const mr_source *source)
{
    const char *slash = strrchr(source->path, '/');
    if (strcmp(source->path, "-") == 0)
        return "standard input";
    return slash && slash[1] ? slash + 1 : source->path;
}

const char *mr_source_snapshot_dir(const mr_source *source)
{
    return source->kind == MR_SOURCE_SNAPSHOT ? source->path : NULL;
}

const mr_cluster *mr_source_cluster(const mr_source *source)
{
    return source->snapshot ? mr_slurm_snapshot_cluster(source->snapshot) : NULL;
}

const mr_symbols *mr_source_listed(const mr_source *source)
{
    return source->snapshot ? mr_slurm_snapshot_listed(source->snapshot) : NULL;
}

bool mr_source_has_rules(const mr_source *source)
{
    return source->snapshot != NULL;
}

typedef int config_step(const mr_config *, mr_rules *, const mr_options *, mr_error *);

static mr_rules *make_rules(const mr_source *source, const mr_config *config, config_step *apply,
                            const mr_options *options, mr_error *err)
{
    mr_rules *rules = mr_rules_new(err);
    if (!rules || (source->snapshot && mr_slurm_snapshot_rules(source->snapshot, rules, err) < 0) ||
        (config && apply(config, rules, options, err) < 0)) {
        mr_rules_free(rules);
        return NULL;
    }
    return rules;
}

mr_rules *mr_source_rules(const mr_source *source, const mr_config *config,
                          const mr_options *options, mr_error *err)
{
    return make_rules(source, config, mr_config_apply, options, err);
}

mr_rules *mr_source_builtin_rules(const mr_source *source, const mr_config *config, mr_error *err)
{
    return make_rules(source, config, mr_config_apply_builtin, NULL, err);
}

int mr_source_jobs(const mr_source *source, mr_job_sink sink, void *data, mr_error *err)
{
    if (source->kind == MR_SOURCE_NONE)
        return 0;
    if (source->snapshot)
        return mr_slurm_snapshot_jobs(source->snapshot, sink, data, err);
    mr_job_reader reader = {.sink = sink,
                            .data = data,
                            .convert = mr_squeue_convert,
                            .log = source->log,
                            .log_data = source->log_data};
    return mr_read_job_file(source->path, &reader, err);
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
    if (to->source->progress && to->count++ % JOBS_PER_REPORT == 0)
        to->source->progress(to->source, to->count - 1);
    to->from_future += job->submit > to->now;
    to->latest = MR_MAX(to->latest, job->submit);
    return mr_submit(to->engine, job, to->now, err);
}

mr_engine *mr_source_hold_jobs(const mr_source *source, mr_error *err)
{
    submission to = {.source = source, .engine = mr_engine_new(NULL, err)};
    if (to.engine && mr_source_jobs(source, submit, &to, err) == 0)
        return to.engine;
    mr_engine_free(to.engine);
    return NULL;
}

int mr_source_submit(const mr_source *source, mr_engine *engine, mr_time now, mr_error *err)
{
    submission to = {.source = source, .engine = engine, .now = now};
    if (mr_source_jobs(source, submit, &to, err) < 0)
        return -1;
    /* It takes a while to save a snapshot, so jobs newer than its own moment are no surprise. */
    if (to.from_future && now < mr_source_time(source, MR_NEVER))
        mr_note(source->log, source->log_data,
                "%s: submit times are in the future for %zu job%s (up to %s; now is %s): check the "
                "time and its zone",
                source->path, to.from_future, to.from_future == 1 ? "" : "s",
                mr_format_time(to.latest).text, mr_format_time(now).text);
    return 0;
}
