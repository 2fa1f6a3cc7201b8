/* Finds and starts the best ready jobs that fit an offer. */
#include "engine/jobs/array_tasks.h"
#include "engine/jobs/states.h"
#include "engine/order/bypass_counts.h"
#include "engine/order/offer.h"
#include "engine/order/take_index.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <math.h>

static const mr_dimension by_partition = {.kind = MR_DIMENSION_PARTITION};
static const mr_dimension by_account = {.kind = MR_DIMENSION_ACCOUNT};

static bool is_listed(const char *list, const char *name)
{
    return !list || mr_position_in_list(list, name) != SIZE_MAX;
}

static bool is_in_queues(const char *queues, const char *queue)
{
    MR_FOR_EACH_ITEM (name, queues) {
        if (mr_queue_is_within(queue, name.start, name.length))
            return true;
    }
    return !queues;
}

static bool fits(const mr_engine *engine, const mr_parsed_offer *offer, uint32_t row)
{
    for (size_t i = 0; i < offer->count; i++) {
        if (mr_row_amount(engine, &offer->amounts[i].dimension, row) > offer->amounts[i].left)
            return false;
    }
    const mr_jobs *jobs = &engine->jobs;
    uint32_t slot = mr_rows_job(&engine->rows, row);
    return is_listed(offer->partitions, mr_jobs_text(jobs, MR_TEXT_PARTITION, row)) &&
           is_listed(offer->accounts, mr_jobs_text(jobs, MR_TEXT_ACCOUNT, slot)) &&
           is_in_queues(offer->queues, mr_jobs_text(jobs, MR_TEXT_QUEUE, slot));
}

/* Adds what the offer limits. Returns false if there are too many dimensions. */
static bool add_dimensions(mr_dimensions *dimensions, const mr_parsed_offer *offer)
{
    bool ok = (!offer->partitions && !dimensions->by_queue) ||
              mr_dimensions_add(dimensions, &by_partition);
    ok &= !offer->accounts || mr_dimensions_add(dimensions, &by_account);
    for (size_t i = 0; i < offer->count; i++)
        ok &= mr_dimensions_add(dimensions, &offer->amounts[i].dimension);
    dimensions->by_queue |= offer->queues != NULL;
    return ok;
}

/* Fills in all but the numbers of the names. Returns false if the index lacks a dimension. */
static bool make_query(const mr_take_index *index, const mr_parsed_offer *offer,
                       mr_index_query *query)
{
    const mr_dimensions *dimensions = &index->dimensions;
    bool is_complete = !offer->queues || dimensions->by_queue;
    query->queues = offer->queues;
    query->name_count = 0;
    if (offer->partitions)
        query->names[query->name_count++].dimension = mr_dimensions_find(dimensions, &by_partition);
    if (offer->accounts)
        query->names[query->name_count++].dimension = mr_dimensions_find(dimensions, &by_account);
    for (size_t i = 0; i < query->name_count; i++)
        is_complete &= query->names[i].dimension != MR_NONE;
    query->amount_count = offer->count;
    for (size_t i = 0; i < offer->count; i++) {
        uint32_t dimension = mr_dimensions_find(dimensions, &offer->amounts[i].dimension);
        query->amounts[i] = (mr_amount_filter){dimension, offer->amounts[i].left};
        is_complete &= dimension != MR_NONE;
    }
    return is_complete;
}

/* The index has only the dimensions that takes have limited, since each one splits its groups. If
 * they grow too many, it starts again from this offer's. */
static int extend_index(mr_engine *engine, const mr_parsed_offer *offer, mr_error *err)
{
    mr_dimensions dimensions = {0};
    if (engine->take_index)
        dimensions = engine->take_index->dimensions;
    if (!add_dimensions(&dimensions, offer)) {
        dimensions.count = 0;
        add_dimensions(&dimensions, offer);
    }
    mr_take_index *index = mr_take_index_new(engine, &dimensions, err);
    if (!index)
        return -1;
    mr_take_index_install(engine, index);
    return 0;
}

/* Writes the numbers of the listed names that `known` has. Returns the end of those numbers. */
static uint32_t *look_up_names(mr_name_filter *filter, const char *list, const mr_symbols *known,
                               uint32_t *numbers)
{
    filter->numbers = numbers;
    if (is_listed(list, ""))
        *numbers++ = 0;
    MR_FOR_EACH_ITEM (name, list) {
        *numbers = mr_symbols_find_bytes(known, name.start, name.length);
        numbers += *numbers != MR_NONE;
    }
    filter->count = (size_t)(numbers - filter->numbers);
    return numbers;
}

static int search(mr_engine *engine, const mr_parsed_offer *offer, uint32_t *row, mr_error *err)
{
    mr_index_query query;
    if (!engine->take_index || !make_query(engine->take_index, offer, &query)) {
        if (extend_index(engine, offer, err) < 0)
            return -1;
        make_query(engine->take_index, offer, &query);
    }
    mr_take_index *index = engine->take_index;
    size_t most_names =
        strlen(mr_or_empty(offer->partitions)) + strlen(mr_or_empty(offer->accounts));
    if (MR_RESERVE(index->numbers, index->number_capacity, most_names, err) < 0)
        return -1;
    uint32_t *numbers = index->numbers;
    mr_name_filter *filter = query.names;
    if (offer->partitions)
        numbers = look_up_names(filter++, offer->partitions,
                                &engine->jobs.texts[MR_TEXT_PARTITION].table, numbers);
    if (offer->accounts)
        look_up_names(filter, offer->accounts, &index->accounts, numbers);
    mr_take_index_refresh(engine);
    *row = mr_take_index_search(index, &query);
    return 0;
}

