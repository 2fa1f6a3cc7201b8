#include "cli/replay_runs.h"

#include "formats/io/text.h"
#include "util/os/parallel_for.h"

#include <pthread.h>

typedef struct {
    const mr_replay_input *source;
    mr_replay_run *runs;
    size_t count;
    pthread_mutex_t lock; /* Guards the fields below, and standard error. */
    size_t started;       /* Jobs, in all runs. */
    const mr_replay_run *failed;
} batch;

typedef struct {
    batch *all;
    mr_replay_run *run;
    size_t started;
} run_progress;

static bool show_progress(void *data, size_t started)
{
    run_progress *own = data;
    batch *all = own->all;
    pthread_mutex_lock(&all->lock);
    all->started += started - own->started;
    own->started = started;
    mr_show_progress("replaying: %zu%%",
                     100 * all->started /
                         (all->count * all->source->runs * all->source->log.count));
    bool continues = !all->failed;
    pthread_mutex_unlock(&all->lock);
    return continues;
}

static void say_note(void *data, const char *message)
{
    const run_progress *own = data;
    pthread_mutex_lock(&own->all->lock);
    mr_end_progress();
    mr_note(mr_say_and_keep, &own->run->warnings, "%s: %s", own->run->label, message);
    pthread_mutex_unlock(&own->all->lock);
}

static void replay_one(void *data, size_t index)
{
    batch *all = data;
    const mr_job_log *log = &all->source->log;
    mr_replay_run *run = &all->runs[index / all->source->runs];
    run_progress own = {.all = all, .run = run};
    if (!show_progress(&own, 0))
        return;
    mr_replay_settings settings = all->source->settings;
    settings.progress = show_progress;
    settings.log = say_note;
    settings.data = settings.log_data = &own;
    mr_error err;
    int status;
    if (all->source->is_on_cluster) {
        status =
            mr_run_cluster_replay(&run->on_cluster, index % all->source->runs, &settings, &err);
    } else {
        status = mr_simulate(log, 0, log->count, run->rules, &settings, run->starts, &err);
        run->rules = NULL;
    }
    show_progress(&own, log->count);
    pthread_mutex_lock(&all->lock);
    if (status && run->status >= 0) {
        run->status = status;
        run->err = err;
    }
    if (run->status < 0 && !all->failed)
        all->failed = run;
    pthread_mutex_unlock(&all->lock);
}

int mr_run_replays(const mr_replay_input *source, mr_replay_run *runs, size_t count, mr_error *err)
{
    batch all = {.source = source, .runs = runs, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    mr_parallel_for(count * source->runs, mr_core_count(), replay_one, &all);
    mr_end_progress();
    if (!all.failed)
        return 0;
    *err = all.failed->err;
    return mr_fail_at(err, "%s", all.failed->label);
}
