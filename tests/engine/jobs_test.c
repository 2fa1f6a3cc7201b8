/* What the engine stores of a job, what it rejects, and how site factors fail. */
#include "engine/host.h"
#include "engine/internal.h"
#include "tests/engine/queue_fixture.h"
#include "tests/support/random.h"
#include "util/hash.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const ids_in_order[] = {"007",
                                           "7",
                                           "7.pbs1",
                                           "7.pbs2",
                                           "7.pbs10",
                                           "7_2",
                                           "7_10",
                                           "10",
                                           "99999999999999999999",
                                           "100000000000000000000",
                                           "a",
                                           "a1",
                                           "b"};

START_TEST(ids_compare_naturally)
{
    for (int other = 0; other < (int)MR_COUNT(ids_in_order); other++) {
        int order = mr_compare_ids(ids_in_order[_i], ids_in_order[other]);
        ck_assert_int_eq((order > 0) - (order < 0), (_i > other) - (_i < other));
    }
}
END_TEST

static int compare_items(const void *left, const void *right)
{
    const mr_sort_item *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : (int)a->slot - (int)b->slot;
}

START_TEST(radix_sort_agrees_with_qsort)
{
    enum { MOST = 5000 };
    static mr_sort_item items[MOST];
    static uint32_t sorted[MOST];
    mr_sorter sorter = {0};
    ck_assert_int_eq(mr_sorter_grow(&sorter, MOST, NULL), 0);
    uint64_t seed = _i, range = 1ULL << _i;
    for (uint32_t count = 0; count < MOST; count += 1 + count / 4) {
        uint32_t base = random_below(&seed, (1ULL << 32) - range + 1);
        for (uint32_t i = 0; i < count; i++)
            sorter.items[i] = items[i] = (mr_sort_item){base + random_below(&seed, range), i};
        mr_sort(&sorter, count, sorted);
        qsort(items, count, sizeof *items, compare_items);
        uint32_t same = 0;
        while (same < count && sorted[same] == items[same].slot)
            same++;
        ck_assert_uint_eq(same, count);
    }
    mr_sorter_clear(&sorter);
}
END_TEST

START_TEST(a_job_reads_back_as_given)
{
    mr_engine *engine = engine_with(NULL);
    mr_job job = job_named("an-id-too-long-to-be-kept-inline");
    job.time_limit = MR_UNLIMITED;
    job.memory = MR_AMOUNT_MAX;
    job.comment = "x";
    job.extra = (mr_pair[]){{"empty", ""}, {"wckey", "k"}};
    job.extra_count = 2;
    submit_job(engine, job, 0);
    submit_job(engine, job_named("plain"), 0);
    const mr_job *got = mr_get_job(engine, job.id);
    ck_assert(got->time_limit == MR_UNLIMITED && got->eligible == MR_UNSET);
    ck_assert(got->deadline == MR_NEVER && got->memory == MR_AMOUNT_MAX);
    ck_assert_str_eq(got->comment, "x");
    ck_assert_uint_eq(got->extra_count, 1);
    ck_assert_str_eq(got->extra[0].value, "k");
    ck_assert_uint_eq(mr_get_job(engine, "plain")->extra_count, 0);
    mr_engine_free(engine);
}
END_TEST

START_TEST(bad_jobs_are_rejected_and_older_structures_accepted)
{
    mr_error err;
    mr_engine *engine = engine_with(NULL);
    mr_job job = job_named("1");
    job.cpus = -2;
    ck_assert_int_eq(mr_submit(engine, &job, 0, &err), -1);
    assert_contains(err.text, "cpus is -2");
    job.size = 0;
    ck_assert_int_eq(mr_submit(engine, &job, 0, &err), -1);
    assert_contains(err.text, "mr_job_defaults()");
    job.size = offsetof(mr_job, cpus);
    submit_job(engine, job, 0);
    ck_assert_int_eq(mr_get_job(engine, "1")->cpus, 1);
    ck_assert_int_eq(mr_submit(engine, &job, 0, &err), -1);
    ck_assert_int_eq(err.code, MR_EEXIST);
    ck_assert_int_eq(mr_finish(engine, "1", 0, &err), -1);
    ck_assert_str_eq(err.text, "job '1' is ready, so it cannot be finished");
    mr_engine_free(engine);
}
END_TEST

