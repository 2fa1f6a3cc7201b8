/* The state file, moonrank.state: what a writer of Slurm's site factor must remember so that
 * nothing counts twice. docs/reference/write-back.md has its format.
 *
 * Slurm keeps one site factor for each job. moonrank sets it to `manual` plus the policies' points,
 * and so must tell its own values from those that an administrator or job_submit.lua has set. There
 * are two kinds of file.
 *
 * In a with-values file, each entry lists the job's last few site factors, and is saved before a
 * new one is sent to Slurm. Any other value, like the value of a job without an entry, is `manual`.
 * An entry without values is for a job whose site factor has not been seen yet.
 *
 * A manual-only file comes from a writer that sees every change as it happens. It lists each
 * `manual` that is not 0, and Slurm's value is then ignored. */
#pragma once

#include "util/intern.h"

#define MR_STATE_FILE_NAME "moonrank.state"
/* An entry keeps several values, since a write may be lost, and a crash loses Slurm's latest. */
#define MR_STATE_ENTRY_VALUES 4

typedef enum { MR_STATE_FILE_WITH_VALUES, MR_STATE_FILE_MANUAL_ONLY } mr_state_file_kind;

typedef struct {
    uint32_t id; /* Slurm's raw job id. */
    int32_t manual;
    int32_t values[MR_STATE_ENTRY_VALUES]; /* The newest first. */
    uint32_t value_count;
} mr_state_entry;

/* A zeroed struct is an empty file, under which every site factor counts as `manual`. */
typedef struct {
    mr_state_file_kind kind;
    mr_symbols ids;
    mr_state_entry *entries; /* Indexed by symbol in `ids`, minus one. */
    size_t capacity;
} mr_state_file;

void mr_state_file_clear(mr_state_file *state);

/* Returns a job's entry, or NULL. mr_state_file_put may move the entries. */
mr_state_entry *mr_state_file_find(const mr_state_file *state, uint32_t id);
/* Adds an entry, or replaces the one with the same id. */
int mr_state_file_put(mr_state_file *state, const mr_state_entry *entry, mr_error *err);

/* Returns the updated entry, with the right `manual`, for a job whose site factor is now `value`. A
 * task without an entry inherits that of the array `array_id` (0 if none). */
mr_state_entry mr_state_file_classify(const mr_state_file *state, uint32_t id, uint32_t array_id,
                                      int32_t value);
/* Finds the entry for a job whose site factor cannot be seen. Returns false if the job is
 * unknown. */
bool mr_state_file_lookup(const mr_state_file *state, uint32_t id, uint32_t array_id,
                          mr_state_entry *entry);
/* Makes `value` the entry's newest. */
void mr_state_file_record(mr_state_entry *entry, int32_t value);

/* ---- On disk ------------------------------------------------------------------------------- */

/* Reads into an empty struct, without a lock. Returns 1, 0 if the directory has no file, or -1. */
int mr_state_file_read(mr_state_file *state, const char *dir, mr_error *err);
/* Returns the file's content, for the caller to free, or NULL if it cannot be read. */
char *mr_state_file_text(const char *dir, mr_error *err);

typedef struct {
    char text[200];
} mr_lock_holder;

/* Names the writer that holds the directory's lock. The text is empty if there is none, or if this
 * user cannot tell. It creates and changes no file. */
mr_lock_holder mr_state_file_lock_holder(const char *dir);

/* Only the writer may call the functions below. What they write is on disk when they return. */

/* Returns a descriptor that holds the directory's lock until it is closed, or -1. With MR_EEXIST,
 * the error names the writer that holds the lock. */
int mr_state_file_lock(const char *dir, const char *writer, mr_error *err);
/* Replaces the file atomically. */
int mr_state_file_save(const mr_state_file *state, const char *dir, mr_error *err);
/* Appends entries to a saved file. A later entry for a job replaces an earlier one. After a failure
 * the file may end in half a line, and must be saved before more is appended. */
int mr_state_file_append(const char *dir, const mr_state_entry *entries, size_t count,
                         mr_error *err);
int mr_state_file_remove(const char *dir, mr_error *err);
