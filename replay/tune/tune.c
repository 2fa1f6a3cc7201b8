#include "replay/tune/tune.h"

#include "util/array.h"

#include <math.h>
#include <stdlib.h>

/* The longest wait depends on a single job, so a search that presses against a limit fits noise. A
 * trial is therefore also measured in each of several periods, and is penalized for coming within a
 * margin of a limit in any of them. The periods count equally for the objective, so that one
 * congested stretch does not decide. */
enum { PERIODS = 4, FEWEST_JOBS = 5 * PERIODS };
#define MARGIN 0.1

/* The measures of each contender, in each period and then over the whole. */
typedef struct {
    mr_measures in[PERIODS + 1][MR_CONTENDER_COUNT];
} scores;

typedef struct {
    const mr_tuning *tuning;
    mr_job_log fitted; /* The search is given no more of the log than this. */
    scores references;
} problem;

/* ---- Replaying ------------------------------------------------------------------------------ */

/* Returns a part of the log, which borrows its jobs and strings. */
static mr_job_log part_of(const mr_tuning *tuning, mr_log_part part)
{
    mr_job_log log = *tuning->log;
    size_t fitted = (size_t)(tuning->fit * (double)log.count);
    if (part == MR_UNSEEN) {
        log.jobs += fitted;
        log.count -= fitted;
    } else if (part == MR_FITTED) {
        log.count = fitted;
    }
    return log;
}

/* Returns the part of a schedule that has the jobs from `first` up to `end`. */
static mr_schedule slice(const mr_schedule *whole, size_t first, size_t end)
{
    mr_schedule part = *whole;
    part.jobs += first;
    part.starts += first;
    part.lost = part.lost ? part.lost + first : NULL;
    part.count = end - first;
    return part;
}

static int measure_slice(const mr_schedule *whole, size_t first, size_t end, mr_measures *measures,
                         mr_error *err)
{
    mr_schedule part = slice(whole, first, end);
    if (mr_measure(&part, measures, err) < 0)
        return -1;
    for (size_t i = 0; i < whole->run_count; i++) {
        mr_measures run;
        part = slice(&whole->runs[i], first, end);
        if (mr_measure(&part, &run, err) < 0)
            return -1;
        mr_add_run(measures, &run);
    }
    return 0;
}

/* Measures the schedule's last `count` jobs. */
static int measure_periods(const mr_schedule *schedule, size_t count, mr_contender contender,
                           scores *out, mr_error *err)
{
    size_t skipped = schedule->count - count;
    for (size_t period = 0; period <= PERIODS; period++) {
        size_t first = period < PERIODS ? count * period / PERIODS : 0;
        size_t end = period < PERIODS ? count * (period + 1) / PERIODS : count;
        if (measure_slice(schedule, skipped + first, skipped + end, &out->in[period][contender],
                          err) < 0)
            return -1;
    }
    return 0;
}

/* One configuration on one part of the log. */
typedef struct {
    const mr_job_log *log;
    const mr_config *config;
    mr_contender contender;
    bool is_trial;
} replay_task;

static int replay_on_pool(const mr_tuning *tuning, replay_task task, const mr_options *options,
                          scores *out, mr_error *err)
{
    const mr_job_log *log = task.log;
    mr_time *starts = NULL;
    if (MR_RESIZE(starts, log->count, err) < 0)
        return -1;
    mr_rules *rules = task.config ? mr_replay_rules(log, task.config, options, err)
                                  : mr_first_come_rules(log, err);
    bool done =
        rules && mr_simulate(log, 0, log->count, rules, &tuning->settings, starts, err) == 0;
    mr_schedule schedule = {"", log->jobs, starts, log->count, .cpus = log->cpus};
    int result = done ? measure_periods(&schedule, log->count, task.contender, out, err) : -1;
    free(starts);
    return result;
}

/* Trials have a seed of their own, so that the luck which made one win is not repeated when it is
 * measured. */
