/* Seeded rules and changes to a queue, and a comparison of a snapshot with an engine. */
#pragma once

#include "engine/queue_snapshot.h"

enum { STIRRED_JOBS = 400 };

/* The same seed gives the same rules, apart from the site factors, which fail for 13 CPUs. */
mr_rules *invent_rules(uint64_t seed, size_t site_factors);
/* Submits, changes or cancels one job. Texts that never recur make the engine collect garbage. */
void stir(mr_engine *engine, uint64_t *seed, mr_time now);
void expect_snapshot_of(const mr_queue_snapshot *snapshot, mr_engine *engine);
