#include "explain/starts/plan_json.h"

#include "explain/starts/starts_json.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    mr_json_writer json;
    const mr_sched_cluster *cluster;
    const mr_audience *audience;
    mr_time now;
    size_t steps;
    bool *is_member; /* By node, for the partition that is being written. */
} plan_writer;

static mr_sched_totals totals_of(const plan_writer *w, const mr_node_list *nodes)
{
    mr_sched_totals totals = {0};
    for (size_t i = 0; i < nodes->count; i++)
        mr_sched_add_up(&totals, &w->cluster->nodes[nodes->items[i]].resources,
                        w->is_member[nodes->items[i]]);
    return totals;
}

static void write_use(plan_writer *w, const char *key, int64_t total,
                      const double (*use)[MR_PLAN_STEPS])
{
    static const char *const kinds[] = {[MR_USE_RUNNING] = "running", [MR_USE_WAITING] = "waiting"};
    mr_json_begin_object(&w->json, key);
    mr_json_integer(&w->json, "total", total);
    for (size_t kind = 0; kind < MR_USE_KINDS; kind++) {
        mr_json_begin_array(&w->json, kinds[kind]);
        for (size_t step = 0; step < w->steps; step++)
            mr_json_number(&w->json, NULL, rint(10 * fmax(use[kind][step], 0)) / 10);
        mr_json_end_array(&w->json);
    }
    mr_json_end_object(&w->json);
}

static void write_reservation(plan_writer *w, const mr_sched_reservation *reservation)
{
    mr_sched_totals totals = totals_of(w, &reservation->nodes);
    if (!totals.nodes || reservation->end <= w->now ||
        reservation->start >= w->now + (mr_time)MR_PLAN_STEPS * MR_PLAN_STEP)
        return;
    bool is_private = !reservation->is_outage && !reservation->is_maintenance;
    mr_json_begin_object(&w->json, NULL);
    mr_json_string(&w->json, "name",
                   is_private && w->audience->hides_names ? MR_HIDDEN : reservation->name);
    mr_json_string(&w->json, "kind",
                   is_private               ? "reservation"
                   : reservation->is_outage ? "down"
                                            : "maintenance");
    mr_json_integer(&w->json, "start", reservation->start);
    mr_json_optional(&w->json, "end", reservation->end != MR_NEVER, reservation->end);
    mr_json_integer(&w->json, "nodes", totals.nodes);
    mr_json_integer(&w->json, "cpus", totals.cpus);
    mr_json_integer(&w->json, "gpus", totals.gpus);
    mr_json_end_object(&w->json);
}

static void write_partition(plan_writer *w, const mr_sched_partition *partition,
                            const mr_planned_use *use)
{
    memset(w->is_member, 0, w->cluster->node_count * sizeof *w->is_member);
    for (size_t i = 0; i < partition->nodes.count; i++) {
        uint32_t node = partition->nodes.items[i];
        w->is_member[node] = !w->cluster->nodes[node].is_removed;
    }
    mr_sched_totals totals = totals_of(w, &partition->nodes);
    mr_json_begin_object(&w->json, NULL);
    mr_json_string(&w->json, "name", partition->name);
    mr_json_integer(&w->json, "nodes", totals.nodes);
    write_use(w, "cpus", totals.cpus, use->cpus);
    write_use(w, "gpus", totals.gpus, use->gpus);
    mr_json_begin_array(&w->json, "reservations");
    for (size_t i = 0; i < w->cluster->reservation_count; i++)
        write_reservation(w, &w->cluster->reservations[i]);
    mr_json_end_array(&w->json);
    mr_json_end_object(&w->json);
}

int mr_json_plan(mr_buffer *out, const mr_start_forecast *forecast, const mr_audience *audience,
                 mr_error *err)
{
    const mr_sched_cluster *cluster = forecast->input.cluster;
    plan_writer w = {.cluster = cluster, .audience = audience, .now = forecast->input.now};
    if (!(w.is_member = calloc(cluster->node_count + 1, sizeof *w.is_member)))
        return mr_fail_memory(err);
    w.json = mr_json_begin_forecast(out, forecast, 0, NULL, audience);
    w.json.line_depth = 1;
    mr_json_begin_array(&w.json, "times");
    for (mr_time time = w.now; w.steps < MR_PLAN_STEPS && time <= forecast->horizon;
         time += MR_PLAN_STEP, w.steps++)
        mr_json_integer(&w.json, NULL, time);
    mr_json_end_array(&w.json);
    mr_json_begin_array(&w.json, "partitions");
    for (size_t i = 0; i < cluster->partition_count; i++)
        write_partition(&w, &cluster->partitions[i], &forecast->plan[i]);
    mr_json_end_array(&w.json);
    mr_json_end_object(&w.json);
    free(w.is_member);
    return 0;
}
