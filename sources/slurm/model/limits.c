#include "sources/slurm/model/limits.h"

#include "engine/multifactor/tres.h"
#include "formats/values/units.h"
#include "sources/slurm/cluster/records.h"
#include "sources/slurm/model/readers.h"

#include <math.h>
#include <strings.h>

#define TRES_LIST MR_LIMIT_CPUS

#define COMMON_KINDS                                                                               \
    {"GrpJobs", "GrpJobs", "grp_jobs", MR_SCOPE_GROUP, MR_LIMIT_JOBS},                             \
        {"GrpTRES", "GrpTRES", "grp_tres", MR_SCOPE_GROUP, TRES_LIST},                             \
        {"GrpTRESRunMins", "GrpTRESRunMins", "grp_tres_run_mins", MR_SCOPE_RUN_MINUTES,            \
         TRES_LIST},                                                                               \
        {"MaxTRES", "MaxTRES/MaxTRESPerJob", "max_tres", MR_SCOPE_JOB, TRES_LIST},                 \
        {"MaxTRESPerNode", "MaxTRESPerNode", "max_tres_per_node", MR_SCOPE_NODE, TRES_LIST},       \
    {                                                                                              \
        "MaxWall", "MaxWall", "max_wall", MR_SCOPE_JOB, MR_LIMIT_TIME                              \
    }

const mr_limit_kind mr_qos_limit_kinds[] = {
    {"MaxJobsPerUser", "MaxJobsPU/MaxJobsPerUser", "max_jobs_per_user", MR_SCOPE_USER,
     MR_LIMIT_JOBS},
    {"MaxJobsPerAccount", "MaxJobsPA/MaxJobsPerAccount", "max_jobs_per_account", MR_SCOPE_ACCOUNT,
     MR_LIMIT_JOBS},
    COMMON_KINDS,
    {"MaxTRESPerUser", "MaxTRESPU/MaxTRESPerUser", "max_tres_per_user", MR_SCOPE_USER, TRES_LIST},
    {"MaxTRESPerAccount", "MaxTRESPA/MaxTRESPerAccount", "max_tres_per_account", MR_SCOPE_ACCOUNT,
     TRES_LIST},
    {0},
};

const mr_limit_kind mr_association_limit_kinds[] = {
    {"MaxJobs", "MaxJobs", "max_jobs", MR_SCOPE_USER, MR_LIMIT_JOBS},
    COMMON_KINDS,
    {0},
};

static const char *const omitted_limits[] = {"GrpTRESMins",   "GrpWall",       "MaxTRESMins",
                                             "GrpJobsAccrue", "MaxJobsAccrue", "MaxJobsAccruePU"};

/* ---- Values --------------------------------------------------------------------------------- */

/* Sets the limit's resource. Returns 1, 0 for a resource that the model lacks, or -1. */
static int find_resource(mr_slurm_model *model, const mr_tres *item, mr_sched_limit *limit,
                         mr_error *err)
{
    static const char typed[] = "gres/gpu:";
    static const mr_limit_resource resources[MR_TRES_OTHER + 1] = {[MR_TRES_CPU] = MR_LIMIT_CPUS,
                                                                   [MR_TRES_MEMORY] =
                                                                       MR_LIMIT_MEMORY,
                                                                   [MR_TRES_NODE] = MR_LIMIT_NODES,
                                                                   [MR_TRES_GPU] = MR_LIMIT_GPUS};
    size_t prefix = strlen(typed);
    if (item->length <= prefix || strncasecmp(item->name, typed, prefix) != 0)
        return (limit->resource = resources[item->kind]) != MR_LIMIT_JOBS;
    limit->resource = MR_LIMIT_GPUS;
    limit->gpu_type =
        mr_symbols_add_bytes(&model->cluster.strings, item->name + prefix, item->length - prefix);
    return limit->gpu_type == MR_NONE ? mr_fail_memory(err) : 1;
}

