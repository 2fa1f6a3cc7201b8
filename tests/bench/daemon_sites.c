#include "tests/bench/daemon_sites.h"

#include "tests/bench/bench.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNFINISHED    BUILD_DIR "/daemon_bench.new"
#define NEXT_SNAPSHOT BENCH_SNAPSHOT ".new"
#define SLURM_SITE    SOURCE_DIR "/tests/slurm/sites/24.11"
#define SEP           "#0123456789abcdef" /* Between the fields of squeue that may hold any text. */
#define XFACTOR       "site_factors: [{policy: xfactor, weight: 1000}]\n"

enum { USERS = 1000, SNAPSHOT_AGE = 1798233371 - BENCH_NOW };

static const char *const cluster_files[] = {"assoc.txt",  "config.txt",     "nodes.txt",
                                            "now",        "partitions.txt", "qos.txt",
                                            "sshare.txt", "version"};

/* The daemon must never see half of a file. */
static void replace(FILE *unfinished, const char *path)
{
    bench_finish(unfinished);
    bench_expect(rename(UNFINISHED, path) == 0, "cannot rename in the build directory");
}

/* In each edition, one job in 400 ends and as many arrive, and one in 200 gets another time limit.
 * Returns false for a job that has ended. */
static bool make_job(bench_job *made, size_t index, size_t jobs, size_t edition)
{
    size_t lot = index * 7919 % 400;
    bench_make_job(made, index, jobs);
    made->job.time_limit += lot >= 398 ? 60 * (mr_time)edition : 0;
    return index >= jobs || lot >= edition;
}

static size_t indices_in(size_t jobs, size_t edition)
{
    return jobs + edition * (jobs / 400 + 1);
}

void bench_write_job_file(size_t jobs, size_t edition)
{
    FILE *file = bench_create(UNFINISHED);
    fputs(BENCH_CSV_HEADER, file);
    bench_job made;
    for (size_t i = 0; i < indices_in(jobs, edition); i++) {
        if (make_job(&made, i, jobs, edition))
            bench_write_job(file, &made.job, false);
    }
    replace(file, BENCH_JOB_FILE);
}

void bench_write_cluster_config(const char *period)
{
    FILE *file = bench_create(UNFINISHED);
    fprintf(
        file,
        "priority:\n  calc_period: %s\n"
        "  weights: {age: 10000, assoc: 3000, fairshare: 100000, job_size: 8000,\n"
        "            partition: 5000, qos: 20000}\n"
        "  tres_weights: CPU=2000,Mem=1500\n"
        "cluster: {nodes: 4000, cpus: 128000}\n"
        "qos: [{name: low}, {name: normal, priority: 50}, {name: high, priority: 100}]\n" XFACTOR
        "partitions:\n",
        period);
    for (size_t i = 0; i < MR_COUNT(bench_partitions); i++)
        fprintf(file, "- {name: %s, job_factor: %zu, tier: %d, tres: 'cpu=32000,mem=128000G'}\n",
                bench_partitions[i], 10 * (i + 1), i == 3 ? 2 : 1);
    fputs("accounts:\n", file);
    bench_write_accounts(file, USERS);
    replace(file, BENCH_CONFIG);
}

static void write_squeue_row(FILE *file, const mr_job *job, const char *partition)
{
    mr_time submit = job->submit + SNAPSHOT_AGE;
    fprintf(file,
            "%s|N/A|%s|PENDING|1000|0|%" PRId64 "|%" PRId64 "|%" PRId64 "|N/A|N/A|%" PRId64
            ":00|0|1|1|0|N/A|*|1|1|1|1|OK|cpu=1,mem=2000M,node=1,billing=1" SEP "N/A" SEP "N/A" SEP
            "N/A" SEP "N/A" SEP "Priority" SEP "(null)" SEP "%s" SEP "bob" SEP "users" SEP
            "physics" SEP "normal" SEP "(null)" SEP "(null)" SEP "(null)" SEP "(null)" SEP
            "(null)" SEP "(null)" SEP "%s" SEP "\n",
            job->id, job->id, submit, submit, submit, job->time_limit / 60, partition, job->name);
}

