#include "lua/compiler/codegen/generate.h"
#include "lua/compiler/trace/calls.h"
#include "lua/compiler/trace/numbers.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

enum { STACK_SLOTS = 64, NAME_SIZE = 200 };

struct mr_compiled {
    mr_program program;
    mr_watches watches;
    bool is_native;
    mr_refusal refusal;
    mr_refusal misspelling;
    char (*lookup_names)[NAME_SIZE];
};

typedef struct {
    mr_compiled *compiled;
    mr_work work;
    mr_graph graph;
    mr_tracer tracer;
} attempt;

static mr_value *referenced_value(mr_tracer *t, int reference)
{
    lua_rawgeti(t->work->lua, LUA_REGISTRYINDEX, reference);
    return mr_known_value(t, mr_pop_known(t->work->lua));
}

static _Noreturn void refuse_undecided(mr_tracer *t, const char *reason)
{
    if (t->print_file) {
        t->work->file = t->print_file;
        t->work->line = t->print_line;
        reason = "it calls print, which must happen for each job";
    }
    mr_reject_value(t->work, "%s", reason);
}

/* The score as a double, which is NaN for a row that is undecided. */
static mr_ref trace_score(mr_tracer *t)
{
    mr_graph *g = t->graph;
    t->path = MR_TRUE;
    t->nil = mr_known_value(t, (mr_known){.type = LUA_TNIL});
    t->failure = MR_NEW(t->work, mr_value, 1);
    mr_value *job = mr_value_of(t, (mr_atom){.kind = MR_ATOM_JOB});
    mr_value *params = referenced_value(t, t->request->params);
    mr_value *ctx = mr_value_of(t, (mr_atom){.kind = MR_ATOM_CTX});
    mr_call call = {.arguments = MR_VALUES(job, params, ctx), .wanted = 1};
    mr_trace_call(t, referenced_value(t, t->request->score), &call);
    if (!call.outcomes)
        refuse_undecided(t, "it fails for every job");

    t->path = call.outcomes->path;
    mr_value *result = call.outcomes->results.items[0], *zero = mr_integer_value(t, 0);
    result = mr_choose(t, mr_is_true(t, result), result, zero);
    mr_ref score = mr_to_num(t, result, MR_NUMBERS_ONLY).value, is_undecided = MR_FALSE;
    for (size_t i = 0; i < t->doubt_count; i++)
        is_undecided = mr_or(g, is_undecided, t->doubts[i]);
    if (is_undecided == MR_TRUE)
        refuse_undecided(t, "for every job it fails, or needs an integer past 2^53");
    return mr_select(g, is_undecided, mr_constant(g, NAN), score);
}

static void name_lookup(char *name, const mr_key_set *keys, const mr_jobs *jobs)
{
    size_t used = 0;
    for (size_t i = 0; i < keys->text_count + keys->number_count && used < NAME_SIZE; i++) {
        const char *owner = "", *member = "a number";
        uint32_t column = i < keys->text_count ? keys->texts[i] : MR_NONE;
        if (column != MR_NONE && column >= MR_TEXT_EXTRA) {
            owner = "job.extra.";
            member = mr_symbols_text(&jobs->extra_names, column - MR_TEXT_EXTRA + 1);
        }
        for (const mr_field *field = mr_fields; field->name; field++) {
            if (field->type == MR_TYPE_TEXT && field->column == column) {
                owner = "job.";
                member = field->name;
            }
        }
        used +=
            (size_t)snprintf(name + used, NAME_SIZE - used, "%s%s%s", i ? ", " : "", owner, member);
    }
}

static int translate(lua_State *lua)
{
    attempt *a = mr_protected_data(lua);
    mr_compiled *compiled = a->compiled;
    const mr_lookups *lookups = &compiled->program.lookups;
    luaL_checkstack(lua, STACK_SLOTS, NULL);
    mr_graph_init(&a->graph, &a->work);
    mr_generate(&compiled->program, &a->graph, trace_score(&a->tracer));
    compiled->lookup_names = calloc(lookups->count + 1, sizeof *compiled->lookup_names);
    mr_need(&a->work, compiled->lookup_names ? 0 : -1);
    for (size_t i = 0; i < lookups->count; i++)
        name_lookup(compiled->lookup_names[i], &lookups->items[i].keys, a->tracer.request->jobs);
    return 0;
}

/* Returns the tracer as it ended. */
static mr_tracer try_to_compile(mr_compiled *compiled, const mr_compile_request *request,
                                bool heeds_restless, int trips_max)
{
    mr_lookups *lookups = &compiled->program.lookups;
    attempt a = {.compiled = compiled,
                 .work = {.lua = request->lua,
                          .refusal = &compiled->refusal,
                          .misspelling = &compiled->misspelling}};
    a.tracer = (mr_tracer){.work = &a.work,
                           .request = request,
                           .graph = &a.graph,
                           .terms = &lookups->terms,
                           .watches = &compiled->watches,
                           .heeds_restless = heeds_restless,
                           .trips_max = trips_max};
    mr_watches_clear(&compiled->watches);
    compiled->refusal = (mr_refusal){.reason = "there was no memory to compile it"};
    compiled->is_native = mr_protect(request->lua, lookups->pins, translate, &a);
    lookups->nodes = a.graph.nodes;
    mr_graph_finish(&a.graph);
    mr_work_clear(&a.work);
    if (!compiled->is_native)
        mr_program_clear(&compiled->program);
    return (mr_tracer){.has_put_off = a.tracer.has_put_off,
                       .has_long_loop = a.tracer.has_long_loop};
}