static int read_resource_limit(mr_slurm_model *model, const mr_tres *amount, mr_sched_limit limit,
                               mr_sched_limits *limits, mr_error *err)
{
    int is_known = find_resource(model, amount, &limit, err);
    if (!is_known && model->is_what_if)
        return mr_fail(err, MR_EINVAL,
                       "the model has no resource '%.*s': use cpu, mem, node or gres/gpu",
                       (int)MR_MIN(amount->length, 60), amount->name);
    if (is_known <= 0)
        return is_known < 0
                   ? -1
                   : mr_note_omission(model, true, "limits on billing or other resources", err);
    limit.most = (int64_t)fmin(amount->value, 0x1p60);
    return mr_sched_set_limit(limits, &limit, err);
}

static void lift_all(mr_sched_limits *limits, const char *name)
{
    for (size_t i = 0; i < limits->count; i++) {
        if (limits->items[i].name == name)
            limits->items[i].most = MR_UNLIMITED;
    }
}

int mr_read_limit(mr_slurm_model *model, const mr_limit_kind *kind, const char *text,
                  mr_sched_limit owner, mr_sched_limits *limits, mr_error *err)
{
    mr_sched_limit limit = owner;
    limit.name = kind->name;
    limit.scope = kind->scope;
    limit.resource = kind->resource;
    limit.most = MR_UNLIMITED;
    bool lifts = mr_same_word(text, "unlimited");
    if (!*text)
        return 0;
    if (kind->resource != TRES_LIST) {
        if (!lifts && (kind->resource == MR_LIMIT_TIME
                           ? mr_parse_duration(text, MR_BARE_MINUTES, &limit.most, err)
                           : mr_parse_integer_in(text, 0, UINT32_MAX, &limit.most, err)) < 0)
            return -1;
        return mr_sched_set_limit(limits, &limit, err);
    }
    if (lifts)
        lift_all(limits, kind->name);
    mr_tres amount;
    int found = 0;
    while (!lifts && (found = mr_tres_next(&text, &amount, err)) > 0) {
        if (read_resource_limit(model, &amount, limit, limits, err) < 0)
            return -1;
    }
    return found;
}

/* ---- sacctmgr's tables ---------------------------------------------------------------------- */

/* A table's own fields come first, then the limits that the model lacks, then the others. */
enum { OWN_FIELDS = 6, FIRST_KIND = OWN_FIELDS + MR_COUNT(omitted_limits) };

static int read_table(mr_input *input, mr_slurm_reader reader, const mr_limit_kind *kinds,
                      mr_error *err)
{
    const char *names[MR_SLURM_FIELDS_MAX];
    memcpy(names, reader.names, OWN_FIELDS * sizeof *names);
    memcpy(names + OWN_FIELDS, omitted_limits, sizeof omitted_limits);
    for (reader.count = FIRST_KIND; kinds->name; kinds++)
        names[reader.count++] = kinds->columns;
    reader.names = names;
    return mr_read_slurm_table(input, &reader, err);
}

static int read_limits(mr_slurm_model *model, const mr_slurm_record *record,
                       const mr_limit_kind *kinds, mr_sched_limit owner, mr_sched_limits *limits,
                       mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(omitted_limits); i++) {
        if (mr_note_omission(model, *record->texts[OWN_FIELDS + i], omitted_limits[i], err) < 0)
            return -1;
    }
    for (size_t i = 0; kinds[i].name; i++) {
        if (mr_read_limit(model, &kinds[i], record->texts[FIRST_KIND + i], owner, limits, err) < 0)
            return mr_fail_at(err, "%s", kinds[i].name);
    }
    return 0;
}

enum { QOS_NAME, PREEMPTS, MODE, GRACE, EXEMPT, FLAGS };

static int read_qos(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_model_reader *reader = data;
    const char *const *texts = record->texts;
    mr_sched_qos *qos = mr_sched_add_qos(reader->cluster, texts[QOS_NAME], err);
    if (!qos)
        return -1;
    qos->preempts = texts[PREEMPTS];
    qos->overrides_partition_qos = strcasestr(texts[FLAGS], "OverPartQOS");
    qos->overrides_max_time = strcasestr(texts[FLAGS], "PartitionTimeLimit");
    qos->overrides_max_nodes = strcasestr(texts[FLAGS], "PartitionMaxNodes");
    qos->gets_no_plan = strcasestr(texts[FLAGS], "NoReserve");
    if (mr_sched_keep(reader->cluster, &qos->preempts, err) < 0 ||
        mr_read_preempt_terms(reader, texts[MODE], texts[GRACE], texts[EXEMPT], &qos->preemption,
                              err) < 0)
        return -1;
    return read_limits(reader->model, record, mr_qos_limit_kinds, mr_qos_as_owner(qos),
                       &qos->limits, err);
}

