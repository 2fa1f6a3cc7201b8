/* Every reader of jobs must fill each job field, or be listed here as waiving it. Each reader gets
 * an input in which every value is unusual, so a field that keeps its default was not read. */
#include "formats/io/input.h"
#include "replay/log/parser.h"
#include "sources/slurm/jobs/squeue_fields.h"
#include "tests/support/suite.h"
#include "util/comma_list.h"

#include <stdlib.h>

/* Job files have no column for what only Slurm's cluster data or a take can supply. */
#define WAIVED_BY_JOB_FILES "placed_cpus,tres,array_task"
/* Slurm has no applications, queue tree or takes. merge.c fills the rest from sprio and the nodes.
 */
#define WAIVED_BY_SQUEUE "application,queue,array_task,manual,fixed_priority,placed_cpus"
/* The controller computes the built-in factors itself, and the plugin tracks `manual` apart. */
#define WAIVED_BY_PLUGIN "application,queue,array_task,manual,fixed_priority,placed_cpus"
/* A replay decides when a job starts, and models no deadlines, arrays or administrators. */
#define WAIVED_BY_SACCT                                                                            \
    "eligible,start,deadline,nice,restarts,tasks,manual,fixed_priority,placed_cpus,application,"   \
    "tres,queue,array_task"

#define FIELD_NAME(constant, member, ...) #member,
static const char *const names[] = {MR_GIVEN_NUMBERS(FIELD_NAME) MR_GIVEN_TEXTS(FIELD_NAME)};

static mr_error err;

static bool is_listed(const char *list, const char *name)
{
    return mr_position_in_list(list, name) != SIZE_MAX;
}

/* `filled` and `waived` are comma lists of fields. Clears `filled`. */
static void assert_filled_or_waived(const char *reader, mr_buffer *filled, const char *waived)
{
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        bool is_filled = is_listed(mr_buffer_text(filled), names[i]);
        ck_assert_msg(is_filled != is_listed(waived, names[i]),
                      is_filled ? "%s fills '%s': remove its waiver"
                                : "%s does not fill '%s': read it there, or waive it in this file",
                      reader, names[i]);
    }
    mr_buffer_clear(filled);
}

