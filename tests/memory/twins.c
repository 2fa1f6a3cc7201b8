#include "tests/memory/twins.h"

#include "engine/jobs/fields.h"

twin_engines twins;

static bool is_flagged(void)
{
    const mr_factor_status *status;
    for (size_t i = 0; (status = RISK(mr_get_factor_status(twins.subject, i))); i++) {
        if (status->errors) {
            expect(status->error != NULL, status->name);
            expect(twins.factors_allocate && ran_short(), status->error);
            return true;
        }
    }
    return false;
}

bool twin_follows(int result)
{
    if (result == 0 || twins.err.code == MR_ENOENT || twins.err.code == MR_ESTATE)
        return true;
    if (!(twins.factors_allocate && ran_short() && twins.err.code == MR_EPOLICY))
        expect_no_memory(&twins.err);
    if (!twins.has_skipped)
        compare_twins();
    twins.has_skipped = true;
    return false;
}

void pass_both(void)
{
    twins.now += 300;
    begin_risk();
    mr_pass(twins.subject, twins.now);
    end_risk();
    mr_pass(twins.twin, twins.now);
}

static bool expect_same_row(const mr_row *ours, const mr_row *theirs)
{
    expect(!ours == !theirs, "a row is missing");
    if (!ours || !theirs)
        return false;
    expect(!strcmp(ours->id, theirs->id) && !strcmp(ours->partition, theirs->partition), ours->id);
    expect(ours->priority == theirs->priority && ours->tier == theirs->tier, ours->id);
    expect(ours->rank == theirs->rank && ours->partition_rank == theirs->partition_rank, ours->id);
    return true;
}

void take_from_both(const char *partition)
{
    bool may_differ = is_flagged();
    const mr_row *row = RISK(mr_take(twins.subject, partition, twins.now));
    if (!may_differ)
        expect_same_row(row, mr_take(twins.twin, partition, twins.now));
    else if (row)
        expect(mr_start(twins.twin, row->id, row->partition, twins.now, NULL) == 0, row->id);
}

void expect_same_explanation(const mr_explanation *ours, const mr_explanation *theirs)
{
    expect(ours && theirs && ours->site_part_count == theirs->site_part_count, "no explanation");
    const char *id = ours->job->id;
    bool flagged = false;
    for (size_t i = 0; i < ours->site_part_count; i++) {
        const mr_site_part *part = ours->site_parts[i];
        if (part->error)
            expect(twins.factors_allocate && ran_short(), part->error);
        else
            expect(part->points == theirs->site_parts[i]->points, id);
        flagged |= part->error != NULL;
    }
    for (size_t i = 0; i < MR_BUILTIN_COUNT; i++)
        expect(ours->parts[i].points == theirs->parts[i].points, id);
    expect(mr_same_job(ours->job, theirs->job) && ours->now == theirs->now, id);
    expect(flagged || ours->priority == theirs->priority, id);
}

static void compare_jobs(void)
{
    const mr_job *job;
    for (size_t cursor = 0; (job = RISK(mr_next_job(twins.subject, &cursor)));) {
        const mr_job *theirs = mr_get_job(twins.twin, job->id);
        expect(theirs && mr_same_job(job, theirs), job->id);
    }
    const mr_counters *ours = mr_get_counters(twins.subject);
    expect(!memcmp(ours, mr_get_counters(twins.twin), sizeof *ours), "the counters");
    expect(mr_next_pass(twins.subject) == mr_next_pass(twins.twin), "the next pass");
}

static void compare_explanations(void)
{
    mr_engine *subject = twins.subject, *twin = twins.twin;
    mr_time later = twins.now + 3600;
    mr_walk(twin, NULL);
    for (const mr_row *row; (row = mr_next_row(twin));) {
        expect_same_explanation(RISK(mr_explain(subject, row->id, row->partition, NULL)),
                                mr_explain(twin, row->id, row->partition, NULL));
        if (row->rank == 1)
            expect_same_explanation(
                RISK(mr_forecast(subject, row->id, row->partition, later, NULL)),
                mr_forecast(twin, row->id, row->partition, later, NULL));
    }
}

static void compare_scope(mr_scope scope, const char *name)
{
    mr_engine *subject = twins.subject, *twin = twins.twin;
    mr_bucket ours[256], theirs[MR_COUNT(ours)];
    expect(RISK(mr_max_priority(subject, scope, name)) == mr_max_priority(twin, scope, name), "");
    if (scope != MR_IN_APPLICATION)
        expect_same_row(RISK(mr_best(subject, name)), mr_best(twin, name));
    size_t count = RISK(mr_histogram(subject, scope, name, ours, MR_COUNT(ours)));
    expect(count == mr_histogram(twin, scope, name, theirs, MR_COUNT(theirs)), "the histogram");
    expect(!memcmp(ours, theirs, count * sizeof *ours), "the histogram");
}

static void compare_walks(const char *partition)
{
    begin_risk();
    mr_walk(twins.subject, partition);
    end_risk();
    mr_walk(twins.twin, partition);
    while (expect_same_row(RISK(mr_next_row(twins.subject)), mr_next_row(twins.twin)))
        continue;
}

void compare_twins(void)
{
    compare_jobs();
    if (!is_flagged()) {
        compare_scope(MR_OVERALL, NULL);
        compare_scope(MR_IN_PARTITION, "gpu");
        compare_scope(MR_IN_APPLICATION, "app1");
        compare_walks(NULL);
        compare_walks("cpu");
    }
    compare_explanations();
}

void end_twins(void)
{
    compare_twins();
    mr_pass(twins.subject, twins.now);
    mr_pass(twins.twin, twins.now);
    expect(!is_flagged(), "a factor has not recovered");
    compare_twins();
    mr_engine_free(twins.subject);
    mr_engine_free(twins.twin);
}
