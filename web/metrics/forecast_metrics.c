#include "web/metrics/forecast_metrics.h"

#include "sched/cluster/node_use.h"
#include "util/comma_list.h"
#include "web/metrics/text_format.h"

#include <math.h>
#include <stdlib.h>

enum { ALLOCATED, IDLE, DOWN, STATE_COUNT };
enum { CPUS, GPUS, RESOURCE_COUNT };

typedef struct {
    double amounts[RESOURCE_COUNT][STATE_COUNT];
} resource_use;

typedef struct {
    size_t causes[MR_CAUSE_RESOURCES + 1];
    size_t with_start; /* Its jobs that have an expected start. */
    size_t starts_seen;
    double median_wait;
    resource_use use;
} partition_totals;

typedef struct {
    const mr_start_forecast *forecast;
    const mr_sched_cluster *cluster;
    partition_totals *partitions;
    size_t shown; /* The partitions that get series. */
    resource_use use;
} tally;

/* ---- Waiting jobs --------------------------------------------------------------------------- */

typedef void job_visitor(const tally *t, partition_totals *partition, const mr_job_start *job);

/* Visits each waiting job once for each of its partitions, by expected start. */
static void visit_jobs(const tally *t, job_visitor *visit)
{
    const mr_start_forecast *forecast = t->forecast;
    for (size_t i = 0; i < forecast->count; i++) {
        MR_FOR_EACH_ITEM (name, mr_job_of(forecast, &forecast->starts[i])->partitions) {
            uint32_t index = mr_sched_index(&t->cluster->partition_names, name.start, name.length);
            if (index != MR_NONE)
                visit(t, &t->partitions[index], &forecast->starts[i]);
        }
    }
}

static void count_job(const tally *t, partition_totals *partition, const mr_job_start *job)
{
    (void)t;
    partition->causes[job->cause.code]++;
    partition->with_start += job->start.expected != MR_NEVER;
}

static void find_median(const tally *t, partition_totals *partition, const mr_job_start *job)
{
    if (2 * partition->starts_seen++ < partition->with_start)
        partition->median_wait = (double)MR_MAX(job->start.expected - t->forecast->input.now, 0);
}

static void put_jobs(mr_buffer *out, const tally *t)
{
    const char *name = "partition_waiting_jobs";
    mr_describe_metric(out, name, "A partition's waiting jobs, by what keeps them waiting.");
    for (size_t i = 0; i < t->shown; i++) {
        for (mr_cause_code cause = MR_CAUSE_NEVER; cause <= MR_CAUSE_RESOURCES; cause++) {
            const mr_pair labels[] = {{"partition", t->cluster->partitions[i].name},
                                      {"cause", mr_cause_name(cause)}};
            mr_put_sample(out, name, labels, 2, (double)t->partitions[i].causes[cause]);
        }
    }
    name = "partition_expected_wait_seconds";
    mr_describe_metric(out, name, "The median time until a partition's waiting jobs should start.");
    for (size_t i = 0; i < t->shown; i++)
        mr_put_sample(out, name, &(mr_pair){"partition", t->cluster->partitions[i].name}, 1,
                      t->partitions[i].with_start ? t->partitions[i].median_wait : NAN);
}

/* ---- CPUs and GPUs -------------------------------------------------------------------------- */

static void find_node_use(const tally *t, mr_node_use *nodes)
{
    const mr_sched_cluster *cluster = t->cluster;
    mr_time now = t->forecast->input.now;
    for (size_t node = 0; node < cluster->node_count; node++) {
        if (!cluster->nodes[node].is_removed)
            nodes[node] = mr_idle_node_use(&cluster->nodes[node]);
    }
    for (size_t i = 0; i < cluster->reservation_count; i++) {
        const mr_sched_reservation *span = &cluster->reservations[i];
        bool is_down = span->is_outage && span->start <= now && now < span->end;
        for (size_t k = 0; is_down && k < span->nodes.count; k++)
            nodes[span->nodes.items[k]].is_down = true;
    }
    for (uint32_t job = 0; job < t->forecast->input.count; job++)
        mr_add_allocation_to_use(mr_sched_allocation(t->forecast->present, job), nodes);
}

