/* The whole `rank` command on large files: against sort, at ten times the size, with many users,
 * and with names chosen to collide in a hash table. `scale_bench JOBS` sets the usual size. */
#include "tests/bench/bench.h"
#include "tests/bench/collisions.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define QUOTED(text)    #text
#define AS_TEXT(number) QUOTED(number)
#define JOB_FILE        BUILD_DIR "/scale_bench.jobs"
#define SITE_FILE       BUILD_DIR "/scale_bench.yaml"
#define XFACTOR_FILE    SOURCE_DIR "/conf/xfactor.yaml"

enum { USUAL_JOBS = 1000000, ROUNDS = 3 };

typedef bench_cost cost; /* Here it is for each job. */

static cost measure(const char *const *words, size_t jobs, int rounds)
{
    cost best = {INFINITY, INFINITY, 0};
    for (; rounds > 0; rounds--) {
        cost used = bench_run_process(words, "/dev/null");
        best = (cost){fmin(best.cpu, used.cpu), fmin(best.wall, used.wall), used.memory};
    }
    return (cost){best.cpu / (double)jobs, best.wall / (double)jobs, best.memory / (double)jobs};
}

static cost rank(const char *config, const char *option, size_t jobs, int rounds)
{
    const char *program = BUILD_DIR "/moonrank", *path = JOB_FILE;
    const char *words[] = {program, "rank",  "--jobs",           path,   "-c",
                           config,  "--now", AS_TEXT(BENCH_NOW), option, NULL};
    return measure(words, jobs, rounds);
}

/* With `users`, jobs belong to that many in turn, as write_site has them. */
static void write_jobs(size_t jobs, size_t users, bool as_json)
{
    FILE *file = bench_create(JOB_FILE);
    if (!as_json)
        fputs(BENCH_CSV_HEADER, file);
    for (size_t i = 0; i < jobs; i++) {
        bench_job made;
        bench_make_job(&made, i, jobs);
        if (users)
            bench_name_user(&made, (unsigned)(i * 7919 % users));
        bench_write_job(file, &made.job, as_json);
    }
    bench_finish(file);
}

static void against_sort(cost ours, const char *key, const char *title, size_t jobs)
{
    const char *path = JOB_FILE;
    cost sort = measure((const char *[]){"sort", "-t,", key, path, NULL}, jobs, ROUNDS);
    bench_heading(title);
    bench_faster("CPU, ns a job", jobs, ours.cpu, sort.cpu, 1);
    bench_faster("wall, ns a job", jobs, ours.wall, sort.wall, 1);
    bench_beside("peak memory, bytes a job", jobs, ours.memory, sort.memory);
}

static void other_formats(cost top, size_t jobs)
{
    bench_heading("Other formats, against rank --top 20 on CSV (CPU, ns a job)");
    bench_beside("every row as CSV", jobs, rank(XFACTOR_FILE, "--format=csv", jobs, ROUNDS).cpu,
                 top.cpu);
    bench_beside("every row as JSON", jobs, rank(XFACTOR_FILE, "--format=json", jobs, ROUNDS).cpu,
                 top.cpu);
    write_jobs(jobs, 0, true);
    bench_beside("--top 20 on JSON Lines", jobs, rank(XFACTOR_FILE, "--top=20", jobs, ROUNDS).cpu,
                 top.cpu);
}

static void ten_times(cost usual, size_t jobs)
{
    write_jobs(10 * jobs, 0, false);
    cost large = rank(XFACTOR_FILE, "--top=20", 10 * jobs, 1);
    bench_heading("Ten times the jobs, against the usual number");
    bench_within("CPU, ns a job", 10 * jobs, large.cpu, usual.cpu, 1.5);
    bench_within("peak memory, bytes a job", 10 * jobs, large.memory, usual.memory, 1.5);
}

static void write_site(size_t users)
{
    FILE *file = bench_create(SITE_FILE);
    fputs("priority: {weights: {age: 1000, fairshare: 100000}}\naccounts:\n", file);
    bench_write_accounts(file, users);
    bench_finish(file);
}

static cost with_users(size_t jobs)
{
    write_site(jobs / 10);
    write_jobs(jobs, jobs / 10, false);
    return rank(SITE_FILE, "--top=20", jobs, ROUNDS);
}

static void many_users(size_t jobs)
{
    cost few = with_users(jobs / 10), many = with_users(jobs);
    bench_heading("Fair Tree with a user for every ten jobs, against a tenth of both");
    bench_within("CPU, ns a job", jobs, many.cpu, few.cpu, 2);
    bench_within("peak memory, bytes a job", jobs, many.memory, few.memory, 2);
}

/* Interpreted, so that each name also becomes a string in Lua's own table. */
static cost with_names(const bench_flood *flood, size_t jobs)
{
    FILE *file = bench_create(SITE_FILE);
    fputs("site_factors: [{name: length, formula: '#job.name + #job.id'}]\n", file);
    bench_finish(file);
    bench_name *names = bench_alloc(jobs, sizeof *names);
    flood->make(names, jobs);
    file = bench_create(JOB_FILE);
    fputs("submit,id,name,user\n", file);
    for (size_t i = 0; i < jobs; i++)
        fprintf(file, "1,%s,%s,%s\n", names[i].text, names[i].text, names[i].text);
    bench_finish(file);
    free(names);
    const char *program = BUILD_DIR "/moonrank", *path = JOB_FILE, *site = SITE_FILE;
    return measure((const char *[]){program, "rank", "--jobs", path, "-c", site, "--top=20",
                                    "--interpret", NULL},
                   jobs, ROUNDS);
}

static void colliding_names(size_t jobs)
{
    cost random = with_names(&bench_floods[0], jobs);
    bench_heading("Ids, names and users chosen to collide, against random ones (CPU, ns a job)");
    for (const bench_flood *flood = bench_floods + 1; flood->make; flood++)
        bench_within(flood->target, jobs, with_names(flood, jobs).cpu, random.cpu, 2);
}

int main(int count, char **arguments)
{
    size_t jobs = count > 1 ? strtoul(arguments[1], NULL, 10) : USUAL_JOBS;
    bench_require(jobs >= 1000, &(mr_error){MR_EINVAL, "expected at least 1000 jobs"});
    setenv("LC_ALL", "C", 1);
    write_jobs(jobs, 0, false);
    cost top = rank(XFACTOR_FILE, "--top=20", jobs, ROUNDS);
    against_sort(top, "-k10,10n", "rank --top 20, against sort on cpus", jobs);
    against_sort(top, "-k7,7n", "The same, against sort on submit, which is in order already",
                 jobs);
    other_formats(top, jobs);
    ten_times(top, jobs);
    many_users(jobs);
    colliding_names(MR_MIN(jobs, BENCH_FLOOD_MAX));
    unlink(JOB_FILE);
    unlink(SITE_FILE);
    return 0;
}
