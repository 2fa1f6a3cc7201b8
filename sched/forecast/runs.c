#include "sched/forecast/runs.h"

#include "sched/forecast/arrivals.h"
#include "sched/forecast/run_times.h"
#include "sched/jobs/limits.h"

#include <math.h>
#include <stdlib.h>

enum {
    FEWEST_RUNS = 4, /* The first run may take this part of the work, and so sets the horizon. */
    RUNS_WITHOUT_HISTORY = 3,
    HORIZON_MAX = 2 * MR_SCHED_YEAR,
    WORK_PER_JOB = 40,        /* For setting up a run. */
    WORK_PER_PAUSE = 100000,  /* Between two calls of the pace. */
    LOOKAHEAD_PER_CYCLE = 96, /* See coarsen_timers. */
    SCHEDULER_LAG = 60,       /* A start can be this much later than in any run. */
};
/* The share of the runs that lie outside the range at each end. Runs differ less than reality does,
 * so the range has to hold more than four in five of them. */
#define OUTSIDE_RANGE 0.06
/* All runs share one estimate of run times, so they cannot show its error. A range therefore
 * reaches at least this part of the wait to each side. */
#define LEAST_SPREAD 0.2

typedef struct {
    mr_start_forecast *forecast;
    const mr_forecast_input *input;
    const mr_forecast_options *options;
    mr_run_times *run_times;
    mr_arrivals arrivals;
    mr_sched_cluster cluster; /* A shallow copy, whose timers change during a run. */
    mr_sched_job *jobs;       /* The input's, and then one run's arrivals. */
    bool *is_awaited;         /* By job. A run is over when all of these have started. */
    size_t awaited;
    size_t left;
    mr_time *starts; /* By job and then run, like `ends`. */
    mr_time *ends;
    uint64_t work;
} runner;

/* ---- Which jobs can start ------------------------------------------------------------------- */

static bool depends_on_held(const runner *r, const mr_sched_job *job)
{
    uint32_t impossible = 0;
    for (uint32_t i = 0; i < job->dependency_count; i++) {
        const mr_dependency *dependency = &job->dependencies[i];
        uint32_t end = dependency->first + dependency->count;
        impossible += !dependency->count || r->jobs[end - 1].job.state == MR_HELD;
    }
    return impossible > (job->needs_one_dependency ? job->dependency_count - 1 : 0);
}

/* Holds each job that waits for something that no run will bring, so that its dependents wait too
 * and no run waits for it. */
static void hold_stuck_jobs(runner *r)
{
    const mr_start_forecast *forecast = r->forecast;
    for (uint32_t i = 0; i < r->input->count; i++) {
        mr_sched_job *job = &r->jobs[i];
        if (mr_sched_outcome(forecast->present, i)->stage == MR_STAGE_NEVER ||
            depends_on_held(r, job))
            job->job.state = MR_HELD;
    }
    for (const mr_job_start *start = forecast->starts; start < forecast->starts + forecast->count;
         start++) {
        r->is_awaited[start->job] =
            r->jobs[start->job].job.state != MR_HELD && start->cause.code != MR_CAUSE_NODES_DOWN;
        r->awaited += r->is_awaited[start->job];
    }
}

/* ---- One run -------------------------------------------------------------------------------- */

static size_t step_at(const runner *r, mr_time time)
{
    mr_time steps = (MR_MAX(time - r->input->now, 0) + MR_PLAN_STEP - 1) / MR_PLAN_STEP;
    return (size_t)MR_MIN(steps, MR_PLAN_STEPS);
}

/* A start adds the job's whole run to the plan, and an end takes back what it has not used. */
static void observe(void *data, const mr_sched *sched, uint32_t job, bool has_started)
{
    runner *r = data;
    if (job >= r->input->count)
        return;
    const mr_job_outcome *outcome = mr_sched_outcome(sched, job);
    r->left -= has_started && !outcome->preemptions && r->is_awaited[job];
    mr_sched_totals held = mr_allocation_totals(mr_sched_allocation(sched, job));
    mr_planned_use *use = &r->forecast->plan[outcome->partition];
    mr_use_kind kind = r->jobs[job].job.state == MR_RUNNING ? MR_USE_RUNNING : MR_USE_WAITING;
    size_t end = step_at(r, outcome->start + r->jobs[job].run_time);
    for (size_t step = step_at(r, mr_sched_now(sched)); step < end; step++) {
        use->cpus[kind][step] += (double)(has_started ? held.cpus : -held.cpus);
        use->gpus[kind][step] += (double)(has_started ? held.gpus : -held.gpus);
    }
}

/* Without history, the first run takes the time limits. The others only show how early it may be.
 */
