#include "formats/job_file/columns.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

static int show_job(void *out, const mr_job *job, mr_error *err)
{
    if (strcmp(job->id, "taken") == 0)
        return mr_fail(err, MR_EEXIST, "rejected by the sink");
    mr_put_format(out, "[%s %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %s", job->id,
                  mr_state_name(job->state), job->submit, MR_MAX(job->time_limit, -1), job->cpus,
                  job->memory, mr_or_empty(job->partitions));
    for (size_t i = 0; i < job->extra_count; i++)
        mr_put_format(out, " %s=%s", job->extra[i].name, job->extra[i].value);
    mr_put(out, "]");
    return 0;
}

static void show_note(void *out, const char *message)
{
    mr_put_format(out, "(%s)", message);
}

static void assert_reads_as(const char *text, const char *part)
{
    mr_buffer out = {0};
    mr_error err;
    mr_input *input = mr_input_from_memory("f", text, strlen(text), &err);
    mr_job_reader reader = {.sink = show_job, .data = &out, .log = show_note, .log_data = &out};
    if (mr_read_jobs(input, &reader, &err) < 0)
        mr_put(&out, err.text);
    assert_contains(mr_buffer_text(&out), part);
    mr_input_close(input);
    mr_buffer_clear(&out);
}

#define JOB     "[7 ready 60 5400 2 2048 a,b]"
#define MEMBERS "\"id\": 7, \"submit\": 60, \"time_limit\": \"90m\", \"cpus\": 2, \"memory\": 2048"
#define RECORD  "{" MEMBERS ", \"partitions\": [\"a\", \"b\"], \"nice\": null}"

