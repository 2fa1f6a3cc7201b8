/* The daemon as a process, measured from outside: the CPU for a pass and for reading its source
 * again, and its memory. `daemon_bench JOBS` measures only that size; the default is a million, and
 * then ten million. */
#include "tests/bench/baselines.h"
#include "tests/bench/daemon_sites.h"
#include "tests/bench/http_client.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { USUAL_JOBS = 1000000, SLURM_JOBS_MAX = 200000, PASSES = 5, READS = 3 };

typedef struct {
    const char *option;
    const char *path;
    void (*write_jobs)(size_t jobs, size_t edition);
    void (*write_config)(const char *period);
} source;

typedef struct {
    pid_t pid;
    int socket;
    const char *status; /* The last reply of /status, until the next request. */
    long revision;
} daemon_process;

/* For each job: the least CPU time in nanoseconds, and bytes. */
typedef struct {
    double pass;
    double read_in_engine;
    double read_in_all;
    double resident;
    double peak;
} costs;

static daemon_process start(const source *from)
{
    int ends[2] = {-1, -1};
    char url[128];
    bench_expect(fflush(stdout) == 0 && pipe(ends) == 0, "no pipe");
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDOUT_FILENO);
        if (freopen(BUILD_DIR "/daemon_bench.log", "w", stderr))
            execl(BUILD_DIR "/moonrank", "moonrank", "serve", from->option, from->path, "-c",
                  BENCH_CONFIG, "--listen=127.0.0.1:0", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    FILE *printed = fdopen(ends[0], "r");
    bench_expect(printed && fgets(url, sizeof url, printed),
                 "the daemon did not start: see daemon_bench.log in the build directory");
    fclose(printed);
    return (daemon_process){.pid = pid, .socket = bench_connect(url)};
}

static long number_in(const char *status, const char *key)
{
    const char *found = strstr(status, key);
    bench_expect(found, status);
    return strtol(strchr(found, ':') + 1, NULL, 10);
}

/* Waits for the next publication, as an open page does. */
static void await_status(daemon_process *d)
{
    char route[64];
    snprintf(route, sizeof route, "status?after=%ld&wait=20s", d->revision);
    d->status = bench_get(d->socket, NULL, route);
    d->revision = number_in(d->status, "\"revision\"");
    bench_expect(strstr(d->status, "\"source_error\": null"), d->status);
}

static void await_number(daemon_process *d, const char *key, long least)
{
    do
        await_status(d);
    while (number_in(d->status, key) < least);
}

static double cpu_of_all_threads(const daemon_process *d)
{
    clockid_t clock;
    struct timespec used = {0};
    bench_expect(clock_getcpuclockid(d->pid, &clock) == 0 && clock_gettime(clock, &used) == 0,
                 "cannot read the daemon's CPU time");
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

/* The engine's thread is the first. */
static double cpu_of_engine(const daemon_process *d)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/task/%d/schedstat", (int)d->pid, (int)d->pid);
    FILE *file = fopen(text, "re");
    bench_expect(file && fgets(text, sizeof text, file), "cannot read the engine's CPU time");
    fclose(file);
    return strtod(text, NULL);
}

static double time_passes(daemon_process *d)
{
    double least = INFINITY;
    await_status(d);
    await_status(d);
    for (int i = 0; i < PASSES; i++) {
        double before = cpu_of_all_threads(d);
        await_status(d);
        least = fmin(least, cpu_of_all_threads(d) - before);
    }
    return least;
}

/* Each of these builds an index, whose memory must count. */
static void browse(const daemon_process *d)
{
    bench_get(d->socket, NULL, "jobs?limit=100&user=user7");
    bench_get(d->socket, NULL, "jobs?limit=100&account=proj7");
    bench_get(d->socket, NULL, "jobs/1000001");
}

static void read_edition(daemon_process *d, const source *from, size_t jobs, size_t edition)
{
    from->write_jobs(jobs, edition);
    await_number(d, "\"nsubmitted\"", (long)(jobs + edition));
}

/* The first edition arrives among frequent passes, which is hardest on memory. The others are read
 * with no pass but their own. */
