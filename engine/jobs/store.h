/* The job store: one array, or column, for each field. A job's slot is its index in every column.
 * mr_change moves a job to a new slot.
 *
 * Each further partition of a job takes a slot too, so that a row of the queue is just a slot.
 * Those slots and vacant ones have no state. Their other cells are stale but safe to read: numbers
 * are numbers and symbols are within their tables, so vector code can run straight across them. */
#pragma once

#include "engine/jobs/fields.h"
#include "engine/jobs/ids.h"
#include "util/intern.h"

#define MR_SLOTS_MAX  20000000
#define MR_EXTRAS_MAX 256        /* Distinct names under job.extra. */
#define MR_TEXT_MAX   (1U << 20) /* Bytes in one of a job's texts. */
/* Distinct values of job.partitions. */
#define MR_PARTITION_LISTS_MAX 100000
/* The extras that policies read, those of the jobs, and those of the jobs that replace them. */
#define MR_EXTRA_COLUMNS_MAX (3 * MR_EXTRAS_MAX)

typedef struct {
    uint32_t *symbols; /* By slot. */
    mr_symbols table;
    size_t gc_threshold; /* The table size at which unused strings are collected. */
    uint32_t epoch;      /* Changes when symbols are renumbered, which invalidates caches. */
} mr_text_column;

typedef struct {
    uint32_t end; /* One past the highest slot ever used. */
    uint32_t capacity;
    /* MR_NEVER is +inf here, and MR_UNSET is -inf. Write with mr_jobs_set_number. */
    const double *numbers[MR_STORED_NUMBER_COUNT];
    mr_text_column texts[MR_TEXT_EXTRA + MR_EXTRA_COLUMNS_MAX];

    /* Most sites leave many fields 0 or empty. Until a job sets one, its column is `zeros`, which
     * is never written and so costs no memory. */
    void *zeros;
    double *own_numbers[MR_STORED_NUMBER_COUNT];
    uint32_t used_numbers; /* A bit for each column of `numbers` that is its own. */

    mr_symbols extra_names; /* Symbol 1 names column MR_TEXT_EXTRA, and so on. */
    uint32_t pinned_extras; /* Kernels refer to the first so many by number, so those stay. */
    uint32_t extras_epoch;  /* Changes when the other extras move to other columns. */
    bool is_syncing;        /* Old and new jobs are both stored, so the limits on names double. */
    mr_ids ids;

    /* Vacant slots are handed out a word of neighbours at a time, so that jobs which arrive
     * together share cache lines however the slots were freed. */
    uint64_t *vacant;       /* A bit for each slot. */
    uint32_t *vacant_words; /* A stack of the words that are not 0. */
    uint32_t vacant_word_count;
    uint32_t vacant_count;

    uint32_t checkpoint_end; /* One past the slot of the engine's checkpoint, or 0 without one. */
    bool gc_due;             /* Some column has reached its `gc_threshold`. */
} mr_jobs;

/* A job's strings, interned. Storing the job after that cannot fail. */
typedef struct {
    uint32_t texts[MR_GIVEN_TEXT_COUNT];
    uint32_t extras[MR_EXTRA_COLUMNS_MAX];
} mr_job_symbols;

/* Storage for a job read back from the columns. */
typedef struct {
    mr_job job;
    mr_pair extra[MR_EXTRAS_MAX];
} mr_job_copy;

int mr_jobs_init(mr_jobs *jobs, mr_error *err);
void mr_jobs_clear(mr_jobs *jobs);
int mr_jobs_grow(mr_jobs *jobs, uint32_t capacity, mr_error *err);
/* Grows only the numbers and the texts, and leaves `capacity` for the caller to set. */
int mr_jobs_grow_fields(mr_jobs *jobs, uint32_t capacity, mr_error *err);

/* These two give a column cells of its own, all 0, in place of `zeros`. */
void mr_jobs_use_numbers(mr_jobs *jobs, mr_number column);
int mr_jobs_use_symbols(mr_jobs *jobs, uint32_t column, mr_error *err);

/* Returns the column of job.extra.`name`, creating it if needed, and pins it so that its number
 * stays valid. Symbol 0 there means nil. On failure: MR_NONE. */
