/* One site factor: it calls its scorer, and stores each job's points and any failure. */
#pragma once

#include "engine/site_factors/factor_list.h"
#include "engine/site_factors/peers.h"

/* Jobs to score. */
typedef struct {
    const uint32_t *slots; /* NULL: all slots below `count`, of which only pending jobs matter. */
    uint32_t count;
    bool is_pass;
} mr_selection;

struct mr_factor {
    char name[MR_FACTOR_NAME_MAX + 1];
    mr_scale scale;
    bool shadow;
    mr_scorer scorer;
    mr_peers peers;
    mr_optional_columns optional;

    int32_t *points;   /* By slot, like the next two. */
    uint8_t *failures; /* 0 if the job scores; else 1 + the passes that have failed. */
    uint32_t *message; /* The job's error, as a symbol in `messages`. */
    mr_symbols messages;
    size_t failing;

    bool update_failed; /* Then every job fails with `error`. */
    mr_error error;
    double cpu_seconds;
};

int mr_factor_grow(mr_factor *factor, uint32_t capacity, mr_error *err);
/* Frees its points and failures. */
void mr_factor_clear_results(mr_factor *factor);
void mr_factor_free(mr_factor *factor);

/* These three point the view at the factor's own peers and optional columns. */
void mr_factor_update(mr_factor *factor, mr_jobs *jobs, mr_view *view);
void mr_factor_score(mr_factor *factor, mr_view *view, const mr_selection *selection);
/* Continues the pass that mr_factor_score began, over `count` slots from `first`. */
void mr_factor_score_run(mr_factor *factor, mr_view *view, uint32_t first, uint32_t count);
/* Computes one job's score, and stores nothing. */
int mr_factor_try(mr_factor *factor, mr_view view, uint32_t slot, double *score, mr_error *err);

/* Clears the job's failure, when it scores again or stops being pending. */
static inline void mr_factor_forget(mr_factor *factor, uint32_t slot)
{
    if (factor->failing && factor->failures[slot]) {
        factor->failures[slot] = 0;
        factor->failing--;
    }
}

/* Moves a changed job's last good points and failure to its new slot. */
void mr_factor_carry(mr_factor *factor, uint32_t from, uint32_t to);

/* Returns why the factor fails for that job, or NULL. */
const char *mr_factor_error(const mr_factor *factor, uint32_t slot);
/* Returns the factor's first error since the last pass began, or NULL. */
const char *mr_factor_first_error(const mr_factor *factor);
bool mr_factor_is_native(const mr_factor *factor);
