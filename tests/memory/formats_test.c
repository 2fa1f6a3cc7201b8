/* Each allocation of reading a job file fails in turn. */
#include "formats/job_file/job_file.h"
#include "tests/support/heap/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define RECORD                                                                                     \
    "{\"id\": 7, \"submit\": 60, \"cpus\": 2, \"partitions\": [\"a\", \"b\"],"                     \
    " \"extra\": {\"project\": \"caf\\u00e9\"}}"
#define TABLE(separator, row)                                                                      \
    "id" separator "submit" separator "cpus" separator "partitions" separator "project\n" row row

static const char *const files[] = {
    TABLE(",", "7,60,2,\"a,b\",café\r\n"),
    "Queue, today\n" TABLE("|", "7|60|2|a,b|café\n"),
    RECORD "\n" RECORD,
    "[" RECORD ", " RECORD "]",
    "{\"meta\": {\"jobs\": [1]}, \"jobs\": [" RECORD ", " RECORD "]}",
};

static char path[32];

static int count_if_right(void *count, const mr_job *job, mr_error *err)
{
    if (strcmp(job->id, "7") != 0 || job->submit != 60 || job->cpus != 2 ||
        strcmp(job->partitions, "a,b") != 0 || job->extra_count != 1 ||
        strcmp(job->extra->name, "project") != 0 || strcmp(job->extra->value, "café") != 0)
        return mr_fail(err, MR_EINVAL, "the job is misread");
    ++*(int *)count;
    return 0;
}

static void scene_of_reading(void)
{
    int count = 0;
    mr_error err = {0};
    mr_job_reader reader = {.sink = count_if_right, .data = &count};
    if (RISK(mr_read_job_file(path, &reader, &err)) < 0)
        expect_no_memory(&err);
    else
        expect(count == 2, "a job is lost");
}

START_TEST(a_failed_allocation_is_an_error_and_never_a_misread)
{
    static const char *const modes[] = {"wT", "w"}; /* Plain, and gzipped. */
    snprintf(path, sizeof path, "/tmp/moonrank-XXXXXX");
    close(mkstemp(path));
    for (size_t i = 0; i < 2 * MR_COUNT(files); i++) {
        gzFile file = gzopen(path, modes[i % 2]);
        gzputs(file, files[i / 2]);
        ck_assert_int_eq(gzclose(file), Z_OK);
        fail_each_allocation(scene_of_reading, _i);
    }
    unlink(path);
}
END_TEST

void add_tests(TCase *tests)
{
    add_shortage_test(tests, a_failed_allocation_is_an_error_and_never_a_misread);
}
