/* The size of the history file at 50,000 jobs a day, and what recording costs. It simulates two
 * days, or as many as its argument says: a month takes about eight minutes. */
#include "serve/history/recorder.h"
#include "tests/bench/bench.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DAY = 86400, PERIOD = 300, JOBS_A_DAY = 50000, WAITING = 5000, RUNNING = 3000 };
/* What docs/reference/history.md promises. */
enum { USUAL_BYTES = 1000, MOST_BYTES = 6000 };

typedef struct {
    char directory[40];
    char path[64];
    mr_engine *engine;
    mr_recorder *recorder;
    mr_queue_snapshot queue;
    mr_queue_index index;
    mr_time now;
    size_t submitted;
    size_t started;
    char running[RUNNING][24]; /* A ring of ids. */
    double recording_seconds;
    size_t jobs_recorded;
} site;

/* Stands in for the forecast, so that every column of a sample is filled. */
static void add_forecast(const void *data, const char *id, mr_history_sample *sample)
{
    (void)data, (void)id;
    mr_time wait = 10 * sample->partition_rank;
    sample->cause = sample->partition_rank == 1 ? "resources" : "priority";
    sample->forecast = (mr_recorded_forecast){sample->time + wait, sample->time + wait / 2,
                                              sample->time + 2 * wait, sample->time + 3 * wait};
}

static site *open_site(void)
{
    mr_error err = {MR_EIO, "cannot make a directory"};
    site *s = bench_alloc(1, sizeof *s);
    snprintf(s->directory, sizeof s->directory, "/tmp/moonrank-history-XXXXXX");
    bench_require(mkdtemp(s->directory), &err);
    snprintf(s->path, sizeof s->path, "%s/history.db", s->directory);
    bench_require((s->recorder = mr_recorder_open(s->path, &err)), &err);
    s->engine = bench_engine(bench_rules_with_xfactor(), 0);
    s->now = BENCH_NOW;
    return s;
}

/* Returns the bytes that the file took for each job. */
static double close_site(site *s)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    double bytes = 0, jobs = (double)s->submitted;
    mr_recorder_close(s->recorder);
    for (size_t i = 0; i < MR_COUNT(suffixes); i++) {
        char path[80];
        struct stat file;
        snprintf(path, sizeof path, "%s%s", s->path, suffixes[i]);
        bytes += stat(path, &file) == 0 ? (double)file.st_size : 0;
        unlink(path);
    }
    rmdir(s->directory);
    mr_queue_index_clear(&s->index);
    mr_queue_snapshot_clear(&s->queue);
    mr_engine_free(s->engine);
    free(s);
    return bytes / jobs;
}

static void submit_up_to(site *s, size_t count)
{
    static const mr_pair reason = {"reason", "Priority"};
    for (mr_error err; s->submitted < count; s->submitted++) {
        bench_job made;
        bench_make_job(&made, s->submitted, count);
        made.job.submit = s->now;
        made.job.extra = &reason;
        made.job.extra_count = 1;
        bench_require(mr_submit(s->engine, &made.job, s->now, &err) == 0, &err);
    }
}

static void start_jobs(site *s)
{
    for (; s->submitted - s->started > WAITING; s->started++) {
        char *id = s->running[s->started % RUNNING];
        const char *partition = bench_partitions[s->started % MR_COUNT(bench_partitions)];
        mr_finish(s->engine, id, s->now, NULL);
        const mr_row *row = mr_take(s->engine, partition, s->now);
        row = row ? row : mr_take(s->engine, NULL, s->now);
        snprintf(id, sizeof *s->running, "%s", row->id);
    }
}

static void record(site *s, mr_time period)
{
    mr_error err;
    s->now += period;
    mr_pass(s->engine, s->now);
    bench_require(mr_queue_snapshot_take(&s->queue, s->engine, &err) == 0 &&
                      mr_queue_index_init(&s->index, &s->queue, &err) == 0,
                  &err);
    mr_recorded_pass pass = {.index = &s->index, .add_forecast = add_forecast};
    double began = bench_cpu_seconds();
    bench_require(mr_record_pass(s->recorder, &pass, &err) == 0, &err);
    s->recording_seconds += bench_cpu_seconds() - began;
    s->jobs_recorded += s->queue.counters.nsubmitted;
}

int main(int argc, char **argv)
{
    size_t passes = (size_t)(argc > 1 ? strtol(argv[1], NULL, 10) : 2) * DAY / PERIOD;
    bench_heading("History: bytes for each job, against the manual's figure");
    site *s = open_site();
    for (size_t pass = 1; pass <= passes; pass++) {
        submit_up_to(s, pass * JOBS_A_DAY * PERIOD / DAY);
        start_jobs(s);
        record(s, PERIOD);
    }
    size_t jobs = s->submitted;
    printf("recording takes %.1f ms of CPU time a pass, or %.0f ns for each job in the queue\n",
           1e3 * s->recording_seconds / (double)passes,
           1e9 * s->recording_seconds / (double)s->jobs_recorded);
    bench_within("50,000 jobs a day, of which 5,000 wait", jobs, close_site(s), USUAL_BYTES, 1);

    s = open_site();
    submit_up_to(s, WAITING / 5);
    for (int pass = 0; pass < 3 * MR_HISTORY_SAMPLES_MAX; pass++)
        record(s, DAY / 4);
    bench_within("jobs that wait for weeks", WAITING / 5, close_site(s), MOST_BYTES, 1);
    return 0;
}
