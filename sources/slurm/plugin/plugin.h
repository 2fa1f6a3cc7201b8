/* site_factor/moonrank without Slurm: one function for each hook (docs/slurm-plugin.md).
 * Failures go to the host's log. */
#ifndef MR_SOURCES_SLURM_PLUGIN_PLUGIN_H
#define MR_SOURCES_SLURM_PLUGIN_PLUGIN_H

#include "sources/slurm/plugin/controller.h"

typedef struct mr_plugin mr_plugin;

/* Borrows `controller`. `directory` is StateSaveLocation. NULL only for want of memory or a thread.
 */
mr_plugin *mr_plugin_start(const mr_controller *controller, const char *directory,
                           const char *params, mr_time now);
/* No other call may be under way. */
void mr_plugin_stop(mr_plugin *plugin);

/* It may run beside either job hook. */
void mr_plugin_reconfigure(mr_plugin *plugin, const char *params, mr_time now);

/* The job hooks, which must run one at a time. */
void mr_plugin_set(mr_plugin *plugin, const mr_job_summary *summary, mr_time now);
/* Gives whether some of the queue has yet to be read, so that it should be called again soon. */
bool mr_plugin_update(mr_plugin *plugin, mr_time now);

#endif
