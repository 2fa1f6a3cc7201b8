/* Replays a log on a machine of identical CPUs, in the order that an engine computes. A run is
 * deterministic and shares nothing with others, so runs may be on separate threads. */
#pragma once

#include "conf/config.h"
#include "formats/paje_trace.h"
#include "replay/log/log.h"

typedef enum { MR_BACKFILL_EASY, MR_BACKFILL_NONE } mr_backfill_mode;

/* Zeroed settings are valid. */
typedef struct {
    mr_backfill_mode backfill;
    mr_time every;   /* Between passes; 0 for one at each event. */
    mr_trace *trace; /* Or NULL. */
    /* Called periodically with how many jobs have started. Returning false abandons the run. */
    bool (*progress)(void *data, size_t started);
    void *data;
    mr_log log; /* Is told once of each name that the rules lack. May be NULL. */
    void *log_data;
} mr_replay_settings;

/* Returns the rules for replaying `log` under `config`, or NULL on failure. A NULL `config` is
 * first come, first served, unless the log has a source. The log supplies the machine's size if the
 * configuration does not, and equal shares if it weighs fair share but lists no accounts. Jobs with
 * no account are in "root". */
mr_rules *mr_replay_rules(const mr_job_log *log, const mr_config *config, const mr_options *options,
                          mr_error *err);
/* Returns rules in which every weight is 0, or NULL on failure. */
mr_rules *mr_first_come_rules(const mr_job_log *log, mr_error *err);

/* Replays `count` jobs of the log from `first` on, on an initially empty machine, and writes their
 * start times to starts[0] onwards. Takes ownership of `rules`, even on failure. Returns 0; or 1 if
 * a policy failed for some jobs, with `err` saying how; or -1. An abandoned run fails with
 * MR_ESTATE. Ties go by the log's order, so the id that policies see is the job's position, from
 * 1. */
int mr_simulate(const mr_job_log *log, size_t first, size_t count, mr_rules *rules,
                const mr_replay_settings *settings, mr_time *starts, mr_error *err);
