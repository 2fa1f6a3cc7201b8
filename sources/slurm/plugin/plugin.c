#include "sources/slurm/plugin/plugin.h"

#include "engine/host.h"
#include "formats/io/text.h"
#include "sources/slurm/plugin/job_scan.h"
#include "sources/slurm/plugin/job_table.h"
#include "sources/slurm/plugin/job_view.h"
#include "sources/slurm/plugin/policies.h"
#include "sources/slurm/plugin/worker.h"
#include "util/array.h"
#include "util/os/clock.h"

#include <stdlib.h>

#define STOP_SECONDS 5.0

/* The fractions of the time budget at which the phases of an update end. The remainder is for
 * writing, and for waking up late. */
#define CLASSIFYING_ENDS 0.6
#define SYNCING_ENDS     0.75
#define SCORING_ENDS     0.8
/* One request can call the set hook for thousands of jobs under one lock. So all calls draw on one
 * budget, which fills again at this rate. */
#define SET_SHARE 0.2

enum { CLASSIFIED_PER_CLOCK_READING = 256, READ_PER_CLOCK_READING = 8 };
enum { QUICKLY_GROWN_SLOTS = 4096 }; /* An engine this small grows well within any budget. */
enum { READ_AHEAD = 2, WRITTEN_AHEAD = 24 }; /* How many jobs ahead to prefetch. */

struct mr_plugin {
    const mr_controller *controller;
    char *directory;
    mr_time started;
    _Atomic double budget;
    mr_worker *worker;
    char *_Atomic params_to_load; /* NULL once the worker has taken them. */
    _Atomic mr_time load_time;

    /* Only the thread that has claimed the worker may use these two members. */
    mr_policies policies;
    bool must_copy_cluster;

    /* Only the job hooks use the members below. */
    mr_job_table table;
    mr_job_scanner scanner;
    mr_job_viewer viewer;
    size_t sync_from;    /* The index in the job table at which the next sync starts. */
    uint32_t score_from; /* The engine slot at which the next pass starts. */
    bool is_behind;      /* Some jobs have yet to be classified or read. */
    double classifying_ends;
    double set_allowance;
    double last_set;
    mr_error last_error;
};

static void log_error_once(mr_plugin *plugin, const char *outcome, const mr_error *err)
{
    if (strcmp(err->text, plugin->last_error.text) != 0)
        mr_note(plugin->controller->log_error, NULL, "%s: %s", outcome, err->text);
    plugin->last_error = *err;
}

/* ---- Start, reconfiguration and stop -------------------------------------------------------- */

static void load_on_worker(void *data)
{
    mr_plugin *plugin = data;
    char *params = atomic_exchange(&plugin->params_to_load, NULL);
    if (!params)
        return;
    free(plugin->policies.params);
    plugin->policies.params = params;
    plugin->policies.now = plugin->load_time;
    plugin->must_copy_cluster = true;
    mr_policies_load(&plugin->policies);
}

/* Slurm may hold its configuration lock here, so a slow load ends in the background. */
void mr_plugin_reconfigure(mr_plugin *plugin, const char *params, mr_time now)
{
    double began = mr_monotonic_seconds();
    mr_plugin_params read;
    mr_error err; /* The worker hits any error again, and logs it. */
    if (mr_plugin_params_read(params, &read, &err) == 0)
        plugin->budget = read.time_budget;
    /* The controller may free its string while the worker runs. */
    char *copy = strdup(mr_or_empty(params));
    if (!copy) {
        plugin->controller->log_error(NULL, "the policies stay as they are: out of memory");
        return;
    }
    plugin->load_time = now;
    free(atomic_exchange(&plugin->params_to_load, copy));
    mr_worker_queue(plugin->worker, load_on_worker, plugin, began + SCORING_ENDS * plugin->budget);
}

mr_plugin *mr_plugin_start(const mr_controller *controller, const char *directory,
                           const char *params, mr_time now)
{
    mr_error err = {MR_ENOMEM, "out of memory"};
    mr_plugin *plugin = calloc(1, sizeof *plugin);
    char *own_directory = strdup(directory);
    mr_engine *engine = mr_engine_new(NULL, &err);
    if (!plugin || !own_directory || !engine || !(plugin->worker = mr_worker_new(&err))) {
        mr_note(controller->log_error, NULL, "site factors stay as they are: %s", err.text);
        mr_engine_free(engine);
        free(own_directory);
        free(plugin);
        return NULL;
    }
    plugin->controller = plugin->policies.controller = controller;
    plugin->policies.directory = plugin->directory = own_directory;
    plugin->policies.engine = engine;
    plugin->started = now;
    plugin->budget = MR_DEFAULT_TIME_BUDGET;
    mr_plugin_reconfigure(plugin, params, now);
    mr_job_table_open(&plugin->table, own_directory);
    return plugin;
}

