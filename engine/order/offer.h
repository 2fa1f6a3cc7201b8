/* What a host that saves its takes needs beyond mr_take_fitting: checking an offer, which is what a
 * worker has free, and undoing a take. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/order/dimensions.h"

#include <moonrank/engine.h>

#define MR_OFFERED_RESOURCES_MAX 32 /* Names in `tres`. */

typedef struct {
    mr_dimension dimension;
    double left;
} mr_offered_amount;

/* An mr_offer that has been checked. It borrows that offer's strings. */
typedef struct {
    const char *partitions; /* These three are NULL for all. */
    const char *accounts;
    const char *queues;
    bool one_task;
    size_t count;
    mr_offered_amount amounts[MR_DIMENSION_RESOURCE + MR_OFFERED_RESOURCES_MAX];
} mr_parsed_offer;

int mr_offer_parse(const mr_offer *offer, mr_parsed_offer *parsed, mr_error *err);
/* Rejects a name that cannot stand for a resource of its own in `tres`. */
int mr_check_resource_name(const char *name, size_t length, mr_error *err);

/* These two refer to the last mr_take_fitting, and nothing may have changed the engine since. */

/* Returns the id of the array whose task the `index`th row is, or NULL if it is a whole job. */
const char *mr_array_of_taken(const mr_engine *engine, size_t index);
/* Makes the `count` jobs ready again, and returns tasks to their arrays. It cannot fail. The jobs
 * are then scored afresh, like any arrivals. */
void mr_undo_take(mr_engine *engine, size_t count);
