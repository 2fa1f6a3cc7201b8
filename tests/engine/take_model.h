/* The slow, obvious twin of the queue tree and of takes that fit: it rescans a list of rows. */
#pragma once

#include <moonrank/engine.h>

enum { TAKE_MODEL_ROWS_MAX = 512 };

typedef struct {
    char id[32];
    char partition[16];
    char queue[48];
    char account[16];
    uint32_t tier;
    uint32_t priority;
    mr_job job; /* Only its numbers are valid. */
    mr_time time_limit;
    double fpgas;
    bool is_out; /* It does not fit, or has been taken. */
} take_model_row;

typedef struct {
    const mr_rules *rules;
    bool has_tree;
    take_model_row rows[TAKE_MODEL_ROWS_MAX];
    size_t count;
} take_model;

/* Lists the engine's ready rows, without using its order. */
void take_model_fill(take_model *model, mr_engine *engine, bool has_tree);
/* Marks the rows that do not fit. `fpgas` stands for the offer's `tres`. */
void take_model_restrict(take_model *model, const mr_offer *offer, double fpgas);
/* Returns the best row that is not out, or NULL. */
take_model_row *take_model_best(take_model *model);
