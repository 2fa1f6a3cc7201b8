/* Each allocation of the engine fails in turn. */
#include "engine/host.h"
#include "engine/queue_snapshot.h"
#include "tests/memory/life.h"

static void take_snapshot(mr_queue_snapshot *snapshot)
{
    if (RISK(mr_queue_snapshot_take(snapshot, twins.subject, &twins.err)) < 0) {
        expect_no_memory(&twins.err);
        if (failing_allocation() % 2) { /* Either may follow a failure. */
            mr_queue_snapshot_clear(snapshot);
            *snapshot = (mr_queue_snapshot){0};
        }
        expect(mr_queue_snapshot_take(snapshot, twins.subject, &twins.err) == 0, twins.err.text);
    }
    static mr_explained scratch;
    uint32_t position = 0;
    mr_walk(twins.twin, NULL);
    for (const mr_row *row; (row = mr_next_row(twins.twin)); position++) {
        expect(position < snapshot->count, row->id);
        expect_same_explanation(
            mr_queue_snapshot_explain(snapshot, snapshot->row_at[position], &scratch),
            mr_explain(twins.twin, row->id, row->partition, NULL));
    }
    expect(position == snapshot->count, "the snapshot has more rows");
}

static void scene_of_stills(void)
{
    mr_queue_snapshot snapshot = {0};
    begin_twins(2);
    take_snapshot(&snapshot);
    submit_to_both(2, 12);
    take_snapshot(&snapshot);
    mr_queue_snapshot_clear(&snapshot);
    end_twins();
}

static void scene_of_a_mirror(void)
{
    begin_twins(6);
    mr_engine *model = mr_engine_new(NULL, NULL);
    for (int number = 2; number < 40; number++) {
        mr_job *job = numbered_job(number);
        job->comment = number % 2 ? "changed" : NULL;
        mr_submit(model, job, twins.now, NULL);
    }
    if (RISK(mr_sync_jobs(twins.subject, model, twins.now, &twins.err)) < 0) {
        expect_no_memory(&twins.err);
        expect(mr_sync_jobs(twins.subject, model, twins.now, &twins.err) == 0, twins.err.text);
    }
    expect(mr_sync_jobs(twins.twin, model, twins.now, &twins.err) == 0, twins.err.text);
    mr_engine_free(model);
    end_twins();
}

static void scene_without_rules(void)
{
    mr_engine *engine = RISK(mr_engine_new(NULL, &twins.err));
    if (!engine || RISK(mr_reload(engine, NULL, 0, &twins.err)) < 0)
        expect_no_memory(&twins.err);
    mr_engine_free(engine);
}

static void (*const scenes[])(void) = {
    scenario_full_lifecycle, scenario_garbage_collection, scenario_replace_rules, scenario_what_if,
    scene_of_stills,         scene_of_a_mirror,           scene_without_rules,
};

START_TEST(one_failure_leaves_the_engine_as_it_was)
{
    fail_each_allocation(scenes[_i], FAIL_ONCE);
}
END_TEST

START_TEST(an_engine_with_no_more_memory_gives_right_answers)
{
    fail_each_allocation(scenes[_i], FAIL_FOR_GOOD);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, one_failure_leaves_the_engine_as_it_was, scenes);
    add_table_test(tests, an_engine_with_no_more_memory_gives_right_answers, scenes);
}
