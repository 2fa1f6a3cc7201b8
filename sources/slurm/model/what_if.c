#include "sources/slurm/model/what_if.h"

#include "conf/record.h"
#include "sources/slurm/model/limits.h"
#include "sources/slurm/model/readers.h"
#include "util/comma_list.h"

#include <stdlib.h>

typedef struct {
    const mr_document *document;
    mr_slurm_model *model;
    mr_error *err;
} changer;

static const char *text_of(mr_record record, const char *key)
{
    const mr_conf_value *value = mr_record_value(record, key);
    return value ? value->text : "";
}

/* ---- Limits --------------------------------------------------------------------------------- */

static int change_limits(const changer *c, mr_record entry, const mr_limit_kind *kinds,
                         mr_sched_limit owner, mr_sched_limits *limits)
{
    for (const mr_limit_kind *kind = kinds; kind->name; kind++) {
        const mr_conf_value *value = mr_record_value(entry, kind->key);
        if (!value)
            continue;
        if (!c->model->cluster.enforces_limits)
            return mr_reject_line(c->err, c->document, value->node->line,
                                  "%s would have no effect: the cluster's AccountingStorageEnforce "
                                  "lacks limits",
                                  kind->key);
        if (mr_read_limit(c->model, kind, value->text, owner, limits, c->err) < 0)
            return mr_fail_line(c->err, c->document, value->node->line);
    }
    return 0;
}

static int change_qos(const changer *c, mr_record entry)
{
    mr_sched_qos *qos = mr_sched_add_qos(&c->model->cluster, text_of(entry, "name"), c->err);
    return qos ? change_limits(c, entry, mr_qos_limit_kinds, mr_qos_as_owner(qos), &qos->limits)
               : -1;
}

static int change_association(const changer *c, mr_record entry, mr_sched_association *association)
{
    return association ? change_limits(c, entry, mr_association_limit_kinds,
                                       mr_association_as_owner(association), &association->limits)
                       : -1;
}

static int change_account(const changer *c, mr_record entry)
{
    mr_sched_cluster *cluster = &c->model->cluster;
    const char *name = text_of(entry, "name");
    mr_sched_association *account = mr_sched_add_association(cluster, name, "", "", c->err);
    if (change_association(c, entry, account) < 0)
        return -1;
    account->parent = *text_of(entry, "parent") ? text_of(entry, "parent") : account->parent;
    if (mr_sched_keep(cluster, &account->parent, c->err) < 0)
        return -1;
    mr_record user;
    for (size_t i = 0; mr_record_entry(entry, "users", i, &user); i++) {
        mr_sched_association *own = mr_sched_add_association(cluster, name, text_of(user, "name"),
                                                             text_of(user, "partition"), c->err);
        if (change_association(c, user, own) < 0)
            return -1;
    }
    return 0;
}

/* ---- Nodes ---------------------------------------------------------------------------------- */

static int remove_nodes(mr_sched_cluster *cluster, const char *hosts, mr_error *err)
{
    mr_node_list nodes = {0};
    size_t unknown = 0;
    int status = mr_read_node_list(cluster, hosts, &nodes, &unknown, err);
    for (size_t i = 0; i < nodes.count; i++)
        cluster->nodes[nodes.items[i]].is_removed = true;
    free(nodes.items);
    if (status == 0 && unknown)
        return mr_fail(err, MR_EINVAL, "remove: the cluster lacks %zu of the nodes '%s'", unknown,
                       mr_excerpt(hosts).text);
    return status;
}

static bool has_node(const mr_node_list *list, uint32_t node)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == node)
            return true;
    }
    return false;
}

