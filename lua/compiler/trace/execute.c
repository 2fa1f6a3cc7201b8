/* Symbolic execution of bytecode: what each instruction does to a thread. */
#include "lua/compiler/trace/frames.h"
#include "lua/compiler/trace/indexing.h"
#include "lua/compiler/trace/loops.h"
#include "lua/compiler/trace/operators.h"
#include "lua/compiler/trace/partial_eval.h"
#include "lua/compiler/trace/traversals.h"

/* The registers of a `for`, from its A. A generic one counts its trips in the place that Lua keeps
 * for a value to close. */
enum { INDEX, LIMIT, STEP, COUNTED_VARIABLE };
enum { ITERATOR, SUBJECT, CONTROL, TRIPS, FIRST_VARIABLE };

/* The C of an MMBINI that follows a subtraction. */
enum { SUBTRACTION_EVENT = 7 };

typedef struct {
    mr_tracer *t;
    mr_frame *frame;
    mr_thread *thread;
    const mr_instruction *i;
} step;

static mr_value *get(const step *s, int index)
{
    return mr_get(s->thread, index);
}

static void set(const step *s, int index, mr_value *value)
{
    mr_set(s->t, s->thread, index, value);
}

static mr_value *constant(const step *s, int index)
{
    return mr_known_value(s->t, s->frame->prototype->constants[index]);
}

static mr_value *stored_operand(const step *s)
{
    return s->i->k ? constant(s, s->i->c) : get(s, s->i->c);
}

static void go_on(const step *s, int distance)
{
    mr_continue_at(s->frame, s->thread, s->thread->pc + distance);
}

/* `count` registers from `first`; or, if that is negative, all up to and with the open values. */
static mr_values take_values(const step *s, int first, int count)
{
    mr_thread *thread = s->thread;
    size_t fixed = (size_t)(count < 0 ? thread->open_base - first : count);
    size_t total = fixed + (count < 0 ? thread->open.count : 0);
    mr_values values = {MR_NEW(s->t->work, mr_value *, total), total};
    for (size_t n = 0; n < total; n++)
        values.items[n] = n < fixed ? get(s, first + (int)n) : thread->open.items[n - fixed];
    thread->open_base = -1;
    return values;
}

static void put_values(const step *s, int first, int count, mr_values values)
{
    if (count == LUA_MULTRET) {
        s->thread->open = values;
        s->thread->open_base = first;
    }
    for (int n = 0; n < count; n++)
        set(s, first + n, mr_value_at(s->t, values, (size_t)n));
}

static mr_value *read_upvalue(const step *s, int index)
{
    const mr_upvalue *upvalue = &s->frame->closure->upvalues[index];
    return upvalue->cell ? mr_read_cell(upvalue->cell) : mr_read_place(s->t, upvalue->place);
}

static void write_upvalue(const step *s)
{
    const mr_upvalue *upvalue = &s->frame->closure->upvalues[s->i->b];
    if (!upvalue->cell)
        mr_reject_value(s->t->work,
                        "it sets '%s', which outlives the call; do that in init or update",
                        upvalue->name);
    mr_write_cell(s->t, upvalue->cell, get(s, s->i->a));
}

static mr_value *make_closure(const step *s)
{
    const mr_prototype *prototype = &s->frame->prototype->children[s->i->b];
    mr_closure *closure = MR_NEW(s->t->work, mr_closure, 1);
    *closure =
        (mr_closure){prototype, MR_NEW(s->t->work, mr_upvalue, (size_t)prototype->capture_count)};
    for (int n = 0; n < prototype->capture_count; n++) {
        const mr_capture *capture = &prototype->captures[n];
        if (!capture->is_register) {
            closure->upvalues[n] = s->frame->closure->upvalues[capture->index];
            continue;
        }
        mr_register *shared = &s->thread->registers[capture->index];
        if (!shared->cell)
            shared->cell = mr_new_cell(s->t, shared->value);
        closure->upvalues[n].cell = shared->cell;
    }
    return mr_value_of(s->t, (mr_atom){MR_ATOM_CLOSURE, .closure = closure});
}

static mr_value *concatenate(const step *s)
{
    mr_value *text = get(s, s->i->a + s->i->b - 1);
    for (int n = s->i->b - 2; n >= 0; n--)
        text = mr_concatenate(s->t, get(s, s->i->a + n), text);
    return text;
}

