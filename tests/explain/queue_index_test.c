/* The indexed filter and a job's context, against a plain walk of the engine's queue. */
#include "explain/indexed_filter.h"
#include "explain/job_context.h"
#include "formats/io/text.h"
#include "tests/engine/queue_fixture.h"
#include "tests/support/random.h"

#include <math.h>

enum { JOBS = 200, FILTERS = 200 };

static const char *const names[] = {"", "a", "b", "c"};
static const char *const lists[] = {NULL, NULL, NULL, "a", "b, c", " c ,a,", "", "none", "a,none"};

static mr_engine *random_engine(uint64_t *seed)
{
    static const char *const partitions[] = {"", "a", "b", "a,b", "c,b,a"};
    static const mr_state states[] = {MR_READY, MR_READY, MR_HELD, MR_BLOCKED, MR_RUNNING};
    mr_rules *rules = with_partition(rules_weighing(MR_AGE, 100000), "a", 1, 2);
    mr_engine *engine = engine_with(with_partition(rules, "b", 1, 1));
    for (int i = 0; i < JOBS; i++) {
        char id[32];
        snprintf(id, sizeof id, "%.*s%d", (int)random_below(seed, 20), "Abcdefghijklmnopqrst", i);
        mr_job job = job_named(id);
        job.user = RANDOM_ITEM(seed, names);
        job.account = RANDOM_ITEM(seed, names);
        job.name = RANDOM_ITEM(seed, names);
        job.reservation = RANDOM_ITEM(seed, names);
        job.qos = RANDOM_ITEM(seed, names);
        job.partitions = RANDOM_ITEM(seed, partitions);
        job.state = RANDOM_ITEM(seed, states);
        job.submit = random_below(seed, 5000);
        submit_job(engine, job, 5000);
    }
    mr_pass(engine, 5000);
    return engine;
}

static bool has_text(const mr_job *job, const char *text, const char *user)
{
    bool may_look = !user || (*user && strcmp(job->user, user) == 0);
    return !text || mr_contains_any_case(job->id, text) ||
           (may_look &&
            (mr_contains_any_case(job->name, text) || mr_contains_any_case(job->user, text) ||
             mr_contains_any_case(job->account, text)));
}

static void check_totals(mr_engine *engine, const mr_queue_index *index)
{
    const mr_symbols *known = &index->queue->jobs.texts[MR_TEXT_PARTITION].table;
    for (uint32_t symbol = 0; symbol < mr_symbols_end(known); symbol++) {
        mr_partition_rows wanted = {.first = MR_NONE};
        mr_walk(engine, NULL);
        for (const mr_row *row; (row = mr_next_row(engine));) {
            if (strcmp(row->partition, mr_symbols_text(known, symbol)) != 0)
                continue;
            wanted.pending++;
            wanted.ready += row->rank > 0;
            wanted.first = row->partition_rank == 1 ? (uint32_t)row->rank - 1 : wanted.first;
            wanted.reserved += row->rank && *mr_get_job(engine, row->id)->reservation;
        }
        ck_assert_mem_eq(mr_partition_rows_of(index, symbol), &wanted, sizeof wanted);
    }
}

static void check_filter(mr_engine *engine, const mr_queue_index *index, const mr_filter *filter,
                         const char *text, const char *user)
{
    mr_indexed_filter indexed;
    mr_error err;
    bool selected[3 * JOBS] = {0};
    assert_ok(mr_indexed_filter_init(&indexed, index, filter, &err), &err);
    assert_ok(mr_indexed_filter_search(&indexed, text, user, &err), &err);
    mr_positions list = mr_indexed_filter_narrow(&indexed);
    uint32_t positions[MR_COUNT(selected)];
    mr_page page = {.limit = MR_COUNT(positions), .positions = positions};
    mr_indexed_filter_select(&indexed, &list, &page);
    ck_assert_uint_eq(page.count, page.total);
    for (size_t i = 0; i < page.count; i++)
        selected[positions[i]] = true;
    mr_indexed_filter_clear(&indexed);
    mr_walk(engine, NULL);
    size_t position = 0, wrong = 0;
    for (const mr_row *row; (row = mr_next_row(engine)); position++) {
        const mr_job *job = mr_get_job(engine, row->id);
        wrong += selected[position] !=
                 (mr_filter_admits(filter, job, row->partition) && has_text(job, text, user));
    }
    ck_assert_uint_eq(wrong, 0);
}

