#include "lua/compiler/trace/matches.h"

#include "lua/compiler/trace/partial_eval.h"

struct mr_matcher {
    mr_value *matches;
    mr_cell *calls; /* How many there have been. */
};

mr_value *mr_capture_of(mr_tracer *t, mr_value *matches, int64_t trip, int result)
{
    mr_value *match = mr_list_value(t, matches, trip, MR_ANY_TYPE);
    mr_ref is_over = mr_has_type(t, match, LUA_TNIL);
    if (trip > MR_MATCHES_MAX) {
        mr_doubt(t, mr_not(t->graph, is_over));
        return t->nil;
    }
    if (is_over == MR_TRUE)
        return t->nil;
    uint32_t types =
        MR_TYPE_SET(LUA_TSTRING) | MR_TYPE_SET(LUA_TNUMBER) | (result ? MR_TYPE_SET(LUA_TNIL) : 0);
    return mr_choose(t, is_over, t->nil, mr_list_value(t, match, result + 1, types));
}

static mr_values captures_of(mr_tracer *t, mr_value *matches, int64_t trip, int count)
{
    mr_values captures = {MR_NEW(t->work, mr_value *, (size_t)count), (size_t)count};
    for (int i = 0; i < count; i++)
        captures.items[i] = mr_capture_of(t, matches, trip, i);
    return captures;
}

mr_value *mr_new_matcher(mr_tracer *t, mr_value *matches)
{
    mr_matcher *matcher = MR_NEW(t->work, mr_matcher, 1);
    *matcher = (mr_matcher){matches, mr_new_cell(t, mr_integer_value(t, 0))};
    return mr_value_of(t, (mr_atom){MR_ATOM_MATCHER, .matcher = matcher});
}

void mr_call_matcher(mr_tracer *t, const mr_matcher *matcher, mr_call *call)
{
    mr_known calls;
    if (!mr_is_known(t, mr_read_cell(matcher->calls), &calls))
        mr_reject_value(t->work, "how often it has called gmatch's iterator depends on the job");
    if (call->wanted == LUA_MULTRET)
        mr_reject_value(t->work,
                        "it passes on all results of gmatch's iterator; put them in locals");
    mr_write_cell(t, matcher->calls, mr_integer_value(t, calls.integer + 1));
    mr_return(t, call, captures_of(t, matcher->matches, calls.integer + 1, call->wanted));
}

void mr_visit_matches(mr_tracer *t, mr_value *matches, mr_value *function, int count)
{
    mr_ref path = t->path;
    for (int64_t trip = 1;; trip++) {
        mr_ref is_over = mr_has_type(t, mr_capture_of(t, matches, trip, 0), LUA_TNIL);
        t->path = mr_and(t->graph, t->path, mr_not(t->graph, is_over));
        if (t->path == MR_FALSE)
            break;
        mr_call call = {.arguments = captures_of(t, matches, trip, count), .wanted = 1};
        mr_trace_call(t, function, &call);
        if (!call.outcomes)
            break;
        t->cost = call.outcomes->cost;
        mr_doubt(t, mr_is_true(t, call.outcomes->results.items[0]));
    }
    t->path = path;
}
