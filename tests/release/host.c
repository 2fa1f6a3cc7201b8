/* A scheduler that was written for the first release, and is compiled against that release's
 * headers. It passes every structure that can grow, and prints what it reads from those that the
 * library lends. */
#include <moonrank/moonrank.h>

#include <stdio.h>
#include <stdlib.h>

enum { NOW = 1741003200, HOUR = 3600 };
static mr_error err;

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", err.text);
        exit(1);
    }
}

/* Returns a copy that rubbish follows, so that a library that reads past its size goes wrong. */
static const void *before_rubbish(const void *structure, size_t size)
{
    static uint64_t copies[2][256];
    static size_t count;
    void *copy = memset(copies[count++ % 2], 0xa5, sizeof copies[0]);
    return memcpy(copy, structure, size);
}
#define PASS(structure) before_rubbish(&(structure), sizeof(structure))

static double count_gpus(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)data, (void)wait, (void)now;
    return (double)job->gpus;
}

static int prepare(void *data, mr_rules *rules, mr_error *error)
{
    (void)data;
    mr_settings settings = mr_settings_defaults();
    for (size_t factor = 0; factor < MR_TRES; factor++)
        settings.weights[factor] = 1000;
    settings.cluster_nodes = 4;
    settings.cluster_cpus = 64;
    require(mr_rules_set_settings(rules, PASS(settings), &err) == 0);

    mr_partition partition = mr_partition_defaults();
    partition.name = "batch";
    partition.tier = 3;
    require(mr_rules_set_partition(rules, PASS(partition), &err) == 0);

    mr_qos qos = mr_qos_defaults();
    qos.name = "high";
    qos.priority = 5;
    require(mr_rules_set_qos(rules, PASS(qos), &err) == 0);

    static const char *const users[] = {NULL, "ann", "bob"};
    for (size_t i = 0; i < 3; i++) {
        mr_association association = mr_association_defaults();
        association.account = "lab";
        association.user = users[i];
        require(mr_rules_set_association(rules, PASS(association), &err) == 0);
    }

    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = "gpus";
    factor.weight = 100;
    return mr_rules_add_callback(rules, PASS(factor), count_gpus, NULL, error);
}

static void submit(mr_engine *engine, const char *id, const char *user, int64_t gpus)
{
    mr_job job = mr_job_defaults();
    job.id = id;
    job.user = user;
    job.account = "lab";
    job.partitions = "batch";
    job.qos = gpus ? "high" : NULL;
    job.submit = NOW;
    job.time_limit = HOUR;
    job.cpus = 8;
    job.gpus = gpus;
    require(mr_submit(engine, PASS(job), NOW, &err) == 0);
}

static void print_queue(mr_engine *engine)
{
    mr_walk(engine, NULL);
    for (const mr_row *row; (row = mr_next_row(engine));) {
        printf("%zu: %s in %s, tier %u, priority %u =", row->rank, row->id, row->partition,
               row->tier, row->priority);
        const mr_explanation *why = mr_explain(engine, row->id, NULL, &err);
        require(why);
        for (size_t i = 0; i < MR_BUILTIN_COUNT; i++)
            printf(" %.0f", why->parts[i].points);
        for (size_t i = 0; i < why->site_part_count; i++)
            printf(" %s %d", why->site_parts[i]->name, why->site_parts[i]->points);
        printf("\n");
    }
    const mr_counters *counters = mr_get_counters(engine);
    printf("%zu ready, %zu running; factor 1 is %s\n", counters->nready, counters->nrunning,
           mr_get_factor_status(engine, 1)->name);
}

static void serve(mr_engine *engine)
{
    mr_web_options options = mr_web_options_defaults();
    options.listen = "127.0.0.1:0";
    options.prefix = "/queue";
    mr_web_status status = mr_web_status_defaults();
    mr_web *web = mr_web_start(engine, PASS(options), PASS(status), &err);
    require(web && mr_web_publish(web, PASS(status), &err) == 0);
    printf("served under %s\n", strstr(mr_web_url(web), "/queue"));
    mr_web_stop(web);
}

int main(int argc, char **argv)
{
    require(argc == 2);
    mr_options options = mr_options_defaults();
    options.prepare = prepare;
    uint64_t options_copy[256]; /* `prepare` reuses the other copies while this one is in use. */
    memcpy(options_copy, PASS(options), sizeof options_copy);
    mr_engine *engine = mr_open(argv[1], (const void *)options_copy, &err);
    require(engine);
    submit(engine, "1", "ann", 0);
    submit(engine, "2", "bob", 2);
    submit(engine, "3", "bob", 0);
    mr_pass(engine, NOW + HOUR);
    print_queue(engine);

    printf("%s starts\n", mr_take(engine, NULL, NOW + HOUR)->id);
    mr_job job;
    MR_ASSIGN(job, mr_get_job(engine, "3"));
    job.manual = 7;
    require(mr_change(engine, PASS(job), NOW + HOUR, &err) == 0);
    mr_usage usage = mr_usage_defaults();
    usage.account = "lab";
    usage.user = "ann";
    usage.usage = 1e9;
    usage.as_of = NOW + HOUR;
    require(mr_restore_usage(engine, PASS(usage), NOW + HOUR, &err) == 0);
    mr_pass(engine, NOW + 2 * HOUR);
    print_queue(engine);

    serve(engine);
    mr_engine_free(engine);
    return 0;
}