/* The opcodes from ADD, and those from ADDK, are in the order of lua_arith's operations. */
static mr_value *arithmetic(const step *s)
{
    const mr_instruction *i = s->i;
    mr_value *b = get(s, i->b);
    if (i->op >= OP_ADD)
        return mr_arithmetic(s->t, (int)i->op - OP_ADD, b, get(s, i->c));
    if (i->op >= OP_ADDK && i->op <= OP_BXORK)
        return mr_arithmetic(s->t, (int)i->op - OP_ADDK, b, constant(s, i->c));
    mr_value *immediate = mr_integer_value(s->t, i->c);
    if (i->op == OP_SHLI)
        return mr_arithmetic(s->t, LUA_OPSHL, immediate, b);
    /* x - 0 is compiled as x + 0 for a number, but a numeral is still subtracted from. */
    if (i->op == OP_ADDI && i->c == 0 && i[1].c == SUBTRACTION_EVENT)
        mr_doubt(s->t, mr_has_type(s->t, b, LUA_TSTRING));
    return mr_arithmetic(s->t, i->op == OP_ADDI ? LUA_OPADD : LUA_OPSHR, b, immediate);
}

/* The new value of register A, or NULL if the instruction does more than set it. */
static mr_value *result_of(const step *s)
{
    mr_tracer *t = s->t;
    const mr_instruction *i = s->i;
    /* clang-format off */
    switch (i->op) {
    case OP_MOVE:       return get(s, i->b);
    case OP_LOADI:      return mr_integer_value(t, i->b);
    case OP_LOADF:      return mr_known_value(t, mr_known_float(i->b));
    case OP_LOADK:
    case OP_LOADKX:     return constant(s, i->b);
    case OP_LOADFALSE:
    case OP_LFALSESKIP: return mr_boolean_value(t, MR_FALSE);
    case OP_LOADTRUE:   return mr_boolean_value(t, MR_TRUE);
    case OP_GETUPVAL:   return read_upvalue(s, i->b);
    case OP_GETTABUP:   return mr_index(t, read_upvalue(s, i->b), constant(s, i->c));
    case OP_GETTABLE:   return mr_index(t, get(s, i->b), get(s, i->c));
    case OP_GETI:       return mr_index(t, get(s, i->b), mr_integer_value(t, i->c));
    case OP_GETFIELD:   return mr_index(t, get(s, i->b), constant(s, i->c));
    case OP_NEWTABLE:   return mr_new_table(t, i->c, i->b ? 1 << (i->b - 1) : 0);
    case OP_UNM:        return mr_arithmetic(t, LUA_OPUNM, get(s, i->b), NULL);
    case OP_BNOT:       return mr_arithmetic(t, LUA_OPBNOT, get(s, i->b), NULL);
    case OP_NOT:        return mr_boolean_value(t, mr_not(t->graph, mr_is_true(t, get(s, i->b))));
    case OP_LEN:        return mr_length(t, get(s, i->b));
    case OP_CONCAT:     return concatenate(s);
    case OP_CLOSURE:    return make_closure(s);
    default:            return i->op >= OP_ADDI && i->op <= OP_SHR ? arithmetic(s) : NULL;
    }
    /* clang-format on */
}

static void set_list(const step *s)
{
    mr_values items = take_values(s, s->i->a + 1, s->i->b ? s->i->b : -1);
    mr_value *table = mr_settle(s->t, get(s, s->i->a));
    if (table->count != 1 || table->cases[0].atom.kind != MR_ATOM_TABLE)
        mr_reject_value(s->t->work, "its table constructor is too hard to follow");
    mr_table_append(s->t, table->cases[0].atom.table, s->i->c, items);
}

static mr_values extra_arguments(const mr_frame *frame)
{
    mr_values all = frame->call->arguments;
    size_t named = (size_t)frame->prototype->parameter_count;
    return all.count > named ? (mr_values){all.items + named, all.count - named} : (mr_values){0};
}

static void find_method(const step *s)
{
    mr_value *owner = get(s, s->i->b), *key = stored_operand(s);
    set(s, s->i->a + 1, owner);
    set(s, s->i->a, mr_method(s->t, owner, key));
}

