#include "tests/slurm/plugin_fixture.h"

#include "tests/support/suite.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

mr_plugin *plugin;
mr_time now;
uint32_t last_id;
char directory[64], params[300];

const char *path_of(const char *name)
{
    static char path[128];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return path;
}

void save(const char *name, const char *text)
{
    FILE *file = fopen(path_of(name), "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
}

void start(const char *policy, const char *budget)
{
    if (policy)
        save("site.lua", policy);
    snprintf(params, sizeof params, "config=%s,sacct=%s/sacct,time_budget=%s", path_of("site.yaml"),
             directory, budget);
    plugin = mr_plugin_start(&fake_controller, directory, params, ++now);
}

void set_up(void)
{
    strcpy(directory, "/tmp/moonrank-plugin-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(directory));
    save("site.yaml", "site_factors: [{policy: site.lua}]");
    now = START;
    fake.max_time = 60;
    fake.job_count = last_id = 0;
    plugin = NULL;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void tear_down(void)
{
    if (plugin)
        mr_plugin_stop(plugin);
    nftw(directory, remove_file, 4, FTW_DEPTH);
}

fake_job *add_job(int64_t cpus)
{
    fake.jobs[fake.job_count] = (fake_job){.summary.id = ++last_id, .cpus = cpus, .submit = now};
    return &fake.jobs[fake.job_count++];
}

/* Slurm calls the hook only for a job that is not held. */
void touch(fake_job *job)
{
    mr_job_summary summary = fake_summarize(job);
    if (!job->is_held)
        mr_plugin_set(plugin, &summary, now);
}
