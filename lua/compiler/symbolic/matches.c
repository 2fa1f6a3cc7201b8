#include "lua/compiler/symbolic/matches.h"

#include "lua/compiler/symbolic/partial_eval.h"

struct mr_lc_matcher {
    mr_lc_value *matches;
    mr_lc_cell *calls; /* The number of calls so far. */
};

mr_lc_value *mr_lc_capture_of(mr_lc_tracer *t, mr_lc_value *matches, int64_t trip, int result)
{
    mr_lc_value *match = mr_lc_list_value(t, matches, trip, MR_LC_ANY_TYPE);
    mr_lc_ref is_over = mr_lc_has_type(t, match, LUA_TNIL);
    if (trip > MR_LC_MATCHES_MAX) {
        mr_lc_require(t, is_over);
        return t->nil;
    }
    if (is_over == MR_LC_TRUE)
        return t->nil;
    uint32_t types = MR_LC_STRING | MR_LC_NUMBER | (result ? MR_LC_NIL : 0);
    return mr_lc_choose(t, is_over, t->nil, mr_lc_list_value(t, match, result + 1, types));
}

static mr_lc_values captures_of(mr_lc_tracer *t, mr_lc_value *matches, int64_t trip, int count)
{
    mr_lc_values captures = {MR_LC_NEW(t->unit, mr_lc_value *, (size_t)count), (size_t)count};
    for (int i = 0; i < count; i++)
        captures.items[i] = mr_lc_capture_of(t, matches, trip, i);
    return captures;
}

mr_lc_value *mr_lc_new_matcher(mr_lc_tracer *t, mr_lc_value *matches)
{
    mr_lc_matcher *matcher = MR_LC_NEW(t->unit, mr_lc_matcher, 1);
    *matcher = (mr_lc_matcher){matches, mr_lc_new_cell(t, mr_lc_integer(t, 0))};
    return mr_lc_value_of(t, (mr_lc_atom){MR_LC_ATOM_MATCHER, .matcher = matcher});
}

void mr_lc_call_matcher(mr_lc_tracer *t, const mr_lc_matcher *matcher, mr_lc_call *call)
{
    mr_lc_const calls;
    if (!mr_lc_is_const(t, mr_lc_read_cell(matcher->calls), &calls))
        mr_lc_reject(t->unit, "how often it has called gmatch's iterator depends on the job");
    if (call->wanted == LUA_MULTRET)
        mr_lc_reject(t->unit, "it passes on all results of gmatch's iterator; put them in locals");
    mr_lc_write_cell(t, matcher->calls, mr_lc_integer(t, calls.integer + 1));
    mr_lc_return(t, call, captures_of(t, matcher->matches, calls.integer + 1, call->wanted));
}

void mr_lc_visit_matches(mr_lc_tracer *t, mr_lc_value *matches, mr_lc_value *function, int count)
{
    mr_lc_ref path = t->path;
    for (int64_t trip = 1;; trip++) {
        mr_lc_ref is_over = mr_lc_has_type(t, mr_lc_capture_of(t, matches, trip, 0), LUA_TNIL);
        t->path = mr_lc_and_not(t->graph, t->path, is_over);
        if (t->path == MR_LC_FALSE)
            break;
        mr_lc_call call = {.arguments = captures_of(t, matches, trip, count), .wanted = 1};
        mr_lc_trace_call(t, function, &call);
        if (!call.outcomes)
            break;
        t->cost = call.outcomes->cost;
        mr_lc_bail_if(t, mr_lc_is_true(t, call.outcomes->results.items[0]));
    }
    t->path = path;
}
