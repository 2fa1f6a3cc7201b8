#include "tests/memory/life.h"

#include "engine/host.h"
#include "engine/internal.h"

#include <stdio.h>

enum { EPOCH = 1700000000 };

void (*add_policies)(mr_rules *rules);
bool has_queues;

static const char *const users[] = {"ann", "bob", "cy", "a-user-with-no-association"};

#define SET(setter, value)                                                                         \
    do {                                                                                           \
        if (at_risk && RISK(setter(rules, value, &twins.err)) == 0)                                \
            break;                                                                                 \
        if (at_risk)                                                                               \
            expect_no_memory(&twins.err);                                                          \
        expect(setter(rules, value, &twins.err) == 0, twins.err.text);                             \
    } while (0)

static void set_accounts(mr_rules *rules, bool at_risk)
{
    for (int i = 0; i < 8; i++) {
        mr_association association = mr_association_defaults();
        association.account = i % 2 ? "bio" : "physics";
        association.user = i < 2 ? NULL : users[i % 3];
        association.shares = association.priority = 1 + i;
        association.usage = 500 * i;
        SET(mr_rules_set_association, &association);
    }
}

static void set_partitions(mr_rules *rules, uint32_t version, bool at_risk)
{
    for (uint32_t i = 0; i < 2; i++) {
        mr_partition partition = mr_partition_defaults();
        partition.name = i ? "gpu" : "cpu";
        partition.tier = partition.job_factor = 1 + (i + version) % 2;
        partition.tres = "cpu=64,gres/gpu=8";
        partition.billing_weights = "CPU=1,GRES/gpu=4";
        SET(mr_rules_set_partition, &partition);
    }
}

mr_rules *builtin_rules(uint32_t version, bool at_risk)
{
    mr_rules *rules = mr_rules_new(NULL);
    mr_settings settings = mr_settings_defaults();
    for (uint32_t i = 0; i < MR_TRES; i++)
        settings.weights[i] = 10000 * (1 + i + version);
    settings.tres_weights = "CPU=1000,GRES/gpu=6000";
    settings.cluster_nodes = settings.cluster_cpus = 128;
    SET(mr_rules_set_settings, &settings);
    mr_qos qos = mr_qos_defaults();
    qos.name = "high";
    qos.priority = 5;
    SET(mr_rules_set_qos, &qos);
    mr_queue queue = mr_queue_defaults();
    queue.name = "root.a";
    queue.offset = 500;
    if (has_queues)
        SET(mr_rules_set_queue, &queue);
    set_partitions(rules, version, at_risk);
    set_accounts(rules, at_risk);
    return rules;
}

static double score_by_text(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)data, (void)now;
    return (double)(wait + strlen(job->comment) + 100 * job->extra_count);
}

static int score_by_peers(void *self, const mr_view *view, uint32_t slot, double *score,
                          mr_error *err)
{
    (void)self, (void)err;
    *score = 100 * mr_view_number(view, MR_NUMBER_PEERS_READY, slot) +
             10 * mr_view_number(view, MR_NUMBER_PEERS_RUNNING, slot) +
             mr_view_number(view, MR_NUMBER_PEERS_RANK, slot);
    return 0;
}

static void keep(void *self)
{
    (void)self;
}

static int add_by_text(mr_rules *rules, const mr_site_factor *factor, mr_error *err)
{
    return mr_rules_add_callback(rules, factor, score_by_text, NULL, err);
}

static int add_by_peers(mr_rules *rules, const mr_site_factor *factor, mr_error *err)
{
    static const mr_scorer_ops ops = {.score_one = score_by_peers, .destroy = keep};
    mr_scorer scorer = {&ops, .peer_fields = {MR_TEXT_USER, MR_TEXT_PARTITION},
                        .peer_field_count = 2};
    return mr_rules_add_scorer(rules, factor, &scorer, err);
}

static mr_rules *add_factors(mr_rules *rules, bool at_risk)
{
    if (add_policies) {
        add_policies(rules);
        return rules;
    }
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = "peers";
    SET(add_by_peers, &factor);
    factor.name = "text";
    SET(add_by_text, &factor);
    return rules;
}

mr_rules *whole_rules(uint32_t version)
{
    return add_factors(builtin_rules(version, false), false);
}

const char *job_id(int number)
{
    static char id[64];
    snprintf(id, sizeof id, number % 5 ? "%d" : "an-id-too-long-to-lie-within-its-slot-%d", number);
    return id;
}

mr_job *numbered_job(int number)
{
    static const char *const partitions[] = {"cpu,gpu", "gpu,cpu,unlisted", "unlisted"};
    static char application[16], project[16];
    static const mr_pair extra[] = {{"project", project}, {"site", "north"}};
    static mr_job job;
    snprintf(application, sizeof application, "app%d", number % 11);
    snprintf(project, sizeof project, "p%d", number % 7);
    job = mr_job_defaults();
    job.id = job_id(number);
    job.state = number % 7 == 6 ? MR_BLOCKED + number / 7 % 3 : MR_READY;
    job.submit = EPOCH - 1000 - number * 37 % 900;
    job.cpus = 1 + number % 8;
    job.tasks = number % 4 == 1 ? 3 : 1;
    job.user = users[number % 4];
    job.account = number % 3 ? "bio" : "physics";
    job.qos = number % 2 ? "high" : NULL;
    job.partitions = partitions[number % 3];
    job.application = application;
    job.queue = !has_queues ? NULL : number % 2 ? "root.a" : "root.b.c";
    job.extra = extra;
    job.extra_count = number % 3;
    return &job;
}

