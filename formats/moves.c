#include "formats/moves.h"

#include <math.h>
#include <stdlib.h>

/* ---- Factors -------------------------------------------------------------------------------- */

/* One row under both rules. */
typedef struct {
    const mr_explanation *old;
    const mr_explanation *new;
    mr_terms old_terms;
    mr_terms new_terms;
} both_views;

static int view_row(const mr_moves *moves, const char *id, const char *partition, both_views *views,
                    mr_error *err)
{
    if (!(views->old = mr_explain(moves->old, id, partition, err)) ||
        !(views->new = mr_explain(moves->new, id, partition, err)))
        return -1;
    mr_list_terms(views->old, &views->old_terms);
    mr_list_terms(views->new, &views->new_terms);
    return 0;
}

static double counted_points(const mr_explanation *why, const mr_terms *terms, size_t index)
{
    bool counts = index != SIZE_MAX && !terms->items[index].shadow && !why->job->fixed_priority;
    return counts ? terms->items[index].points : 0;
}

static double change_in(const both_views *views, const mr_factor_change *factor)
{
    return counted_points(views->new, &views->new_terms, factor->new_term) -
           counted_points(views->old, &views->old_terms, factor->old_term);
}

static mr_factor_change *factor_for(mr_moves *moves, const mr_term *term)
{
    mr_factor_change *factor = moves->factors, *end = factor + moves->factor_count;
    while (factor < end && (factor->kind != term->kind || strcmp(factor->name, term->name) != 0))
        factor++;
    if (factor == end)
        moves->factors[moves->factor_count++] = (mr_factor_change){
            .name = term->name, .kind = term->kind, .old_term = SIZE_MAX, .new_term = SIZE_MAX};
    return factor;
}

static void pair_factors(mr_moves *moves, const both_views *views)
{
    for (size_t i = 0; i < views->old_terms.count; i++)
        factor_for(moves, &views->old_terms.items[i])->old_term = i;
    for (size_t i = 0; i < views->new_terms.count; i++)
        factor_for(moves, &views->new_terms.items[i])->new_term = i;
}

static void tally_factors(mr_moves *moves, const both_views *views)
{
    if (!moves->factor_count)
        pair_factors(moves, views);
    for (size_t i = 0; i < moves->factor_count; i++) {
        mr_factor_change *factor = &moves->factors[i];
        double change = change_in(views, factor);
        factor->gave_points |= counted_points(views->old, &views->old_terms, factor->old_term) != 0;
        factor->gives_points |=
            counted_points(views->new, &views->new_terms, factor->new_term) != 0;
        factor->rows += change != 0;
        factor->mean_change += change;
    }
}

static void keep_changed_factors(mr_moves *moves, size_t rows)
{
    size_t kept = 0;
    for (size_t i = 0; i < moves->factor_count; i++) {
        moves->factors[i].mean_change /= (double)rows;
        if (moves->factors[i].rows)
            moves->factors[kept++] = moves->factors[i];
    }
    moves->factor_count = kept;
}

const char *mr_factor_change_name(const mr_factor_change *factor)
{
    return !factor->gave_points ? "added" : factor->gives_points ? "changed" : "removed";
}

int mr_point_changes(const mr_moves *moves, const mr_move *row, double *changes, mr_error *err)
{
    both_views views;
    if (view_row(moves, row->name, row->partition, &views, err) < 0)
        return -1;
    for (size_t i = 0; i < moves->factor_count; i++)
        changes[i] = change_in(&views, &moves->factors[i]);
    return 0;
}

/* ---- Causes --------------------------------------------------------------------------------- */

/* A cause is a factor's index or, after those, one of these. */
enum { TIER, OTHERS_MOVED, OTHER_CAUSES };

static const char *cause_name(const mr_moves *moves, size_t cause)
{
    if (cause < moves->factor_count)
        return moves->factors[cause].name;
    return cause - moves->factor_count == TIER ? "tier" : "others moved";
}

