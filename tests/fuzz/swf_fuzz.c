/* Reads the text as a job log. Its seeds are in Standard Workload Format. */
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);
    check_job_log(text, NULL);
    free(text);
    return 0;
}
