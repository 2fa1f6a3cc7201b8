#include "sources/source.h"

#include "sources/slurm/jobs/squeue_json.h"

#include <stdlib.h>
#include <time.h>

static int read_job_file(const mr_source *source, mr_job_sink sink, void *data, mr_error *err)
{
    mr_job_reader reader = {.sink = sink,
                            .data = data,
                            .convert = mr_squeue_convert,
                            .log = source->spec.log,
                            .log_data = source->spec.log_data,
                            .now = source->spec.now == MR_UNSET ? time(NULL) : source->spec.now};
    return mr_read_job_file(source->spec.path, &reader, err);
}

static mr_cluster_state *know_only_jobs(const mr_source *source, mr_needs needs,
                                        mr_history_cache *cache, mr_error *err)
{
    (void)source, (void)needs, (void)cache;
    return mr_cluster_state_new(
        "a job file has only the jobs: use it on Slurm, on a snapshot of Slurm or in a replay",
        err);
}

const mr_source_ops mr_job_file_source = {.jobs = read_job_file, .cluster_state = know_only_jobs};
const mr_source_ops mr_empty_source = {0};

mr_source_spec mr_source_spec_for(const mr_source_ops *kind, const char *path,
                                  const mr_config *config)
{
    return (mr_source_spec){.kind = kind,
                            .path = kind->is_live ? "Slurm" : path,
                            .timeout = (double)mr_config_slurm(config)->timeout,
                            .now = MR_UNSET,
                            .cancel_fd = -1};
}

mr_source *mr_source_open(const mr_source_spec *spec, mr_error *err)
{
    mr_source *source = calloc(1, sizeof *source);
    if (!source) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    source->spec = *spec;
    bool reads_state = spec->kind->cluster_state && mr_needs_cluster_state(spec->needs);
    if ((!spec->kind->open || spec->kind->open(source, err) == 0) &&
        (!reads_state || (source->cluster_state = spec->kind->cluster_state(
                              source, spec->needs, spec->history_cache, err))))
        return source;
    mr_source_close(source);
    return NULL;
}

mr_source *mr_source_share(mr_source *source)
{
    source->sharers++;
    return source;
}

mr_source *mr_source_detach(mr_source *source)
{
    if (!source)
        return NULL;
    if (source->sharers) {
        source->sharers--;
        return NULL;
    }
    mr_cluster_state_free(source->cluster_state); /* Rules may share it. */
    source->cluster_state = NULL;
    return source;
}

void mr_source_close(mr_source *source)
{
    if (!mr_source_detach(source))
        return;
    if (source->spec.kind->close)
        source->spec.kind->close(source);
    free(source);
}

const char *mr_source_name(const mr_source *source)
{
    const char *path = source->spec.path, *slash = strrchr(path, '/');
    if (strcmp(path, "-") == 0)
        return "standard input";
    return slash && slash[1] ? slash + 1 : path;
}

mr_time mr_source_time(const mr_source *source, mr_time otherwise)
{
    return source->has_time ? source->time : otherwise;
}
