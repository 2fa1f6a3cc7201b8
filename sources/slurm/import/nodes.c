#include "sources/slurm/import/nodes.h"

#include "formats/values/scan.h"
#include "sources/slurm/import/hostlist.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define MAX_MEMORY ((int64_t)1 << 40) /* MiB in a node. */
#define MAX_VISITS 20000000           /* Of nodes, by all partitions together. */

/* The counts come first. */
enum { CPUS, PROCS, BOARDS, SOCKETS, PER_BOARD, CORES, THREADS, SPARE_CORES, COUNTS };
enum { MEMORY = COUNTS, SPARE_CPUS, GRES, FEATURE, FEATURES };

static const char *const node_keys[MR_NODE_KEY_COUNT] = {
    "CPUs",           "Procs",          "Boards",        "Sockets",    "SocketsPerBoard",
    "CoresPerSocket", "ThreadsPerCore", "CoreSpecCount", "RealMemory", "CpuSpecList",
    "Gres",           "Feature",        "Features",
};

void mr_inventory_clear(mr_inventory *inventory)
{
    mr_symbols_clear(&inventory->texts);
    mr_symbols_clear(&inventory->names);
    mr_symbols_clear(&inventory->set_names);
    free(inventory->kinds);
    free(inventory->nodes);
    free(inventory->sets);
    *inventory = (mr_inventory){0};
}

/* ---- Defining ----------------------------------------------------------------------------- */

/* Slurm honours CPUs only if it equals the number of sockets, cores or threads. 0 means not
 * given. */
static int64_t usable_cpus(const int64_t counts[COUNTS])
{
    int64_t cpus = counts[CPUS] ? counts[CPUS] : counts[PROCS];
    int64_t boards = MR_MAX(counts[BOARDS], 1);
    int64_t cores = MR_MAX(counts[CORES], 1);
    int64_t threads = MR_MAX(counts[THREADS], 1);
    int64_t sockets = counts[PER_BOARD] ? boards * counts[PER_BOARD] : counts[SOCKETS];
    if (!sockets)
        sockets = MR_MAX(cpus / (cores * threads), boards);
    sockets = MR_MIN(sockets, UINT16_MAX);
    if (cpus != sockets && cpus != sockets * cores)
        cpus = sockets * cores * threads;
    return cpus - counts[SPARE_CORES] * MR_MAX(cpus / (sockets * cores), 1);
}

/* CpuSpecList is written like the inside of a host list's brackets. */
static int count_spare_cpus(const char *list, size_t *count, mr_error *err)
{
    if (!*mr_or_empty(list))
        return 0;
    char *bracketed;
    if (asprintf(&bracketed, "[%s]", list) < 0)
        return mr_fail_memory(err);
    int status = mr_count_hosts(bracketed, count, NULL);
    free(bracketed);
    return status < 0 ? mr_reject_value(err, list, "a CpuSpecList: expected one such as 0-3,8") : 0;
}

static int read_kind(const char *const *values, mr_conf_node_kind *kind, mr_error *err)
{
    int64_t counts[COUNTS] = {0};
    for (size_t i = 0; i < COUNTS; i++) {
        if (mr_slurm_conf_integer(node_keys[i], values[i], UINT16_MAX, &counts[i], err) < 0)
            return -1;
    }
    size_t spare = 0;
    if (count_spare_cpus(values[SPARE_CPUS], &spare, err) < 0)
        return -1;
    if (spare)
        counts[SPARE_CORES] = 0;
    *kind = (mr_conf_node_kind){
        .cpus = usable_cpus(counts) - (int64_t)spare,
        .memory = 1,
        .gres = mr_or_empty(values[GRES]),
        .features = mr_or_empty(values[FEATURES] ? values[FEATURES] : values[FEATURE]),
    };
    if (kind->cpus < 1 || kind->cpus > UINT16_MAX)
        return mr_fail(err, MR_EINVAL, "these nodes have %.0f CPUs for jobs: expected 1 to %d",
                       (double)kind->cpus, UINT16_MAX);
    return mr_slurm_conf_integer(node_keys[MEMORY], values[MEMORY], MAX_MEMORY, &kind->memory, err);
}

static int add_node(void *data, const char *host, mr_error *err)
{
    mr_inventory *inventory = data;
    size_t end = mr_symbols_end(&inventory->names);
    if (end > MR_HOSTS_MAX)
        return mr_fail(err, MR_ELIMIT, "there are more nodes than the limit, %d", MR_HOSTS_MAX);
    if (MR_RESERVE(inventory->nodes, inventory->node_capacity, end + 1, err) < 0)
        return -1;
    uint32_t symbol = mr_symbols_keep(&inventory->names, &host, err);
    if (symbol == MR_NONE)
        return -1;
    if (symbol != end)
        return mr_fail(err, MR_EINVAL, "node '%s' is defined twice: Slurm wants each only once",
                       mr_excerpt(host).text);
    inventory->nodes[symbol].kind = (uint32_t)inventory->kind_count - 1;
    inventory->cpus += inventory->kinds[inventory->kind_count - 1].cpus;
    return 0;
}

int mr_add_node_line(mr_inventory *inventory, const mr_pair *pairs, size_t count, mr_error *err)
{
    const char *own[MR_NODE_KEY_COUNT];
    memcpy(own, inventory->defaults, sizeof own);
    bool is_default = mr_same_word(pairs->value, "DEFAULT");
    if (mr_pick_values(pairs, count, node_keys, MR_NODE_KEY_COUNT,
                       is_default ? inventory->defaults : own, &inventory->texts, err) < 0)
        return -1;
    if (is_default)
        return 0;
    if (strchr(pairs->value, '='))
        return mr_reject_value(err, pairs->value, "a host list: put quotes around one value only");
    if (MR_RESERVE(inventory->kinds, inventory->kind_capacity, inventory->kind_count + 1, err) <
            0 ||
        read_kind(own, &inventory->kinds[inventory->kind_count++], err) < 0)
        return -1;
    return mr_each_host(pairs->value, add_node, inventory, err);
}

