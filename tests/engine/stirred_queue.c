#include "tests/engine/stirred_queue.h"

#include "tests/engine/queue_fixture.h"
#include "tests/engine/rules_fixture.h"
#include "tests/support/random.h"

#include <math.h>
#include <stdio.h>

static const char *const partitions[] = {"a", "b", "c", "a,b", "c,b,a", "unlisted"};
static const char *const users[] = {"ann", "bo", "cy"};

static double uneven_score(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)data, (void)now;
    return job->cpus == 13 ? NAN : (double)(job->cpus * 10 + wait % 7);
}

mr_rules *invent_rules(uint64_t seed, size_t site_factors)
{
    static const char *const names[] = {"one", "two"};
    mr_settings settings = mr_settings_defaults();
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        settings.weights[factor] = random_below(&seed, 3) * 50000;
    mr_rules *rules = rules_with(settings);
    for (size_t i = 0, count = 1 + random_below(&seed, 3); i < count; i++) {
        uint32_t job_factor = random_below(&seed, 4);
        with_partition(rules, partitions[i], job_factor, random_below(&seed, 3));
    }
    set_association(rules, an_account("lab", NULL, 1));
    for (size_t i = 0, count = 1 + random_below(&seed, 3); i < count; i++)
        set_association(rules, a_user(users[i], "lab", 1, 1000 * random_below(&seed, 3)));
    for (size_t i = 0; i < site_factors && i < MR_COUNT(names); i++)
        with_callback(rules, names[i], uneven_score, NULL);
    return rules;
}

void stir(mr_engine *engine, uint64_t *seed, mr_time now)
{
    static const mr_state states[] = {MR_READY, MR_READY, MR_READY, MR_HELD, MR_RUNNING};
    char id[48], name[24], partition[32];
    uint32_t number = random_below(seed, STIRRED_JOBS);
    snprintf(id, sizeof id, number % 3 ? "%u" : "%u.a-long-server-name", number);
    snprintf(name, sizeof name, "n%u", random_below(seed, UINT32_MAX));
    snprintf(partition, sizeof partition, "b,%s", name);
    mr_job job = job_named(id);
    job.name = name;
    job.user = RANDOM_ITEM(seed, users);
    job.account = "lab";
    job.qos = RANDOM_ITEM(seed, users);
    job.partitions = random_below(seed, 4) ? RANDOM_ITEM(seed, partitions) : partition;
    job.state = RANDOM_ITEM(seed, states);
    job.submit = now - random_below(seed, 5000);
    job.cpus = 1 + random_below(seed, 20);
    /* These fields are rare, so that their columns come into use at any time. */
    mr_pair extra = {RANDOM_ITEM(seed, users), name};
    job.nice = random_below(seed, 300) == 0;
    job.comment = random_below(seed, 300) ? NULL : name;
    job.extra = &extra;
    job.extra_count = random_below(seed, 100) == 0;
    mr_error err;
    int result = !mr_get_job(engine, id) ? mr_submit(engine, &job, now, &err)
                 : random_below(seed, 2) ? mr_change(engine, &job, now, &err)
                                         : mr_cancel(engine, id, now, &err);
    if (result < 0)
        ck_abort_msg("%s", err.text);
}

static bool is_same_explanation(const mr_explanation *a, const mr_explanation *b)
{
    bool same = mr_same_job(a->job, b->job) && strcmp(a->partition, b->partition) == 0 &&
                a->tier == b->tier && a->priority == b->priority && a->now == b->now &&
                a->wait == b->wait && a->time_limit == b->time_limit && a->site == b->site &&
                a->scheduler_priority == b->scheduler_priority &&
                a->scheduler_rank == b->scheduler_rank && a->site_part_count == b->site_part_count;
    for (size_t i = 0; same && i < MR_BUILTIN_COUNT; i++)
        same = a->parts[i].value == b->parts[i].value && a->parts[i].points == b->parts[i].points;
    for (size_t i = 0; same && i < a->site_part_count; i++) {
        const mr_site_part *x = a->site_parts[i], *y = b->site_parts[i];
        same = x->points == y->points && strcmp(x->name, y->name) == 0 &&
               strcmp(mr_or_empty(x->error), mr_or_empty(y->error)) == 0;
    }
    return same;
}

void expect_snapshot_of(const mr_queue_snapshot *snapshot, mr_engine *engine)
{
    uint32_t position = 0;
    mr_explained scratch;
    mr_walk(engine, NULL);
    for (const mr_row *want; (want = mr_next_row(engine)); position++) {
        if (position >= snapshot->count)
            ck_abort_msg("the snapshot lacks job %s", want->id);
        uint32_t row = snapshot->row_at[position];
        if ((position < snapshot->ready) != (want->rank > 0) ||
            mr_ids_find(&snapshot->jobs.ids, want->id) != snapshot->rows.job[row] ||
            !is_same_explanation(mr_queue_snapshot_explain(snapshot, row, &scratch),
                                 mr_explain(engine, want->id, want->partition, NULL)))
            ck_abort_msg("job %s in %s differs, at %u", want->id, want->partition, position);
    }
    ck_assert_uint_eq(position, snapshot->count);
    ck_assert_uint_eq(snapshot->counters.nsubmitted, mr_get_counters(engine)->nsubmitted);
}
