/* What the fuzz targets share. A target aborts where a promise of the parser does not hold. */
#pragma once

#include "formats/io/input.h"

#include <moonrank/job.h>

/* No path through it exists, so an Include reaches no file. */
#define NO_DIRECTORY "/proc/self/no-such-directory"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))
_Noreturn void broken(const char *file, int line, const char *condition);

/* Whether `status` is a success. A failure must have left a message in `err`, which is cleared. */
bool accepted(int status, mr_error *err);

/* The bytes before the first NUL, in a block of just that size, for the caller to free. */
char *text_of(const uint8_t *data, size_t size);
/* For the caller to close. */
mr_input *input_of(const char *text);
/* The path of a file in memory, which holds `text` until the next call. */
const char *file_of(const char *text);

/* An mr_log and an mr_job_sink that read all that they are given. */
void take_note(void *data, const char *message);
int take_job(void *data, const mr_job *job, mr_error *err);

/* Reads a job log as `moonrank replay` does, and holds the result to what replay/log/log.h
 * promises. */
void check_job_log(const char *text, const char *columns);
