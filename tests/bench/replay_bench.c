/* Whole replays, the loading of their rules included, beside a plain simulator in Python. */
#include "replay/simulate.h"
#include "tests/bench/bench.h"
#include "tests/support/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define XFACTOR   "site_factors: [{policy: xfactor, weight: 1000}]"
#define POWER_LAW "site_factors: [{policy: power_law, weight: 1000, params: {c: 1, threshold: 2d}}]"

/* A real log, and the shape of the one that is generated in its absence. */
typedef struct {
    const char *file;
    size_t jobs;
    int64_t cpus;
    int64_t widest;
    int rounds;
} workload;

static const workload small = {"KTH-SP2.swf.gz", 28481, 100, 64, 15};
static const workload large = {"CEA-Curie-2011-2.1-cln.swf.gz", 312826, 93312, 8192, 1};

static const struct {
    const char *name;
    const char *yaml;
    mr_time every;
} cases[] = {
    {"first come", NULL, 0},
    {"xfactor", XFACTOR, 0},
    {"xfactor, every 5 minutes", XFACTOR, 300},
    {"power_law", POWER_LAW, 0},
    {"fair share and age", "priority: {weights: {fairshare: 10000, age: 1000}}", 0},
};

static int64_t log_uniform(uint64_t *seed, int64_t most)
{
    return (int64_t)pow((double)most, random_below(seed, 1001) / 1000.0);
}

/* Jobs arrive at a rate that would keep nine tenths of the machine busy. */
static void generate(const workload *shape, mr_job_log *log)
{
    static const char *const users[] = {"u1", "u2", "u3", "u4", "u5", "u6", "u7", "u8"};
    *log = (mr_job_log){.count = shape->jobs, .cpus = shape->cpus};
    log->jobs = bench_alloc(log->count, sizeof *log->jobs);
    uint64_t seed = 1;
    double work = 0, now = 0;
    for (mr_logged_job *job = log->jobs; job < log->jobs + log->count; job++) {
        job->cpus = log_uniform(&seed, shape->widest);
        job->time_limit = 60 * log_uniform(&seed, 1440);
        job->run = 1 + random_below(&seed, (uint64_t)job->time_limit);
        job->user = RANDOM_ITEM(&seed, users);
        job->id = job->group = job->account = job->qos = job->partitions = "";
        job->name = job->application = "";
        work += (double)(job->cpus * job->run);
    }
    double mean_gap = work / (0.9 * (double)log->cpus * (double)log->count);
    for (size_t i = 0; i < log->count; i++) {
        now += mean_gap * random_below(&seed, 2001) / 1000;
        log->jobs[i].submit = (mr_time)now;
    }
}

static const char *load(const workload *shape, mr_job_log *log)
{
    const char *data = getenv("MOONRANK_TEST_DATA");
    if (!data) {
        generate(shape, log);
        return "a generated log, since MOONRANK_TEST_DATA is not set";
    }
    char path[4096];
    mr_error err;
    snprintf(path, sizeof path, "%s/swf/%s", data, shape->file);
    bench_require(mr_read_job_log(path, &(mr_log_options){0}, log, &err) == 0, &err);
    return shape->file;
}

/* The least CPU seconds of `rounds` replays. */
static double time_replay(const mr_job_log *log, const char *yaml, mr_time every, int rounds,
                          mr_time *starts)
{
    mr_error err;
    mr_config *config = yaml ? mr_config_parse("bench.yaml", yaml, NULL, &err) : NULL;
    bench_require(config || !yaml, &err);
    double least = INFINITY;
    while (rounds-- > 0) {
        double began = bench_cpu_seconds();
        mr_rules *rules = mr_replay_rules(log, config, NULL, &err);
        mr_replay_settings settings = {.every = every};
        bench_require(rules && !mr_simulate(log, 0, log->count, rules, &settings, starts, &err),
                      &err);
        least = fmin(least, bench_cpu_seconds() - began);
    }
    mr_config_free(config);
    return least;
}

static void write_jobs(const mr_job_log *log, char *path_template)
{
    FILE *file = fdopen(mkstemp(path_template), "w");
    bench_require(file, &(mr_error){.text = "cannot make a temporary file"});
    fprintf(file, "%" PRId64 "\n", log->cpus);
    for (const mr_logged_job *job = log->jobs; job < log->jobs + log->count; job++)
        fprintf(file, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", job->submit, job->run,
                job->time_limit, job->cpus);
    fclose(file);
}

/* Python's CPU seconds. It must start every job when we did. */
static double time_python(const mr_job_log *log, const mr_time *starts)
{
    char path[] = "/tmp/moonrank-XXXXXX", command[4096], line[64];
    write_jobs(log, path);
    snprintf(command, sizeof command,
             "/usr/bin/python3 '" SOURCE_DIR "/tests/bench/replay_bench_baseline.py' %s", path);
    FILE *answer = popen(command, "r"); /* NOLINT(cert-env33-c): the command is our own. */
    double seconds = answer && fgets(line, sizeof line, answer) ? strtod(line, NULL) : 0;
    unlink(path);
    bench_require(seconds > 0, &(mr_error){.text = "the Python simulator did not run"});
    for (size_t i = 0; i < log->count; i++)
        bench_require(fgets(line, sizeof line, answer) && strtoll(line, NULL, 10) == starts[i],
                      &(mr_error){.text = "the Python simulator gives another schedule"});
    pclose(answer);
    return seconds;
}

/* They take turns, so that a busy spell slows both alike. */
static void compare_with_python(const mr_job_log *log, int rounds, mr_time *starts)
{
    double ours = INFINITY, python = INFINITY;
    while (rounds-- > 0) {
        ours = fmin(ours, time_replay(log, XFACTOR, 0, 1, starts));
        python = fmin(python, time_python(log, starts));
    }
    double to_ns_a_job = 1e9 / (double)log->count;
    bench_heading("Replay beside Python, with the same schedule");
    bench_faster("xfactor", log->count, ours * to_ns_a_job, python * to_ns_a_job, 30);
}

static void measure(const workload *shape, bool with_python)
{
    mr_job_log log = {0};
    const char *name = load(shape, &log);
    mr_time *starts = bench_alloc(log.count, sizeof *starts);
    printf("\nReplays of %s: %zu jobs on %" PRId64 " CPUs\n", name, log.count, log.cpus);
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        double seconds = time_replay(&log, cases[i].yaml, cases[i].every, shape->rounds, starts);
        printf("  %-28s %8.3f s %10.0f jobs/s\n", cases[i].name, seconds,
               (double)log.count / seconds);
        fflush(stdout);
    }
    if (with_python)
        compare_with_python(&log, shape->rounds, starts);
    free(starts);
    mr_job_log_clear(&log);
}

int main(void)
{
    measure(&small, true);
    measure(&large, false);
    return 0;
}