static void remove_snapshot(const char *directory)
{
    glob_t files;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*", directory);
    for (size_t i = glob(pattern, 0, NULL, &files) == 0 ? files.gl_pathc : 0; i > 0; i--)
        unlink(files.gl_pathv[i - 1]);
    globfree(&files);
    rmdir(directory);
}

static void link_cluster_files(void)
{
    char from[PATH_MAX], to[PATH_MAX];
    remove_snapshot(NEXT_SNAPSHOT);
    mkdir(NEXT_SNAPSHOT, 0777);
    mkdir(BENCH_SNAPSHOT, 0777);
    for (size_t i = 0; i < MR_COUNT(cluster_files); i++) {
        snprintf(from, sizeof from, SLURM_SITE "/%s", cluster_files[i]);
        snprintf(to, sizeof to, NEXT_SNAPSHOT "/%s", cluster_files[i]);
        bench_expect(symlink(from, to) == 0, "cannot link a file");
    }
}

void bench_write_snapshot(size_t jobs, size_t edition)
{
    link_cluster_files();
    FILE *squeue = bench_create(NEXT_SNAPSHOT "/squeue.txt");
    FILE *sprio = bench_create(NEXT_SNAPSHOT "/sprio.txt");
    fputs("JOBID|ARRAY_TASK_ID|ARRAY_JOB_ID|STATE|PRIORITY|NICE|SUBMIT_TIME|ACCRUE_TIME|"
          "ELIGIBLE_TIME|START_TIME|DEADLINE|TIME_LIMIT|RESTART_COUNT|TASKS|CPUS_PER_TASK|"
          "NTASKS_PER_NODE|NTASKS_PER_CORE|THREADS_PER_CORE|MIN_CPUS|NODES|MAX_NODES|CPUS|"
          "OVER_SUBSCRIBE|TRES_ALLOC" SEP "TRES_PER_JOB" SEP "TRES_PER_NODE" SEP "TRES_PER_TASK" SEP
          "CPUS_PER_TRES" SEP "REASON" SEP "DEPENDENCY" SEP "PARTITION" SEP "USER" SEP "GROUP" SEP
          "ACCOUNT" SEP "QOS" SEP "RESERVATION" SEP "FEATURES" SEP "LICENSES" SEP "WCKEY" SEP
          "COMMENT" SEP "ADMIN_COMMENT" SEP "NAME" SEP "\n",
          squeue);
    fputs(
        "JOBID|PARTITION|USER|PRIORITY|SITE|AGE|ASSOC|FAIRSHARE|JOBSIZE|PARTITION|QOS|NICE|TRES\n",
        sprio);
    bench_job made;
    for (size_t i = 0; i < indices_in(jobs, edition); i++) {
        const char *partition = i % 4 ? "batch" : "short";
        size_t age = (i * 7919 + edition) % 10000;
        if (!make_job(&made, i, jobs, edition))
            continue;
        write_squeue_row(squeue, &made.job, partition);
        fprintf(sprio, "%s|%s|bob|%zu|0|%zu|0|70000|5347|1000|5455|0|cpu=21,mem=21\n", made.id,
                partition, 81844 + age, age);
    }
    bench_finish(sprio);
    bench_finish(squeue);
    bench_expect(renameat2(AT_FDCWD, NEXT_SNAPSHOT, AT_FDCWD, BENCH_SNAPSHOT, RENAME_EXCHANGE) == 0,
                 "cannot exchange two directories");
}

void bench_write_slurm_config(const char *period)
{
    FILE *file = bench_create(UNFINISHED);
    fprintf(file, "priority: {calc_period: %s}\nforecast: {cpu_share: 0}\n" XFACTOR, period);
    replace(file, BENCH_CONFIG);
}

void bench_remove_sites(void)
{
    unlink(BENCH_CONFIG);
    unlink(BENCH_JOB_FILE);
    remove_snapshot(BENCH_SNAPSHOT);
    remove_snapshot(NEXT_SNAPSHOT);
}