/* Sets `row`, to MR_NONE if nothing fits. An engine whose best job always fits needs no index. */
static int find(mr_engine *engine, const mr_parsed_offer *offer, uint32_t *row, mr_error *err)
{
    mr_engine_catch_up_order(engine);
    if (!engine->has_queue_tree) {
        const char *names = offer->partitions;
        *row = mr_engine_best_row(engine, names && !strpbrk(names, ", ") ? names : NULL);
        if (*row == MR_NONE || fits(engine, offer, *row))
            return 0;
    }
    return search(engine, offer, row, err);
}

/* What is left is rounded to billionths, so that three jobs of 0.1 fit into 0.3. */
static void consume(const mr_engine *engine, mr_parsed_offer *offer, uint32_t row)
{
    for (mr_offered_amount *amount = offer->amounts; amount < offer->amounts + offer->count;
         amount++) {
        if (amount->dimension.kind < MR_DIMENSION_CPUS)
            continue;
        amount->left -= mr_row_amount(engine, &amount->dimension, row);
        if (amount->dimension.kind == MR_DIMENSION_RESOURCE && amount->left < 1e6)
            amount->left = round(amount->left * 1e9) / 1e9;
    }
}

/* Under a tree, a name that is no path would silently match no job. */
static int parse_offer(const mr_engine *engine, const mr_offer *offer, mr_parsed_offer *parsed,
                       mr_error *err)
{
    if (mr_offer_parse(offer, parsed, err) < 0)
        return -1;
    MR_FOR_EACH_ITEM (item, engine->has_queue_tree ? parsed->queues : NULL) {
        char name[MR_QUEUE_NAME_MAX + 2] = "";
        if (mr_check_queue_name(memcpy(name, item.start, MR_MIN(item.length, sizeof name - 1)),
                                err) < 0)
            return -1;
    }
    return 0;
}

int mr_best_fitting(mr_engine *engine, const mr_offer *offer, const mr_row **row, mr_error *err)
{
    mr_parsed_offer parsed;
    uint32_t found;
    *row = NULL;
    if (parse_offer(engine, offer, &parsed, err) < 0 || find(engine, &parsed, &found, err) < 0)
        return -1;
    if (found != MR_NONE)
        *row = mr_engine_return_row(engine, found);
    return found != MR_NONE;
}

/* Starts the best job that fits, or its next task. Returns 1, 0 if none fits, or -1. */
static int take_one(mr_engine *engine, mr_parsed_offer *offer, mr_taken *taken, mr_error *err)
{
    uint32_t row;
    if (find(engine, offer, &row, err) < 0)
        return -1;
    if (row == MR_NONE)
        return 0;
    consume(engine, offer, row);
    uint32_t slot = mr_rows_job(&engine->rows, row);
    taken->row = taken->chosen = row;
    taken->array = MR_NONE;
    taken->old_start = engine->jobs.numbers[MR_NUMBER_START][slot];
    if (!offer->one_task || engine->jobs.numbers[MR_NUMBER_TASKS][slot] <= 1) {
        mr_engine_start_row(engine, row);
        return 1;
    }
    taken->array = slot;
    taken->row = mr_start_task(engine, row, err);
    return taken->row == MR_NONE ? -1 : 1;
}

/* The rows are described only after the last start, since a new task may move the ids. */
int mr_take_fitting(mr_engine *engine, const mr_offer *offer, mr_time now, const mr_row **rows,
                    size_t capacity, mr_error *err)
{
    mr_parsed_offer parsed;
    if (parse_offer(engine, offer, &parsed, err) < 0)
        return -1;
    mr_returned *returned = &engine->returned;
    mr_engine_set_time(engine, now);
    size_t count = 0;
    int result = 0;
    while (count < MR_MIN(capacity, MR_SLOTS_MAX) &&
           (result = MR_RESERVE(returned->taken, returned->taken_capacity, count + 1, err)) == 0 &&
           (result = take_one(engine, &parsed, &returned->taken[count], err)) > 0)
        count++;
    for (size_t i = 0; i < count; i++) {
        returned->taken[i].described = *mr_engine_return_row(engine, returned->taken[i].row);
        rows[i] = &returned->taken[i].described;
    }
    return count ? (int)count : result;
}

const char *mr_array_of_taken(const mr_engine *engine, size_t index)
{
    uint32_t array = engine->returned.taken[index].array;
    return array == MR_NONE ? NULL : mr_ids_text(&engine->jobs.ids, array);
}

void mr_undo_take(mr_engine *engine, size_t count)
{
    while (count--) {
        const mr_taken *taken = &engine->returned.taken[count];
        uint32_t slot = mr_rows_job(&engine->rows, taken->row);
        if (taken->array != MR_NONE) {
            mr_return_task(engine, slot, taken->array);
        } else {
            mr_jobs_set_number(&engine->jobs, MR_NUMBER_START, slot, taken->old_start);
            mr_transition(engine, slot, MR_READY);
        }
        if (engine->bypass_counts)
            mr_bypass_counts_undo_start(engine, taken->chosen, taken->described.priority);
    }
}
