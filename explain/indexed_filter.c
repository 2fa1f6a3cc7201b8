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

static bool may_search_names_of(const mr_indexed_filter *indexed, uint32_t slot)
{
    const uint32_t *users = indexed->index->queue->jobs.texts[MR_TEXT_USER].symbols;
    return indexed->searches_everyone || users[slot] == indexed->searchable_user;
}

static bool symbol_has_text(mr_indexed_filter *indexed, size_t searched, uint32_t symbol)
{
    uint8_t *verdict = &indexed->verdicts[searched][symbol];
    if (*verdict == UNTRIED) {
        const char *text = mr_symbols_text(table_of(indexed, searched_columns[searched]), symbol);
        *verdict = mr_text_search_matches(&indexed->search, text) ? MATCHES : MISSES;
    }
    return *verdict == MATCHES;
}

static inline bool id_has_text(const mr_indexed_filter *indexed, const mr_ids *ids, uint32_t slot)
{
    return mr_text_search_matches(&indexed->search, mr_ids_text(ids, slot)) ||
           slot == indexed->named_slot || mr_array_has(&indexed->named_array, slot);
}

static bool job_has_text(mr_indexed_filter *indexed, uint32_t slot)
{
    const mr_jobs *jobs = &indexed->index->queue->jobs;
    for (size_t i = 0; i < MR_SEARCHED_COLUMNS && may_search_names_of(indexed, slot); i++) {
        if (symbol_has_text(indexed, i, jobs->texts[searched_columns[i]].symbols[slot]))
            return true;
    }
    return id_has_text(indexed, &jobs->ids, slot);
}

static void search_column(mr_indexed_filter *indexed, size_t searched, bool *restrict found)
{
    const mr_jobs *jobs = &indexed->index->queue->jobs;
    const mr_text_column *column = &jobs->texts[searched_columns[searched]];
    bool is_anywhere = false;
    for (uint32_t symbol = 0; symbol < mr_symbols_end(&column->table); symbol++)
        is_anywhere |= symbol_has_text(indexed, searched, symbol);
    const uint8_t *verdicts = indexed->verdicts[searched];
    for (uint32_t slot = 0; is_anywhere && slot < jobs->end; slot++)
        found[slot] |=
            (verdicts[column->symbols[slot]] == MATCHES) & may_search_names_of(indexed, slot);
}

/* Does job_has_text for every slot, a column at a time. Without the memory for that, each row is
 * searched when it is tested. */
static void search_all_jobs(mr_indexed_filter *indexed)
{
    const mr_jobs *jobs = &indexed->index->queue->jobs;
    bool *restrict found = malloc(jobs->end * sizeof *found);
    if (!found)
        return;
    for (uint32_t slot = 0; slot < jobs->end; slot++)
        found[slot] = id_has_text(indexed, &jobs->ids, slot);
    for (size_t i = 0; i < MR_SEARCHED_COLUMNS; i++)
        search_column(indexed, i, found);
    indexed->found = found;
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

static inline bool admits(mr_indexed_filter *indexed, const mr_queue_snapshot *queue, uint32_t row)
{
    uint32_t slot = mr_rows_job(&queue->rows, row);
    bool is_admitted = !indexed->found || indexed->found[slot];
    for (size_t i = 0; i < indexed->condition_count && is_admitted; i++)
        is_admitted = meets(queue, &indexed->conditions[i], row);
    if (indexed->found || !indexed->search.text)
        return is_admitted;
    return is_admitted && job_has_text(indexed, slot);
}

void mr_indexed_filter_select(mr_indexed_filter *indexed, const mr_positions *list, mr_page *page)
{
    const mr_queue_snapshot *queue = indexed->index->queue;
    if (!mr_indexed_filter_has_tests(indexed)) {
        page->total = list->count;
        for (size_t i = page->offset; i < list->count && page->count < page->limit; i++)
            page->positions[page->count++] = mr_position_at(list, (uint32_t)i);
        return;
    }
    if (indexed->search.text && list->count > queue->jobs.end / SLOTS_PER_ROW_MAX)
        search_all_jobs(indexed);
    size_t total = 0, offset = page->offset, limit = page->limit;
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t position = mr_position_at(list, i);
        bool is_admitted = admits(indexed, queue, queue->row_at[position]);
        if (total - offset < limit && is_admitted)
            page->positions[page->count++] = position;
        total += is_admitted;
    }
    page->total = total;
}
