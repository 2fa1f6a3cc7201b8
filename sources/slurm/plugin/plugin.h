/* The logic of site_factor/moonrank, with one function for each of Slurm's hooks
 * (docs/reference/slurm-plugin.md). It reaches Slurm only through an mr_controller, which also logs
 * any failure. */
#pragma once

#include "sources/slurm/plugin/controller.h"

typedef struct mr_plugin mr_plugin;

/* Borrows `controller`. `directory` is StateSaveLocation. Returns NULL only if memory or threads
 * ran out. */
mr_plugin *mr_plugin_start(const mr_controller *controller, const char *directory,
                           const char *params, mr_time now);
/* No other call on the plugin may be running. */
void mr_plugin_stop(mr_plugin *plugin);

/* Reloads the configuration. This may run at the same time as either job hook. */
void mr_plugin_reconfigure(mr_plugin *plugin, const char *params, mr_time now);

/* mr_plugin_set and mr_plugin_update are the job hooks, which must run one at a time. */
void mr_plugin_set(mr_plugin *plugin, const mr_job_summary *summary, mr_time now);
/* Returns whether part of the queue is still unread, or the policies are waiting for sacct. In that
 * case call it again soon. */
bool mr_plugin_update(mr_plugin *plugin, mr_time now);