/* For an instruction that neither has one result nor affects control. */
static void apply_effect(const step *s)
{
    mr_tracer *t = s->t;
    const mr_instruction *i = s->i;
    /* clang-format off */
    switch (i->op) {
    case OP_LOADNIL:  put_values(s, i->a, i->b + 1, (mr_values){0}); break;
    case OP_SETUPVAL: write_upvalue(s); break;
    case OP_SETTABUP: mr_assign(t, read_upvalue(s, i->a), constant(s, i->b), stored_operand(s)); break;
    case OP_SETTABLE: mr_assign(t, get(s, i->a), get(s, i->b), stored_operand(s)); break;
    case OP_SETI:     mr_assign(t, get(s, i->a), mr_integer_value(t, i->b), stored_operand(s)); break;
    case OP_SETFIELD: mr_assign(t, get(s, i->a), constant(s, i->b), stored_operand(s)); break;
    case OP_SETLIST:  set_list(s); break;
    case OP_SELF:     find_method(s); break;
    case OP_VARARG:   put_values(s, i->a, i->c - 1, extra_arguments(s->frame)); break;
    case OP_MMBIN:    /* These three are for metamethods, and run only when the one before fails. */
    case OP_MMBINI:
    case OP_MMBINK:
    case OP_VARARGPREP:
    case OP_EXTRAARG: break;
    case OP_TBC:      mr_reject_value(t->work, "it has a <close> variable");
    default:          mr_reject_value(t->work, "it has an instruction that Lua 5.4 does not");
    }
    /* clang-format on */
}

static mr_ref condition_of(const step *s)
{
    mr_tracer *t = s->t;
    const mr_instruction *i = s->i;
    mr_value *a = get(s, i->a);
    /* clang-format off */
    switch (i->op) {
    case OP_EQ:      return mr_compare(t, LUA_OPEQ, a, get(s, i->b));
    case OP_LT:      return mr_compare(t, LUA_OPLT, a, get(s, i->b));
    case OP_LE:      return mr_compare(t, LUA_OPLE, a, get(s, i->b));
    case OP_EQK:     return mr_compare(t, LUA_OPEQ, a, constant(s, i->b));
    case OP_EQI:     return mr_compare(t, LUA_OPEQ, a, mr_integer_value(t, i->b));
    case OP_LTI:     return mr_compare(t, LUA_OPLT, a, mr_integer_value(t, i->b));
    case OP_LEI:     return mr_compare(t, LUA_OPLE, a, mr_integer_value(t, i->b));
    case OP_GTI:     return mr_compare(t, LUA_OPLT, mr_integer_value(t, i->b), a);
    case OP_GEI:     return mr_compare(t, LUA_OPLE, mr_integer_value(t, i->b), a);
    case OP_TEST:    return mr_is_true(t, a);
    default:         return mr_is_true(t, get(s, i->b));
    }
    /* clang-format on */
}

/* A test is followed by a jump, which is taken if its condition is `k`. */
static void branch(const step *s)
{
    mr_ref condition = condition_of(s);
    mr_thread *jumper =
        mr_split(s->frame, s->thread, s->i->k ? condition : mr_not(s->t->graph, condition));
    if (jumper) {
        s->t->path = jumper->path;
        if (s->i->op == OP_TESTSET)
            mr_set(s->t, jumper, s->i->a, get(s, s->i->b));
        jumper->cost++;
        mr_jump(s->frame, jumper, s->i + 1, true);
    }
    go_on(s, 2);
}

static void go_on_after(const step *s, const mr_call *call, int first_result)
{
    for (const mr_outcome *outcome = call->outcomes; outcome; outcome = outcome->next) {
        step after = *s;
        if (outcome->next)
            after.thread = mr_copy_thread(s->frame, s->thread);
        s->t->path = after.thread->path = outcome->path;
        after.thread->cost = outcome->cost;
        put_values(&after, first_result, call->wanted, outcome->results);
        go_on(&after, 1);
    }
}

/* A tail call is followed by a return of all its results, so it needs no case of its own. */
static void call_function(const step *s)
{
    const mr_instruction *i = s->i;
    mr_call call = {.arguments = take_values(s, i->a + 1, i->b - 1),
                    .wanted = i->op == OP_TAILCALL ? s->frame->call->wanted : i->c - 1,
                    .begins_loop = i[1].op == OP_TFORPREP && i[1].a == i->a};
    mr_trace_call(s->t, get(s, i->a), &call);
    if (i->op == OP_TAILCALL)
        call.wanted = LUA_MULTRET;
    go_on_after(s, &call, i->a);
}

static void return_values(const step *s)
{
    int count = s->i->op == OP_RETURN0 ? 0 : s->i->op == OP_RETURN1 ? 1 : s->i->b - 1;
    mr_return(s->t, s->frame->call, take_values(s, s->i->a, count));
}

