/* Every job that the controller has, with its `manual`, and the book that makes this last.
 * Only job hooks use it, which Slurm's lock runs one at a time. */
#ifndef MR_SOURCES_SLURM_PLUGIN_JOB_TABLE_H
#define MR_SOURCES_SLURM_PLUGIN_JOB_TABLE_H

#include "sources/slurm/plugin/controller.h"
#include "sources/slurm/write_back/state_file.h"

#include <sys/stat.h>

typedef struct {
    void *job;
    uint32_t id;
    uint32_t array_id;
    int32_t manual;
    int32_t points;   /* What the number last had on top of `manual`. */
    int32_t value;    /* The number, as last seen or written. */
    int32_t previous; /* The one before that, which may be what Slurm last saved. */
    uint32_t scan;    /* The last in or after which it was seen. */
    uint32_t fingerprint;
    uint32_t slot; /* In the engine, or MR_NONE. */
    uint8_t phase; /* An mr_phase. */
    bool is_stale; /* The engine does not have it as it is. */
} mr_tracked_job;

typedef struct {
    const char *directory;
    int lock; /* -1 until it is held. */

    mr_tracked_job *jobs; /* Mostly in the order of a walk. */
    size_t count;
    size_t capacity;
    /* Chains of members, by the low bits of their ids. Slurm gives ids out in order, so this reads
     * memory in order too, which a hash would not. A link is an index plus one. */
    uint32_t *heads;
    uint32_t *links; /* By member. */
    size_t head_count;
    size_t next; /* The member that a walk will probably meet next. */
    uint32_t scan;
    uint32_t last_scan; /* That has ended. Who was not seen in it or since has left. */
    size_t seen;        /* In this walk. */
    bool missed_some;   /* Likewise. */

    /* The numbers that arrays have had since the last walk, which tasks may have split off with. */
    mr_symbols array_history;
    int32_t *history_manuals;
    size_t history_capacity;

    mr_state_file on_disk; /* What was on disk, until every job has been judged by it. */
    struct stat on_disk_status;
    bool has_read;
    bool has_classified_all;

    mr_state_entry *unwritten;
    size_t unwritten_count;
    size_t unwritten_capacity;
    size_t appended;
    bool must_save;   /* Nothing can be appended until then. */
    bool should_save; /* At the next walk. */
} mr_job_table;

/* Reads the book ahead, so that no hook need do so unless it has changed. Borrows `directory`. */
void mr_job_table_open(mr_job_table *table, const char *directory);
/* Leaves a book with values, if it held the lock. It is freed even on failure. */
int mr_job_table_close(mr_job_table *table, mr_error *err);
/* The rest need the lock. Taking it again costs nothing. */
int mr_job_table_lock(mr_job_table *table, mr_error *err);

/* Notes the job, and any new `manual`. `is_new`: it was submitted to this very controller.
 * NULL if memory ran out. Members move when another is first seen, or a walk ends. */
mr_tracked_job *mr_job_table_observe(mr_job_table *table, const mr_job_summary *summary,
                                     bool is_new);

/* A walk sees every job or, while some have yet to be judged, may miss some for lack of time. */
void mr_job_table_begin_scan(mr_job_table *table);
/* Gives 1 if numbers may now be written, 0 if some jobs have yet to be judged, or -1. */
int mr_job_table_end_scan(mr_job_table *table, mr_error *err);
/* Outside a walk, this comes before a number is written. */
int mr_job_table_log_write(mr_job_table *table, const mr_tracked_job *tracked, int32_t value,
                           mr_error *err);
/* Notes that `value` has been written. */
void mr_job_table_set_value(mr_job_table *table, mr_tracked_job *tracked, int32_t value);

static inline bool mr_job_table_is_present(const mr_job_table *table, const mr_tracked_job *tracked)
{
    return tracked->scan >= table->last_scan;
}

#endif
