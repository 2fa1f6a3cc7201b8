#include "engine/order/dimensions.h"

#include "engine/internal.h"
#include "engine/multifactor/tres.h"

#include <math.h>

uint32_t mr_dimensions_find(const mr_dimensions *dimensions, const mr_dimension *dimension)
{
    for (uint32_t i = 0; i < dimensions->count; i++) {
        const mr_dimension *item = &dimensions->items[i];
        if (item->kind == dimension->kind &&
            (item->kind != MR_DIMENSION_RESOURCE || strcmp(item->name, dimension->name) == 0))
            return i;
    }
    return MR_NONE;
}

bool mr_dimensions_add(mr_dimensions *dimensions, const mr_dimension *dimension)
{
    if (mr_dimensions_find(dimensions, dimension) != MR_NONE)
        return true;
    bool has_negated = dimension->kind < MR_DIMENSION_NODES;
    if (dimensions->count + has_negated >= MR_INDEX_DIMENSIONS_MAX)
        return false;
    dimensions->items[dimensions->count++] = *dimension;
    if (has_negated)
        dimensions->items[dimensions->count++] = (mr_dimension){.kind = dimension->kind + 1};
    return true;
}

/* A job with no time limit has that of the partition that it would run in. */
static double time_limit_of(const mr_engine *engine, uint32_t slot, uint32_t row)
{
    double requested = engine->jobs.numbers[MR_NUMBER_REQUESTED_TIME][slot];
    if (requested >= 0)
        return requested;
    uint32_t partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols[row];
    mr_time most =
        mr_rules_partition_at(engine->rules, engine->partitions.index[partition])->max_time;
    return most == MR_UNLIMITED ? INFINITY : (double)most;
}

double mr_row_amount(const mr_engine *engine, const mr_dimension *dimension, uint32_t row)
{
    uint32_t slot = mr_rows_job(&engine->rows, row);
    const double *const *numbers = engine->jobs.numbers;
    switch (dimension->kind) {
    case MR_DIMENSION_NODES:
        return numbers[MR_NUMBER_NODES][slot];
    case MR_DIMENSION_CPUS:
        return numbers[MR_NUMBER_CPUS][slot];
    case MR_DIMENSION_GPUS:
        return numbers[MR_NUMBER_GPUS][slot];
    case MR_DIMENSION_MEMORY:
        return numbers[MR_NUMBER_MEMORY][slot];
    case MR_DIMENSION_TIME_LIMIT:
        return time_limit_of(engine, slot, row);
    default:
        return mr_tres_find(mr_jobs_text(&engine->jobs, MR_TEXT_TRES, slot), dimension->name,
                            strlen(dimension->name), 0);
    }
}
