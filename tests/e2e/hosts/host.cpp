// A C++ host that uses only what is installed.
// manual.inc has the functions of docs/reference/library.md.
// Usage: host SCENARIO, in a directory with the site.yaml of test_install.py.
#include <moonrank/moonrank.h>

#include "manual.inc"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

static thread_local mr_error err;
static const mr_time start = 1741003200, later = start + 3600;

#define CHECK(claim) \
    ((claim) ? (void)0 : (fprintf(stderr, "%d: %s (%s)\n", __LINE__, #claim, err.text), exit(1)))

static void submit(mr_engine *engine, const char *id, const char *user, mr_time limit, int cpus)
{
    mr_job job = mr_job_defaults();
    job.id = id;
    job.user = job.application = job.partitions = user;
    job.account = "lab";
    job.submit = start;
    job.time_limit = limit;
    job.cpus = job.gpus = cpus;
    CHECK(mr_submit(engine, &job, start, &err) == 0);
}

// An hour on, xfactor gives these 6000, 2000, 2000 and 1000.
static mr_engine *busy_engine()
{
    mr_engine *engine = mr_open("site.yaml", nullptr, &err);
    CHECK(engine);
    submit(engine, "1", "ann", 600, 4);
    submit(engine, "2", "bob", 1800, 8);
    submit(engine, "3", "bob", 1800, 1);
    submit(engine, "4", "ann", 3600, 1);
    mr_pass(engine, later);
    return engine;
}

static void order()
{
    mr_engine *engine = busy_engine();
    CHECK(mr_next_pass(engine) == later + 300);
    CHECK(mr_max_priority(engine, MR_IN_APPLICATION, "ann") == 6000);
    CHECK(mr_max_priority(engine, MR_IN_PARTITION, "bob") == 2000);
    mr_bucket buckets[3];
    CHECK(mr_histogram(engine, MR_OVERALL, nullptr, nullptr, 0) == 3);
    mr_histogram(engine, MR_OVERALL, nullptr, buckets, 3);
    CHECK(buckets[1].priority == 2000 && buckets[1].rows == 2);
    CHECK(start_what_fits(engine, 7, later) == 1);
    CHECK(mr_get_counters(engine)->nrunning == 3);
    CHECK(std::string(mr_best(engine, nullptr)->id) == "2");
    mr_job job;
    MR_ASSIGN(job, mr_get_job(engine, "2"));
    job.manual = 5;
    CHECK(mr_change(engine, &job, later, &err) == 0 && mr_best(engine, nullptr)->priority == 2005);
    mr_engine_free(engine);
}

static void reloads()
{
    mr_engine *engine = busy_engine();
    for (int round = 0; round < 2; round++) {
        CHECK(reload(engine, "site.yaml", later, &err) == 0);
        CHECK(mr_best(engine, nullptr)->priority == 6400);
    }
    std::ofstream("broken.yaml") << "version: 1\nsite_factors: [{policy: absent.lua}]\n";
    CHECK(reload(engine, "broken.yaml", later, &err) < 0 && strstr(err.text, "absent.lua"));
    mr_options options = mr_options_defaults();
    options.prepare = [](void *, mr_rules *, mr_error *) { return -1; };
    CHECK(mr_reload_file(engine, "site.yaml", &options, later, nullptr) < 0);
    CHECK(!mr_open("site.yaml", &options, nullptr));
    CHECK(mr_best(engine, nullptr)->priority == 6400);
    mr_engine_free(engine);
}

static double usage_of(mr_engine *engine, const std::string &user, mr_time now)
{
    size_t cursor = 0;
    for (const mr_usage *usage; (usage = mr_next_usage(engine, &cursor, now));) {
        if (usage->user == user)
            return usage->usage;
    }
    return NAN;
}

static void restart()
{
    mr_engine *old = busy_engine(), *fresh = mr_open("site.yaml", nullptr, &err);
    CHECK(mr_start(old, "1", nullptr, later, &err) + mr_start(old, "2", nullptr, later, &err) == 0);
    CHECK(mr_finish(old, "1", later + 100, &err) == 0);
    CHECK(restore(fresh, old, later + 200, &err) == 0);
    CHECK(usage_of(fresh, "ann", later + 300) == 4 * 100);
    CHECK(usage_of(fresh, "bob", later + 300) == 8 * 300);
    CHECK(mr_explain(fresh, "4", nullptr, &err)->parts[MR_FAIRSHARE].value == 1);
    CHECK(mr_explain(fresh, "3", nullptr, &err)->parts[MR_FAIRSHARE].value == 0.5);
    mr_engine_free(old);
    mr_engine_free(fresh);
}

static void rejections()
{
    mr_engine *engine = busy_engine();
    mr_rules *rules = mr_rules_new(&err);
    CHECK(mr_submit(engine, nullptr, later, &err) < 0 && err.code == MR_EINVAL);
    CHECK(mr_change(engine, nullptr, later, nullptr) < 0);
    CHECK(mr_hold(engine, nullptr, later, &err) < 0 && err.code == MR_ENOENT);
    CHECK(!mr_get_job(engine, nullptr) && !mr_explain(engine, nullptr, nullptr, nullptr));
    CHECK(mr_max_priority(engine, MR_IN_PARTITION, nullptr) == 0);
    CHECK(mr_reload_file(engine, nullptr, nullptr, later, nullptr) < 0);
    CHECK(mr_reload_file(engine, "absent.yaml", nullptr, later, &err) < 0 && err.code == MR_ENOENT);
    CHECK(mr_rules_set_settings(rules, nullptr, nullptr) < 0);
    CHECK(mr_rules_set_partition(rules, nullptr, nullptr) < 0);
    CHECK(!mr_rules_partition(rules, nullptr));
    CHECK(mr_rules_set_qos(rules, nullptr, nullptr) < 0 && !mr_rules_qos(rules, nullptr));
    CHECK(mr_rules_set_association(rules, nullptr, nullptr) < 0);
    CHECK(mr_rules_add_callback(rules, nullptr, gpu_count, nullptr, nullptr) < 0);
    CHECK(mr_rules_tres_parts(mr_engine_rules(engine), nullptr, nullptr, nullptr, 0) == 0);
    CHECK(mr_restore_usage(engine, nullptr, later, nullptr) < 0);
    mr_usage usage = mr_usage_defaults();
    for (double amount : {-1.0, double(NAN), double(INFINITY)}) {
        usage.usage = amount;
        CHECK(mr_restore_usage(engine, &usage, later, &err) < 0 && err.code == MR_EINVAL);
    }
    mr_rules_free(rules);
    mr_engine_free(engine);
}

static void threads()
{
    std::vector<std::thread> workers;
    for (int i = 0; i < 4; i++)
        workers.emplace_back([] { for (int round = 0; round < 50; round++) order(), restart(); });
    for (std::thread &worker : workers)
        worker.join();
}

// Serves until the standard input ends.
static void page()
{
    mr_engine *engine = busy_engine();
    mr_web_options options = mr_web_options_defaults();
    options.listen = "127.0.0.1:0";
    mr_web *web = mr_web_start(engine, &options, nullptr, &err);
    CHECK(web);
    puts(mr_web_url(web));
    fflush(stdout);
    while (turn(engine, web, 0, later)) {}
    mr_web_stop(web);
    mr_engine_free(engine);
}

int main(int, char **argv)
{
    std::map<std::string, void (*)()>{{"order", order},     {"reloads", reloads},
                                      {"restart", restart}, {"rejections", rejections},
                                      {"threads", threads}, {"page", page}}.at(argv[1])();
}
