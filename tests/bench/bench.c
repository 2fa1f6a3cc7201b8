#include "tests/bench/bench.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { JOBS_PER_TURN = 50000 }; /* Enough for the clock's own cost not to show. */

double bench_cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int bench_rounds(size_t jobs)
{
    return (int)MR_MIN(MR_MAX(3000000 / jobs, 7), 200);
}

void bench_race(bench_runner *runners, size_t count, size_t jobs, int rounds)
{
    size_t repeats = 1 + JOBS_PER_TURN / (jobs + 1);
    for (int round = 0; round < rounds; round++) {
        for (bench_runner *r = runners; r < runners + count; r++) {
            r->run(r->data);
            double began = bench_cpu_seconds();
            for (size_t i = 0; i < repeats; i++)
                r->run(r->data);
            double time = (bench_cpu_seconds() - began) * 1e9 / (double)(jobs * repeats);
            r->time = round == 0 ? time : fmin(r->time, time);
        }
    }
}

double bench_time(void (*run)(void *), void *data, size_t jobs)
{
    bench_runner alone = {run, data, 0};
    bench_race(&alone, 1, jobs, bench_rounds(jobs));
    return alone.time;
}

static double nanoseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static double wall_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

bench_cost bench_run_process(const char *const *words, const char *output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC,
                                     0644);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int status = -1;
    struct rusage used = {0};
    double began = wall_nanoseconds();
    if (posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ) == 0)
        wait4(child, &status, 0, &used);
    double wall = wall_nanoseconds() - began;
    posix_spawn_file_actions_destroy(&actions);
    mr_error err;
    mr_set_error(&err, MR_EIO, "'%s %s' failed", words[0], mr_or_empty(words[1]));
    bench_require(status == 0, &err);
    return (bench_cost){nanoseconds(used.ru_utime) + nanoseconds(used.ru_stime), wall,
                        (double)used.ru_maxrss * 1024};
}

void bench_heading(const char *title)
{
    printf("\n%s\n  %-36s %9s %10s %10s %8s  %s\n", title, "", "jobs", "ours", "baseline", "ratio",
           "target");
}

static void print_figures(const char *what, size_t jobs, double ours, double baseline, double ratio)
{
    printf("  %-36s %9zu %10.2f %10.2f %7.2fx", what, jobs, ours, baseline, ratio);
}

static void print_verdict(const char *format, double target, bool met)
{
    printf("  %s %gx: %s\n", format, target, met ? "met" : "MISSED");
    fflush(stdout);
}

void bench_within(const char *what, size_t jobs, double ours, double baseline, double at_most)
{
    print_figures(what, jobs, ours, baseline, ours / baseline);
    print_verdict("within", at_most, ours <= at_most * baseline);
}

void bench_faster(const char *what, size_t jobs, double ours, double baseline, double at_least)
{
    print_figures(what, jobs, ours, baseline, baseline / ours);
    print_verdict("faster by", at_least, baseline >= at_least * ours);
}

void bench_beside(const char *what, size_t jobs, double ours, double baseline)
{
    print_figures(what, jobs, ours, baseline, ours / baseline);
    putchar('\n');
}

void bench_require(bool ok, const mr_error *err)
{
    if (!ok)
        bench_expect(false, err->text);
}

void bench_expect(bool ok, const char *failure)
{
    if (!ok) {
        fprintf(stderr, "benchmark failed: %.400s\n", failure);
        exit(EXIT_FAILURE);
    }
}

FILE *bench_create(const char *path)
{
    FILE *file = fopen(path, "we");
    bench_expect(file, "cannot write in the build directory");
    return file;
}

void bench_finish(FILE *file)
{
    bench_expect(fclose(file) == 0, "the build directory is full");
}

double bench_memory(pid_t pid, const char *field)
{
    char line[128];
    snprintf(line, sizeof line, "/proc/%d/status", (int)pid);
    FILE *status = fopen(line, "re");
    do
        bench_expect(status && fgets(line, sizeof line, status), "cannot read the memory in use");
    while (strncmp(line, field, strlen(field)) != 0);
    fclose(status);
    return strtod(line + strlen(field) + 1, NULL) * 1024;
}

void *bench_alloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    bench_require(memory, &(mr_error){MR_ENOMEM, "out of memory"});
    return memory;
}
