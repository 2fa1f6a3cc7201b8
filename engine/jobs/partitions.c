#include "engine/jobs/partitions.h"

#include "util/array.h"
#include "util/comma_list.h"

#include <stdlib.h>

void mr_partitions_clear(mr_partitions *partitions)
{
    free(partitions->lists);
    free(partitions->members);
    free(partitions->index);
    free(partitions->tier);
    free(partitions->level);
}

static void bind_partition(mr_partitions *partitions, const mr_rules *rules, uint32_t partition)
{
    uint32_t index = mr_rules_partition_index(rules, mr_partitions_name(partitions, partition));
    uint32_t tier = mr_rules_partition_at(rules, index)->tier;
    uint32_t level = 0;
    for (uint32_t other = 0; other < mr_rules_partition_count(rules); other++)
        level += mr_rules_partition_at(rules, other)->tier > tier;
    partitions->index[partition] = index;
    partitions->tier[partition] = tier;
    partitions->level[partition] = level;
}

static void bind_list(mr_partitions *partitions, mr_partition_list *list)
{
    const uint32_t *members = &partitions->members[list->offset];
    const uint32_t *tier = partitions->tier;
    list->first = members[0];
    for (uint32_t i = 0; i < list->count; i++) {
        if (tier[members[i]] > tier[list->first])
            list->first = members[i];
        if (tier[members[i]] != tier[partitions->members[0]])
            partitions->several_tiers = true;
    }
}

void mr_partitions_bind(mr_partitions *partitions, const mr_rules *rules)
{
    partitions->several_tiers = false;
    for (uint32_t partition = 0; partition < partitions->known; partition++)
        bind_partition(partitions, rules, partition);
    for (size_t i = 0; i < partitions->list_capacity; i++) {
        if (partitions->lists[i].count)
            bind_list(partitions, &partitions->lists[i]);
    }
}

static int bind_new_partitions(mr_partitions *partitions, const mr_rules *rules, mr_error *err)
{
    size_t count = mr_symbols_end(&partitions->jobs->texts[MR_TEXT_PARTITION].table);
    if (count > partitions->capacity) {
        if (MR_RESIZE(partitions->index, 2 * count, err) < 0 ||
            MR_RESIZE(partitions->tier, 2 * count, err) < 0 ||
            MR_RESIZE(partitions->level, 2 * count, err) < 0)
            return -1;
        partitions->capacity = 2 * count;
    }
    while (partitions->known < count)
        bind_partition(partitions, rules, partitions->known++);
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Cuts `text` into its names, sorted. Returns how many, or -1 for too many. No name at all counts
 * as one empty name. */
static int split(char *text, const char **names)
{
    int count = 0;
    names[0] = "";
    size_t lengths[MR_JOB_PARTITIONS_MAX];
    MR_FOR_EACH_ITEM (name, text) {
        if (count == MR_JOB_PARTITIONS_MAX)
            return -1;
        names[count] = name.start;
        lengths[count++] = name.length;
    }
    for (int i = 0; i < count; i++)
        text[names[i] - text + (ptrdiff_t)lengths[i]] = '\0';
    qsort(names, (size_t)count, sizeof *names, compare_names);
    return MR_MAX(count, 1);
}

static uint32_t symbol_of(mr_jobs *jobs, const char *name, mr_error *err)
{
    mr_symbols *known = &jobs->texts[MR_TEXT_PARTITION].table;
    if (!mr_jobs_is_at_limit(jobs, known->count, MR_PARTITIONS_MAX) ||
        mr_symbols_find(known, name) != MR_NONE)
        return mr_symbols_keep(known, &name, err);
    mr_set_error(err, MR_ELIMIT, "partition '%.60s' is one too many: the limit is %d names", name,
                 MR_PARTITIONS_MAX);
    return MR_NONE;
}

/* `text` is a copy to cut up, and `joined` is scratch space for as much again. */
static int parse_list(mr_partitions *partitions, char *text, char *joined, mr_partition_list *list,
                      mr_error *err)
{
    mr_text_column *texts = partitions->jobs->texts;
    const char *names[MR_JOB_PARTITIONS_MAX];
    int count = split(text, names);
    if (count < 0)
        return mr_fail(err, MR_ELIMIT, "a job may have at most %d partitions",
                       MR_JOB_PARTITIONS_MAX);
    if (MR_RESERVE(partitions->members, partitions->member_capacity, list->offset + (size_t)count,
                   err) < 0)
        return -1;
    size_t length = 0;
    for (int i = 0; i < count; i++) {
        if (i > 0 && strcmp(names[i], names[i - 1]) == 0)
            continue;
        uint32_t partition = symbol_of(partitions->jobs, names[i], err);
        if (partition == MR_NONE)
            return -1;
        partitions->members[list->offset + list->count++] = partition;
        size_t name_length = strlen(names[i]);
        memcpy(joined + length, names[i], name_length + 1);
        length += name_length;
        joined[length++] = ',';
    }
    list->sorted = mr_symbols_add_bytes(&texts[MR_TEXT_PARTITIONS].table, joined, length - 1);
    return list->sorted == MR_NONE ? mr_fail_memory(err) : 0;
}

int mr_partitions_add_list(mr_partitions *partitions, const mr_rules *rules, uint32_t requested,
                           mr_error *err)
{
    if (MR_RESERVE(partitions->lists, partitions->list_capacity, requested + (size_t)1, err) < 0)
        return -1;
    const char *text =
        mr_symbols_text(&partitions->jobs->texts[MR_TEXT_REQUESTED_PARTITIONS].table, requested);
    size_t size = strlen(text) + 1;
    char *buffer = malloc(2 * size);
    if (!buffer)
        return mr_fail_memory(err);
    mr_partition_list list = {.offset = (uint32_t)partitions->member_count};
    int result = parse_list(partitions, memcpy(buffer, text, size), buffer + size, &list, err);
    free(buffer);
    if (result < 0 || bind_new_partitions(partitions, rules, err) < 0)
        return -1;
    bind_list(partitions, &list);
    partitions->member_count += list.count;
    partitions->lists[requested] = list;
    return 0;
}
