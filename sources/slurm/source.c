#include "sources/slurm/source.h"

#include "engine/host.h"
#include "sources/slurm/cluster/queue_order.h"
#include "sources/slurm/command.h"
#include "sources/slurm/model/cluster_state.h"
#include "sources/slurm/write_back/manual_values.h"

static int open_slurm(mr_source *source, mr_error *err)
{
    const mr_source_spec *spec = &source->spec;
    mr_run_options options = mr_slurm_run_options(spec->timeout, spec->cancel_fd);
    source->self = spec->kind->is_live
                       ? mr_slurm_snapshot_take(&options, spec->log, spec->log_data, err)
                       : mr_slurm_snapshot_open(spec->path, spec->log, spec->log_data, err);
    if (!source->self)
        return -1;
    source->has_time = true;
    source->time = mr_slurm_snapshot_now(source->self);
    source->has_private_jobs = mr_slurm_snapshot_cluster(source->self)->has_private_jobs;
    return 0;
}

static void close_slurm(mr_source *source)
{
    mr_slurm_snapshot_close(source->self);
}

static int add_rules(const mr_source *source, mr_rules *rules, mr_error *err)
{
    return mr_cluster_rules(mr_slurm_snapshot_cluster(source->self), rules, err);
}

static int read_jobs(const mr_source *source, mr_job_sink sink, void *data, mr_error *err)
{
    return mr_slurm_snapshot_jobs(source->self, sink, data, err);
}

static int follow(const mr_source *source, mr_engine *engine, mr_error *err)
{
    mr_slurm_order *order = mr_cluster_new_order(mr_slurm_snapshot_cluster(source->self), err);
    if (!order)
        return -1;
    return mr_follow_slurm(engine, order, mr_slurm_priorities_find,
                           mr_slurm_snapshot_priorities(source->self), err);
}

static mr_cluster_state *read_cluster_state(const mr_source *source, mr_needs needs,
                                            mr_history_cache *cache, mr_error *err)
{
    const mr_source_spec *spec = &source->spec;
    mr_run_options options = mr_slurm_run_options(spec->timeout, spec->cancel_fd);
    return mr_read_slurm_cluster_state(source->self, needs, spec->kind->is_live ? &options : NULL,
                                       cache, err);
}

#define SLURM_OPS                                                                                  \
    .open = open_slurm, .close = close_slurm, .rules = add_rules, .jobs = read_jobs,               \
    .follow = follow, .cluster_state = read_cluster_state,                                         \
    .separate_manual = mr_separate_manual_read_only

const mr_source_ops mr_slurm_snapshot_source = {SLURM_OPS};
const mr_source_ops mr_slurm_live_source = {SLURM_OPS, .is_live = true};
