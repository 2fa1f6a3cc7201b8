/* Who rises and falls between two engines that hold the same jobs, and which factor did it. */
#ifndef MR_EXPLAIN_RANK_DIFF_H
#define MR_EXPLAIN_RANK_DIFF_H

#include "explain/filter.h"
#include "explain/terms.h"
#include "util/intern.h"

typedef struct {
    const char *name;
    mr_term_kind kind;
    size_t old_term; /* Its index among the terms; SIZE_MAX if that engine has none. */
    size_t new_term;
    bool gave_points; /* To any row, in the old engine. */
    bool gives_points;
    size_t rows;        /* Whose points it changes. */
    double mean_change; /* Over all ready rows. */
} mr_factor_change;

/* One ready row, or the means over a user's or an account's. */
typedef struct {
    const char *name;      /* A row's is its job's id. */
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
    const char *cause; /* A factor's name, "tier" or "others moved"; NULL if it stays. */
} mr_move;

typedef enum { MR_JOB_MOVES, MR_USER_MOVES, MR_ACCOUNT_MOVES, MR_MOVE_KINDS } mr_move_kind;

typedef struct {
    mr_move *items; /* From the greatest rise to the greatest fall. */
    size_t count;
    size_t capacity;
    size_t rose;
    size_t fell;
} mr_move_list;

typedef struct {
    mr_engine *old;
    mr_engine *new;
    mr_factor_change factors[2 * MR_TERMS_MAX]; /* Those that change any row's points. */
    size_t factor_count;
    mr_move_list lists[MR_MOVE_KINDS];
    mr_symbols texts;
} mr_moves;

/* Fills in moves that have only their engines, which have each made a pass. They need clearing even
 * after a failure. The filter hides rows, and leaves the ranks as they are. */
int mr_find_moves(mr_moves *moves, const mr_filter *filter, mr_error *err);
void mr_moves_clear(mr_moves *moves);

static inline double mr_places_gained(const mr_move *move)
{
    return move->old_rank - move->new_rank;
}

/* "added", "removed" or "changed". */
const char *mr_factor_change_name(const mr_factor_change *factor);
/* Whether item `index` is among the `top` that rise most or fall most. SIZE_MAX admits all. */
bool mr_is_top_move(const mr_move_list *list, size_t index, size_t top);

int mr_json_moves(mr_output *out, const mr_moves *moves, mr_time now, size_t top, mr_error *err);
void mr_csv_moves(mr_output *out, const mr_moves *moves, size_t top);

/* For each factor, what it adds to a row's priority in the new engine less what it did in the old.
 */
int mr_point_changes(const mr_moves *moves, const mr_move *row, double *changes, mr_error *err);

#endif
