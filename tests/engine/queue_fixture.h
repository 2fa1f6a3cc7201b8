/* Short ways to set up a queue. Each fails the test if the engine rejects. */
#pragma once

#include "tests/support/suite.h"

#include <moonrank/engine.h>

/* Rules in which one built-in factor has a weight. */
mr_rules *rules_weighing(mr_builtin factor, uint32_t weight);
mr_rules *with_partition(mr_rules *rules, const char *name, uint32_t job_factor, uint32_t tier);
mr_rules *with_callback(mr_rules *rules, const char *name, mr_score_fn score, void *data);
mr_engine *engine_with(mr_rules *rules);

/* A ready job, submitted at time 0. */
mr_job job_named(const char *id);
void submit_job(mr_engine *engine, mr_job job, mr_time now);
const mr_explanation *explained(mr_engine *engine, const char *id, const char *partition);
/* The whole walk, as in "7/gpu=900 7/batch=100". */
const char *listing(mr_engine *engine);