static void count(const step *s)
{
    int a = s->i->a;
    bool is_first = s->i->op == OP_FORPREP;
    mr_value *limit = get(s, a + LIMIT), *stride = get(s, a + STEP);
    mr_value *index = is_first ? mr_begin_counting(s->t, get(s, a + INDEX), limit, stride)
                               : mr_arithmetic(s->t, LUA_OPADD, get(s, a + INDEX), stride);
    if (index == s->t->failure)
        return;
    set(s, a + INDEX, index);
    set(s, a + COUNTED_VARIABLE, index);
    mr_ref has_trip = mr_is_within_limit(s->t, index, limit, stride);
    mr_thread *jumper =
        mr_split(s->frame, s->thread, is_first ? mr_not(s->t->graph, has_trip) : has_trip);
    if (jumper)
        mr_jump(s->frame, jumper, s->i, has_trip != MR_TRUE);
    go_on(s, 1);
}

static void begin_iterating(const step *s)
{
    mr_tracer *t = s->t;
    int a = s->i->a;
    mr_known function;
    mr_doubt(t, mr_is_true(t, get(s, a + TRIPS)));
    set(s, a + TRIPS, mr_integer_value(t, 0));
    if (mr_is_known(t, get(s, a + ITERATOR), &function) &&
        strcmp(mr_library_name(t, function), "next") == 0 &&
        mr_has_type(t, get(s, a + CONTROL), LUA_TNIL) == MR_TRUE) {
        set(s, a + ITERATOR, mr_value_of(t, (mr_atom){MR_ATOM_PAIRS, .known = function}));
        set(s, a + SUBJECT, mr_begin_traversal(t, get(s, a + SUBJECT)));
    }
    mr_continue_at(s->frame, s->thread, s->i->target);
}

static void call_iterator(const step *s)
{
    mr_tracer *t = s->t;
    int a = s->i->a;
    mr_value *iterator = mr_settle(t, get(s, a + ITERATOR));
    if (iterator->count != 1 || iterator->cases[0].atom.kind < MR_ATOM_IPAIRS) {
        mr_call call = {.arguments = take_values(s, a + SUBJECT, 2), .wanted = s->i->c};
        mr_trace_call(t, iterator, &call);
        go_on_after(s, &call, a + FIRST_VARIABLE);
        return;
    }
    mr_known trips;
    if (!mr_is_known(t, get(s, a + TRIPS), &trips))
        mr_reject_value(t->work, "its loops are too tangled to unroll");
    set(s, a + TRIPS, mr_integer_value(t, trips.integer + 1));
    for (int n = 0; n < s->i->c; n++)
        set(s, a + FIRST_VARIABLE + n,
            mr_iterate(t, iterator->cases[0].atom, get(s, a + SUBJECT), trips.integer + 1, n));
    go_on(s, 1);
}

static void repeat_unless_nil(const step *s)
{
    mr_value *first = get(s, s->i->a + FIRST_VARIABLE);
    mr_ref has_trip = mr_not(s->t->graph, mr_has_type(s->t, first, LUA_TNIL));
    set(s, s->i->a + CONTROL, first);
    mr_thread *jumper = mr_split(s->frame, s->thread, has_trip);
    if (jumper)
        mr_jump(s->frame, jumper, s->i, has_trip != MR_TRUE);
    go_on(s, 1);
}

static void run_straight(const step *s)
{
    mr_value *result = result_of(s);
    if (!result)
        apply_effect(s);
    else if (!result->yes && result->count == 0)
        return;
    else
        set(s, s->i->a, result);
    go_on(s, s->i->op == OP_LFALSESKIP ? 2 : 1);
}

static void run(const step *s)
{
    mr_opcode op = s->i->op;
    if (op == OP_JMP)
        mr_jump(s->frame, s->thread, s->i, true);
    else if (op >= OP_EQ && op <= OP_TESTSET)
        branch(s);
    else if (op == OP_CALL || op == OP_TAILCALL)
        call_function(s);
    else if (op >= OP_RETURN && op <= OP_RETURN1)
        return_values(s);
    else if (op == OP_FORPREP || op == OP_FORLOOP)
        count(s);
    else if (op == OP_TFORPREP)
        begin_iterating(s);
    else if (op == OP_TFORCALL)
        call_iterator(s);
    else if (op == OP_TFORLOOP)
        repeat_unless_nil(s);
    else
        run_straight(s);
}

void mr_trace_closure(mr_tracer *t, const mr_closure *closure, mr_call *call)
{
    mr_frame frame = {
        .tracer = t, .closure = closure, .prototype = closure->prototype, .call = call};
    mr_open_frame(&frame);
    for (mr_thread *thread; (thread = mr_next_thread(&frame));)
        run(&(step){t, &frame, thread, &frame.prototype->code[thread->pc]});
}
