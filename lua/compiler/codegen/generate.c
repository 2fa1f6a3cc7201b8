#include "lua/compiler/codegen/generate.h"

#include "util/array.h"

#include <stdlib.h>

/* A longer kernel would be no faster than the interpreter, which runs only one path. */
enum { STEPS_MAX = 3000 };

typedef struct {
    bool is_emitted;
    mr_operand operand; /* A scalar or, before register allocation, the number of its step. */
    uint32_t lookup;    /* For a FIND node: its lookup, plus 1. */
} emitted_node;

typedef struct {
    mr_lc_program *program;
    mr_kernel *kernel;
    const mr_lc_graph *graph;
    mr_lc_unit *unit;
    emitted_node *emitted; /* By node. */
    size_t emitted_count;
    size_t setup_capacity;
    size_t step_capacity;
    size_t scalar_capacity;
} generator;

static mr_operand add_scalar(generator *g, double value)
{
    mr_kernel *kernel = g->kernel;
    mr_lc_check_alloc(
        g->unit, MR_RESERVE(kernel->scalars, g->scalar_capacity, kernel->scalar_count + 1, NULL));
    kernel->scalars[kernel->scalar_count] = value;
    return (mr_operand)(MR_SCALAR | kernel->scalar_count++);
}

static mr_operand add_step(generator *g, mr_step step)
{
    mr_kernel *kernel = g->kernel;
    mr_lc_check_alloc(g->unit,
                      MR_RESERVE(kernel->steps, g->step_capacity, kernel->step_count + 1, NULL));
    kernel->steps[kernel->step_count] = step;
    return (mr_operand)kernel->step_count++;
}

static mr_operand add_setup(generator *g, mr_step step)
{
    mr_kernel *kernel = g->kernel;
    step.target = add_scalar(g, 0);
    mr_lc_check_alloc(g->unit,
                      MR_RESERVE(kernel->setup, g->setup_capacity, kernel->setup_count + 1, NULL));
    kernel->setup[kernel->setup_count++] = step;
    return step.target;
}

static uint16_t lookup_of(generator *g, mr_lc_ref find)
{
    mr_lc_lookups *all = &g->program->lookups;
    if (!g->emitted[find].lookup) {
        mr_lc_check_alloc(g->unit, MR_RESERVE(all->items, all->capacity, all->count + 1, NULL));
        all->items[all->count++] = (mr_lc_lookup){
            .find = find, .keys = all->exprs.key_sets[g->graph->nodes[find].key.detail]};
        g->emitted[find].lookup = (uint32_t)all->count;
    }
    return (uint16_t)(g->emitted[find].lookup - 1);
}

static mr_step bare_step(mr_op op, mr_operand a)
{
    return (mr_step){
        .op = (uint16_t)op, .target = MR_CHAINED, .a = a, .b = MR_SCALAR, .c = MR_SCALAR};
}

static mr_operand emit(generator *g, mr_lc_ref ref);

static mr_operand emit_fetch(generator *g, mr_lc_ref ref, mr_lc_ref find)
{
    mr_step fetch = bare_step(MR_OP_FETCH, MR_CHAINED);
    fetch.source = lookup_of(g, find);
    mr_lc_indices *outputs = &g->program->lookups.items[fetch.source].outputs;
    fetch.cell = (uint16_t)outputs->count;
    mr_lc_check_alloc(g->unit, mr_lc_indices_add(outputs, ref));
    if (g->graph->nodes[find].key.detail != 0) {
        emit(g, find);
        return add_step(g, fetch);
    }
    mr_operand scalar = add_scalar(g, 0);
    g->program->state_lookup = fetch.source;
    mr_lc_check_alloc(g->unit, mr_lc_indices_add(&g->program->state_scalars, scalar - MR_SCALAR));
    return scalar;
}

static bool is_ready(const generator *g, mr_lc_ref ref)
{
    uint32_t scope = g->graph->nodes[ref].scope;
    return g->emitted[ref].is_emitted || scope == MR_LC_SCOPE_LITERAL || scope == MR_LC_SCOPE_BATCH;
}

