/* The web snapshot, from which the HTTP threads answer: a queue snapshot with its indexes, the
 * policies and the daemon's status. It does not change while any thread holds a reference. */
#pragma once

#include "explain/forecast_accuracy.h"
#include "explain/queue_index.h"
#include "explain/report.h"
#include "web/snapshot/counters.h"

#include <moonrank/web.h>

/* How the routes read the history file. Any thread may call the functions. */
typedef struct {
    const char *path;
    int (*read_job)(const char *path, const char *id, mr_job_history *job, mr_error *err);
    int (*read_outcomes)(const char *path, mr_forecast_outcomes *outcomes, mr_error *err);
} mr_history_source;

/* What a snapshot shows besides the engine. */
typedef struct {
    mr_web_options options;
    mr_web_status status;
    uint64_t revision; /* Publications so far. */
    int64_t instance;  /* When the server started, in microseconds of Unix time. */
    double pass_at;    /* On the monotonic clock. */
    mr_counter_history history;
    const mr_history_source *job_history; /* NULL if none is kept. */
} mr_web_info;

typedef struct mr_web_snapshot {
    mr_queue_snapshot queue;
    mr_queue_index index;
    uint32_t max_priority;
    mr_web_write_back write_back; /* What the status points to. */

    mr_web_info info;
    mr_pass_report pass;
    mr_factor_status factors[MR_FACTORS_MAX];
    mr_policy_info policies[MR_FACTORS_MAX]; /* The label of a factor written in C is NULL. */
    mr_policy_param *params;
    mr_symbols texts; /* Owns the strings of the members from `info` on. */

    size_t references;
} mr_web_snapshot;

/* `snapshot` is zeroed, or was last filled from this same engine, and mr_walk(engine, NULL) has
 * just been called. After a failure the snapshot shows what it showed before. */
int mr_web_snapshot_fill(mr_web_snapshot *snapshot, mr_engine *engine, const mr_web_info *info,
                         mr_error *err);
/* Accepts NULL. */
void mr_web_snapshot_free(mr_web_snapshot *snapshot);

/* Points the options' texts at copies in `texts`. */
int mr_keep_web_options(mr_web_options *options, mr_symbols *texts, mr_error *err);

/* Whether a pass is overdue. */
bool mr_web_snapshot_is_late(const mr_web_snapshot *snapshot);
