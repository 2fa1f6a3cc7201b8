#include "sources/slurm/plugin/plugin.h"

#include "engine/host.h"
#include "formats/io/text.h"
#include "sources/slurm/plugin/job_table.h"
#include "sources/slurm/plugin/job_view.h"
#include "sources/slurm/plugin/policies.h"
#include "sources/slurm/plugin/worker.h"
#include "util/array.h"
#include "util/os/clock.h"

#include <stdlib.h>

#define LOAD_SECONDS 0.4 /* Slurm warns of a reconfig hook that takes 0.5 s. */
#define STOP_SECONDS 5.0
#define IDLE_SECONDS 3600.0 /* The policies' limits end a task long before this. */

/* Parts of the budget. The last is left for writing, and for waking up late. */
#define JUDGING_ENDS   0.6
#define MIRRORING_ENDS 0.75
#define SCORING_ENDS   0.8
/* One request can call the set hook for thousands of jobs under one lock. So all calls draw on one
 * budget, which fills again at this rate. */
#define SET_SHARE 0.2

enum { JUDGED_PER_CLOCK_READING = 256, READ_PER_CLOCK_READING = 8 };
enum { EXPECTED_MAX = 65536 }; /* New jobs. Making room for more would use up the budget. */
enum { READ_AHEAD = 2, WRITTEN_AHEAD = 24 }; /* How many jobs early memory is asked for. */

struct mr_plugin {
    const mr_controller *host;
    char *folder;
    mr_time started;
    _Atomic double budget;
    mr_worker *worker;

    /* These two are for whoever has the worker. */
    mr_policies policies;
    bool must_describe;

    /* The rest is for the job hooks. */
    mr_job_table roster;
    mr_job_viewer viewer;
    size_t mirror_from;  /* A member. */
    uint32_t score_from; /* A slot. */
    bool is_behind;      /* Some jobs have yet to be judged or read. */
    double judging_ends;
    double set_allowance;
    double last_set;
    mr_error last_complaint;
};

static void complain_once(mr_plugin *plugin, const char *outcome, const mr_error *err)
{
    if (strcmp(err->text, plugin->last_complaint.text) != 0)
        mr_note(plugin->host->complain, NULL, "%s: %s", outcome, err->text);
    plugin->last_complaint = *err;
}

/* ---- Start, reconfiguration and stop -------------------------------------------------------- */

static void load(mr_plugin *plugin, const char *params, mr_time now, bool may_hold_lock)
{
    mr_plugin_params read;
    mr_error err; /* The worker meets it again. */
    if (mr_plugin_params_read(params, &read, &err) == 0)
        plugin->budget = read.time_budget;
    char *copy = strdup(mr_or_empty(params)); /* The controller's may not outlast the wait. */
    if (!mr_worker_claim(plugin->worker, mr_monotonic_seconds() + IDLE_SECONDS)) {
        free(copy);
        return;
    }
    mr_policies *policies = &plugin->policies;
    free(policies->params);
    policies->params = copy;
    policies->now = now;
    plugin->must_describe = true;
    double patience = may_hold_lock ? plugin->budget : MR_MAX(plugin->budget, LOAD_SECONDS);
    mr_worker_run(plugin->worker, mr_policies_load, policies, mr_monotonic_seconds() + patience);
}

mr_plugin *mr_plugin_start(const mr_controller *host, const char *folder, const char *params,
                           mr_time now)
{
    mr_error err = {MR_ENOMEM, "out of memory"};
    mr_plugin *plugin = calloc(1, sizeof *plugin);
    char *own_folder = strdup(folder);
    mr_engine *engine = mr_engine_new(NULL, &err);
    if (!plugin || !own_folder || !engine || !(plugin->worker = mr_worker_new(&err))) {
        mr_note(host->complain, NULL, "site factors stay as they are: %s", err.text);
        mr_engine_free(engine);
        free(own_folder);
        free(plugin);
        return NULL;
    }
    plugin->host = plugin->policies.host = host;
    plugin->policies.folder = plugin->folder = own_folder;
    plugin->policies.engine = engine;
    plugin->started = now;
    plugin->budget = MR_DEFAULT_TIME_BUDGET;
    load(plugin, params, now, true);
    mr_job_table_open(&plugin->roster, own_folder);
    return plugin;
}

