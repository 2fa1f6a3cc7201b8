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
    mr_value *value;
    mr_cell *cell; /* Holds the value instead, while a closure shares it. */
} mr_register;

/* The rows that have come the same way, and their registers. */
typedef struct mr_thread {
    int pc;
    int turn; /* Twice the pc; or, after a jump back, one more than twice the loop's end. */
    bool is_uncertain; /* Whether the job decided that jump back. */
    mr_ref path;
    int64_t cost;
    /* The results of a call or of `...` that the next instruction takes all of. They begin at the
     * register `open_base`, which is otherwise -1. */
    mr_values open;
    int open_base;
    struct mr_thread *next;
    mr_register registers[];
} mr_thread;

typedef struct {
    mr_tracer *tracer;
    const mr_closure *closure;
    const mr_prototype *prototype;
    mr_call *call;
    mr_thread *waiting;    /* By turn; the latest to arrive is first. */
    struct mr_loop *loops; /* Those being unrolled, the innermost first. */
} mr_frame;

/* Queues the first thread, with the call's arguments in its registers. */
void mr_open_frame(mr_frame *frame);
/* The next to run, with the tracer on its path; NULL if there is none. */
mr_thread *mr_next_thread(mr_frame *frame);

/* Queues a thread at `pc`. */
void mr_continue_at(mr_frame *frame, mr_thread *thread, int pc);
/* The same after a jump that the job may have decided, if it is a jump back. */
void mr_jump(mr_frame *frame, mr_thread *thread, const mr_instruction *jump, bool is_uncertain);
/* A copy for those of its rows where `condition` holds, or NULL if there are none. The thread keeps
 * the other rows; if there are none of those, it is not worth queuing but may be. */
mr_thread *mr_split(mr_frame *frame, mr_thread *thread, mr_ref condition);
mr_thread *mr_copy_thread(mr_frame *frame, const mr_thread *thread);

static inline mr_value *mr_get(const mr_thread *thread, int index)
{
    const mr_register *r = &thread->registers[index];
    return r->cell ? mr_read_cell(r->cell) : r->value;
}

static inline void mr_set(mr_tracer *t, mr_thread *thread, int index, mr_value *value)
{
    mr_register *r = &thread->registers[index];
    if (r->cell)
        mr_write_cell(t, r->cell, value);
    else
        r->value = value;
}

#endif
