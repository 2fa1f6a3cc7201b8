#include "tests/engine/model.h"

#include "tests/support/suite.h"

#include <stdlib.h>

enum { MAX_AGE = 64 };

const char *const model_partition_names[] = {"a", "b", "c", "d"};

static double site_score(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)data;
    (void)now;
    return (double)wait / (double)job->cpus;
}

mr_rules *model_make_rules(const model_rules *rules)
{
    mr_error err;
    mr_rules *made = mr_rules_new(&err);
    ck_assert_ptr_nonnull(made);
    mr_settings settings = mr_settings_defaults();
    settings.max_age = MAX_AGE;
    settings.weights[MR_AGE] = rules->age_weight;
    settings.weights[MR_PARTITION] = 1;
    settings.flags = MR_NO_NORMAL_PART | (rules->accrue_always ? MR_ACCRUE_ALWAYS : 0);
    assert_ok(mr_rules_set_settings(made, &settings, &err), &err);
    for (unsigned i = 0; i < MODEL_PARTITIONS; i++) {
        mr_partition partition = mr_partition_defaults();
        partition.name = model_partition_names[i];
        partition.tier = rules->tiers[i];
        partition.job_factor = rules->factors[i];
        assert_ok(mr_rules_set_partition(made, &partition, &err), &err);
    }
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = "per_cpu";
    factor.max = 20;
    assert_ok(mr_rules_add_callback(made, &factor, site_score, NULL, &err), &err);
    return made;
}

void model_score(const model *m, model_job *job, mr_time now)
{
    bool accrues = job->state == MR_READY || m->rules.accrue_always;
    int64_t wait = accrues && now > job->eligible ? now - job->eligible : 0;
    int64_t age = MR_MIN(wait, MAX_AGE) * m->rules.age_weight / MAX_AGE;
    int64_t site = MR_MIN(wait / job->cpus, 20);
    for (unsigned i = 0; i < MODEL_PARTITIONS; i++) {
        int64_t sum = age + m->rules.factors[i] + site - job->nice;
        if (job->state == MR_HELD)
            job->priority[i] = 0;
        else if (job->fixed_priority)
            job->priority[i] = job->fixed_priority;
        else
            job->priority[i] = MR_MIN(MR_MAX(sum, 1), MR_PRIORITY_MAX);
    }
}

void model_pass(model *m, mr_time now)
{
    for (size_t i = 0; i < MODEL_JOBS; i++) {
        if (m->jobs[i].state)
            model_score(m, &m->jobs[i], now);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const model_row *a = left, *b = right;
    if (a->tier != b->tier)
        return a->tier > b->tier ? -1 : 1;
    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    if (a->job->submit != b->job->submit)
        return a->job->submit < b->job->submit ? -1 : 1;
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    return (int)a->partition - (int)b->partition;
}

size_t model_order(const model *m, mr_state state, model_row rows[MODEL_ROWS])
{
    size_t count = 0;
    for (const model_job *job = m->jobs; job < m->jobs + MODEL_JOBS; job++) {
        for (unsigned i = 0; job->state == state && i < MODEL_PARTITIONS; i++) {
            if (job->partitions & 1U << i)
                rows[count++] = (model_row){job, i, m->rules.tiers[i], job->priority[i]};
        }
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    return count;
}
