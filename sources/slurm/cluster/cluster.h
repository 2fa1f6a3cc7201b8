/* A Slurm cluster's settings, partitions, QOS and associations, and how they become rules. The
 * plugin fills one in from the controller, and the commands through the readers declared here. */
#pragma once

#include "formats/io/input.h"
#include "formats/io/text.h"
#include "util/intern.h"

#include <moonrank/rules.h>

#define MR_ASSOC_FORMAT "format=Cluster,Account,User,Partition,Share,Priority,ParentName,ID"
/* The further columns that the scheduler model reads. */
#define MR_ASSOC_LIMITS                                                                            \
    ",GrpJobs,GrpTRES,GrpTRESRunMins,GrpTRESMins,GrpWall,GrpJobsAccrue,MaxJobs,MaxJobsAccrue,"     \
    "MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,QOS"
#define MR_SACCTMGR_ASSOC "sacctmgr -P show assoc " MR_ASSOC_FORMAT

/* The smallest unit that Slurm allocates to a job. */
typedef enum { MR_ALLOC_CPU, MR_ALLOC_CORE, MR_ALLOC_SOCKET, MR_ALLOC_NODE } mr_alloc_unit;

/* Returns the unit that a value of SelectType or SelectTypeParameters asks for. */
mr_alloc_unit mr_alloc_unit_named(const char *text);

/* A group of `count` identical nodes. */
typedef struct {
    int64_t cpus;
    int64_t cpus_per_core;
    int64_t cpus_per_socket;
    int64_t memory; /* MiB. */
    int64_t gpus;
    int64_t count;
} mr_node_shape;

typedef struct {
    mr_partition rule;
    mr_alloc_unit alloc_unit;
    int64_t total_nodes;
    int64_t total_cpus;
    const char *node_list; /* As in "c[01-08]"; NULL if it is not known. */
    mr_node_shape *shapes;
    size_t shape_count;
} mr_slurm_partition;

/* The printed_ members are sshare's values, or negative if it printed none. */
typedef struct {
    mr_association rule;
    int64_t id;
    size_t line; /* The line in sacctmgr's output. */
    bool has_usage;
    double printed_factor;
    double printed_share;
    double printed_usage; /* EffectvUsage. */
} mr_slurm_association;

/* Start from a zeroed struct, and set `log` to receive warnings. */
typedef struct {
    mr_log log;
    void *log_data;
    mr_symbols texts; /* Owns every string below. */

    /* A string is NULL if scontrol did not print it, and "" if it is not set. */
    const char *name;
    const char *conf_path;
    const char *state_directory; /* StateSaveLocation. */
    const char *site_plugin;     /* PrioritySiteFactorPlugin. */
    const char *preempt_type;
    const char *scheduler_parameters;
    const char *slurm_user;            /* As in "slurm(64030)". */
    const char *controller_parameters; /* SlurmctldParameters. */
    bool has_private_jobs;             /* PrivateData=jobs. */
    bool is_multifactor;
    int release;  /* As in 2205; 0 if unknown. */
    bool has_dbd; /* Without slurmdbd there are no QOS, associations or shares to read. */
    mr_alloc_unit alloc_unit;
    mr_settings settings;

    mr_symbols partition_names; /* A name's symbol, minus one, is its index in `partitions`. */
    mr_slurm_partition *partitions;
    size_t partition_count;
    size_t partition_capacity;

    mr_qos *qos;
    size_t qos_count;
    size_t qos_capacity;

    mr_pair *preemptors; /* Each QOS that may preempt, with the list of those that it may. */
    size_t preemptor_count;
    size_t preemptor_capacity;
    mr_symbols overlaps; /* The distinct lists of partitions that share a node. */

    mr_slurm_association *associations; /* In order of ID, which breaks Fair Tree's ties. */
    size_t association_count;
    size_t association_capacity;
} mr_cluster;

void mr_cluster_clear(mr_cluster *cluster);
/* Points `*text` at a copy that the cluster owns. */
int mr_cluster_keep(mr_cluster *cluster, const char **text, mr_error *err);
/* Returns the partition whose name is the `length` bytes at `name`, or NULL. */
mr_slurm_partition *mr_cluster_partition(const mr_cluster *cluster, const char *name,
                                         size_t length);

/* Checks a partition, and adds it with copies of its strings. */
int mr_cluster_add_partition(mr_cluster *cluster, mr_slurm_partition *partition, mr_error *err);
/* Adds an association with copies of its strings. Sort the associations after adding the last. */
int mr_cluster_add_association(mr_cluster *cluster, mr_slurm_association *association,
                               mr_error *err);
void mr_cluster_sort_associations(mr_cluster *cluster);
/* Removes the partitions and associations, but keeps their memory so that refilling is cheap. */
void mr_cluster_reset(mr_cluster *cluster);

/* Copies the settings, partitions, QOS and associations into `rules`. */
int mr_cluster_rules(const mr_cluster *cluster, mr_rules *rules, mr_error *err);
/* Returns new rules that hold only the cluster's, or NULL on failure. */
mr_rules *mr_cluster_new_rules(const mr_cluster *cluster, mr_error *err);

/* Logs a warning, given as for printf. */
#define MR_CLUSTER_WARN(cluster, ...) mr_note((cluster)->log, (cluster)->log_data, __VA_ARGS__)

/* ---- Readers of command output --------------------------------------------------------------
 * Call them in the order below. Their errors name the input and the line. */

/* Reads one setting as scontrol prints it. Returns 1, 0 for an unknown key, or -1. */
int mr_take_slurm_setting(mr_cluster *cluster, const char *key, const char *value, mr_error *err);

/* Reads `scontrol show config`. */
int mr_read_slurm_config(mr_cluster *cluster, mr_input *input, mr_error *err);
/* Returns whether slurm.conf is needed too: scontrol prints NO_NORMAL_ALL for any NO_NORMAL
 * flag. */
bool mr_cluster_needs_conf(const mr_cluster *cluster);
/* Reads the NO_NORMAL flags from slurm.conf. Included files are looked for in `dir`. */
int mr_read_slurm_conf_flags(mr_cluster *cluster, mr_input *input, const char *dir, mr_error *err);
/* Reads only `site_plugin` from slurm.conf. */
int mr_read_slurm_conf_site_plugin(mr_cluster *cluster, mr_input *input, const char *dir,
                                   mr_error *err);
/* These read `scontrol show partition` and `scontrol show node`, with or without -o. */
int mr_read_slurm_partitions(mr_cluster *cluster, mr_input *input, mr_error *err);
int mr_read_slurm_nodes(mr_cluster *cluster, mr_input *input, mr_error *err);
/* These read `sacctmgr -P show qos`, `sacctmgr -P show assoc` and `sshare -a -l -P`. */
int mr_read_slurm_qos(mr_cluster *cluster, mr_input *input, mr_error *err);
int mr_read_slurm_associations(mr_cluster *cluster, mr_input *input, mr_error *err);
int mr_read_slurm_shares(mr_cluster *cluster, mr_input *input, mr_error *err);

/* Checks the share tree, and computes fair share from the usage. If the result differs from what
 * sshare printed, it logs a warning and uses the printed factors. */
int mr_cluster_check_fairshare(mr_cluster *cluster, mr_error *err);