/* The first operand is emitted last, so that it is still in the accumulator when the step runs. */
static mr_step step_for(generator *g, mr_lc_ref ref)
{
    const mr_lc_node_key *node = &g->graph->nodes[ref].key;
    mr_op op = node->op;
    bool commutes = op == MR_OP_ADD || op == MR_OP_MULTIPLY || op == MR_OP_EQUAL ||
                    op == MR_OP_AND || op == MR_OP_OR;
    bool swaps = commutes && is_ready(g, node->operands[0]) && !is_ready(g, node->operands[1]);
    mr_step step = bare_step(op, MR_CHAINED);
    if (mr_ops[op].arity > 2)
        step.c = emit(g, node->operands[2]);
    if (mr_ops[op].arity > 1)
        step.b = emit(g, node->operands[swaps ? 0 : 1]);
    if (mr_ops[op].arity > 0)
        step.a = emit(g, node->operands[swaps ? 1 : 0]);
    step.source = op == MR_OP_FIND ? lookup_of(g, ref) : (uint16_t)node->detail;
    return step;
}

static mr_operand emit_new(generator *g, mr_lc_ref ref)
{
    const mr_lc_node *node = &g->graph->nodes[ref];
    if (node->key.op == MR_LC_NODE_CTX) {
        g->program->ctx_fields |= 1U << node->key.detail;
        return (mr_operand)(MR_SCALAR | node->key.detail);
    }
    switch (node->scope) {
    case MR_LC_SCOPE_LITERAL:
        return add_scalar(g, node->key.constant);
    case MR_LC_SCOPE_BATCH:
        return add_setup(g, step_for(g, ref));
    case MR_LC_SCOPE_ROW:
        return add_step(g, step_for(g, ref));
    default:
        return emit_fetch(g, ref, node->scope);
    }
}

/* Emits the steps that compute a node, unless they have been emitted already. */
static mr_operand emit(generator *g, mr_lc_ref ref)
{
    if (!g->emitted[ref].is_emitted) {
        if (++g->emitted_count > STEPS_MAX)
            mr_lc_reject_size(g->unit);
        g->emitted[ref].operand = emit_new(g, ref);
        g->emitted[ref].is_emitted = true;
    }
    return g->emitted[ref].operand;
}

static bool is_step(mr_operand operand)
{
    return operand < MR_CHAINED;
}

/* Marks the operands that the previous step leaves in the accumulator. Returns, for each step, the
 * last step that reads its result from a register. */
static size_t *find_last_readers(generator *g)
{
    size_t *last_readers = MR_LC_NEW(g->unit, size_t, g->kernel->step_count);
    for (size_t i = 0; i < g->kernel->step_count; i++) {
        mr_step *step = &g->kernel->steps[i];
        if (is_step(step->a) && step->a + 1U == i)
            step->a = MR_CHAINED;
        const mr_operand operands[] = {step->a, step->b, step->c};
        for (size_t k = 0; k < MR_COUNT(operands); k++) {
            if (is_step(operands[k]))
                last_readers[operands[k]] = i;
        }
    }
    return last_readers;
}

static void allocate_registers(generator *g)
{
    mr_kernel *kernel = g->kernel;
    size_t *last_readers = find_last_readers(g), unused_count = 0;
    mr_operand *unused = MR_LC_NEW(g->unit, mr_operand, kernel->step_count);
    for (size_t i = 0; i < kernel->step_count; i++) {
        mr_step *step = &kernel->steps[i];
        mr_operand *operands[] = {&step->a, &step->b, &step->c};
        for (size_t k = 0; k < MR_COUNT(operands); k++) {
            mr_operand writer = *operands[k];
            if (!is_step(writer))
                continue;
            *operands[k] = kernel->steps[writer].target;
            if (last_readers[writer] == i) {
                unused[unused_count++] = *operands[k];
                last_readers[writer] = 0;
            }
        }
        if (last_readers[i])
            step->target =
                unused_count ? unused[--unused_count] : (mr_operand)kernel->register_count++;
    }
}

