#include "sched/cluster/limit.h"

#include "util/array.h"

mr_sched_limit *mr_sched_find_limit(const mr_sched_limits *limits, const mr_sched_limit *like)
{
    for (size_t i = 0; i < limits->count; i++) {
        mr_sched_limit *limit = &limits->items[i];
        if (limit->scope == like->scope && limit->resource == like->resource &&
            limit->gpu_type == like->gpu_type)
            return limit;
    }
    return NULL;
}

int mr_sched_set_limit(mr_sched_limits *limits, const mr_sched_limit *limit, mr_error *err)
{
    mr_sched_limit *place = mr_sched_find_limit(limits, limit);
    if (!place) {
        if (MR_RESIZE(limits->items, limits->count + 1, err) < 0)
            return -1;
        place = &limits->items[limits->count++];
    }
    *place = *limit;
    return 0;
}
