#include "engine/jobs/fields.h"
#include "sources/slurm/jobs/squeue_fields.h"
#include "tests/support/suite.h"

#include <inttypes.h>

#define DELIMITER "#0123456789abcdef"

static const char *const usual[][2] = {
    {"JobID", "7"},
    {"ArrayJobID", "7"},
    {"State", "PENDING"},
    {"PriorityLong", "300"},
    {"Nice", "0"},
    {"SubmitTime", "1000"},
    {"AccrueTime", "1100"},
    {"TimeLimit", "5:00"},
    {"tres-alloc", "cpu=4,mem=8G,node=2"},
    {"Reason", "Priority"},
    {"Name", "wrap"},
    {"Comment", "(null)"},
    {"Exclusive", "EXCLUSIVE"},
};

static int release = 2205;

/* A line in the format that squeue is asked for, with a fixed delimiter. */
static void put_row(mr_buffer *out, const char *field, const char *value)
{
    mr_buffer format = {0};
    ck_assert_int_eq(mr_put_squeue_format(&format, release, NULL), 0);
    mr_buffer_text(&format);
    for (char *rest = format.bytes, *item; (item = strsep(&rest, ","));) {
        const char *name = strsep(&item, ":"), *text = "N/A";
        for (size_t i = 0; i < MR_COUNT(usual); i++)
            text = strcmp(name, usual[i][0]) == 0 ? usual[i][1] : text;
        mr_put_format(out, "%s%s", strcmp(name, field) == 0 ? value : text,
                      item[1] == '#' ? DELIMITER : "|");
    }
    mr_put_char(out, '\n');
    mr_buffer_clear(&format);
}

static int show_job(void *out, mr_slurm_job *slurm, mr_error *err)
{
    mr_slurm_job_strings strings = {0};
    assert_ok(mr_squeue_job_convert(slurm, &strings, err), err);
    const mr_job *job = &slurm->job;
    mr_put_format(out,
                  "%s limit=%" PRId64 " eligible=%" PRId64 " nice=%" PRId64 " tasks=%" PRId64
                  " cpus=%" PRId64 " gpus=%" PRId64 " sharing=%d name=<%s> comment=<%s> reason=<%s>"
                  " array=<%s_%s[%s]>;",
                  mr_state_name(job->state), job->time_limit, job->eligible, job->nice, job->tasks,
                  job->cpus, job->gpus, (int)slurm->sharing, job->name, job->comment, slurm->reason,
                  mr_job_extra(job, "array_job_id"), mr_job_extra(job, "array_task_id"),
                  mr_job_extra(job, "array_tasks"));
    mr_buffer_clear(&strings.tres);
    return mr_buffer_flush(out, err);
}

/* Reads `rows` under a header, and wants `part` in the jobs or in the error. */
static void expect(mr_buffer *rows, const char *part)
{
    mr_buffer text = {0}, shown = {0};
    mr_error err;
    put_row(&text, "JobID", "JOBID");
    mr_put(&text, mr_buffer_text(rows));
    bool failed =
        mr_read_squeue_fields("squeue", mr_buffer_text(&text), show_job, &shown, &err) < 0;
    const char *result = failed ? err.text : mr_buffer_text(&shown);
    assert_contains(result, part);
    mr_buffer_clear(&text);
    mr_buffer_clear(&shown);
    mr_buffer_clear(rows);
}

static const char *const cases[][3] = {
    {"", "",
     "ready limit=300 eligible=1100 nice=0 tasks=1 cpus=4 gpus=0 sharing=0 name=<wrap> comment=<> "
     "reason=<Priority> array=<_[]>;"},
    {"Name", "a|b\r\n8|N/A|", "name=<a|b\r\n8|N/A|>"},
    {"Name", "#0123456789abcde", "name=<#0123456789abcde>"},
    {"Name", "(null)", "name=<(null)>"},
    {"Comment", "N/A", "comment=<N/A>"},
    {"TimeLimit", "1-02:00:00", "limit=93600 "},
    {"TimeLimit", "UNLIMITED", "limit=9223372036854775807 "},
    {"TimeLimit", "INVALID", "limit=31536060 "},
    {"TimeLimit", "soon", "squeue:2: TimeLimit: 'soon' is not"},
    {"AccrueTime", "N/A", "eligible=9223372036854775807 "},
    {"State", "EXPEDITING", "ready "},
    {"Nice", "-20", "nice=-20 "},
    {"PriorityLong", "0", "held "},
    {"Dependency", "afterok:1(unfulfilled)", "blocked "},
    {"Reason", "ReqNodeNotAvail, UnavailableNodes:c01", "reason=<ReqNodeNotAvail>"},
    {"OverSubscribe", "NO", "sharing=1 "},
    {"tres-per-node", "gres:gpu:2", "gpus=4 "},
    {"ArrayTaskID", "0", "array=<7_0[]>"},
    {"ArrayTaskID", "1-9:2%4", "array=<7_[1-9:2%4]>"},
    {"SubmitTime", "2024-03-01T12:00:00", "squeue:2: submit_time: "},
    {"AccrueTime", "2024-03-01T12:00:00", "accrue_time: "},
    {"Nice", "0\n", "squeue:2: the row ends before Nice"},
    {"HetJobOffset", "0|y", "squeue:2: the row goes on"},
};

START_TEST(a_field_is_read_or_rejected)
{
    mr_buffer rows = {0};
    put_row(&rows, cases[_i][0], cases[_i][1]);
    expect(&rows, cases[_i][2]);
}
END_TEST

static const char *const exclusive_cases[][2] = {
    {"NO", "sharing=0 "}, {"NODE", "sharing=1 "}, {"USER", "sharing=2 "}};

START_TEST(from_26_05_sharing_comes_from_exclusive)
{
    mr_buffer rows = {0};
    int usual_release = release;
    release = 2605;
    put_row(&rows, "Exclusive", exclusive_cases[_i][0]);
    expect(&rows, exclusive_cases[_i][1]);
    release = usual_release;
}
END_TEST

START_TEST(tasks_listed_one_by_one_become_one_job)
{
    static const char *const tasks[] = {"0", "1", "2", "5", "8", "9"};
    mr_buffer rows = {0};
    for (size_t i = 0; i < MR_COUNT(tasks); i++)
        put_row(&rows, "ArrayTaskID", tasks[i]);
    put_row(&rows, "JobID", "70");
    expect(&rows, "array=<7_[0-2,5,8-9]>;ready limit=300 eligible=1100 nice=0 tasks=1 ");
}
END_TEST

START_TEST(damaged_output_is_rejected)
{
    mr_buffer rows = {0};
    put_row(&rows, "", "");
    put_row(&rows, "", "");
    expect(&rows, "job 7 is listed twice");
    put_row(&rows, "", "");
    rows.length -= 5;
    expect(&rows, "squeue:2: the row ends before ");
    mr_error err;
    ck_assert_int_eq(mr_read_squeue_fields("squeue", "", show_job, NULL, &err), -1);
    assert_contains(err.text, "squeue:1: expected the header");
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, a_field_is_read_or_rejected, cases);
    add_table_test(tests, from_26_05_sharing_comes_from_exclusive, exclusive_cases);
    tcase_add_test(tests, tasks_listed_one_by_one_become_one_job);
    tcase_add_test(tests, damaged_output_is_rejected);
}
