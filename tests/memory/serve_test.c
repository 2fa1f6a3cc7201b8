/* Each write of the job feed fails at each allocation and at each write of SQLite's in turn. The
 * engine and the database must then be as they were. */
#include "engine/jobs/fields.h"
#include "serve/feed/durable_queue.h"
#include "tests/memory/life.h"
#include "tests/support/random.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { JOBS = 8, REQUESTS = 150, TAKE = MR_DO_CANCEL + 1, SUBMISSION, NOW = 1700000000 };

/* The twin is sent only the requests that did not run into a fault. */
static mr_durable_queue subject, twin;
static char directory[] = "/tmp/moonrank-feed-XXXXXX", paths[2][64];

typedef struct {
    uint32_t action; /* An mr_action, TAKE or SUBMISSION. */
    int number;
    bool has_fields;
} request;

static request current;
static long writes_left = -1; /* Until the disk is full; negative while it stays free. */
static bool was_full;

static ssize_t write_until_full(int fd, const void *bytes, size_t size, off_t offset)
{
    if (writes_left == 0) {
        was_full = true;
        errno = ENOSPC;
        return -1;
    }
    writes_left -= writes_left > 0;
    return pwrite(fd, bytes, size, offset);
}

static int submit_two(const mr_durable_queue *queue, mr_error *err)
{
    mr_job_batch batch = {.queue = queue, .now = NOW, .presumes_new = current.has_fields};
    int result = mr_batch_begin(&batch, err);
    for (int number = current.number; result == 0 && number < current.number + 2; number++)
        result = mr_batch_add(&batch, numbered_job(number), (int64_t)twins.now, err) < 0 ? -1 : 0;
    result = mr_batch_end(&batch, result, err);
    mr_buffer_clear(&batch.ids);
    return result;
}

static int take_three(const mr_durable_queue *queue, mr_error *err)
{
    mr_offer offer = mr_offer_defaults();
    offer.one_task = true;
    offer.cpus = current.has_fields ? MR_UNLIMITED : 4 + current.number;
    const mr_durable_take take = {&offer, 3, 60, "key"};
    mr_buffer ids = {0};
    int result = mr_queue_take(queue, &take, NOW, &ids, err);
    mr_buffer_clear(&ids);
    return result;
}

static int send_to(const mr_durable_queue *queue, mr_error *err)
{
    if (current.action == SUBMISSION)
        return submit_two(queue, err);
    if (current.action == TAKE)
        return take_three(queue, err);
    mr_job fields = *numbered_job(current.number);
    const mr_job *known = mr_get_job(queue->engine, fields.id);
    fields.state = known ? known->state : MR_READY;
    fields.comment = "changed";
    mr_job_change change = {.id = fields.id,
                            .fields = current.has_fields ? &fields : NULL,
                            .action = (mr_action)current.action,
                            .lease = current.action == MR_DO_HEARTBEAT ? 30 : 0,
                            .delay = current.action == MR_DO_REQUEUE ? current.number % 2 : 0};
    return mr_queue_change(queue, &change, NOW, err);
}

static int expect_in_twin(void *count, const mr_job *job, const mr_feed_record *record,
                          mr_error *err)
{
    mr_stored_job theirs;
    const mr_job *live = mr_get_job(twin.engine, job->id);
    expect(live && mr_same_job(job, live), job->id);
    expect(mr_store_find(twin.store, job->id, &theirs, err) == 1, job->id);
    expect(record->was_blocked == theirs.record.was_blocked && record->due == theirs.record.due &&
               !strcmp(mr_or_empty(record->ran_in), mr_or_empty(theirs.record.ran_in)),
           job->id);
    ++*(size_t *)count;
    return 0;
}

static void compare_queues(void)
{
    size_t stored = 0;
    /* A job that is put back is scored afresh, as any arrival is, and so both need a pass. */
    mr_pass(subject.engine, NOW);
    mr_pass(twin.engine, NOW);
    compare_twins();
    expect(mr_store_each_job(subject.store, expect_in_twin, &stored, &twins.err) == 0,
           twins.err.text);
    expect(stored == mr_get_counters(twin.engine)->nsubmitted, "the database has other jobs");
}

/* Returns whether the request ran into the fault, and so failed. If not, the twin follows. */
static bool fails(int result, bool had_fault)
{
    bool has_failed = result < 0 && (twins.err.code == MR_ENOMEM || twins.err.code == MR_EIO);
    expect(had_fault || !has_failed, twins.err.text);
    if (!has_failed)
        expect(send_to(&twin, &twins.err) == result, twins.err.text);
    compare_queues();
    return has_failed;
}

static bool fails_at_write(long number)
{
    writes_left = number;
    was_full = false;
    int result = send_to(&subject, &twins.err);
    writes_left = -1;
    expect(!was_full || mr_store_failure(subject.store), "the failure is not remembered");
    return fails(result, was_full);
}

static bool fails_at_allocation(long number)
{
    fail_allocation(number, FAIL_ONCE);
    int result = RISK(send_to(&subject, &twins.err));
    return fails(result, ran_short());
}

static bool fails_from_allocation(long number)
{
    fail_allocation(number, FAIL_FOR_THE_CALL);
    int result = RISK(send_to(&subject, &twins.err));
    return fails(result, ran_short());
}

static void open_queue(mr_durable_queue *queue, mr_engine *engine, size_t index)
{
    snprintf(paths[index], sizeof *paths, "%s/%zu.db", directory, index);
    *queue = (mr_durable_queue){.engine = engine, .store = mr_store_open(paths[index], &twins.err)};
    expect(queue->store && mr_queue_restore(queue, NOW, &twins.err) == 0, twins.err.text);
}

static bool (*const faults[])(long number) = {fails_at_write, fails_at_allocation,
                                              fails_from_allocation};

START_TEST(a_request_that_fails_changes_nothing)
{
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    files->xSetSystemCall(files, "pwrite", (sqlite3_syscall_ptr)write_until_full);
    files->xSetSystemCall(files, "pwrite64", (sqlite3_syscall_ptr)write_until_full);
    ck_assert(mkdtemp(strcpy(directory, "/tmp/moonrank-feed-XXXXXX")));
    has_queues = _i % 2;
    begin_twins(0);
    open_queue(&subject, twins.subject, 0);
    open_queue(&twin, twins.twin, 1);
    uint64_t seed = 7;
    long failures[SUBMISSION + 1] = {0};
    for (int i = 0; i < REQUESTS; i++) {
        current = (request){random_below(&seed, SUBMISSION + 1), (int)random_below(&seed, JOBS),
                            random_below(&seed, 3) == 0};
        const mr_job *job = mr_get_job(twin.engine, job_id(current.number));
        if (!job)
            current.action = SUBMISSION;
        twins.now = NOW + i; /* It serves as the digest, so an id that has ended can come back. */
        for (long number = 0; faults[_i](number); number++)
            failures[current.action]++;
    }
    for (size_t action = 0; action < MR_COUNT(failures); action++)
        ck_assert_msg(failures[action] > 0, "action %zu never failed", action);
    mr_store_close(subject.store);
    mr_store_close(twin.store);
    ck_assert(unlink(paths[0]) == 0 && unlink(paths[1]) == 0 && rmdir(directory) == 0);
    end_twins();
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, a_request_that_fails_changes_nothing, faults);
}
