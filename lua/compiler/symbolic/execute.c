/* Symbolic execution of bytecode: what each instruction does to an execution state. */
#include "lua/compiler/symbolic/frames.h"
#include "lua/compiler/symbolic/indexing.h"
#include "lua/compiler/symbolic/loops.h"
#include "lua/compiler/symbolic/operators.h"
#include "lua/compiler/symbolic/partial_eval.h"
#include "lua/compiler/symbolic/persistent.h"
#include "lua/compiler/symbolic/traversals.h"

/* The registers of a `for`, from its A. A generic one counts its trips in the place that Lua keeps
 * for a value to close. */
enum { INDEX, LIMIT, STEP, COUNTED_VARIABLE };
enum { ITERATOR, SUBJECT, CONTROL, TRIPS, FIRST_VARIABLE };

/* The C of an MMBINI that follows a subtraction. */
enum { SUBTRACTION_EVENT = 7 };

typedef struct {
    mr_lc_tracer *t;
    mr_lc_frame *frame;
    mr_lc_state *state;
    const mr_lc_instruction *i;
} step;

static mr_lc_value *get(const step *s, int index)
{
    return mr_lc_get_register(s->state, index);
}

static void set(const step *s, int index, mr_lc_value *value)
{
    mr_lc_set_register(s->t, s->state, index, value);
}

static mr_lc_value *k_operand(const step *s, int index)
{
    return mr_lc_const_value(s->t, s->frame->prototype->constants[index]);
}

static mr_lc_value *stored_operand(const step *s)
{
    return s->i->k ? k_operand(s, s->i->c) : get(s, s->i->c);
}

static void advance(const step *s, int distance)
{
    mr_lc_continue_at(s->frame, s->state, s->state->pc + distance);
}

/* Returns `count` registers from `first`; if `count` is negative, all up to the last open value. */
static mr_lc_values take_values(const step *s, int first, int count)
{
    mr_lc_state *state = s->state;
    size_t fixed = (size_t)(count < 0 ? state->open_base - first : count);
    size_t total = fixed + (count < 0 ? state->open.count : 0);
    mr_lc_values values = {MR_LC_NEW(s->t->unit, mr_lc_value *, total), total};
    for (size_t n = 0; n < total; n++)
        values.items[n] = n < fixed ? get(s, first + (int)n) : state->open.items[n - fixed];
    state->open_base = -1;
    return values;
}

static void put_values(const step *s, int first, int count, mr_lc_values values)
{
    if (count == LUA_MULTRET) {
        s->state->open = values;
        s->state->open_base = first;
    }
    for (int n = 0; n < count; n++)
        set(s, first + n, mr_lc_value_at(s->t, values, (size_t)n));
}

static mr_lc_value *read_upvalue(const step *s, int index)
{
    const mr_lc_upvalue *upvalue = &s->frame->closure->upvalues[index];
    return upvalue->cell ? mr_lc_read_cell(upvalue->cell)
                         : mr_lc_read_persistent(s->t, upvalue->location);
}

static void write_upvalue(const step *s)
{
    const mr_lc_upvalue *upvalue = &s->frame->closure->upvalues[s->i->b];
    if (upvalue->cell)
        mr_lc_write_cell(s->t, upvalue->cell, get(s, s->i->a));
    else
        mr_lc_write_persistent(s->t, upvalue->location, upvalue->name, get(s, s->i->a));
}

static mr_lc_value *make_closure(const step *s)
{
    const mr_lc_prototype *prototype = &s->frame->prototype->children[s->i->b];
    mr_lc_closure *closure = MR_LC_NEW(s->t->unit, mr_lc_closure, 1);
    *closure = (mr_lc_closure){
        prototype, MR_LC_NEW(s->t->unit, mr_lc_upvalue, (size_t)prototype->capture_count)};
    for (int n = 0; n < prototype->capture_count; n++) {
        const mr_lc_upvalue_desc *capture = &prototype->captures[n];
        if (!capture->is_register) {
            closure->upvalues[n] = s->frame->closure->upvalues[capture->index];
            continue;
        }
        mr_lc_register *shared = &s->state->registers[capture->index];
        if (!shared->cell)
            shared->cell = mr_lc_new_cell(s->t, shared->value);
        closure->upvalues[n].cell = shared->cell;
    }
    return mr_lc_value_of(s->t, (mr_lc_atom){MR_LC_ATOM_CLOSURE, .closure = closure});
}

static mr_lc_value *concatenate(const step *s)
{
    mr_lc_value *text = get(s, s->i->a + s->i->b - 1);
    for (int n = s->i->b - 2; n >= 0; n--)
        text = mr_lc_concat(s->t, get(s, s->i->a + n), text);
    return text;
}