/* Points that everyone gains move nobody. So of the factors that push the row the way it went, the
 * cause is the one that pushes it furthest beyond the mean. */
static size_t find_cause(const mr_moves *moves, const both_views *views, double way)
{
    if (way * ((double)views->new->tier - views->old->tier) > 0)
        return moves->factor_count + TIER;
    size_t cause = moves->factor_count + OTHERS_MOVED;
    double furthest = -INFINITY;
    for (size_t i = 0; i < moves->factor_count; i++) {
        double change = change_in(views, &moves->factors[i]);
        double beyond = way * (change - moves->factors[i].mean_change);
        if (way * change > 0 && beyond > furthest) {
            furthest = beyond;
            cause = i;
        }
    }
    return cause;
}

/* ---- Rows, users and accounts --------------------------------------------------------------- */

typedef struct {
    mr_symbols names; /* A name's symbol is the index of its move. */
    double *pushes;   /* By move, then cause: the places gained. */
    size_t capacity;
} grouping;

typedef struct {
    mr_moves *moves;
    mr_symbols old_ranks; /* The symbol of a row's key is its rank. */
    mr_output key;
    grouping groups[MR_MOVE_KINDS];
} finder;

static int make_key(finder *find, const mr_row *row, mr_error *err)
{
    find->key.length = 0;
    mr_put_bytes(&find->key, row->id, strlen(row->id) + 1);
    mr_put(&find->key, row->partition);
    return mr_output_flush(&find->key, err);
}

static int read_old_order(finder *find, mr_error *err)
{
    mr_moves *moves = find->moves;
    both_views views;
    mr_walk(moves->old, NULL);
    for (const mr_row *row; (row = mr_next_row(moves->old)) && row->rank;) {
        if (make_key(find, row, err) < 0 ||
            view_row(moves, row->id, row->partition, &views, err) < 0)
            return -1;
        if (mr_symbols_add_bytes(&find->old_ranks, find->key.bytes, find->key.length) == MR_NONE)
            return mr_fail_memory(err);
        tally_factors(moves, &views);
    }
    keep_changed_factors(moves, find->old_ranks.count);
    return 0;
}

static int add_to_group(finder *find, mr_move_kind kind, const char *name, const mr_move *row,
                        size_t cause, mr_error *err)
{
    grouping *groups = &find->groups[kind];
    mr_move_list *list = &find->moves->lists[kind];
    size_t causes = find->moves->factor_count + OTHER_CAUSES;
    size_t index = mr_symbols_add(&groups->names, name);
    if (index == MR_NONE)
        return mr_fail_memory(err);
    list->count = mr_symbols_end(&groups->names);
    if (MR_RESERVE(list->items, list->capacity, list->count, err) < 0 ||
        MR_RESERVE(groups->pushes, groups->capacity, list->count * causes, err) < 0)
        return -1;
    mr_move *sum = &list->items[index];
    sum->name = name;
    sum->rows++;
    sum->rose += row->rose;
    sum->fell += row->fell;
    sum->old_rank += row->old_rank;
    sum->new_rank += row->new_rank;
    sum->old_priority += row->old_priority;
    sum->new_priority += row->new_priority;
    groups->pushes[index * causes + cause] += mr_places_gained(row);
    return 0;
}

