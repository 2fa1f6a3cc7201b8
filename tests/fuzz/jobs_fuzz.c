/* Reads the text as a job file and as sacct's log. What follows a form feed is --columns. */
#include "sources/slurm/jobs/squeue_json.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *columns = text_of(data, size), *text = strsep(&columns, "\f");
    mr_job_reader reader = {.sink = take_job, .convert = mr_squeue_convert, .log = take_note};
    mr_input *input = input_of(text);
    mr_error err = {0};
    accepted(mr_read_jobs(input, &reader, &err), &err);
    mr_input_close(input);
    if (strchr(text, '|'))
        check_job_log(text, columns);
    free(text);
    return 0;
}
