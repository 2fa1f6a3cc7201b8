/* Creates, grows and frees an engine. */
#include "engine/host.h"
#include "engine/internal.h"
#include "engine/order/bypass_counts.h"
#include "engine/order/take_index.h"
#include "engine/site_factors/cluster_state.h"
#include "util/array.h"
#include "util/column.h"

#include <stdlib.h>

/* The job columns grow last, because their capacity is taken to be that of every column. */
static int grow(mr_engine *engine, uint32_t capacity, mr_error *err)
{
    for (size_t i = 0; i < engine->factors->count; i++) {
        if (mr_factor_grow(engine->factors->items[i], capacity, err) < 0)
            return -1;
    }
    if (engine->bypass_counts && mr_bypass_counts_grow(engine, capacity, err) < 0)
        return -1;
    if (mr_rows_grow(&engine->rows, capacity, err) < 0 ||
        mr_submit_order_grow(&engine->fifo, capacity, err) < 0 ||
        mr_order_grow(&engine->order, capacity, err) < 0 ||
        MR_GROW_ZEROED(engine->flags, capacity, err) < 0 ||
        MR_GROW(engine->notes, capacity, err) < 0 || MR_GROW(engine->unscored, capacity, err) < 0 ||
        MR_GROW(engine->unordered, capacity, err) < 0)
        return -1;
    return mr_jobs_grow(&engine->jobs, capacity, err);
}

int mr_reject_too_many_jobs(mr_error *err)
{
    return mr_fail(err, MR_ELIMIT,
                   "there are more jobs than the limit of %d, counting each once for each of its "
                   "partitions",
                   MR_SLOTS_MAX);
}

int mr_engine_reserve(mr_engine *engine, uint32_t count, mr_error *err)
{
    /* Even in a full queue a job can have a checkpoint and be changed, which takes two copies. */
    enum { CAPACITY_MAX = MR_SLOTS_MAX + 3 * MR_JOB_PARTITIONS_MAX };
    uint32_t capacity = engine->jobs.capacity;
    if (capacity == CAPACITY_MAX || mr_jobs_used_slots(&engine->jobs) + count > CAPACITY_MAX)
        return mr_reject_too_many_jobs(err);
    /* Small steps waste little, and cost little: the system moves large blocks without copying. */
    uint32_t step = capacity < 4096 ? capacity : capacity / 8;
    return grow(engine, MR_MIN(capacity + MR_MAX(step, count), CAPACITY_MAX), err);
}

int mr_engine_reserve_subqueues(mr_engine *engine, mr_error *err)
{
    const mr_text_column *texts = engine->jobs.texts;
    size_t partitions = mr_symbols_end(&texts[MR_TEXT_PARTITION].table);
    size_t applications = mr_symbols_end(&texts[MR_TEXT_APPLICATION].table);
    mr_order *order = &engine->order;
    mr_walker *walker = &engine->walker;
    if (MR_RESERVE(walker->partition_ranks, walker->partition_capacity, partitions, err) < 0 ||
        mr_order_add_subqueues(order, MR_BY_NOTHING, 1, err) < 0 ||
        mr_order_add_subqueues(order, MR_BY_TIER, mr_rules_partition_count(engine->rules), err) <
            0 ||
        mr_order_add_subqueues(order, MR_BY_PARTITION, partitions, err) < 0)
        return -1;
    return mr_order_add_subqueues(order, MR_BY_APPLICATION, applications, err);
}

void mr_engine_use_rules(mr_engine *engine, mr_rules *rules)
{
    engine->rules = rules;
    engine->settings = mr_rules_settings(rules);
    engine->shares = mr_rules_shares(rules);
    engine->factors = mr_rules_factors(rules);
    engine->charges = mr_shares_configured(engine->shares);
    mr_partitions_bind(&engine->partitions, rules);
}

static int set_up(mr_engine *engine, mr_error *err)
{
    engine->fifo.jobs = engine->order.jobs = engine->partitions.jobs = &engine->jobs;
    engine->order.rows = &engine->rows;
    engine->order.partitions = &engine->partitions;
    engine->order.fifo = &engine->fifo;
    engine->order.indexes[MR_BY_NOTHING].in_use = true;
    if (mr_rules_check_needs(engine->rules, mr_rules_cluster_state(engine->rules), err) < 0 ||
        mr_rules_finalize(engine->rules, err) < 0 || mr_jobs_init(&engine->jobs, err) < 0)
        return -1;
    mr_engine_use_rules(engine, engine->rules);
    mr_take_index *index;
    if (grow(engine, engine->jobs.capacity, err) < 0 ||
        mr_engine_reserve_subqueues(engine, err) < 0 || mr_bypass_counts_open(engine, err) < 0 ||
        mr_take_index_for_rules(engine, &index, err) < 0)
        return -1;
    mr_take_index_install(engine, index);
    return 0;
}

mr_engine *mr_engine_new(mr_rules *rules, mr_error *err)
{
    if (!rules && !(rules = mr_rules_new(err)))
        return NULL;
    mr_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        mr_rules_free(rules);
        mr_fail_memory(err);
        return NULL;
    }
    engine->rules = rules;
    if (set_up(engine, err) == 0)
        return engine;
    mr_engine_free(engine);
    return NULL;
}

void mr_engine_free(mr_engine *engine)
{
    if (!engine)
        return;
    mr_rules_free(engine->rules);
    mr_change_log_clear(&engine->changes);
    mr_rows_clear(&engine->rows);
    mr_submit_order_clear(&engine->fifo);
    mr_order_clear(&engine->order);
    mr_partitions_clear(&engine->partitions);
    mr_jobs_clear(&engine->jobs);
    mr_symbols_clear(&engine->warnings.given);
    for (size_t i = 0; i < MR_COUNT(engine->replaced_names); i++)
        mr_symbols_clear(&engine->replaced_names[i]);
    mr_column_free(engine->reported.priority);
    mr_column_free(engine->reported.rank);
    mr_column_free(engine->flags);
    mr_column_free(engine->notes);
    mr_column_free(engine->unscored);
    mr_column_free(engine->unordered);
    free(engine->walker.partition_ranks);
    mr_column_free(engine->walker.tree_rows);
    free(engine->returned.taken);
    mr_take_index_free(engine->take_index);
    mr_bypass_counts_free(engine->bypass_counts);
    free(engine);
}

const mr_rules *mr_engine_rules(const mr_engine *engine)
{
    return engine->rules;
}

const mr_jobs *mr_engine_jobs(const mr_engine *engine)
{
    return &engine->jobs;
}

const mr_counters *mr_get_counters(const mr_engine *engine)
{
    return &engine->counters;
}

void mr_set_cpu_clock(mr_engine *engine, double (*seconds)(void))
{
    engine->cpu_clock = seconds;
}

void mr_set_log(mr_engine *engine, mr_log log, void *data)
{
    engine->warnings.log = log;
    engine->warnings.data = data;
}
