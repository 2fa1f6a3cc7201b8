/* A board: all that readers see at one moment. It does not change while anybody holds it. */
#ifndef MR_WEB_SNAPSHOT_SNAPSHOT_H
#define MR_WEB_SNAPSHOT_SNAPSHOT_H

#include "explain/report.h"
#include "web/snapshot/counters.h"
#include "web/snapshot/index.h"

#include <moonrank/web.h>

typedef enum { MR_INDEX_USER, MR_INDEX_ACCOUNT, MR_INDEX_PARTITION, MR_INDEX_COUNT } mr_indexed;
extern const mr_text mr_indexed_columns[MR_INDEX_COUNT];

/* What a board shows besides the engine. */
typedef struct {
    mr_web_options options;
    mr_web_status status;
    uint64_t revision; /* Publications so far. */
    double pass_at;    /* On the monotonic clock. */
    mr_counter_history history;
} mr_web_info;

typedef struct mr_web_snapshot {
    mr_queue_snapshot still;
    mr_index indexes[MR_INDEX_COUNT];
    uint32_t *partition_rank; /* By position; it means nothing for a row that is not ready. */
    size_t *reserved_rows;    /* By a partition's symbol: its ready rows that have a reservation. */
    uint32_t max_priority;
    size_t future_jobs;

    mr_web_info notices;
    mr_pass_report pass;
    mr_factor_status factors[MR_FACTORS_MAX];
    mr_policy_info policies[MR_FACTORS_MAX]; /* The label of a factor written in C is NULL. */
    mr_policy_param *params;
    size_t param_capacity;
    mr_symbols texts; /* Of the members from `notices` on. */

    size_t holders;
} mr_web_snapshot;

/* `board` is zeroed, or was last filled from this same engine. */
int mr_web_snapshot_fill(mr_web_snapshot *board, mr_engine *engine, const mr_web_info *notices,
                         mr_error *err);
/* Accepts NULL. */
void mr_web_snapshot_free(mr_web_snapshot *board);

/* Points the options' texts at copies in `texts`. */
int mr_keep_web_options(mr_web_options *options, mr_symbols *texts, mr_error *err);

/* The row at `position`, as a walk gives it. */
mr_row mr_web_snapshot_row(const mr_web_snapshot *board, uint32_t position);
/* The ready rows of a partition, given its symbol. */
mr_positions mr_web_snapshot_partition(const mr_web_snapshot *board, uint32_t partition);
/* Whether a pass is overdue. */
bool mr_web_snapshot_is_late(const mr_web_snapshot *board);

#endif
