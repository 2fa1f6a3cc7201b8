/* One run of the Curie log on the model of Slurm, beside the pool of CPUs, how the model's cost
 * grows with the log, and a forecast. An argument limits the log to its first jobs. */
#include "replay/simulate.h"
#include "sched/forecast/forecast.h"
#include "sched/sched.h"
#include "tests/bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { THIN_NODES = 5040, CPUS_PER_NODE = 16, COPIES = 10, WEEK = 7 * 86400 };

static mr_error err;

static mr_sched_cluster thin_nodes(void)
{
    mr_sched_cluster cluster = mr_sched_cluster_defaults();
    mr_sched_partition *partition = mr_sched_add_partition(&cluster, "standard", &err);
    bench_require(partition, &err);
    for (uint32_t i = 0; i < THIN_NODES; i++) {
        char name[16];
        snprintf(name, sizeof name, "curie%u", i);
        mr_sched_node *node = mr_sched_add_node(&cluster, name, &err);
        bench_require(node && mr_node_list_add(&partition->nodes, i, &err) == 0, &err);
        node->resources = (mr_node_resources){.memory = 64000, .cpus = CPUS_PER_NODE};
    }
    return cluster;
}

/* The log has no node counts, so a job asks for as few nodes as hold its CPUs. */
static mr_sched_job job_of(const mr_logged_job *logged, mr_time delay)
{
    mr_sched_job job = {.job = mr_job_defaults(), .run_time = logged->run};
    mr_describe_logged_job(logged, &job.job);
    job.job.submit += delay;
    job.job.nodes = (logged->cpus + CPUS_PER_NODE - 1) / CPUS_PER_NODE;
    job.job.partitions = "standard";
    return job;
}

static mr_rules *xfactor_rules(const mr_job_log *log)
{
    mr_config *config = mr_config_parse(
        "bench.yaml", "site_factors: [{policy: xfactor, weight: 1000}]", NULL, &err);
    mr_rules *rules = config ? mr_replay_rules(log, config, NULL, &err) : NULL;
    bench_require(rules, &err);
    mr_config_free(config);
    return rules;
}

static double time_pool(const mr_job_log *log, mr_time *starts)
{
    double began = bench_cpu_seconds();
    bench_require(!mr_simulate(log, 0, log->count, xfactor_rules(log), &(mr_replay_settings){0},
                               starts, &err),
                  &err);
    return bench_cpu_seconds() - began;
}

/* Replays the log's first `count` jobs, `copies` times in a row with a week between the copies. */
static double time_model(const mr_sched_cluster *cluster, const mr_job_log *log, size_t count,
                         size_t copies)
{
    mr_time period = log->jobs[count - 1].submit - log->jobs[0].submit + WEEK;
    mr_sched_job *jobs = bench_alloc(count * copies, sizeof *jobs);
    for (size_t i = 0; i < count * copies; i++)
        jobs[i] = job_of(&log->jobs[i % count], (mr_time)(i / count) * period);
    double began = bench_cpu_seconds();
    mr_sched_options options = {.now = log->jobs[0].submit, .seed = 1};
    mr_sched *sched =
        mr_sched_new(cluster, xfactor_rules(log), jobs, count * copies, &options, &err);
    bench_require(sched && mr_sched_run(sched, MR_NEVER, &err) == 0, &err);
    bench_require(mr_sched_started(sched) == count * copies,
                  &(mr_error){.text = "a job never started"});
    mr_sched_free(sched);
    free(jobs);
    return bench_cpu_seconds() - began;
}

/* ---- A forecast ----------------------------------------------------------------------------- */

static mr_rules *make_rules(const void *log, bool with_site_factors, mr_error *error)
{
    (void)with_site_factors;
    (void)error;
    return xfactor_rules(log);
}

/* Returns the submission at which the pool had the most jobs waiting. */
static size_t find_busiest(const mr_job_log *log, const mr_time *starts)
{
    enum { STEP = 500 };
    size_t busiest = 0, most = 0;
    for (size_t at = 0; at < log->count; at += STEP) {
        size_t waiting = 0;
        for (size_t i = 0; i <= at; i++)
            waiting += starts[i] > log->jobs[at].submit;
        busiest = waiting > most ? at : busiest;
        most = MR_MAX(most, waiting);
    }
    return busiest;
}