/* Lists the expressions that the lookup's nodes need. `needed` is all false before and after. */
static void list_exprs(generator *g, mr_lc_lookup *lookup, bool *needed)
{
    const mr_lc_exprs *exprs = &g->program->lookups.exprs;
    for (size_t i = 0; i < lookup->nodes.count; i++) {
        const mr_lc_node_key *node = &g->graph->nodes[lookup->nodes.items[i]].key;
        if (node->op == MR_LC_NODE_PROPERTY)
            needed[node->detail] = true;
    }
    for (size_t i = exprs->count; i-- > 0;) {
        for (uint32_t k = 0; needed[i] && k < exprs->items[i].key.count; k++)
            needed[exprs->items[i].key.arguments[k]] = true;
    }
    for (uint32_t i = 0; i < exprs->count; i++) {
        if (needed[i]) {
            mr_lc_check_alloc(g->unit, mr_lc_indices_add(&lookup->exprs, i));
            lookup->reads_state |= exprs->items[i].reads_state;
        }
        needed[i] = false;
    }
}

/* Lists for each lookup the nodes that its outputs depend on, all of which have its scope. */
static void list_nodes(generator *g)
{
    mr_lc_lookups *all = &g->program->lookups;
    const mr_lc_node *nodes = g->graph->nodes;
    bool *needed = MR_LC_NEW(g->unit, bool, g->graph->count);
    for (size_t ref = g->graph->count; ref-- > 0;) {
        needed[ref] =
            nodes[ref].scope < MR_LC_SCOPE_ROW && (needed[ref] || g->emitted[ref].is_emitted);
        for (size_t k = 0; needed[ref] && k < MR_COUNT(nodes[ref].key.operands); k++)
            needed[nodes[ref].key.operands[k]] = true;
    }
    for (mr_lc_ref ref = 0; ref < g->graph->count; ref++) {
        all->node_values[ref] = nodes[ref].key.constant;
        if (needed[ref])
            mr_lc_check_alloc(
                g->unit, mr_lc_indices_add(&all->items[lookup_of(g, nodes[ref].scope)].nodes, ref));
    }
}

static void complete_lookups(generator *g)
{
    mr_lc_lookups *all = &g->program->lookups;
    mr_lc_check_alloc(g->unit, MR_RESIZE(all->node_values, g->graph->count, NULL));
    mr_lc_check_alloc(g->unit, MR_RESIZE(all->expr_indices, all->exprs.count, NULL));
    list_nodes(g);
    bool *needed = MR_LC_NEW(g->unit, bool, all->exprs.count);
    for (size_t i = 0; i < all->count; i++)
        list_exprs(g, &all->items[i], needed);
}

/* Emits the steps for the effects, and for the score, whose step must be the last. */
static void emit_results(generator *g, mr_lc_ref score, mr_lc_ref effects)
{
    mr_operand handover = MR_CHAINED;
    if (effects != MR_NONE) {
        handover = add_step(g, bare_step(MR_OP_FIND, emit(g, effects)));
        g->program->effects = calloc(MR_BATCH_MAX, sizeof *g->program->effects);
        mr_lc_check_alloc(g->unit, g->program->effects ? 0 : -1);
    }
    mr_operand result = emit(g, score);
    if (!is_step(result) || result + 1U != g->kernel->step_count)
        add_step(g, bare_step(MR_OP_COPY, result));
    if (is_step(handover))
        g->kernel->steps[handover].source = (uint16_t)g->program->lookups.count;
}

void mr_lc_generate(mr_lc_program *program, const mr_lc_graph *graph, mr_lc_ref score,
                    mr_lc_ref effects)
{
    generator g = {
        .program = program, .kernel = &program->kernel, .graph = graph, .unit = graph->unit};
    g.emitted = MR_LC_NEW(g.unit, emitted_node, graph->count);
    program->state_lookup = MR_NONE;
    for (int field = 0; field < MR_CTX_COUNT; field++)
        add_scalar(&g, 0);
    emit_results(&g, score, effects);
    allocate_registers(&g);
    if (program->lookups.count)
        complete_lookups(&g);
    g.kernel->lookup_count = program->lookups.count;
    g.kernel->may_be_nan = mr_lc_range_at(graph, score).may_be_nan;
    mr_lc_check_alloc(g.unit, mr_kernel_prepare(g.kernel, NULL));
}

void mr_lc_program_clear(mr_lc_program *program)
{
    mr_kernel_clear(&program->kernel);
    mr_lc_lookups_clear(&program->lookups);
    free(program->state_scalars.items);
    free(program->effects);
    *program = (mr_lc_program){.lookups = program->lookups};
}
