#include "engine/site_factors/finished_jobs.h"

#include "util/array.h"

#include <stdlib.h>

void mr_finished_jobs_clear(mr_finished_jobs *history)
{
    for (mr_owner_kind kind = 0; kind < MR_OWNER_KINDS; kind++) {
        for (size_t i = 0; i < history->window_count; i++)
            free(history->windows[i].totals[kind]);
        mr_symbols_clear(&history->names[kind]);
    }
    free(history->windows);
    free(history->jobs);
    *history = (mr_finished_jobs){0};
}

/* Totals are reserved ahead, because a pass cannot fail. */
static int reserve_totals(const mr_finished_jobs *history, mr_history_window *window, mr_error *err)
{
    for (mr_owner_kind kind = 0; kind < MR_OWNER_KINDS; kind++) {
        if (MR_RESERVE(window->totals[kind], window->capacity[kind],
                       mr_symbols_end(&history->names[kind]), err) < 0)
            return -1;
    }
    return 0;
}

static mr_history_totals amounts_of(const mr_job *job, mr_time run_time)
{
    bool has_limit = job->time_limit > 0 && job->time_limit != MR_UNLIMITED;
    return (mr_history_totals){
        .jobs = 1,
        .limit_seconds = has_limit ? (double)job->time_limit : 0,
        .used_seconds = has_limit ? (double)MR_MIN(run_time, job->time_limit) : 0,
        .cpu_seconds = (double)run_time * (double)job->cpus,
        .gpu_seconds = (double)run_time * (double)job->gpus,
    };
}

static int add(mr_finished_jobs *history, const char *user, const char *account, mr_time end,
               mr_history_totals amounts, mr_error *err)
{
    mr_finished_job finished = {end,
                                {mr_symbols_add(&history->names[MR_OF_USER], user),
                                 mr_symbols_add(&history->names[MR_OF_ACCOUNT], account)},
                                amounts};
    if (finished.owners[MR_OF_USER] == MR_NONE || finished.owners[MR_OF_ACCOUNT] == MR_NONE)
        return mr_fail_memory(err);
    for (size_t i = 0; i < history->window_count; i++) {
        if (reserve_totals(history, &history->windows[i], err) < 0)
            return -1;
    }
    if (MR_RESERVE(history->jobs, history->capacity, history->count + 1, err) < 0)
        return -1;
    history->is_unsorted |= history->count && end < history->jobs[history->count - 1].end;
    history->jobs[history->count++] = finished;
    return 0;
}

int mr_finished_jobs_add(mr_finished_jobs *history, const mr_job *job, mr_time start, mr_time end,
                         mr_error *err)
{
    return add(history, job->user, job->account, end, amounts_of(job, MR_MAX(end - start, 0)), err);
}

int mr_finished_jobs_copy(mr_finished_jobs *history, const mr_finished_jobs *from, mr_time first,
                          mr_time end, mr_error *err)
{
    for (size_t i = 0; i < from->count; i++) {
        const mr_finished_job *job = &from->jobs[i];
        if (job->end >= first && job->end < end &&
            add(history, mr_symbols_text(&from->names[MR_OF_USER], job->owners[MR_OF_USER]),
                mr_symbols_text(&from->names[MR_OF_ACCOUNT], job->owners[MR_OF_ACCOUNT]), job->end,
                job->amounts, err) < 0)
            return -1;
    }
    return 0;
}

static mr_history_window *find_window(const mr_finished_jobs *history, mr_time length)
{
    for (size_t i = 0; i < history->window_count; i++) {
        if (history->windows[i].length == length)
            return &history->windows[i];
    }
    return NULL;
}

int mr_finished_jobs_add_window(mr_finished_jobs *history, mr_time length, mr_error *err)
{
    mr_history_window *window = find_window(history, length);
    if (!window) {
        if (MR_RESERVE(history->windows, history->window_capacity, history->window_count + 1, err) <
            0)
            return -1;
        window = &history->windows[history->window_count++];
        window->length = length;
    }
    return reserve_totals(history, window, err);
}

static void count_job(mr_history_window *window, const mr_finished_job *job, double sign)
{
    for (mr_owner_kind kind = 0; kind < MR_OWNER_KINDS; kind++) {
        mr_history_totals *totals = &window->totals[kind][job->owners[kind]];
        totals->jobs += sign;
        totals->limit_seconds += sign * job->amounts.limit_seconds;
        totals->used_seconds += sign * job->amounts.used_seconds;
        totals->cpu_seconds += sign * job->amounts.cpu_seconds;
        totals->gpu_seconds += sign * job->amounts.gpu_seconds;
    }
}

/* Moves one edge of a window to just past the jobs that ended by `time`. Each job that it passes on
 * the way forward is counted with `sign`, and on the way back with the opposite. */
static void move_edge(const mr_finished_jobs *history, mr_history_window *window, size_t *edge,
                      mr_time time, double sign)
{
    while (*edge < history->count && history->jobs[*edge].end <= time)
        count_job(window, &history->jobs[(*edge)++], sign);
    while (*edge > 0 && history->jobs[*edge - 1].end > time)
        count_job(window, &history->jobs[--*edge], -sign);
}

static int by_end(const void *left, const void *right)
{
    const mr_finished_job *a = left, *b = right;
    return (a->end > b->end) - (a->end < b->end);
}

static void sort_jobs(mr_finished_jobs *history)
{
    for (size_t i = 0; i < history->window_count; i++) {
        mr_history_window *window = &history->windows[i];
        while (window->first < window->end)
            count_job(window, &history->jobs[window->first++], -1);
    }
    qsort(history->jobs, history->count, sizeof *history->jobs, by_end);
    history->is_unsorted = false;
}

const mr_history_window *mr_finished_jobs_window(mr_finished_jobs *history, mr_time length,
                                                 mr_time now)
{
    if (history->is_unsorted)
        sort_jobs(history);
    mr_history_window *window = find_window(history, length);
    move_edge(history, window, &window->end, now, 1);
    move_edge(history, window, &window->first, now - length, -1);
    return window;
}

mr_history_totals mr_finished_jobs_totals(const mr_finished_jobs *history,
                                          const mr_history_window *window, mr_owner_kind kind,
                                          const char *name)
{
    uint32_t symbol = mr_symbols_find(&history->names[kind], name);
    return symbol < window->capacity[kind] ? window->totals[kind][symbol] : (mr_history_totals){0};
}
