/* The steps of mr_take_fitting, for a host that must do more between them, such as saving each
 * start. An offer is what a worker has free. */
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

/* mr_best_fitting. If `consumes`, what the row asks for is then subtracted from the offer. */
int mr_offer_find(mr_engine *engine, mr_parsed_offer *offer, bool consumes, const mr_row **row,
                  mr_error *err);

/* Starts the next task of a ready array of several, as a job of its own. Returns that job's id, or
 * NULL on failure. */
const char *mr_start_task(mr_engine *engine, const char *id, const char *partition, mr_time now,
                          mr_error *err);
