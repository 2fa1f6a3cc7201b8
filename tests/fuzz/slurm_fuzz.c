/* Reads the listings of a snapshot. Form feeds part them, in the order of `readers`; one that is
 * empty is passed over, and one that is rejected ends the reading. */
#include "sources/slurm/jobs/merge.h"
#include "sources/slurm/write_back/state_file.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    mr_cluster cluster;
    mr_sprio_values marks;
} snapshot;

static int read_sprio(snapshot *s, const char *text, mr_error *err)
{
    mr_input *marks = input_of(text), *sizes = input_of(text);
    int status = mr_read_sprio_values(&s->marks, marks, err);
    if (status == 0)
        accepted(mr_read_sprio_sizes(&s->marks, sizes, err), err);
    mr_input_close(marks);
    mr_input_close(sizes);
    return status;
}

/* The engine has the last word on these jobs, so they need not pass mr_check_job. */
static int take_queued_job(void *data, const mr_job *job, mr_error *err)
{
    (void)data;
    (void)err;
    require(*job->id);
    return 0;
}

static int read_queue(snapshot *s, const char *text, mr_error *err)
{
    mr_slurm_queue queue = {&s->cluster, &s->marks, 1700000000, .sink = take_queued_job};
    return *text == '{' ? mr_read_slurm_queue(file_of(text), NULL, &queue, err)
                        : mr_read_slurm_queue("squeue", text, &queue, err);
}

/* The state file is found by name, so the working directory gets a link to the file in memory. */
static int read_state_file(snapshot *s, const char *text, mr_error *err)
{
    (void)s;
    require(symlink(file_of(text), MR_STATE_FILE_NAME) == 0);
    mr_state_file state_file = {0};
    int status = mr_state_file_read(&state_file, ".", err);
    unlink(MR_STATE_FILE_NAME);
    for (size_t i = 0; status > 0 && i < state_file.ids.count; i++)
        require(mr_state_file_find(&state_file, state_file.entries[i].id) ==
                &state_file.entries[i]);
    mr_state_file_clear(&state_file);
    return status;
}

static const struct {
    int (*read_cluster)(mr_cluster *cluster, mr_input *input, mr_error *err);
    int (*read)(snapshot *s, const char *text, mr_error *err);
} readers[] = {
    {.read_cluster = mr_read_slurm_config},
    {.read_cluster = mr_read_slurm_partitions},
    {.read_cluster = mr_read_slurm_nodes},
    {.read_cluster = mr_read_slurm_qos},
    {.read_cluster = mr_read_slurm_associations},
    {.read_cluster = mr_read_slurm_shares},
    {.read = read_sprio},
    {.read = read_queue},
    {.read = read_state_file},
};

static int read_listing(snapshot *s, size_t i, const char *text, mr_error *err)
{
    if (readers[i].read)
        return readers[i].read(s, text, err);
    mr_input *input = input_of(text);
    int status = readers[i].read_cluster(&s->cluster, input, err);
    mr_input_close(input);
    if (status == 0 && readers[i].read_cluster == mr_read_slurm_shares)
        return mr_cluster_check_fairshare(&s->cluster, err);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *whole = text_of(data, size), *rest = whole;
    snapshot s = {.cluster = {.log = take_note, .settings = mr_settings_defaults()}};
    mr_error err = {0};
    bool is_good = true;
    for (size_t i = 0; is_good && rest && i < MR_COUNT(readers); i++) {
        char *text = text_of((const uint8_t *)strsep(&rest, "\f"), size);
        is_good = !*text || accepted(read_listing(&s, i, text, &err), &err);
        free(text);
    }
    if (is_good) {
        mr_rules *rules = mr_rules_new(&err);
        accepted(mr_cluster_rules(&s.cluster, rules, &err), &err);
        mr_rules_free(rules);
    }
    mr_sprio_values_clear(&s.marks);
    mr_cluster_clear(&s.cluster);
    free(whole);
    return 0;
}