uint32_t mr_jobs_extra_column(mr_jobs *jobs, const char *name, mr_error *err);
int mr_jobs_intern(mr_jobs *jobs, const mr_job *job, mr_job_symbols *symbols, mr_error *err);
/* Writes the job's fields, except its id and state. */
void mr_jobs_store(mr_jobs *jobs, uint32_t slot, const mr_job *job, const mr_job_symbols *symbols);
void mr_jobs_load(const mr_jobs *jobs, uint32_t slot, mr_job_copy *copy);
/* Makes every cell of a slot that will hold no job safe to read. */
void mr_jobs_blank(mr_jobs *jobs, uint32_t slot);
/* Frees the strings of `column` that no job uses, and renumbers the rest. */
void mr_jobs_collect_garbage(mr_jobs *jobs, uint32_t column);

/* Whether `count` names leave no place for another under `limit`. */
static inline bool mr_jobs_is_at_limit(const mr_jobs *jobs, size_t count, size_t limit)
{
    return count >= (jobs->is_syncing ? 2 * limit : limit);
}

static inline uint32_t mr_jobs_text_columns(const mr_jobs *jobs)
{
    return MR_TEXT_EXTRA + (uint32_t)jobs->extra_names.count;
}

static inline const char *mr_jobs_text(const mr_jobs *jobs, uint32_t column, uint32_t slot)
{
    if (column == MR_TEXT_ID)
        return mr_ids_text(&jobs->ids, slot);
    return mr_symbols_text(&jobs->texts[column].table, jobs->texts[column].symbols[slot]);
}

/* Whether the column has more strings than there are jobs, so that collecting must free some. */
static inline bool mr_jobs_has_spare_texts(const mr_jobs *jobs, uint32_t column)
{
    return jobs->texts[column].table.count > jobs->end - jobs->vacant_count;
}

static inline void mr_jobs_set_number(mr_jobs *jobs, mr_number column, uint32_t slot, double value)
{
    if (!(jobs->used_numbers >> column & 1)) {
        if (value == 0)
            return;
        mr_jobs_use_numbers(jobs, column);
    }
    jobs->own_numbers[column][slot] = value;
}

static inline void mr_jobs_add_to_number(mr_jobs *jobs, mr_number column, uint32_t slot,
                                         double amount)
{
    mr_jobs_set_number(jobs, column, slot, jobs->numbers[column][slot] + amount);
}

/* A column that has never had a text need not be brought into the cache. */
static inline void mr_jobs_set_symbol(mr_jobs *jobs, size_t column, uint32_t slot, uint32_t symbol)
{
    if (jobs->texts[column].table.count)
        jobs->texts[column].symbols[slot] = symbol;
}

/* Returns 0 for a slot that holds no job. */
static inline mr_state mr_jobs_state(const mr_jobs *jobs, uint32_t slot)
{
    return (mr_state)jobs->texts[MR_TEXT_STATE].symbols[slot];
}

/* Whether the strings in a slot are still needed, and so must outlast a garbage collection. */
static inline bool mr_jobs_is_live(const mr_jobs *jobs, uint32_t slot)
{
    return mr_jobs_state(jobs, slot) || slot + 1 == jobs->checkpoint_end;
}

static inline bool mr_is_pending(mr_state state)
{
    return state >= MR_READY && state <= MR_HELD;
}

static inline uint32_t mr_jobs_used_slots(const mr_jobs *jobs)
{
    return jobs->end - jobs->vacant_count;
}

static inline uint32_t mr_jobs_free_slots(const mr_jobs *jobs)
{
    return jobs->capacity - jobs->end + jobs->vacant_count;
}

/* Returns a free slot. There must be one. */
static inline uint32_t mr_jobs_claim(mr_jobs *jobs)
{
    if (!jobs->vacant_count)
        return jobs->end++;
    uint32_t word = jobs->vacant_words[jobs->vacant_word_count - 1];
    uint64_t bits = jobs->vacant[word];
    jobs->vacant[word] = bits & (bits - 1);
    jobs->vacant_word_count -= !jobs->vacant[word];
    jobs->vacant_count--;
    return 64 * word + (uint32_t)__builtin_ctzll(bits);
}

static inline void mr_jobs_release(mr_jobs *jobs, uint32_t slot)
{
    if (!jobs->vacant[slot / 64])
        jobs->vacant_words[jobs->vacant_word_count++] = slot / 64;
    jobs->vacant[slot / 64] |= (uint64_t)1 << slot % 64;
    jobs->vacant_count++;
}
