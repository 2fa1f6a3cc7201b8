/* Whole replays on a pool of CPUs, the loading of their rules included: how their cost grows, and
 * beside a plain simulator in Python. The argument "small" leaves out the larger log. */
#include "replay/simulate.h"
#include "tests/bench/bench.h"
#include "tests/support/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define JOB_FILE    BUILD_DIR "/replay_bench.jobs"
#define CONFIG_FILE BUILD_DIR "/replay_bench.yaml"
#define OUTPUT_FILE BUILD_DIR "/replay_bench.out"

#define XFACTOR   "site_factors: [{policy: xfactor, weight: 1000}]"
#define FAIR_TREE "priority: {weights: {fairshare: 10000, age: 1000}}"
#define CLASSIC   "priority: {fairshare: classic, weights: {fairshare: 10000, age: 1000}}"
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
static const workload large = {"CEA-Curie-2011-2.1-cln.swf.gz", 312826, 93312, 8192, 3};

enum { FIRST_COME_CASE, XFACTOR_CASE, FAIR_TREE_CASE, CLASSIC_CASE, SCALED_CASES };
enum { SCALE = 10, ARRAY_TASKS = 3000 };

static const struct {
    const char *name;
    const char *yaml;
    mr_time every;
} cases[] = {
    [FIRST_COME_CASE] = {"first come", NULL, 0},
    [XFACTOR_CASE] = {"xfactor", XFACTOR, 0},
    [FAIR_TREE_CASE] = {"fair share and age", FAIR_TREE, 0},
    [CLASSIC_CASE] = {"classic fair share and age", CLASSIC, 0},
    {"xfactor, every 5 minutes", XFACTOR, 300},
    {"power_law", POWER_LAW, 0},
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

/* Returns the path of the log, to be freed, or NULL if the log is generated. */
static char *load(const workload *shape, mr_job_log *log)
{
    const char *data = getenv("MOONRANK_TEST_DATA");
    char *path;
    mr_error err = {.text = "out of memory"};
    if (!data) {
        generate(shape, log);
        return NULL;
    }
    bench_require(asprintf(&path, "%s/swf/%s", data, shape->file) > 0, &err);
    bench_require(mr_read_job_log(path, &(mr_log_options){0}, log, &err) == 0, &err);
    return path;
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

/* ---- Beside Python -------------------------------------------------------------------------- */

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "w");
    bench_require(file, &(mr_error){.text = "cannot make a file in the build directory"});
    return file;
}

static void write_inputs(const mr_job_log *log)
{
    FILE *file = create(JOB_FILE);
    fprintf(file, "%" PRId64 "\n", log->cpus);
    for (const mr_logged_job *job = log->jobs; job < log->jobs + log->count; job++)
        fprintf(file, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", job->submit, job->run,
                job->time_limit, job->cpus);
    fclose(file);
    file = create(CONFIG_FILE);
    fputs(XFACTOR, file);
    fclose(file);
}

/* Returns the CPU seconds of a whole process, whose output goes to OUTPUT_FILE. */
static double time_process(const char *const *words)
{
    return bench_run_process(words, OUTPUT_FILE).cpu / 1e9;
}

/* Returns the CPU seconds of Python's last simulation. It must start every job when we did. */
static double read_python_output(const mr_job_log *log, const mr_time *starts)
{
    char line[64];
    FILE *answer = fopen(OUTPUT_FILE, "r");
    double seconds = answer && fgets(line, sizeof line, answer) ? strtod(line, NULL) : 0;
    bench_require(seconds > 0, &(mr_error){.text = "the Python simulator did not run"});
    for (size_t i = 0; i < log->count; i++)
        bench_require(fgets(line, sizeof line, answer) && strtoll(line, NULL, 10) == starts[i],
                      &(mr_error){.text = "the Python simulator gives another schedule"});
    fclose(answer);
    return seconds;
}

/* They take turns, so that a busy spell slows both alike. Python is spared the log itself: it reads
 * only the four numbers that it needs of each job. */
static void compare_with_python(const mr_job_log *log, const char *path, mr_time *starts)
{
    enum { ROUNDS = 7 };
    const char *program = BUILD_DIR "/moonrank", *config = CONFIG_FILE, *jobs = JOB_FILE;
    const char *script = SOURCE_DIR "/tests/bench/replay_bench_baseline.py";
    double ours = INFINITY, python = INFINITY, our_process = INFINITY, python_process = INFINITY;
    write_inputs(log);
    for (int round = 0; round < ROUNDS; round++) {
        ours = fmin(ours, time_replay(log, XFACTOR, 0, 1, starts));
        python_process = fmin(
            python_process, time_process((const char *[]){"/usr/bin/python3", script, jobs, NULL}));
        python = fmin(python, read_python_output(log, starts));
        if (path)
            our_process =
                fmin(our_process,
                     time_process((const char *[]){program, "replay", path, "-c", config, NULL}));
    }
    unlink(JOB_FILE);
    unlink(CONFIG_FILE);
    unlink(OUTPUT_FILE);
    double to_ns_a_job = 1e9 / (double)log->count;
    bench_heading("xfactor beside Python, with the same schedule");
    bench_faster("the simulation", log->count, ours * to_ns_a_job, python * to_ns_a_job, 30);
    if (path)
        bench_faster("the whole process", log->count, our_process * to_ns_a_job,
                     python_process * to_ns_a_job, 25);
}

