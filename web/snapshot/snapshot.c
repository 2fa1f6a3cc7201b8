#include "web/snapshot/snapshot.h"

#include "util/array.h"
#include "util/column.h"
#include "util/os/clock.h"

#include <stdlib.h>

const mr_text mr_indexed_columns[MR_INDEX_COUNT] = {MR_TEXT_USER, MR_TEXT_ACCOUNT,
                                                    MR_TEXT_PARTITION};

/* A NULL text stays NULL. */
static int keep_texts(mr_symbols *texts, const char **const *members, size_t count, mr_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (*members[i] && mr_symbols_keep(texts, members[i], err) == MR_NONE)
            return -1;
    }
    return 0;
}

#define KEEP_TEXTS(texts, err, ...)                                                                \
    keep_texts(texts, (const char **const[]){__VA_ARGS__},                                         \
               MR_COUNT(((const char **const[]){__VA_ARGS__})), err)

int mr_keep_web_options(mr_web_options *options, mr_symbols *texts, mr_error *err)
{
    return KEEP_TEXTS(texts, err, &options->listen, &options->prefix, &options->hosts,
                      &options->user_header, &options->trusted_proxies);
}

static int keep_notices(mr_web_snapshot *board, const mr_web_info *notices, mr_error *err)
{
    mr_web_status *status = &board->notices.status;
    board->notices = *notices;
    if (mr_keep_web_options(&board->notices.options, &board->texts, err) < 0)
        return -1;
    return KEEP_TEXTS(&board->texts, err, &status->reload_error, &status->source,
                      &status->source_error, &status->warning);
}

/* Its parameters go to `params`. */
static int keep_policy(mr_symbols *texts, mr_policy_info *policy, mr_policy_param *params,
                       mr_error *err)
{
    for (size_t i = 0; i < policy->param_count; i++) {
        mr_policy_param *param = &params[i];
        *param = policy->params[i];
        if (KEEP_TEXTS(texts, err, &param->name, &param->type, &param->help, &param->default_text,
                       &param->value_text) < 0)
            return -1;
    }
    policy->params = params;
    return KEEP_TEXTS(texts, err, &policy->label, &policy->description, &policy->source,
                      &policy->reason);
}

static int keep_factors(mr_web_snapshot *board, mr_engine *engine, mr_error *err)
{
    size_t count = board->still.factors.count, params = 0;
    for (size_t i = 0; i < count; i++) {
        const mr_scorer *scorer = mr_rules_scorer(mr_engine_rules(engine), i);
        board->policies[i] =
            scorer->ops->describe ? *scorer->ops->describe(scorer->self) : (mr_policy_info){0};
        params += board->policies[i].param_count;
    }
    if (MR_RESERVE(board->params, board->param_capacity, params + 1, err) < 0)
        return -1;
    for (size_t i = 0, used = 0; i < count; used += board->policies[i++].param_count) {
        mr_factor_status *factor = &board->factors[i];
        *factor = *mr_get_factor_status(engine, i);
        if (KEEP_TEXTS(&board->texts, err, &factor->name, &factor->error) < 0 ||
            keep_policy(&board->texts, &board->policies[i], board->params + used, err) < 0)
            return -1;
    }
    const mr_web_status *status = &board->notices.status;
    board->pass = (mr_pass_report){board->still.now, status->wall_seconds, status->cpu_seconds,
                                   board->factors, count};
    return 0;
}

static size_t count_reserved(const mr_queue_snapshot *still, const mr_positions *rows)
{
    if (mr_symbols_end(&still->jobs.texts[MR_TEXT_RESERVATION].table) == 1)
        return 0; /* No job has one, so a long queue need not be visited. */
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        count += mr_row_symbol(still, MR_TEXT_RESERVATION, still->row_at[rows->items[i]]) != 0;
    return count;
}

static int build_indexes(mr_web_snapshot *board, mr_error *err)
{
    const mr_queue_snapshot *still = &board->still;
    if (MR_GROW(board->partition_rank, still->count, err) < 0)
        return -1;
    for (mr_indexed i = 0; i < MR_INDEX_COUNT; i++) {
        if (mr_index_build(&board->indexes[i], still, mr_indexed_columns[i], board->partition_rank,
                           err) < 0)
            return -1;
    }
    size_t partitions = mr_symbols_end(&still->jobs.texts[MR_TEXT_PARTITION].table);
    if (MR_RESIZE(board->reserved_rows, partitions, err) < 0)
        return -1;
    for (uint32_t partition = 0; partition < partitions; partition++) {
        mr_positions ready = mr_web_snapshot_partition(board, partition);
        for (uint32_t i = 0; i < ready.count; i++)
            board->partition_rank[ready.items[i]] = i + 1;
        board->reserved_rows[partition] = count_reserved(still, &ready);
    }
    return 0;
}

static size_t count_future_jobs(const mr_queue_snapshot *still)
{
    const double *submit = still->jobs.numbers[MR_NUMBER_SUBMIT];
    size_t count = 0;
    for (uint32_t slot = 0; slot < still->jobs.end; slot++)
        count += mr_is_pending(mr_jobs_state(&still->jobs, slot)) &&
                 submit[slot] > (double)still->scored_at[slot];
    return count;
}

int mr_web_snapshot_fill(mr_web_snapshot *board, mr_engine *engine, const mr_web_info *notices,
                         mr_error *err)
{
    mr_symbols_clear(&board->texts);
    if (mr_queue_snapshot_take(&board->still, engine, err) < 0 || build_indexes(board, err) < 0 ||
        keep_notices(board, notices, err) < 0)
        return -1;
    board->max_priority = mr_max_priority(engine, MR_OVERALL, NULL);
    board->future_jobs = count_future_jobs(&board->still);
    return keep_factors(board, engine, err);
}

void mr_web_snapshot_free(mr_web_snapshot *board)
{
    if (!board)
        return;
    mr_queue_snapshot_clear(&board->still);
    for (mr_indexed i = 0; i < MR_INDEX_COUNT; i++)
        mr_index_clear(&board->indexes[i]);
    mr_column_free(board->partition_rank);
    mr_symbols_clear(&board->texts);
    free(board->reserved_rows);
    free(board->params);
    free(board);
}

mr_row mr_web_snapshot_row(const mr_web_snapshot *board, uint32_t position)
{
    const mr_queue_snapshot *still = &board->still;
    uint32_t row = still->row_at[position], slot = still->rows.job[row];
    bool ready = position < still->ready;
    return (mr_row){
        .id = mr_ids_text(&still->jobs.ids, slot),
        .partition = mr_jobs_text(&still->jobs, MR_TEXT_PARTITION, row),
        .state = mr_jobs_state(&still->jobs, slot),
        .tier = mr_key_tier(still, position),
        .priority = still->rows.priority[row],
        .rank = ready ? position + 1 : 0,
        .partition_rank = ready ? board->partition_rank[position] : 0,
    };
}

mr_positions mr_web_snapshot_partition(const mr_web_snapshot *board, uint32_t partition)
{
    mr_positions rows = mr_index_find(&board->indexes[MR_INDEX_PARTITION], partition);
    rows.count = mr_count_at_least(&board->still, &rows, mr_key_ready, 1);
    return rows;
}

bool mr_web_snapshot_is_late(const mr_web_snapshot *board)
{
    enum { GRACE_SECONDS = 10 };
    double allowed = 1.5 * (double)board->still.settings.calc_period + GRACE_SECONDS;
    return mr_monotonic_seconds() - board->notices.pass_at > allowed;
}