void mr_plugin_stop(mr_plugin *plugin)
{
    mr_error err;
    if (mr_job_table_close(&plugin->table, &err) < 0)
        mr_note(plugin->controller->log_error, NULL, "cannot save the state file: %s", err.text);
    mr_job_scanner_clear(&plugin->scanner);
    mr_job_viewer_clear(&plugin->viewer);
    double deadline = mr_monotonic_seconds() + STOP_SECONDS;
    if (!mr_worker_claim(plugin->worker, deadline) ||
        !mr_worker_run(plugin->worker, mr_policies_unload, &plugin->policies, deadline) ||
        !mr_worker_claim(plugin->worker, deadline))
        return; /* A policy is still running, and keeps its memory until the process ends. */
    mr_worker_free(plugin->worker);
    free(plugin->directory);
    free(plugin);
}

/* ---- Between the controller and the engine -------------------------------------------------- */

static bool may_write(mr_plugin *plugin)
{
    mr_error err;
    if (!plugin->policies.are_loaded)
        return false;
    if (mr_job_table_lock(&plugin->table, &err) == 0)
        return true;
    log_error_once(plugin, "writing nothing for now", &err);
    return false;
}

static void copy_cluster(mr_plugin *plugin)
{
    mr_policies *policies = &plugin->policies;
    mr_cluster_reset(&policies->cluster);
    policies->cluster_is_complete = plugin->controller->read_cluster(&policies->cluster);
    policies->has_cluster = policies->cluster_is_new = true;
    plugin->must_copy_cluster = false;
}

static void drop(mr_plugin *plugin, mr_tracked_job *tracked)
{
    if (tracked->slot != MR_NONE)
        mr_site_drop(plugin->policies.engine, tracked->slot);
    tracked->slot = MR_NONE;
    tracked->is_stale = false;
}

static int copy_standing(mr_plugin *plugin, const mr_tracked_job *tracked, mr_error *err)
{
    mr_job_standing standing = {plugin->controller->read_priority(tracked->job), tracked->array_id};
    return mr_policy_inputs_set_standing(&plugin->policies.inputs, tracked->slot, standing, err);
}

/* Passes the job that the viewer has read to the engine. A rejected job keeps its points. */
static void sync_job(mr_plugin *plugin, mr_tracked_job *tracked)
{
    mr_policies *policies = &plugin->policies;
    mr_error err;
    const mr_job *job = mr_job_viewer_complete(&plugin->viewer, &err);
    uint32_t slot =
        job ? mr_site_put(policies->engine, job, tracked->slot != MR_NONE, &err) : MR_NONE;
    if (slot != MR_NONE) {
        tracked->slot = slot;
        tracked->is_stale = false;
        tracked->lacks_name = !*mr_or_empty(job->user) || !*mr_or_empty(job->group);
        if (MR_RESERVE(policies->points, policies->capacity, slot + 1, &err) == 0 &&
            copy_standing(plugin, tracked, &err) == 0) {
            atomic_store_explicit(&policies->points[slot], MR_UNDECIDED, memory_order_relaxed);
            return;
        }
    }
    drop(plugin, tracked);
    mr_prefix_error(&err, "job %u", tracked->id);
    log_error_once(plugin, "leaving a job out", &err);
}

/* Returns the site factor that a job should have: `manual` plus its latest known points. */
static int32_t value_for(const mr_plugin *plugin, mr_tracked_job *tracked)
{
    if (tracked->phase != MR_PHASE_PENDING)
        return tracked->value;
    if (tracked->slot != MR_NONE && !tracked->is_stale) {
        int32_t points =
            atomic_load_explicit(&plugin->policies.points[tracked->slot], memory_order_relaxed);
        tracked->points = points == MR_UNDECIDED ? tracked->points : points;
    }
    return mr_within_site_range((int64_t)tracked->manual + tracked->points);
}

static void write_value(mr_plugin *plugin, mr_tracked_job *tracked, int32_t value)
{
    if (value != tracked->value) {
        plugin->controller->write_job(tracked->job, value);
        mr_job_table_set_value(&plugin->table, tracked, value);
    }
}

/* ---- The set hook --------------------------------------------------------------------------- */