/* ---- How the cost grows --------------------------------------------------------------------- */

/* Prints the time for a larger log beside that for a smaller one, for each job of the smaller. */
static void compare_logs(const mr_job_log *larger, const mr_job_log *smaller, int rounds,
                         double at_most)
{
    mr_time *starts = bench_alloc(larger->count, sizeof *starts);
    double to_ns_a_job = 1e9 / (double)smaller->count;
    for (size_t i = 0; i < SCALED_CASES; i++) {
        double more = INFINITY, less = INFINITY;
        for (int round = 0; round < rounds; round++) {
            more = fmin(more, time_replay(larger, cases[i].yaml, 0, 1, starts));
            less = fmin(less, time_replay(smaller, cases[i].yaml, 0, 1, starts));
        }
        bench_within(cases[i].name, larger->count, more * to_ns_a_job, less * to_ns_a_job, at_most);
    }
    free(starts);
}

static void compare_with_more_users(const mr_job_log *log, int rounds)
{
    mr_job_log split = {.count = log->count, .cpus = log->cpus, .nodes = log->nodes};
    split.jobs = bench_alloc(log->count, sizeof *split.jobs);
    uint64_t seed = 1;
    mr_error err;
    for (size_t i = 0; i < log->count; i++) {
        char user[64];
        snprintf(user, sizeof user, "%s.%u", log->jobs[i].user, random_below(&seed, SCALE));
        split.jobs[i] = log->jobs[i];
        split.jobs[i].user = user;
        bench_require(mr_symbols_keep(&split.texts, &split.jobs[i].user, &err) != MR_NONE, &err);
    }
    bench_heading("Each user's jobs dealt out to ten users, beside the log as it is");
    compare_logs(&split, log, rounds, 2);
    mr_job_log_clear(&split);
}

/* Returns the log's first jobs, with an array of small jobs in their middle. */
static mr_job_log with_array(const mr_job_log *log, size_t tasks)
{
    enum { OTHERS = 200 };
    mr_job_log made = {.count = OTHERS + tasks, .cpus = log->cpus, .nodes = log->nodes};
    made.jobs = bench_alloc(made.count, sizeof *made.jobs);
    memcpy(made.jobs, log->jobs, OTHERS / 2 * sizeof *made.jobs);
    memcpy(made.jobs + OTHERS / 2 + tasks, log->jobs + OTHERS / 2, OTHERS / 2 * sizeof *made.jobs);
    uint64_t seed = 1;
    for (mr_logged_job *task = made.jobs + OTHERS / 2; tasks > 0; tasks--, task++) {
        *task = log->jobs[OTHERS / 2];
        task->cpus = task->nodes = 1;
        task->time_limit = 3600;
        task->run = 1 + random_below(&seed, 3600);
    }
    return made;
}

static void compare_with_longer_array(const mr_job_log *log, int rounds)
{
    mr_job_log shorter = with_array(log, ARRAY_TASKS);
    mr_job_log longer = with_array(log, (size_t)SCALE * ARRAY_TASKS);
    bench_heading("An array of 30,000 tasks among 200 other jobs, beside one of 3,000");
    compare_logs(&longer, &shorter, rounds, 15);
    mr_job_log_clear(&shorter);
    mr_job_log_clear(&longer);
}

/* ---- One log -------------------------------------------------------------------------------- */

static void time_cases(const mr_job_log *log, int rounds, mr_time *starts)
{
    double seconds[MR_COUNT(cases)], to_ns_a_job = 1e9 / (double)log->count;
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        seconds[i] = time_replay(log, cases[i].yaml, cases[i].every, rounds, starts);
        printf("  %-28s %8.3f s %10.0f jobs/s\n", cases[i].name, seconds[i],
               (double)log->count / seconds[i]);
        fflush(stdout);
    }
    bench_heading("Fair share beside xfactor");
    for (size_t i = FAIR_TREE_CASE; i <= CLASSIC_CASE; i++)
        bench_within(cases[i].name, log->count, seconds[i] * to_ns_a_job,
                     seconds[XFACTOR_CASE] * to_ns_a_job, 3);
}

static void measure(const workload *shape)
{
    mr_job_log log = {0};
    char *path = load(shape, &log);
    mr_time *starts = bench_alloc(log.count, sizeof *starts);
    printf("\nReplays of %s: %zu jobs on %" PRId64 " CPUs\n",
           path ? shape->file : "a generated log, since MOONRANK_TEST_DATA is not set", log.count,
           log.cpus);
    time_cases(&log, shape->rounds, starts);
    compare_with_more_users(&log, (shape->rounds + 2) / 3);
    if (shape == &small) {
        compare_with_longer_array(&log, shape->rounds);
        compare_with_python(&log, path, starts);
    }
    free(path);
    free(starts);
    mr_job_log_clear(&log);
}

int main(int argc, char **argv)
{
    measure(&small);
    if (argc < 2 || strcmp(argv[1], "small") != 0)
        measure(&large);
    return 0;
}
