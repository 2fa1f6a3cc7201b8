/* The plugin's table of the controller's jobs, which remembers how much of each site factor is
 * `manual` and keeps that in the state file. Only the job hooks use it, and Slurm's lock runs those
 * one at a time. */
#pragma once

#include "sources/slurm/plugin/controller.h"
#include "sources/slurm/write_back/state_file.h"

#include <sys/stat.h>

typedef struct {
    void *job;
    uint32_t id;
    uint32_t array_id;
    int32_t manual;
    int32_t points;   /* The policies' latest points, which come on top of `manual`. */
    int32_t value;    /* The site factor, as last seen or written. */
    int32_t previous; /* The site factor before that, which may be the one that Slurm last saved. */
    uint32_t scan;    /* The last scan during or after which the job was seen. */
    uint32_t fingerprint;
    uint32_t slot;   /* The job's slot in the engine, or MR_NONE. */
    uint8_t phase;   /* An mr_phase. */
    bool is_stale;   /* The engine's copy of the job is missing or out of date. */
    bool lacks_name; /* Its user or group could not be looked up, so each update tries again. */
} mr_tracked_job;

typedef struct {
    const char *directory;
    int lock; /* The descriptor of the state file's lock, or -1 until it is held. */

    mr_tracked_job *jobs; /* Mostly in the order in which a scan visits them. */
    size_t count;
    size_t capacity;
    /* A chained hash table on the low bits of job ids. Slurm assigns ids in order, so lookups read
     * memory in order too, which a mixing hash would prevent. A link is an index plus one. */
    uint32_t *heads;
    uint32_t *links; /* Indexed like `jobs`. */
    size_t head_count;
    size_t next; /* The index of the job that a scan will probably visit next. */
    uint32_t scan;
    uint32_t last_scan; /* The last complete scan. A job not seen during or after it has left. */
    size_t seen;        /* How many jobs this scan has seen. */
    bool missed_some;   /* This scan skipped jobs, for lack of time or memory. */

    /* The site factors that arrays have had since the last scan, each with its `manual`. A task
     * that was split off in that time still has one of them. */
    mr_symbols array_history;
    int32_t *history_manuals;
    size_t history_capacity;

    mr_state_file on_disk; /* The file as it was found, kept until every job has been classified. */
    struct stat on_disk_status;
    bool has_read;
    bool has_classified_all;

    mr_state_entry *unwritten;
    size_t unwritten_count;
    size_t unwritten_capacity;
    size_t appended;
    bool must_save;   /* The file must be rewritten before anything is appended. */
    bool should_save; /* The file is to be rewritten after the next scan. */
} mr_job_table;

/* Reads the state file now, so that a hook need read it only if it changes. Borrows `directory`. */
void mr_job_table_open(mr_job_table *table, const char *directory);
/* Saves a with-values state file if the lock is held, and frees the table even on failure. */
int mr_job_table_close(mr_job_table *table, mr_error *err);
/* Takes the state file's lock unless it is held already. The functions below need it. */
int mr_job_table_lock(mr_job_table *table, mr_error *err);

/* Records the job, and any new `manual`. `is_new` means that the job was submitted since this
 * controller started. Returns NULL if memory ran out. Entries move when a job is added or a scan
 * ends. */
mr_tracked_job *mr_job_table_observe(mr_job_table *table, const mr_job_summary *summary,
                                     bool is_new);

/* A scan observes every job. Until all have been classified, it may stop early for lack of time. */
void mr_job_table_begin_scan(mr_job_table *table);
/* Returns 1 if site factors may now be written, 0 if some jobs are still unclassified, or -1. */
int mr_job_table_end_scan(mr_job_table *table, mr_error *err);
/* Brings the state file up to date. Outside a scan, call this before writing `value` to Slurm. */
int mr_job_table_log_write(mr_job_table *table, const mr_tracked_job *tracked, int32_t value,
                           mr_error *err);
/* Records that the job's site factor in Slurm is now `value`. */
void mr_job_table_set_value(mr_job_table *table, mr_tracked_job *tracked, int32_t value);

static inline bool mr_job_table_is_present(const mr_job_table *table, const mr_tracked_job *tracked)
{
    return tracked->scan >= table->last_scan;
}
