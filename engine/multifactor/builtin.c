/* The built-in factors that time does not change. The order of the arithmetic is Slurm's, because
 * a sum that differs in its last bit can truncate to another priority. */
#include "engine/fairshare/assoc_tree.h"
#include "engine/multifactor/rules_internal.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <math.h>

/* Slurm keeps limits in minutes, with this one for "unlimited". */
#define UNLIMITED_MINUTES 4294967295.0

static double listed(const char *list, const char *name, double otherwise)
{
    return mr_tres_find(list, name, strlen(name), otherwise);
}

static double bill(const mr_rules *rules, uint32_t partition, const mr_resources *resources)
{
    return mr_tres_bill(resources, &rules->partitions[partition].billing,
                        rules->settings.flags & MR_MAX_TRES);
}

/* "billing" is a resource too. Unless it is listed, it is what `partition` bills for the others. */
static double amount(const mr_rules *rules, uint32_t partition, const mr_resources *resources,
                     const mr_tres *weight)
{
    if (weight->kind != MR_TRES_BILLING)
        return mr_tres_amount(resources, weight);
    return listed(resources->others, "billing", floor(bill(rules, partition, resources)));
}

static int derive_totals(mr_rules *rules, uint32_t partition, mr_error *err)
{
    mr_partition_entry *entry = &rules->partitions[partition];
    const mr_tres_weights *weights = &rules->tres_weights;
    const char *list = entry->given.tres;
    mr_resources held = {
        .cpus = listed(list, "cpu", (double)rules->settings.cluster_cpus),
        .memory = listed(list, "mem", 0),
        .nodes = listed(list, "node", (double)rules->settings.cluster_nodes),
        .gpus = listed(list, "gres/gpu", 0),
        .others = list,
    };
    if (MR_RESIZE(entry->totals, weights->count, err) < 0)
        return -1;
    for (size_t i = 0; i < weights->count; i++) {
        double total = amount(rules, partition, &held, &weights->items[i]);
        /* Resources come in whole units. Dividing by infinity makes an absent one count 0. */
        if (rules->settings.flags & MR_NO_NORMAL_TRES)
            entry->totals[i] = 1;
        else
            entry->totals[i] = total >= 1 ? total : HUGE_VAL;
    }
    return 0;
}

int mr_derive_factors(mr_rules *rules, mr_error *err)
{
    uint32_t flags = rules->settings.flags;
    uint32_t partitions = mr_rules_partition_count(rules);
    uint32_t highest = 1;
    for (uint32_t i = 1; i < partitions && !(flags & MR_NO_NORMAL_PART); i++)
        highest = MR_MAX(highest, rules->partitions[i].given.job_factor);
    for (uint32_t i = 0; i < partitions; i++) {
        rules->partitions[i].factor =
            i ? rules->partitions[i].given.job_factor / (double)highest : 0;
        if (derive_totals(rules, i, err) < 0)
            return -1;
    }

    uint32_t qos = mr_rules_qos_count(rules);
    highest = 1;
    for (uint32_t i = 1; i < qos && !(flags & MR_NO_NORMAL_QOS); i++)
        highest = MR_MAX(highest, rules->qos[i].given.priority);
    for (uint32_t i = 1; i < qos; i++)
        rules->qos[i].factor = rules->qos[i].given.priority / (double)highest;
    return 0;
}

static double placed_cpus(const mr_job *job)
{
    return (double)(job->placed_cpus ? job->placed_cpus : job->cpus);
}

static double limit_in_minutes(const mr_job *job, const mr_partition *partition)
{
    mr_time limit = job->time_limit == MR_UNSET ? partition->max_time : job->time_limit;
    mr_time minutes = limit > 0 ? (limit - 1) / 60 + 1 : 1;
    return MR_MIN((double)minutes, UNLIMITED_MINUTES);
}

