#include "tests/fuzz/fuzz.h"

#include "engine/jobs/fields.h"
#include "replay/log/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void broken(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: it does not hold that %s\n", file, line, condition);
    abort();
}

bool accepted(int status, mr_error *err)
{
    require(status >= 0 || (err->code != MR_OK && err->code != MR_ENOMEM && *err->text));
    *err = (mr_error){0};
    return status >= 0;
}

char *text_of(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    require(text);
    return text;
}

mr_input *input_of(const char *text)
{
    mr_input *input = mr_input_from_memory("input", text, strlen(text), NULL);
    require(input);
    return input;
}

const char *file_of(const char *text)
{
    static int fd;
    static char path[32];
    if (!*path) {
        fd = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    size_t length = strlen(text);
    require(ftruncate(fd, 0) == 0 && pwrite(fd, text, length, 0) == (ssize_t)length);
    return path;
}

void take_note(void *data, const char *message)
{
    (void)data;
    require(*message && !strchr(message, '\n'));
}

int take_job(void *data, const mr_job *job, mr_error *err)
{
    (void)data;
    require(mr_check_job(job, err) == 0);
    for (size_t i = 0; i < job->extra_count; i++)
        free(text_of((const uint8_t *)mr_or_empty(job->extra[i].value), SIZE_MAX));
    return 0;
}

static void check_logged_jobs(const mr_job_log *log)
{
    require(log->count > 0);
    for (const mr_logged_job *job = log->jobs; job < log->jobs + log->count; job++) {
        require(job->run >= 1 && job->run <= job->time_limit && job->time_limit != MR_UNLIMITED);
        require(job->cpus >= 1 && job->cpus <= log->cpus);
        require(job->nodes >= 0 && job->gpus >= 0 && job->memory >= 0);
        require(*job->id && !strchr(job->partitions, ','));
        for (const mr_logged_job *earlier = log->jobs; earlier < job; earlier++)
            require(earlier->submit <= job->submit && strcmp(earlier->id, job->id) != 0);
    }
}

void check_job_log(const char *text, const char *columns)
{
    const mr_log_options choices[] = {
        {.columns = columns, .log = take_note},
        {.columns = columns, .log = take_note, .cpus = 4096, .use_run_times = true},
    };
    const char *path = file_of(text);
    for (size_t i = 0; i < MR_COUNT(choices); i++) {
        mr_job_log log = {0};
        mr_error err = {0};
        if (accepted(mr_read_job_log(path, &choices[i], &log, &err), &err))
            check_logged_jobs(&log);
        mr_job_log_clear(&log);
    }
}