START_TEST(texts_of_finished_jobs_do_not_pile_up)
{
    mr_engine *engine = engine_with(NULL);
    mr_job keeper = job_named("keeper");
    keeper.application = "kept";
    keeper.manual = 5;
    for (int i = 0; i < 50000; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i);
        mr_job job = job_named(text);
        job.name = job.application = text;
        submit_job(engine, i == 100 ? keeper : job, i);
        ck_assert_uint_eq(mr_max_priority(engine, MR_IN_APPLICATION, "kept"), i < 100 ? 0 : 5);
        mr_cancel(engine, text, i, NULL);
    }
    ck_assert_uint_lt(engine->jobs.texts[MR_TEXT_NAME].table.count, 2000);
    ck_assert_uint_lt(engine->jobs.capacity, 100);
    mr_engine_free(engine);
}
END_TEST

static double fails_for_one(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)wait;
    (void)now;
    return *(bool *)data && strcmp(job->id, "odd") == 0 ? NAN : 42.9;
}

START_TEST(a_failing_job_keeps_its_points_for_three_passes)
{
    bool failing = false;
    mr_engine *engine =
        engine_with(with_callback(rules_weighing(MR_AGE, 0), "f", fails_for_one, &failing));
    submit_job(engine, job_named("even"), 0);
    submit_job(engine, job_named("odd"), 0);
    mr_pass(engine, 0);
    failing = true;
    for (int pass = 1; pass <= 5; pass++) {
        mr_pass(engine, pass);
        ck_assert_int_eq(mr_change(engine, mr_get_job(engine, "odd"), pass, NULL), 0);
        ck_assert_str_eq(listing(engine), pass <= 3 ? "even=42 odd=42" : "even=42 odd=1");
        ck_assert_str_eq(explained(engine, "odd", NULL)->site_parts[0]->error, "the score is NaN");
        ck_assert_ptr_null(explained(engine, "even", NULL)->site_parts[0]->error);
        ck_assert_uint_eq(mr_get_factor_status(engine, 0)->errors, 1);
    }
    ck_assert_int_eq(mr_cancel(engine, "odd", 6, NULL), 0);
    ck_assert_uint_eq(mr_get_factor_status(engine, 0)->errors, 0);
    mr_engine_free(engine);
}
END_TEST

static int encode_peers(void *self, const mr_view *view, uint32_t slot, double *score,
                        mr_error *err)
{
    (void)self;
    (void)err;
    *score = 0;
    for (mr_number number = MR_NUMBER_PEERS_RANK; number <= MR_NUMBER_PEERS_RUNNING_CPUS; number++)
        *score = *score * 10 + mr_view_number(view, number, slot);
    return 0;
}

static mr_rules *peer_rules(void)
{
    static const mr_scorer_ops ops = {.score_one = encode_peers, .destroy = free};
    mr_rules *rules = rules_weighing(MR_AGE, 0);
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = "peers";
    mr_scorer scorer = {&ops, NULL, {MR_TEXT_USER}, .peer_field_count = 1};
    ck_assert_int_eq(mr_rules_add_scorer(rules, &factor, &scorer, NULL), 0);
    return rules;
}

/* A priority's digits are the rank, the ready jobs, the running jobs and their CPUs. */
START_TEST(peers_follow_the_state_machine)
{
    static const char *const ids[] = {"u3", "u1", "v1", "u2"};
    mr_engine *engine = engine_with(peer_rules());
    for (size_t i = 0; i < MR_COUNT(ids); i++) {
        mr_job job = job_named(ids[i]);
        job.user = ids[i][0] == 'u' ? "u" : "v";
        job.cpus = 4;
        submit_job(engine, job, 0);
    }
    ck_assert_str_eq(listing(engine), "u3=3300 u2=2300 u1=1300 v1=1100");
    ck_assert_int_eq(mr_hold(engine, "u1", 1, NULL) + mr_start(engine, "u2", NULL, 1, NULL), 0);
    mr_pass(engine, 2);
    ck_assert_str_eq(listing(engine), "u3=1114 v1=1100 u1=0");
    ck_assert_int_eq(mr_release(engine, "u1", 3, NULL), 0);
    ck_assert_str_eq(listing(engine), "u1=1214 u3=1114 v1=1100");
    ck_assert_int_eq(mr_reload(engine, peer_rules(), 4, NULL), 0);
    ck_assert_str_eq(listing(engine), "u3=2214 u1=1214 v1=1100");
    mr_engine_free(engine);
}
END_TEST

