/* The publisher, with readers on other threads. */
#include "tests/engine/queue_fixture.h"
#include "web/snapshot/publisher.h"

#include <stdio.h>

enum { PUBLICATIONS = 300, READERS = 2 };

static mr_publisher publisher;
static mr_engine *engine;

/* Each publication has one job more than the last, and its revision is the number of jobs. */
static void publish_another_job(void)
{
    static mr_web_info info;
    char id[32];
    info.revision = mr_get_counters(engine)->nsubmitted + 1;
    snprintf(id, sizeof id, "%zu.a-long-server-name", (size_t)info.revision);
    mr_job job = job_named(id);
    job.user = id;
    submit_job(engine, job, 0);
    ck_assert_int_eq(mr_publisher_publish(&publisher, engine, &info, NULL), 0);
}

static bool is_whole(const mr_web_snapshot *snapshot)
{
    uint32_t jobs = (uint32_t)snapshot->info.revision;
    mr_row last = mr_row_at(&snapshot->index, snapshot->queue.count - 1);
    return snapshot->queue.count == jobs && last.partition_rank == jobs &&
           mr_ids_find(&snapshot->queue.jobs.ids, last.id) == jobs - 1 &&
           mr_index_find(&snapshot->index, MR_INDEX_USER, jobs).count == 1 &&
           mr_partition_rows_of(&snapshot->index, 0)->ready == jobs;
}

static void set_up(void)
{
    publisher = (mr_publisher){0};
    mr_publisher_init(&publisher);
    engine = engine_with(NULL);
    publish_another_job();
}

static void tear_down(void)
{
    mr_publisher_clear(&publisher);
    mr_engine_free(engine);
}

START_TEST(a_second_snapshot_exists_only_while_a_reader_holds_the_first)
{
    const mr_web_snapshot *first = publisher.current;
    publish_another_job();
    ck_assert(publisher.current == first && !publisher.spare);

    const mr_web_snapshot *held = mr_publisher_acquire(&publisher);
    publish_another_job();
    ck_assert(held->info.revision == 2 && is_whole(held));
    ck_assert(publisher.current->info.revision == 3 && is_whole(publisher.current));
    mr_publisher_release(&publisher, held);

    held = mr_publisher_acquire(&publisher);
    publish_another_job();
    ck_assert(publisher.current == first && first->info.revision == 4 && is_whole(first));
    mr_publisher_release(&publisher, held);

    publish_another_job();
    ck_assert(publisher.current == first && is_whole(first) && !publisher.spare);
}
END_TEST

static void *read_until_the_last(void *broken)
{
    for (uint64_t revision = 0; revision < PUBLICATIONS;) {
        const mr_web_snapshot *snapshot = mr_publisher_acquire(&publisher);
        *(size_t *)broken += snapshot->info.revision < revision || !is_whole(snapshot);
        revision = snapshot->info.revision;
        mr_publisher_release(&publisher, snapshot);
    }
    return NULL;
}

START_TEST(readers_never_see_half_of_a_publication)
{
    pthread_t threads[READERS];
    size_t broken[READERS] = {0};
    for (size_t i = 0; i < READERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, read_until_the_last, &broken[i]), 0);
    for (int i = 1; i < PUBLICATIONS; i++)
        publish_another_job();
    for (size_t i = 0; i < READERS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_eq(broken[i], 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_second_snapshot_exists_only_while_a_reader_holds_the_first);
    tcase_add_test(tests, readers_never_see_half_of_a_publication);
}
