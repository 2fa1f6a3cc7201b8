/* Reads QOS and associations from sacctmgr's output, and their usage from sshare's. */
#include "sources/slurm/cluster/cluster.h"

#include "formats/io/text.h"
#include "sources/slurm/cluster/records.h"
#include "util/array.h"

#include <stdlib.h>

/* What some releases print in place of "parent". */
#define PARENT_AS_NUMBER 2147483647

/* ---- QOS ---------------------------------------------------------------------------------- */

enum { QOS_NAME, QOS_PRIORITY, QOS_USAGE_FACTOR, QOS_PREEMPT };

static int add_preemptor(mr_cluster *cluster, mr_pair preemptor, mr_error *err)
{
    if (mr_cluster_keep(cluster, &preemptor.value, err) < 0 ||
        MR_RESERVE(cluster->preemptors, cluster->preemptor_capacity, cluster->preemptor_count + 1,
                   err) < 0)
        return -1;
    cluster->preemptors[cluster->preemptor_count++] = preemptor;
    return 0;
}

static int add_qos(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_cluster *cluster = data;
    mr_qos qos = mr_qos_defaults();
    qos.name = record->texts[QOS_NAME];
    if (!*qos.name)
        return mr_fail(err, MR_EINVAL, "Name is empty: expected that of a QOS");
    if (mr_slurm_uint32(record, QOS_PRIORITY, &qos.priority, err) < 0 ||
        mr_slurm_number(record, QOS_USAGE_FACTOR, &qos.usage_factor, err) < 0 ||
        mr_cluster_keep(cluster, &qos.name, err) < 0 ||
        MR_RESERVE(cluster->qos, cluster->qos_capacity, cluster->qos_count + 1, err) < 0)
        return -1;
    cluster->qos[cluster->qos_count++] = qos;
    const char *victims = record->texts[QOS_PREEMPT];
    return *victims ? add_preemptor(cluster, (mr_pair){qos.name, victims}, err) : 0;
}

int mr_read_slurm_qos(mr_cluster *cluster, mr_input *input, mr_error *err)
{
    static const char *const names[] = {"Name", "Priority", "UsageFactor", "Preempt"};
    mr_slurm_reader reader = {
        "sacctmgr -P show qos", names, MR_COUNT(names), QOS_USAGE_FACTOR, add_qos, cluster,
        "Name,Preempt",
    };
    return mr_read_slurm_table(input, &reader, err);
}

/* ---- Associations ------------------------------------------------------------------------- */

enum { ACCOUNT, USER, SHARES, PARENT, PRIORITY, PARTITION, CLUSTER, ID };

static int read_shares(const mr_slurm_record *record, int64_t *shares, mr_error *err)
{
    if (mr_same_word(record->texts[SHARES], "parent"))
        *shares = PARENT_AS_NUMBER;
    else if (mr_slurm_integer(record, SHARES, UINT32_MAX, shares, err) < 0)
        return -1;
    if (*shares == PARENT_AS_NUMBER)
        *shares = MR_PARENT_SHARES;
    return 0;
}

static int add_association(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_cluster *cluster = data;
    const char *owner = record->texts[CLUSTER];
    if (*owner && *mr_or_empty(cluster->name) && !mr_same_word(owner, cluster->name))
        return 0;
    mr_slurm_association association = {
        .rule = mr_association_defaults(),
        .line = record->line,
        .printed_factor = -1,
        .printed_share = -1,
        .printed_usage = -1,
    };
    mr_association *rule = &association.rule;
    rule->account = record->texts[ACCOUNT];
    rule->user = record->texts[USER];
    rule->partition = record->texts[PARTITION];
    rule->parent = *rule->user ? "" : record->texts[PARENT];
    if (!*rule->account)
        return mr_fail(err, MR_EINVAL, "Account is empty: expected a name");
    if (read_shares(record, &rule->shares, err) < 0 ||
        mr_slurm_integer(record, PRIORITY, UINT32_MAX, &rule->priority, err) < 0 ||
        mr_slurm_integer(record, ID, UINT32_MAX, &association.id, err) < 0)
        return -1;
    return mr_cluster_add_association(cluster, &association, err);
}