/* The opcodes from ADD, and those from ADDK, are in the order of lua_arith's operations. */
static mr_lc_value *arithmetic(const step *s)
{
    const mr_lc_instruction *i = s->i;
    mr_lc_value *b = get(s, i->b);
    if (i->op >= OP_ADD)
        return mr_lc_arith(s->t, (int)i->op - OP_ADD, b, get(s, i->c));
    if (i->op >= OP_ADDK && i->op <= OP_BXORK)
        return mr_lc_arith(s->t, (int)i->op - OP_ADDK, b, k_operand(s, i->c));
    mr_lc_value *immediate = mr_lc_integer(s->t, i->c);
    if (i->op == OP_SHLI)
        return mr_lc_arith(s->t, LUA_OPSHL, immediate, b);
    /* x - 0 is compiled as x + 0 for a number, but a numeral is still subtracted from. */
    if (i->op == OP_ADDI && i->c == 0 && i[1].c == SUBTRACTION_EVENT)
        mr_lc_bail_if(s->t, mr_lc_has_type(s->t, b, LUA_TSTRING));
    return mr_lc_arith(s->t, i->op == OP_ADDI ? LUA_OPADD : LUA_OPSHR, b, immediate);
}

/* Returns the new value of register A, or NULL if the instruction does more than set it. */
static mr_lc_value *result_of(const step *s)
{
    mr_lc_tracer *t = s->t;
    const mr_lc_instruction *i = s->i;
    /* clang-format off */
    switch (i->op) {
    case OP_MOVE:       return get(s, i->b);
    case OP_LOADI:      return mr_lc_integer(t, i->b);
    case OP_LOADF:      return mr_lc_const_value(t, mr_lc_const_float(i->b));
    case OP_LOADK:
    case OP_LOADKX:     return k_operand(s, i->b);
    case OP_LOADFALSE:
    case OP_LFALSESKIP: return mr_lc_boolean(t, MR_LC_FALSE);
    case OP_LOADTRUE:   return mr_lc_boolean(t, MR_LC_TRUE);
    case OP_GETUPVAL:   return read_upvalue(s, i->b);
    case OP_GETTABUP:   return mr_lc_index(t, read_upvalue(s, i->b), k_operand(s, i->c));
    case OP_GETTABLE:   return mr_lc_index(t, get(s, i->b), get(s, i->c));
    case OP_GETI:       return mr_lc_index(t, get(s, i->b), mr_lc_integer(t, i->c));
    case OP_GETFIELD:   return mr_lc_index(t, get(s, i->b), k_operand(s, i->c));
    case OP_NEWTABLE:   return mr_lc_new_table(t, i->c, i->b ? 1 << (i->b - 1) : 0);
    case OP_UNM:        return mr_lc_arith(t, LUA_OPUNM, get(s, i->b), NULL);
    case OP_BNOT:       return mr_lc_arith(t, LUA_OPBNOT, get(s, i->b), NULL);
    case OP_NOT:        return mr_lc_boolean(t, mr_lc_not(t->graph, mr_lc_is_true(t, get(s, i->b))));
    case OP_LEN:        return mr_lc_length(t, get(s, i->b));
    case OP_CONCAT:     return concatenate(s);
    case OP_CLOSURE:    return make_closure(s);
    default:            return i->op >= OP_ADDI && i->op <= OP_SHR ? arithmetic(s) : NULL;
    }
    /* clang-format on */
}

static void set_list(const step *s)
{
    mr_lc_values items = take_values(s, s->i->a + 1, s->i->b ? s->i->b : -1);
    mr_lc_value *table = mr_lc_resolve(s->t, get(s, s->i->a));
    if (table->count != 1 || table->cases[0].atom.kind != MR_LC_ATOM_TABLE)
        mr_lc_reject(s->t->unit, "its table constructor is too hard to follow");
    mr_lc_table_append(s->t, table->cases[0].atom.table, s->i->c, items);
}

static mr_lc_values extra_arguments(const mr_lc_frame *frame)
{
    mr_lc_values all = frame->call->arguments;
    size_t named = (size_t)frame->prototype->parameter_count;
    return all.count > named ? (mr_lc_values){all.items + named, all.count - named}
                             : (mr_lc_values){0};
}

static void find_method(const step *s)
{
    mr_lc_value *owner = get(s, s->i->b), *key = stored_operand(s);
    set(s, s->i->a + 1, owner);
    set(s, s->i->a, mr_lc_method(s->t, owner, key));
}