static int list_filled(void *filled, const mr_job *job, mr_error *error)
{
    const mr_job defaults = mr_job_defaults();
#define LIST_NUMBER(constant, member, ...)                                                         \
    mr_put(filled, job->member != defaults.member ? #member "," : "");
#define LIST_STRING(constant, member, ...)                                                         \
    mr_put(filled, *mr_or_empty(job->member) ? #member "," : "");
    MR_GIVEN_NUMBERS(LIST_NUMBER)
    MR_GIVEN_TEXTS(LIST_STRING)
    return mr_buffer_flush(filled, error);
}

START_TEST(job_files)
{
    mr_buffer text = {0}, filled = {0};
    mr_put(&text, "id");
    for (size_t i = 0; i < MR_COUNT(names); i++)
        mr_put_format(&text, ",%s", names[i]);
    mr_put(&text, "\n7");
    for (size_t i = 0; i < MR_COUNT(names); i++)
        mr_put(&text, ",7");
    mr_input *input = mr_input_from_memory("f", text.bytes, text.length, &err);
    mr_job_reader reader = {.sink = list_filled, .data = &filled};
    assert_ok(mr_read_jobs(input, &reader, &err), &err);
    assert_filled_or_waived("formats/job_file", &filled, WAIVED_BY_JOB_FILES);
    mr_input_close(input);
    mr_buffer_clear(&text);
}
END_TEST

/* A value that is no field's default, for one of squeue's JSON keys or --Format fields. */
static const char *unusual_value(const char *key)
{
    if (is_listed("job_state,State", key))
        return "RUNNING";
    if (is_listed("tres_req_str,tres_alloc_str,tres-alloc", key))
        return "cpu=7,mem=7,node=7,gres/gpu=7,license/x=7";
    return is_listed("array_task_string,ArrayTaskID", key) ? "1-7" : "7";
}

static int convert_and_list(void *filled, mr_slurm_job *slurm, mr_error *error)
{
    mr_slurm_job_strings strings = {0};
    assert_ok(mr_squeue_job_convert(slurm, &strings, error), error);
    int status = list_filled(filled, &slurm->job, error);
    mr_buffer_clear(&strings.tres);
    return status;
}

/* Keeps the keys of a real record, and replaces its values. */
static int read_with_unusual_values(void *filled, const mr_json_record *record, mr_error *error)
{
    mr_json members[256], object = {.type = MR_JSON_OBJECT, .key = "", .text = ""};
    size_t count = 0;
    for (const mr_json *real = record->object->first; real; real = real->next) {
        ck_assert_uint_lt(count, MR_COUNT(members));
        members[count] =
            (mr_json){MR_JSON_STRING, real->key, unusual_value(real->key), NULL, object.first};
        object.first = &members[count++];
    }
    return mr_read_squeue_record(&object, convert_and_list, filled, error);
}

START_TEST(squeue_json)
{
    mr_buffer filled = {0};
    mr_input *input = mr_input_open(SOURCE_DIR "/tests/slurm/sites/24.11/squeue.json.gz", &err);
    ck_assert_msg(input, "%s", err.text);
    mr_json_reader reader = {.record = read_with_unusual_values, .list = "jobs", .data = &filled};
    assert_ok(mr_read_json(input, &reader, &err), &err);
    assert_filled_or_waived("squeue_json.c", &filled, WAIVED_BY_SQUEUE);
    mr_input_close(input);
}
END_TEST

START_TEST(squeue_fields)
{
    mr_buffer format = {0}, text = {0}, filled = {0};
    assert_ok(mr_put_squeue_format(&format, 2205, &err), &err);
    for (int line = 0; line < 2; line++) {
        /* Each item of the format is NAME:0SUFFIX. */
        MR_FOR_EACH_ITEM (item, mr_buffer_text(&format)) {
            char name[64], suffix[64];
            ck_assert_int_eq(sscanf(item.start, "%63[^:]:0%63[^,]", name, suffix), 2);
            mr_put_format(&text, "%s%s", line ? unusual_value(name) : "JOBID", suffix);
        }
        mr_put_char(&text, '\n');
    }
    assert_ok(mr_read_squeue_fields("f", mr_buffer_text(&text), convert_and_list, &filled, &err),
              &err);
    assert_filled_or_waived("squeue_fields.c", &filled, WAIVED_BY_SQUEUE);
    mr_buffer_clear(&format);
    mr_buffer_clear(&text);
}
END_TEST

/* The plugin's reader runs only inside slurmctld, so this looks for assignments in its source.
 * test_slurm_plugin.py compares the values with squeue's on a real controller. */
START_TEST(plugin)
{
    static const char *const paths[] = {SOURCE_DIR "/sources/slurm/plugin/slurmctld/job_reader.c",
                                        SOURCE_DIR "/sources/slurm/plugin/job_view.c"};
    mr_buffer filled = {0};
    for (size_t file = 0; file < MR_COUNT(paths); file++) {
        char *source = mr_read_file(paths[file], 1 << 20, NULL, &err);
        ck_assert_msg(source, "%s", err.text);
        if (strstr(source, "slurm->requested_tres = ")) /* mr_slurm_job_convert splits it up. */
            mr_put(&filled, "nodes,cpus,gpus,memory,tres,");
        for (size_t i = 0; i < MR_COUNT(names); i++) {
            char direct[64], nested[64];
            snprintf(direct, sizeof direct, "ours->%s = ", names[i]);
            snprintf(nested, sizeof nested, "slurm->job.%s = ", names[i]);
            if (strstr(source, direct) || strstr(source, nested))
                mr_put_format(&filled, "%s,", names[i]);
        }
        free(source);
    }
    assert_filled_or_waived("the plugin", &filled, WAIVED_BY_PLUGIN);
}
END_TEST

START_TEST(sacct_for_replay)
{
    static const char text[] =
        "JobID|Submit|Elapsed|Timelimit|AllocTRES|Account|AdminComment|Comment|Constraints|"
        "Container|Extra|Group|JobName|Licenses|McsLabel|Partition|QOS|Reservation|SubmitLine|"
        "SystemComment|User|WCKey|WorkDir\n"
        "7|7|0:07|7:00|cpu=7,mem=7,node=7,gres/gpu=7|7|7|7|7|7|7|7|7|7|7|7|7|7|7|7|7|7|7\n";
    mr_job_log log = {0};
    mr_log_parser parser = {.input = mr_input_from_memory("f", text, strlen(text), &err),
                            .options = &(mr_log_options){0},
                            .log = &log};
    assert_ok(mr_read_sacct(&parser, NULL, &err), &err);
    ck_assert_uint_eq(log.count, 1);
    mr_job job = mr_job_defaults();
    mr_describe_logged_job(log.jobs, &job);
    mr_buffer filled = {0};
    list_filled(&filled, &job, &err);
    assert_filled_or_waived("replay/log/sacct.c", &filled, WAIVED_BY_SACCT);
    free(parser.id_uses);
    mr_input_close(parser.input);
    mr_job_log_clear(&log);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, job_files);
    tcase_add_test(tests, squeue_json);
    tcase_add_test(tests, squeue_fields);
    tcase_add_test(tests, plugin);
    tcase_add_test(tests, sacct_for_replay);
}
