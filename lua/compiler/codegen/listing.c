/* A kernel as text. Results are named v1, v2, ... in order, whichever register they are in. */
#include "engine/kernel/kernel.h"
#include "util/array.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const mr_kernel *kernel;
    const mr_kernel_names *names;
    char *text;
    size_t length;
    size_t capacity;
    bool has_failed;
    size_t result_count;
    size_t *results; /* What each scalar holds, then each register; 0 if not a result. */
} listing;

static MR_PRINTF(2, 3) void append(listing *l, const char *format, ...)
{
    char piece[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    size_t size = strlen(piece);
    if (MR_RESERVE(l->text, l->capacity, l->length + size + 1, NULL) < 0) {
        l->has_failed = true;
        return;
    }
    memcpy(l->text + l->length, piece, size + 1);
    l->length += size;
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
        append(l, "v%zu", result);
    else if (l->names->inputs[scalar])
        append(l, "%s", l->names->inputs[scalar]);
    else if (isnan(l->kernel->scalars[scalar]))
        append(l, "undecided");
    else
        append(l, "%.16g", l->kernel->scalars[scalar]);
}

static void append_column(listing *l, mr_number number)
{
    bool is_of_peers = number >= MR_NUMBER_PEERS_RANK;
    for (const mr_field *field = is_of_peers ? mr_peer_fields : mr_fields; field->name; field++) {
        if (field->type != MR_TYPE_TEXT && field->column == number)
            append(l, "job.%s%s", is_of_peers ? "peers." : "", field->name);
    }
}

static void append_step(listing *l, const mr_step *step)
{
    if (step->op == MR_OP_FIND) {
        append(l, "  entry%u = lookup by %s\n", step->source + 1U, l->names->lookups[step->source]);
        return;
    }
    append(l, "  v%zu = ", l->result_count + 1);
    if (step->op == MR_OP_COLUMN) {
        append_column(l, step->source);
    } else if (step->op == MR_OP_FETCH) {
        append(l, "entry%u[%u]", step->source + 1U, step->cell + 1U);
    } else {
        const mr_operand operands[] = {step->a, step->b, step->c};
        append(l, "%s(", mr_ops[step->op].name);
        for (size_t i = 0; i < MR_COUNT(operands) && i < mr_ops[step->op].arity; i++) {
            append(l, "%s", i ? ", " : "");
            append_operand(l, operands[i]);
        }
        append(l, ")");
    }
    append(l, "\n");
    l->result_count++;
    if (step->target != MR_CHAINED)
        *result_in(l, step->target) = l->result_count;
}

char *mr_kernel_listing(const mr_kernel *kernel, const mr_kernel_names *names)
{
    listing l = {.kernel = kernel, .names = names};
    l.results = calloc(kernel->scalar_count + kernel->register_count, sizeof *l.results);
    if (!l.results)
        return NULL;
    if (kernel->setup_count)
        append(&l, "once for all jobs:\n");
    for (size_t i = 0; i < kernel->setup_count; i++)
        append_step(&l, &kernel->setup[i]);
    append(&l, "for each job:\n");
    for (size_t i = 0; i < kernel->step_count; i++)
        append_step(&l, &kernel->steps[i]);
    append(&l, "  score = v%zu\n", l.result_count);
    free(l.results);
    if (!l.has_failed)
        return l.text;
    free(l.text);
    return NULL;
}
