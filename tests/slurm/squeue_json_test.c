#include "sources/slurm/jobs/squeue_json.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

static int show_job(void *out, const mr_job *job, mr_error *err)
{
    mr_put_format(out,
                  "%s limit=%" PRId64 " eligible=%" PRId64 " nice=%" PRId64 " tasks=%" PRId64
                  " cpus=%" PRId64 " nodes=%" PRId64 " memory=%" PRId64 " gpus=%" PRId64
                  " tres=%s;",
                  mr_state_name(job->state), job->time_limit, job->eligible, job->nice, job->tasks,
                  job->cpus, job->nodes, job->memory, job->gpus, job->tres);
    return mr_buffer_flush(out, err);
}

/* Members of a pending job, with ' for ", and a part of what they give. */
static const char *const cases[][2] = {
    {"'priority': 0", "held"},
    {"'priority': 5, 'state_reason': 'BeginTime'", "blocked"},
    {"'priority': 5, 'dependency': 'afterok:3(unfulfilled)'", "blocked"},
    {"'priority': 5, 'state_reason': 'JobHeldUser'", "ready"},
    {"'state_reason': 'JobHeldUser'", "held"},
    {"'priority': 5, 'hold': true", "held"},
    {"'priority': {'set': false, 'infinite': false, 'number': 0}", "ready"},
    {"'time_limit': 90, 'accrue_time': 70", "limit=5400 eligible=70 "},
    {"'time_limit': null", "limit=9223372036854775807 "},
    {"'time_limit': {'set': false, 'infinite': true, 'number': 0}", "limit=9223372036854775807 "},
    {"'time_limit': 4294967294", "limit=-9223372036854775808 "},
    {"'accrue_time': {'set': true, 'number': 0}", "eligible=9223372036854775807 "},
    {"'nice': 4294964317", "nice=-2979 "},
    {"'nice': -10", "nice=-10 "},
    {"'array_task_string': '1,3,5-9:2%4'", "tasks=5 "},
    {"'array_task_string': '1-3,10-1...'", "tasks=4 "},
    {"'cpus': 40, 'tres_req_str': 'cpu=4,mem=1.50G,node=2,gres/gpu=3,gres/gpu:a100=3,license/x=1'",
     "cpus=4 nodes=2 memory=1536 gpus=3 tres=gres/gpu:a100=3,license/x=1;"},
    {"'cpus': 8, 'node_count': 2, 'memory_per_cpu': 100, 'tres_per_node': 'gres:gpu:a100:3'",
     "cpus=8 nodes=2 memory=800 gpus=6 "},
    {"'tres_per_job': 'gres/gpu:a100,gres/gpumem:9'", "gpus=1 "},
    {"'time_limit': 'soon'", "f:1: job 9: time_limit: 'soon' is not"},
    {"'array_task_string': '9-1'", "'9-1' is not a list of array tasks"},
};

START_TEST(a_record_is_read_or_rejected)
{
    mr_buffer text = {0};
    mr_buffer out = {0};
    mr_error err;
    mr_put_format(&text, "{'jobs': [{'job_id': 9, 'job_state': 'PENDING', 'submit_time': 60, %s}]}",
                  cases[_i][0]);
    for (char *quote; (quote = strchr(text.bytes, '\''));)
        *quote = '"';
    mr_input *input = mr_input_from_memory("f", text.bytes, text.length, &err);
    mr_job_reader reader = {.sink = show_job, .data = &out, .convert = mr_squeue_convert};
    if (mr_read_jobs(input, &reader, &err) < 0)
        mr_put(&out, err.text);
    assert_contains(mr_buffer_text(&out), cases[_i][1]);
    mr_input_close(input);
    mr_buffer_clear(&text);
    mr_buffer_clear(&out);
}
END_TEST

typedef struct {
    int states[4]; /* Ready, blocked, held, running. */
    int64_t pending_cpus;
    int64_t pending_minutes;
} totals;

/* Summed from the same files with Python's json module. */
static const struct {
    const char *directory;
    totals want;
} releases[] = {
    {"21.08-v37-rivos", {{0, 1, 0, 1}, 1, 1439}},    {"21.08-v37-telegram", {{0, 0, 0, 1}, 0, 0}},
    {"23.02-v39", {{26, 0, 0, 3}, 928, 1560}},       {"23.11-v40", {{22, 0, 0, 4}, 49, 1320}},
    {"24.05-v40-hold", {{28, 0, 2, 0}, 1705, 1800}}, {"24.05-v41", {{0, 1, 0, 3}, 64, 1}},
    {"24.11-v42-ozstar", {{0, 0, 0, 2}, 0, 0}},      {"24.11-v42", {{1, 1, 0, 7}, 68, 3}},
    {"25.05-v43", {{1, 1, 0, 6}, 160, 3}},           {"25.11-v44", {{0, 1, 0, 4}, 128, 1}},
};

static int add_job(void *data, mr_slurm_job *slurm, mr_error *err)
{
    mr_slurm_job_strings strings = {0};
    assert_ok(mr_squeue_job_convert(slurm, &strings, err), err);
    mr_buffer_clear(&strings.tres);
    totals *sum = data;
    sum->states[slurm->job.state - MR_READY]++;
    if (slurm->job.state != MR_RUNNING) {
        sum->pending_cpus += slurm->job.cpus;
        sum->pending_minutes += slurm->job.time_limit / 60;
    }
    return 0;
}

START_TEST(every_release_is_read)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/squeue-json/%s/jobs.json", getenv("MOONRANK_TEST_DATA"),
             releases[_i].directory);
    totals got = {0};
    mr_error err;
    assert_ok(mr_read_squeue_json(path, add_job, &got, &err), &err);
    ck_assert_mem_eq(&got, &releases[_i].want, sizeof got);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, a_record_is_read_or_rejected, cases);
    const char *data = getenv("MOONRANK_TEST_DATA");
    if (data && *data)
        add_table_test(tests, every_release_is_read, releases);
    else
        puts("skipped: real squeue --json files need MOONRANK_TEST_DATA");
}
