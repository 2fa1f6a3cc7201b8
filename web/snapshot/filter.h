/* Finds the rows of a board that someone asks for. */
#ifndef MR_WEB_SNAPSHOT_FILTER_H
#define MR_WEB_SNAPSHOT_FILTER_H

#include "web/snapshot/snapshot.h"

#define MR_SIEVE_NAMES_MAX   64
#define MR_SIEVE_COLUMNS_MAX 5
#define MR_SEARCHED_COLUMNS  3

/* Start with only the board set, and clear it afterwards. */
typedef struct {
    const mr_board *board;
    struct mr_condition {
        mr_text column;
        uint32_t symbols[MR_SIEVE_NAMES_MAX];
        size_t count;
    } conditions[MR_SIEVE_COLUMNS_MAX];
    size_t condition_count;

    const char *search;
    uint32_t searchable_user; /* A symbol, or MR_NONE. */
    bool searches_everyone;
    uint8_t *verdicts[MR_SEARCHED_COLUMNS]; /* By symbol, so that each text is searched once. */
} mr_sieve;

/* Only rows that have one of `names`, with commas, in `column`. Accepts NULL, for all. */
int mr_sieve_require(mr_sieve *sieve, mr_text column, const char *names, mr_error *err);
/* Only rows with `text`, in any ASCII case, in their id, name, user or account. The last three are
 * looked at only for the jobs of `user`, unless that is NULL. */
int mr_sieve_search(mr_sieve *sieve, const char *text, const char *user, mr_error *err);
void mr_sieve_clear(mr_sieve *sieve);

/* The shortest list at hand that holds every row wanted. An index settles one condition, which the
 * sieve then drops. */
mr_positions mr_sieve_narrow(mr_sieve *sieve);
/* Whether anything is left to test. */
static inline bool mr_sieve_has_tests(const mr_sieve *sieve)
{
    return sieve->condition_count || sieve->search;
}
bool mr_sieve_admits(mr_sieve *sieve, uint32_t position);

#endif
