#include "lua/compiler/symbolic/frames.h"

enum { STEPS_MAX = 100000 };

struct mr_lc_loop {
    int order;
    int trips; /* Only the trips that depended on the job. */
    mr_lc_ref path;
    struct mr_lc_loop *outer;
};

static size_t state_size(const mr_lc_frame *frame)
{
    return sizeof(mr_lc_state) + (size_t)frame->prototype->register_count * sizeof(mr_lc_register);
}

mr_lc_state *mr_lc_copy_state(mr_lc_frame *frame, const mr_lc_state *state)
{
    return memcpy(mr_lc_alloc(frame->tracer->unit, state_size(frame)), state, state_size(frame));
}

void mr_lc_open_frame(mr_lc_frame *frame)
{
    mr_lc_tracer *t = frame->tracer;
    mr_lc_state *state = mr_lc_alloc(t->unit, state_size(frame));
    *state = (mr_lc_state){.path = t->path, .cost = t->cost, .open_base = -1};
    for (int i = 0; i < frame->prototype->register_count; i++) {
        bool is_parameter = i < frame->prototype->parameter_count;
        state->registers[i].value =
            is_parameter ? mr_lc_value_at(t, frame->call->arguments, (size_t)i) : t->nil;
    }
    frame->waiting = state;
}

/* Closes the variables that go out of scope at `pc`, before states are merged there. */
static int skip_closing(const mr_lc_frame *frame, mr_lc_state *state, int pc)
{
    for (const mr_lc_instruction *code = frame->prototype->code; code[pc].op == OP_CLOSE; pc++) {
        for (int i = code[pc].a; i < frame->prototype->register_count; i++)
            state->registers[i] = (mr_lc_register){.value = mr_lc_get_register(state, i)};
        state->cost++;
    }
    return pc;
}

static void enqueue(mr_lc_frame *frame, mr_lc_state *state)
{
    if (state->path == MR_LC_FALSE)
        return;
    mr_lc_state **link = &frame->waiting;
    while (*link && (*link)->order < state->order)
        link = &(*link)->next;
    state->next = *link;
    *link = state;
}

void mr_lc_continue_at(mr_lc_frame *frame, mr_lc_state *state, int pc)
{
    state->pc = skip_closing(frame, state, pc);
    state->order = 2 * state->pc;
    enqueue(frame, state);
}

void mr_lc_jump(mr_lc_frame *frame, mr_lc_state *state, const mr_lc_instruction *jump,
                bool is_uncertain)
{
    if (&frame->prototype->code[jump->target] > jump) {
        mr_lc_continue_at(frame, state, jump->target);
        return;
    }
    state->pc = skip_closing(frame, state, jump->target);
    state->order = 2 * jump->loop_end + 1;
    state->is_uncertain = is_uncertain;
    enqueue(frame, state);
}

mr_lc_state *mr_lc_fork(mr_lc_frame *frame, mr_lc_state *state, mr_lc_ref condition)
{
    mr_lc_graph *g = frame->tracer->graph;
    mr_lc_ref path = mr_lc_and(g, state->path, condition);
    if (path == MR_LC_FALSE)
        return NULL;
    mr_lc_state *part = mr_lc_copy_state(frame, state);
    part->path = path;
    state->path = mr_lc_and_not(g, state->path, condition);
    return part;
}

static mr_lc_cell *cell_of(mr_lc_tracer *t, const mr_lc_state *state, int index)
{
    const mr_lc_register *r = &state->registers[index];
    t->path = state->path;
    return r->cell ? r->cell : mr_lc_new_cell(t, r->value);
}

static void join(mr_lc_frame *frame, mr_lc_state *later, const mr_lc_state *earlier)
{
    mr_lc_tracer *t = frame->tracer;
    mr_lc_ref is_earlier = mr_lc_discriminant(t->graph, earlier->path, later->path);
    for (int i = 0; i < frame->prototype->register_count; i++) {
        mr_lc_register *r = &later->registers[i];
        if (r->cell || earlier->registers[i].cell) {
            mr_lc_cell *cell = cell_of(t, earlier, i);
            r->cell = mr_lc_join_cells(t, cell, cell_of(t, later, i));
        } else {
            r->value = mr_lc_choose(t, is_earlier, earlier->registers[i].value, r->value);
        }
    }
    later->path = mr_lc_or(t->graph, earlier->path, later->path);
    later->cost = MR_MAX(later->cost, earlier->cost);
    later->is_uncertain |= earlier->is_uncertain;
}

/* Counts only the trips at which some rows left the loop, since those might never end. */
static bool is_trip_too_many(mr_lc_frame *frame, const mr_lc_state *state)
{
    mr_lc_tracer *t = frame->tracer;
    while (frame->loops && frame->loops->order < state->order)
        frame->loops = frame->loops->outer;
    if (state->order % 2 == 0)
        return false;
    if (!frame->loops || frame->loops->order != state->order) {
        struct mr_lc_loop *loop = MR_LC_NEW(t->unit, struct mr_lc_loop, 1);
        *loop = (struct mr_lc_loop){state->order, 0, state->path, frame->loops};
        frame->loops = loop;
    }
    struct mr_lc_loop *loop = frame->loops;
    loop->trips += state->is_uncertain && state->path != loop->path;
    loop->path = state->path;
    t->has_long_loop |= loop->trips >= MR_LC_FEW_TRIPS;
    return loop->trips >= t->trips_max;
}

static void count_step(mr_lc_tracer *t, mr_lc_state *state)
{
    t->cost = ++state->cost;
    if (t->cost >= t->request->budget)
        mr_lc_reject(t->unit, "it might need more instructions than a job is allowed");
    if (++t->steps > STEPS_MAX)
        mr_lc_reject_size(t->unit);
}

mr_lc_state *mr_lc_next_state(mr_lc_frame *frame)
{
    mr_lc_tracer *t = frame->tracer;
    while (frame->waiting) {
        mr_lc_state *state = frame->waiting, *other = state->next;
        t->unit->file = frame->prototype->file;
        t->unit->line = frame->prototype->code[state->pc].line;
        for (; other && other->order == state->order && state->open_base < 0; other = other->next)
            join(frame, state, other);
        frame->waiting = other;
        t->path = state->path;
        if (!is_trip_too_many(frame, state)) {
            count_step(t, state);
            return state;
        }
        mr_lc_bail(t);
    }
    return NULL;
}
