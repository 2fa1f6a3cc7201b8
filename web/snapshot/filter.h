/* Finds the rows of a board that someone asks for. */
#ifndef MR_WEB_SNAPSHOT_FILTER_H
#define MR_WEB_SNAPSHOT_FILTER_H

#include "web/snapshot/snapshot.h"

#define MR_FILTER_NAMES_MAX   64
#define MR_FILTER_COLUMNS_MAX 5
#define MR_SEARCHED_COLUMNS   3

/* Start with only the board set, and clear it afterwards. */
typedef struct {
    const mr_web_snapshot *board;
    struct mr_condition {
        mr_text column;
        uint32_t symbols[MR_FILTER_NAMES_MAX];
        size_t count;
    } conditions[MR_FILTER_COLUMNS_MAX];
    size_t condition_count;

    const char *search;
    uint32_t searchable_user; /* A symbol, or MR_NONE. */
    bool searches_everyone;
    uint8_t *verdicts[MR_SEARCHED_COLUMNS]; /* By symbol, so that each text is searched once. */
} mr_row_filter;

/* Only rows that have one of `names`, with commas, in `column`. Accepts NULL, for all. */
int mr_row_filter_require(mr_row_filter *sieve, mr_text column, const char *names, mr_error *err);
/* Only rows with `text`, in any ASCII case, in their id, name, user or account. The last three are
 * looked at only for the jobs of `user`, unless that is NULL. */
int mr_row_filter_search(mr_row_filter *sieve, const char *text, const char *user, mr_error *err);
void mr_row_filter_clear(mr_row_filter *sieve);

/* The shortest list at hand that holds every row wanted. An index settles one condition, which the
 * sieve then drops. */
mr_positions mr_row_filter_narrow(mr_row_filter *sieve);
/* Whether anything is left to test. */
static inline bool mr_row_filter_has_tests(const mr_row_filter *sieve)
{
    return sieve->condition_count || sieve->search;
}
bool mr_row_filter_admits(mr_row_filter *sieve, uint32_t position);

#endif
