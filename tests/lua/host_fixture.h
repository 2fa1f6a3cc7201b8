/* One policy as the only factor of an engine, in a scratch directory, for the tests of the Lua
 * host.
 */
#pragma once

#include "lua/policy.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

#include <moonrank/engine.h>

#define NOW 1700000000

#define SCORE(body) "return { score = function(job, p, ctx) " body " end }"

#define SCALAR(name, value)                                                                        \
    {                                                                                              \
        .key = (name), .text = (value), .line = 7                                                  \
    }
#define GROUP(group_kind, name, ...)                                                               \
    {                                                                                              \
        .kind = (group_kind), .key = (name), .line = 7, .items = (mr_node[]){__VA_ARGS__},         \
        .count = MR_COUNT(((mr_node[]){__VA_ARGS__}))                                              \
    }
#define PARAMS(...) (&(mr_node)GROUP(MR_NODE_MAPPING, NULL, __VA_ARGS__))

typedef struct {
    char directory[32];
    mr_policy_options options; /* These three may be changed before `start`. */
    mr_site_factor factor;
    mr_rules *rules;
    mr_policy *policy;
    mr_engine *engine;
    mr_buffer log;
    mr_error err;
} host_fixture;

extern host_fixture host;

void use_host_fixture(TCase *tests);

/* Writes into the scratch directory, which is also the options' directory. */
void write_file(const char *name, const char *text);

/* Adds a policy to the rules under host.factor. */
void add_policy(mr_policy *policy);
/* add_policy, then makes the engine. */
void start(mr_policy *policy);
/* The same for source text, which is called test.lua. */
void start_text(const char *source);
/* The error that loading it gives. */
const char *rejection_of(const char *source);

/* A job that was submitted `wait` seconds before NOW. */
mr_job job_waiting(const char *id, mr_time wait);
void submit(mr_job job);
/* Submits that many plain jobs, with the ids 1, 2, ... */
void submit_many(int count);

/* The first factor's part as it stands. */
const mr_site_part *part_of(const char *id);
/* The job's points after a pass at NOW. Fails the test if the factor failed. */
int points_of(const char *id);
/* The job's error after a pass at NOW. Fails the test if there is none. */
const char *error_of(const char *id);
