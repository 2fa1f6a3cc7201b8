/* Applies an mr_filter, and a text search, to an indexed queue. It compares symbols, not strings,
 * and selects the same rows as mr_filter_admits. */
#pragma once

#include "explain/array_id.h"
#include "explain/filter.h"
#include "explain/queue_index.h"
#include "formats/io/text_search.h"

#define MR_FILTER_NAMES_MAX   64
#define MR_FILTER_COLUMNS_MAX 6
#define MR_SEARCHED_COLUMNS   3

typedef struct {
    const mr_queue_index *index;
    struct mr_condition {
        mr_text column;
        uint32_t symbols[MR_FILTER_NAMES_MAX];
        size_t count;
    } conditions[MR_FILTER_COLUMNS_MAX];
    size_t condition_count;

    mr_text_search search; /* Its text is NULL if there is no search. */
    uint32_t named_slot;   /* The job that the search names as squeue would, or MR_NONE. */
    mr_job_array named_array;
    uint32_t searchable_user; /* A symbol, or MR_NONE. */
    bool searches_everyone;
    uint8_t *verdicts[MR_SEARCHED_COLUMNS]; /* By symbol, so that each string is searched once. */
    uint64_t *found; /* A bit for each slot that the search finds, if all were searched at once. */
} mr_indexed_filter;

/* Clear `indexed` even after a failure. An error begins with the name of the field. */
int mr_indexed_filter_init(mr_indexed_filter *indexed, const mr_queue_index *index,
                           const mr_filter *filter, mr_error *err);
/* Also requires `text`, in any case, in the id, name, user or account. The last three are
 * searched only for the jobs of `user`, unless that is NULL. The text may also name an array or one
 * of its tasks. */
int mr_indexed_filter_search(mr_indexed_filter *indexed, const char *text, const char *user,
                             mr_error *err);
void mr_indexed_filter_clear(mr_indexed_filter *indexed);

/* Returns the shortest list in the indexes that has every selected row. The condition which that
 * index satisfies is dropped from the filter. */
mr_positions mr_indexed_filter_narrow(mr_indexed_filter *indexed);
/* Whether the rows of that list still have to be tested. */
static inline bool mr_indexed_filter_has_tests(const mr_indexed_filter *indexed)
{
    return indexed->condition_count || indexed->search.text;
}

/* Some of the selected rows: at most `limit`, after the first `offset`. The rest starts zeroed. */
typedef struct {
    size_t offset;
    size_t limit;
    uint32_t *positions; /* The caller's array, of `limit` cells. */
    size_t count;
    size_t total; /* All rows that are selected. */
} mr_page;

/* Fills a page from the list that mr_indexed_filter_narrow returned. Call it once. */
void mr_indexed_filter_select(mr_indexed_filter *indexed, const mr_positions *list, mr_page *page);
