#include "explain/indexed_filter.h"

#include <stdlib.h>

static const mr_text searched_columns[MR_SEARCHED_COLUMNS] = {MR_TEXT_NAME, MR_TEXT_USER,
                                                              MR_TEXT_ACCOUNT};
enum { UNTRIED, MISSES, MATCHES };
/* Searching every slot in turn is faster than visiting rows in the order of the queue, up to this
 * many slots a row. */
enum { SLOTS_PER_ROW_MAX = 8 };

static const mr_symbols *table_of(const mr_indexed_filter *indexed, mr_text column)
{
    return &indexed->index->queue->jobs.texts[column].table;
}

static int require(mr_indexed_filter *indexed, mr_text column, const char *names, mr_error *err)
{
    struct mr_condition *condition = &indexed->conditions[indexed->condition_count++];
    size_t given = 0;
    *condition = (struct mr_condition){.column = column};
    MR_FOR_EACH_ITEM (name, names) {
        if (given++ == MR_FILTER_NAMES_MAX)
            return mr_fail(err, MR_ELIMIT, "a filter may have %d names", MR_FILTER_NAMES_MAX);
        uint32_t symbol = mr_symbols_find_bytes(table_of(indexed, column), name.start, name.length);
        if (symbol != MR_NONE)
            condition->symbols[condition->count++] = symbol;
    }
    if (!given)
        condition->symbols[condition->count++] = 0; /* An empty list matches the empty name. */
    return 0;
}

int mr_indexed_filter_init(mr_indexed_filter *indexed, const mr_queue_index *index,
                           const mr_filter *filter, mr_error *err)
{
    const struct {
        const char *field;
        mr_text column;
        const char *names;
    } lists[MR_FILTER_COLUMNS_MAX] = {{"user", MR_TEXT_USER, filter->users},
                                      {"account", MR_TEXT_ACCOUNT, filter->accounts},
                                      {"partition", MR_TEXT_PARTITION, filter->partitions},
                                      {"qos", MR_TEXT_QOS, filter->qos},
                                      {"state", MR_TEXT_STATE, filter->states},
                                      {"queue", MR_TEXT_QUEUE, filter->queues}};
    *indexed = (mr_indexed_filter){.index = index};
    for (size_t i = 0; i < MR_COUNT(lists); i++) {
        if (lists[i].names && require(indexed, lists[i].column, lists[i].names, err) < 0)
            return mr_fail_at(err, "%s", lists[i].field);
    }
    return 0;
}

int mr_indexed_filter_search(mr_indexed_filter *indexed, const char *text, const char *user,
                             mr_error *err)
{
    if (!text)
        return 0;
    mr_text_search_init(&indexed->search, text);
    indexed->named_slot = mr_find_job_or_task(&indexed->index->queue->jobs, text);
    indexed->named_array = mr_find_array(&indexed->index->queue->jobs, text);
    indexed->searches_everyone = !user;
    indexed->searchable_user =
        user && *user ? mr_symbols_find(table_of(indexed, MR_TEXT_USER), user) : MR_NONE;
    for (size_t i = 0; i < MR_SEARCHED_COLUMNS; i++) {
        if (!(indexed->verdicts[i] =
                  calloc(mr_symbols_end(table_of(indexed, searched_columns[i])), 1)))
            return mr_fail_memory(err);
    }
    return 0;
}

void mr_indexed_filter_clear(mr_indexed_filter *indexed)
{
    for (size_t i = 0; i < MR_SEARCHED_COLUMNS; i++)
        free(indexed->verdicts[i]);
    free(indexed->found);
}

static inline bool has_text(mr_indexed_filter *indexed, uint32_t slot)
{
    const mr_jobs *jobs = &indexed->index->queue->jobs;
    bool may_look = indexed->searches_everyone ||
                    jobs->texts[MR_TEXT_USER].symbols[slot] == indexed->searchable_user;
    for (size_t i = 0; may_look && i < MR_SEARCHED_COLUMNS; i++) {
        uint8_t *verdict = &indexed->verdicts[i][jobs->texts[searched_columns[i]].symbols[slot]];
        if (*verdict == UNTRIED) {
            const char *text = mr_jobs_text(jobs, searched_columns[i], slot);
            *verdict = mr_text_search_matches(&indexed->search, text) ? MATCHES : MISSES;
        }
        if (*verdict == MATCHES)
            return true;
    }
    return slot == indexed->named_slot || mr_array_has(&indexed->named_array, slot) ||
           mr_text_search_matches(&indexed->search, mr_ids_text(&jobs->ids, slot));
}

/* Without the memory for it, each row is searched when it is tested. */
static void search_all_jobs(mr_indexed_filter *indexed)
{
    const mr_queue_snapshot *queue = indexed->index->queue;
    uint64_t *found = indexed->found = calloc(queue->jobs.end / 64 + 1, sizeof *found);
    for (uint32_t slot = 0; found && slot < queue->jobs.end; slot++) {
        if (!mr_is_pending(mr_jobs_state(&queue->jobs, slot)) || !has_text(indexed, slot))
            continue;
        for (uint32_t row = slot; row != MR_NONE; row = queue->rows.next[row])
            found[row / 64] |= UINT64_C(1) << row % 64;
    }
}

static mr_positions candidates_of(const mr_queue_index *index, const struct mr_condition *condition)
{
    for (mr_indexed i = 0; condition->count == 1 && i < MR_INDEX_COUNT; i++) {
        if (mr_indexed_columns[i] == condition->column)
            return mr_index_find(index, i, condition->symbols[0]);
    }
    return (mr_positions){.count = condition->count ? index->queue->count : 0};
}

mr_positions mr_indexed_filter_narrow(mr_indexed_filter *indexed)
{
    mr_positions shortest = {.count = indexed->index->queue->count};
    struct mr_condition *satisfied = NULL;
    for (size_t i = 0; i < indexed->condition_count; i++) {
        mr_positions list = candidates_of(indexed->index, &indexed->conditions[i]);
        if (list.count < shortest.count || (list.items && list.count == shortest.count)) {
            shortest = list;
            satisfied = &indexed->conditions[i];
        }
    }
    if (satisfied)
        *satisfied = indexed->conditions[--indexed->condition_count];
    if (indexed->search.text &&
        shortest.count > indexed->index->queue->jobs.end / SLOTS_PER_ROW_MAX)
        search_all_jobs(indexed);
    return shortest;
}

static bool meets(const mr_queue_snapshot *queue, const struct mr_condition *condition,
                  uint32_t row)
{
    uint32_t symbol = mr_row_symbol(queue, condition->column, row);
    for (size_t i = 0; i < condition->count; i++) {
        if (condition->symbols[i] == symbol)
            return true;
    }
    return false;
}

bool mr_indexed_filter_admits(mr_indexed_filter *indexed, uint32_t position)
{
    const mr_queue_snapshot *queue = indexed->index->queue;
    uint32_t row = queue->row_at[position];
    if (indexed->found && !(indexed->found[row / 64] >> row % 64 & 1))
        return false;
    for (size_t i = 0; i < indexed->condition_count; i++) {
        if (!meets(queue, &indexed->conditions[i], row))
            return false;
    }
    return !indexed->search.text || indexed->found ||
           has_text(indexed, mr_rows_job(&queue->rows, row));
}
