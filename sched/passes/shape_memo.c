#include "sched/passes/shape_memo.h"

#include "util/random.h"

/* The partition and the QOS decide whom a job may preempt. */
static bool have_same_shape(const mr_sched_request *a, const mr_sched_request *b)
{
    const mr_demand *first = &a->demand, *second = &b->demand;
    return a->time_limit == b->time_limit && a->partition == b->partition &&
           a->class_info->qos == b->class_info->qos && a->nodes.words == b->nodes.words &&
           a->reservation == b->reservation && first->nodes == second->nodes &&
           first->cpus == second->cpus && first->memory == second->memory &&
           first->gpus == second->gpus && first->gpu_type == second->gpu_type &&
           first->may_spread == second->may_spread && first->is_exclusive == second->is_exclusive;
}

mr_shape_memo *mr_shape_memo_of(const mr_sched *s, mr_shape_memo *table,
                                const mr_sched_request *request)
{
    const mr_demand *demand = &request->demand;
    uint64_t key = (uint64_t)request->time_limit << 32 ^ (uint64_t)demand->memory << 12 ^
                   (uint64_t)demand->cpus ^ (uint64_t)request->partition << 58;
    mr_shape_memo *memo = &table[mr_random_next(&key) % MR_SHAPE_MEMOS];
    if (memo->cycle != s->cycle || s->options.takes_no_short_cuts ||
        !have_same_shape(memo->request, request))
        *memo = (mr_shape_memo){s->cycle, request, .first_candidate = s->now};
    return memo;
}