static int add_row(finder *find, const mr_row *row, const both_views *views, mr_error *err)
{
    mr_moves *moves = find->moves;
    mr_move_list *list = &moves->lists[MR_JOB_MOVES];
    if (make_key(find, row, err) < 0 ||
        MR_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    uint32_t old_rank = mr_symbols_find_bytes(&find->old_ranks, find->key.bytes, find->key.length);
    mr_move *move = &list->items[list->count++];
    *move = (mr_move){.name = row->id,
                      .partition = row->partition,
                      .user = views->new->job->user,
                      .account = views->new->job->account,
                      .rows = 1,
                      .rose = (old_rank > row->rank),
                      .fell = (old_rank < row->rank),
                      .old_rank = old_rank,
                      .new_rank = (double)row->rank,
                      .old_priority = views->old->priority,
                      .new_priority = row->priority};
    const char **texts[] = {&move->name, &move->partition, &move->user, &move->account};
    for (size_t i = 0; i < MR_COUNT(texts); i++) {
        if (mr_symbols_keep(&moves->texts, texts[i], err) == MR_NONE)
            return -1;
    }
    size_t cause = find_cause(moves, views, move->rose ? 1 : -1);
    move->cause = old_rank == row->rank ? NULL : cause_name(moves, cause);
    if (add_to_group(find, MR_USER_MOVES, move->user, move, cause, err) < 0)
        return -1;
    return add_to_group(find, MR_ACCOUNT_MOVES, move->account, move, cause, err);
}

static int read_new_order(finder *find, const mr_filter *filter, mr_error *err)
{
    mr_moves *moves = find->moves;
    both_views views;
    mr_walk(moves->new, NULL);
    for (const mr_row *row; (row = mr_next_row(moves->new)) && row->rank;) {
        if (view_row(moves, row->id, row->partition, &views, err) < 0)
            return -1;
        if (mr_filter_admits(filter->partitions, row->partition) &&
            mr_filter_admits(filter->users, views.new->job->user) &&
            mr_filter_admits(filter->accounts, views.new->job->account) &&
            add_row(find, row, &views, err) < 0)
            return -1;
    }
    return 0;
}

/* Turns sums into means, and names the cause that took each group furthest the way it went. */
static void finish_groups(const mr_moves *moves, const grouping *groups, mr_move_list *list)
{
    size_t causes = moves->factor_count + OTHER_CAUSES, kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        mr_move group = list->items[i];
        if (!group.rows)
            continue;
        const double *pushes = &groups->pushes[i * causes];
        double way = mr_places_gained(&group), rows = (double)group.rows;
        size_t cause = 0;
        for (size_t other = 1; other < causes; other++)
            cause = way * pushes[other] > way * pushes[cause] ? other : cause;
        group.cause = way == 0 ? NULL : cause_name(moves, cause);
        group.old_rank /= rows;
        group.new_rank /= rows;
        group.old_priority /= rows;
        group.new_priority /= rows;
        list->items[kept++] = group;
    }
    list->count = kept;
}

static int compare_moves(const void *left, const void *right)
{
    const mr_move *a = left, *b = right;
    if (mr_places_gained(a) != mr_places_gained(b))
        return mr_places_gained(a) > mr_places_gained(b) ? -1 : 1;
    if (a->new_rank != b->new_rank)
        return a->new_rank < b->new_rank ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void sort_moves(mr_move_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_moves);
    for (size_t i = 0; i < list->count; i++) {
        list->rose += mr_places_gained(&list->items[i]) > 0;
        list->fell += mr_places_gained(&list->items[i]) < 0;
    }
}

int mr_find_moves(mr_moves *moves, const mr_filter *filter, mr_error *err)
{
    finder find = {.moves = moves};
    int result = read_old_order(&find, err) < 0 ? -1 : read_new_order(&find, filter, err);
    for (mr_move_kind kind = 0; kind < MR_MOVE_KINDS; kind++) {
        if (result == 0 && kind != MR_JOB_MOVES)
            finish_groups(moves, &find.groups[kind], &moves->lists[kind]);
        if (result == 0)
            sort_moves(&moves->lists[kind]);
        mr_symbols_clear(&find.groups[kind].names);
        free(find.groups[kind].pushes);
    }
    mr_symbols_clear(&find.old_ranks);
    mr_output_clear(&find.key);
    return result;
}

void mr_moves_clear(mr_moves *moves)
{
    for (mr_move_kind kind = 0; kind < MR_MOVE_KINDS; kind++)
        free(moves->lists[kind].items);
    mr_symbols_clear(&moves->texts);
}

bool mr_is_top_move(const mr_move_list *list, size_t index, size_t top)
{
    return top == SIZE_MAX || index < MR_MIN(top, list->rose) ||
           list->count - index <= MR_MIN(top, list->fell);
}