int mr_read_model_qos(mr_model_reader *reader, mr_input *input, mr_error *err)
{
    static const char *const names[OWN_FIELDS] = {"Name",      "Preempt",           "PreemptMode",
                                                  "GraceTime", "PreemptExemptTime", "Flags"};
    mr_slurm_reader table = {"sacctmgr -P show qos", names, OWN_FIELDS, 1, read_qos,
                             .data = reader};
    return read_table(input, table, mr_qos_limit_kinds, err);
}

enum { ACCOUNT, USER, PARENT, PARTITION, CLUSTER, ALLOWED_QOS };

static const mr_sched_limit *inherited(const mr_sched_cluster *cluster,
                                       const mr_sched_association *association,
                                       const mr_sched_limit *like)
{
    const mr_sched_limit *found = NULL;
    for (size_t steps = 0; !found && steps < cluster->association_count &&
                           (association = mr_sched_parent(cluster, association));
         steps++)
        found = mr_sched_find_limit(&association->limits, like);
    return found;
}

/* sacctmgr repeats an inherited limit on every row below its owner. Without the repeats, a change
 * to the owner's limit reaches those rows. */
static void drop_inherited(const mr_sched_cluster *cluster, mr_sched_association *association)
{
    size_t kept = 0;
    for (size_t i = 0; i < association->limits.count; i++) {
        mr_sched_limit limit = association->limits.items[i];
        bool is_group = limit.scope == MR_SCOPE_GROUP || limit.scope == MR_SCOPE_RUN_MINUTES;
        const mr_sched_limit *above = is_group ? NULL : inherited(cluster, association, &limit);
        if (!above || above->most != limit.most)
            association->limits.items[kept++] = limit;
    }
    association->limits.count = kept;
}

static int read_association(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_model_reader *reader = data;
    const char *const *texts = record->texts, *own = mr_or_empty(reader->slurm->name);
    if (*texts[CLUSTER] && *own && !mr_same_word(texts[CLUSTER], own))
        return 0;
    mr_sched_association *association = mr_sched_add_association(
        reader->cluster, texts[ACCOUNT], texts[USER], texts[PARTITION], err);
    if (!association)
        return -1;
    if (!*texts[USER] && *texts[PARENT])
        association->parent = texts[PARENT];
    association->allowed_qos = texts[ALLOWED_QOS];
    if (mr_sched_keep(reader->cluster, &association->parent, err) < 0 ||
        mr_sched_keep(reader->cluster, &association->allowed_qos, err) < 0 ||
        read_limits(reader->model, record, mr_association_limit_kinds,
                    mr_association_as_owner(association), &association->limits, err) < 0)
        return -1;
    drop_inherited(reader->cluster, association);
    return 0;
}

int mr_read_model_associations(mr_model_reader *reader, mr_input *input, mr_error *err)
{
    static const char *const names[OWN_FIELDS] = {"Account",   "User",    "ParentName/Par Name",
                                                  "Partition", "Cluster", "QOS"};
    char *start;
    size_t length;
    if (mr_input_peek(input, 1024, &start, &length, err) < 0 ||
        mr_note_omission(reader->model, !strstr(start, "GrpTRES"),
                         "any limits of associations (assoc.txt has no columns for them)", err) < 0)
        return -1;
    mr_slurm_reader table = {MR_SACCTMGR_ASSOC,
                             names,
                             OWN_FIELDS,
                             PARENT,
                             read_association,
                             .data = reader,
                             .free_text = "Account,ParentName,Par Name"};
    return read_table(input, table, mr_association_limit_kinds, err);
}