void mr_plugin_reconfigure(mr_plugin *plugin, const char *params, mr_time now)
{
    load(plugin, params, now, false);
}

void mr_plugin_stop(mr_plugin *plugin)
{
    mr_error err;
    if (mr_job_table_close(&plugin->roster, &err) < 0)
        mr_note(plugin->host->complain, NULL, "cannot save the book: %s", err.text);
    mr_job_viewer_clear(&plugin->viewer);
    double deadline = mr_monotonic_seconds() + STOP_SECONDS;
    if (!mr_worker_claim(plugin->worker, deadline) ||
        !mr_worker_run(plugin->worker, mr_policies_unload, &plugin->policies, deadline) ||
        !mr_worker_claim(plugin->worker, deadline))
        return; /* A policy is still running, and keeps its memory until the process ends. */
    mr_worker_free(plugin->worker);
    free(plugin->folder);
    free(plugin);
}

/* ---- Between the controller and the engine -------------------------------------------------- */

static bool may_write(mr_plugin *plugin)
{
    mr_error err;
    if (!plugin->policies.are_loaded)
        return false;
    if (mr_job_table_lock(&plugin->roster, &err) == 0)
        return true;
    complain_once(plugin, "writing nothing for now", &err);
    return false;
}

static void describe_cluster(mr_plugin *plugin)
{
    mr_policies *policies = &plugin->policies;
    mr_cluster_reset(&policies->cluster);
    policies->cluster_is_complete = plugin->host->read_cluster(&policies->cluster);
    policies->has_cluster = policies->cluster_is_new = true;
    plugin->must_describe = false;
}

static void drop(mr_plugin *plugin, mr_tracked_job *member)
{
    if (member->slot != MR_NONE)
        mr_site_drop(plugin->policies.engine, member->slot);
    member->slot = MR_NONE;
    member->is_stale = false;
}

/* Gives the engine the job that the viewer has read. One that it refuses keeps its points. */
static void mirror(mr_plugin *plugin, mr_tracked_job *member)
{
    mr_policies *policies = &plugin->policies;
    mr_error err;
    const mr_job *job = mr_job_viewer_complete(&plugin->viewer, &err);
    uint32_t slot =
        job ? mr_site_put(policies->engine, job, member->slot != MR_NONE, &err) : MR_NONE;
    if (slot != MR_NONE) {
        member->slot = slot;
        member->is_stale = false;
        if (MR_RESERVE(policies->points, policies->capacity, slot + 1, &err) == 0) {
            atomic_store_explicit(&policies->points[slot], MR_UNDECIDED, memory_order_relaxed);
            return;
        }
    }
    drop(plugin, member);
    mr_prefix_error(&err, "job %u", member->id);
    complain_once(plugin, "leaving a job out", &err);
}

/* The number that a job should have: with its latest points, or else those that it has. */
static int32_t value_for(const mr_plugin *plugin, mr_tracked_job *member)
{
    if (member->phase != MR_PHASE_PENDING)
        return member->value;
    if (member->slot != MR_NONE && !member->is_stale) {
        int32_t points =
            atomic_load_explicit(&plugin->policies.points[member->slot], memory_order_relaxed);
        member->points = points == MR_UNDECIDED ? member->points : points;
    }
    return mr_within_site_range((int64_t)member->manual + member->points);
}

static void write_value(mr_plugin *plugin, mr_tracked_job *member, int32_t value)
{
    if (value != member->value) {
        plugin->host->write_job(member->job, value);
        mr_job_table_wrote(&plugin->roster, member, value);
    }
}

