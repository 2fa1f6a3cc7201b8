#include "replay/log/log.h"
#include "replay/log/swf_fields.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIELDS = 18, JOBS = 40 };

static size_t split_slowly(char *line, const char *fields[FIELDS])
{
    size_t count = 0;
    char *rest;
    for (char *field = strtok_r(line, " \t", &rest); field && *field != ';';
         field = strtok_r(NULL, " \t", &rest), count++) {
        if (count < FIELDS)
            fields[count] = field;
    }
    return count;
}

START_TEST(fields_are_split_as_by_strtok)
{
    static const char characters[] = "   \t\t0123456789-.\xa0\x89";
    for (uint64_t seed = 1, round = 0; round < SEED_COUNT(2000); round++) {
        size_t length = round % 200;
        char *line = calloc(length + 1, 1);
        for (size_t i = 0; i < length; i++)
            line[i] = characters[random_below(&seed, sizeof characters - 1)];
        if (length && round % 3 == 0)
            line[random_below(&seed, length)] = ';';
        char *copy = strdup(line);
        const char *got[FIELDS], *want[FIELDS];
        size_t count = split_slowly(copy, want);
        bool agrees = mr_split_swf_fields(line, length, got, FIELDS) == count;
        for (size_t i = 0; agrees && i < MR_MIN(count, FIELDS); i++)
            agrees = strcmp(got[i], want[i]) == 0;
        ck_assert_msg(agrees, "round %d", (int)round);
        free(line);
        free(copy);
    }
}
END_TEST

static void read_jobs(const uint32_t ids[JOBS], mr_job_log *log)
{
    mr_buffer text = {0};
    mr_error err;
    for (size_t i = 0; i < JOBS; i++)
        mr_put_format(&text, "%u 0 0 1 1 -1 -1 1 1 -1 1 7 12 -1 -1 -1 -1 -1\n", ids[i]);
    mr_input *input = mr_input_from_memory("log", text.bytes, text.length, &err);
    assert_ok(mr_read_job_log_from(input, &(mr_log_options){.cpus = 1}, log, &err), &err);
    mr_input_close(input);
    mr_buffer_clear(&text);
}

START_TEST(repeated_ids_are_numbered_however_long_they_rose_before)
{
    for (uint64_t seed = 1, rising = 1; rising <= JOBS; rising++) {
        uint32_t ids[JOBS];
        for (uint32_t i = 0; i < JOBS; i++)
            ids[i] = i < rising ? i + 1 : 1 + random_below(&seed, i + 1);
        mr_job_log log = {0};
        read_jobs(ids, &log);
        for (size_t i = 0; i < JOBS; i++) {
            unsigned uses = 0;
            for (size_t earlier = 0; earlier <= i; earlier++)
                uses += ids[earlier] == ids[i];
            char want[32];
            snprintf(want, sizeof want, uses > 1 ? "%u#%u" : "%u", ids[i], uses);
            ck_assert_str_eq(log.jobs[i].id, want);
        }
        mr_job_log_clear(&log);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, fields_are_split_as_by_strtok);
    tcase_add_test(tests, repeated_ids_are_numbered_however_long_they_rose_before);
}
