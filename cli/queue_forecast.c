#include "cli/queue_forecast.h"

int mr_forecast_queue(mr_queue_forecast *made, const mr_arguments *arguments,
                      const mr_ranked_queue *queue, mr_error *err)
{
    const char *obstacle = mr_why_no_forecast(queue->source->spec.kind);
    if (obstacle)
        return mr_fail(err, MR_EINVAL, "%s", obstacle);
    mr_forecast_options options = mr_forecast_options_defaults();
    made->present =
        (mr_slurm_present){queue->source, queue->config, .options = mr_library_options(arguments)};
    if (mr_slurm_present_copy_bypasses(&made->present, queue->engine, err) < 0 ||
        mr_read_slurm_present(&made->present, queue->engine, NULL, -1, err) < 0)
        return -1;
    return mr_forecast_starts(&made->forecast, &made->present.input, &options, err);
}

void mr_queue_forecast_clear(mr_queue_forecast *made)
{
    mr_start_forecast_clear(&made->forecast);
    mr_slurm_present_clear(&made->present);
}
