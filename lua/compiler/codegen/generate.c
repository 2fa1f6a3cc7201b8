#include "lua/compiler/codegen/generate.h"

#include "util/array.h"

#include <stdlib.h>

/* A longer kernel would be no faster than the interpreter, which runs only one path. */
enum { STEPS_MAX = 3000 };

typedef struct {
    bool is_placed;
    mr_operand operand; /* A scalar or, until registers are given out, the number of its step. */
    uint32_t lookup;    /* Of a FIND node, plus 1. */
} placement;

typedef struct {
    mr_program *program;
    mr_kernel *kernel;
    const mr_graph *graph;
    mr_work *work;
    placement *places; /* By node. */
    size_t placed_count;
    size_t setup_capacity;
    size_t step_capacity;
    size_t scalar_capacity;
} generator;

static mr_operand add_scalar(generator *g, double value)
{
    mr_kernel *kernel = g->kernel;
    mr_need(g->work,
            MR_RESERVE(kernel->scalars, g->scalar_capacity, kernel->scalar_count + 1, NULL));
    kernel->scalars[kernel->scalar_count] = value;
    return (mr_operand)(MR_SCALAR | kernel->scalar_count++);
}

static mr_operand add_step(generator *g, mr_step step)
{
    mr_kernel *kernel = g->kernel;
    mr_need(g->work, MR_RESERVE(kernel->steps, g->step_capacity, kernel->step_count + 1, NULL));
    kernel->steps[kernel->step_count] = step;
    return (mr_operand)kernel->step_count++;
}

static mr_operand add_setup(generator *g, mr_step step)
{
    mr_kernel *kernel = g->kernel;
    step.target = add_scalar(g, 0);
    mr_need(g->work, MR_RESERVE(kernel->setup, g->setup_capacity, kernel->setup_count + 1, NULL));
    kernel->setup[kernel->setup_count++] = step;
    return step.target;
}

static uint16_t lookup_of(generator *g, mr_ref find)
{
    mr_lookups *all = &g->program->lookups;
    if (!g->places[find].lookup) {
        mr_need(g->work, MR_RESERVE(all->items, all->capacity, all->count + 1, NULL));
        all->items[all->count++] = (mr_lookup){
            .find = find, .keys = all->terms.key_sets[g->graph->nodes[find].key.detail]};
        g->places[find].lookup = (uint32_t)all->count;
    }
    return (uint16_t)(g->places[find].lookup - 1);
}

static mr_step bare_step(mr_op op, mr_operand a)
{
    return (mr_step){
        .op = (uint16_t)op, .target = MR_CHAINED, .a = a, .b = MR_SCALAR, .c = MR_SCALAR};
}

static mr_operand place(generator *g, mr_ref ref);

static mr_operand place_in_lookup(generator *g, mr_ref ref, mr_ref find)
{
    mr_step fetch = bare_step(MR_OP_FETCH, MR_CHAINED);
    fetch.source = lookup_of(g, find);
    mr_numbers *outputs = &g->program->lookups.items[fetch.source].outputs;
    fetch.cell = (uint16_t)outputs->count;
    mr_need(g->work, mr_numbers_add(outputs, ref));
    if (g->graph->nodes[find].key.detail != 0) {
        place(g, find);
        return add_step(g, fetch);
    }
    mr_operand scalar = add_scalar(g, 0);
    g->program->state_lookup = fetch.source;
    mr_need(g->work, mr_numbers_add(&g->program->state_scalars, scalar - MR_SCALAR));
    return scalar;
}

static bool is_ready(const generator *g, mr_ref ref)
{
    uint32_t scope = g->graph->nodes[ref].scope;
    return g->places[ref].is_placed || scope == MR_SCOPE_CONSTANT || scope == MR_SCOPE_BATCH;
}

/* The first operand comes last, so that it is still at hand when the step runs. */
static mr_step step_for(generator *g, mr_ref ref)
{
    const mr_node_key *node = &g->graph->nodes[ref].key;
    mr_op op = node->op;
    bool commutes = op == MR_OP_ADD || op == MR_OP_MULTIPLY || op == MR_OP_EQUAL ||
                    op == MR_OP_AND || op == MR_OP_OR;
    bool swaps = commutes && is_ready(g, node->operands[0]) && !is_ready(g, node->operands[1]);
    mr_step step = bare_step(op, MR_CHAINED);
    if (mr_ops[op].arity > 2)
        step.c = place(g, node->operands[2]);
    if (mr_ops[op].arity > 1)
        step.b = place(g, node->operands[swaps ? 0 : 1]);
    if (mr_ops[op].arity > 0)
        step.a = place(g, node->operands[swaps ? 1 : 0]);
    step.source = op == MR_OP_FIND ? lookup_of(g, ref) : (uint16_t)node->detail;
    return step;
}

static mr_operand place_anew(generator *g, mr_ref ref)
{
    const mr_graph_node *node = &g->graph->nodes[ref];
    if (node->key.op == MR_NODE_CTX) {
        g->program->ctx_fields |= 1U << node->key.detail;
        return (mr_operand)(MR_SCALAR | node->key.detail);
    }
    switch (node->scope) {
    case MR_SCOPE_CONSTANT:
        return add_scalar(g, node->key.constant);
    case MR_SCOPE_BATCH:
        return add_setup(g, step_for(g, ref));
    case MR_SCOPE_ROW:
        return add_step(g, step_for(g, ref));
    default:
        return place_in_lookup(g, ref, node->scope);
    }
}