static void ignore(void *data, const char *message)
{
    (void)data, (void)message;
}

static void adopt(mr_engine *subject)
{
    twins = (twin_engines){subject, mr_engine_new(whole_rules(0), NULL), EPOCH,
                           .factors_allocate = add_policies != NULL};
    mr_set_log(subject, ignore, NULL);
}

void begin_twins(int count)
{
    adopt(mr_engine_new(whole_rules(0), NULL));
    for (int number = 0; number < count; number++) {
        mr_submit(twins.subject, numbered_job(number), EPOCH, NULL);
        mr_submit(twins.twin, numbered_job(number), EPOCH, NULL);
    }
    mr_pass(twins.subject, EPOCH);
    mr_pass(twins.twin, EPOCH);
}

void submit_to_both(int first, int end)
{
    for (int number = first; number < end; number++) {
        const mr_job *job = numbered_job(number);
        twins.now += number % 2;
        BOTH(mr_submit, job);
    }
}

static void act_on_jobs(int first)
{
    BOTH(mr_hold, job_id(first));
    BOTH(mr_release, job_id(first));
    BOTH(mr_start, job_id(first + 1), "cpu");
    BOTH(mr_requeue, job_id(first + 1));
    BOTH(mr_start, job_id(first + 3), "gpu");
    BOTH(mr_finish, job_id(first + 3));
    BOTH(mr_cancel, job_id(first + 2));
    mr_job *job = numbered_job(first + 5);
    job->partitions = first ? "cpu" : "gpu,new";
    job->comment = "changed";
    BOTH(mr_change, job);
    take_from_both(NULL);
    take_from_both("cpu");
}

/* `swap` takes its rules, so each engine needs its own. */
static void swap_rules(int (*swap)(mr_engine *, mr_rules *, mr_time, mr_error *), mr_rules *ours,
                       mr_rules *theirs)
{
    if (twin_follows(RISK(swap(twins.subject, ours, twins.now, &twins.err))))
        expect(swap(twins.twin, theirs, twins.now, &twins.err) == 0, twins.err.text);
    else
        mr_rules_free(theirs);
}

void scenario_full_lifecycle(void)
{
    mr_rules *rules = add_factors(builtin_rules(0, true), true);
    mr_engine *subject = RISK(mr_engine_new(rules, &twins.err));
    if (!subject) {
        expect_no_memory(&twins.err);
        return;
    }
    adopt(subject);
    submit_to_both(0, 12);
    pass_both();
    compare_twins();
    act_on_jobs(0);
    for (int first = 12; first < 40; first += 7) { /* Their rows outgrow the first columns. */
        submit_to_both(first, first + 7);
        take_from_both("gpu");
    }
    twins.now += 60;
    swap_rules(mr_reload, whole_rules(1), whole_rules(1));
    act_on_jobs(15);
    pass_both();
    end_twins();
}

void scenario_short_lifecycle(void)
{
    begin_twins(0);
    submit_to_both(0, 6);
    act_on_jobs(0);
    pass_both();
    compare_twins();
    swap_rules(mr_reload, whole_rules(1), whole_rules(1));
    end_twins();
}

static void come_and_go(int number, bool at_risk)
{
    char text[16];
    snprintf(text, sizeof text, "text%d", number);
    mr_job *job = numbered_job(1001);
    job->application = job->comment = text;
    if (at_risk)
        BOTH(mr_submit, job);
    else
        mr_submit(twins.subject, job, twins.now, NULL);
    mr_cancel(twins.subject, job->id, twins.now, NULL);
    mr_cancel(twins.twin, job->id, twins.now, NULL);
}

void scenario_garbage_collection(void)
{
    begin_twins(12);
    const mr_text_column *applications = &twins.subject->jobs.texts[MR_TEXT_APPLICATION];
    int number = 0;
    while (applications->table.count + 3 < applications->gc_threshold)
        come_and_go(number++, false);
    for (int i = 0; i < 6; i++)
        come_and_go(number++, true);
    expect(ran_short() || applications->epoch > 0, "nothing was swept");
    submit_to_both(12, 16);
    compare_twins();
    pass_both();
    end_twins();
}

/* The new tiers give jobs another first partition, and so new groups of peers. */
void scenario_replace_rules(void)
{
    begin_twins(24);
    swap_rules(mr_replace_builtin_rules, builtin_rules(1, false), builtin_rules(1, false));
    pass_both();
    end_twins();
}

void scenario_what_if(void)
{
    begin_twins(1);
    for (int number = 1; number < 12; number++) {
        const mr_job *job = numbered_job(number);
        int32_t ours, theirs;
        if (twin_follows(RISK(mr_try_job(twins.subject, 0, job, EPOCH, &ours, &twins.err))))
            expect(mr_try_job(twins.twin, 0, job, EPOCH, &theirs, NULL) == 0 && ours == theirs,
                   job->id);
    }
    submit_to_both(1, 4);
    end_twins();
}
