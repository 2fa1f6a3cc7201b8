/* Rules: all that turns a job into a priority. Build them, then hand them to an engine.
 *
 * Each structure here starts from its _defaults() function, which records its size so that it can
 * grow. A setter copies what it is given and replaces any entry of the same name; if it fails, the
 * entry stays as it was. A getter returns NULL if there is no such entry; its result belongs to the
 * rules and is good until they next change (see MR_ASSIGN). Each call is O(1), amortised. The rules
 * for errors, NULL and threads are in base.h.
 */
#ifndef MOONRANK_RULES_H
#define MOONRANK_RULES_H

#include <moonrank/job.h>

MR_BEGIN_DECLS

typedef struct mr_rules mr_rules;

/* The default settings and nothing else: every job gets priority 1. The caller frees them, or hands
 * them to one engine. */
MR_API mr_rules *mr_rules_new(mr_error *err);
/* Accepts NULL. Not for rules that an engine has taken. */
MR_API void mr_rules_free(mr_rules *rules);

/* ---- Settings ----------------------------------------------------------------------------- */

/* The built-in factors, in the order in which they are summed. Arrays in structures have one item
 * for each, so this list never grows: any other factor is a site factor. */
typedef enum mr_builtin MR_ENUM_BASE {
    MR_AGE,
    MR_ASSOC,
    MR_FAIRSHARE,
    MR_JOB_SIZE,
    MR_PARTITION,
    MR_QOS,
    MR_TRES,
    MR_BUILTIN_COUNT,
} mr_builtin;

/* "age", "assoc", "fairshare", "job_size", "partition", "qos" or "tres"; else "". Static text. */
MR_API const char *mr_builtin_name(mr_builtin factor);

typedef enum mr_fairshare MR_ENUM_BASE {
    MR_FAIR_TREE,
    MR_CLASSIC,
    MR_DEPTH_OBLIVIOUS
} mr_fairshare;

/* These mean what Slurm's PriorityFlags of the same names do. */
enum {
    MR_ACCRUE_ALWAYS = 1 << 0,
    MR_SMALL_RELATIVE_TO_TIME = 1 << 1,
    MR_NO_NORMAL_ASSOC = 1 << 2,
    MR_NO_NORMAL_PART = 1 << 3,
    MR_NO_NORMAL_QOS = 1 << 4,
    MR_NO_NORMAL_TRES = 1 << 5,
    MR_MAX_TRES = 1 << 6,
};

typedef struct mr_settings {
    size_t size;
    mr_time calc_period;
    mr_time max_age;
    mr_time decay_half_life; /* 0: usage never decays. */
    mr_fairshare fairshare;
    uint32_t dampening; /* Slurm's FairShareDampeningFactor. */
    uint32_t flags;
    bool favor_small;
    uint32_t weights[MR_TRES]; /* By mr_builtin. */
    const char *tres_weights;  /* As in "CPU=1000,Mem=2G,GRES/gpu=6000". */
    int64_t cluster_nodes;
    int64_t cluster_cpus;
} mr_settings;

static inline mr_settings mr_settings_defaults(void)
{
    mr_settings settings;
    memset(&settings, 0, sizeof settings);
    settings.size = sizeof settings;
    settings.calc_period = 300;
    settings.max_age = settings.decay_half_life = 604800;
    settings.dampening = 1;
    return settings;
}

MR_API int mr_settings_init(mr_settings *settings, size_t size, mr_error *err);

MR_API int mr_rules_set_settings(mr_rules *rules, const mr_settings *settings, mr_error *err);
MR_API const mr_settings *mr_rules_settings(const mr_rules *rules);

/* ---- Partitions and QOS ------------------------------------------------------------------- */

typedef struct mr_partition {
    size_t size;
    const char *name;
    uint32_t job_factor;
    uint32_t tier;
    mr_time max_time;            /* May be MR_UNLIMITED. */
    const char *tres;            /* What it holds, as in "cpu=256,mem=1000G,gres/gpu=8". */
    const char *billing_weights; /* Slurm's TRESBillingWeights. Without them, CPUs are charged. */
} mr_partition;

/* A job's partition that is not configured has this tier and no maximum time, and counts 0. */
static inline mr_partition mr_partition_defaults(void)
{
    mr_partition partition;
    memset(&partition, 0, sizeof partition);
    partition.size = sizeof partition;
    partition.job_factor = partition.tier = 1;
    partition.max_time = MR_UNLIMITED;
    return partition;
}

MR_API int mr_partition_init(mr_partition *partition, size_t size, mr_error *err);

MR_API int mr_rules_set_partition(mr_rules *rules, const mr_partition *partition, mr_error *err);
MR_API const mr_partition *mr_rules_partition(const mr_rules *rules, const char *name);

typedef struct mr_qos {
    size_t size;
    const char *name;
    uint32_t priority;
    double usage_factor; /* Multiplies what its jobs are charged. */
} mr_qos;

static inline mr_qos mr_qos_defaults(void)
{
    mr_qos qos;
    memset(&qos, 0, sizeof qos);
    qos.size = sizeof qos;
    qos.usage_factor = 1;
    return qos;
}

