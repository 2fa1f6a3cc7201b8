/* The one path from a source and a configuration to an engine, for the commands and the daemon.
 * Every `config` may be NULL. Functions that return a pointer return NULL on failure. */
#pragma once

#include "engine/jobs/job_changes.h"
#include "sources/source.h"

/* Returns the source's own rules, if it has any, with `config` laid over them. */
mr_rules *mr_load_rules(const mr_source *source, const mr_config *config, const mr_options *options,
                        mr_error *err);
/* Like mr_load_rules, without the site factors. */
mr_rules *mr_load_builtin_rules(const mr_source *source, const mr_config *config, mr_error *err);

/* Gives the rules the optional inputs that their policies need. Fails if the source lacks one. */
int mr_load_cluster_state(const mr_source *source, const mr_rules *rules, mr_error *err);

/* Returns an engine without rules, which only holds the source's jobs. */
mr_engine *mr_load_jobs(const mr_source *source, mr_error *err);
/* Runs the source's step of that name, if it has one. `config` may be NULL. */
int mr_load_separate_manual(const mr_source *source, const mr_config *config, mr_engine *jobs,
                            mr_time now, mr_error *err);

/* Returns an engine that is ready for a pass at `now`. It copies the jobs of the engine `jobs`; if
 * that is NULL, it reads them from the source and separates their manual values. */
mr_engine *mr_load_engine(const mr_source *source, const mr_config *config,
                          const mr_options *options, mr_engine *jobs, mr_time now, mr_error *err);
/* Brings `engine` up to date with a source that was opened again. The policies stay as loaded. */
int mr_load_changes(mr_engine *engine, const mr_source *source, const mr_config *config,
                    const mr_job_changes *changes, mr_time now, mr_error *err);
