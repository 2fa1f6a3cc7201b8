/* The interface of a site factor's scorer. Lua policies and C callbacks both implement it. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/site_factors/needs.h"
#include "engine/site_factors/policy_info.h"
#include "engine/site_factors/view.h"

#include <moonrank/rules.h>

#define MR_FACTORS_MAX     64 /* Site factors in one set of rules. */
#define MR_BATCH_MAX       4096
#define MR_PEER_FIELDS_MAX 8

/* In place of points: "ask score_one about this row". No real points are this low. */
#define MR_UNDECIDED INT32_MIN

/* Up to MR_BATCH_MAX rows. A run of slots may include some that hold no pending job; whatever is
 * answered for those is ignored. */
typedef struct {
    const uint32_t *slots; /* NULL: the run of slots from `first`. */
    uint32_t first;
    uint32_t count;
} mr_batch;

typedef struct {
    double weight;
    double min; /* Both within MR_SITE_MAX of 0, and in order. */
    double max;
} mr_scale;

/* Scales a score, which must not be NaN, to points. Weight 0 means 0, even for infinity. */
static inline int32_t mr_points(const mr_scale *scale, double score)
{
    if (scale->weight == 0)
        return 0;
    double points = scale->weight * score;
    return (int32_t)(points < scale->min ? scale->min : points > scale->max ? scale->max : points);
}

/* Only `score_one` and `destroy` are needed. */
typedef struct {
    /* Runs before each pass, and before the first job is scored. It may add columns to `jobs` with
     * mr_jobs_extra_column. If it fails, so does every job until it next succeeds. */
    int (*update)(void *self, mr_jobs *jobs, const mr_view *view, mr_error *err);
    /* Runs before each round of scoring that is not a pass: new or changed jobs, or a forecast.
     * A budget that spans a pass starts again here. */
    void (*begin_round)(void *self);
    /* Whether score_batch may be called, until the next update. */
    bool (*is_native)(const void *self);
    /* Writes mr_points of row i's score, or MR_UNDECIDED, to points[i]. Returns false only if it
     * decided every row. */
    bool (*score_batch)(void *self, const mr_view *view, const mr_batch *batch,
                        const mr_scale *scale, int32_t *points);
    /* As score_batch, if it is sure beforehand to decide every row; else it writes nothing and
     * returns false. So it can be given the factor's own points, whose last good values an
     * undecided row must keep. */
    bool (*score_in_place)(void *self, const mr_view *view, const mr_batch *batch,
                           const mr_scale *scale, int32_t *points);
    /* Scores one job; score_batch must agree with it. An error or NaN affects only this job. */
    int (*score_one)(void *self, const mr_view *view, uint32_t slot, double *score, mr_error *err);
    /* Whether the round's budget is spent. The jobs not yet scored then fail as the last one did,
     * without being tried. Asked only after a failure. */
    bool (*is_exhausted)(const void *self);
    /* The result is valid until the next update. */
    const mr_policy_info *(*describe)(const void *self);
    void (*destroy)(void *self);
} mr_scorer_ops;

typedef struct {
    const mr_scorer_ops *ops;
    void *self;
    mr_text peer_fields[MR_PEER_FIELDS_MAX]; /* Below MR_TEXT_STATE. */
    size_t peer_field_count;
    mr_needs needs;
} mr_scorer;

/* Takes ownership of the scorer, even on failure. MR_EEXIST if the name is in use. */
int mr_rules_add_scorer(mr_rules *rules, const mr_site_factor *factor, const mr_scorer *scorer,
                        mr_error *err);
/* Returns the scorer of site factor `index`, or NULL past the last. */
const mr_scorer *mr_rules_scorer(const mr_rules *rules, size_t index);
