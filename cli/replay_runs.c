#include "cli/replay_runs.h"

#include <pthread.h>
#include <unistd.h>

typedef struct {
    const mr_replay_input *source;
    mr_replay_run *runs;
    size_t count;
    pthread_mutex_t lock; /* Over what follows, and standard error. */
    size_t next;
    size_t started; /* Jobs, in all runs. */
    const mr_replay_run *failed;
} batch;

typedef struct {
    batch *all;
    mr_replay_run *run;
    size_t started;
} turn;

static bool show_progress(void *data, size_t started)
{
    turn *own = data;
    batch *all = own->all;
    pthread_mutex_lock(&all->lock);
    all->started += started - own->started;
    own->started = started;
    mr_show_progress("replaying: %zu%%",
                     100 * all->started / (all->count * all->source->log.count));
    bool goes_on = !all->failed;
    pthread_mutex_unlock(&all->lock);
    return goes_on;
}

static void say_note(void *data, const char *message)
{
    const turn *own = data;
    pthread_mutex_lock(&own->all->lock);
    mr_end_progress();
    mr_say("%s: %s", own->run->label, message);
    pthread_mutex_unlock(&own->all->lock);
}

/* `done` is NULL at first. Gives NULL when there is no more to do. */
static mr_replay_run *next_run(batch *all, const mr_replay_run *done)
{
    pthread_mutex_lock(&all->lock);
    if (done && done->status < 0 && !all->failed)
        all->failed = done;
    mr_replay_run *run = all->next < all->count && !all->failed ? &all->runs[all->next++] : NULL;
    pthread_mutex_unlock(&all->lock);
    return run;
}

static void *work(void *data)
{
    batch *all = data;
    const mr_job_log *log = &all->source->log;
    for (mr_replay_run *run = NULL; (run = next_run(all, run));) {
        turn own = {.all = all, .run = run};
        mr_replay_settings settings = all->source->settings;
        settings.progress = show_progress;
        settings.log = say_note;
        settings.data = settings.log_data = &own;
        run->status =
            mr_simulate(log, 0, log->count, run->rules, &settings, run->starts, &run->err);
        run->rules = NULL;
        show_progress(&own, log->count);
    }
    return NULL;
}

int mr_run_replays(const mr_replay_input *source, mr_replay_run *runs, size_t count, mr_error *err)
{
    batch all = {.source = source, .runs = runs, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_t threads[MR_CONFIGS_MAX];
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    size_t others = 0;
    /* This thread works too, so one that cannot be started only costs time. */
    while ((long)others + 1 < MR_MIN(cores, (long)count) &&
           pthread_create(&threads[others], NULL, work, &all) == 0)
        others++;
    work(&all);
    while (others)
        pthread_join(threads[--others], NULL);
    mr_end_progress();
    if (!all.failed)
        return 0;
    *err = all.failed->err;
    return mr_fail_at(err, "%s", all.failed->label);
}
