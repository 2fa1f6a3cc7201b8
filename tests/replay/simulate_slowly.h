/* A slow reference implementation of the simulator, and random logs on which to compare the two. */
#pragma once

#include "replay/simulate.h"

/* Goes second by second, and ranks and walks the whole queue at every event. Takes `rules`. */
void simulate_slowly(const mr_job_log *log, mr_rules *rules, const mr_replay_settings *settings,
                     mr_time *starts);

/* Crowded into few seconds, so that events often coincide. Its ids fall. Free its `jobs`. */
mr_job_log make_random_log(uint64_t seed, size_t count);
/* Makes most jobs equal to the one before them but for their run times, or nearly equal. */
void add_random_arrays(mr_job_log *log, uint64_t seed);
