/* A site_factor plugin that only measures, for plugin_bench.py. In a real controller and under its
 * lock, it times moonrank's update, an xfactor written by hand, and Slurm's own recalculation. */
#include <config.h>
#include <src/common/slurm_xlator.h>

#include <src/slurmctld/locks.h>
#include <src/slurmctld/slurmctld.h>

#include "tests/bench/bench.h"
#include "util/os/clock.h"

#include <dlfcn.h>
#include <unistd.h>

/* As in plugin_bench.py. */
enum { MIN_TIME = 1, MOST = 10000000, WEIGHT = 100 };
enum { FIRST_UPDATES_MAX = 500, ROUNDS = 11 };

MR_API const char plugin_name[] = "moonrank's benchmark";
MR_API const char plugin_type[] = "site_factor/bench";
MR_API const uint32_t plugin_version = SLURM_VERSION_NUMBER;

MR_API void site_factor_p_reconfig(void);
MR_API void site_factor_p_set(job_record_t *job);
MR_API void site_factor_p_update(void);

void site_factor_p_reconfig(void)
{
}

void site_factor_p_set(job_record_t *job)
{
    (void)job;
}

static int set_xfactor(void *record, void *now)
{
    job_record_t *job = record;
    if (!IS_JOB_PENDING(job) || !job->details)
        return 0;
    time_t from = job->details->accrue_time;
    double wait = from ? (double)MAX(*(time_t *)now - from, 0) : 0;
    uint32_t minutes = job->time_limit == NO_VAL ? job->part_ptr->max_time : job->time_limit;
    uint64_t ratio = (uint64_t)(wait / MAX(minutes, MIN_TIME) + 0.5);
    job->site_factor = NICE_OFFSET + (uint32_t)MIN(ratio * WEIGHT, MOST);
    return 0;
}

static int add_value(void *record, void *sum)
{
    const job_record_t *job = record;
    *(uint64_t *)sum += (uint64_t)job->job_id * (job->site_factor - NICE_OFFSET);
    return 0;
}

static uint64_t checksum(void)
{
    uint64_t sum = 0;
    list_for_each(job_list, add_value, &sum);
    return sum;
}

/* The scheduler starts a job's wait only when it gets round to the job. */
static int start_waiting(void *record, void *unused)
{
    job_record_t *job = record;
    (void)unused;
    job->details->accrue_time = job->details->submit_time;
    return 0;
}

static int lacks_points(void *record, void *unused)
{
    (void)unused;
    return ((const job_record_t *)record)->site_factor == NICE_OFFSET;
}

static int save_value(void *record, void *cursor)
{
    *(*(uint32_t **)cursor)++ = ((const job_record_t *)record)->site_factor;
    return 0;
}

static int restore_value(void *record, void *cursor)
{
    ((job_record_t *)record)->site_factor = *(*(uint32_t **)cursor)++;
    return 0;
}

static void *open_plugin(const char *name, int flags)
{
    char *directories = xstrdup(slurm_conf.plugindir), *rest = directories, path[PATH_MAX];
    void *plugin = NULL;
    while (rest && !plugin) {
        snprintf(path, sizeof path, "%s/%s.so", strsep(&rest, ":"), name);
        plugin = dlopen(path, RTLD_LAZY | flags);
    }
    xfree(directories);
    if (!plugin)
        fatal("cannot open %s", name);
    return plugin;
}

static void find(void *function, void *plugin, const char *name)
{
    void *address = dlsym(plugin, name);
    if (!address)
        fatal("cannot find %s", name);
    memcpy(function, &address, sizeof address);
}

static double time_call(void (*call)(void))
{
    double began = mr_monotonic_seconds();
    call();
    return mr_monotonic_seconds() - began;
}

/* The CPU time of all threads. The controller's own are idle, or wait for the lock. */
static double process_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void update_by_hand(void)
{
    time_t now = time(NULL);
    list_for_each(job_list, set_xfactor, &now);
}

typedef void recalculation(void *jobs, time_t now);

/* In CPU time, since it takes the lock itself and may have to wait for it. */
static double time_recalculation(recalculation *recalculate)
{
    slurmctld_lock_t held = {.job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK};
    unlock_slurmctld(held);
    double began = mr_cpu_seconds();
    recalculate(job_list, time(NULL));
    double seconds = mr_cpu_seconds() - began;
    lock_slurmctld(held);
    return seconds;
}

static void run_pass(void *engine)
{
    mr_pass(engine, BENCH_NOW);
}

/* Every factor and the order, for as many jobs of the other benchmarks' cluster. */
static double time_whole_pass(size_t jobs)
{
    mr_engine *engine = bench_engine(bench_rules_with_xfactor(), jobs);
    double seconds = bench_time(run_pass, engine, jobs) * (double)jobs / 1e9;
    mr_engine_free(engine);
    return seconds;
}

/* Each round has a second of its own, so that every job's number moves. Both contenders start from
 * the same numbers, just after a walk over them. */
static void run_round(void (*update)(void), recalculation *recalculate, uint32_t *values)
{
    for (time_t last = time(NULL); time(NULL) == last;)
        usleep(1000);
    list_for_each(job_list, save_value, &(uint32_t *){values});
    double by_hand = time_call(update_by_hand);
    uint64_t wanted = checksum();
    list_for_each(job_list, restore_value, &(uint32_t *){values});
    double cpu = process_seconds(), ours = time_call(update);
    cpu = process_seconds() - cpu;
    bool agree = wanted && checksum() == wanted;
    info("bench round %d %.6f %.6f %.6f %d %.6f", list_count(job_list), by_hand, ours,
         time_recalculation(recalculate), agree, cpu);
}

void site_factor_p_update(void)
{
    static bool has_run;
    if (has_run)
        return;
    has_run = true;
    int (*start)(void), (*stop)(void);
    void (*update)(void);
    recalculation *recalculate;
    void *moonrank = open_plugin("site_factor_moonrank", 0);
    find((void *)&start, moonrank, "init");
    find((void *)&stop, moonrank, "fini");
    find((void *)&update, moonrank, "site_factor_p_update");
    find((void *)&recalculate, open_plugin("priority_multifactor", RTLD_NOLOAD), "fair_tree_decay");
    uint32_t *values = xcalloc((size_t)list_count(job_list) + 1, sizeof *values);
    list_for_each(job_list, start_waiting, NULL);
    start();
    for (int i = 0; i < FIRST_UPDATES_MAX && list_find_first(job_list, lacks_points, NULL); i++)
        info("bench first %.6f", time_call(update));
    for (int i = 0; i < ROUNDS; i++)
        run_round(update, recalculate, values);
    stop();
    xfree(values);
    info("bench done %.6f", time_whole_pass((size_t)list_count(job_list)));
}
