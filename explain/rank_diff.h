/* The comparison behind `moonrank diff`: which jobs, users and accounts rise or fall between two
 * engines that hold the same jobs, and which factor moved them. */
#pragma once

#include "explain/filter.h"
#include "explain/priority_terms.h"
#include "util/intern.h"

typedef struct {
    const char *name;
    mr_term_kind kind;
    size_t old_term; /* Its index among the terms; SIZE_MAX if that engine has none. */
    size_t new_term;
    bool gave_points; /* Whether it gave points to any row in the old engine. */
    bool gives_points;
    size_t rows;        /* The number of rows whose points it changes. */
    double mean_change; /* Over all ready rows. */
} mr_factor_change;

/* One ready row, or the means over a user's or an account's. */
typedef struct {
    const char *name;      /* A job's id, a user or an account. */
    const char *partition; /* These three are NULL except for a row. */
    const char *user;
    const char *account;
    size_t rows;
    size_t rose;
    size_t fell;
    double old_rank;
    double new_rank;
    double old_priority;
    double new_priority;
    /* A factor's name, "tier", "queue tree" or "others moved"; NULL if it stays. */
    const char *cause;
} mr_rank_change;

typedef enum {
    MR_JOB_CHANGES,
    MR_USER_CHANGES,
    MR_ACCOUNT_CHANGES,
    MR_CHANGE_KINDS
} mr_rank_change_kind;

typedef struct {
    mr_rank_change *items; /* From the greatest rise to the greatest fall. */
    size_t count;
    size_t capacity;
    size_t rose;
    size_t fell;
} mr_rank_change_list;

typedef struct {
    mr_engine *old;
    mr_engine *new;
    mr_factor_change factors[2 * MR_TERMS_MAX]; /* The factors that change any row's points. */
    size_t factor_count;
    mr_rank_change_list lists[MR_CHANGE_KINDS];
    mr_symbols texts;
} mr_rank_diff;

/* Fills in a diff that has only its two engines set, each after a pass. Clear it even after a
 * failure. The filter hides rows, and leaves the ranks as they are. */
int mr_diff_ranks(mr_rank_diff *diff, const mr_filter *filter, mr_error *err);
void mr_rank_diff_clear(mr_rank_diff *diff);

static inline double mr_places_gained(const mr_rank_change *change)
{
    return change->old_rank - change->new_rank;
}

/* "added", "removed" or "changed". */
const char *mr_factor_change_name(const mr_factor_change *factor);
/* Whether item `index` is among the `top` that rise most or fall most. SIZE_MAX admits all. */
bool mr_is_top_change(const mr_rank_change_list *list, size_t index, size_t top);

int mr_json_rank_diff(mr_buffer *out, const mr_rank_diff *diff, mr_time now, size_t top,
                      mr_error *err);
void mr_csv_rank_diff(mr_buffer *out, const mr_rank_diff *diff, size_t top);

/* For each factor, what it adds to a row's priority in the new engine less what it did in the old.
 */
int mr_point_changes(const mr_rank_diff *diff, const mr_rank_change *row, double *changes,
                     mr_error *err);