MR_API int mr_qos_init(mr_qos *qos, size_t size, mr_error *err);

MR_API int mr_rules_set_qos(mr_rules *rules, const mr_qos *qos, mr_error *err);
MR_API const mr_qos *mr_rules_qos(const mr_rules *rules, const char *name);

/* One resource's part of the TRES factor. */
typedef struct mr_tres_part {
    const char *name; /* As `tres_weights` spells it. No NUL follows it. */
    size_t name_length;
    double points;
} mr_tres_part;

/* What each of the `tres_weights` gives `job` in `partition`, under an engine's rules. Writes at
 * most `capacity` parts and returns how many there are. O(weights). */
MR_API size_t mr_rules_tres_parts(const mr_rules *rules, const mr_job *job, const char *partition,
                                  mr_tres_part *parts, size_t capacity);

/* ---- The share tree ----------------------------------------------------------------------- */

#define MR_PARENT_SHARES (-1) /* Slurm's fairshare=parent. */

/* An account or, if it names a user, that user within the account. Of accounts that tie under Fair
 * Tree, the one added last goes first. */
typedef struct mr_association {
    size_t size;
    const char *account;
    const char *user;
    const char *partition; /* Limits a user's association to one partition. */
    const char *parent;    /* Of an account; it may be set later. Empty: "root", always there. */
    int64_t shares;
    int64_t priority; /* MR_UNSET: its parent's. */
    double usage;     /* CPU-seconds so far. An account has at least the sum of its children. */
    /* A user's fair-share factor as another scheduler gave it, or negative for none. It replaces
     * the computed one at the first `now` only. Set it last: all are forgotten when the tree, its
     * shares or usage, the algorithm or the dampening change. */
    double stated_factor;
} mr_association;

static inline mr_association mr_association_defaults(void)
{
    mr_association association;
    memset(&association, 0, sizeof association);
    association.size = sizeof association;
    association.shares = 1;
    association.priority = MR_UNSET;
    association.stated_factor = -1;
    return association;
}

MR_API int mr_association_init(mr_association *association, size_t size, mr_error *err);

MR_API int mr_rules_set_association(mr_rules *rules, const mr_association *association,
                                    mr_error *err);
MR_API const mr_association *mr_rules_association(const mr_rules *rules, const char *account,
                                                  const char *user, const char *partition);

/* ---- The queue tree ----------------------------------------------------------------------- */

/* One configured queue turns the tree on. Each job's `queue` must then be a leaf, or be empty to
 * compete directly under "root". A queue that is not configured has offset 0 and no fence.
 *
 * A queue shows its parent the highest priority among its ready jobs or children, plus its offset.
 * The best job is found by descending from "root"; of equal siblings, the one whose best job was
 * submitted first wins. Partition tiers come before all this, and no job's priority changes. */
typedef struct mr_queue {
    size_t size;
    const char *name; /* Its path, as in "root.tenants.a". The parents need not be configured. */
    int64_t offset;   /* Within plus or minus 10^12. */
    bool fence;       /* It shows its parent only its offset. */
} mr_queue;

static inline mr_queue mr_queue_defaults(void)
{
    mr_queue queue;
    memset(&queue, 0, sizeof queue);
    queue.size = sizeof queue;
    return queue;
}

MR_API int mr_queue_init(mr_queue *queue, size_t size, mr_error *err);

MR_API int mr_rules_set_queue(mr_rules *rules, const mr_queue *queue, mr_error *err);
MR_API const mr_queue *mr_rules_queue(const mr_rules *rules, const char *name);

/* ---- Site factors ------------------------------------------------------------------------- */

/* How a site factor's score becomes points: times `weight`, within `min` and `max`, truncated. */
typedef struct mr_site_factor {
    size_t size;
    const char *name;
    double weight;
    double min;
    double max;
    bool shadow; /* Shown, but not counted. */
} mr_site_factor;

static inline mr_site_factor mr_site_factor_defaults(void)
{
    mr_site_factor factor;
    memset(&factor, 0, sizeof factor);
    factor.size = sizeof factor;
    factor.weight = 1;
    factor.min = -MR_SITE_MAX;
    factor.max = MR_SITE_MAX;
    return factor;
}

MR_API int mr_site_factor_init(mr_site_factor *factor, size_t size, mr_error *err);

/* Scores one job that has waited `wait` seconds. NaN is a failure. It borrows `job`, and must not
 * call the engine. Any call that reads a priority may run it, not only mr_pass. */
typedef double (*mr_score_fn)(void *data, const mr_job *job, mr_time wait, mr_time now);

/* Adds a site factor written in C. Borrows `data`, which must outlive the rules.
 * MR_EEXIST if the name is taken; MR_ELIMIT if there are too many site factors. */
MR_API int mr_rules_add_callback(mr_rules *rules, const mr_site_factor *factor, mr_score_fn score,
                                 void *data, mr_error *err);

MR_END_DECLS

#endif