int mr_read_slurm_associations(mr_cluster *cluster, mr_input *input, mr_error *err)
{
    static const char *const names[] = {
        "Account",  "User",      "Share/Shares", "ParentName/Par Name",
        "Priority", "Partition", "Cluster",      "ID",
    };
    mr_slurm_reader reader = {
        .command = MR_SACCTMGR_ASSOC,
        .names = names,
        .count = MR_COUNT(names),
        .required = PARTITION,
        .sink = add_association,
        .data = cluster,
        .free_text = "Account,ParentName,Par Name",
    };
    if (mr_read_slurm_table(input, &reader, err) < 0)
        return -1;
    if (!cluster->association_count)
        return mr_fail(err, MR_EINVAL,
                       "%s has no association of cluster '%s': expected root at least",
                       mr_input_name(input), mr_excerpt(mr_or_empty(cluster->name)).text);
    mr_cluster_sort_associations(cluster);
    return 0;
}

/* ---- Usage -------------------------------------------------------------------------------- */

enum { USED_ACCOUNT, USED_USER, RAW_USAGE, FACTOR, NORM_SHARES, EFFECTIVE_USAGE, USED_PARTITION };

static int compare_names(const mr_association *rule, const char *account, const char *user)
{
    int order = strcmp(rule->account, account);
    return order ? order : strcmp(rule->user, user);
}

static int by_names(const void *left, const void *right)
{
    const mr_slurm_association *a = left;
    const mr_slurm_association *b = right;
    int order = compare_names(&a->rule, b->rule.account, b->rule.user);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* By default sshare does not name partitions. It lists a user's associations in the same order as
 * sacctmgr, so a row belongs to the first association that has no usage yet. */
static mr_slurm_association *owner_of(const mr_cluster *cluster, const mr_slurm_record *record)
{
    const char *account = record->texts[USED_ACCOUNT];
    const char *user = record->texts[USED_USER];
    const char *partition = record->texts[USED_PARTITION];
    mr_slurm_association *all = cluster->associations;
    size_t first = 0;
    for (size_t end = cluster->association_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_names(&all[middle].rule, account, user) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (; first < cluster->association_count && !compare_names(&all[first].rule, account, user);
         first++) {
        if (!all[first].has_usage && (!*partition || !strcmp(partition, all[first].rule.partition)))
            return &all[first];
    }
    return NULL;
}

static int add_usage(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_slurm_association *owner = owner_of(data, record);
    if (!owner)
        return mr_fail(err, MR_EINVAL,
                       "sacctmgr listed no association for account '%s', user '%s': expected both "
                       "outputs whole, and from one moment",
                       mr_excerpt(record->texts[USED_ACCOUNT]).text,
                       mr_excerpt(record->texts[USED_USER]).text);
    owner->has_usage = true;
    if (mr_slurm_number(record, RAW_USAGE, &owner->rule.usage, err) < 0 ||
        mr_slurm_number(record, FACTOR, &owner->printed_factor, err) < 0 ||
        mr_slurm_number(record, NORM_SHARES, &owner->printed_share, err) < 0 ||
        mr_slurm_number(record, EFFECTIVE_USAGE, &owner->printed_usage, err) < 0)
        return -1;
    if (owner->printed_factor > 1)
        return mr_fail(err, MR_EINVAL, "FairShare is %g: expected 0 to 1", owner->printed_factor);
    return 0;
}

int mr_read_slurm_shares(mr_cluster *cluster, mr_input *input, mr_error *err)
{
    static const char *const names[] = {
        "Account", "User", "RawUsage", "FairShare", "NormShares", "EffectvUsage", "Partition",
    };
    mr_slurm_reader reader = {
        "sshare -a -l -P", names, MR_COUNT(names), FACTOR, add_usage, cluster, "Account",
    };
    if (cluster->association_count)
        qsort(cluster->associations, cluster->association_count, sizeof *cluster->associations,
              by_names);
    int status = mr_read_slurm_table(input, &reader, err);
    mr_cluster_sort_associations(cluster);
    for (size_t i = 0; i < cluster->association_count && status == 0; i++) {
        const mr_slurm_association *association = &cluster->associations[i];
        if (!association->has_usage)
            return mr_fail(
                err, MR_EINVAL,
                "%s has no row for account '%s', user '%s': expected the whole output of "
                "`%s`, run by an administrator",
                mr_input_name(input), mr_excerpt(association->rule.account).text,
                mr_excerpt(association->rule.user).text, reader.command);
    }
    return status;
}
