/* What benchmarks share: timing, reporting, and a generated cluster with its queue. */
#pragma once

#include "util/error.h"

#include <moonrank/engine.h>

#include <stdio.h>
#include <sys/types.h>

#define BENCH_NOW 1700000000 /* Every generated job was submitted before this. */

#define BENCH_APPLICATIONS      50 /* Named app0, app1, ... */
#define BENCH_USERS_PER_ACCOUNT 10

static const char *const bench_partitions[] = {"batch", "long", "bigmem", "gpu"};
static const size_t bench_sizes[] = {10000, 100000, 1000000};

/* CPU time of this thread. */
double bench_cpu_seconds(void);

/* How often to repeat work on `jobs` jobs, keeping the best time. */
int bench_rounds(size_t jobs);

typedef struct {
    void (*run)(void *);
    void *data;
    double time; /* The least CPU time, in nanoseconds a job. */
} bench_runner;

/* The runners take turns, so that a busy spell slows all alike. Each turn begins with a run that
 * is not timed, so that none pays for what the one before it left in the cache. */
void bench_race(bench_runner *runners, size_t count, size_t jobs, int rounds);
/* The time of one runner alone, over bench_rounds(jobs). */
double bench_time(void (*run)(void *), void *data, size_t jobs);

/* Nanoseconds, and bytes at the peak. */
typedef struct {
    double cpu;
    double wall;
    double memory;
} bench_cost;

/* Runs a command, which must succeed, with all that it prints going to the file `output`. */
bench_cost bench_run_process(const char *const *words, const char *output);

void bench_heading(const char *title);

/* Each prints one line: our figure, the baseline's, their ratio and whether the target is met. */
void bench_within(const char *what, size_t jobs, double ours, double baseline, double at_most);
void bench_faster(const char *what, size_t jobs, double ours, double baseline, double at_least);
/* The same with no target. */
void bench_beside(const char *what, size_t jobs, double ours, double baseline);

/* Ends the program with the error's text unless `ok`. */
void bench_require(bool ok, const mr_error *err);
/* The same with a text of its own. */
void bench_expect(bool ok, const char *failure);
/* These two end the program if the file cannot be written. */
FILE *bench_create(const char *path);
void bench_finish(FILE *file);
/* Returns a field of /proc/PID/status that is in kB, such as "VmRSS", in bytes. */
double bench_memory(pid_t pid, const char *field);
/* Zeroed; ends the program if there is no memory. */
void *bench_alloc(size_t count, size_t size);

/* A cluster with every built-in weight: Fair Tree over 1,000 users in 100 accounts, 4 partitions in
 * 2 tiers, 3 QOS, and TRES weights. It has no site factors. */
mr_rules *bench_rules(void);
/* The same with the shipped xfactor, at weight 1000. */
mr_rules *bench_rules_with_xfactor(void);
/* Adds a shipped policy with the weight 1000, and returns `rules`. */
mr_rules *bench_add_policy(mr_rules *rules, const char *name);

typedef struct {
    mr_job job;
    char id[24];
    char user[16];
    char account[16];
    char application[16];
    char name[24];
} bench_job;

/* Writes the names of the `user`th user and of its account. */
void bench_name_user(bench_job *made, unsigned user);

/* The `index`th job of that cluster; always the same one. Submit times rise with the index, and a
 * queue of `jobs` spans the week before BENCH_NOW. */
void bench_make_job(bench_job *made, size_t index, size_t jobs);
/* Writes the entries of a configuration's `accounts`, with that many users. */
void bench_write_accounts(FILE *file, size_t users);
#define BENCH_CSV_HEADER "id,name,user,account,partition,qos,submit,time_limit,nodes,cpus,memory\n"
/* Writes a job as a line of a job file, under that header or in JSON. */
void bench_write_job(FILE *file, const mr_job *job, bool as_json);
/* An engine with `rules`, the CPU clock and that many ready jobs, after one pass at BENCH_NOW. */
mr_engine *bench_engine(mr_rules *rules, size_t jobs);
