#include "sources/slurm/plugin/slurmctld/cluster_reader.h"

static int add_partition(void *record, void *cluster)
{
    const part_record_t *theirs = record;
    mr_partition ours = mr_partition_defaults();
    ours.name = theirs->name;
    ours.tier = theirs->priority_tier;
    ours.max_time =
        theirs->max_time == NO_VAL ? MR_UNLIMITED : mr_slurmctld_seconds(theirs->max_time);
    return mr_cluster_add_partition(cluster, &(mr_slurm_partition){.rule = ours}, NULL);
}

/* Slurm works out its own fair-share factors only after the hook, so the usage is taken instead. */
static int add_association(void *record, void *cluster)
{
    const slurmdb_assoc_rec_t *theirs = record;
    const slurmdb_assoc_rec_t *parent = theirs->usage ? theirs->usage->parent_assoc_ptr : NULL;
    mr_association ours = mr_association_defaults();
    ours.account = theirs->acct;
    ours.user = theirs->user;
    ours.partition = theirs->partition;
    ours.parent = parent && !theirs->user ? parent->acct : NULL;
    ours.usage = theirs->usage ? (double)theirs->usage->usage_raw : 0;
    if (theirs->shares_raw == SLURMDB_FS_USE_PARENT)
        ours.shares = MR_PARENT_SHARES;
    else if (theirs->shares_raw < NO_VAL)
        ours.shares = theirs->shares_raw;
    return mr_cluster_add_association(
        cluster, &(mr_slurm_association){.rule = ours, .id = theirs->id}, NULL);
}

bool mr_slurmctld_read_cluster(mr_cluster *cluster)
{
    uint32_t flags = slurm_conf.priority_flags;
    mr_settings settings = mr_settings_defaults();
    settings.flags = flags & PRIORITY_FLAGS_ACCRUE_ALWAYS ? MR_ACCRUE_ALWAYS : 0;
    if (!(flags & PRIORITY_FLAGS_FAIR_TREE))
        settings.fairshare =
            flags & PRIORITY_FLAGS_DEPTH_OBLIVIOUS ? MR_DEPTH_OBLIVIOUS : MR_CLASSIC;
    settings.dampening = MR_MAX(slurm_conf.fs_dampening_factor, 1);
    settings.cluster_nodes = NODE_COUNT;
    settings.cluster_cpus = cluster_cpus == NO_VAL ? 0 : cluster_cpus;
    cluster->settings = settings;
    if (part_list && list_for_each(part_list, add_partition, cluster) < 0)
        return false;
    assoc_mgr_lock_t locks = {.assoc = READ_LOCK};
    assoc_mgr_lock(&locks);
    bool is_complete =
        !assoc_mgr_assoc_list || list_for_each(assoc_mgr_assoc_list, add_association, cluster) >= 0;
    assoc_mgr_unlock(&locks);
    return is_complete;
}
