/* Control flow within one call of a Lua function.
 *
 * A branch forks the execution state. The state that is earliest in the code always runs next, so
 * states meet where their paths do, and are merged there: n branches cost n merges, not 2^n paths.
 * A state that jumps back waits until the rest of its loop's body has run. */
#pragma once

#include "lua/compiler/symbolic/calls.h"

typedef struct {
    mr_lc_value *value;
    mr_lc_cell *cell; /* Holds the value instead, while a closure shares it. */
} mr_lc_register;

/* An execution state: the rows that have taken the same path, and their registers. */
typedef struct mr_lc_state {
    int pc;
    int order;         /* Sort key: 2 * pc or, after a jump back, 2 * loop_end + 1. */
    bool is_uncertain; /* Whether that jump back depended on the job. */
    mr_lc_ref path;
    int64_t cost;
    /* The results of a call or of `...` that the next instruction takes all of. They begin at the
     * register `open_base`, which is otherwise -1. */
    mr_lc_values open;
    int open_base;
    struct mr_lc_state *next;
    mr_lc_register registers[];
} mr_lc_state;

typedef struct {
    mr_lc_tracer *tracer;
    const mr_lc_closure *closure;
    const mr_lc_prototype *prototype;
    mr_lc_call *call;
    mr_lc_state *waiting;     /* Sorted by `order`; among equals the newest is first. */
    struct mr_lc_loop *loops; /* The loops being unrolled, the innermost first. */
} mr_lc_frame;

/* Queues the initial state, with the call's arguments in its registers. */
void mr_lc_open_frame(mr_lc_frame *frame);
/* Returns the next state to run, and sets the tracer's path to it. NULL if there is none. */
mr_lc_state *mr_lc_next_state(mr_lc_frame *frame);

/* Queues a state at `pc`. */
void mr_lc_continue_at(mr_lc_frame *frame, mr_lc_state *state, int pc);
/* Queues a state at a jump's target. `is_uncertain` says that the jump depends on the job. */
void mr_lc_jump(mr_lc_frame *frame, mr_lc_state *state, const mr_lc_instruction *jump,
                bool is_uncertain);
/* Moves the rows where `condition` holds to a copy of the state, and returns it; NULL if there are
 * none. The original keeps the other rows, and may be queued even if it has none. */
mr_lc_state *mr_lc_fork(mr_lc_frame *frame, mr_lc_state *state, mr_lc_ref condition);
mr_lc_state *mr_lc_copy_state(mr_lc_frame *frame, const mr_lc_state *state);

static inline mr_lc_value *mr_lc_get_register(const mr_lc_state *state, int index)
{
    const mr_lc_register *r = &state->registers[index];
    return r->cell ? mr_lc_read_cell(r->cell) : r->value;
}

static inline void mr_lc_set_register(mr_lc_tracer *t, mr_lc_state *state, int index,
                                      mr_lc_value *value)
{
    mr_lc_register *r = &state->registers[index];
    if (r->cell)
        mr_lc_write_cell(t, r->cell, value);
    else
        r->value = value;
}
