/* Rules from a YAML file, with its Lua policies. The keys are in docs/reference/configuration.md.
 *
 * These calls read files and run the policies' examples, so they may block: keep them off a hot
 * path. Beyond the errors of base.h they give MR_ENOENT or MR_EIO for a file that cannot be read,
 * MR_ELIMIT, and MR_EPOLICY. The engine-only library lacks them.
 */
#ifndef MOONRANK_CONFIG_H
#define MOONRANK_CONFIG_H

#include <moonrank/engine.h>

MR_BEGIN_DECLS

/* Start from mr_options_defaults(). Wherever options are asked for, NULL means the defaults. */
typedef struct mr_options {
    size_t size;
    bool interpret; /* Run every policy in the interpreter, never as a vector kernel. */
    mr_log log;     /* Receives notes, warnings and what policies print. NULL drops them. */
    void *log_data; /* Passed to `log`. It must outlive the engine, or rules without one. */
    /* Unless it is NULL, mr_open and mr_reload_file call this on new rules before they lay the file
     * over them: the place for C factors and the host's own partitions. It borrows `rules`. To
     * fail, it returns -1 and fills `err`, which may be NULL. */
    int (*prepare)(void *data, mr_rules *rules, mr_error *err);
    void *prepare_data;
} mr_options;

static inline mr_options mr_options_defaults(void)
{
    mr_options options;
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    return options;
}

MR_API int mr_options_init(mr_options *options, size_t size, mr_error *err);

/* Lays the file over `rules`, which may be new or already filled: what the file gives replaces
 * what is there, entry by entry and key by key. Then adds the file's site factors, rejecting a
 * policy that fails one of its own examples. After a failure the rules are only fit to be freed. */
MR_API int mr_rules_load(mr_rules *rules, const char *path, const mr_options *options,
                         mr_error *err);

/* An empty engine with the file's rules, which sends its warnings to the options' log. The caller
 * frees it with mr_engine_free. */
MR_API mr_engine *mr_open(const char *path, const mr_options *options, mr_error *err);

/* Makes rules as mr_open does, and gives them to mr_reload. Pass the same options again: nothing is
 * kept from the old rules but usage. After a failure the engine is as it was. O(jobs). */
MR_API int mr_reload_file(mr_engine *engine, const char *path, const mr_options *options,
                          mr_time now, mr_error *err);

MR_END_DECLS

#endif
