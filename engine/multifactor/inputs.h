/* Pointers to all the inputs of a priority and its explanation. An engine points at its own columns
 * and a queue snapshot at its copies, so both compute the same answers with the same code. */
#pragma once

#include "engine/jobs/rows.h"
#include "engine/site_factors/factor.h"

#include <moonrank/engine.h>

/* What the scheduler that an engine follows has for each row below `end`; 0 where it is unknown. */
typedef struct {
    uint32_t *priority;
    uint32_t *rank;
    uint32_t end;
} mr_reported;

typedef struct {
    const mr_jobs *jobs;
    const mr_rows *rows;
    const mr_factors *factors;
    const mr_settings *settings;
    const uint32_t *tier; /* By partition. */
    const double *assoc;  /* By association, like the next. */
    const double *fairshare;
    const mr_reported *reported;
} mr_priority_inputs;

/* Storage for an explanation and what it points to. */
typedef struct {
    mr_explanation why;
    mr_job_copy job;
    mr_site_part site_parts[MR_FACTORS_MAX];
    const mr_site_part *site_part_list[MR_FACTORS_MAX];
} mr_explained;

/* Fills in the site parts with the points that the job in `slot` has. */
void mr_fill_site_parts(const mr_priority_inputs *inputs, uint32_t slot, mr_explained *out);
/* Fills in the rest of the explanation, for `row` at `now`. */
const mr_explanation *mr_explain_row(const mr_priority_inputs *inputs, uint32_t row, mr_time now,
                                     mr_explained *out);
