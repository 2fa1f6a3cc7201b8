/* The book: what a writer of Slurm's site factor must remember, so that nothing counts twice.
 *
 * Slurm keeps one number for each job. moonrank makes it `manual` plus the policies' points, and so
 * must tell its own numbers from those that an administrator or job_submit.lua has set. The book is
 * the file moonrank.state (docs/slurm.md has its format), and it is of one of two kinds.
 *
 * With values:  each entry lists the job's last few numbers, and is on disk before Slurm hears of a
 *               new one. Any other number, like any number of a job without an entry, is `manual`.
 *               An entry without numbers is for a job whose number has not been seen yet.
 * Manual only:  the writer sees every change as it happens, and lists each `manual` that is not 0.
 *               Slurm's number then says nothing.
 */
#ifndef MR_SOURCES_SLURM_WRITE_BACK_STATE_FILE_H
#define MR_SOURCES_SLURM_WRITE_BACK_STATE_FILE_H

#include "util/intern.h"

#define MR_STATE_FILE_NAME "moonrank.state"
/* A write may not have arrived, and a controller that crashes forgets the last that did. */
#define MR_STATE_ENTRY_VALUES 4

typedef enum { MR_STATE_FILE_WITH_VALUES, MR_STATE_FILE_MANUAL_ONLY } mr_state_file_kind;

typedef struct {
    uint32_t id; /* Slurm's raw one. */
    int32_t manual;
    int32_t values[MR_STATE_ENTRY_VALUES]; /* The newest first. */
    uint32_t value_count;
} mr_state_entry;

/* A zeroed book is empty, so that it takes every number for `manual`. */
typedef struct {
    mr_state_file_kind kind;
    mr_symbols ids;
    mr_state_entry *entries; /* By symbol, less one. */
    size_t capacity;
} mr_state_file;

void mr_state_file_clear(mr_state_file *state_file);

/* NULL if there is none. Entries move when one is put. */
mr_state_entry *mr_state_file_find(const mr_state_file *state_file, uint32_t id);
/* Adds or replaces. */
int mr_state_file_put(mr_state_file *state_file, const mr_state_entry *entry, mr_error *err);

/* The entry for a job whose number is now `value`, with the right `manual`. A task that was split
 * from array `array_id` (0 if none) and has no entry follows the array's. */
mr_state_entry mr_state_file_classify(const mr_state_file *state_file, uint32_t id,
                                      uint32_t array_id, int32_t value);
/* The same where the number cannot be seen. False if the book knows nothing of the job. */
bool mr_state_file_lookup(const mr_state_file *state_file, uint32_t id, uint32_t array_id,
                          mr_state_entry *entry);
/* Makes `value` the entry's newest. */
void mr_state_file_record(mr_state_entry *entry, int32_t value);

/* ---- On disk ------------------------------------------------------------------------------- */

/* Into an empty book. Gives 1, or 0 if the folder has none. It needs no lock. */
int mr_state_file_read(mr_state_file *state_file, const char *directory, mr_error *err);
/* The file as it is, for the caller to free; NULL if it cannot be read. */
char *mr_state_file_text(const char *directory, mr_error *err);

/* The rest are for the one writer. What they write is on disk when they return. */

/* Gives a descriptor that holds the folder's lock until it is closed, or -1. With MR_EEXIST, the
 * error names the writer that holds it. */
int mr_state_file_lock(const char *directory, const char *writer, mr_error *err);
/* Replaces the file, whole or not at all. */
int mr_state_file_save(const mr_state_file *state_file, const char *directory, mr_error *err);
/* Adds entries to a file that has been saved. A later one for the same job replaces an earlier.
 * After a failure the file may end in half a line, and must be saved before more is added. */
int mr_state_file_append(const char *directory, const mr_state_entry *entries, size_t count,
                         mr_error *err);
int mr_state_file_remove(const char *directory, mr_error *err);

#endif