/* ---- The set hook --------------------------------------------------------------------------- */

static void score_alone(mr_plugin *plugin, mr_tracked_job *member, mr_time now)
{
    double began = mr_monotonic_seconds(), most = SCORING_ENDS * plugin->budget;
    plugin->set_allowance =
        MR_MIN(most, plugin->set_allowance + SET_SHARE * (began - plugin->last_set));
    plugin->last_set = began;
    if (plugin->set_allowance <= 0 || !mr_worker_claim(plugin->worker, 0))
        return;
    mr_policies *policies = &plugin->policies;
    if (plugin->must_describe)
        describe_cluster(plugin);
    mirror(plugin, member);
    policies->now = now;
    policies->slot = member->slot;
    if (member->slot == MR_NONE || member->phase != MR_PHASE_PENDING)
        mr_worker_release(plugin->worker);
    else
        mr_worker_run(plugin->worker, mr_policies_score_one, policies,
                      began + plugin->set_allowance);
    plugin->last_set = mr_monotonic_seconds();
    plugin->set_allowance -= plugin->last_set - began;
}

/* A restart can take less than a second, so of that second's jobs only the book can tell. */
static bool is_newly_submitted(const mr_plugin *plugin, const mr_job_summary *glance,
                               const mr_job *job)
{
    if (job->restarts || job->submit != plugin->started)
        return !job->restarts && job->submit > plugin->started;
    const mr_state_file *book = &plugin->roster.found;
    return !mr_state_file_find(book, glance->id) && !mr_state_file_find(book, glance->array_id);
}

void mr_plugin_set(mr_plugin *plugin, const mr_job_summary *glance, mr_time now)
{
    if (glance->phase == MR_PHASE_ENDED || !may_write(plugin))
        return;
    mr_slurm_job *view = &plugin->viewer.view.slurm;
    mr_job_viewer_read(&plugin->viewer, plugin->host, glance->job);
    view->priority = MR_MAX(view->priority, 1); /* Slurm is about to set one: it is not held. */
    mr_tracked_job *member =
        mr_job_table_see(&plugin->roster, glance, is_newly_submitted(plugin, glance, &view->job));
    if (!member)
        return;
    member->is_stale = true;
    score_alone(plugin, member, now);
    int32_t value = value_for(plugin, member);
    mr_error err;
    if (mr_job_table_announce(&plugin->roster, member, value, &err) < 0)
        complain_once(plugin, "writing nothing for now", &err);
    else
        write_value(plugin, member, value);
}

/* ---- The update hook ------------------------------------------------------------------------ */

static void see(void *data, const mr_job_summary *glance)
{
    mr_plugin *plugin = data;
    mr_job_table *roster = &plugin->roster;
    size_t known = roster->count;
    if (roster->missed_some)
        return;
    mr_job_table_see(roster, glance, false);
    roster->missed_some |= !roster->has_judged_all && roster->count > known &&
                           roster->count % JUDGED_PER_CLOCK_READING == 0 &&
                           mr_monotonic_seconds() > plugin->judging_ends;
}

static void fetch_ahead(const mr_plugin *plugin, size_t index, bool has_record)
{
    const mr_job_table *roster = &plugin->roster;
    const mr_tracked_job *member = &roster->members[MR_MIN(index, roster->count - 1)];
    if (member->is_stale && mr_job_table_has(roster, member) && member->phase != MR_PHASE_ENDED)
        plugin->host->fetch_job(member->job, has_record);
}