/* Executes an instruction that neither has one result nor affects control flow. */
static void apply_effect(const step *s)
{
    mr_lc_tracer *t = s->t;
    const mr_lc_instruction *i = s->i;
    /* clang-format off */
    switch (i->op) {
    case OP_LOADNIL:  put_values(s, i->a, i->b + 1, (mr_lc_values){0}); break;
    case OP_SETUPVAL: write_upvalue(s); break;
    case OP_SETTABUP: mr_lc_assign(t, read_upvalue(s, i->a), k_operand(s, i->b), stored_operand(s)); break;
    case OP_SETTABLE: mr_lc_assign(t, get(s, i->a), get(s, i->b), stored_operand(s)); break;
    case OP_SETI:     mr_lc_assign(t, get(s, i->a), mr_lc_integer(t, i->b), stored_operand(s)); break;
    case OP_SETFIELD: mr_lc_assign(t, get(s, i->a), k_operand(s, i->b), stored_operand(s)); break;
    case OP_SETLIST:  set_list(s); break;
    case OP_SELF:     find_method(s); break;
    case OP_VARARG:   put_values(s, i->a, i->c - 1, extra_arguments(s->frame)); break;
    case OP_MMBIN:    /* These three are for metamethods, and run only when the one before fails. */
    case OP_MMBINI:
    case OP_MMBINK:
    case OP_VARARGPREP:
    case OP_EXTRAARG: break;
    case OP_TBC:      mr_lc_reject(t->unit, "it has a <close> variable");
    default:          mr_lc_reject(t->unit, "it has an instruction that Lua 5.4 does not");
    }
    /* clang-format on */
}

static mr_lc_ref condition_of(const step *s)
{
    mr_lc_tracer *t = s->t;
    const mr_lc_instruction *i = s->i;
    mr_lc_value *a = get(s, i->a);
    /* clang-format off */
    switch (i->op) {
    case OP_EQ:      return mr_lc_compare(t, LUA_OPEQ, a, get(s, i->b));
    case OP_LT:      return mr_lc_compare(t, LUA_OPLT, a, get(s, i->b));
    case OP_LE:      return mr_lc_compare(t, LUA_OPLE, a, get(s, i->b));
    case OP_EQK:     return mr_lc_compare(t, LUA_OPEQ, a, k_operand(s, i->b));
    case OP_EQI:     return mr_lc_compare(t, LUA_OPEQ, a, mr_lc_integer(t, i->b));
    case OP_LTI:     return mr_lc_compare(t, LUA_OPLT, a, mr_lc_integer(t, i->b));
    case OP_LEI:     return mr_lc_compare(t, LUA_OPLE, a, mr_lc_integer(t, i->b));
    case OP_GTI:     return mr_lc_compare(t, LUA_OPLT, mr_lc_integer(t, i->b), a);
    case OP_GEI:     return mr_lc_compare(t, LUA_OPLE, mr_lc_integer(t, i->b), a);
    case OP_TEST:    return mr_lc_is_true(t, a);
    default:         return mr_lc_is_true(t, get(s, i->b));
    }
    /* clang-format on */
}

/* A test is followed by a jump, which is taken if its condition is `k`. */
static void branch(const step *s)
{
    mr_lc_ref condition = condition_of(s);
    mr_lc_state *taken =
        mr_lc_fork(s->frame, s->state, s->i->k ? condition : mr_lc_not(s->t->graph, condition));
    if (taken) {
        s->t->path = taken->path;
        if (s->i->op == OP_TESTSET)
            mr_lc_set_register(s->t, taken, s->i->a, get(s, s->i->b));
        taken->cost++;
        mr_lc_jump(s->frame, taken, s->i + 1, true);
    }
    advance(s, 2);
}

static void continue_after_call(const step *s, const mr_lc_call *call, int first_result)
{
    for (const mr_lc_outcome *outcome = call->outcomes; outcome; outcome = outcome->next) {
        step after = *s;
        if (outcome->next)
            after.state = mr_lc_copy_state(s->frame, s->state);
        s->t->path = after.state->path = outcome->path;
        after.state->cost = outcome->cost;
        put_values(&after, first_result, call->wanted, outcome->results);
        advance(&after, 1);
    }
}

/* A tail call is followed by a return of all its results, so it needs no case of its own. */
static void call_function(const step *s)
{
    const mr_lc_instruction *i = s->i;
    mr_lc_call call = {.arguments = take_values(s, i->a + 1, i->b - 1),
                       .wanted = i->op == OP_TAILCALL ? s->frame->call->wanted : i->c - 1,
                       .begins_loop = i[1].op == OP_TFORPREP && i[1].a == i->a};
    mr_lc_trace_call(s->t, get(s, i->a), &call);
    if (i->op == OP_TAILCALL)
        call.wanted = LUA_MULTRET;
    continue_after_call(s, &call, i->a);
}

