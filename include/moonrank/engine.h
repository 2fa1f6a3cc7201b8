/* The engine: holds jobs, scores them and says which goes next.
 *
 * Threads: one thread at a time may use an engine. Engines share nothing.
 * Time:    the caller supplies it. The engine reads no clock and does no I/O.
 * Errors:  as in base.h. A call that fails leaves the engine as it was.
 * Cost:    O(1), unless the call says otherwise. Jobs that arrive or change are scored in batches,
 *          so the next call that reads a priority also pays for those.
 * Memory:  whatever is passed in is copied, unless the call says otherwise. A pointer that comes
 *          back belongs to the engine and is good until the next call that changes the engine or
 *          returns the same type. It may be passed to that call, as in mr_start(e, row->id, ...).
 */
#ifndef MOONRANK_ENGINE_H
#define MOONRANK_ENGINE_H

#include <moonrank/job.h>
#include <moonrank/rules.h>

MR_BEGIN_DECLS

typedef struct mr_engine mr_engine;

/* Takes `rules`, even on failure. NULL rules give first come, first served. MR_EINVAL if
 * the accounts do not form a tree. The caller frees the engine. O(rules). */
MR_API mr_engine *mr_engine_new(mr_rules *rules, mr_error *err);
/* Frees its rules too. Accepts NULL. O(jobs). */
MR_API void mr_engine_free(mr_engine *engine);

/* Tries `rules` on the present queue with a pass, and keeps them if it goes well. If a factor's
 * update fails, or a factor fails for over half the jobs (and for more than one), that is
 * MR_EPOLICY. If a job's queue would not be a leaf of the new tree, that is MR_EINVAL. Usage
 * carries over, except where the configured usage itself has changed. Takes `rules`, even on
 * failure; NULL is as for mr_engine_new. O(jobs). */
MR_API int mr_reload(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err);
/* The rules in force, until the next reload. */
MR_API const mr_rules *mr_engine_rules(const mr_engine *engine);

/* Lends the engine a clock, in seconds of CPU time, with which to time each site factor.
 * NULL takes it back. */
MR_API void mr_set_cpu_clock(mr_engine *engine, double (*seconds)(void));
/* Sends warnings, such as a job's partition that is not configured, to `log`; each one once.
 * NULL drops them. Borrows `data`. */
MR_API void mr_set_log(mr_engine *engine, mr_log log, void *data);

/* ---- A job's life -------------------------------------------------------------------------
 *
 * Each call is O(log arrivals since the last pass), amortised. It fails with MR_ENOENT for an
 * unknown id and MR_ESTATE for a job whose state does not allow it. A new or changed job is scored
 * alone, at the `now` of that call; the others keep the priority of the last pass.
 */

/* Adds a job in any state. MR_EEXIST if the id is taken; MR_ELIMIT if the engine is full.
 * A running job is charged from `now`. */
MR_API int mr_submit(mr_engine *engine, const mr_job *job, mr_time now, mr_error *err);
/* Replaces every field of the job with that id, its state included. To change one field, start
 * from MR_ASSIGN(job, mr_get_job(engine, id)). */
MR_API int mr_change(mr_engine *engine, const mr_job *job, mr_time now, mr_error *err);
/* Ready, blocked or held to held. */
MR_API int mr_hold(mr_engine *engine, const char *id, mr_time now, mr_error *err);
/* Held to what it was before the hold; blocked to ready; a ready job stays as it is. A job that
 * becomes ready starts to wait anew, unless the rules have MR_ACCRUE_ALWAYS. */
MR_API int mr_release(mr_engine *engine, const char *id, mr_time now, mr_error *err);
/* Ready to running, in `partition`; NULL means the one where it stands best. */
MR_API int mr_start(mr_engine *engine, const char *id, const char *partition, mr_time now,
                    mr_error *err);
/* Running to ready, with a wait of 0 and one more restart. */
MR_API int mr_requeue(mr_engine *engine, const char *id, mr_time now, mr_error *err);
/* Forgets a running job. What it used stays charged. */
MR_API int mr_finish(mr_engine *engine, const char *id, mr_time now, mr_error *err);
/* Forgets a job in any state. */
MR_API int mr_cancel(mr_engine *engine, const char *id, mr_time now, mr_error *err);
/* The job as it is now, or NULL if there is none. O(1). */
MR_API const mr_job *mr_get_job(mr_engine *engine, const char *id);
/* Every job in turn, in no particular order; then NULL. `*cursor` starts at 0. Jobs may end
 * meanwhile; one that arrives or changes may come twice or not at all. O(1), amortised. */
MR_API const mr_job *mr_next_job(mr_engine *engine, size_t *cursor);