/* Gives how many jobs there was no time for. It always gets somewhere. */
static size_t mirror_changes(mr_plugin *plugin, double deadline)
{
    mr_job_table *roster = &plugin->roster;
    size_t count = roster->count, read = 0, left = 0, i = plugin->mirror_from;
    bool has_time = true;
    mr_engine *engine = plugin->policies.engine;
    mr_site_expect(engine, MR_MIN(roster->seen, (size_t)mr_site_end(engine) + EXPECTED_MAX));
    plugin->policies.is_partial = false;
    for (size_t step = 0; step < count; step++, i++) {
        mr_tracked_job *member = &roster->members[i = i < count ? i : 0];
        if (!mr_job_table_has(roster, member) || member->phase == MR_PHASE_ENDED) {
            drop(plugin, member);
        } else if (member->is_stale && has_time) {
            fetch_ahead(plugin, i + READ_AHEAD + READ_AHEAD, false);
            fetch_ahead(plugin, i + READ_AHEAD, true);
            mr_job_viewer_read(&plugin->viewer, plugin->host, member->job);
            mirror(plugin, member);
            has_time = ++read % READ_PER_CLOCK_READING || mr_monotonic_seconds() < deadline;
            plugin->mirror_from = i + 1;
        } else if (member->is_stale) {
            plugin->policies.is_partial |= member->slot == MR_NONE;
            left++;
        }
    }
    return left;
}

static void score_all(mr_plugin *plugin, mr_time now, double began, double budget)
{
    mr_policies *policies = &plugin->policies;
    const mr_controller *host = plugin->host;
    if (!mr_worker_claim(plugin->worker, began + MIRRORING_ENDS * budget)) {
        host->note(NULL, "the policies are still busy, so jobs keep their latest points");
        plugin->is_behind |= !plugin->mirror_from; /* No update has read a job yet. */
        return;
    }
    describe_cluster(plugin);
    size_t left = mirror_changes(plugin, began + MIRRORING_ENDS * budget);
    if (plugin->is_behind && !left)
        host->note(NULL, "every job has been read");
    plugin->is_behind = left > 0;
    if (left)
        mr_note(host->note, NULL, "time_budget is spent: %zu jobs have yet to be read", left);
    policies->now = now;
    policies->reached = policies->slot = plugin->score_from;
    if (mr_worker_run(plugin->worker, mr_policies_pass, policies, began + SCORING_ENDS * budget))
        return;
    plugin->score_from = policies->reached;
    host->note(NULL, "time_budget is spent: the jobs not yet scored go first next time");
}

static void write_all(mr_plugin *plugin)
{
    const mr_job_table *roster = &plugin->roster;
    for (size_t i = 0, count = roster->count; i < count; i++) {
        const mr_tracked_job *ahead = &roster->members[MR_MIN(i + WRITTEN_AHEAD, count - 1)];
        if (mr_job_table_has(roster, ahead))
            __builtin_prefetch((char *)ahead->job + plugin->host->value_offset, 1);
        mr_tracked_job *member = &roster->members[i];
        if (mr_job_table_has(roster, member))
            write_value(plugin, member, value_for(plugin, member));
    }
}

bool mr_plugin_update(mr_plugin *plugin, mr_time now)
{
    double began = mr_monotonic_seconds(), budget = plugin->budget;
    if (!plugin->policies.are_loaded) {
        if (!mr_worker_claim(plugin->worker, began + JUDGING_ENDS * budget))
            return true; /* They are still loading. */
        mr_worker_release(plugin->worker);
    }
    if (!may_write(plugin))
        return false;
    bool was_behind = plugin->is_behind;
    mr_job_table *roster = &plugin->roster;
    plugin->judging_ends = began + JUDGING_ENDS * budget;
    mr_job_table_begin_walk(roster);
    plugin->host->each_job(see, plugin);
    mr_error err;
    int outcome = mr_job_table_end_walk(roster, &err);
    if (outcome < 0)
        complain_once(plugin, "writing nothing for now", &err);
    else if (outcome == 0)
        plugin->host->note(NULL,
                           "time_budget is spent: some jobs have yet to be looked up in the book");
    if (outcome <= 0)
        return plugin->is_behind = outcome == 0;
    score_all(plugin, now, began, budget);
    write_all(plugin);
    /* The pass over the last jobs to be read may have outlasted the budget. */
    return was_behind || plugin->is_behind;
}
