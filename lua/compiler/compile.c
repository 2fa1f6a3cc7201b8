#include "lua/compiler/codegen/effects.h"
#include "lua/compiler/codegen/generate.h"
#include "lua/compiler/symbolic/calls.h"
#include "lua/compiler/symbolic/numbers.h"
#include "lua/compiler/symbolic/persistent.h"
#include "lua/sandbox/work.h"

#include <lauxlib.h>
#include <stdlib.h>

enum { STACK_SLOTS = 64 };

#define CTX_FIELD(constant, name) #name,
const char *const mr_ctx_names[] = {MR_CTX_FIELDS(CTX_FIELD) NULL};

struct mr_compiled {
    mr_lc_program program;
    mr_lc_dependencies dependencies;
    mr_lc_defaults defaults;
    bool is_native;
    mr_compiled_costs costs; /* Without the lookups. */
    mr_lc_diagnostic rejection;
    mr_lc_diagnostic misspelling;
};

typedef struct {
    mr_compiled *compiled;
    mr_lc_unit unit;
    mr_lc_graph graph;
    mr_lc_tracer tracer;
} attempt;

static mr_lc_value *referenced_value(mr_lc_tracer *t, int reference)
{
    lua_rawgeti(t->unit->lua, LUA_REGISTRYINDEX, reference);
    return mr_lc_pop_value(t);
}

static _Noreturn void reject_undecided(mr_lc_tracer *t, const char *reason)
{
    if (t->print_file) {
        t->unit->file = t->print_file;
        t->unit->line = t->print_line;
        reason = "it calls print, which must happen for each job";
    }
    mr_lc_reject(t->unit, "%s", reason);
}

/* Returns the node of the score, which is NaN for a row that bails out. */
static mr_lc_ref trace_score(mr_lc_tracer *t)
{
    mr_lc_graph *g = t->graph;
    t->path = MR_LC_TRUE;
    t->nil = mr_lc_const_value(t, (mr_lc_const){.type = LUA_TNIL});
    t->failure = MR_LC_NEW(t->unit, mr_lc_value, 1);
    mr_lc_assume_defaults(t);
    mr_lc_value *job = mr_lc_value_of(t, (mr_lc_atom){.kind = MR_LC_ATOM_JOB});
    mr_lc_value *params = referenced_value(t, t->request->params);
    mr_lc_value *ctx = mr_lc_value_of(t, (mr_lc_atom){.kind = MR_LC_ATOM_CTX});
    mr_lc_call call = {.arguments = MR_LC_VALUES(job, params, ctx), .wanted = 1};
    mr_lc_trace_call(t, referenced_value(t, t->request->score), &call);
    if (t->persistent.has_writes && t->print_file && !t->follows_print)
        mr_lc_reject(t->unit, "it sets something that outlives the call, and what it does after "
                              "print cannot be followed");
    if (!call.outcomes)
        reject_undecided(t, "it fails for every job");

    t->path = call.outcomes->path;
    t->cost = call.outcomes->cost;
    mr_lc_value *result = call.outcomes->results.items[0], *zero = mr_lc_integer(t, 0);
    result = mr_lc_choose(t, mr_lc_is_true(t, result), result, zero);
    mr_lc_ref score = mr_lc_to_num(t, result).value, is_undecided = MR_LC_FALSE;
    for (size_t i = 0; i < t->bailout_count; i++)
        is_undecided = mr_lc_or(g, is_undecided, t->bailouts[i]);
    if (is_undecided == MR_LC_TRUE)
        reject_undecided(t, "for every job it fails, or needs an integer past 2^53");
    return mr_lc_select(g, is_undecided, mr_lc_literal(g, NAN), score);
}

static int translate(lua_State *lua)
{
    attempt *a = mr_lc_protected_data(lua);
    mr_compiled *compiled = a->compiled;
    const mr_lc_lookups *lookups = &compiled->program.lookups;
    luaL_checkstack(lua, STACK_SLOTS, NULL);
    mr_lc_graph_init(&a->graph, &a->unit);
    mr_lc_ref score = trace_score(&a->tracer);
    mr_lc_generate(&compiled->program, &a->graph, score, mr_lc_effects(&a->tracer));
    mr_kernel *kernel = &compiled->program.kernel;
    kernel->isa = a->tracer.request->isa;
    compiled->costs = (mr_compiled_costs){
        .shortest_run = MR_WORK_RUN + mr_kernel_work(kernel, 1),
        .row = mr_kernel_work(kernel, MR_BATCH_MAX) / MR_BATCH_MAX,
        .longest_path = (double)a->tracer.cost,
        .is_fixed = !kernel->may_be_nan && !kernel->lookup_count && !compiled->program.effects &&
                    kernel->row_work == 0,
        .repeats_a_row = a->tracer.persistent.scratch_count > 0,
    };
    for (size_t i = 0; i < lookups->count; i++)
        mr_lc_name_lookup(&lookups->items[i], a->tracer.request->jobs);
    return 0;
}

