/* The table of job fields. Its rows drive the engine's columns, job files, the Lua view, JSON
 * replies, hiding under web.anonymize and the feed's database. `./dev generate` writes the manual's
 * tables, the Lua definitions and the OpenAPI schema from them. docs/internals/contributing.md says
 * how to add a field. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "util/error.h"

#include <moonrank/job.h>

/* The extra that marks a job which Slurm has requeued to the front of its queue. */
#define MR_EXTRA_EXPEDITED "expedited"
/* The extra that policies read as job.gpu_type. Jobs that name no type thus cost nothing. */
#define MR_EXTRA_GPU_TYPE "gpu_type"

/* Times and amounts stay far below 2^53, so that doubles hold them exactly. */
#define MR_AMOUNT_MAX 1000000000000000

typedef enum { MR_TYPE_INTEGER, MR_TYPE_FLOAT, MR_TYPE_TEXT } mr_field_type; /* The type in Lua. */

/* How a job file spells a field's value. */
typedef enum {
    MR_UNIT_PLAIN,
    MR_UNIT_TIME,
    MR_UNIT_DURATION,
    MR_UNIT_MEMORY,
    MR_UNIT_STATE,
} mr_field_unit;

/* The flags of a field. */
enum {
    MR_IN_FILES = 1 << 0, /* A job file or the feed may set it, and the feed's replies show it. */
    MR_IN_POLICIES = 1 << 1, /* A policy may read it. */
    MR_IN_RANKING = 1 << 2,  /* The JSON rows of `rank`, `explain` and the API show it as it is. */
    MR_PRIVATE = 1 << 3,     /* web.anonymize hides it from all but the owner. Strings only. */
    MR_OWNER_SETS = 1 << 4,  /* The job's owner can choose it. */
    MR_MAY_UNSET = 1 << 5,   /* MR_UNSET is allowed. */
    MR_MAY_ENDLESS = 1 << 6, /* MR_NEVER or MR_UNLIMITED is allowed. */
    MR_ALSO_EXTRA = 1 << 7,  /* Job files set job.extra.NAME too, which older policies read. */
    MR_SHARED = MR_IN_FILES | MR_IN_POLICIES,
    MR_OWNED = MR_SHARED | MR_OWNER_SETS,
};

/* clang-format off */

/* The numbers of mr_job: constant, member, unit, flags, minimum, maximum, description. */
#define MR_GIVEN_NUMBERS(X) \
    X(SUBMIT, submit, TIME, MR_SHARED, 0, MR_AMOUNT_MAX, "When it was submitted.") \
    X(ELIGIBLE, eligible, TIME, MR_IN_FILES | MR_MAY_UNSET | MR_MAY_ENDLESS, 0, MR_AMOUNT_MAX, \
      "When its wait begins to count; by default `submit`.") \
    X(START, start, TIME, MR_SHARED, 0, MR_AMOUNT_MAX, "When it started; 0 until it runs.") \
    X(DEADLINE, deadline, TIME, MR_OWNED | MR_MAY_ENDLESS, 0, MR_AMOUNT_MAX, \
      "When it must have ended, if ever.") \
    X(REQUESTED_TIME, time_limit, DURATION, MR_IN_FILES | MR_MAY_UNSET | MR_MAY_ENDLESS, \
      0, MR_AMOUNT_MAX, "The time that it asks for; by default its partition's maximum.") \
    X(NODES, nodes, PLAIN, MR_OWNED | MR_IN_RANKING, 0, MR_AMOUNT_MAX, "Nodes; by default 1.") \
    X(CPUS, cpus, PLAIN, MR_OWNED | MR_IN_RANKING, 0, MR_AMOUNT_MAX, "CPUs in all; by default 1.") \
    X(PLACED_CPUS, placed_cpus, PLAIN, 0, 0, MR_AMOUNT_MAX, \
      "CPUs that count for job size, where whole cores or nodes come to more than `cpus`.") \
    X(GPUS, gpus, PLAIN, MR_OWNED | MR_IN_RANKING, 0, MR_AMOUNT_MAX, "GPUs in all.") \
    X(MEMORY, memory, MEMORY, MR_OWNED, 0, MR_AMOUNT_MAX, "Memory in all.") \
    X(NICE, nice, PLAIN, MR_OWNED, -MR_SITE_MAX, MR_SITE_MAX, "Subtracted from the priority.") \
    X(RESTARTS, restarts, PLAIN, MR_SHARED, 0, MR_AMOUNT_MAX, "How often it was requeued.") \
    X(TASKS, tasks, PLAIN, MR_OWNED, 0, MR_AMOUNT_MAX, "Pending tasks of an array; by default 1.") \
    X(MANUAL, manual, PLAIN, MR_IN_FILES, -MR_SITE_MAX, MR_SITE_MAX, \
      "Site points set by an administrator.") \
    X(FIXED_PRIORITY, fixed_priority, PLAIN, MR_IN_FILES, 0, MR_PRIORITY_MAX, \
      "Replaces the sum of the factors, unless it is 0.") \
    X(ARRAY_TASK, array_task, PLAIN, 0, 0, MR_AMOUNT_MAX, \
      "The number of an array's next task, or of the task that it is.")