/* A draining node's running jobs still count as allocated. */
static void add_node(resource_use *use, const mr_node_use *node)
{
    const int64_t total[] = {[CPUS] = node->cpus, [GPUS] = node->gpus};
    const int64_t used[] = {[CPUS] = node->used_cpus, [GPUS] = node->used_gpus};
    for (size_t r = 0; r < RESOURCE_COUNT; r++) {
        int64_t allocated = MR_MIN(used[r], total[r]);
        use->amounts[r][ALLOCATED] += (double)allocated;
        use->amounts[r][node->is_down ? DOWN : IDLE] += (double)(total[r] - allocated);
    }
}

static void count_resources(tally *t, const mr_node_use *nodes)
{
    for (size_t node = 0; node < t->cluster->node_count; node++)
        add_node(&t->use, &nodes[node]);
    for (size_t i = 0; i < t->shown; i++) {
        const mr_node_list *members = &t->cluster->partitions[i].nodes;
        for (size_t k = 0; k < members->count; k++)
            add_node(&t->partitions[i].use, &nodes[members->items[k]]);
    }
}

/* `partition` is NULL for the whole cluster. Where there is none of a resource, it is left out. */
static void put_states(mr_buffer *out, const char *name, const char *partition,
                       const double amounts[STATE_COUNT])
{
    static const char *const states[] = {"allocated", "idle", "down"};
    if (amounts[ALLOCATED] + amounts[IDLE] + amounts[DOWN] == 0)
        return;
    for (size_t state = 0; state < STATE_COUNT; state++) {
        const mr_pair labels[] = {{"partition", partition}, {"state", states[state]}};
        mr_put_sample(out, name, partition ? labels : labels + 1, partition ? 2 : 1,
                      amounts[state]);
    }
}

static void put_resources(mr_buffer *out, const tally *t)
{
    static const mr_pair of_cluster[] = {
        [CPUS] = {"cluster_cpus", "The cluster's CPUs, by state."},
        [GPUS] = {"cluster_gpus", "The cluster's GPUs, by state."}};
    static const mr_pair of_partition[] = {
        [CPUS] = {"partition_cpus", "The CPUs of a partition's nodes, by state."},
        [GPUS] = {"partition_gpus", "The GPUs of a partition's nodes, by state."}};
    for (size_t r = 0; r < RESOURCE_COUNT; r++) {
        mr_describe_metric(out, of_cluster[r].name, of_cluster[r].value);
        put_states(out, of_cluster[r].name, NULL, t->use.amounts[r]);
        mr_describe_metric(out, of_partition[r].name, of_partition[r].value);
        for (size_t i = 0; i < t->shown; i++)
            put_states(out, of_partition[r].name, t->cluster->partitions[i].name,
                       t->partitions[i].use.amounts[r]);
    }
}

int mr_put_forecast_metrics(mr_buffer *out, const mr_start_forecast *forecast, mr_error *err)
{
    const mr_sched_cluster *cluster = forecast->input.cluster;
    tally t = {.forecast = forecast,
               .cluster = cluster,
               .partitions = calloc(cluster->partition_count + 1, sizeof *t.partitions),
               .shown = MR_MIN(cluster->partition_count, MR_METRIC_PARTITIONS_MAX)};
    mr_node_use *nodes = calloc(cluster->node_count + 1, sizeof *nodes);
    bool has_memory = t.partitions && nodes;
    if (has_memory) {
        visit_jobs(&t, count_job);
        visit_jobs(&t, find_median);
        put_jobs(out, &t);
        find_node_use(&t, nodes);
        count_resources(&t, nodes);
        put_resources(out, &t);
    }
    free(t.partitions);
    free(nodes);
    return has_memory ? mr_buffer_flush(out, err) : mr_fail_memory(err);
}