static void submit_for(mr_engine *engine, const char *id, const char *user, mr_time now)
{
    mr_job job = job_named(id);
    job.user = user;
    job.cpus = 4;
    submit_job(engine, job, now);
}

/* The twin gets only the jobs that stay, and so has nothing to collect. */
START_TEST(peers_that_have_left_do_not_pile_up)
{
    mr_engine *engine = engine_with(peer_rules()), *twin = engine_with(peer_rules());
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char id[16], user[16];
        snprintf(id, sizeof id, "%d", i);
        snprintf(user, sizeof user, "u%u", random_below(&seed, 6));
        bool stays = i % 1000 == 999;
        submit_for(engine, id, stays ? user : id, 0);
        if (stays)
            submit_for(twin, id, user, 0);
        else
            mr_cancel(engine, id, 0, NULL);
        if (i % 3000 == 999)
            ck_assert_int_eq(
                mr_start(engine, id, NULL, 0, NULL) + mr_start(twin, id, NULL, 0, NULL), 0);
    }
    mr_pass(engine, 1);
    mr_pass(twin, 1);
    char expected[1000];
    snprintf(expected, sizeof expected, "%s", listing(twin));
    ck_assert_str_eq(listing(engine), expected);
    ck_assert_uint_lt(engine->jobs.texts[MR_TEXT_USER].table.count, 2000);
    ck_assert_uint_lt(engine->factors->items[0]->peers.groups.count, 2000);
    mr_engine_free(engine);
    mr_engine_free(twin);
}
END_TEST

static void collect(void *data, const char *message)
{
    char *text = data;
    snprintf(text + strlen(text), 200, "%s\n", message);
}

START_TEST(an_unknown_partition_is_reported_once)
{
    char log[1000] = "";
    mr_engine *engine = engine_with(with_partition(rules_weighing(MR_PARTITION, 10), "a", 1, 1));
    mr_set_log(engine, collect, log);
    for (int i = 0; i < 2; i++) {
        mr_job job = job_named(i ? "2" : "1");
        job.partitions = "a,z";
        submit_job(engine, job, 0);
    }
    ck_assert_str_eq(listing(engine), "1/a=10 2/a=10 1/z=1 2/z=1");
    ck_assert_str_eq(log, "partition 'z' is not configured, so it counts 0\n");
    mr_engine_free(engine);
}
END_TEST

START_TEST(capacity_past_the_limit_on_jobs_is_rejected)
{
    mr_error err;
    mr_engine *engine = mr_engine_new(NULL, &err);
    ck_assert_int_eq(mr_engine_reserve(engine, 2 * MR_SLOTS_MAX, &err), -1);
    assert_contains(err.text, "more jobs than the limit of 20000000");
    mr_engine_free(engine);
}
END_TEST

START_TEST(a_hash_seed_does_not_follow_from_an_address)
{
    static const char place;
    uint64_t first = mr_hash_seed(&place);
    ck_assert_uint_ne(first, mr_hash_seed(&place));
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, ids_compare_naturally, ids_in_order);
    tcase_add_loop_test(tests, radix_sort_agrees_with_qsort, 0, 33);
    tcase_add_test(tests, capacity_past_the_limit_on_jobs_is_rejected);
    tcase_add_test(tests, a_hash_seed_does_not_follow_from_an_address);
    tcase_add_test(tests, a_job_reads_back_as_given);
    tcase_add_test(tests, bad_jobs_are_rejected_and_older_structures_accepted);
    tcase_add_test(tests, texts_of_finished_jobs_do_not_pile_up);
    tcase_add_test(tests, a_failing_job_keeps_its_points_for_three_passes);
    tcase_add_test(tests, peers_follow_the_state_machine);
    tcase_add_test(tests, peers_that_have_left_do_not_pile_up);
    tcase_add_test(tests, an_unknown_partition_is_reported_once);
}
