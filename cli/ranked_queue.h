/* For the commands that rank: reads the source and the configuration that the options name into an
 * engine, and runs one pass. */
#pragma once

#include "cli/options.h"
#include "explain/filter.h"
#include "explain/report.h"
#include "sources/source.h"

typedef struct {
    mr_engine *engine;
    mr_source *source; /* These two are NULL in a second queue, and `config` also without -c. */
    mr_config *config;
    const mr_settings *settings;
    mr_pass_report pass;
    mr_factor_status factors[MR_FACTORS_MAX];
    char failures[MR_FACTORS_MAX]
                 [sizeof(mr_error)]; /* Copies, since explaining a job changes them. */
} mr_ranked_queue;

/* How the library should load policies, and where its notes go. */
mr_options mr_library_options(const mr_arguments *arguments);

/* Reads the configuration that -c names, for the caller to free. It is NULL without -c. */
int mr_read_given_config(const mr_arguments *arguments, mr_config **config, mr_error *err);

/* Finds the one SOURCE and checks --now, or says what is wrong and returns MR_EXIT_USAGE. */
mr_exit mr_choose_source(const mr_arguments *arguments, const mr_source_ops **kind,
                         const char **path);

mr_exit mr_check_now(const mr_arguments *arguments);
/* Opens the snapshot of --slurm-dir, or else the live cluster. */
mr_source *mr_open_slurm(const mr_arguments *arguments, const mr_config *config, mr_error *err);

/* Opens the queue, passes it to `use`, and then reports the policies that failed. */
mr_exit mr_with_queue(const mr_arguments *arguments, mr_terminal *terminal,
                      mr_exit (*use)(const mr_arguments *, mr_terminal *, const mr_ranked_queue *));

/* The same, but `use` gets two queues if `second_config` names a file: the second queue has the
 * same jobs, at the same time, under that configuration. */
mr_exit
mr_with_queues(const mr_arguments *arguments, mr_terminal *terminal, const char *second_config,
               mr_exit (*use)(const mr_arguments *, mr_terminal *, const mr_ranked_queue *));

mr_filter mr_chosen_filter(const mr_arguments *arguments);
/* Says that no job in that state passes the filter: a misspelt name would look like an empty queue.
 */
void mr_note_no_match(const mr_arguments *arguments, const char *state);

/* Ends a table: adds the time, each policy's mode and the cost of the pass to `words`, and prints
 * them. */
void mr_print_footer(mr_terminal *terminal, const mr_pass_report *pass, mr_buffer *words);