static int make_pins(lua_State *lua)
{
    int *pins = mr_protected_data(lua);
    lua_newtable(lua);
    *pins = luaL_ref(lua, LUA_REGISTRYINDEX);
    return 0;
}

mr_compiled *mr_compile(const mr_compile_request *request)
{
    mr_compiled *compiled = calloc(1, sizeof *compiled);
    if (!compiled ||
        !mr_protect(request->lua, LUA_NOREF, make_pins, &compiled->program.lookups.pins)) {
        free(compiled);
        return NULL;
    }
    compiled->program.lookups.host = *request;
    compiled->program.lookups.host.jobs = NULL;
    mr_tracer last = try_to_compile(compiled, request, true, MR_MANY_TRIPS);
    if (!compiled->is_native && last.has_put_off)
        last = try_to_compile(compiled, request, false, MR_MANY_TRIPS);
    if (!compiled->is_native && last.has_long_loop)
        try_to_compile(compiled, request, false, MR_FEW_TRIPS);
    return compiled;
}

void mr_compiled_free(mr_compiled *compiled)
{
    if (!compiled)
        return;
    luaL_unref(compiled->program.lookups.host.lua, LUA_REGISTRYINDEX,
               compiled->program.lookups.pins);
    mr_program_clear(&compiled->program);
    mr_watches_clear(&compiled->watches);
    free(compiled->lookup_names);
    free(compiled);
}

const mr_refusal *mr_compiled_refusal(const mr_compiled *compiled)
{
    return compiled->is_native ? NULL : &compiled->refusal;
}

const mr_refusal *mr_compiled_misspelling(const mr_compiled *compiled)
{
    return *compiled->misspelling.reason ? &compiled->misspelling : NULL;
}

typedef struct {
    const mr_watches *watches;
    bool all_hold;
} inspection;

static int inspect(lua_State *lua)
{
    inspection *i = mr_protected_data(lua);
    i->all_hold = mr_watches_hold(lua, i->watches);
    return 0;
}

bool mr_compiled_is_current(mr_compiled *compiled)
{
    mr_lookups *lookups = &compiled->program.lookups;
    inspection i = {&compiled->watches, false};
    mr_lookups_forget_state(lookups);
    return mr_protect(lookups->host.lua, lookups->pins, inspect, &i) && i.all_hold;
}

bool mr_compiled_reads_ctx(const mr_compiled *compiled, mr_ctx_field field)
{
    return compiled->program.ctx_fields >> field & 1;
}

static bool is_within(mr_range range, int64_t number)
{
    return (double)number >= range.low && (double)number <= range.high;
}

static bool set_inputs(mr_program *program, const mr_view *view, const int64_t *ctx)
{
    double *scalars = program->kernel.scalars;
    for (unsigned fields = program->ctx_fields; fields; fields &= fields - 1) {
        mr_ctx_field field = (mr_ctx_field)__builtin_ctz(fields);
        if (!is_within(mr_ctx_range(field), ctx[field]))
            return false;
        scalars[field] = (double)ctx[field];
    }
    if (program->state_lookup != MR_NONE) {
        mr_found found;
        if (!mr_lookups_find(&program->lookups, program->state_lookup, NULL, NULL, &found))
            return false;
        for (size_t i = 0; i < program->state_scalars.count; i++)
            scalars[program->state_scalars.items[i]] = found.cells[found.entries[0] + i];
    }
    return view->now <= MR_AMOUNT_MAX; /* The range of job.wait rests on it. */
}

bool mr_compiled_run(mr_compiled *compiled, const mr_view *view, const mr_batch *batch,
                     const mr_scale *scale, const int64_t ctx[MR_CTX_COUNT], int32_t *points)
{
    mr_program *program = &compiled->program;
    program->lookups.jobs = view->jobs;
    if (!compiled->is_native || !set_inputs(program, view, ctx))
        return mr_leave_undecided(batch, points);
    mr_kernel_call call = {view, batch, scale, mr_lookups_find, &program->lookups};
    return mr_kernel_run(&program->kernel, &call, points);
}

char *mr_compiled_listing(const mr_compiled *compiled)
{
#define CTX_NAME(constant, member) "ctx." #member,
    static const char *const ctx_names[] = {MR_CTX_FIELDS(CTX_NAME)};
    const mr_program *program = &compiled->program;
    size_t scalar_count = program->kernel.scalar_count;
    const char **names =
        compiled->is_native ? calloc(scalar_count + program->lookups.count, sizeof *names) : NULL;
    if (!names)
        return NULL;
    memcpy(names, ctx_names, sizeof ctx_names);
    for (size_t i = 0; i < program->state_scalars.count; i++)
        names[program->state_scalars.items[i]] = "(set by a hook)";
    for (size_t i = 0; i < program->lookups.count; i++)
        names[scalar_count + i] = compiled->lookup_names[i];
    char *listing =
        mr_kernel_listing(&program->kernel, &(mr_kernel_names){names, names + scalar_count});
    free(names);
    return listing;
}