static uint64_t work_of(const attempt *a)
{
    return MR_WORK_COMPILATION + MR_WORK_TRACED_INSTRUCTION * a->tracer.steps +
           MR_WORK_GRAPH_NODE * a->graph.count + MR_WORK_BDD_STEP * a->graph.bdd.steps +
           a->unit.arena.total / MR_WORK_TRACED_BYTES_PER_UNIT +
           MR_WORK_DEPENDENCY * a->compiled->dependencies.value_count;
}

/* These are described in mr_lc_tracer. */
typedef struct {
    bool defers_volatile;
    bool follows_print;
    int trips_max;
} options;

/* Changes the options of a failed try to others that could succeed. Returns false if there are
 * none. */
static bool relax(options *how, const mr_lc_tracer *failed)
{
    if (failed->has_deferred)
        how->defers_volatile = false;
    else if (failed->has_long_loop && how->trips_max != MR_LC_FEW_TRIPS)
        *how = (options){false, how->follows_print, MR_LC_FEW_TRIPS};
    else if (failed->print_file && how->follows_print && !failed->persistent.has_conflict)
        *how = (options){true, false, MR_LC_MANY_TRIPS};
    else
        return false;
    return true;
}

/* Returns whether to try again, with the options or the defaults that it has changed. */
static bool try_to_compile(mr_compiled *compiled, const mr_compile_request *request, options *how)
{
    size_t default_count = compiled->defaults.count;
    mr_lc_lookups *lookups = &compiled->program.lookups;
    attempt a = {.compiled = compiled,
                 .unit = {.lua = request->lua,
                          .sorts_keys = request->sorts_keys,
                          .rejection = &compiled->rejection,
                          .misspelling = &compiled->misspelling}};
    a.tracer = (mr_lc_tracer){.unit = &a.unit,
                              .request = request,
                              .graph = &a.graph,
                              .exprs = &lookups->exprs,
                              .dependencies = &compiled->dependencies,
                              .defaults = &compiled->defaults,
                              .defers_volatile = how->defers_volatile,
                              .follows_print = how->follows_print,
                              .trips_max = how->trips_max};
    mr_lc_dependencies_clear(&compiled->dependencies);
    compiled->rejection = (mr_lc_diagnostic){.reason = MR_LC_NO_MEMORY};
    compiled->is_native = mr_lc_protect(request->lua, lookups->pins, translate, &a);
    lookups->nodes = a.graph.nodes;
    *request->work += work_of(&a);
    mr_symbols_clear(&a.tracer.persistent.seen);
    mr_lc_graph_finish(&a.graph);
    mr_arena_clear(&a.unit.arena);
    if (compiled->is_native)
        return false;
    mr_lc_program_clear(&compiled->program);
    return compiled->defaults.count > default_count || relax(how, &a.tracer);
}

static int make_pins(lua_State *lua)
{
    int *pins = mr_lc_protected_data(lua);
    lua_newtable(lua);
    *pins = luaL_ref(lua, LUA_REGISTRYINDEX);
    return 0;
}

mr_compiled *mr_compile(const mr_compile_request *request)
{
    mr_compiled *compiled = calloc(1, sizeof *compiled);
    if (!compiled ||
        !mr_lc_protect(request->lua, LUA_NOREF, make_pins, &compiled->program.lookups.pins)) {
        free(compiled);
        return NULL;
    }
    compiled->program.lookups.host = *request;
    compiled->program.lookups.host.jobs = NULL;
    options how = {.defers_volatile = true, .follows_print = true, .trips_max = MR_LC_MANY_TRIPS};
    while (try_to_compile(compiled, request, &how))
        continue;
    return compiled;
}

void mr_compiled_free(mr_compiled *compiled)
{
    if (!compiled)
        return;
    luaL_unref(compiled->program.lookups.host.lua, LUA_REGISTRYINDEX,
               compiled->program.lookups.pins);
    mr_lc_program_clear(&compiled->program);
    mr_lc_dependencies_clear(&compiled->dependencies);
    free(compiled);
}

const mr_lc_diagnostic *mr_compiled_rejection(const mr_compiled *compiled)
{
    return compiled->is_native ? NULL : &compiled->rejection;
}

const mr_lc_diagnostic *mr_compiled_misspelling(const mr_compiled *compiled)
{
    return *compiled->misspelling.reason ? &compiled->misspelling : NULL;
}

typedef struct {
    mr_lc_dependencies *dependencies;
    bool all_hold;
} dependency_check;

static int check_dependencies(lua_State *lua)
{
    dependency_check *i = mr_lc_protected_data(lua);
    i->all_hold = mr_lc_dependencies_hold(lua, i->dependencies);
    return 0;
}

bool mr_compiled_is_current(mr_compiled *compiled)
{
    mr_lc_lookups *lookups = &compiled->program.lookups;
    dependency_check i = {&compiled->dependencies, false};
    mr_lc_lookups_forget_state(lookups);
    *lookups->host.work += MR_WORK_DEPENDENCY * (compiled->dependencies.value_count + 1);
    return mr_lc_protect(lookups->host.lua, lookups->pins, check_dependencies, &i) && i.all_hold;
}