double mr_job_size(const mr_settings *settings, const mr_job *job, const mr_partition *partition)
{
    if (!settings->cluster_nodes || !settings->cluster_cpus)
        return 0;
    double all_nodes = (double)settings->cluster_nodes;
    double all_cpus = (double)settings->cluster_cpus;
    double nodes = (double)job->nodes;
    double cpus = placed_cpus(job);
    double size;
    if (settings->flags & MR_SMALL_RELATIVE_TO_TIME) {
        size = MR_MAX(nodes * all_cpus / all_nodes, cpus);
        size = size / limit_in_minutes(job, partition) / all_cpus;
        if (settings->favor_small)
            size = 1 - size;
    } else {
        bool has_cpus = cpus > 0;
        if (settings->favor_small) {
            nodes = MR_MAX(all_nodes - nodes, 0);
            cpus = MR_MAX(all_cpus - cpus, 0);
        }
        size = nodes / all_nodes;
        if (has_cpus)
            size = (size + cpus / all_cpus) / 2;
    }
    return size < 0 ? 0 : MR_MIN(size, 1);
}

static mr_resources request_of(const mr_job *job)
{
    return (mr_resources){
        .cpus = job->placed_cpus ? listed(job->tres, MR_TRES_COUNTED_CPUS, (double)job->cpus)
                                 : (double)job->cpus,
        .memory = (double)job->memory,
        .nodes = (double)job->nodes,
        .gpus = (double)job->gpus,
        .others = job->tres,
    };
}

static double resource_points(const mr_rules *rules, const mr_resources *request,
                              const mr_rule_indices *indices, size_t index)
{
    const mr_tres *weight = &rules->tres_weights.items[index];
    double asked = amount(rules, indices->first_partition, request, weight);
    return asked / rules->partitions[indices->partition].totals[index] * weight->value;
}

static double tres_points(const mr_rules *rules, const mr_job *job, const mr_rule_indices *indices)
{
    mr_resources request = request_of(job);
    double points = 0;
    for (size_t i = 0; i < rules->tres_weights.count; i++)
        points += resource_points(rules, &request, indices, i);
    return points;
}

/* Returns the configured partition in `list` with the highest tier, then first by name. */
static uint32_t first_listed_partition(const mr_rules *rules, const char *list)
{
    uint32_t first = 0;
    MR_FOR_EACH_ITEM (name, list) {
        uint32_t index = mr_symbols_find_bytes(&rules->partition_names, name.start, name.length);
        if (index == MR_NONE || index == 0)
            continue;
        const mr_partition *next = &rules->partitions[index].given;
        const mr_partition *best = &rules->partitions[first].given;
        if (!first || next->tier > best->tier ||
            (next->tier == best->tier && strcmp(next->name, best->name) < 0))
            first = index;
    }
    return first;
}

size_t mr_rules_tres_parts(const mr_rules *rules, const mr_job *job, const char *partition,
                           mr_tres_part *parts, size_t capacity)
{
    mr_job whole = mr_job_defaults();
    if (!rules->finalized || mr_adopt(&whole, job, "mr_job", NULL) < 0)
        return 0;
    mr_resources request = request_of(&whole);
    mr_rule_indices indices = {
        .partition = mr_rules_partition_index(rules, partition),
        .first_partition = first_listed_partition(rules, mr_or_empty(whole.partitions)),
    };
    for (size_t i = 0; i < MR_MIN(rules->tres_weights.count, capacity); i++) {
        const mr_tres *weight = &rules->tres_weights.items[i];
        parts[i] = (mr_tres_part){weight->name, weight->length,
                                  resource_points(rules, &request, &indices, i)};
    }
    return rules->tres_weights.count;
}

void mr_fixed_factors(const mr_rules *rules, const mr_job *job, const mr_rule_indices *indices,
                      double values[MR_BUILTIN_COUNT])
{
    const mr_partition *first = &rules->partitions[indices->first_partition].given;
    values[MR_ASSOC] = rules->shares->priority_factors[indices->association];
    values[MR_JOB_SIZE] = mr_job_size(&rules->settings, job, first);
    values[MR_PARTITION] = rules->partitions[indices->partition].factor;
    values[MR_QOS] = rules->qos[indices->qos].factor;
    values[MR_TRES] = rules->tres_weights.count ? tres_points(rules, job, indices) : 0;
}

double mr_charge_rate(const mr_rules *rules, const mr_job *job, const mr_rule_indices *indices)
{
    mr_resources used = request_of(job);
    used.cpus = placed_cpus(job);
    return bill(rules, indices->partition, &used) * rules->qos[indices->qos].given.usage_factor;
}