static void score_alone(mr_plugin *plugin, mr_tracked_job *tracked, mr_time now)
{
    double began = mr_monotonic_seconds(), max = SCORING_ENDS * plugin->budget;
    plugin->set_allowance =
        MR_MIN(max, plugin->set_allowance + SET_SHARE * (began - plugin->last_set));
    plugin->last_set = began;
    if (plugin->set_allowance <= 0 || !mr_worker_claim(plugin->worker, 0))
        return;
    mr_policies *policies = &plugin->policies;
    if (plugin->must_copy_cluster)
        copy_cluster(plugin);
    sync_job(plugin, tracked);
    policies->now = now;
    policies->slot = tracked->slot;
    if (tracked->slot == MR_NONE || tracked->phase != MR_PHASE_PENDING)
        mr_worker_release(plugin->worker);
    else
        mr_worker_run(plugin->worker, mr_policies_score_one, policies,
                      began + plugin->set_allowance);
    plugin->last_set = mr_monotonic_seconds();
    plugin->set_allowance -= plugin->last_set - began;
}

/* A restart can take less than a second, so for a job submitted in the second of the start, only
 * the state file can tell whether it is new. */
static bool is_newly_submitted(const mr_plugin *plugin, const mr_job_summary *summary,
                               const mr_job *job)
{
    if (job->restarts || job->submit != plugin->started)
        return !job->restarts && job->submit > plugin->started;
    const mr_state_file *state_file = &plugin->table.on_disk;
    return !mr_state_file_find(state_file, summary->id) &&
           !mr_state_file_find(state_file, summary->array_id);
}

void mr_plugin_set(mr_plugin *plugin, const mr_job_summary *summary, mr_time now)
{
    if (summary->phase == MR_PHASE_ENDED || !may_write(plugin))
        return;
    mr_slurm_job *view = &plugin->viewer.view.slurm;
    mr_job_viewer_retry_names(&plugin->viewer);
    mr_job_viewer_read(&plugin->viewer, plugin->controller, summary->job);
    view->priority = MR_MAX(view->priority, 1); /* Slurm is about to set one: it is not held. */
    mr_tracked_job *tracked = mr_job_table_observe(&plugin->table, summary,
                                                   is_newly_submitted(plugin, summary, &view->job));
    if (!tracked)
        return;
    tracked->is_stale = true;
    score_alone(plugin, tracked, now);
    int32_t value = value_for(plugin, tracked);
    mr_error err;
    if (mr_job_table_log_write(&plugin->table, tracked, value, &err) < 0)
        log_error_once(plugin, "writing nothing for now", &err);
    else
        write_value(plugin, tracked, value);
}

/* ---- The update hook ------------------------------------------------------------------------ */

static void observe_job(void *data, const mr_job_summary *summary)
{
    mr_plugin *plugin = data;
    mr_job_table *table = &plugin->table;
    size_t known = table->count;
    if (table->missed_some)
        return;
    mr_job_table_observe(table, summary, false);
    table->missed_some |= !table->has_classified_all && table->count > known &&
                          table->count % CLASSIFIED_PER_CLOCK_READING == 0 &&
                          mr_monotonic_seconds() > plugin->classifying_ends;
}

static void prefetch_ahead(const mr_plugin *plugin, size_t index, bool has_record)
{
    const mr_job_table *table = &plugin->table;
    const mr_tracked_job *tracked = &table->jobs[MR_MIN(index, table->count - 1)];
    if (tracked->is_stale && mr_job_table_is_present(table, tracked) &&
        tracked->phase != MR_PHASE_ENDED)
        plugin->controller->prefetch_job(tracked->job, has_record);
}

/* Copies changed jobs to the engine, always at least a few. Returns how many are left at the
 * deadline. */
static size_t sync_changes(mr_plugin *plugin, double deadline)
{
    mr_job_table *table = &plugin->table;
    size_t count = table->count, read = 0, left = 0, i = plugin->sync_from;
    bool has_time = true;
    plugin->policies.is_partial = false;
    mr_job_viewer_retry_names(&plugin->viewer);
    for (size_t step = 0; step < count; step++, i++) {
        mr_tracked_job *tracked = &table->jobs[i = i < count ? i : 0];
        if (!mr_job_table_is_present(table, tracked) || tracked->phase == MR_PHASE_ENDED) {
            drop(plugin, tracked);
        } else if ((tracked->is_stale || tracked->lacks_name) && has_time) {
            prefetch_ahead(plugin, i + READ_AHEAD + READ_AHEAD, false);
            prefetch_ahead(plugin, i + READ_AHEAD, true);
            mr_job_viewer_read(&plugin->viewer, plugin->controller, tracked->job);
            sync_job(plugin, tracked);
            has_time = ++read % READ_PER_CLOCK_READING || mr_monotonic_seconds() < deadline;
            plugin->sync_from = i + 1;
        } else if (tracked->is_stale) {
            plugin->policies.is_partial |= tracked->slot == MR_NONE;
            left++;
        }
    }
    return left;
}

/* Slurm's priorities change in every period without making a job stale, so they are copied apart.
 */
