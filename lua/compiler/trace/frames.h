/* Control flow within one call of a Lua function.
 *
 * A branch splits a thread in two. The thread that is earliest in the code always runs next, so
 * threads meet again where their paths do, and are joined there: n branches cost n joins, not 2^n
 * paths. A thread that jumps back waits until the rest of its loop's body has run.
 */
#ifndef MR_LUA_COMPILER_TRACE_FRAMES_H
#define MR_LUA_COMPILER_TRACE_FRAMES_H

#include "lua/compiler/trace/calls.h"

typedef struct {
    mr_lc_value *value;
    mr_lc_cell *cell; /* Holds the value instead, while a closure shares it. */
} mr_lc_register;

/* The rows that have come the same way, and their registers. */
typedef struct mr_lc_state {
    int pc;
    int order; /* Twice the pc; or, after a jump back, one more than twice the loop's end. */
    bool is_uncertain; /* Whether the job decided that jump back. */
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
    mr_lc_state *waiting;     /* By turn; the latest to arrive is first. */
    struct mr_lc_loop *loops; /* Those being unrolled, the innermost first. */
} mr_lc_frame;

/* Queues the first thread, with the call's arguments in its registers. */
void mr_lc_open_frame(mr_lc_frame *frame);
/* The next to run, with the tracer on its path; NULL if there is none. */
mr_lc_state *mr_lc_next_state(mr_lc_frame *frame);

/* Queues a thread at `pc`. */
void mr_lc_continue_at(mr_lc_frame *frame, mr_lc_state *state, int pc);
/* The same after a jump that the job may have decided, if it is a jump back. */
void mr_lc_jump(mr_lc_frame *frame, mr_lc_state *state, const mr_lc_instruction *jump,
                bool is_uncertain);
/* A copy for those of its rows where `condition` holds, or NULL if there are none. The thread keeps
 * the other rows; if there are none of those, it is not worth queuing but may be. */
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

#endif
