#include "engine/jobs/rows.h"

#include "util/column.h"

#include <math.h>

static const mr_builtin fixed_factors[] = {MR_JOB_SIZE, MR_PARTITION, MR_QOS, MR_TRES};

int mr_rows_grow(mr_rows *rows, uint32_t capacity, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(fixed_factors); i++) {
        if (MR_GROW(rows->fixed[fixed_factors[i]], capacity, err) < 0)
            return -1;
    }
    if (MR_GROW(rows->job, capacity, err) < 0 || MR_GROW(rows->next, capacity, err) < 0 ||
        MR_GROW(rows->association, capacity, err) < 0)
        return -1;
    return MR_GROW(rows->priority, capacity, err);
}

void mr_rows_clear(mr_rows *rows)
{
    for (size_t i = 0; i < MR_COUNT(rows->fixed); i++)
        mr_column_free(rows->fixed[i]);
    mr_column_free(rows->job);
    mr_column_free(rows->next);
    mr_column_free(rows->association);
    mr_column_free(rows->priority);
}

uint32_t mr_rows_claim(mr_rows *rows, mr_jobs *jobs, uint32_t count)
{
    uint32_t slot = mr_jobs_claim(jobs);
    uint32_t last = rows->job[slot] = slot;
    for (uint32_t i = 1; i < count; i++) {
        last = rows->next[last] = mr_jobs_claim(jobs);
        rows->job[last] = slot;
        rows->chained++;
        mr_jobs_blank(jobs, last);
    }
    rows->next[last] = MR_NONE;
    return slot;
}

void mr_rows_release(mr_rows *rows, mr_jobs *jobs, uint32_t slot)
{
    mr_jobs_release(jobs, slot);
    if (!rows->chained)
        return; /* Avoids a cache miss. */
    for (uint32_t row = rows->next[slot]; row != MR_NONE; row = rows->next[row]) {
        mr_jobs_release(jobs, row);
        rows->chained--;
    }
}

static inline mr_rule_indices find_indices(const mr_rules *rules, const mr_job *job,
                                           const mr_partitions *partitions, uint32_t partition)
{
    uint32_t index = partitions->index[partition];
    mr_rule_indices indices = {.partition = index, .first_partition = index};
    if (job->qos)
        indices.qos = mr_rules_qos_index(rules, job->qos);
    if (job->user && mr_shares_configured(mr_rules_shares(rules)))
        indices.association = mr_shares_find(mr_rules_shares(rules), mr_or_empty(job->account),
                                             job->user, mr_partitions_name(partitions, partition));
    return indices;
}

static double time_limit(const mr_job *job, const mr_rules *rules, const mr_rule_indices *indices)
{
    mr_time limit = job->time_limit;
    if (limit == MR_UNSET)
        limit = mr_rules_partition_at(rules, indices->first_partition)->max_time;
    return limit == MR_UNLIMITED ? INFINITY : (double)limit;
}

static inline void fill_row(mr_rows *rows, uint32_t row, const mr_rules *rules, const mr_job *job,
                            const mr_rule_indices *indices)
{
    double values[MR_BUILTIN_COUNT];
    mr_fixed_factors(rules, job, indices, values);
    for (size_t i = 0; i < MR_COUNT(fixed_factors); i++)
        rows->fixed[fixed_factors[i]][row] = values[fixed_factors[i]];
    rows->association[row] = indices->association;
}

mr_rule_indices mr_rows_place(mr_rows *rows, mr_jobs *jobs, const mr_partitions *partitions,
                              const mr_rules *rules, const mr_job *job, uint32_t slot)
{
    uint32_t requested = jobs->texts[MR_TEXT_REQUESTED_PARTITIONS].symbols[slot];
    const mr_partition_list *list = &partitions->lists[requested];
    mr_rule_indices indices = find_indices(rules, job, partitions, list->first);
    mr_jobs_set_number(jobs, MR_NUMBER_TIME_LIMIT, slot, time_limit(job, rules, &indices));
    jobs->texts[MR_TEXT_PARTITIONS].symbols[slot] = list->sorted;
    jobs->texts[MR_TEXT_PARTITION].symbols[slot] = list->first;
    fill_row(rows, slot, rules, job, &indices);

    const uint32_t *member = &partitions->members[list->offset];
    for (uint32_t row = rows->next[slot]; row != MR_NONE; row = rows->next[row], member++) {
        member += *member == list->first;
        mr_rule_indices other = indices;
        other.partition = partitions->index[*member];
        jobs->texts[MR_TEXT_PARTITION].symbols[row] = *member;
        mr_jobs_set_symbol(jobs, MR_TEXT_APPLICATION, row,
                           jobs->texts[MR_TEXT_APPLICATION].symbols[slot]);
        fill_row(rows, row, rules, job, &other);
    }
    return indices;
}