/* The strings of mr_job: constant, member, flags, description. */
#define MR_GIVEN_TEXTS(X) \
    X(NAME, name, MR_OWNED | MR_IN_RANKING | MR_PRIVATE, "Its name.") \
    X(USER, user, MR_SHARED | MR_IN_RANKING | MR_PRIVATE, "Its owner.") \
    X(GROUP, group, MR_SHARED | MR_PRIVATE, "Its owner's group.") \
    X(ACCOUNT, account, MR_OWNED | MR_IN_RANKING | MR_PRIVATE, \
      "The account that it is charged to.") \
    X(QOS, qos, MR_OWNED | MR_IN_RANKING, "Its quality of service.") \
    X(APPLICATION, application, MR_OWNED | MR_PRIVATE, \
      "The application or workflow that it belongs to.") \
    X(RESERVATION, reservation, MR_OWNED | MR_PRIVATE, "The reservation that it asks for.") \
    X(COMMENT, comment, MR_OWNED | MR_PRIVATE, "Its owner's comment.") \
    X(ADMIN_COMMENT, admin_comment, MR_SHARED | MR_PRIVATE, "An administrator's comment.") \
    X(REQUESTED_PARTITIONS, partitions, MR_IN_FILES, "One partition, or several with commas.") \
    X(TRES, tres, 0, "Further resources, for TRES weights and billing.") \
    X(QUEUE, queue, MR_OWNED | MR_IN_RANKING | MR_PRIVATE | MR_ALSO_EXTRA, \
      "Its leaf of the queue tree, as in `root.tenants.a`.")

#define MR_NUMBER_CONSTANT(constant, ...) MR_NUMBER_##constant,
#define MR_TEXT_CONSTANT(constant, ...) MR_TEXT_##constant,

typedef enum {
    MR_GIVEN_NUMBERS(MR_NUMBER_CONSTANT)
    MR_GIVEN_NUMBER_COUNT,
    MR_NUMBER_TIME_LIMIT = MR_GIVEN_NUMBER_COUNT, /* With the partition's maximum filled in. */
    MR_NUMBER_ACCRUES_FROM,                       /* Infinite while the job does not accrue. */
    MR_STORED_NUMBER_COUNT,
    /* These are computed when read: see engine/site_factors/view.h. */
    MR_NUMBER_WAIT = MR_STORED_NUMBER_COUNT,
    MR_NUMBER_FAIRSHARE,
    /* A policy must ask for these: see engine/site_factors/needs.h. */
    MR_NUMBER_IDLE_NODES,
    MR_NUMBER_IDLE_CPUS,
    MR_NUMBER_IDLE_GPUS,
    MR_NUMBER_UNTIL_MAINTENANCE,
    MR_NUMBER_USER_JOBS,
    MR_NUMBER_USER_LIMIT_USED,
    MR_NUMBER_USER_CPU_HOURS,
    MR_NUMBER_USER_GPU_HOURS,
    MR_NUMBER_ACCOUNT_JOBS,
    MR_NUMBER_ACCOUNT_LIMIT_USED,
    MR_NUMBER_ACCOUNT_CPU_HOURS,
    MR_NUMBER_ACCOUNT_GPU_HOURS,
    MR_NUMBER_BYPASSED,
    /* These are the members of job.peers. */
    MR_NUMBER_PEERS_RANK,
    MR_NUMBER_PEERS_READY,
    MR_NUMBER_PEERS_RUNNING,
    MR_NUMBER_PEERS_RUNNING_CPUS,
    MR_NUMBER_PEERS_RUNNING_GPUS,
    MR_NUMBER_COUNT,
} mr_number;

#define MR_FIRST_OPTIONAL_NUMBER MR_NUMBER_IDLE_NODES
#define MR_OPTIONAL_NUMBER_COUNT (MR_NUMBER_PEERS_RANK - MR_FIRST_OPTIONAL_NUMBER)

typedef enum {
    MR_GIVEN_TEXTS(MR_TEXT_CONSTANT)
    MR_GIVEN_TEXT_COUNT,
    MR_TEXT_PARTITIONS = MR_GIVEN_TEXT_COUNT, /* Sorted, without repeats. */
    MR_TEXT_PARTITION,
    MR_TEXT_STATE, /* Its symbols are the values of mr_state. */
    MR_TEXT_ID,    /* Ids are unique, so this column has no symbols. */
    MR_TEXT_EXTRA, /* The first of the columns behind job.extra. */
} mr_text;

/* clang-format on */

typedef struct {
    const char *name;
    mr_field_type type;
    unsigned column; /* An mr_text for text, else an mr_number. */
    mr_field_unit unit;
    unsigned flags;
    size_t offset; /* In mr_job; 0 for a field that is derived. */
    int64_t least;
    int64_t most;
    const char *help;
} mr_field;

/* Every field, ending with a NULL name. A name appears twice where job files set one value and
 * policies read another that is derived from it. */
extern const mr_field mr_fields[];
/* The members of job.peers, in the same form. */
extern const mr_field mr_peer_fields[];

/* Returns the field of that name in `fields` which has every one of `flags`, or NULL. */
const mr_field *mr_find_field(const mr_field *fields, const char *name, unsigned flags);

/* Rejects a job with no id, an unknown state or a number out of its field's range. */
int mr_check_job(const mr_job *job, mr_error *err);
/* Returns the value of job.extra.NAME, or "" if the job has none. */
const char *mr_job_extra(const mr_job *job, const char *name);
/* Whether two jobs agree in every field. Extras may be in any order. */
bool mr_same_job(const mr_job *a, const mr_job *b);
