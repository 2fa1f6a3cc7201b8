/* Random jobs on random clusters. An observer with its own books checks every start, and the
 * schedule must be the same without short cuts. MOONRANK_TEST_SEEDS sets how many are tried. */
#include "tests/sched/fixture.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum { JOBS = 120, NODES_MAX = 160, USUAL_SEEDS = 40 };

static const char *const users[] = {"ann", "bob", "cy"};

typedef struct {
    uint64_t random;
    mr_sched_cluster cluster;
    mr_sched_job jobs[JOBS];
    mr_dependency dependencies[JOBS];
    int64_t most_cpus_per_user;
    int64_t most_jobs;

    /* The observer's books. */
    mr_node_resources used[NODES_MAX];
    int64_t cpus_of_user[MR_COUNT(users)];
    int64_t running_jobs;
    int64_t running_tasks[JOBS];
    uint64_t digest; /* Of every start and end, with its nodes. */
} world;

static uint32_t below(world *w, uint64_t bound)
{
    return random_below(&w->random, bound);
}

/* ---- Making a world ------------------------------------------------------------------------- */

static void draw_parameters(world *w, mr_sched_parameters *parameters)
{
    parameters->bf_window = HOUR * (1 + below(w, 24));
    parameters->bf_max_job_test = below(w, 3) ? 500 : 4 + below(w, 20);
    parameters->bf_max_job_user = below(w, 4) ? 0 : 1 + below(w, 8);
    parameters->bf_job_part_count_reserve = below(w, 4) ? 0 : 1 + below(w, 4);
    parameters->bf_min_age_reserve = below(w, 4) ? 0 : 600;
    parameters->bf_one_resv_per_job = !below(w, 4);
    parameters->default_queue_depth = below(w, 2) ? 100 : 3;
    parameters->defer = !below(w, 4);
    parameters->pack_serial_at_end = !below(w, 4);
}

static void draw_cluster(world *w)
{
    mr_sched_cluster *cluster = &w->cluster;
    *cluster = mr_sched_cluster_defaults();
    draw_parameters(w, &cluster->parameters);
    for (int kind = 0; kind < 3; kind++)
        add_nodes(cluster, 1 + below(w, below(w, 4) ? 4 : 50), 4 << below(w, 3), 2 * below(w, 3));
    uint32_t count = (uint32_t)cluster->node_count;
    for (uint32_t i = 0; i < count; i++) {
        cluster->nodes[i].weight = 1 + !below(w, 8);
        cluster->nodes[i].cpus_per_unit = 1 + (i > count / 2);
        cluster->nodes[i].features = i % 2 ? "odd" : "";
    }
    cluster->preempt_type = (mr_preempt_type)below(w, 3);
    mr_preempt_terms terms = {(mr_preempt_mode)(1 + below(w, 2)), .grace_time = 60 * below(w, 2)};
    add_partition(cluster, "main", 0, count)->takes_least_loaded = !below(w, 4);
    add_partition(cluster, "high", count / 2, count - count / 2)->is_exclusive = below(w, 2);
    add_partition(cluster, "low", 0, count)->preemption = terms;
    mr_sched_add_qos(cluster, "spare", NULL)->preemption = terms;
    mr_sched_add_qos(cluster, "normal", NULL)->preempts = "spare";
    add_qos_limit(cluster, "normal", MR_SCOPE_USER, MR_LIMIT_CPUS,
                  w->most_cpus_per_user = count * (3 + below(w, 6)));
    add_qos_limit(cluster, "normal", MR_SCOPE_GROUP, MR_LIMIT_JOBS,
                  w->most_jobs = 3 + below(w, 30));
    for (int i = 0; i < 3; i++) {
        mr_time start = below(w, 8 * HOUR);
        uint32_t first = below(w, count);
        add_reservation(cluster, i ? "other" : "course", first, 1 + below(w, count - first), start,
                        start + 600 + below(w, 2 * HOUR))
            ->is_outage = i == 2;
    }
}

static mr_sched_job draw_job(world *w, mr_time submit)
{
    static const char *const partitions[] = {"main", "main", "high", "low", "high,main"};
    int64_t nodes = 1 + below(w, below(w, 2) ? 1 : w->cluster.node_count / 2);
    mr_sched_job job =
        make_job(submit, nodes, nodes * (1 + below(w, 5)) + below(w, 2), 60 * (5 + below(w, 120)));
    job.run_time = 1 + below(w, (uint64_t)job.job.time_limit);
    job.job.memory = job.job.cpus * below(w, 2000);
    job.job.gpus = below(w, 4) ? 0 : nodes;
    job.job.user = RANDOM_ITEM(&w->random, users);
    job.job.partitions = RANDOM_ITEM(&w->random, partitions);
    job.job.qos = below(w, 4) ? "normal" : "spare";
    job.job.reservation = below(w, 20) ? NULL : "course";
    job.constraints = below(w, 8) ? NULL : "odd";
    job.may_spread = !below(w, 3);
    job.is_exclusive = !below(w, 8);
    job.throttle = below(w, 3);
    job.cancel_at = below(w, 12) ? 0 : job.job.submit + below(w, HOUR);
    return job;
}

static void draw_jobs(world *w)
{
    mr_time submit = 0;
    for (uint32_t i = 0; i < JOBS; i++) {
        mr_sched_job *job = &w->jobs[i];
        if (i && !below(w, 3)) {
            *job = job[-1];
            job->continues_array = below(w, 3);
            continue;
        }
        *job = draw_job(w, submit += below(w, 400));
        if (i && !below(w, 8)) {
            w->dependencies[i] = (mr_dependency){MR_AFTER_ANY, below(w, i), 1, 0};
            job->dependencies = &w->dependencies[i];
            job->dependency_count = 1;
        }
    }
}

