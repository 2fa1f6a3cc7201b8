/* Replays a log on a machine of like CPUs, in the order that an engine gives. It is deterministic,
 * and runs share nothing, so each thread may have its own. */
#ifndef MR_REPLAY_SIMULATE_H
#define MR_REPLAY_SIMULATE_H

#include "conf/config.h"
#include "formats/trace.h"
#include "replay/log/log.h"

typedef enum { MR_BACKFILL_EASY, MR_BACKFILL_NONE } mr_backfill;

/* Zeroed settings are valid. */
typedef struct {
    mr_backfill backfill;
    mr_time every;   /* Between passes; 0 for one at each event. */
    mr_trace *trace; /* Or NULL. */
    /* Called now and then with how many jobs have started. Answering false abandons the run. */
    bool (*progress)(void *data, size_t started);
    void *data;
    mr_log log; /* Hears of names that the rules lack, each once. Or NULL. */
    void *log_data;
} mr_replay_settings;

/* Rules for replaying `log` under `config`; NULL is first come, first served. What the
 * configuration does not say of the machine comes from the log, and so do equal shares if it
 * weighs fair share but lists no accounts. Jobs with no account are in "root". On failure: NULL. */
mr_rules *mr_replay_rules(const mr_job_log *log, const mr_config *config, const mr_options *options,
                          mr_error *err);

/* Replays `count` jobs of the log from `first` on, on a machine that is empty at the start, and
 * writes when each started to `starts`, from its beginning. Takes `rules`, even on failure.
 * Gives 0, or 1 if a policy failed for some jobs, and then `err` says how; or -1. An abandoned
 * run fails with MR_ESTATE. Ties go by the log's order, so policies see a job's place among the
 * `count`, from 1, as its id. */
int mr_simulate(const mr_job_log *log, size_t first, size_t count, mr_rules *rules,
                const mr_replay_settings *settings, mr_time *starts, mr_error *err);

#endif