int mr_add_node_set(mr_inventory *inventory, const mr_pair *pairs, size_t count, mr_error *err)
{
    static const char *const keys[] = {"Nodes", "Feature"};
    const char *values[] = {"", ""};
    const char *name = pairs->value;
    size_t hosts;
    if (mr_pick_values(pairs, count, keys, MR_COUNT(keys), values, &inventory->texts, err) < 0 ||
        mr_count_hosts(values[0], &hosts, err) < 0)
        return -1;
    uint32_t symbol = mr_symbols_keep(&inventory->set_names, &name, err);
    if (symbol == MR_NONE ||
        MR_RESERVE(inventory->sets, inventory->set_capacity, symbol + 1, err) < 0)
        return -1;
    inventory->sets[symbol] = (mr_conf_node_set){values[0], values[1]};
    return 0;
}

/* ---- Choosing ----------------------------------------------------------------------------- */

typedef struct {
    mr_inventory *inventory;
    mr_node_selection *selection;
    bool in_set; /* Sets do not nest. */
} selector;

static int count_visits(mr_inventory *inventory, size_t visits, mr_error *err)
{
    if ((inventory->visits += visits) <= MAX_VISITS)
        return 0;
    return mr_fail(err, MR_ELIMIT, "the partitions together name more nodes than the limit, %d",
                   MAX_VISITS);
}

static void select_node(selector *state, mr_conf_node *node)
{
    if (node->selection == state->inventory->selection)
        return;
    node->selection = state->inventory->selection;
    mr_conf_node_kind *kind = &state->inventory->kinds[node->kind];
    kind->selected++;
    state->selection->nodes++;
    state->selection->cpus += kind->cpus;
    state->selection->memory += kind->memory;
}

/* Selects the nodes that have `feature`, or all nodes if it is NULL. */
static int select_by_feature(selector *state, const char *feature, mr_error *err)
{
    mr_inventory *inventory = state->inventory;
    for (size_t symbol = 1; symbol < mr_symbols_end(&inventory->names); symbol++) {
        mr_conf_node *node = &inventory->nodes[symbol];
        if (!feature ||
            mr_position_in_list(inventory->kinds[node->kind].features, feature) != SIZE_MAX)
            select_node(state, node);
    }
    return count_visits(inventory, inventory->names.count, err);
}

static int select_name(void *data, const char *name, mr_error *err)
{
    selector *state = data;
    mr_inventory *inventory = state->inventory;
    if (count_visits(inventory, 1, err) < 0)
        return -1;
    uint32_t symbol = mr_symbols_find(&inventory->names, name);
    if (symbol != MR_NONE) {
        select_node(state, &inventory->nodes[symbol]);
        return 0;
    }
    if (mr_same_word(name, "ALL"))
        return select_by_feature(state, NULL, err);
    if (!state->in_set && (symbol = mr_symbols_find(&inventory->set_names, name)) != MR_NONE) {
        const mr_conf_node_set *set = &inventory->sets[symbol];
        selector inner = {inventory, state->selection, true};
        if (*set->feature && select_by_feature(state, set->feature, err) < 0)
            return -1;
        return mr_each_host(set->nodes, select_name, &inner, err);
    }
    if (state->selection->unknown++)
        return 0;
    state->selection->first_unknown = name;
    return mr_symbols_keep(&inventory->texts, &state->selection->first_unknown, err) == MR_NONE ? -1
                                                                                                : 0;
}

int mr_select_nodes(mr_inventory *inventory, const char *list, mr_node_selection *selection,
                    mr_error *err)
{
    *selection = (mr_node_selection){0};
    inventory->selection++;
    for (size_t i = 0; i < inventory->kind_count; i++)
        inventory->kinds[i].selected = 0;
    if (count_visits(inventory, inventory->kind_count, err) < 0)
        return -1;
    return mr_each_host(list, select_name, &(selector){inventory, selection, false}, err);
}

/* ---- Generic resources -------------------------------------------------------------------- */

/* Returns the count that ends an entry, as in ":4" or ":2G", or 1 if it has none. */
static double count_of(const char *entry, size_t length)
{
    static const char units[] = "kmgtp";
    const char *text = memrchr(entry, ':', length);
    int64_t count;
    if (!text || !mr_scan_char(&text, ':') || !mr_scan_digits(&text, &count))
        return 1;
    if (text == entry + length)
        return (double)count;
    const char *unit = text + 1 == entry + length ? strchr(units, mr_lower(*text)) : NULL;
    return unit ? ldexp((double)count, 10 * (int)(unit - units + 1)) : 1;
}

double mr_count_in_list(const char *list, const char *name, size_t length)
{
    double sum = 0;
    MR_FOR_EACH_ITEM (item, list) {
        /* What slurmd prints may be pasted in, with the sockets last: gpu:4(S:0-1). */
        size_t entry = MR_MIN(item.length, strcspn(item.start, "(,"));
        if (entry >= length && strncasecmp(item.start, name, length) == 0 &&
            (entry == length || item.start[length] == ':'))
            sum += count_of(item.start, entry);
    }
    return sum;
}

double mr_selected_gres(const mr_inventory *inventory, const char *name, size_t length)
{
    double sum = 0;
    for (size_t i = 0; i < inventory->kind_count; i++) {
        const mr_conf_node_kind *kind = &inventory->kinds[i];
        if (kind->selected)
            sum += (double)kind->selected * mr_count_in_list(kind->gres, name, length);
    }
    return sum;
}
