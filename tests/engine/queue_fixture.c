#include "tests/engine/queue_fixture.h"

#include <stdio.h>

mr_rules *rules_weighing(mr_builtin factor, uint32_t weight)
{
    mr_error err;
    mr_rules *rules = mr_rules_new(&err);
    ck_assert_ptr_nonnull(rules);
    mr_settings settings = mr_settings_defaults();
    settings.weights[factor] = weight;
    assert_ok(mr_rules_set_settings(rules, &settings, &err), &err);
    return rules;
}

mr_rules *with_partition(mr_rules *rules, const char *name, uint32_t job_factor, uint32_t tier)
{
    mr_error err;
    mr_partition partition = mr_partition_defaults();
    partition.name = name;
    partition.job_factor = job_factor;
    partition.tier = tier;
    assert_ok(mr_rules_set_partition(rules, &partition, &err), &err);
    return rules;
}

mr_rules *with_callback(mr_rules *rules, const char *name, mr_score_fn score, void *data)
{
    mr_error err;
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = name;
    assert_ok(mr_rules_add_callback(rules, &factor, score, data, &err), &err);
    return rules;
}

mr_engine *engine_with(mr_rules *rules)
{
    mr_error err;
    mr_engine *engine = mr_engine_new(rules, &err);
    ck_assert_msg(engine, "%s", err.text);
    return engine;
}

mr_job job_named(const char *id)
{
    mr_job job = mr_job_defaults();
    job.id = id;
    return job;
}

void submit_job(mr_engine *engine, mr_job job, mr_time now)
{
    mr_error err;
    assert_ok(mr_submit(engine, &job, now, &err), &err);
}

const mr_explanation *explained(mr_engine *engine, const char *id, const char *partition)
{
    mr_error err;
    const mr_explanation *explanation = mr_explain(engine, id, partition, &err);
    ck_assert_msg(explanation, "%s", err.text);
    return explanation;
}

const char *listing(mr_engine *engine)
{
    static char text[4096];
    size_t length = 0;
    text[0] = text[1] = '\0';
    mr_walk(engine, NULL);
    for (const mr_row *row; length < sizeof text && (row = mr_next_row(engine));)
        length += snprintf(text + length, sizeof text - length, " %s%s%s=%u", row->id,
                           *row->partition ? "/" : "", row->partition, row->priority);
    return text + 1;
}
