/* The engine's internal interface: what moonrank's own commands, daemon and Slurm plugin may call
 * beyond <moonrank/engine.h>. It is not installed, and may change in any release. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/order/slurm_order.h"
#include "engine/site_factors/view.h"

#include <moonrank/engine.h>

/* ---- Tracking the queue of another scheduler ------------------------------------------------- */

/* Replaces the built-in rules with `rules`, which have no site factors, and keeps the current site
 * factors with all their state. Usage becomes what `rules` say at `now`, since the other scheduler
 * does the accounting. A pass must follow. Takes ownership of `rules`, even on failure. O(jobs),
 * but quick if only usage, shares or weights differ. */
int mr_replace_builtin_rules(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err);

/* Submits, changes and cancels jobs until the engine has those of `model`. Jobs that are the same
 * in both are not touched. After a failure, none of that has been done. O(jobs). */
int mr_sync_jobs(mr_engine *engine, mr_engine *model, mr_time now, mr_error *err);

/* Returns Slurm's priority for a ready job in one partition, or 0 if it is not known. */
typedef uint32_t mr_priority_lookup(const void *data, const char *id, const char *partition);
/* Orders the queue as `slurm` says from now on, and records Slurm's own priority and rank of each
 * ready row for explanations. Call it again whenever the jobs have changed. Where more than tier
 * and priority counts, mr_walk, mr_best and mr_take are then O(rows), and each ends a walk. Takes
 * ownership of `slurm`, even on failure. O(rows). */
int mr_follow_slurm(mr_engine *engine, mr_slurm_order *slurm, mr_priority_lookup *lookup,
                    const void *data, mr_error *err);
/* Returns the order that the engine follows, or NULL. A queue tree overrides it. */
const mr_slurm_order *mr_engine_slurm_order(const mr_engine *engine);

/* Stops charging each running job whose time limit ends before `until`, at the moment when it ends.
 * The jobs stay running. This is for looking ahead from a queue as it was at `from`. O(jobs). */
int mr_stop_charges_at_limits(mr_engine *engine, mr_time from, mr_time until, mr_error *err);

/* ---- Undoing a change to one job ------------------------------------------------------------- */

/* Keeps a copy of a job inside the engine. Only calls about that job may follow, and then one of
 * the next two. */
int mr_checkpoint_job(mr_engine *engine, const char *id, mr_error *err);
/* Puts the job back as it was, even if it has ended since. It cannot fail. A pending job is then
 * scored afresh, like any arrival. */
void mr_roll_back_job(mr_engine *engine);
void mr_release_checkpoint(mr_engine *engine);

/* ---- Storing usage as it changes ------------------------------------------------------------- */

/* Returns the job's association, from 1, or 0. The number is valid until the next reload. */
uint32_t mr_job_association(const mr_engine *engine, const char *id);
/* Returns the usage that a second of running would add, for a job that is in one partition. */
double mr_job_charge_rate(const mr_engine *engine, const char *id);
/* Fills in an association's usage. Returns false for 0, and past the last association. */
bool mr_get_usage(mr_engine *engine, uint32_t association, mr_time now, mr_usage *usage);
/* Finds an association's fair-share factor as of the last pass, and its share of the cluster. */
void mr_get_share(const mr_engine *engine, uint32_t association, double *factor, double *share);
/* mr_submit for a running job, which is charged as in `partition`. */
int mr_submit_running_in(mr_engine *engine, const mr_job *job, const char *partition, mr_time now,
                         mr_error *err);

/* ---- Bypasses -------------------------------------------------------------------------------- */

/* Returns `job.bypassed`, which is 0 unless the job is pending; or -1 if no policy needs it. */
int64_t mr_times_bypassed(const mr_engine *engine, const char *id);

/* ---- Listing the queue ----------------------------------------------------------------------- */

/* Orders ids as the queue does: like strcmp, but runs of digits compare as numbers. */
int mr_compare_ids(const char *a, const char *b);

/* Returns the engine's job columns. */
const mr_jobs *mr_engine_jobs(const mr_engine *engine);
/* Returns the number of rows in a walk of the whole queue. It may end a walk in progress. */
size_t mr_count_rows(mr_engine *engine);
/* Prefetches what mr_explain will read for the walk's next rows, which are scattered in memory. */
void mr_prefetch_walk(mr_engine *engine);

/* ---- Scoring a job that is not in the queue -------------------------------------------------- */

/* Computes the points that site factor `index` would give `job` at `now` if it were ready. Among
 * its peers it has the rank of the ready job with its id, or else the first, and it has
 * that job's bypasses. All else is as for
 * mr_forecast. A failure of the factor is MR_EPOLICY. */
int mr_try_job(mr_engine *engine, size_t index, const mr_job *job, mr_time now, int32_t *points,
               mr_error *err);

/* ---- Site factors only ----------------------------------------------------------------------- */

/* These are for an engine inside another scheduler, which wants only the site factors' points.
 * Nothing is scored until it is asked for, no priority is computed and nothing is sorted, so the
 * engine's own order means nothing. */

/* Reserves that many slots at once, which is faster than growing in many small steps. */
void mr_site_expect(mr_engine *engine, size_t slots);
/* Adds the job or, if `is_known`, replaces the one with its id. Returns its slot, or MR_NONE on
 * failure. Neither this nor mr_site_drop runs a site factor. */
uint32_t mr_site_put(mr_engine *engine, const mr_job *job, bool is_known, mr_error *err);
void mr_site_drop(mr_engine *engine, uint32_t slot);
/* Returns one past the highest slot. */
uint32_t mr_site_end(const mr_engine *engine);

/* mr_replace_builtin_rules, without scoring. */
int mr_site_replace_builtin_rules(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err);
/* Copies in the fair-share factors computed from the usage in `rules`. Those must have the same
 * associations as the current rules, in the same order. */
int mr_site_take_fairshare(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err);

/* Runs each factor's update. Returns how many slots to pass to mr_site_score_run at a time. */
uint32_t mr_site_begin_pass(mr_engine *engine, mr_time now);
/* Scores up to MR_BATCH_MAX slots in that pass, and writes the sum of the points that count. */
void mr_site_score_run(mr_engine *engine, uint32_t first, uint32_t count, int64_t *sums);
/* Returns that sum for one pending job, between passes. There must have been a pass or a reload. */
int64_t mr_site_score_one(mr_engine *engine, uint32_t slot, mr_time now);
