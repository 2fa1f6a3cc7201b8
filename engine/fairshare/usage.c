#include "engine/host.h"

#include "engine/fairshare/assoc_tree.h"
#include "engine/internal.h"
#include "util/array.h"

#include <math.h>
#include <stdlib.h>

uint32_t mr_job_association(const mr_engine *engine, const char *id)
{
    uint32_t slot = mr_engine_find(engine, id, NULL);
    return slot == MR_NONE ? 0 : engine->rows.association[slot];
}

double mr_job_charge_rate(const mr_engine *engine, const char *id)
{
    uint32_t slot = mr_engine_find(engine, id, NULL);
    return slot == MR_NONE ? 0 : mr_engine_charge_rate(engine, slot, slot);
}

bool mr_get_usage(mr_engine *engine, uint32_t association, mr_time now, mr_usage *usage)
{
    if (association == 0 || association >= mr_shares_end(engine->shares))
        return false;
    const mr_association *given = &engine->shares->given[association];
    const mr_usage_accumulator *accumulator =
        mr_shares_accumulator(engine->shares, association, now);
    *usage = (mr_usage){sizeof *usage,
                        mr_or_empty(given->account),
                        mr_or_empty(given->user),
                        mr_or_empty(given->partition),
                        given->usage,
                        accumulator->usage,
                        accumulator->as_of};
    return true;
}

void mr_get_share(const mr_engine *engine, uint32_t association, double *factor, double *share)
{
    *factor = mr_shares_factors(engine->shares)[association];
    *share = mr_shares_of_cluster(engine->shares, association);
}

const mr_usage *mr_next_usage(mr_engine *engine, size_t *cursor, mr_time now)
{
    if (!mr_shares_configured(engine->shares) ||
        !mr_get_usage(engine, (uint32_t)*cursor + 1, now, &engine->returned.usage))
        return NULL;
    ++*cursor;
    return &engine->returned.usage;
}

int mr_restore_usage(mr_engine *engine, const mr_usage *usage, mr_time now, mr_error *err)
{
    mr_usage ours = mr_usage_defaults();
    if (mr_adopt(&ours, usage, "mr_usage", err) < 0)
        return -1;
    if (!(ours.usage >= 0 && isfinite(ours.usage)))
        return mr_fail(err, MR_EINVAL, "account '%.80s': usage is %g: expected a finite 0 or more",
                       mr_or_empty(ours.account), ours.usage);
    mr_shares *shares = engine->shares;
    uint32_t association = mr_tree_index(shares, ours.account, ours.user, ours.partition);
    if (!association || shares->given[association].usage != ours.configured)
        return 0;
    mr_usage_accumulator *accumulator = mr_shares_accumulator(shares, association, now);
    accumulator->usage = ours.usage;
    accumulator->as_of = MR_MIN(ours.as_of, accumulator->as_of);
    return 0;
}

typedef struct {
    double time;
    uint32_t slot;
} job_end;

static int compare_ends(const void *left, const void *right)
{
    const job_end *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->slot > b->slot) - (a->slot < b->slot);
}

int mr_stop_charges_at_limits(mr_engine *engine, mr_time from, mr_time until, mr_error *err)
{
    const mr_jobs *jobs = &engine->jobs;
    job_end *ends = NULL;
    size_t count = 0;
    if (!engine->charges || !engine->counters.nrunning || until <= from)
        return 0;
    if (MR_RESIZE(ends, engine->counters.nrunning, err) < 0)
        return -1;
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        if (mr_jobs_state(jobs, slot) != MR_RUNNING)
            continue;
        double start = jobs->numbers[MR_NUMBER_START][slot];
        double end = (start > 0 ? start : (double)from) + jobs->numbers[MR_NUMBER_TIME_LIMIT][slot];
        if (end < (double)until)
            ends[count++] = (job_end){end, slot};
    }
    qsort(ends, count, sizeof *ends, compare_ends); /* The clock of the shares never goes back. */
    for (const job_end *end = ends; end < ends + count; end++) {
        uint32_t association = engine->rows.association[end->slot];
        double *rate = &engine->notes[end->slot].charge_rate;
        mr_shares_stop(engine->shares, association, *rate, (mr_time)end->time);
        *rate = 0;
        mr_shares_start(engine->shares, association, *rate, (mr_time)end->time);
    }
    free(ends);
    return 0;
}