bool mr_compiled_has_effects(const mr_compiled *compiled)
{
    return compiled->program.effects != NULL;
}

bool mr_compiled_awaits_interpreter(const mr_compiled *compiled)
{
    return compiled->is_native && compiled->dependencies.unmet;
}

mr_compiled_costs mr_compiled_estimate(const mr_compiled *compiled, const mr_jobs *jobs)
{
    mr_compiled_costs costs = compiled->costs;
    mr_lc_lookups_estimate(&compiled->program.lookups, jobs, &costs);
    return costs;
}

bool mr_compiled_reads_ctx(const mr_compiled *compiled, mr_ctx_field field)
{
    return compiled->program.ctx_fields >> field & 1;
}

bool mr_compiled_reads_id(const mr_compiled *compiled)
{
    const mr_lc_lookups *lookups = &compiled->program.lookups;
    for (size_t i = 0; i < lookups->count; i++) {
        const mr_lc_key_set *keys = &lookups->items[i].keys;
        for (size_t k = 0; k < keys->text_count; k++) {
            if (keys->texts[k] == MR_TEXT_ID)
                return true;
        }
    }
    return false;
}

static bool is_within(mr_lc_range range, int64_t number)
{
    return (double)number >= range.low && (double)number <= range.high;
}

static bool set_inputs(mr_lc_program *program, const mr_view *view, const int64_t *ctx)
{
    double *scalars = program->kernel.scalars;
    for (unsigned fields = program->ctx_fields; fields; fields &= fields - 1) {
        mr_ctx_field field = (mr_ctx_field)__builtin_ctz(fields);
        if (!is_within(mr_lc_ctx_range(field), ctx[field]))
            return false;
        scalars[field] = (double)ctx[field];
    }
    if (program->state_lookup != MR_NONE) {
        mr_found found;
        if (!mr_lc_lookups_find(&program->lookups, program->state_lookup, NULL, NULL, &found))
            return false;
        for (size_t i = 0; i < program->state_scalars.count; i++)
            scalars[program->state_scalars.items[i]] = found.cells[found.entries[0] + i];
    }
    return view->now <= MR_AMOUNT_MAX; /* The range of job.wait assumes this. */
}

typedef struct {
    mr_lc_program *program;
    uint32_t first; /* Of the batch. */
} run;

static bool find_or_take_effects(void *data, uint32_t lookup, const mr_batch *rows,
                                 const double *const *keys, mr_found *found)
{
    const run *r = data;
    if (lookup < r->program->lookups.count)
        return mr_lc_lookups_find(&r->program->lookups, lookup, rows, keys, found);
    uint64_t *effects = r->program->effects + (rows->first - r->first);
    for (uint32_t row = 0; row < rows->count; row++)
        effects[row] = (uint64_t)(int64_t)keys[0][row];
    return true;
}

/* Leaves to the interpreter the rows that it needs to keep the Lua state exact. Returns whether
 * there are any. */
static bool leave_effects(const mr_compiled *compiled, const mr_lc_scored_rows *rows)
{
    uint32_t unmet = compiled->dependencies.unmet;
    *compiled->program.lookups.host.work += (uint64_t)MR_WORK_EFFECTS * rows->batch->count;
    bool has_stopped = unmet && mr_lc_stop_at_unmet(rows, unmet);
    return mr_lc_leave_last_writers(rows) || has_stopped;
}

bool mr_compiled_run(mr_compiled *compiled, const mr_view *view, const mr_batch *batch,
                     const mr_scale *scale, const int64_t ctx[MR_CTX_COUNT], int32_t *points)
{
    mr_lc_program *program = &compiled->program;
    program->lookups.jobs = view->jobs;
    *program->lookups.host.work +=
        MR_WORK_RUN + (uint64_t)mr_kernel_work(&program->kernel, batch->count);
    if (!compiled->is_native || !set_inputs(program, view, ctx))
        return mr_leave_undecided(batch, points);
    mr_kernel_call call = {view,
                           batch,
                           scale,
                           find_or_take_effects,
                           &(run){program, batch->first},
                           program->lookups.host.work};
    bool has_undecided = mr_kernel_run(&program->kernel, &call, points);
    if (program->effects)
        has_undecided |= leave_effects(
            compiled, &(mr_lc_scored_rows){view->jobs, batch, program->effects, points});
    return has_undecided;
}

bool mr_compiled_run_in_place(mr_compiled *compiled, const mr_view *view, const mr_batch *batch,
                              const mr_scale *scale, const int64_t ctx[MR_CTX_COUNT],
                              int32_t *points)
{
    mr_lc_program *program = &compiled->program;
    if (!compiled->costs.is_fixed || !set_inputs(program, view, ctx))
        return false;
    mr_kernel_run(&program->kernel, &(mr_kernel_call){.view = view, .batch = batch, .scale = scale},
                  points);
    return true;
}

void mr_compiled_listing(const mr_compiled *compiled, mr_buffer *out)
{
    mr_lc_list(&compiled->program, out);
}
