#include "tests/lua/host_fixture.h"

#include <ftw.h>
#include <stdlib.h>

host_fixture host;

static void keep_line(void *log, const char *line)
{
    mr_put_format(log, "%s\n", line);
}

static void set_up(void)
{
    host = (host_fixture){.directory = "/tmp/moonrank-XXXXXX", .factor = mr_site_factor_defaults()};
    ck_assert_ptr_nonnull(mkdtemp(host.directory));
    host.factor.name = "test";
    host.options = (mr_policy_options){.name = "test",
                                       .params_file = "site.yaml",
                                       .directory = host.directory,
                                       .prefer_kernel = true, /* The queues are short. */
                                       .log = keep_line,
                                       .log_data = &host.log};
    host.rules = mr_rules_new(&host.err);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void tear_down(void)
{
    mr_engine_free(host.engine);
    mr_rules_free(host.rules);
    mr_buffer_clear(&host.log);
    nftw(host.directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void use_host_fixture(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
}

void write_file(const char *name, const char *text)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s", host.directory, name);
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
}

void add_policy(mr_policy *policy)
{
    ck_assert_msg(policy != NULL, "%s", host.err.text);
    host.policy = policy;
    mr_scorer scorer = mr_policy_scorer(policy);
    assert_ok(mr_rules_add_scorer(host.rules, &host.factor, &scorer, &host.err), &host.err);
}

void start(mr_policy *policy)
{
    add_policy(policy);
    host.engine = mr_engine_new(host.rules, &host.err);
    host.rules = NULL;
    ck_assert_msg(host.engine != NULL, "%s", host.err.text);
}

void start_text(const char *source)
{
    start(mr_policy_open_text("test.lua", source, &host.options, &host.err));
}

const char *rejection_of(const char *source)
{
    ck_assert_ptr_null(mr_policy_open_text("test.lua", source, &host.options, &host.err));
    return host.err.text;
}

mr_job job_waiting(const char *id, mr_time wait)
{
    mr_job job = mr_job_defaults();
    job.id = id;
    job.submit = NOW - wait;
    return job;
}

void submit(mr_job job)
{
    if (mr_submit(host.engine, &job, NOW, &host.err) < 0)
        ck_abort_msg("%s", host.err.text);
}

void submit_many(int count)
{
    for (int i = 1; i <= count; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        submit(job_waiting(id, i));
    }
}

const mr_site_part *part_of(const char *id)
{
    const mr_explanation *explanation = mr_explain(host.engine, id, NULL, &host.err);
    ck_assert_msg(explanation != NULL, "%s", host.err.text);
    return explanation->site_parts[0];
}

int points_of(const char *id)
{
    mr_pass(host.engine, NOW);
    const mr_site_part *part = part_of(id);
    ck_assert_msg(!part->error, "%s", part->error);
    return part->points;
}

const char *error_of(const char *id)
{
    mr_pass(host.engine, NOW);
    const mr_site_part *part = part_of(id);
    ck_assert_msg(part->error != NULL, "it gave %d points", part->points);
    return part->error;
}
