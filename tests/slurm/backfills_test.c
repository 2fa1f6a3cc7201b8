/* Counting the backfilled starts that passed a job. */
#include "sources/slurm/accounting/backfills.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

static const char *const partitions[] = {"batch", "gpu", "unused"};
static mr_error err;

static int64_t count_one_by_one(const mr_backfills *list, const char *partition, mr_time since,
                                mr_job_standing job)
{
    int64_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        mr_backfill_start item = list->items[i];
        count += strcmp(mr_symbols_text(&list->partitions, item.partition), partition) == 0 &&
                 item.start > since && item.priority < job.priority &&
                 (!job.array_id || item.array_id != job.array_id);
    }
    return count;
}

START_TEST(the_index_agrees_with_a_scan)
{
    uint64_t seed = (uint64_t)_i;
    mr_backfills list = {0};
    for (int i = 0; i < _i * _i; i++) {
        mr_backfill_start start = {0, random_below(&seed, 3), random_below(&seed, 50),
                                   random_below(&seed, 30)};
        assert_ok(mr_backfills_add(&list, partitions[random_below(&seed, 2)], start, &err), &err);
    }
    assert_ok(mr_backfills_index(&list, &err), &err);
    for (int i = 0; i < 200; i++) {
        const char *partition = RANDOM_ITEM(&seed, partitions);
        mr_time since = (mr_time)random_below(&seed, 52) - 1;
        mr_job_standing job = {random_below(&seed, 32), random_below(&seed, 4)};
        ck_assert_int_eq(mr_backfills_count(&list, partition, since, job),
                         count_one_by_one(&list, partition, since, job));
    }
    mr_backfills_clear(&list);
}
END_TEST

#define HEADER "JobID|Cluster|Partition|Start|End|Priority|Flags\n"

static const struct {
    const char *text;
    int result;
    size_t count;
} outputs[] = {
    {HEADER "1|lab|gpu|1700000100|1700000200|5|SchedBackfill,StartRecieved\n", 0, 1},
    {HEADER "1|lab|gpu|1700000100|Unknown|5|SchedBackfill\n", 1, 1},
    {HEADER "1|lab|gpu|1700000100|Unknown|5|SchedMain\n", 1, 0},
    {HEADER "1|other|gpu|1700000100|Unknown|5|SchedBackfill\n2|lab|gpu|Unknown|Unknown|5|\n", 0, 0},
    {HEADER "1|lab|gpu|Unknown|Unknown|5|\n", 0, 0},
    {HEADER "1|lab|gpu|1700000100|1700000100|5|\n", 0, 0}, /* It was cancelled while it waited. */
    {HEADER "1|lab|gpu|1700000100|Unknown|5|SchedBackfill\n"
            "1|lab|gpu|1700000100|1700000200|5|SchedBackfill\n"
            "1|lab|gpu|1700000300|1700000400|5|SchedBackfill\n",
     1, 2},
    {"JobID|Partition|Start|End|Priority\n1|gpu|1700000100|1700000200|5\n", 0, 1},
    {"JobID|Partition|Start|End\n1|gpu|1700000100|1700000200\n", -1, 0},
    {HEADER "1|lab|gpu|1700000100|1700000200|high|SchedBackfill\n", -1, 0},
};

START_TEST(each_backfilled_run_is_read_once)
{
    mr_backfills list = {0};
    const char *text = outputs[_i].text;
    mr_input *input = mr_input_from_memory("sacct", text, strlen(text), &err);
    ck_assert_int_eq(mr_backfills_read(&list, input, "lab", 0, &err), outputs[_i].result);
    ck_assert_uint_eq(list.count, outputs[_i].count);
    if (outputs[_i].result < 0)
        assert_contains(err.text, "Priority");
    mr_input_close(input);
    mr_backfills_clear(&list);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_index_agrees_with_a_scan, 0, SEED_COUNT(20));
    add_table_test(tests, each_backfilled_run_is_read_once, outputs);
}
