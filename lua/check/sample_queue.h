/* A small queue described in Lua, as an example describes one, to try a policy on. */
#pragma once

#include "lua/policy_internal.h"

#define MR_SAMPLES_MAX 64

typedef struct {
    mr_jobs jobs;
    mr_view view;
    mr_peer_columns peers;
    mr_optional_columns optional;
    uint32_t own[MR_SAMPLES_MAX]; /* Each job is its own association and its own group of peers. */
    double derived[MR_NUMBER_COUNT - MR_NUMBER_FAIRSHARE][MR_SAMPLES_MAX];
} mr_samples;

/* Gives every text column its own array, so that it can be written directly. Unused ones share. */
int mr_open_text_columns(mr_jobs *jobs, mr_error *err);

/* On failure: NULL. */
mr_samples *mr_samples_new(mr_error *err);
void mr_samples_free(mr_samples *samples); /* Accepts NULL. */

/* Reads `job`, `others` and `ctx` from the table at `index`, and fixes the `ctx` of `policy`.
 * The jobs take the slots from 0 in that order. */
void mr_samples_read(lua_State *lua, mr_samples *samples, mr_policy *policy, int index);

/* The policy's own update and score_one, on these jobs. */
int mr_samples_update(mr_samples *samples, mr_policy *policy, mr_error *err);
int mr_samples_score(mr_samples *samples, mr_policy *policy, uint32_t slot, double *score,
                     mr_error *err);
