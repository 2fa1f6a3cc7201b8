/* For an engine inside another scheduler, which wants the site factors' points and nothing else.
 * Nothing is scored until it is asked for, no priority is computed and nothing is sorted, so the
 * engine's own order means nothing. */
#ifndef MR_ENGINE_SITE_POINTS_H
#define MR_ENGINE_SITE_POINTS_H

#include "engine/common.h"

#include <moonrank/engine.h>

/* Makes room for that many slots in one step, which spares the copying of many small ones. */
void mr_site_expect(mr_engine *engine, size_t slots);
/* Adds the job or, if `is_known`, replaces the one with its id. Gives its slot; on failure MR_NONE.
 * These two run no site factor. */
uint32_t mr_site_put(mr_engine *engine, const mr_job *job, bool is_known, mr_error *err);
void mr_site_drop(mr_engine *engine, uint32_t slot);
/* One past the highest slot. */
uint32_t mr_site_end(const mr_engine *engine);

/* mr_rebase, without scoring. */
int mr_site_rebase(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err);
/* Takes the fair-share factors that the usage in `rules` gives. They must have the associations of
 * the rules in force, in the same order. */
int mr_site_take_fairshare(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err);

/* Runs each factor's update. Gives how many slots are worth scoring in one run. */
uint32_t mr_site_begin_pass(mr_engine *engine, mr_time now);
/* Scores up to MR_BATCH_MAX slots in that pass, and writes the sum of the points that count. */
void mr_site_score_run(mr_engine *engine, uint32_t first, uint32_t count, int64_t *sums);
/* The same for one pending job, between passes. There must have been a pass or a reload. */
int64_t mr_site_score_one(mr_engine *engine, uint32_t slot, mr_time now);

#endif
