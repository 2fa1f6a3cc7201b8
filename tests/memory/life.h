/* Rules, jobs and scenarios for the twin engines of twins.h. */
#pragma once

#include "tests/memory/twins.h"

/* Adds site factors to the rules of each engine, and of each reload. NULL: two written in C. */
extern void (*add_policies)(mr_rules *rules);

/* Whether the rules have a queue tree, and so the engines a take index. */
extern bool has_queues;

/* Each version has other tiers and weights. With `at_risk`, a setter that fails is retried. */
mr_rules *builtin_rules(uint32_t version, bool at_risk);
mr_rules *whole_rules(uint32_t version);

/* These are good until the next call. */
const char *job_id(int number);
mr_job *numbered_job(int number);

/* The twins, with the jobs below `count`. Nothing fails yet. */
void begin_twins(int count);
void submit_to_both(int first, int end);

void scenario_full_lifecycle(void);
/* A shorter scenario for Lua policies, which make each run costly. */
void scenario_short_lifecycle(void);
void scenario_garbage_collection(void);
void scenario_replace_rules(void);
void scenario_what_if(void);