static int replay_on_cluster(const mr_tuning *tuning, replay_task task, const mr_options *options,
                             scores *out, mr_error *err)
{
    mr_job_log so_far = *tuning->log;
    so_far.count = (size_t)(task.log->jobs - so_far.jobs) + task.log->count;
    mr_cluster_replay replay = {.cluster_log = tuning->cluster_log,
                                .log = &so_far,
                                .config = task.config ? task.config : tuning->base,
                                .is_first_come = !task.config,
                                .options = *options,
                                .seed = 2 * tuning->search.seed + task.is_trial,
                                .run_count = task.is_trial ? 1 : tuning->runs};
    mr_replay_settings settings = {.log = options->log, .log_data = options->log_data};
    int result = mr_prepare_cluster_replay(&replay, err);
    for (size_t run = 0; run < replay.run_count && result == 0; run++)
        result = mr_run_cluster_replay(&replay, run, &settings, err) == 0 ? 0 : -1;
    if (result == 0) {
        mr_schedule typical = mr_typical_run(&replay, "");
        result = measure_periods(&typical, task.log->count, task.contender, out, err);
    }
    mr_cluster_replay_clear(&replay);
    return result;
}

static int replay(const mr_tuning *tuning, replay_task task, scores *out, mr_error *err)
{
    mr_options options = tuning->options;
    if (task.contender != MR_BASE || task.log->count != tuning->log->count)
        options.log = NULL;
    return (tuning->cluster_log ? replay_on_cluster : replay_on_pool)(tuning, task, &options, out,
                                                                      err);
}

static int replay_references(const mr_tuning *tuning, const mr_job_log *log, scores *out,
                             mr_error *err)
{
    if (replay(tuning, (replay_task){log, NULL, MR_FIRST_COME, false}, out, err) < 0)
        return -1;
    return replay(tuning, (replay_task){log, tuning->base, MR_BASE, false}, out, err);
}

/* ---- The cost of a trial -------------------------------------------------------------------- */

/* One second is added because waits may be 0. It makes no difference to larger values. */
static double log_ratio(double value, double reference)
{
    return log((value + 1) / (reference + 1));
}

static double log_excess(const mr_tune_limit *limit, const mr_measures *measures,
                         mr_contender contender)
{
    return log_ratio(mr_objective_value(&measures[contender], limit->objective),
                     mr_limit_bound(limit, measures));
}

static mr_trial_cost cost_of(const mr_tuning *tuning, const scores *of, mr_contender contender)
{
    const mr_measures *whole = of->in[PERIODS];
    mr_trial_cost result = {0};
    for (size_t period = 0; period <= PERIODS; period++)
        result.cost += log_ratio(mr_objective_value(&of->in[period][contender], tuning->goal),
                                 mr_objective_value(&of->in[period][MR_BASE], tuning->goal)) /
                       (PERIODS + 1);
    for (size_t i = 0; i < tuning->limit_count; i++) {
        const mr_tune_limit *limit = &tuning->limits[i];
        result.excess += fmax(log_excess(limit, whole, contender), 0);
        for (size_t period = 0; period < PERIODS; period++)
            result.cost += fmax(log_excess(limit, of->in[period], contender) + MARGIN, 0) / PERIODS;
    }
    return result;
}

static mr_config *config_at(const mr_tuning *tuning, const double *at, mr_tunable *values,
                            mr_error *err)
{
    for (size_t i = 0; i < tuning->range_count; i++) {
        values[i] = tuning->ranges[i].tunable;
        values[i].value = mr_range_value(&tuning->ranges[i], at[i]);
    }
    return mr_config_vary(tuning->base, values, tuning->range_count, err);
}

static mr_trial_cost try_point(const problem *task, const double *at, mr_error *err)
{
    mr_tunable values[MR_TUNED_VALUES_MAX];
    scores found = task->references;
    mr_config *config = config_at(task->tuning, at, values, err);
    bool done =
        config && replay(task->tuning, (replay_task){&task->fitted, config, MR_WINNER, true},
                         &found, err) == 0;
    mr_config_free(config);
    return done ? cost_of(task->tuning, &found, MR_WINNER) : (mr_trial_cost){INFINITY, INFINITY};
}

static mr_trial_cost evaluate_point(const void *task, const double *at)
{
    mr_error ignored;
    return try_point(task, at, &ignored);
}

/* ---- Choosing and testing ------------------------------------------------------------------- */

