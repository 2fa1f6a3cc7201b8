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

static bool job_has_text(mr_indexed_filter *indexed, uint32_t slot)
{
    const mr_jobs *jobs = &indexed->index->queue->jobs;
    for (size_t i = 0; i < MR_SEARCHED_COLUMNS && may_search_names_of(indexed, slot); i++) {
        if (symbol_has_text(indexed, i, jobs->texts[searched_columns[i]].symbols[slot]))
            return true;
    }
    return slot == indexed->named_slot || mr_array_has(&indexed->named_array, slot) ||
           mr_text_search_matches(&indexed->search, mr_ids_text(&jobs->ids, slot));
}

static void mark_found(const mr_indexed_filter *indexed, uint32_t slot)
{
    indexed->found[slot / 64] |= UINT64_C(1) << slot % 64;
}

static void search_column(mr_indexed_filter *indexed, size_t searched)
{
    const mr_jobs *jobs = &indexed->index->queue->jobs;
    const mr_text_column *column = &jobs->texts[searched_columns[searched]];
    bool is_anywhere = false;
    for (uint32_t symbol = 0; symbol < mr_symbols_end(&column->table); symbol++)
        is_anywhere |= symbol_has_text(indexed, searched, symbol);
    const uint8_t *verdicts = indexed->verdicts[searched];
    for (uint32_t slot = 0, end = is_anywhere ? jobs->end : 0; slot < end; slot++) {
        if (verdicts[column->symbols[slot]] == MATCHES && may_search_names_of(indexed, slot))
            mark_found(indexed, slot);
    }
}

static void search_ids(const mr_indexed_filter *indexed)
{
    enum { AHEAD = 128 };
    _Static_assert(MR_ID_INLINE >= MR_SEARCH_LANES + MR_SEARCH_PROBES - 1, "ids must be padded");
    const mr_jobs *jobs = &indexed->index->queue->jobs;
    const mr_text_search search = indexed->search;
    const mr_id *ids = jobs->ids.by_slot;
    for (uint32_t slot = 0, end = jobs->end; slot < end; slot++) {
        __builtin_prefetch(&ids[MR_MIN(slot + AHEAD, end)]);
        bool is_short = !ids[slot].is_long && !ids[slot].bytes[MR_SEARCH_LANES];
        if ((!is_short || mr_text_search_may_match(&search, ids[slot].bytes)) &&
            mr_text_search_matches(&search, mr_id_text(&ids[slot])))
            mark_found(indexed, slot);
    }
}

/* Does job_has_text for every slot, a column at a time. Without the memory for that, each row is
 * searched when it is tested. */
static void search_all_jobs(mr_indexed_filter *indexed)
{
    uint32_t end = indexed->index->queue->jobs.end;
    if (!(indexed->found = calloc(end / 64 + 1, sizeof *indexed->found)))
        return;
    for (size_t i = 0; i < MR_SEARCHED_COLUMNS; i++)
        search_column(indexed, i);
    search_ids(indexed);
    if (indexed->named_slot != MR_NONE)
        mark_found(indexed, indexed->named_slot);
    for (uint32_t slot = 0; indexed->named_array.symbols && slot < end; slot++) {
        if (mr_array_has(&indexed->named_array, slot))
            mark_found(indexed, slot);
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

/* Leaves out the search if that was made for all jobs. */
static bool admits(mr_indexed_filter *indexed, const mr_queue_snapshot *queue, uint32_t row)
{
    for (size_t i = 0; i < indexed->condition_count; i++) {
        if (!meets(queue, &indexed->conditions[i], row))
            return false;
    }
    return indexed->found || !indexed->search.text ||
           job_has_text(indexed, mr_rows_job(&queue->rows, row));
}

/* Returns the first index from `i` on whose job the search has found, or the length of the list. */
static uint32_t next_found(const mr_indexed_filter *indexed, mr_positions list, uint32_t i)
{
    const mr_queue_snapshot *queue = indexed->index->queue;
    const uint64_t *found = indexed->found;
    for (; found && i < list.count; i++) {
        uint32_t slot = mr_rows_job(&queue->rows, queue->row_at[mr_position_at(&list, i)]);
        if (found[slot / 64] >> slot % 64 & 1)
            break;
    }
    return i;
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
    for (uint32_t i = 0; (i = next_found(indexed, *list, i)) < list->count; i++) {
        uint32_t position = mr_position_at(list, i);
        if (admits(indexed, queue, queue->row_at[position]) && page->total++ >= page->offset &&
            page->count < page->limit)
            page->positions[page->count++] = position;
    }
}
