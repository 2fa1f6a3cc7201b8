/* A kernel as text. Results are named v1, v2, ... in order, whichever register they are in. */
#include "lua/compiler/codegen/generate.h"

#include <stdlib.h>

typedef struct {
    const mr_lc_program *program;
    const mr_kernel *kernel;
    mr_buffer *out;
    size_t result_count;
    size_t *results; /* What each scalar holds, then each register; 0 if not a result. */
} listing;

void mr_lc_name_lookup(mr_lc_lookup *lookup, const mr_jobs *jobs)
{
    const mr_lc_key_set *keys = &lookup->keys;
    size_t used = 0;
    for (size_t i = 0; i < keys->text_count + keys->number_count && used < sizeof lookup->name;
         i++) {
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
        used += (size_t)snprintf(lookup->name + used, sizeof lookup->name - used, "%s%s%s",
                                 i ? ", " : "", owner, member);
    }
}

static bool is_set_by_hook(const mr_lc_program *program, size_t scalar)
{
    for (size_t i = 0; i < program->state_scalars.count; i++) {
        if (program->state_scalars.items[i] == scalar)
            return true;
    }
    return false;
}

static size_t *result_in(const listing *l, mr_operand operand)
{
    size_t index = operand & MR_SCALAR ? operand - MR_SCALAR : l->kernel->scalar_count + operand;
    return &l->results[index];
}

static void append_operand(listing *l, mr_operand operand)
{
    size_t result = operand == MR_CHAINED ? l->result_count : *result_in(l, operand);
    size_t scalar = operand & ~MR_SCALAR;
    if (result)
        mr_put_format(l->out, "v%zu", result);
    else if (scalar < MR_CTX_COUNT)
        mr_put_format(l->out, "ctx.%s", mr_ctx_names[scalar]);
    else if (is_set_by_hook(l->program, scalar))
        mr_put_format(l->out, "(set by a hook)");
    else if (isnan(l->kernel->scalars[scalar]))
        mr_put_format(l->out, "undecided");
    else
        mr_put_format(l->out, "%.16g", l->kernel->scalars[scalar]);
}

static void append_column(listing *l, mr_number number)
{
    bool is_of_peers = number >= MR_NUMBER_PEERS_RANK;
    for (const mr_field *field = is_of_peers ? mr_peer_fields : mr_fields; field->name; field++) {
        if (field->type != MR_TYPE_TEXT && field->column == number)
            mr_put_format(l->out, "job.%s%s", is_of_peers ? "peers." : "", field->name);
    }
}

static void append_step(listing *l, const mr_step *step)
{
    if (step->op == MR_OP_FIND && step->source == l->program->lookups.count) {
        mr_put_format(l->out, "  effects = ");
        append_operand(l, step->a);
        mr_put_format(l->out, "\n");
        return;
    }
    if (step->op == MR_OP_FIND) {
        mr_put_format(l->out, "  entry%u = lookup by %s\n", step->source + 1U,
                      l->program->lookups.items[step->source].name);
        return;
    }
    mr_put_format(l->out, "  v%zu = ", l->result_count + 1);
    if (step->op == MR_OP_COLUMN) {
        append_column(l, step->source);
    } else if (step->op == MR_OP_FETCH) {
        mr_put_format(l->out, "entry%u[%u]", step->source + 1U, step->cell + 1U);
    } else {
        const mr_operand operands[] = {step->a, step->b, step->c};
        mr_put_format(l->out, "%s(", mr_ops[step->op].name);
        for (size_t i = 0; i < MR_COUNT(operands) && i < mr_ops[step->op].arity; i++) {
            mr_put_format(l->out, "%s", i ? ", " : "");
            append_operand(l, operands[i]);
        }
        mr_put_format(l->out, ")");
    }
    mr_put_format(l->out, "\n");
    l->result_count++;
    if (step->target != MR_CHAINED)
        *result_in(l, step->target) = l->result_count;
}

void mr_lc_list(const mr_lc_program *program, mr_buffer *out)
{
    const mr_kernel *kernel = &program->kernel;
    listing l = {.program = program, .kernel = kernel, .out = out};
    l.results = calloc(kernel->scalar_count + kernel->register_count, sizeof *l.results);
    if (!l.results)
        return;
    if (kernel->setup_count)
        mr_put_format(out, "once for all jobs:\n");
    for (size_t i = 0; i < kernel->setup_count; i++)
        append_step(&l, &kernel->setup[i]);
    mr_put_format(out, "for each job:\n");
    for (size_t i = 0; i < kernel->step_count; i++)
        append_step(&l, &kernel->steps[i]);
    mr_put_format(out, "  score = v%zu\n", l.result_count);
    free(l.results);
}
