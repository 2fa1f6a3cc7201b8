/* Runs the plugin in the fake controller, with a temporary directory for its files. */
#pragma once

#include "sources/slurm/plugin/plugin.h"
#include "tests/slurm/fake_controller.h"

enum { START = 1700000000 };

extern mr_plugin *plugin;
extern mr_time now;
extern uint32_t last_id;
extern char directory[64];
extern char params[300]; /* Those with which the plugin was last started. */

void set_up(void);
void tear_down(void);

/* Returns the path of a file in the directory, which is valid until the next call. */
const char *path_of(const char *name);
void save(const char *name, const char *text);
/* Starts the plugin a second later. With a NULL `policy`, it has the one that was saved last. */
void start(const char *policy, const char *budget);

fake_job *add_job(int64_t cpus);
/* Calls the set hook, as Slurm does when a job is submitted or edited. */
void touch(fake_job *job);