/* Adds the steps that work out a node, unless they are there already. */
static mr_operand place(generator *g, mr_ref ref)
{
    if (!g->places[ref].is_placed) {
        if (++g->placed_count > STEPS_MAX)
            mr_refuse_size(g->work);
        g->places[ref].operand = place_anew(g, ref);
        g->places[ref].is_placed = true;
    }
    return g->places[ref].operand;
}

static bool is_step(mr_operand operand)
{
    return operand < MR_CHAINED;
}

/* Chains what it can. Returns, by step, the last step that needs its result from a register. */
static size_t *find_last_readers(generator *g)
{
    size_t *last_readers = MR_NEW(g->work, size_t, g->kernel->step_count);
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

static void give_out_registers(generator *g)
{
    mr_kernel *kernel = g->kernel;
    size_t *last_readers = find_last_readers(g), spare_count = 0;
    mr_operand *spare = MR_NEW(g->work, mr_operand, kernel->step_count);
    for (size_t i = 0; i < kernel->step_count; i++) {
        mr_step *step = &kernel->steps[i];
        mr_operand *operands[] = {&step->a, &step->b, &step->c};
        for (size_t k = 0; k < MR_COUNT(operands); k++) {
            mr_operand writer = *operands[k];
            if (!is_step(writer))
                continue;
            *operands[k] = kernel->steps[writer].target;
            if (last_readers[writer] == i) {
                spare[spare_count++] = *operands[k];
                last_readers[writer] = 0;
            }
        }
        if (last_readers[i])
            step->target =
                spare_count ? spare[--spare_count] : (mr_operand)kernel->register_count++;
    }
}

/* Lists the terms that the lookup's aspects rest on. `needed` is clear before and after. */
static void list_terms(generator *g, mr_lookup *lookup, bool *needed)
{
    const mr_terms *terms = &g->program->lookups.terms;
    for (size_t i = 0; i < lookup->nodes.count; i++) {
        const mr_node_key *node = &g->graph->nodes[lookup->nodes.items[i]].key;
        if (node->op == MR_NODE_ASPECT)
            needed[node->detail] = true;
    }
    for (size_t i = terms->count; i-- > 0;) {
        for (uint32_t k = 0; needed[i] && k < terms->items[i].key.count; k++)
            needed[terms->items[i].key.arguments[k]] = true;
    }
    for (uint32_t i = 0; i < terms->count; i++) {
        if (needed[i]) {
            mr_need(g->work, mr_numbers_add(&lookup->terms, i));
            lookup->reads_state |= terms->items[i].reads_state;
        }
        needed[i] = false;
    }
}

/* Gives each lookup the nodes that its outputs rest on, all of which have its scope. */
static void list_nodes(generator *g)
{
    mr_lookups *all = &g->program->lookups;
    const mr_graph_node *nodes = g->graph->nodes;
    bool *needed = MR_NEW(g->work, bool, g->graph->count);
    for (size_t ref = g->graph->count; ref-- > 0;) {
        needed[ref] = nodes[ref].scope < MR_SCOPE_ROW && (needed[ref] || g->places[ref].is_placed);
        for (size_t k = 0; needed[ref] && k < MR_COUNT(nodes[ref].key.operands); k++)
            needed[nodes[ref].key.operands[k]] = true;
    }
    for (mr_ref ref = 0; ref < g->graph->count; ref++) {
        all->node_values[ref] = nodes[ref].key.constant;
        if (needed[ref])
            mr_need(g->work,
                    mr_numbers_add(&all->items[lookup_of(g, nodes[ref].scope)].nodes, ref));
    }
}

static void complete_lookups(generator *g)
{
    mr_lookups *all = &g->program->lookups;
    mr_need(g->work, MR_RESIZE(all->node_values, g->graph->count, NULL));
    mr_need(g->work, MR_RESIZE(all->term_indices, all->terms.count, NULL));
    list_nodes(g);
    bool *needed = MR_NEW(g->work, bool, all->terms.count);
    for (size_t i = 0; i < all->count; i++)
        list_terms(g, &all->items[i], needed);
}

void mr_generate(mr_program *program, const mr_graph *graph, mr_ref score)
{
    generator g = {
        .program = program, .kernel = &program->kernel, .graph = graph, .work = graph->work};
    g.places = MR_NEW(g.work, placement, graph->count);
    program->state_lookup = MR_NONE;
    for (int field = 0; field < MR_CTX_COUNT; field++)
        add_scalar(&g, 0);
    mr_operand result = place(&g, score);
    if (!is_step(result))
        add_step(&g, bare_step(MR_OP_COPY, result));
    give_out_registers(&g);
    if (program->lookups.count)
        complete_lookups(&g);
    g.kernel->lookup_count = program->lookups.count;
    g.kernel->may_be_nan = mr_range_at(graph, score).may_be_nan;
    mr_need(g.work, mr_kernel_prepare(g.kernel, NULL));
}

void mr_program_clear(mr_program *program)
{
    mr_kernel_clear(&program->kernel);
    mr_lookups_clear(&program->lookups);
    free(program->state_scalars.items);
    *program = (mr_program){.lookups = program->lookups};
}
