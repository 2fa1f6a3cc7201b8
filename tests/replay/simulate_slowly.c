#include "tests/replay/simulate_slowly.h"

#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const mr_job_log *log;
    const mr_replay_settings *settings;
    mr_engine *engine;
    mr_time now;
    mr_time *starts;
    size_t *start_order;
    size_t started;
    bool *is_running;
} world;

typedef struct {
    char text[24];
} number;

static number id_of(size_t job)
{
    number id;
    snprintf(id.text, sizeof id.text, "%zu", job + 1);
    return id;
}

/* If every running job lasts to its limit. */
static int64_t free_at(const world *w, mr_time time)
{
    int64_t cpus = w->log->cpus;
    for (size_t i = 0; i < w->log->count; i++) {
        if (w->is_running[i] && w->starts[i] + w->log->jobs[i].time_limit > time)
            cpus -= w->log->jobs[i].cpus;
    }
    return cpus;
}

static void start(world *w, size_t job)
{
    ck_assert_int_eq(mr_start(w->engine, id_of(job).text, NULL, w->now, NULL), 0);
    w->starts[job] = w->now;
    w->is_running[job] = true;
    w->start_order[w->started++] = job;
}

static void finish(world *w, size_t job)
{
    if (w->is_running[job])
        ck_assert_int_eq(mr_finish(w->engine, id_of(job).text, w->now, NULL), 0);
    w->is_running[job] = false;
}

static void submit(world *w, size_t index)
{
    const mr_logged_job *logged = &w->log->jobs[index];
    number id = id_of(index);
    mr_job job = mr_job_defaults();
    job.id = id.text;
    job.submit = logged->submit;
    job.time_limit = logged->time_limit;
    job.cpus = logged->cpus;
    job.user = logged->user;
    job.account = *logged->account ? logged->account : "root";
    job.partitions = logged->partitions;
    ck_assert_int_eq(mr_submit(w->engine, &job, w->now, NULL), 0);
}

static void schedule(world *w, bool rescore)
{
    if (rescore)
        mr_pass(w->engine, w->now);
    const mr_logged_job *head = NULL;
    mr_time reserved = w->now;
    mr_walk(w->engine, NULL);
    for (const mr_row *row; (row = mr_next_row(w->engine));) {
        size_t index = strtoul(row->id, NULL, 10) - 1;
        const mr_logged_job *job = &w->log->jobs[index];
        bool fits = job->cpus <= free_at(w, w->now);
        if (!head && !fits) {
            if (w->settings->backfill == MR_BACKFILL_NONE)
                return;
            for (head = job; free_at(w, reserved) < head->cpus;)
                reserved++;
        } else if (fits && (!head || w->now + job->time_limit <= reserved ||
                            job->cpus + head->cpus <= free_at(w, reserved))) {
            start(w, index);
        }
    }
}

static void live_one_second(world *w)
{
    const mr_logged_job *jobs = w->log->jobs;
    mr_time every = w->settings->every;
    for (size_t i = 0; i < w->started; i++) {
        size_t job = w->start_order[i];
        if (w->starts[job] + jobs[job].time_limit == w->now)
            finish(w, job);
    }
    if (every && (w->now - jobs[0].submit) % every == 0)
        schedule(w, true);
    for (size_t job = 0; job < w->log->count; job++) {
        if (jobs[job].submit == w->now) {
            submit(w, job);
            schedule(w, !every);
        }
    }
    for (size_t i = 0; i < w->started; i++) {
        size_t job = w->start_order[i];
        if (w->starts[job] + jobs[job].run == w->now) {
            finish(w, job);
            schedule(w, !every);
        }
    }
}

void simulate_slowly(const mr_job_log *log, mr_rules *rules, const mr_replay_settings *settings,
                     mr_time *starts)
{
    world w = {
        .log = log,
        .settings = settings,
        .engine = mr_engine_new(rules, NULL),
        .start_order = calloc(log->count, sizeof(size_t)),
        .is_running = calloc(log->count, sizeof(bool)),
    };
    ck_assert(w.engine && w.start_order && w.is_running);
    w.starts = starts;
    for (w.now = log->jobs[0].submit; w.started < log->count; w.now++)
        live_one_second(&w);
    mr_engine_free(w.engine);
    free(w.start_order);
    free(w.is_running);
}

mr_job_log make_random_log(uint64_t seed, size_t count)
{
    static const char *const users[] = {"ada", "ben", "cy", "di", "eve"};
    static const char *const accounts[] = {"physics", "biology", ""};
    static const char *const partitions[] = {"batch", "batch", "batch", "urgent"};
    /* One block holds the jobs and, after them, their ids. */
    mr_logged_job *jobs = calloc(count, sizeof *jobs + sizeof(number));
    ck_assert_ptr_nonnull(jobs);
    number *ids = (number *)(jobs + count);
    int64_t cpus = 1 + random_below(&seed, 32);
    uint32_t longest_gap = 2 + random_below(&seed, 30);
    mr_time now = random_below(&seed, 2) ? 1700000000 : 0;
    for (size_t i = 0; i < count; i++) {
        mr_logged_job *job = &jobs[i];
        ids[i] = id_of(count - i);
        *job = (mr_logged_job){.id = ids[i].text, .nodes = 1, .recorded_wait = -1};
        job->submit = now += random_below(&seed, 2) ? 0 : random_below(&seed, longest_gap);
        job->cpus = 1 + random_below(&seed, 1 + random_below(&seed, cpus));
        job->time_limit = 1 + random_below(&seed, 30);
        job->run = job->time_limit;
        job->run -= random_below(&seed, 3) ? random_below(&seed, job->run) : 0;
        job->user = RANDOM_ITEM(&seed, users);
        job->account = RANDOM_ITEM(&seed, accounts);
        job->partitions = RANDOM_ITEM(&seed, partitions);
        job->group = job->qos = job->name = job->application = "";
    }
    return (mr_job_log){.jobs = jobs, .count = count, .cpus = cpus};
}

void add_random_arrays(mr_job_log *log, uint64_t seed)
{
    for (mr_logged_job *job = log->jobs + 1; job < log->jobs + log->count; job++) {
        mr_logged_job own = *job;
        if (random_below(&seed, 4) == 0)
            continue;
        *job = job[-1];
        job->id = own.id;
        job->run = MR_MIN(own.run, job->time_limit);
        if (random_below(&seed, 8) == 0)
            job->user = own.user;
    }
}