typedef struct mr_counters {
    size_t nsubmitted; /* Submitted and not finished: the sum of the four states. */
    size_t nready;
    size_t nblocked;
    size_t nheld;
    size_t nrunning;
    int64_t running_cpus;
    uint64_t passes;
} mr_counters;

/* O(1). The pointer is good, and current, for the life of the engine. */
MR_API const mr_counters *mr_get_counters(const mr_engine *engine);

/* ---- Passes ------------------------------------------------------------------------------- */

/* Brings fair share up to `now`, scores every pending job and orders them. O(pending jobs).
 * A site factor that fails does not fail the pass: see mr_get_factor_status. */
MR_API void mr_pass(mr_engine *engine, mr_time now);
/* When the next pass is due: the last one plus `calc_period`, or 0 before the first. */
MR_API mr_time mr_next_pass(const mr_engine *engine);

typedef struct mr_factor_status {
    const char *name;
    double weight;
    bool shadow;
    bool native;        /* It ran as a vector kernel. */
    double cpu_seconds; /* In the last pass; 0 without mr_set_cpu_clock. */
    size_t errors;      /* Pending jobs for which it now fails. */
    const char *error;  /* Its first failure since the last pass began, or NULL. */
} mr_factor_status;

/* Site factor `index`, in the order they were added; NULL past the last. */
MR_API const mr_factor_status *mr_get_factor_status(mr_engine *engine, size_t index);

/* ---- The order ----------------------------------------------------------------------------
 *
 * Partition tier, then priority (both descending), then submit time, then id, in which runs of
 * digits compare as numbers. A job has one row in each of its partitions.
 *
 * If the rules have queues, the tree (see mr_queue) takes the place of priority and submit time,
 * and the order is that in which it would drain. A call that names a partition, or an offer, sees
 * the tree as if only the rows that match were ready. A take then costs O(log queues), and a walk
 * O(rows log queues) to begin. mr_max_priority and mr_histogram ignore the tree.
 */

typedef struct mr_row {
    const char *id;
    const char *partition;
    mr_state state;
    uint32_t tier;
    uint32_t priority;
    size_t rank;           /* From 1 within a walk; 0 for a row that is not ready. */
    size_t partition_rank; /* The same, among the rows of its partition. */
} mr_row;

/* The first ready row of `partition`, or of all if that is NULL; NULL if none. O(1), amortised. */
MR_API const mr_row *mr_best(mr_engine *engine, const char *partition);
/* mr_best, then mr_start of that row; NULL if none is ready. */
MR_API const mr_row *mr_take(mr_engine *engine, const char *partition, mr_time now);

/* What a worker has free, and which jobs it accepts. Start from mr_offer_defaults(), which limits
 * nothing. Lists are names with commas, and an empty list admits every job. */
typedef struct mr_offer {
    size_t size;
    const char *partitions;
    const char *accounts;
    const char *queues; /* Each admits the queues below it too. */

    /* The most that each job may ask for, or MR_UNLIMITED. A job with no time limit has the
     * `max_time` of the partition that it would run in. */
    int64_t nodes;
    mr_time time_limit;

    /* The most that the jobs of one take may ask for together, or MR_UNLIMITED. */
    int64_t cpus;
    int64_t gpus;
    int64_t memory; /* MiB. */
    /* Up to 32 further resources, spelt as in mr_job: "fpga=2,license/x=0". One that is not named
     * has no limit. */
    const char *tres;

    /* Starts only the next task of an array, which asks for the job's own amounts. It becomes a job
     * with the id ID_N, where N is its `array_task`; the last task keeps the array's id. */
    bool one_task;
} mr_offer;

static inline mr_offer mr_offer_defaults(void)
{
    mr_offer offer;
    memset(&offer, 0, sizeof offer);
    offer.size = sizeof offer;
    offer.nodes = offer.time_limit = offer.cpus = offer.gpus = offer.memory = MR_UNLIMITED;
    return offer;
}

MR_API int mr_offer_init(mr_offer *offer, size_t size, mr_error *err);

/* Finds the first ready row that fits the offer. Returns 1 and sets `*row`, 0 if none fits, or -1.
 *
 * It searches an index, which typically costs O(log jobs). Building that costs O(jobs), and happens
 * when a job must be passed over for a limit that no offer since the last reload has set. The first
 * search after a pass also costs O(jobs). */
MR_API int mr_best_fitting(mr_engine *engine, const mr_offer *offer, const mr_row **row,
                           mr_error *err);
/* Starts the row that mr_best_fitting finds, and repeats with what is left of the offer, up to
 * `capacity` times. Writes the rows that started, and returns their number. A failure after the
 * first start only ends the take early. */
MR_API int mr_take_fitting(mr_engine *engine, const mr_offer *offer, mr_time now,
                           const mr_row **rows, size_t capacity, mr_error *err);