static void return_values(const step *s)
{
    int count = s->i->op == OP_RETURN0 ? 0 : s->i->op == OP_RETURN1 ? 1 : s->i->b - 1;
    mr_lc_return(s->t, s->frame->call, take_values(s, s->i->a, count));
}

static void count(const step *s)
{
    int a = s->i->a;
    bool is_first = s->i->op == OP_FORPREP;
    mr_lc_value *limit = get(s, a + LIMIT), *stride = get(s, a + STEP);
    mr_lc_value *index = is_first ? mr_lc_begin_numeric_for(s->t, get(s, a + INDEX), limit, stride)
                                  : mr_lc_arith(s->t, LUA_OPADD, get(s, a + INDEX), stride);
    if (index == s->t->failure)
        return;
    set(s, a + INDEX, index);
    set(s, a + COUNTED_VARIABLE, index);
    mr_lc_ref has_trip = mr_lc_is_within_limit(s->t, index, limit, stride);
    mr_lc_state *taken =
        mr_lc_fork(s->frame, s->state, is_first ? mr_lc_not(s->t->graph, has_trip) : has_trip);
    if (taken)
        mr_lc_jump(s->frame, taken, s->i, has_trip != MR_LC_TRUE);
    advance(s, 1);
}

static void begin_iterating(const step *s)
{
    mr_lc_tracer *t = s->t;
    int a = s->i->a;
    mr_lc_const function;
    mr_lc_bail_if(t, mr_lc_is_true(t, get(s, a + TRIPS)));
    set(s, a + TRIPS, mr_lc_integer(t, 0));
    if (mr_lc_is_const(t, get(s, a + ITERATOR), &function) &&
        strcmp(mr_lc_library_name(t, function), "next") == 0 &&
        mr_lc_has_type(t, get(s, a + CONTROL), LUA_TNIL) == MR_LC_TRUE) {
        set(s, a + ITERATOR, mr_lc_value_of(t, (mr_lc_atom){.kind = MR_LC_ATOM_PAIRS}));
        set(s, a + SUBJECT, mr_lc_begin_traversal(t, get(s, a + SUBJECT)));
    }
    mr_lc_continue_at(s->frame, s->state, s->i->target);
}

static void call_iterator(const step *s)
{
    mr_lc_tracer *t = s->t;
    int a = s->i->a;
    mr_lc_value *iterator = mr_lc_resolve(t, get(s, a + ITERATOR));
    if (iterator->count != 1 || iterator->cases[0].atom.kind < MR_LC_ATOM_IPAIRS) {
        mr_lc_call call = {.arguments = take_values(s, a + SUBJECT, 2), .wanted = s->i->c};
        mr_lc_trace_call(t, iterator, &call);
        continue_after_call(s, &call, a + FIRST_VARIABLE);
        return;
    }
    mr_lc_const trips;
    if (!mr_lc_is_const(t, get(s, a + TRIPS), &trips))
        mr_lc_reject(t->unit, "its loops are too tangled to unroll");
    set(s, a + TRIPS, mr_lc_integer(t, trips.integer + 1));
    for (int n = 0; n < s->i->c; n++)
        set(s, a + FIRST_VARIABLE + n,
            mr_lc_iterate(t, iterator->cases[0].atom, get(s, a + SUBJECT), trips.integer + 1, n));
    advance(s, 1);
}

static void repeat_unless_nil(const step *s)
{
    mr_lc_value *first = get(s, s->i->a + FIRST_VARIABLE);
    mr_lc_ref has_trip = mr_lc_not(s->t->graph, mr_lc_has_type(s->t, first, LUA_TNIL));
    set(s, s->i->a + CONTROL, first);
    mr_lc_state *taken = mr_lc_fork(s->frame, s->state, has_trip);
    if (taken)
        mr_lc_jump(s->frame, taken, s->i, has_trip != MR_LC_TRUE);
    advance(s, 1);
}

static void run_straight(const step *s)
{
    mr_lc_value *result = result_of(s);
    if (!result)
        apply_effect(s);
    else if (!result->yes && result->count == 0)
        return;
    else
        set(s, s->i->a, result);
    advance(s, s->i->op == OP_LFALSESKIP ? 2 : 1);
}

static void run(const step *s)
{
    mr_lc_opcode op = s->i->op;
    if (op == OP_JMP)
        mr_lc_jump(s->frame, s->state, s->i, true);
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

void mr_lc_trace_closure(mr_lc_tracer *t, const mr_lc_closure *closure, mr_lc_call *call)
{
    mr_lc_frame frame = {
        .tracer = t, .closure = closure, .prototype = closure->prototype, .call = call};
    mr_lc_open_frame(&frame);
    for (mr_lc_state *state; (state = mr_lc_next_state(&frame));)
        run(&(step){t, &frame, state, &frame.prototype->code[state->pc]});
}
