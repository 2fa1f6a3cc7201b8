#include "lua/compiler/trace/frames.h"

enum { STEPS_MAX = 100000 };

struct mr_loop {
    int turn;
    int trips; /* Those that the job decided. */
    mr_ref path;
    struct mr_loop *outer;
};

static size_t thread_size(const mr_frame *frame)
{
    return sizeof(mr_thread) + (size_t)frame->prototype->register_count * sizeof(mr_register);
}

mr_thread *mr_copy_thread(mr_frame *frame, const mr_thread *thread)
{
    return memcpy(mr_allocate(frame->tracer->work, thread_size(frame)), thread, thread_size(frame));
}

void mr_open_frame(mr_frame *frame)
{
    mr_tracer *t = frame->tracer;
    mr_thread *thread = mr_allocate(t->work, thread_size(frame));
    *thread = (mr_thread){.path = t->path, .cost = t->cost, .open_base = -1};
    for (int i = 0; i < frame->prototype->register_count; i++) {
        bool is_parameter = i < frame->prototype->parameter_count;
        thread->registers[i].value =
            is_parameter ? mr_value_at(t, frame->call->arguments, (size_t)i) : t->nil;
    }
    frame->waiting = thread;
}

/* Variables that go out of scope at `pc` do so before threads are joined there. */
static int skip_closing(const mr_frame *frame, mr_thread *thread, int pc)
{
    for (const mr_instruction *code = frame->prototype->code; code[pc].op == OP_CLOSE; pc++) {
        for (int i = code[pc].a; i < frame->prototype->register_count; i++)
            thread->registers[i] = (mr_register){.value = mr_get(thread, i)};
        thread->cost++;
    }
    return pc;
}

static void enqueue(mr_frame *frame, mr_thread *thread)
{
    if (thread->path == MR_FALSE)
        return;
    mr_thread **link = &frame->waiting;
    while (*link && (*link)->turn < thread->turn)
        link = &(*link)->next;
    thread->next = *link;
    *link = thread;
}

void mr_continue_at(mr_frame *frame, mr_thread *thread, int pc)
{
    thread->pc = skip_closing(frame, thread, pc);
    thread->turn = 2 * thread->pc;
    enqueue(frame, thread);
}

void mr_jump(mr_frame *frame, mr_thread *thread, const mr_instruction *jump, bool is_uncertain)
{
    if (&frame->prototype->code[jump->target] > jump) {
        mr_continue_at(frame, thread, jump->target);
        return;
    }
    thread->pc = skip_closing(frame, thread, jump->target);
    thread->turn = 2 * jump->loop_end + 1;
    thread->is_uncertain = is_uncertain;
    enqueue(frame, thread);
}

mr_thread *mr_split(mr_frame *frame, mr_thread *thread, mr_ref condition)
{
    mr_graph *g = frame->tracer->graph;
    mr_ref path = mr_and(g, thread->path, condition);
    if (path == MR_FALSE)
        return NULL;
    mr_thread *part = mr_copy_thread(frame, thread);
    part->path = path;
    thread->path = mr_and(g, thread->path, mr_not(g, condition));
    return part;
}

static mr_cell *cell_of(mr_tracer *t, const mr_thread *thread, int index)
{
    const mr_register *r = &thread->registers[index];
    t->path = thread->path;
    return r->cell ? r->cell : mr_new_cell(t, r->value);
}

static void join(mr_frame *frame, mr_thread *later, const mr_thread *earlier)
{
    mr_tracer *t = frame->tracer;
    mr_ref is_earlier = mr_tell_apart(t->graph, earlier->path, later->path);
    for (int i = 0; i < frame->prototype->register_count; i++) {
        mr_register *r = &later->registers[i];
        if (r->cell || earlier->registers[i].cell) {
            mr_cell *cell = cell_of(t, earlier, i);
            r->cell = mr_join_cells(t, cell, cell_of(t, later, i));
        } else {
            r->value = mr_choose(t, is_earlier, earlier->registers[i].value, r->value);
        }
    }
    later->path = mr_or(t->graph, earlier->path, later->path);
    later->cost = MR_MAX(later->cost, earlier->cost);
    later->is_uncertain |= earlier->is_uncertain;
}

/* Counts the trips that have lost rows, which nothing but the job would ever end. */
static bool is_trip_too_many(mr_frame *frame, const mr_thread *thread)
{
    mr_tracer *t = frame->tracer;
    while (frame->loops && frame->loops->turn < thread->turn)
        frame->loops = frame->loops->outer;
    if (thread->turn % 2 == 0)
        return false;
    if (!frame->loops || frame->loops->turn != thread->turn) {
        struct mr_loop *loop = MR_NEW(t->work, struct mr_loop, 1);
        *loop = (struct mr_loop){thread->turn, 0, thread->path, frame->loops};
        frame->loops = loop;
    }
    struct mr_loop *loop = frame->loops;
    loop->trips += thread->is_uncertain && thread->path != loop->path;
    loop->path = thread->path;
    t->has_long_loop |= loop->trips >= MR_FEW_TRIPS;
    return loop->trips >= t->trips_max;
}

static void count_step(mr_tracer *t, mr_thread *thread)
{
    t->cost = ++thread->cost;
    if (t->cost >= t->request->budget)
        mr_reject_value(t->work, "it might need more instructions than a job is allowed");
    if (++t->steps > STEPS_MAX)
        mr_refuse_size(t->work);
}

mr_thread *mr_next_thread(mr_frame *frame)
{
    mr_tracer *t = frame->tracer;
    while (frame->waiting) {
        mr_thread *thread = frame->waiting, *other = thread->next;
        t->work->file = frame->prototype->file;
        t->work->line = frame->prototype->code[thread->pc].line;
        for (; other && other->turn == thread->turn && thread->open_base < 0; other = other->next)
            join(frame, thread, other);
        frame->waiting = other;
        t->path = thread->path;
        if (!is_trip_too_many(frame, thread)) {
            count_step(t, thread);
            return thread;
        }
        mr_give_up(t);
    }
    return NULL;
}
