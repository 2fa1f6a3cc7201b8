#include "sched/forecast/forecast.h"

#include "sched/forecast/jobs_ahead.h"
#include "sched/forecast/runs.h"

#include <stdlib.h>

/* Whether the job is waiting, and is not a later task of the same entry in the queue. */
static bool is_listed(const mr_forecast_input *input, uint32_t job)
{
    return input->jobs[job].job.state != MR_RUNNING &&
           (job == 0 || input->notes[job].id != input->notes[job - 1].id);
}

static mr_cause cause_of(const mr_start_forecast *forecast, uint32_t job)
{
    const mr_slurm_notes *notes = &forecast->input.notes[job];
    mr_cause cause = {.partition = MR_NONE, .until = MR_NEVER};
    if (!notes->has_failed_dependency && !notes->has_unknown_limit)
        return mr_sched_cause(forecast->present, job);
    cause.code = notes->has_failed_dependency ? MR_CAUSE_DEPENDENCY : MR_CAUSE_LIMIT;
    cause.is_unsatisfiable = notes->has_failed_dependency;
    return cause;
}

static int find_causes(mr_start_forecast *forecast, const mr_forecast_options *options,
                       mr_error *err)
{
    const mr_forecast_input *input = &forecast->input;
    const mr_forecast_pace *pace = &options->pace;
    mr_sched_options at_now = {.now = input->now, .keeps_impossible_jobs = true};
    mr_rules *rules = input->make_rules(input->data, true, err);
    if (!rules || !(forecast->present = mr_sched_new(input->cluster, rules, input->jobs,
                                                     input->count, &at_now, err)))
        return -1;
    bool is_for_all = options->only_job == MR_NONE;
    if (!(forecast->starts = calloc(is_for_all ? input->count + 1 : 1, sizeof *forecast->starts)))
        return mr_fail_memory(err);
    for (uint32_t job = 0; job < input->count; job++) {
        if (job % 256 == 0 && pace->may_go_on && !pace->may_go_on(pace->data))
            return mr_fail(err, MR_ESTATE, "the forecast was abandoned");
        if (is_for_all ? is_listed(input, job) : job == options->only_job)
            forecast->starts[forecast->count++] =
                (mr_job_start){input->notes[job].id, job, .cause = cause_of(forecast, job)};
    }
    return mr_count_jobs_ahead(forecast, err);
}

static int compare_starts(const void *left, const void *right)
{
    const mr_job_start *a = left, *b = right;
    if (a->start.expected != b->start.expected)
        return a->start.expected < b->start.expected ? -1 : 1;
    return (a->job > b->job) - (a->job < b->job);
}

static int add_id(mr_start_forecast *forecast, const char *id, uint32_t start, mr_error *err)
{
    uint32_t symbol = mr_symbols_add(&forecast->ids, id);
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    forecast->start_of_id[symbol] = start;
    return 0;
}

static int index_ids(mr_start_forecast *forecast, mr_error *err)
{
    const mr_forecast_input *input = &forecast->input;
    if (!(forecast->start_of_id = calloc(input->count + forecast->count + 1, sizeof(uint32_t))))
        return mr_fail_memory(err);
    for (uint32_t i = 0; i < forecast->count; i++) {
        const mr_job_start *start = &forecast->starts[i];
        if (add_id(forecast, start->id, i, err) < 0)
            return -1;
        for (uint32_t job = start->job; job < input->count && input->notes[job].id == start->id;
             job++) {
            if (add_id(forecast, input->jobs[job].job.id, i, err) < 0)
                return -1;
        }
    }
    return 0;
}

int mr_forecast_starts(mr_start_forecast *forecast, const mr_forecast_input *input,
                       const mr_forecast_options *options, mr_error *err)
{
    forecast->input = *input;
    if (find_causes(forecast, options, err) < 0 || mr_run_forecast(forecast, options, err) < 0)
        return -1;
    qsort(forecast->starts, forecast->count, sizeof *forecast->starts, compare_starts);
    return index_ids(forecast, err);
}

void mr_start_forecast_clear(mr_start_forecast *forecast)
{
    mr_sched_free(forecast->present);
    mr_symbols_clear(&forecast->ids);
    free(forecast->starts);
    free(forecast->expected);
    free(forecast->plan);
    free(forecast->start_of_id);
    *forecast = (mr_start_forecast){0};
}

/* squeue prints the waiting tasks of an array as 4711_[4-9], which stands for the array's id. */
const mr_job_start *mr_find_start(const mr_start_forecast *forecast, const char *id)
{
    const char *tasks = strstr(id, "_[");
    uint32_t symbol =
        mr_symbols_find_bytes(&forecast->ids, id, tasks ? (size_t)(tasks - id) : strlen(id));
    return symbol && symbol != MR_NONE ? &forecast->starts[forecast->start_of_id[symbol]] : NULL;
}