/* The base stays unless a trial keeps the limits better, or as well and does better at the goal. */
static int choose(const problem *task, const mr_tune_trial *trials, const mr_tune_trial *chosen,
                  mr_tuned *tuned, mr_error *err)
{
    const mr_tuning *tuning = task->tuning;
    size_t count = tuning->search.trials;
    while (tuned->failed_trials < count &&
           isinf(trials[count - tuned->failed_trials - 1].result.cost))
        tuned->failed_trials++;
    if (tuned->failed_trials)
        try_point(task, trials[count - tuned->failed_trials].at, &tuned->failure);
    if (tuned->failed_trials == count)
        return mr_fail(err, MR_EPOLICY, "every trial failed: %s", tuned->failure.text);

    scores found = task->references;
    tuned->winner = config_at(tuning, chosen->at, tuned->values, err);
    if (!tuned->winner ||
        replay(tuning, (replay_task){&task->fitted, tuned->winner, MR_WINNER, false}, &found, err) <
            0)
        return -1;
    const mr_measures *whole = found.in[PERIODS];
    mr_trial_cost winner = {cost_of(tuning, &found, MR_WINNER).excess,
                            mr_objective_value(&whole[MR_WINNER], tuning->goal)};
    mr_trial_cost base = {cost_of(tuning, &found, MR_BASE).excess,
                          mr_objective_value(&whole[MR_BASE], tuning->goal)};
    bool is_sure =
        winner.excess < base.excess || mr_sure_direction(&whole[MR_BASE], &whole[MR_WINNER],
                                                         mr_objectives[tuning->goal].metric) < 0;
    if (mr_costs_less(winner, base) && is_sure)
        return 0;
    tuned->was_noise = mr_costs_less(winner, base);
    tuned->is_base = true;
    for (size_t i = 0; i < tuning->range_count; i++)
        tuned->values[i] = tuning->ranges[i].tunable;
    mr_config_free(tuned->winner);
    return (tuned->winner = mr_config_vary(tuning->base, NULL, 0, err)) ? 0 : -1;
}

static int find_winner(const mr_tuning *tuning, mr_tuned *tuned, mr_error *err)
{
    problem task = {.tuning = tuning, .fitted = part_of(tuning, MR_FITTED)};
    if (replay_references(tuning, &task.fitted, &task.references, err) < 0)
        return -1;
    mr_tune_search search = tuning->search;
    search.dimensions = tuning->range_count;
    search.evaluate = evaluate_point;
    search.problem = &task;
    mr_tune_trial *trials = calloc(search.trials, sizeof *trials);
    if (!trials)
        return mr_fail_memory(err);
    int result = choose(&task, trials, mr_run_search(&search, trials), tuned, err);
    free(trials);
    return result;
}

int mr_tune(const mr_tuning *tuning, mr_tuned *tuned, mr_error *err)
{
    size_t fitted = part_of(tuning, MR_FITTED).count, unseen = tuning->log->count - fitted;
    if (MR_MIN(fitted, unseen) < FEWEST_JOBS)
        return mr_fail(err, MR_EINVAL,
                       "the log has %zu jobs to fit on and %zu to test on, and each part needs %d: "
                       "use a longer log, or another --fit",
                       fitted, unseen, FEWEST_JOBS);
    if (find_winner(tuning, tuned, err) < 0)
        return -1;
    for (mr_log_part part = 0; part < MR_LOG_PART_COUNT; part++) {
        mr_job_log log = part_of(tuning, part);
        scores found;
        if (replay_references(tuning, &log, &found, err) < 0 ||
            replay(tuning, (replay_task){&log, tuned->winner, MR_WINNER, false}, &found, err) < 0)
            return -1;
        memcpy(tuned->measures[part], found.in[PERIODS], sizeof tuned->measures[part]);
    }
    return 0;
}

int mr_goal_direction(const mr_tuning *tuning, const mr_tuned *tuned, mr_log_part part)
{
    const mr_measures *measures = tuned->measures[part];
    return mr_sure_direction(&measures[MR_BASE], &measures[MR_WINNER],
                             mr_objectives[tuning->goal].metric);
}

bool mr_keeps_limit(const mr_tuning *tuning, const mr_tuned *tuned, size_t index, mr_log_part part)
{
    const mr_tune_limit *limit = &tuning->limits[index];
    const mr_measures *measures = tuned->measures[part];
    return mr_objective_value(&measures[MR_WINNER], limit->objective) <=
           mr_limit_bound(limit, measures);
}

double mr_goal_ratio(const mr_tuning *tuning, const mr_tuned *tuned, mr_contender reference,
                     mr_log_part part)
{
    double winner = mr_objective_value(&tuned->measures[part][MR_WINNER], tuning->goal);
    double other = mr_objective_value(&tuned->measures[part][reference], tuning->goal);
    return winner == other ? 1 : winner / other;
}