static const char *const cases[][2] = {
    {"id,submit,time_limit,cpus,memory,partitions\n7,60,5400,2,2G,\"a,b\"\n", JOB},
    {"Queue, today\nJob ID;SUBMIT_TIME;Time Limit;CPUs;Mem;Partition\n7;60;1:30:00;2;2G;a,b\n",
     JOB},
    {"JobID|Submit|TimelimitRaw|NCPUS|ReqMem|Partition|State\n7|60|90|2|1Gc|a,b|PENDING\n"
     "7.0|60||2|||RUNNING\n8|60||0.5K|||CANCELLED by 1\n",
     JOB "(f: skipped 1 finished job)(f: skipped 1 job step)"},
    {RECORD "\n" RECORD, JOB JOB},
    {" [" RECORD ", " RECORD "]", JOB JOB},
    {"{\"meta\": {\"jobs\": [1]}, \"jobs\": [" RECORD "], \"errors\": []}" RECORD, JOB JOB},
    {"{\"id\": \"a\\u0000b\", \"submit\": 1, \"extra\": {\"cpus\": 9}}",
     "[a\xEF\xBF\xBD"
     "b ready 1 -1 1 0  cpus=9]"},
    {"JobID,JobIDRaw,Submit\n5_1,6,1\n", "[6 ready 1 -1 1 0  JobID=5_1 jobid=5_1]"},
    {"id,submit,st,reason,time_limit\n1,1,PD,(JobHeldUser),N/A\n", "[1 held 1 -1 "},
    {"JOBID|SUBMIT_TIME|ST|REASON\n1|1|PD|launch failed requeued held\n", "[1 held "},
    {"JOBID ST SUBMIT_TIME NODELIST(REASON)\n1 PD 1 (job requeued in held state)\n", "[1 held "},
    {"id,submit,wait\n1,1,5\n", "'wait' does not set job.wait"},
    {"id,submit\n1,45352.5\n", "f: submit: 45352 looks like a spreadsheet's day number"},
    {"id,submit\n1,20240301\n", "f: submit: 20240301 looks like"},
    {"id;submit;deadline\n1;1709294400;45352,5\n", "f: deadline: 45352 looks like"},
    {"id,submit\n1,45352\n2,10\n", "[1 ready 45352 -1 1 0 ][2 ready 10 "},
    {"id,submit\n1,1970-01-01T12:35:52Z\n", "[1 ready 45352 "},
    {"id;submit;time_limit;cpus;memory;partition\n7;60;1,5h;2,00;2 048;a,b\n", JOB},
    {"id;submit;memory\n7;60;2,048\n", "f:2: memory: '2,048' is not clear"},
    {"id;submit;memory\n7;60;1.500G\n", "f:2: memory: '1.500G' is not clear"},
    {"id;submit;cpus\n7;60;2,5\n", "f:2: cpus: '2,5' is not a whole number"},
    {"$ squeue -O JobID,SubmitTime,TimeLimit\nJOBID  SUBMIT_TIME TIME_LIMIT CPUS MEM PARTITION\n"
     "    7  60          1:30:00    2    2G  a,b  \n",
     JOB "(f: squeue and sacct cut text"},
    {"JOBID ST SUBMIT_TIME NODELIST(REASON)\n7 PD 60 (Nodes are DOWN)\n",
     "=(Nodes are DOWN) reason=Nodes are DOWN]"},
    {"JOBID NAME SUBMIT_TIME\n7 my job 60\n", "f:2: the row has 4 cells: expected 3, as in the "
                                              "header; spaces cannot separate"},
    {"JobID      JobName Submit Account  NCPUS \n---------- ------- ------ ------- ------ \n"
     "7           my job     60              2 \n7.interac+ intera+     60\n",
     "[7 ready 60 -1 2 0 ](f: squeue"},
    {"JobID Submit Account\n----- ------ -------\n7         60 astrop+\n",
     "f:3: Account: 'astrop+' is cut short"},
    {"JobID,Submit\n7,60\n7.batch,60\n7.0,60\n", "(f: skipped 2 job steps)"},
    {"JobID,Submit\n7.1,60\n", "[7.1 ready"},
    {"id,submit,cpu\n1,1,5\n", "did you mean 'cpus'?"},
    {"id,submit,cpus\n1,1,2\n\n2,1,two\n", "f:4: cpus: 'two' is not a whole number"},
    {"id,submit,cpus\n1,1,-2\n", "f:2: cpus: '-2' is not in range"},
    {"id,submit\n1,\n", "f:2: job '1' has no submit time"},
    {"id,sumbit\n1,1\n", "f:1: the header has no column 'submit': is 'sumbit'"},
    {"id,submit,CPUS,cpus\n", "f:1: 'cpus' sets cpus a second time"},
    {"id,submit\ntaken,1\n", "f:2: rejected by the sink"},
    {RECORD "\n\n{\"id\": \"taken\",\n\"submit\": 1}", "f:3: rejected by the sink"},
    {"{" MEMBERS ", \"cpus\": 3}", "'cpus' sets cpus a second time"},
    {"{\"id\": {}}", "id is an object"},
    {"[\n" RECORD ",\n3]", "f:3: found a number: expected an object"},
    {"[" RECORD, "cut short"},
    {RECORD "\n\"abc", "f:2: this is not valid JSON"},
    {RECORD "\n{id: 1}", "f:2: this is not valid JSON"},
    {"{\"jobs\": [], \"errors\": [{\"error\": \"no controller\"}]}", "error: 'no controller'"},
};

START_TEST(file_yields_its_jobs_or_names_the_error)
{
    assert_reads_as(cases[_i][0], cases[_i][1]);
}
END_TEST

static const struct {
    const char *start;
    char filler;
    size_t count;
    const char *error;
} oversized[] = {
    {"{\"a\": ", '[', 1000, "nested deeper than the limit"},
    {"{\"a\": \"", 'x', 2 * (size_t)MR_JSON_TOKEN_MAX, "longer than the limit"},
    {"id,submit\n", 'x', MR_LINE_MAX + 1, "f:2: the line is longer than the limit"},
    {"id,submit\n", ',', 5000, "the limit is 1024"},
};

START_TEST(input_past_a_limit_is_rejected)
{
    mr_buffer text = {0};
    mr_put(&text, oversized[_i].start);
    mr_put_repeated(&text, oversized[_i].filler, oversized[_i].count);
    assert_reads_as(mr_buffer_text(&text), oversized[_i].error);
    mr_buffer_clear(&text);
}
END_TEST

START_TEST(json_reader_has_a_bit_for_each_field)
{
    for (const mr_field *field = mr_fields; field->name; field++)
        ck_assert_int_lt(field - mr_fields, 64);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, file_yields_its_jobs_or_names_the_error, cases);
    add_table_test(tests, input_past_a_limit_is_rejected, oversized);
    tcase_add_test(tests, json_reader_has_a_bit_for_each_field);
}
