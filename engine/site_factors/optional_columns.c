#include "engine/site_factors/optional_columns.h"

#include "util/column.h"

#include <math.h>

#define SECONDS_PER_HOUR 3600.0

int mr_optional_columns_grow(mr_optional_columns *columns, mr_needs needs, uint32_t capacity,
                             mr_error *err)
{
    for (unsigned i = 0; i < MR_OPTIONAL_NUMBER_COUNT; i++) {
        if (mr_has_need(needs, mr_need_of_number(MR_FIRST_OPTIONAL_NUMBER + i)) &&
            MR_GROW_ZEROED(columns->numbers[i], capacity, err) < 0)
            return -1;
    }
    return 0;
}

void mr_optional_columns_clear(mr_optional_columns *columns)
{
    for (size_t i = 0; i < MR_OPTIONAL_NUMBER_COUNT; i++)
        mr_column_free(columns->numbers[i]);
}

static void put(mr_optional_columns *columns, mr_number number, uint32_t slot, double value)
{
    columns->numbers[number - MR_FIRST_OPTIONAL_NUMBER][slot] = value;
}

/* A partition that the cluster lacks has no nodes. */
static void fill_partition(mr_optional_columns *columns, mr_needs needs, const mr_view *view,
                           uint32_t slot)
{
    const mr_cluster_state *state = view->cluster_state;
    uint32_t symbol =
        mr_symbols_find(&state->partition_names, mr_jobs_text(view->jobs, MR_TEXT_PARTITION, slot));
    mr_partition_use use = symbol < state->partition_capacity
                               ? state->partitions[symbol]
                               : (mr_partition_use){.next_maintenance = MR_NEVER};
    if (mr_has_need(needs, MR_NEED_MACHINE)) {
        put(columns, MR_NUMBER_IDLE_NODES, slot, (double)use.idle_nodes);
        put(columns, MR_NUMBER_IDLE_CPUS, slot, (double)use.idle_cpus);
        put(columns, MR_NUMBER_IDLE_GPUS, slot, (double)use.idle_gpus);
    }
    if (mr_has_need(needs, MR_NEED_MAINTENANCE))
        put(columns, MR_NUMBER_UNTIL_MAINTENANCE, slot,
            use.next_maintenance == MR_NEVER ? HUGE_VAL
                                             : (double)MR_MAX(use.next_maintenance - view->now, 0));
}

/* The account's four numbers are in the same order as the user's. */
static void fill_history(mr_optional_columns *columns, const mr_history_window *window,
                         const mr_view *view, mr_owner_kind kind, uint32_t slot)
{
    unsigned shift = kind == MR_OF_USER ? 0 : MR_NUMBER_ACCOUNT_JOBS - MR_NUMBER_USER_JOBS;
    mr_text owner = kind == MR_OF_USER ? MR_TEXT_USER : MR_TEXT_ACCOUNT;
    mr_history_totals totals = mr_finished_jobs_totals(&view->cluster_state->history, window, kind,
                                                       mr_jobs_text(view->jobs, owner, slot));
    put(columns, MR_NUMBER_USER_JOBS + shift, slot, totals.jobs);
    put(columns, MR_NUMBER_USER_LIMIT_USED + shift, slot,
        totals.limit_seconds > 0 ? totals.used_seconds / totals.limit_seconds : 0);
    put(columns, MR_NUMBER_USER_CPU_HOURS + shift, slot, totals.cpu_seconds / SECONDS_PER_HOUR);
    put(columns, MR_NUMBER_USER_GPU_HOURS + shift, slot, totals.gpu_seconds / SECONDS_PER_HOUR);
}

void mr_optional_columns_fill(mr_optional_columns *columns, mr_needs needs, const mr_view *view,
                              const uint32_t *slots, uint32_t count)
{
    mr_cluster_state *state = view->cluster_state;
    mr_cluster_state_refresh(state, needs, view->now);
    const mr_history_window *window =
        needs.window ? mr_finished_jobs_window(&state->history, needs.window, view->now) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = slots ? slots[i] : i;
        if (!mr_jobs_state(view->jobs, slot))
            continue;
        if (mr_has_need(needs, MR_NEED_MACHINE) || mr_has_need(needs, MR_NEED_MAINTENANCE))
            fill_partition(columns, needs, view, slot);
        for (mr_owner_kind kind = 0; window && kind < MR_OWNER_KINDS; kind++)
            fill_history(columns, window, view, kind, slot);
        if (mr_has_need(needs, MR_NEED_BYPASSED))
            put(columns, MR_NUMBER_BYPASSED, slot,
                (double)view->times_bypassed(view->bypass_host, view->jobs, slot));
    }
}
