/* Slurm scored each job at its last pass, or later if the job has changed since, and does not say
 * when. So a row agrees if some second of that span gives all of its columns at once. Only age
 * depends on the time, and it never falls, so that second can be found by halving. */
#include "sources/slurm/verify.h"

#include "engine/jobs/fields.h"
#include "sources/slurm/jobs/merge.h"
#include "util/array.h"

#include <moonrank/engine.h>

#include <math.h>
#include <stdlib.h>

#define SHARE_ROUNDING 1e-6 /* sshare prints six decimals. */
/* A job has no age until the scheduler first looks at it, which by default is within a minute.
 * Slurm then counts from when the job became eligible, so a pass in between leaves no trace. */
#define SCHEDULER_LAG 90

typedef struct {
    mr_engine *engine;
    mr_time now;
    mr_span span;
    const mr_sprio_row *row;
    mr_tres_part *tres;
    size_t tres_capacity;
    mr_difference_sink sink;
    void *data;
    mr_verdict *verdict;
} verifier;

static const mr_explanation *score_at(const verifier *v, mr_time when)
{
    const char *partition = *v->row->partition ? v->row->partition : NULL;
    return mr_forecast(v->engine, v->row->id, partition, when, NULL);
}

/* Returns the first second at which the job has sprio's age and `priority`, or else the span's
 * last. */
static mr_time first_reaching(const verifier *v, int64_t priority)
{
    mr_time low = v->span.first, high = v->span.last;
    while (low < high) {
        mr_time middle = low + (high - low) / 2;
        const mr_explanation *why = score_at(v, middle);
        if (why && llrint(why->parts[MR_AGE].points) >= v->row->points[MR_AGE] &&
            why->priority >= priority)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static int64_t printed_tres(const char *list)
{
    double sum = 0;
    while ((list = strchr(list, '=')))
        sum += (double)strtoll(++list, NULL, 10);
    return llrint(sum);
}

static int64_t our_tres(const verifier *v, const mr_explanation *why)
{
    size_t count = mr_rules_tres_parts(mr_engine_rules(v->engine), why->job, why->partition,
                                       v->tres, v->tres_capacity);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += rint(v->tres[i].points);
    return llrint(sum);
}

static void compare(mr_difference *found, const char *name, int64_t slurm, int64_t ours)
{
    if (slurm != ours)
        found->factors[found->factor_count++] = (mr_disagreement){name, slurm, ours};
}

static mr_difference difference_from(const verifier *v, const mr_explanation *why)
{
    const mr_sprio_row *row = v->row;
    mr_difference found = {.id = row->id,
                           .partition = why->partition,
                           .priority = {"priority", row->priority, why->priority}};
    if (why->job->fixed_priority)
        return found;
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        compare(&found, mr_builtin_name(factor), row->points[factor],
                llrint(why->parts[factor].points));
    compare(&found, mr_builtin_name(MR_TRES), printed_tres(row->tres), our_tres(v, why));
    compare(&found, "site", row->site, why->site);
    compare(&found, "nice", row->nice, why->job->nice);
    return found;
}

static bool is_same(const verifier *v, const mr_explanation *why)
{
    return why && why->priority == v->row->priority && !difference_from(v, why).factor_count;
}

/* Fair Tree's factors are ranks, which the decimals give exactly. */
static bool is_within_rounding(const verifier *v, const mr_explanation *why)
{
    if (!why || mr_rules_settings(mr_engine_rules(v->engine))->fairshare == MR_FAIR_TREE)
        return false;
    const mr_part *share = &why->parts[MR_FAIRSHARE];
    double tolerance = share->weight * SHARE_ROUNDING, sum = (double)(why->site - why->job->nice);
    for (mr_builtin factor = 0; factor < MR_BUILTIN_COUNT; factor++)
        sum += why->parts[factor].points;
    double priority = (double)v->row->priority, points = (double)v->row->points[MR_FAIRSHARE];
    size_t excused =
        points != rint(share->points) && fabs(points - share->points) <= 0.5 + tolerance;
    return difference_from(v, why).factor_count == excused && priority >= floor(sum - tolerance) &&
           priority <= floor(sum + tolerance);
}

/* sprio has a row for each QOS that a job lists, and the job is ranked under the highest. */
static bool is_for_lesser_qos(const verifier *v, const mr_explanation *why)
{
    return *mr_job_extra(why->job, MR_EXTRA_QOS_LIST) && v->row->kind == MR_SPRIO_FACTORS &&
           v->row->points[MR_QOS] < llrint(why->parts[MR_QOS].points);
}

/* Returns the counter to which the row belongs. */
static size_t *classify_row(const verifier *v)
{
    mr_verdict *verdict = v->verdict;
    const mr_explanation *why = score_at(v, v->span.first);
    if (!why || why->job->state == MR_HELD || v->row->kind == MR_SPRIO_GARBLED ||
        is_for_lesser_qos(v, why))
        return &verdict->skipped;
    if (is_same(v, why))
        return &verdict->same;
    mr_time eligible = why->job->eligible;
    if (eligible < v->span.first && eligible >= v->span.first - SCHEDULER_LAG &&
        is_same(v, score_at(v, eligible)))
        return &verdict->same;
    mr_time reached = first_reaching(v, v->row->priority);
    if (is_same(v, score_at(v, reached)))
        return &verdict->same;
    mr_time aged = first_reaching(v, 0);
    const mr_time moments[] = {aged, MR_MAX(reached - 1, aged), reached};
    for (size_t i = 0; i < MR_COUNT(moments); i++) {
        if (is_within_rounding(v, score_at(v, moments[i])))
            return &verdict->rounded;
    }
    if (!(why = score_at(v, aged)))
        return &verdict->skipped;
    mr_difference found = difference_from(v, why);
    v->sink(v->data, &found);
    return &verdict->different;
}

static int verify_row(void *data, const mr_sprio_row *row, mr_error *err)
{
    verifier *v = data;
    const mr_job *job = mr_get_job(v->engine, row->id);
    size_t parts =
        job ? mr_rules_tres_parts(mr_engine_rules(v->engine), job, row->partition, NULL, 0) : 0;
    if (MR_RESERVE(v->tres, v->tres_capacity, parts, err) < 0)
        return -1;
    v->row = row;
    ++*classify_row(v);
    return 0;
}

static int submit(void *data, const mr_job *job, mr_error *err)
{
    const verifier *v = data;
    return mr_submit(v->engine, job, v->now, err);
}

int mr_verify(mr_slurm_snapshot *snapshot, mr_difference_sink sink, void *data, mr_verdict *verdict,
              mr_error *err)
{
    if (!mr_slurm_snapshot_cluster(snapshot)->is_multifactor)
        return mr_fail(
            err, MR_EINVAL,
            "there is nothing to compare: sprio needs PriorityType=priority/multifactor");
    mr_rules *rules = mr_cluster_new_rules(mr_slurm_snapshot_cluster(snapshot), err);
    if (!rules)
        return -1;
    *verdict = (mr_verdict){0};
    verifier v = {.engine = mr_engine_new(rules, err),
                  .now = mr_slurm_snapshot_now(snapshot),
                  .span = mr_slurm_snapshot_scoring_span(snapshot),
                  .sink = sink,
                  .data = data,
                  .verdict = verdict};
    int status = v.engine ? mr_slurm_snapshot_jobs(snapshot, submit, &v, err) : -1;
    if (status == 0) {
        mr_pass(v.engine, v.now);
        status = mr_slurm_snapshot_sprio(snapshot, verify_row, &v, err);
    }
    mr_engine_free(v.engine);
    free(v.tres);
    return status;
}
