#include "explain/rank_diff.h"

#include "engine/multifactor/queue_rules.h"
#include "util/array.h"

#include <math.h>
#include <stdlib.h>

/* ---- Factors -------------------------------------------------------------------------------- */

/* One row's explanation in each of the two engines. */
typedef struct {
    const mr_explanation *old;
    const mr_explanation *new;
    mr_terms old_terms;
    mr_terms new_terms;
} both_views;

static int view_row(const mr_rank_diff *diff, const char *id, const char *partition,
                    both_views *views, mr_error *err)
{
    if (!(views->old = mr_explain(diff->old, id, partition, err)) ||
        !(views->new = mr_explain(diff->new, id, partition, err)))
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

static mr_factor_change *factor_for(mr_rank_diff *diff, const mr_term *term)
{
    mr_factor_change *factor = diff->factors, *end = factor + diff->factor_count;
    while (factor < end && (factor->kind != term->kind || strcmp(factor->name, term->name) != 0))
        factor++;
    if (factor == end)
        diff->factors[diff->factor_count++] = (mr_factor_change){
            .name = term->name, .kind = term->kind, .old_term = SIZE_MAX, .new_term = SIZE_MAX};
    return factor;
}

static void pair_factors(mr_rank_diff *diff, const both_views *views)
{
    for (size_t i = 0; i < views->old_terms.count; i++)
        factor_for(diff, &views->old_terms.items[i])->old_term = i;
    for (size_t i = 0; i < views->new_terms.count; i++)
        factor_for(diff, &views->new_terms.items[i])->new_term = i;
}

static void tally_factors(mr_rank_diff *diff, const both_views *views)
{
    if (!diff->factor_count)
        pair_factors(diff, views);
    for (size_t i = 0; i < diff->factor_count; i++) {
        mr_factor_change *factor = &diff->factors[i];
        double change = change_in(views, factor);
        factor->gave_points |= counted_points(views->old, &views->old_terms, factor->old_term) != 0;
        factor->gives_points |=
            counted_points(views->new, &views->new_terms, factor->new_term) != 0;
        factor->rows += change != 0;
        factor->mean_change += change;
    }
}

static void keep_changed_factors(mr_rank_diff *diff, size_t rows)
{
    size_t kept = 0;
    for (size_t i = 0; i < diff->factor_count; i++) {
        diff->factors[i].mean_change /= (double)rows;
        if (diff->factors[i].rows)
            diff->factors[kept++] = diff->factors[i];
    }
    diff->factor_count = kept;
}

const char *mr_factor_change_name(const mr_factor_change *factor)
{
    return !factor->gave_points ? "added" : factor->gives_points ? "changed" : "removed";
}

int mr_point_changes(const mr_rank_diff *diff, const mr_rank_change *row, double *changes,
                     mr_error *err)
{
    both_views views;
    if (view_row(diff, row->name, row->partition, &views, err) < 0)
        return -1;
    for (size_t i = 0; i < diff->factor_count; i++)
        changes[i] = change_in(&views, &diff->factors[i]);
    return 0;
}

/* ---- Causes --------------------------------------------------------------------------------- */

/* A cause is a factor's index or, after those, one of these. */
enum { TIER, QUEUE_TREE, OTHERS_MOVED, OTHER_CAUSES };

static const char *cause_name(const mr_rank_diff *diff, size_t cause)
{
    static const char *const others[] = {"tier", "queue tree", "others moved"};
    return cause < diff->factor_count ? diff->factors[cause].name
                                      : others[cause - diff->factor_count];
}

static double shown_by_queue(const mr_engine *engine, const mr_explanation *why, size_t length)
{
    const mr_queue *queue =
        &mr_rules_queue_entry(mr_engine_rules(engine), why->job->queue, length)->given;
    return (double)mr_queue_shows(queue->offset, queue->fence, why->priority);
}

/* Returns the most that a changed offset or fence on the row's path pushes it the way it went. Root
 * is left out, since it has no sibling to pass. */
static double push_of_queues(const mr_rank_diff *diff, const mr_explanation *why, double way)
{
    const char *name = why->job->queue;
    double most = 0;
    for (size_t length = strlen(name), parent; (parent = mr_parent_queue_length(name, length));
         length = parent) {
        double change =
            shown_by_queue(diff->new, why, length) - shown_by_queue(diff->old, why, length);
        most = fmax(most, way * change);
    }
    return most;
}

/* Points that everyone gains move nobody. So of the factors that push the row the way it went, the
 * cause is the one that pushes it furthest beyond the mean. */
static size_t find_cause(const mr_rank_diff *diff, const both_views *views, double way)
{
    if (way * ((double)views->new->tier - views->old->tier) > 0)
        return diff->factor_count + TIER;
    double push = push_of_queues(diff, views->new, way);
    size_t cause = diff->factor_count + (push > 0 ? QUEUE_TREE : OTHERS_MOVED);
    double furthest = push > 0 ? push : -INFINITY;
    for (size_t i = 0; i < diff->factor_count; i++) {
        double change = change_in(views, &diff->factors[i]);
        double beyond = way * (change - diff->factors[i].mean_change);
        if (way * change > 0 && beyond > furthest) {
            furthest = beyond;
            cause = i;
        }
    }
    return cause;
}

/* ---- Rows, users and accounts --------------------------------------------------------------- */

typedef struct {
    mr_symbols names; /* A name's symbol is the index of its entry in the list. */
    double *pushes;   /* By entry, then by cause: the places gained. */
    size_t capacity;
} grouping;

typedef struct {
    const char *partition; /* Points into the diff's strings. */
    uint32_t old_rank;
    uint32_t new_rank;
    uint32_t next; /* The same job's next row, or 0. */
} ranked_row;

/* Jobs are explained in the order in which they are stored, because in the order of a long queue
 * each of their fields would miss the cache. So their ids are the first of the diff's strings, and
 * an id's symbol is the index of the job's first row. Further rows follow all of those. */
typedef struct {
    mr_rank_diff *diff;
    const mr_filter *filter;
    ranked_row *rows;
    size_t job_end;
    size_t row_end;
    size_t capacity;
    grouping groups[MR_CHANGE_KINDS];
} finder;

static int list_jobs(finder *find, mr_error *err)
{
    mr_rank_diff *diff = find->diff;
    size_t cursor = 0;
    for (const mr_job *job; (job = mr_next_job(diff->old, &cursor));) {
        if (job->state == MR_READY && mr_symbols_add(&diff->texts, job->id) == MR_NONE)
            return mr_fail_memory(err);
    }
    find->job_end = find->row_end = mr_symbols_end(&diff->texts);
    return MR_RESERVE(find->rows, find->capacity, find->row_end, err);
}

/* Adds the row if it is new. Returns NULL on failure. */
static ranked_row *find_row(finder *find, const mr_row *row, mr_error *err)
{
    const char *partition = row->partition;
    if (mr_symbols_keep(&find->diff->texts, &partition, err) == MR_NONE ||
        MR_RESERVE(find->rows, find->capacity, find->row_end + 1, err) < 0)
        return NULL;
    ranked_row *found = &find->rows[mr_symbols_find(&find->diff->texts, row->id)];
    while (found->partition && strcmp(found->partition, partition) != 0) {
        if (!found->next)
            found->next = (uint32_t)find->row_end++;
        found = &find->rows[found->next];
    }
    found->partition = partition;
    return found;
}

static int read_ranks(finder *find, mr_engine *engine, mr_error *err)
{
    mr_walk(engine, NULL);
    for (const mr_row *row; (row = mr_next_row(engine)) && row->rank;) {
        ranked_row *found = find_row(find, row, err);
        if (!found)
            return -1;
        *(engine == find->diff->old ? &found->old_rank : &found->new_rank) = (uint32_t)row->rank;
    }
    return 0;
}

static int add_to_group(finder *find, mr_rank_change_kind kind, const char *name,
                        const mr_rank_change *row, size_t cause, mr_error *err)
{
    grouping *groups = &find->groups[kind];
    mr_rank_change_list *list = &find->diff->lists[kind];
    size_t causes = find->diff->factor_count + OTHER_CAUSES;
    size_t index = mr_symbols_add(&groups->names, name);
    if (index == MR_NONE)
        return mr_fail_memory(err);
    list->count = mr_symbols_end(&groups->names);
    if (MR_RESERVE(list->items, list->capacity, list->count, err) < 0 ||
        MR_RESERVE(groups->pushes, groups->capacity, list->count * causes, err) < 0)
        return -1;
    mr_rank_change *sum = &list->items[index];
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

static int add_row(finder *find, const char *id, const ranked_row *row, const both_views *views,
                   mr_error *err)
{
    mr_rank_diff *diff = find->diff;
    mr_rank_change_list *list = &diff->lists[MR_JOB_CHANGES];
    if (!mr_filter_admits(find->filter, views->new->job, row->partition))
        return 0;
    if (MR_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    mr_rank_change *change = &list->items[list->count++];
    *change = (mr_rank_change){.name = id,
                               .partition = row->partition,
                               .user = views->new->job->user,
                               .account = views->new->job->account,
                               .rows = 1,
                               .rose = (row->old_rank > row->new_rank),
                               .fell = (row->old_rank < row->new_rank),
                               .old_rank = row->old_rank,
                               .new_rank = row->new_rank,
                               .old_priority = views->old->priority,
                               .new_priority = views->new->priority};
    if (mr_symbols_keep(&diff->texts, &change->user, err) == MR_NONE ||
        mr_symbols_keep(&diff->texts, &change->account, err) == MR_NONE)
        return -1;
    size_t cause = find_cause(diff, views, change->rose ? 1 : -1);
    change->cause = row->old_rank == row->new_rank ? NULL : cause_name(diff, cause);
    if (add_to_group(find, MR_USER_CHANGES, change->user, change, cause, err) < 0)
        return -1;
    return add_to_group(find, MR_ACCOUNT_CHANGES, change->account, change, cause, err);
}

/* A row's cause depends on the means over all rows, so there are two rounds. */
typedef enum { TALLY_FACTORS, ADD_ROWS } round_kind;

static int explain_rows(finder *find, round_kind round, mr_error *err)
{
    both_views views;
    for (uint32_t job = 1; job < find->job_end; job++) {
        const char *id = mr_symbols_text(&find->diff->texts, job);
        for (uint32_t row = job; row; row = find->rows[row].next) {
            if (view_row(find->diff, id, find->rows[row].partition, &views, err) < 0)
                return -1;
            if (round == TALLY_FACTORS)
                tally_factors(find->diff, &views);
            else if (add_row(find, id, &find->rows[row], &views, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int compare_orders(finder *find, mr_error *err)
{
    if (list_jobs(find, err) < 0 || read_ranks(find, find->diff->old, err) < 0 ||
        read_ranks(find, find->diff->new, err) < 0 || explain_rows(find, TALLY_FACTORS, err) < 0)
        return -1;
    keep_changed_factors(find->diff, find->row_end - 1);
    return explain_rows(find, ADD_ROWS, err);
}

/* Turns sums into means, and names the cause that took each group furthest the way it went. */
static void finish_groups(const mr_rank_diff *diff, const grouping *groups,
                          mr_rank_change_list *list)
{
    size_t causes = diff->factor_count + OTHER_CAUSES, kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        mr_rank_change group = list->items[i];
        if (!group.rows)
            continue;
        const double *pushes = &groups->pushes[i * causes];
        double way = mr_places_gained(&group), rows = (double)group.rows;
        size_t cause = 0;
        for (size_t other = 1; other < causes; other++)
            cause = way * pushes[other] > way * pushes[cause] ? other : cause;
        group.cause = way == 0 ? NULL : cause_name(diff, cause);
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
    const mr_rank_change *a = left, *b = right;
    if (mr_places_gained(a) != mr_places_gained(b))
        return mr_places_gained(a) > mr_places_gained(b) ? -1 : 1;
    if (a->new_rank != b->new_rank)
        return a->new_rank < b->new_rank ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void sort_moves(mr_rank_change_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_moves);
    for (size_t i = 0; i < list->count; i++) {
        list->rose += mr_places_gained(&list->items[i]) > 0;
        list->fell += mr_places_gained(&list->items[i]) < 0;
    }
}

int mr_diff_ranks(mr_rank_diff *diff, const mr_filter *filter, mr_error *err)
{
    finder find = {.diff = diff, .filter = filter};
    int result = compare_orders(&find, err);
    for (mr_rank_change_kind kind = 0; kind < MR_CHANGE_KINDS; kind++) {
        if (result == 0 && kind != MR_JOB_CHANGES)
            finish_groups(diff, &find.groups[kind], &diff->lists[kind]);
        if (result == 0)
            sort_moves(&diff->lists[kind]);
        mr_symbols_clear(&find.groups[kind].names);
        free(find.groups[kind].pushes);
    }
    free(find.rows);
    return result;
}

void mr_rank_diff_clear(mr_rank_diff *diff)
{
    for (mr_rank_change_kind kind = 0; kind < MR_CHANGE_KINDS; kind++)
        free(diff->lists[kind].items);
    mr_symbols_clear(&diff->texts);
}

bool mr_is_top_change(const mr_rank_change_list *list, size_t index, size_t top)
{
    return top == SIZE_MAX || index < MR_MIN(top, list->rose) ||
           list->count - index <= MR_MIN(top, list->fell);
}