static size_t draw_jobs(runner *r, size_t run)
{
    size_t count = r->input->count;
    count += mr_draw_arrivals(&r->arrivals, run, r->jobs + count);
    bool takes_limits = run == 0 && !r->forecast->history_jobs;
    for (size_t i = 0; i < count; i++) {
        const mr_job *job = &r->jobs[i].job;
        mr_time elapsed = job->state == MR_RUNNING ? r->input->now - job->start : 0;
        r->jobs[i].run_time = takes_limits ? MR_MAX(mr_planned_limit(job), elapsed + 1)
                                           : mr_draw_run_time(r->run_times, job, elapsed, run, i);
    }
    return count;
}

/* A start that is ten hours away need not be known to the half minute. So the further a run gets,
 * the less often it does Slurm's periodic work, which is most of its cost. */
static void coarsen_timers(runner *r, mr_sched *sched)
{
    mr_time least = (mr_sched_now(sched) - r->input->now) / LOOKAHEAD_PER_CYCLE;
    mr_sched_parameters *parameters = &r->cluster.parameters;
    if (parameters->bf_interval >= 0)
        parameters->bf_interval = MR_MAX(parameters->bf_interval, least);
    if (parameters->sched_interval >= 0)
        parameters->sched_interval = MR_MAX(parameters->sched_interval, least);
    mr_sched_slow_priorities(sched, 2 * least);
}

/* Runs until every awaited job has started, or else up to the horizon or `most_work`. Running out
 * of work brings the horizon nearer. */
static int advance(runner *r, mr_sched *sched, uint64_t most_work, mr_error *err)
{
    const mr_forecast_pace *pace = &r->options->pace;
    mr_time *horizon = &r->forecast->horizon, last = r->input->now + HORIZON_MAX;
    uint64_t pause_at = 0;
    for (mr_time next; r->left && (next = mr_sched_next_time(sched)) < MR_MIN(*horizon, last);) {
        if (mr_sched_work(sched) >= pause_at) {
            if (pace->may_go_on && !pace->may_go_on(pace->data))
                return mr_fail(err, MR_ESTATE, "the forecast was abandoned");
            pause_at = mr_sched_work(sched) + WORK_PER_PAUSE;
        }
        coarsen_timers(r, sched);
        if (mr_sched_run(sched, next, err) < 0)
            return -1;
        if (r->left && mr_sched_work(sched) > most_work)
            *horizon = next + 1;
    }
    return 0;
}

static void keep_times(runner *r, const mr_sched *sched, size_t run)
{
    for (uint32_t i = 0; i < r->input->count; i++) {
        const mr_job_outcome *outcome = mr_sched_outcome(sched, i);
        size_t at = i * r->options->most_runs + run;
        r->starts[at] = outcome->first_start;
        r->ends[at] = outcome->stage == MR_STAGE_RUNNING ? outcome->start + r->jobs[i].run_time
                                                         : outcome->end;
    }
}

static int run_once(runner *r, size_t run, uint64_t most_work, mr_error *err)
{
    const mr_forecast_input *input = r->input;
    size_t count = draw_jobs(r, run);
    mr_sched_options options = {.now = input->now, .seed = run + 1, .observe = observe, .data = r};
    r->cluster = *input->cluster;
    r->left = r->awaited;
    mr_rules *rules = input->make_rules(input->data, true, err);
    mr_sched *sched =
        rules ? mr_sched_new(&r->cluster, rules, r->jobs, count, &options, err) : NULL;
    int status = sched ? advance(r, sched, most_work, err) : -1;
    if (status == 0) {
        keep_times(r, sched, run);
        r->work +=
            mr_sched_work(sched) + WORK_PER_JOB * (count + input->cluster->association_count);
    }
    mr_sched_free(sched);
    return status;
}

/* Another run is made if it would probably fit in what is left of the work. */
static int run_all(runner *r, mr_error *err)
{
    size_t *runs = &r->forecast->runs;
    uint64_t most = r->options->most_work;
    do {
        if (run_once(r, *runs, most / FEWEST_RUNS * (*runs ? 2 : 1), err) < 0)
            return -1;
        ++*runs;
    } while (*runs < r->forecast->wanted_runs && r->work + r->work / *runs <= most + most / 8);
    return 0;
}

/* ---- Summing up ----------------------------------------------------------------------------- */

static int compare_times(const void *left, const void *right)
{
    mr_time a = *(const mr_time *)left, b = *(const mr_time *)right;
    return (a > b) - (a < b);
}

/* Sorts one job's times, and returns the one that is expected. */
static mr_time sort_times(const mr_start_forecast *forecast, mr_time *times)
{
    mr_time by_limits = times[0];
    qsort(times, forecast->runs, sizeof *times, compare_times);
    return forecast->history_jobs ? times[(forecast->runs - 1) / 2] : by_limits;
}

/* Few runs show less of the spread than there is, so their range is widened. A run in which the job
 * did not start shows only that it may be later than the horizon. */