/* ---- Observing ------------------------------------------------------------------------------ */

/* Check's assertions are slow when they pass, and these run for every node of every job. */
#define require(condition) ((condition) ? (void)0 : (void)ck_abort_msg("%s", #condition))

static bool lists(const mr_node_list *list, uint32_t node)
{
    return node >= list->items[0] && node <= list->items[list->count - 1];
}

static void check_node(const world *w, const mr_sched_job *job, uint32_t node, mr_time now)
{
    const mr_node_resources *has = &w->cluster.nodes[node].resources, *used = &w->used[node];
    require(used->cpus <= has->cpus && used->memory <= has->memory &&
            used->gpus[0] <= has->gpus[0]);
    require(!job->constraints || node % 2);
    for (size_t i = 0; i < w->cluster.reservation_count; i++) {
        const mr_sched_reservation *span = &w->cluster.reservations[i];
        mr_time end = span->is_outage ? now + 1 : now + job->job.time_limit;
        bool is_in = lists(&span->nodes, node) && span->start < end && now < span->end;
        if (!job->job.reservation || span->is_outage)
            require(!is_in);
        else if (i == 0)
            require(is_in && span->start <= now);
    }
}

static mr_sched_totals book_nodes(world *w, const mr_sched *sched, uint32_t index, int sign)
{
    const mr_sched_partition *partition =
        &w->cluster.partitions[mr_sched_outcome(sched, index)->partition];
    mr_allocation allocation = mr_sched_allocation(sched, index);
    mr_sched_totals held = {0};
    for (const mr_node_share *share = allocation.shares;
         share < allocation.shares + allocation.count; share++) {
        mr_sched_add_up(&held, &share->each, share->count);
        for (uint32_t node = share->first; node < share->first + share->count; node++) {
            w->used[node].cpus += sign * share->each.cpus;
            w->used[node].memory += sign * share->each.memory;
            w->used[node].gpus[0] += sign * share->each.gpus[0];
            w->digest = (w->digest ^ (uint64_t)mr_sched_now(sched)) * 31 + index * NODES_MAX + node;
            require(lists(&partition->nodes, node));
            if (sign > 0)
                check_node(w, &w->jobs[index], node, mr_sched_now(sched));
        }
    }
    return held;
}

static void observe(void *data, const mr_sched *sched, uint32_t index, bool has_started)
{
    world *w = data;
    const mr_sched_job *job = &w->jobs[index];
    int sign = has_started ? 1 : -1;
    mr_sched_totals held = book_nodes(w, sched, index, sign);
    require(held.cpus >= job->job.cpus && held.nodes >= job->job.nodes &&
            held.gpus >= job->job.gpus);
    require(held.memory > job->job.memory - job->job.cpus);
    require(mr_sched_now(sched) >= job->job.submit);
    uint32_t first_task = index, user = 0;
    while (w->jobs[first_task].continues_array)
        first_task--;
    w->running_tasks[first_task] += sign;
    require(!job->throttle || w->running_tasks[first_task] <= job->throttle);
    if (job->dependencies) {
        mr_job_stage stage = mr_sched_outcome(sched, job->dependencies->first)->stage;
        require(stage == MR_STAGE_ENDED || stage == MR_STAGE_NEVER);
    }
    if (strcmp(job->job.qos, "normal") != 0)
        return;
    while (users[user] != job->job.user)
        user++;
    w->cpus_of_user[user] += sign * held.cpus;
    w->running_jobs += sign;
    require(w->cpus_of_user[user] <= w->most_cpus_per_user && w->running_jobs <= w->most_jobs);
}

static uint64_t simulate(world *w, uint64_t seed, bool takes_no_short_cuts)
{
    mr_error err;
    mr_sched_options options = {
        .seed = seed, .takes_no_short_cuts = takes_no_short_cuts, .observe = observe, .data = w};
    mr_sched *sched = begin_simulation(&w->cluster, w->jobs, JOBS, options, 5000);
    w->digest = 0;
    ck_assert_int_eq(mr_sched_run(sched, MR_NEVER, &err), 0);
    ck_assert_uint_gt(mr_sched_started(sched), JOBS / 10);
    for (uint32_t i = 0; i < JOBS; i++)
        require(mr_sched_outcome(sched, i)->stage == MR_STAGE_ENDED ||
                mr_sched_cause(sched, i).code);
    ck_assert_int_eq(w->running_jobs, 0);
    mr_sched_free(sched);
    return w->digest;
}

START_TEST(schedules_are_valid_and_short_cuts_change_nothing)
{
    world *w = calloc(1, sizeof *w);
    ck_assert_ptr_nonnull(w);
    w->random = (uint64_t)_i;
    draw_cluster(w);
    draw_jobs(w);
    uint64_t fast = simulate(w, (uint64_t)_i, false), slow = simulate(w, (uint64_t)_i, true);
    ck_assert_uint_eq(fast, slow);
    mr_sched_cluster_clear(&w->cluster);
    free(w);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *seeds = getenv("MOONRANK_TEST_SEEDS");
    tcase_add_loop_test(tests, schedules_are_valid_and_short_cuts_change_nothing, 0,
                        seeds ? (int)strtol(seeds, NULL, 10) : USUAL_SEEDS);
}
