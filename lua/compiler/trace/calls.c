#include "lua/compiler/trace/calls.h"

#include "lua/compiler/trace/indexing.h"
#include "lua/compiler/trace/matches.h"
#include "lua/compiler/trace/partial_eval.h"

/* Well short of the depth at which the interpreter's own stack overflows. */
enum { DEPTH_MAX = 60 };

struct mr_decoded {
    mr_known function;
    mr_closure closure;
    struct mr_decoded *next;
};

void mr_return_if(mr_tracer *t, mr_call *call, mr_ref condition, mr_values results)
{
    mr_ref path = mr_and(t->graph, t->path, condition);
    if (path == MR_FALSE)
        return;
    size_t count = call->wanted == LUA_MULTRET ? results.count : (size_t)call->wanted;
    mr_outcome *outcome = MR_NEW(t->work, mr_outcome, 1);
    *outcome =
        (mr_outcome){path, t->cost, {MR_NEW(t->work, mr_value *, count), count}, call->outcomes};
    for (size_t i = 0; i < count; i++)
        outcome->results.items[i] = mr_value_at(t, results, i);
    call->outcomes = outcome;
}

void mr_return(mr_tracer *t, mr_call *call, mr_values results)
{
    mr_return_if(t, call, MR_TRUE, results);
}

static void join(mr_tracer *t, mr_outcome *later, const mr_outcome *earlier)
{
    mr_ref is_earlier = mr_tell_apart(t->graph, earlier->path, later->path);
    mr_value **results = later->results.items;
    for (size_t i = 0; i < later->results.count; i++)
        results[i] = mr_choose(t, is_earlier, earlier->results.items[i], results[i]);
    later->path = mr_or(t->graph, earlier->path, later->path);
    later->cost = MR_MAX(later->cost, earlier->cost);
}

/* From the last return to the first, so that each is told from the rest by its own test alone. */
static void join_outcomes(mr_tracer *t, mr_outcome *outcomes)
{
    for (mr_outcome *kept = outcomes; kept; kept = kept->next) {
        for (mr_outcome **link = &kept->next; *link;) {
            if ((*link)->results.count == kept->results.count) {
                join(t, kept, *link);
                *link = (*link)->next;
            } else {
                link = &(*link)->next;
            }
        }
    }
}

static const mr_closure *closure_of(mr_tracer *t, mr_known function)
{
    for (struct mr_decoded *old = t->decoded; old; old = old->next) {
        if (mr_known_same(old->function, function))
            return &old->closure;
    }
    const mr_prototype *prototype = mr_decode(t->work, function);
    mr_upvalue *upvalues = MR_NEW(t->work, mr_upvalue, (size_t)prototype->capture_count);
    for (int i = 0; i < prototype->capture_count; i++) {
        upvalues[i].place = (mr_place){MR_PLACE_UPVALUE, function, mr_known_integer(i + 1)};
        upvalues[i].name = prototype->captures[i].name;
    }
    struct mr_decoded *decoded = MR_NEW(t->work, struct mr_decoded, 1);
    *decoded = (struct mr_decoded){function, {prototype, upvalues}, t->decoded};
    t->decoded = decoded;
    return &decoded->closure;
}

static bool is_in_c(lua_State *lua, mr_known function)
{
    mr_push_known(lua, function);
    bool is_c = lua_iscfunction(lua, -1);
    lua_pop(lua, 1);
    return is_c;
}

/* Recursion that the job decides is cut short, as such a loop is. */
static void enter(mr_tracer *t, const mr_closure *closure, mr_call *call)
{
    if (t->path != MR_TRUE && t->depth > MR_MAX(t->trips_max, DEPTH_MAX / 4)) {
        t->has_long_loop = true;
        mr_give_up(t);
        return;
    }
    if (t->depth > DEPTH_MAX)
        mr_reject_value(t->work, "its calls nest more than %d deep", DEPTH_MAX);
    const char *file = t->work->file;
    int line = t->work->line;
    t->depth++;
    mr_trace_closure(t, closure, call);
    t->depth--;
    if (t->depth) {
        t->work->file = file;
        t->work->line = line;
    }
}

static void call_atom(mr_tracer *t, mr_atom function, mr_call *call)
{
    if (!(mr_atom_types(t, function) & MR_TYPE_SET(LUA_TFUNCTION)))
        mr_give_up(t);
    else if (function.kind == MR_ATOM_CLOSURE)
        enter(t, function.closure, call);
    else if (function.kind == MR_ATOM_MATCHER)
        mr_call_matcher(t, function.matcher, call);
    else if (function.kind != MR_ATOM_KNOWN)
        mr_reject_value(t->work, "which function it calls cannot be told beforehand");
    else if (is_in_c(t->work->lua, function.known) || *mr_library_name(t, function.known))
        mr_trace_library_call(t, function.known, call);
    else
        enter(t, closure_of(t, function.known), call);
}

void mr_trace_call(mr_tracer *t, mr_value *function, mr_call *call)
{
    mr_ref path = t->path;
    int64_t cost = t->cost;
    function = mr_enumerate(t, function, MR_MANY_TABLES);
    for (size_t i = 0; i < function->count; i++) {
        t->path = mr_and(t->graph, path, function->cases[i].guard);
        t->cost = cost;
        call_atom(t, function->cases[i].atom, call);
    }
    t->path = path;
    join_outcomes(t, call->outcomes);
}
