/* Parses what a user asks of `tune`: the parameter ranges, the objective and the limits. */
#pragma once

#include "conf/tunables.h"
#include "replay/measures.h"

typedef struct {
    mr_tunable tunable;
    double low;
    double high;
} mr_tune_range;

/* Parses NAME=LOW..HIGH. The range borrows from `tunables`. */
int mr_parse_range(const char *text, const mr_tunables *tunables, mr_tune_range *range,
                   mr_error *err);
/* Returns the value at `position`, from 0 to 1, rounded to what a person would write. */
double mr_range_value(const mr_tune_range *range, double position);

/* The metrics that can be minimized or limited. */
typedef enum {
    MR_OBJECTIVE_SLOWDOWN,
    MR_OBJECTIVE_MEAN_WAIT,
    MR_OBJECTIVE_MEDIAN_WAIT,
    MR_OBJECTIVE_P95_WAIT,
    MR_OBJECTIVE_MAX_WAIT,
    MR_OBJECTIVE_COUNT,
} mr_objective;

typedef struct {
    mr_metric metric;
    const char *words;
    const char *title;
    mr_tunable_kind kind;
} mr_objective_info;

extern const mr_objective_info mr_objectives[MR_OBJECTIVE_COUNT];

int mr_parse_objective(const char *text, mr_objective *objective, mr_error *err);
double mr_objective_value(const mr_measures *measures, mr_objective objective);

typedef enum { MR_FIRST_COME, MR_BASE, MR_WINNER, MR_CONTENDER_COUNT } mr_contender;

/* Returns "first_come", "base" or "winner". */
const char *mr_contender_name(mr_contender contender);

typedef struct {
    mr_objective objective;
    bool is_relative;
    mr_contender reference; /* If it is relative. */
    double amount;          /* The bound, or else what multiplies the reference's measure. */
} mr_tune_limit;

/* Parses MEASURE=BOUND. BOUND is a value, or "base" or "first_come" with an optional +N% or -N%. */
int mr_parse_limit(const char *text, mr_tune_limit *limit, mr_error *err);
/* Returns a limit's bound as a value. `measures` is indexed by contender. */
double mr_limit_bound(const mr_tune_limit *limit, const mr_measures *measures);