static costs measure(const source *from, size_t jobs)
{
    from->write_config("1s");
    from->write_jobs(jobs, 0);
    daemon_process d = start(from);
    costs cost = {.pass = time_passes(&d), .read_in_engine = INFINITY, .read_in_all = INFINITY};
    browse(&d);
    read_edition(&d, from, jobs, 1);
    from->write_config("1h");
    kill(d.pid, SIGHUP);
    await_number(&d, "\"generation\"", 2);
    for (size_t edition = 2; edition < 2 + READS; edition++) {
        double engine = cpu_of_engine(&d), all = cpu_of_all_threads(&d);
        read_edition(&d, from, jobs, edition);
        cost.read_in_engine = fmin(cost.read_in_engine, cpu_of_engine(&d) - engine);
        cost.read_in_all = fmin(cost.read_in_all, cpu_of_all_threads(&d) - all);
    }
    browse(&d);
    double n = (double)jobs;
    cost = (costs){cost.pass / n, cost.read_in_engine / n, cost.read_in_all / n,
                   bench_memory(d.pid, "VmRSS") / n, bench_memory(d.pid, "VmHWM") / n};
    close(d.socket);
    kill(d.pid, SIGTERM);
    waitpid(d.pid, NULL, 0);
    bench_remove_sites();
    return cost;
}

static double time_limit_of_pass(size_t jobs)
{
    mr_engine *engine = bench_engine(bench_rules_with_xfactor(), jobs);
    double time = bare_pass_time(engine, jobs, NULL);
    mr_engine_free(engine);
    return time;
}

static void report_times(const char *heading, costs cost, size_t jobs, double limit)
{
    bench_heading(heading);
    bench_within("a pass, all threads", jobs, cost.pass, limit, 2.5);
    bench_within("1% changed: the engine's thread", jobs, cost.read_in_engine, limit, 4);
    bench_beside("1% changed: all threads", jobs, cost.read_in_all, limit);
}

static void report_ten_times(costs large, costs usual, size_t jobs)
{
    bench_heading("Ten times the jobs, for each job, against the usual number");
    bench_within("a pass, all threads", jobs, large.pass, usual.pass, 1.2);
    bench_within("1% changed: the engine's thread", jobs, large.read_in_engine,
                 usual.read_in_engine, 1.2);
    bench_within("1% changed: all threads", jobs, large.read_in_all, usual.read_in_all, 1.2);
    bench_within("resident memory", jobs, large.resident, usual.resident, 1.2);
    bench_within("peak memory", jobs, large.peak, usual.peak, 1.2);
    bench_beside("the fused loop and radix sort", jobs, time_limit_of_pass(jobs),
                 time_limit_of_pass(jobs / 10));
}

int main(int count, char **arguments)
{
    static const source job_file = {"--jobs", BENCH_JOB_FILE, bench_write_job_file,
                                    bench_write_cluster_config};
    static const source snapshot = {"--slurm-dir", BENCH_SNAPSHOT, bench_write_snapshot,
                                    bench_write_slurm_config};
    size_t jobs = count > 1 ? strtoul(arguments[1], NULL, 10) : USUAL_JOBS;
    bench_expect(jobs >= 2000 && jobs % 400 == 0, "expected a multiple of 400 jobs, from 2000");
    double limit = time_limit_of_pass(jobs);
    costs of_file = measure(&job_file, jobs);
    report_times("A job file, in ns a job, against a fused xfactor loop plus a radix sort", of_file,
                 jobs, limit);
    size_t slurm_jobs = MR_MIN(jobs, SLURM_JOBS_MAX);
    costs of_slurm = measure(&snapshot, slurm_jobs);
    report_times("The same for a snapshot of Slurm, without forecasts", of_slurm, slurm_jobs,
                 time_limit_of_pass(slurm_jobs));
    bench_heading("Memory, in bytes a job, against a budget");
    bench_within("a job file: resident", jobs, of_file.resident, 600, 1);
    bench_within("a job file: peak", jobs, of_file.peak, 800, 1);
    bench_beside("a snapshot of Slurm: resident", slurm_jobs, of_slurm.resident, 600);
    bench_beside("a snapshot of Slurm: peak", slurm_jobs, of_slurm.peak, 800);
    if (count == 1)
        report_ten_times(measure(&job_file, 10 * jobs), of_file, 10 * jobs);
    return EXIT_SUCCESS;
}
