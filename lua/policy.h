/* A site factor written in Lua: one sandboxed Lua state, and the kernel compiled from it.
 * One thread at a time may use a policy. Policies share nothing. */
#pragma once

#include "engine/site_factors/scorer.h"
#include "formats/io/input.h"

typedef struct mr_policy mr_policy;

/* ---- Parameter values, as a configuration file gives them ---------------------------------- */

typedef enum { MR_NODE_SCALAR, MR_NODE_SEQUENCE, MR_NODE_MAPPING } mr_yaml_kind;

/* A scalar stays text until the policy has said what type it wants. */
typedef struct mr_node {
    mr_yaml_kind kind;
    const char *key;             /* In a mapping: its key. */
    bool key_quoted;             /* A quoted key is a string even if it looks like a number. */
    const char *text;            /* The value of a scalar. */
    bool quoted;                 /* Whether `text` was quoted. */
    size_t line;                 /* From 1; 0 if unknown. */
    const struct mr_node *items; /* Of a sequence or a mapping. */
    size_t count;
} mr_node;

/* ---- Opening -------------------------------------------------------------------------------- */

/* A member that is 0 takes its default. */
typedef struct {
    size_t memory;              /* Bytes in the policy's Lua state. */
    uint64_t job_instructions;  /* For one call of `score`. */
    uint64_t pass_instructions; /* For one hook; and what a pass may spend on runaway jobs. */
    double round_seconds;       /* Wall time for a pass or another round. By default, any. */
} mr_policy_limits;

#define MR_DEFAULT_POLICY_MEMORY     ((size_t)256 << 20)
#define MR_DEFAULT_JOB_INSTRUCTIONS  1000000
#define MR_DEFAULT_PASS_INSTRUCTIONS 50000000

/* Zeroed options are valid. All is copied, but `log_data` and `files` must outlive the policy. */
typedef struct {
    const char *name;        /* The factor's name, which prefixes its log lines. */
    const mr_node *params;   /* A mapping, or NULL. */
    const char *params_file; /* Where `params` was written, for messages about it. */
    const char *directory;   /* What relative paths start from; NULL is the working directory. */
    bool interpret;          /* Compile no kernel. */
    bool prefer_kernel;      /* Run the kernel even where the interpreter would be faster. */
    mr_policy_limits limits;
    mr_needs needs; /* Of a formula. Any other policy declares its own. */
    mr_log log;     /* Receives what the policy prints. */
    void *log_data;
    const mr_file_reader *files; /* For its source, modules and tables. */
} mr_policy_options;

/* Loads a policy, converts its parameters and runs `init`. It does not run the examples.
 * `policy` is a path if it has a slash or ends in ".lua", and otherwise a shipped policy's name.
 * An error about a parameter begins with "params_file:line: ". On failure: NULL. */
mr_policy *mr_policy_open(const char *policy, const mr_policy_options *options, mr_error *err);
/* Opens one Lua expression over `job`, `p` and `ctx` as a policy. Any parameter is accepted. */
mr_policy *mr_policy_open_formula(const char *formula, const mr_policy_options *options,
                                  mr_error *err);
/* Opens source text as a policy, which messages call `label`. It can `require` nothing. */
mr_policy *mr_policy_open_text(const char *label, const char *text,
                               const mr_policy_options *options, mr_error *err);
/* Runs `fini`. Accepts NULL. Not for a policy that a scorer has taken. */
void mr_policy_free(mr_policy *policy);

/* Whether mr_policy_open takes it for a path. */
bool mr_policy_is_path(const char *policy);

/* The scorer takes ownership: destroying it frees the policy. */
mr_scorer mr_policy_scorer(mr_policy *policy);
/* Returns the policy behind `scorer`, or NULL if it has none or is NULL. */
mr_policy *mr_scorer_policy(const mr_scorer *scorer);

typedef struct {
    const char *name;
    const char *source;
} mr_shipped_policy;

/* In order of name. Ends with a NULL name. */
extern const mr_shipped_policy mr_shipped_policies[];

/* ---- Describing ----------------------------------------------------------------------------- */

/* The result lasts as long as the policy. An update may change its last three members. */
const mr_policy_info *mr_policy_describe(const mr_policy *policy);
bool mr_policy_has_update(const mr_policy *policy);
/* Whether it is native although `score` sets something that outlives the call. */
bool mr_policy_has_effects(const mr_policy *policy);
/* False only if its kernel cannot change, and reads neither peers nor ctx.running_cpus. */
bool mr_policy_may_see_running_jobs(const mr_policy *policy);
/* False only if jobs that differ in nothing but their ids are sure to get the same score, however
 * many of them there are. */
bool mr_policy_may_tell_equal_jobs_apart(const mr_policy *policy);
/* Calls `line` with each line of the kernel's listing; never if the policy is interpreted. */
void mr_policy_list_kernel(const mr_policy *policy, mr_log line, void *data);

/* ---- Checking ------------------------------------------------------------------------------- */

/* Runs each example in a Lua state of its own, with the default parameters and the example's.
 * Fails at the first that does not give what it wants. The policy itself is not touched. */
int mr_policy_run_examples(const mr_policy *policy, mr_error *err);

typedef enum {
    MR_FINDING_MODE,    /* "native", or "interpreted: FILE:LINE: reason". Always the first. */
    MR_FINDING_NOTE,    /* Such as how many examples passed. */
    MR_FINDING_WARNING, /* It fails for an awkward job, or its points truncate to 0. */
    MR_FINDING_FAILURE, /* An example or a hook failed, or every job does. */
    MR_FINDING_KERNEL,  /* One line of the kernel's listing. These come last. */
} mr_finding;

typedef void (*mr_finding_fn)(void *data, mr_finding kind, const char *text);

/* All that `moonrank check` says of a policy: it runs the examples, and tries a copy with the
 * same parameters on ordinary and awkward jobs. `factor` may be NULL. Returns the number of
 * failures. The policy itself is not touched. */
size_t mr_policy_check(const mr_policy *policy, const mr_site_factor *factor, mr_finding_fn report,
                       void *data);
