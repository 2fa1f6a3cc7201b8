#include "explain/forecast_accuracy.h"

#include <math.h>

/* A mean of no values is NaN, which JSON shows as null. */
typedef struct {
    double sum;
    double count;
} mean;

static void add(mean *values, double value)
{
    values->sum += value;
    values->count++;
}

static double value_of(mean values)
{
    return values.count > 0 ? values.sum / values.count : NAN;
}

mr_forecast_accuracy mr_measure_forecasts(const mr_forecast_outcomes *outcomes)
{
    mean in_range = {0}, error = {0}, wait = {0}, slurm_error = {0}, own_error = {0};
    for (size_t i = 0; i < outcomes->count; i++) {
        const mr_forecast_outcome *outcome = &outcomes->items[i];
        const mr_recorded_forecast *forecast = &outcome->forecast;
        double miss = fabs((double)(outcome->started - forecast->expected));
        add(&in_range, forecast->early <= outcome->started &&
                           (!forecast->late || outcome->started <= forecast->late));
        add(&error, miss);
        add(&wait, (double)(outcome->started - outcome->made_at));
        if (forecast->slurm) {
            add(&slurm_error, fabs((double)(outcome->started - forecast->slurm)));
            add(&own_error, miss);
        }
    }
    return (mr_forecast_accuracy){.jobs = outcomes->count,
                                  .in_range = value_of(in_range),
                                  .mean_error = round(value_of(error)),
                                  .mean_wait = round(value_of(wait)),
                                  .slurm_jobs = (size_t)slurm_error.count,
                                  .slurm_mean_error = round(value_of(slurm_error)),
                                  .own_mean_error = round(value_of(own_error))};
}

static void write_measures(mr_json_writer *json, const mr_forecast_outcomes *outcomes)
{
    mr_forecast_accuracy accuracy = mr_measure_forecasts(outcomes);
    mr_json_integer(json, "jobs", (int64_t)accuracy.jobs);
    mr_json_number(json, "in_range", accuracy.in_range);
    mr_json_number(json, "mean_error", accuracy.mean_error);
    mr_json_number(json, "mean_wait", accuracy.mean_wait);
    mr_json_begin_object(json, "slurm");
    mr_json_integer(json, "jobs", (int64_t)accuracy.slurm_jobs);
    mr_json_number(json, "mean_error", accuracy.slurm_mean_error);
    mr_json_number(json, "own_mean_error", accuracy.own_mean_error);
    mr_json_end_object(json);
}

void mr_json_forecast_accuracy(mr_json_writer *json, const mr_forecast_outcomes *outcomes)
{
    write_measures(json, outcomes);
    mr_json_begin_array(json, "waits");
    for (size_t i = 0; i < outcomes->count; i++) {
        const mr_forecast_outcome *outcome = &outcomes->items[i];
        mr_json_begin_object(json, NULL);
        mr_json_integer(json, "expected", outcome->forecast.expected - outcome->made_at);
        mr_json_integer(json, "real", outcome->started - outcome->made_at);
        mr_json_end_object(json);
    }
    mr_json_end_array(json);
}
