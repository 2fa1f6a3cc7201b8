/* Rules from a YAML file, with its Lua policies. The keys are in docs/configuration.md. */
#ifndef MOONRANK_CONFIG_H
#define MOONRANK_CONFIG_H

#include <moonrank/engine.h>

MR_BEGIN_DECLS

/* Start from mr_options_defaults(). Wherever options are asked for, NULL means the defaults. */
typedef struct mr_options {
    size_t size;
    bool interpret; /* Run every policy in the interpreter, never as a vector kernel. */
    mr_log log;     /* Receives notes, warnings and what policies print. NULL drops them. */
    void *log_data; /* Passed to `log`. It must outlive the rules. */
} mr_options;

static inline mr_options mr_options_defaults(void)
{
    mr_options options;
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    return options;
}

/* Lays the file over `rules`, which may be new or already filled: what the file gives replaces
 * what is there, entry by entry and key by key. Then adds the file's site factors, refusing a
 * policy that fails one of its own examples. After a failure the rules are only fit to be freed. */
MR_API int mr_rules_load(mr_rules *rules, const char *path, const mr_options *options,
                         mr_error *err);

/* An empty engine with the file's rules, which sends its warnings to the options' log. */
MR_API mr_engine *mr_open(const char *path, const mr_options *options, mr_error *err);

MR_END_DECLS

#endif