typedef enum mr_scope MR_ENUM_BASE { MR_OVERALL, MR_IN_PARTITION, MR_IN_APPLICATION } mr_scope;

/* The highest priority of a ready row, whatever its tier, or 0 if none is ready. `name` is the
 * partition or application. O(1), amortised. */
MR_API uint32_t mr_max_priority(mr_engine *engine, mr_scope scope, const char *name);

typedef struct mr_bucket {
    uint32_t priority;
    uint32_t rows;
} mr_bucket;

/* Ready rows by priority, highest first. Writes at most `capacity` buckets and returns how many
 * there are. Linear in the rows of that scope. */
MR_API size_t mr_histogram(mr_engine *engine, mr_scope scope, const char *name, mr_bucket *buckets,
                           size_t capacity);

/* Begins the engine's one walk over the rows of `partition` (NULL: all). Ready rows come first, in
 * order; then blocked and held ones, by submit time and id. Jobs may start or end meanwhile, and
 * their rows are then skipped. A pass or a reload, even a failed one, ends the walk; jobs that
 * arrive or change during it get no rank. O(1) after a pass, else O(rows). */
MR_API void mr_walk(mr_engine *engine, const char *partition);
/* The next row of the walk, or NULL at its end. O(1), amortised. */
MR_API const mr_row *mr_next_row(mr_engine *engine);

/* ---- Usage, for a host that restarts ------------------------------------------------------ */

/* What one association of the share tree has used. Start from mr_usage_defaults(). */
typedef struct mr_usage {
    size_t size;
    const char *account;
    const char *user;
    const char *partition;
    double configured; /* The association's `usage` in the rules. */
    double usage;      /* Its own, without its children's, decayed up to `as_of`. */
    mr_time as_of;
} mr_usage;

static inline mr_usage mr_usage_defaults(void)
{
    mr_usage usage;
    memset(&usage, 0, sizeof usage);
    usage.size = sizeof usage;
    return usage;
}

MR_API int mr_usage_init(mr_usage *usage, size_t size, mr_error *err);

/* The usage at `now` of every association in turn; then NULL. `*cursor` starts at 0. No name is
 * NULL. O(1). */
MR_API const mr_usage *mr_next_usage(mr_engine *engine, size_t *cursor, mr_time now);
/* Puts back what mr_next_usage gave, for the next pass to use. Submit the running jobs first: they
 * are taken to have run since `as_of`. Like a reload, it drops the usage of an association that is
 * gone or whose configured usage has changed, and that is no failure. O(1). */
MR_API int mr_restore_usage(mr_engine *engine, const mr_usage *usage, mr_time now, mr_error *err);

/* ---- Explanations ------------------------------------------------------------------------- */

/* A built-in factor's part of a priority. */
typedef struct mr_part {
    double value;  /* Before the weight; usually 0..1. */
    double weight; /* 1 for TRES, whose weights are inside its value. */
    double points;
} mr_part;

/* A site factor's part. */
typedef struct mr_site_part {
    const char *name;
    double score; /* Before the weight. Only mr_forecast computes it; otherwise NaN. */
    double weight;
    int32_t points;
    bool shadow;       /* Shown, but not counted. */
    const char *error; /* Why it failed for this job, or NULL. */
} mr_site_part;

typedef struct mr_explanation {
    const mr_job *job;
    const char *partition;
    uint32_t tier;
    uint32_t priority;
    mr_time now; /* When it was scored. */
    mr_time wait;
    double time_limit; /* As policies see it: the partition's if unset, INFINITY if unlimited. */
    mr_part parts[MR_BUILTIN_COUNT];
    int64_t site; /* The job's `manual` plus the site parts that count. */
    size_t site_part_count;
    const mr_site_part *const *site_parts;
    /* Whether the engine was loaded from Slurm, and what Slurm then had for this row, or 0. */
    bool has_scheduler;
    uint32_t scheduler_priority;
    uint32_t scheduler_rank;
} mr_explanation;

/* Why a pending job has its priority in `partition`; NULL means the one where it stands best.
 * The parts give the total, unless the job is held or has a fixed priority. MR_ENOENT for an
 * unknown id or a partition that is not the job's; MR_ESTATE if it runs. O(factors). */
MR_API const mr_explanation *mr_explain(mr_engine *engine, const char *id, const char *partition,
                                        mr_error *err);
/* The same, scored afresh as if the time were `when` and nothing else had changed: fair share,
 * peers and the factors' own state stay as they are. Changes no priority. */
MR_API const mr_explanation *mr_forecast(mr_engine *engine, const char *id, const char *partition,
                                         mr_time when, mr_error *err);

MR_END_DECLS

#endif