static void copy_standings(mr_plugin *plugin)
{
    const mr_job_table *table = &plugin->table;
    mr_error err;
    for (size_t i = 0; i < table->count; i++) {
        const mr_tracked_job *tracked = &table->jobs[i];
        if (tracked->slot != MR_NONE && copy_standing(plugin, tracked, &err) < 0)
            log_error_once(plugin, "some bypasses are not counted", &err);
    }
}

/* Growing a large engine touches so much new memory that it can outlast the budget, so the worker
 * does it, a little before it is needed. Returns false if that has ended the claim. */
static bool make_room(mr_plugin *plugin, double deadline)
{
    mr_policies *policies = &plugin->policies;
    size_t slots = MR_MAX(plugin->table.seen, (size_t)mr_site_end(policies->engine));
    policies->wanted_slots = slots + slots / 16;
    if (slots <= QUICKLY_GROWN_SLOTS ||
        policies->wanted_slots <= mr_engine_jobs(policies->engine)->capacity)
        return true;
    return mr_worker_run(plugin->worker, mr_policies_grow, policies, deadline) &&
           mr_worker_claim(plugin->worker, deadline);
}

static void score_all(mr_plugin *plugin, mr_time now, double began, double budget)
{
    mr_policies *policies = &plugin->policies;
    const mr_controller *controller = plugin->controller;
    if (!mr_worker_claim(plugin->worker, began + SYNCING_ENDS * budget)) {
        controller->log_info(NULL, "the policies are still busy, so jobs keep their latest points");
        plugin->is_behind |= !plugin->sync_from; /* No update has read a job yet. */
        return;
    }
    if (!make_room(plugin, began + SYNCING_ENDS * budget)) {
        controller->log_info(NULL, "time_budget is spent: still making room for more jobs");
        plugin->is_behind = true;
        return;
    }
    copy_cluster(plugin);
    mr_policies_begin_update(policies);
    size_t left = sync_changes(plugin, began + SYNCING_ENDS * budget);
    if (mr_has_need(policies->inputs.wanted, MR_NEED_BYPASSED))
        copy_standings(plugin);
    if (plugin->is_behind && !left)
        controller->log_info(NULL, "every job has been read");
    plugin->is_behind = left > 0;
    if (left)
        mr_note(controller->log_info, NULL, "time_budget is spent: %zu jobs have yet to be read",
                left);
    policies->now = now;
    policies->reached = policies->slot = plugin->score_from;
    if (mr_worker_run(plugin->worker, mr_policies_pass, policies, began + SCORING_ENDS * budget))
        return;
    plugin->score_from = policies->reached;
    controller->log_info(NULL, "time_budget is spent: the jobs not yet scored go first next time");
}

static void write_all(mr_plugin *plugin)
{
    const mr_job_table *table = &plugin->table;
    for (size_t i = 0, count = table->count; i < count; i++) {
        const mr_tracked_job *ahead = &table->jobs[MR_MIN(i + WRITTEN_AHEAD, count - 1)];
        if (mr_job_table_is_present(table, ahead))
            __builtin_prefetch((char *)ahead->job + plugin->controller->value_offset, 1);
        mr_tracked_job *tracked = &table->jobs[i];
        if (mr_job_table_is_present(table, tracked))
            write_value(plugin, tracked, value_for(plugin, tracked));
    }
}

bool mr_plugin_update(mr_plugin *plugin, mr_time now)
{
    double began = mr_monotonic_seconds(), budget = plugin->budget;
    if (!plugin->policies.are_loaded) {
        if (!mr_worker_claim(plugin->worker, began + CLASSIFYING_ENDS * budget))
            return true; /* They are still loading. */
        mr_worker_release(plugin->worker);
    }
    if (mr_policy_inputs_are_on_their_way(&plugin->policies.inputs))
        return true;
    if (!may_write(plugin))
        return false;
    bool was_behind = plugin->is_behind;
    mr_job_table *table = &plugin->table;
    plugin->classifying_ends = began + CLASSIFYING_ENDS * budget;
    mr_job_table_begin_scan(table);
    mr_scan_jobs(&plugin->scanner, plugin->controller, observe_job, plugin);
    mr_error err;
    int outcome = mr_job_table_end_scan(table, &err);
    if (outcome < 0)
        log_error_once(plugin, "writing nothing for now", &err);
    else if (outcome == 0)
        plugin->controller->log_info(
            NULL, "time_budget is spent: some jobs have yet to be looked up in the state file");
    if (outcome <= 0)
        return plugin->is_behind = outcome == 0;
    score_all(plugin, now, began, budget);
    write_all(plugin);
    /* The pass over the last jobs to be read may have outlasted the budget. */
    return was_behind || plugin->is_behind || plugin->policies.inputs.is_awaited;
}
