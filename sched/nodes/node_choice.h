/* Chooses a job's nodes as select/cons_tres does without a topology. */
#pragma once

#include "sched/nodes/occupancy.h"

/* Writes the job's shares to `chosen`, which has capacity for one share for each node of the
 * cluster, without occupying them. Returns false if the job does not fit on the usable nodes. */
bool mr_choose_nodes(mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable,
                     mr_allocation *chosen);