static mr_start_range range_of(const mr_start_forecast *forecast, const mr_time *sorted,
                               mr_time expected, mr_time earliest)
{
    if (expected == MR_NEVER)
        return (mr_start_range){MR_NEVER, MR_NEVER, MR_NEVER};
    size_t outside = (size_t)(OUTSIDE_RANGE * (double)forecast->runs);
    mr_time now = forecast->input.now, late = sorted[forecast->runs - 1 - outside];
    if (late == MR_NEVER)
        late = MR_MAX(2 * expected - now, forecast->horizon == MR_NEVER ? 0 : forecast->horizon);
    double stretch = outside ? 1 : 1 + 2 / (double)forecast->runs;
    double least = forecast->history_jobs ? LEAST_SPREAD * (double)(expected - now) : 0;
    mr_time before = (mr_time)fmax(stretch * (double)(expected - sorted[outside]), least);
    mr_time after = (mr_time)fmax(stretch * (double)(late - expected), least);
    mr_time early = MR_MAX(expected - before - SCHEDULER_LAG, earliest);
    return (mr_start_range){expected, MR_MIN(early, expected), expected + after + SCHEDULER_LAG};
}

/* Returns a time before which the job's range must not begin. Its starts must have been sorted. */
static mr_time earliest_possible(const runner *r, const mr_job_start *start)
{
    const mr_sched_reservation *reservation = start->cause.reservation;
    mr_time earliest = MR_MAX(r->jobs[start->job].begin, r->input->now);
    if (!reservation)
        return earliest;
    mr_time first = r->starts[start->job * r->options->most_runs];
    return MR_MAX(earliest, MR_MIN(reservation->end, first - SCHEDULER_LAG));
}

static void sum_up(runner *r)
{
    mr_start_forecast *forecast = r->forecast;
    size_t stride = r->options->most_runs;
    for (size_t i = 0; i < r->input->count; i++)
        forecast->expected[i] = (mr_expected_run){sort_times(forecast, &r->starts[i * stride]),
                                                  sort_times(forecast, &r->ends[i * stride])};
    for (mr_job_start *start = forecast->starts; start < forecast->starts + forecast->count;
         start++)
        start->start = range_of(forecast, &r->starts[start->job * stride],
                                forecast->expected[start->job].start, earliest_possible(r, start));
    for (size_t i = 0; i < r->input->cluster->partition_count; i++) {
        for (size_t kind = 0; kind < MR_USE_KINDS; kind++) {
            for (size_t step = 0; step < MR_PLAN_STEPS; step++) {
                forecast->plan[i].cpus[kind][step] /= (double)forecast->runs;
                forecast->plan[i].gpus[kind][step] /= (double)forecast->runs;
            }
        }
    }
}

static int prepare(runner *r, mr_error *err)
{
    const mr_forecast_input *input = r->input;
    mr_start_forecast *forecast = r->forecast;
    size_t count = input->count + 1;
    if (!(r->run_times = mr_run_times_new(input, err)) ||
        mr_arrivals_init(&r->arrivals, input, err) < 0)
        return -1;
    r->jobs = calloc(count + r->arrivals.most, sizeof *r->jobs);
    r->is_awaited = calloc(count, sizeof *r->is_awaited);
    r->starts = calloc(count * r->options->most_runs, sizeof *r->starts);
    r->ends = calloc(count * r->options->most_runs, sizeof *r->ends);
    forecast->expected = calloc(count, sizeof *forecast->expected);
    forecast->plan = calloc(input->cluster->partition_count + 1, sizeof *forecast->plan);
    if (!r->jobs || !r->is_awaited || !r->starts || !r->ends || !forecast->expected ||
        !forecast->plan)
        return mr_fail_memory(err);
    memcpy(r->jobs, input->jobs, input->count * sizeof *r->jobs);
    forecast->history_jobs = mr_run_times_ended(r->run_times);
    forecast->horizon = MR_NEVER;
    forecast->wanted_runs =
        MR_MIN(r->options->most_runs, forecast->history_jobs ? SIZE_MAX : RUNS_WITHOUT_HISTORY);
    hold_stuck_jobs(r);
    if (!r->awaited) /* No run gets beyond the present. */
        r->arrivals.most = 0;
    return 0;
}

int mr_run_forecast(mr_start_forecast *forecast, const mr_forecast_options *options, mr_error *err)
{
    runner r = {.forecast = forecast, .input = &forecast->input, .options = options};
    int status = prepare(&r, err) < 0 ? -1 : run_all(&r, err);
    if (status == 0)
        sum_up(&r);
    mr_run_times_free(r.run_times);
    mr_arrivals_clear(&r.arrivals);
    free(r.jobs);
    free(r.is_awaited);
    free(r.starts);
    free(r.ends);
    return status;
}