/* Forecasts from that moment, with the jobs that the pool was running and a week of history. */
static void time_forecast(const mr_sched_cluster *cluster, const mr_job_log *log,
                          const mr_time *starts, double pool)
{
    size_t submitted = find_busiest(log, starts) + 1, running = 0;
    mr_sched_job *jobs = bench_alloc(submitted, sizeof *jobs);
    mr_sched_job *past = bench_alloc(submitted, sizeof *past);
    mr_slurm_notes *notes = bench_alloc(submitted, sizeof *notes);
    mr_forecast_input input = {cluster,      log->jobs[submitted - 1].submit, jobs,       notes,
                               .past = past, .make_rules = make_rules,        .data = log};
    for (size_t i = 0; i < submitted; i++) {
        mr_sched_job job = job_of(&log->jobs[i], 0);
        job.job.id = log->jobs[i].id;
        if (starts[i] <= input.now) {
            job.job.state = MR_RUNNING;
            job.job.start = starts[i];
        }
        if (starts[i] + job.run_time > input.now) {
            running += job.job.state == MR_RUNNING;
            notes[input.count] = (mr_slurm_notes){job.job.id, "", .slurm_start = MR_NEVER};
            jobs[input.count++] = job;
        } else if (job.job.submit > input.now - WEEK) {
            past[input.past_count++] = job;
        }
    }
    mr_start_forecast forecast = {0};
    mr_forecast_options options = mr_forecast_options_defaults();
    double began = bench_cpu_seconds();
    bench_require(mr_forecast_starts(&forecast, &input, &options, &err) == 0, &err);
    double seconds = bench_cpu_seconds() - began, to_ns_a_job = 1e9 / (double)input.count;
    bench_heading("A forecast at the busiest moment, beside the pool's replay of the log");
    bench_beside("xfactor", input.count, seconds * to_ns_a_job, pool * to_ns_a_job);
    printf("  %zu jobs running and %zu waiting; %zu runs in %.2f s\n", running,
           input.count - running, forecast.runs, seconds);
    mr_start_forecast_clear(&forecast);
    free(jobs);
    free(past);
    free(notes);
}

int main(int argc, char **argv)
{
    const char *data = getenv("MOONRANK_TEST_DATA");
    if (!data) {
        puts("The model of Slurm: skipped, since MOONRANK_TEST_DATA is not set");
        return 0;
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/swf/CEA-Curie-2011-2.1-cln.swf.gz", data);
    mr_job_log log = {0};
    bench_require(
        !mr_read_job_log(path, &(mr_log_options){.cpus = THIN_NODES * CPUS_PER_NODE}, &log, &err),
        &err);
    if (argc > 1)
        log.count = MR_MIN(log.count, MR_MAX(strtoul(argv[1], NULL, 10), COPIES));
    mr_sched_cluster cluster = thin_nodes();
    double to_ns_a_job = 1e9 / (double)log.count;

    mr_time *starts = bench_alloc(log.count, sizeof *starts);
    double pool = time_pool(&log, starts);
    time_forecast(&cluster, &log, starts, pool);
    free(starts);

    bench_heading("Curie on 5,040 nodes in the model of Slurm, beside the pool of CPUs");
    double model = time_model(&cluster, &log, log.count, 1);
    bench_within("xfactor", log.count, model * to_ns_a_job, pool * to_ns_a_job, 100);
    bench_within("the same, towards a third", log.count, model * to_ns_a_job, pool * to_ns_a_job,
                 33);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("  %.0f jobs/s; %ld MiB at most, of 1024 allowed\n", (double)log.count / model,
           usage.ru_maxrss / 1024);
    fflush(stdout);

    bench_heading("A tenth of that log ten times over, beside once");
    double once = time_model(&cluster, &log, log.count / COPIES, 1);
    double repeated = time_model(&cluster, &log, log.count / COPIES, COPIES);
    bench_within("xfactor", log.count, repeated * to_ns_a_job, once * to_ns_a_job, 12);
    mr_sched_cluster_clear(&cluster);
    mr_job_log_clear(&log);
    return 0;
}