/* Puts the nodes from `first` on in the named partitions, or else in those of the node `like`. */
static int join_partitions(mr_sched_cluster *cluster, const char *names, uint32_t like,
                           uint32_t first, mr_error *err)
{
    MR_FOR_EACH_ITEM (name, names) {
        if (mr_sched_index(&cluster->partition_names, name.start, name.length) == MR_NONE)
            return mr_fail(err, MR_EINVAL, "partitions: the cluster has no partition '%.*s'",
                           (int)name.length, name.start);
    }
    for (size_t i = 0; i < cluster->partition_count; i++) {
        mr_sched_partition *partition = &cluster->partitions[i];
        bool joins = *names ? mr_position_in_list(names, partition->name) != SIZE_MAX
                            : has_node(&partition->nodes, like);
        for (uint32_t node = first; joins && node < cluster->node_count; node++) {
            if (mr_node_list_add(&partition->nodes, node, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int reshape(mr_slurm_model *model, mr_record entry, mr_sched_node *node, mr_error *err)
{
    const mr_conf_value *cpus = mr_record_value(entry, "cpus");
    const mr_conf_value *memory = mr_record_value(entry, "memory");
    const mr_conf_value *gres = mr_record_value(entry, "gres");
    if (gres && *gres->text && !strstr(gres->text, "gpu:"))
        return mr_fail(err, MR_EINVAL, "gres: '%s' names no GPUs: write gpu:4, gpu:a100:4 or gpu:0",
                       mr_excerpt(gres->text).text);
    node->is_removed = false;
    node->resources.cpus = cpus ? (int32_t)cpus->as.integer : node->resources.cpus;
    node->resources.memory = memory ? memory->as.integer >> 20 : node->resources.memory;
    return gres ? mr_read_node_gres(model, gres->text, node, err) : 0;
}

static int add_nodes(mr_slurm_model *model, mr_record entry, int64_t count, mr_error *err)
{
    mr_sched_cluster *cluster = &model->cluster;
    const char *like = text_of(entry, "like");
    uint32_t index = mr_sched_index(&cluster->node_names, like, strlen(like));
    if (index == MR_NONE)
        return mr_fail(err, MR_EINVAL, "like: the cluster has no node '%s': name one to copy",
                       mr_excerpt(like).text);
    mr_sched_node shape = cluster->nodes[index];
    if (reshape(model, entry, &shape, err) < 0)
        return -1;
    uint32_t first = (uint32_t)cluster->node_count;
    while (count-- > 0) {
        char name[32];
        snprintf(name, sizeof name, "added node %zu", cluster->node_count + 1);
        mr_sched_node *node = mr_sched_add_node(cluster, name, err);
        if (!node)
            return -1;
        shape.name = node->name;
        *node = shape;
    }
    return join_partitions(cluster, text_of(entry, "partitions"), index, first, err);
}

static int change_nodes(const changer *c, mr_record entry)
{
    const mr_conf_value *add = mr_record_value(entry, "add");
    const char *remove = text_of(entry, "remove");
    if (!add == !*remove)
        return mr_reject_line(c->err, c->document, entry.node->line,
                              "an entry of nodes needs either add or remove");
    int status = add ? add_nodes(c->model, entry, add->as.integer, c->err)
                     : remove_nodes(&c->model->cluster, remove, c->err);
    return status < 0 ? mr_fail_line(c->err, c->document, entry.node->line) : 0;
}

int mr_change_cluster(const mr_config *config, mr_slurm_model *model, mr_error *err)
{
    static const struct {
        const char *key;
        int (*change)(const changer *c, mr_record entry);
    } lists[] = {{"qos", change_qos}, {"accounts", change_account}, {"nodes", change_nodes}};
    changer c = {mr_config_document(config), model, err};
    mr_record top = mr_config_record(config), entry;
    mr_record_store(mr_record_section(top, "scheduler"), &model->cluster.parameters);
    for (size_t list = 0; list < MR_COUNT(lists); list++) {
        for (size_t i = 0; mr_record_entry(top, lists[list].key, i, &entry); i++) {
            if (lists[list].change(&c, entry) < 0)
                return -1;
        }
    }
    return 0;
}

/* Whether an entry of the list, or one of its users, sets a limit. */
static bool sets_limits(mr_record owner, const char *list, const mr_limit_kind *kinds)
{
    mr_record entry;
    for (size_t i = 0; mr_record_entry(owner, list, i, &entry); i++) {
        for (const mr_limit_kind *kind = kinds; kind->name; kind++) {
            if (mr_record_value(entry, kind->key))
                return true;
        }
        if (mr_find_key(entry.keys, "users") && sets_limits(entry, "users", kinds))
            return true;
    }
    return false;
}

bool mr_changes_cluster(const mr_config *config)
{
    mr_record top = mr_config_record(config);
    return mr_record_value(top, "scheduler") || mr_record_value(top, "nodes") ||
           sets_limits(top, "qos", mr_qos_limit_kinds) ||
           sets_limits(top, "accounts", mr_association_limit_kinds);
}