static void check_context(mr_engine *engine, const mr_job_context *context)
{
    size_t ready = 0, in_partition = 0, higher = 0;
    mr_walk(engine, NULL);
    for (const mr_row *row; (row = mr_next_row(engine));) {
        bool is_same_partition = strcmp(row->partition, context->row.partition) == 0;
        ready += row->rank > 0;
        in_partition += row->rank && is_same_partition;
        higher += row->rank && row->tier > context->row.tier;
        if (is_same_partition && strcmp(row->id, context->row.id) == 0)
            ck_assert(row->rank == context->row.rank && row->priority == context->why->priority &&
                      row->partition_rank == context->row.partition_rank);
    }
    ck_assert_uint_eq(context->ready_rows, ready);
    ck_assert_uint_eq(context->partition_ready_rows, in_partition);
    ck_assert_uint_eq(context->higher_tier_rows, higher);
}

START_TEST(the_indexes_agree_with_a_walk)
{
    static const char *const states[] = {NULL, NULL, "ready", "held, blocked"};
    static const char *const texts[] = {NULL, NULL, "", "1", "17", "B"};
    uint64_t seed = _i;
    mr_engine *engine = random_engine(&seed);
    mr_queue_snapshot queue = {0};
    mr_queue_index index = {0};
    mr_error err;
    assert_ok(mr_queue_snapshot_take(&queue, engine, &err), &err);
    assert_ok(mr_queue_index_init(&index, &queue, &err), &err);
    for (int i = 0; i < FILTERS; i++) {
        mr_filter filter = {.states = RANDOM_ITEM(&seed, states)};
        filter.users = RANDOM_ITEM(&seed, lists);
        filter.accounts = RANDOM_ITEM(&seed, lists);
        filter.partitions = RANDOM_ITEM(&seed, lists);
        filter.qos = RANDOM_ITEM(&seed, lists);
        const char *text = RANDOM_ITEM(&seed, texts);
        check_filter(engine, &index, &filter, text, i % 2 ? NULL : RANDOM_ITEM(&seed, names));
    }
    check_totals(engine, &index);
    for (uint32_t position = 0; position < queue.count; position++) {
        mr_job_query query = {.index = &index, .engine = engine, .seconds = INFINITY};
        mr_job_report report;
        const char *id = mr_row_at(&index, position).id;
        assert_ok(mr_find_positions(&index, id, NULL, &query.job, &err), &err);
        assert_ok(mr_job_report_fill(&report, &query, &err), &err);
        for (size_t i = 0; i < report.context_count; i++)
            check_context(engine, &report.contexts[i]);
        mr_job_report_clear(&report);
    }
    mr_queue_index_clear(&index);
    mr_queue_snapshot_clear(&queue);
    mr_engine_free(engine);
}
END_TEST

static size_t count_future_jobs(mr_engine *engine, mr_time now)
{
    size_t count = 0, cursor = 0;
    for (const mr_job *job; (job = mr_next_job(engine, &cursor));)
        count += job->state != MR_RUNNING && job->submit > now;
    return count;
}

/* A job that arrives after the pass is out of order among the submit times in every other round. */
START_TEST(jobs_from_the_future_are_counted)
{
    uint64_t seed = _i;
    mr_engine *engine = random_engine(&seed);
    mr_queue_snapshot queue = {0};
    mr_queue_index index = {0};
    for (int round = 0; round < 20; round++) {
        char id[16];
        snprintf(id, sizeof id, "late%d", round);
        mr_job job = job_named(id);
        job.submit = round % 2 ? 0 : 4990 + round;
        submit_job(engine, job, 5000);
        if (random_below(&seed, 2))
            mr_pass(engine, 5000);
        ck_assert_int_eq(mr_queue_snapshot_take(&queue, engine, NULL), 0);
        ck_assert_int_eq(mr_queue_index_init(&index, &queue, NULL), 0);
        ck_assert_uint_eq(mr_count_future_jobs(&index), count_future_jobs(engine, 5000));
    }
    ck_assert_uint_eq(mr_count_future_jobs(&index), 4);
    mr_queue_index_clear(&index);
    mr_queue_snapshot_clear(&queue);
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, jobs_from_the_future_are_counted, 0, 5);
    tcase_add_loop_test(tests, the_indexes_agree_with_a_walk, 0, 5);
}
