/* The generated cluster and queue that benchmarks run on. */
#include "lua/policy.h"
#include "tests/bench/bench.h"
#include "tests/support/random.h"

#include <inttypes.h>
#include <stdio.h>

enum { USERS = 1000, NAMES = 2000, WEEK = 604800 };

static const char *const qos_names[] = {"low", "normal", "high"};

void bench_name_user(bench_job *made, unsigned user)
{
    snprintf(made->user, sizeof made->user, "user%u", user);
    snprintf(made->account, sizeof made->account, "proj%u", user / BENCH_USERS_PER_ACCOUNT);
}

static void add_users(mr_rules *rules, mr_error *err)
{
    uint64_t seed = 1;
    for (unsigned user = 0; user < USERS; user++) {
        bench_job names;
        bench_name_user(&names, user);
        mr_association association = mr_association_defaults();
        association.account = names.account;
        association.shares = 1 + random_below(&seed, 10);
        if (user % BENCH_USERS_PER_ACCOUNT == 0)
            bench_require(mr_rules_set_association(rules, &association, err) == 0, err);
        association.user = names.user;
        association.priority = random_below(&seed, 100);
        association.usage = random_below(&seed, 100000000);
        bench_require(mr_rules_set_association(rules, &association, err) == 0, err);
    }
}

static void add_partitions_and_qos(mr_rules *rules, mr_error *err)
{
    for (uint32_t i = 0; i < MR_COUNT(bench_partitions); i++) {
        mr_partition partition = mr_partition_defaults();
        partition.name = bench_partitions[i];
        partition.job_factor = 10 * (i + 1);
        partition.tier = i == 3 ? 2 : 1;
        partition.tres = "cpu=32000,mem=128000G,node=1000,gres/gpu=400";
        bench_require(mr_rules_set_partition(rules, &partition, err) == 0, err);
    }
    for (uint32_t i = 0; i < MR_COUNT(qos_names); i++) {
        mr_qos qos = mr_qos_defaults();
        qos.name = qos_names[i];
        qos.priority = 50 * i;
        bench_require(mr_rules_set_qos(rules, &qos, err) == 0, err);
    }
}

mr_rules *bench_rules(void)
{
    static const uint32_t weights[MR_TRES] = {10000, 3000, 100000, 8000, 5000, 20000};
    mr_error err;
    mr_rules *rules = mr_rules_new(&err);
    bench_require(rules, &err);
    mr_settings settings = mr_settings_defaults();
    memcpy(settings.weights, weights, sizeof weights);
    settings.tres_weights = "CPU=2000,Mem=1500,GRES/gpu=6000";
    settings.cluster_nodes = 4000;
    settings.cluster_cpus = 128000;
    bench_require(mr_rules_set_settings(rules, &settings, &err) == 0, &err);
    add_partitions_and_qos(rules, &err);
    add_users(rules, &err);
    return rules;
}

void bench_make_job(bench_job *made, size_t index, size_t jobs)
{
    static const mr_time limits[] = {60, 600, 1800, 3600, 14400, 43200, 86400, 172800};
    uint64_t seed = index;
    seed = random_next(&seed);
    snprintf(made->id, sizeof made->id, "%zu", 1000000 + index);
    bench_name_user(made, random_below(&seed, USERS));
    snprintf(made->application, sizeof made->application, "app%u",
             random_below(&seed, BENCH_APPLICATIONS));
    snprintf(made->name, sizeof made->name, "simulation-%u", random_below(&seed, NAMES));
    mr_job *job = &made->job;
    *job = mr_job_defaults();
    job->id = made->id;
    job->user = made->user;
    job->account = made->account;
    job->application = made->application;
    job->name = made->name;
    job->partitions = RANDOM_ITEM(&seed, bench_partitions);
    job->qos = RANDOM_ITEM(&seed, qos_names);
    job->submit = BENCH_NOW - WEEK + (mr_time)(index * WEEK / jobs);
    job->time_limit = RANDOM_ITEM(&seed, limits);
    job->nodes = 1 << random_below(&seed, 10);
    job->cpus = job->nodes * (1 + random_below(&seed, 32));
    job->memory = job->cpus * 2000;
    job->gpus = job->partitions == bench_partitions[3] ? 1 + random_below(&seed, 8) : 0;
    if (random_below(&seed, 10) == 0)
        job->deadline = BENCH_NOW + random_below(&seed, WEEK);
}

void bench_write_accounts(FILE *file, size_t users)
{
    for (unsigned user = 0; user < users; user++) {
        bench_job names;
        bench_name_user(&names, user);
        if (user % BENCH_USERS_PER_ACCOUNT == 0)
            fprintf(file, "- name: %s\n  users:\n", names.account);
        fprintf(file, "  - {name: %s, usage: %u}\n", names.user, user * 7919 % 100003);
    }
}

void bench_write_job(FILE *file, const mr_job *job, bool as_json)
{
    fprintf(file,
            as_json ? "{\"id\":\"%s\",\"name\":\"%s\",\"user\":\"%s\",\"account\":\"%s\","
                      "\"partition\":\"%s\",\"qos\":\"%s\",\"submit\":%" PRId64
                      ",\"time_limit\":%" PRId64 ",\"nodes\":%" PRId64 ",\"cpus\":%" PRId64
                      ",\"memory\":%" PRId64 "}\n"
                    : "%s,%s,%s,%s,%s,%s,%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64
                      "\n",
            job->id, job->name, job->user, job->account, job->partitions, job->qos, job->submit,
            job->time_limit, job->nodes, job->cpus, job->memory);
}

mr_engine *bench_engine(mr_rules *rules, size_t jobs)
{
    mr_error err;
    mr_engine *engine = mr_engine_new(rules, &err);
    bench_require(engine, &err);
    mr_set_cpu_clock(engine, bench_cpu_seconds);
    for (size_t i = 0; i < jobs; i++) {
        bench_job made;
        bench_make_job(&made, i, jobs);
        bench_require(mr_submit(engine, &made.job, BENCH_NOW, &err) == 0, &err);
    }
    mr_pass(engine, BENCH_NOW);
    return engine;
}

mr_rules *bench_add_policy(mr_rules *rules, const char *name)
{
    mr_error err;
    mr_policy *policy = mr_policy_open(name, &(mr_policy_options){0}, &err);
    bench_require(policy, &err);
    mr_scorer scorer = mr_policy_scorer(policy);
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = name;
    factor.weight = 1000;
    bench_require(mr_rules_add_scorer(rules, &factor, &scorer, &err) == 0, &err);
    return rules;
}

mr_rules *bench_rules_with_xfactor(void)
{
    return bench_add_policy(bench_rules(), "xfactor");
}
