#include "lua/compiler/symbolic/calls.h"

#include "lua/compiler/symbolic/indexing.h"
#include "lua/compiler/symbolic/matches.h"
#include "lua/compiler/symbolic/partial_eval.h"

/* Well short of the depth at which the interpreter's own stack overflows. */
enum { DEPTH_MAX = 60 };

struct mr_lc_decoded {
    mr_lc_const function;
    mr_lc_closure closure;
    struct mr_lc_decoded *next;
};

void mr_lc_return_if(mr_lc_tracer *t, mr_lc_call *call, mr_lc_ref condition, mr_lc_values results)
{
    mr_lc_ref path = mr_lc_and(t->graph, t->path, condition);
    if (path == MR_LC_FALSE)
        return;
    size_t count = call->wanted == LUA_MULTRET ? results.count : (size_t)call->wanted;
    mr_lc_outcome *outcome = MR_LC_NEW(t->unit, mr_lc_outcome, 1);
    *outcome = (mr_lc_outcome){
        path, t->cost, {MR_LC_NEW(t->unit, mr_lc_value *, count), count}, call->outcomes};
    for (size_t i = 0; i < count; i++)
        outcome->results.items[i] = mr_lc_value_at(t, results, i);
    call->outcomes = outcome;
}

void mr_lc_return(mr_lc_tracer *t, mr_lc_call *call, mr_lc_values results)
{
    mr_lc_return_if(t, call, MR_LC_TRUE, results);
}

static void join(mr_lc_tracer *t, mr_lc_outcome *later, const mr_lc_outcome *earlier)
{
    mr_lc_ref is_earlier = mr_lc_discriminant(t->graph, earlier->path, later->path);
    mr_lc_value **results = later->results.items;
    for (size_t i = 0; i < later->results.count; i++)
        results[i] = mr_lc_choose(t, is_earlier, earlier->results.items[i], results[i]);
    later->path = mr_lc_or(t->graph, earlier->path, later->path);
    later->cost = MR_MAX(later->cost, earlier->cost);
}

/* Merges from the last return to the first, so that each needs only its own test. */
static void join_outcomes(mr_lc_tracer *t, mr_lc_outcome *outcomes)
{
    for (mr_lc_outcome *kept = outcomes; kept; kept = kept->next) {
        for (mr_lc_outcome **link = &kept->next; *link;) {
            if ((*link)->results.count == kept->results.count) {
                join(t, kept, *link);
                *link = (*link)->next;
            } else {
                link = &(*link)->next;
            }
        }
    }
}

static const mr_lc_closure *closure_of(mr_lc_tracer *t, mr_lc_const function)
{
    for (struct mr_lc_decoded *old = t->decoded; old; old = old->next) {
        if (mr_lc_const_equal(old->function, function))
            return &old->closure;
    }
    const mr_lc_prototype *prototype = mr_lc_decode(t->unit, function);
    mr_lc_upvalue *upvalues = MR_LC_NEW(t->unit, mr_lc_upvalue, (size_t)prototype->capture_count);
    for (int i = 0; i < prototype->capture_count; i++) {
        upvalues[i].location =
            (mr_lc_location){MR_LC_LOCATION_UPVALUE, function, mr_lc_const_integer(i + 1)};
        upvalues[i].name = prototype->captures[i].name;
    }
    struct mr_lc_decoded *decoded = MR_LC_NEW(t->unit, struct mr_lc_decoded, 1);
    *decoded = (struct mr_lc_decoded){function, {prototype, upvalues}, t->decoded};
    t->decoded = decoded;
    return &decoded->closure;
}

static bool is_in_c(lua_State *lua, mr_lc_const function)
{
    mr_lc_push_const(lua, function);
    bool is_c = lua_iscfunction(lua, -1);
    lua_pop(lua, 1);
    return is_c;
}

/* Recursion whose depth depends on the job is unrolled to a limit, like such a loop. */
static void enter(mr_lc_tracer *t, const mr_lc_closure *closure, mr_lc_call *call)
{
    if (t->path != MR_LC_TRUE && t->depth > MR_MAX(t->trips_max, DEPTH_MAX / 4)) {
        t->has_long_loop = true;
        mr_lc_bail(t);
        return;
    }
    if (t->depth > DEPTH_MAX)
        mr_lc_reject(t->unit, "its calls nest more than %d deep", DEPTH_MAX);
    const char *file = t->unit->file;
    int line = t->unit->line;
    t->depth++;
    mr_lc_trace_closure(t, closure, call);
    t->depth--;
    if (t->depth) {
        t->unit->file = file;
        t->unit->line = line;
    }
}

static void call_atom(mr_lc_tracer *t, mr_lc_atom function, mr_lc_call *call)
{
    if (!(mr_lc_atom_types(t, function) & MR_LC_TYPE(LUA_TFUNCTION)))
        mr_lc_bail(t);
    else if (function.kind == MR_LC_ATOM_CLOSURE)
        enter(t, function.closure, call);
    else if (function.kind == MR_LC_ATOM_MATCHER)
        mr_lc_call_matcher(t, function.matcher, call);
    else if (function.kind != MR_LC_ATOM_CONST)
        mr_lc_reject(t->unit, "which function it calls cannot be told beforehand");
    else if (is_in_c(t->unit->lua, function.constant) || *mr_lc_library_name(t, function.constant))
        mr_lc_trace_library_call(t, function.constant, call);
    else
        enter(t, closure_of(t, function.constant), call);
}

void mr_lc_trace_call(mr_lc_tracer *t, mr_lc_value *function, mr_lc_call *call)
{
    mr_lc_ref path = t->path;
    int64_t cost = t->cost;
    function = mr_lc_enumerate(t, function, MR_LC_MANY_TABLES);
    for (size_t i = 0; i < function->count; i++) {
        t->path = mr_lc_and(t->graph, path, function->cases[i].guard);
        t->cost = cost;
        call_atom(t, function->cases[i].atom, call);
    }
    t->path = path;
    join_outcomes(t, call->outcomes);
}
