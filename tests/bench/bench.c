#include "tests/bench/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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

double bench_time(void (*run)(void *), void *data, size_t jobs)
{
    double best = INFINITY;
    for (int round = bench_rounds(jobs); round > 0; round--) {
        double began = bench_cpu_seconds();
        run(data);
        best = fmin(best, bench_cpu_seconds() - began);
    }
    return best * 1e9 / (double)jobs;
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
    if (!ok) {
        fprintf(stderr, "benchmark failed: %s\n", err->text);
        exit(EXIT_FAILURE);
    }
}

void *bench_alloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    bench_require(memory, &(mr_error){MR_ENOMEM, "out of memory"});
    return memory;
}
