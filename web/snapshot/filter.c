#include "web/snapshot/filter.h"

#include <stdlib.h>

static const mr_text searched_columns[MR_SEARCHED_COLUMNS] = {MR_TEXT_NAME, MR_TEXT_USER,
                                                              MR_TEXT_ACCOUNT};
enum { UNTRIED, MISSES, MATCHES };

static const mr_symbols *table_of(const mr_row_filter *sieve, mr_text column)
{
    return &sieve->board->still.jobs.texts[column].table;
}

int mr_row_filter_require(mr_row_filter *sieve, mr_text column, const char *names, mr_error *err)
{
    if (!names)
        return 0;
    struct mr_condition *condition = &sieve->conditions[sieve->condition_count++];
    *condition = (struct mr_condition){.column = column};
    for (size_t given = 0; *names; given++) {
        if (given == MR_FILTER_NAMES_MAX)
            return mr_fail(err, MR_ELIMIT, "a filter may have %d names", MR_FILTER_NAMES_MAX);
        size_t length = strcspn(names, ",");
        uint32_t symbol = mr_symbols_find_bytes(table_of(sieve, column), names, length);
        if (symbol != MR_NONE)
            condition->symbols[condition->count++] = symbol;
        names += length + (names[length] != '\0');
    }
    return 0;
}

int mr_row_filter_search(mr_row_filter *sieve, const char *text, const char *user, mr_error *err)
{
    sieve->search = text;
    sieve->searches_everyone = !user;
    sieve->searchable_user =
        user && *user ? mr_symbols_find(table_of(sieve, MR_TEXT_USER), user) : MR_NONE;
    for (size_t i = 0; text && i < MR_SEARCHED_COLUMNS; i++) {
        if (!(sieve->verdicts[i] = calloc(mr_symbols_end(table_of(sieve, searched_columns[i])), 1)))
            return mr_fail_memory(err);
    }
    return 0;
}

void mr_row_filter_clear(mr_row_filter *sieve)
{
    for (size_t i = 0; i < MR_SEARCHED_COLUMNS; i++)
        free(sieve->verdicts[i]);
}

static mr_positions candidates_of(const mr_web_snapshot *board,
                                  const struct mr_condition *condition)
{
    for (mr_indexed i = 0; condition->count == 1 && i < MR_INDEX_COUNT; i++) {
        if (mr_indexed_columns[i] == condition->column)
            return mr_index_find(&board->indexes[i], condition->symbols[0]);
    }
    return (mr_positions){.count = condition->count ? board->still.count : 0};
}

mr_positions mr_row_filter_narrow(mr_row_filter *sieve)
{
    mr_positions shortest = {.count = sieve->board->still.count};
    struct mr_condition *settled = NULL;
    for (size_t i = 0; i < sieve->condition_count; i++) {
        mr_positions list = candidates_of(sieve->board, &sieve->conditions[i]);
        if (list.count < shortest.count || (list.items && list.count == shortest.count)) {
            shortest = list;
            settled = &sieve->conditions[i];
        }
    }
    if (settled)
        *settled = sieve->conditions[--sieve->condition_count];
    return shortest;
}

static bool meets(const mr_queue_snapshot *still, const struct mr_condition *condition,
                  uint32_t row)
{
    uint32_t symbol = mr_row_symbol(still, condition->column, row);
    for (size_t i = 0; i < condition->count; i++) {
        if (condition->symbols[i] == symbol)
            return true;
    }
    return false;
}

static bool has_text(mr_row_filter *sieve, uint32_t row)
{
    const mr_queue_snapshot *still = &sieve->board->still;
    bool may_look = sieve->searches_everyone ||
                    mr_row_symbol(still, MR_TEXT_USER, row) == sieve->searchable_user;
    for (size_t i = 0; may_look && i < MR_SEARCHED_COLUMNS; i++) {
        uint32_t symbol = mr_row_symbol(still, searched_columns[i], row);
        uint8_t *verdict = &sieve->verdicts[i][symbol];
        if (*verdict == UNTRIED) {
            const char *text = mr_symbols_text(table_of(sieve, searched_columns[i]), symbol);
            *verdict = strcasestr(text, sieve->search) ? MATCHES : MISSES;
        }
        if (*verdict == MATCHES)
            return true;
    }
    return strcasestr(mr_ids_text(&still->jobs.ids, mr_rows_job(&still->rows, row)), sieve->search);
}

bool mr_row_filter_admits(mr_row_filter *sieve, uint32_t position)
{
    const mr_queue_snapshot *still = &sieve->board->still;
    uint32_t row = still->row_at[position];
    for (size_t i = 0; i < sieve->condition_count; i++) {
        if (!meets(still, &sieve->conditions[i], row))
            return false;
    }
    return !sieve->search || has_text(sieve, row);
}
