/* One job's breakdown, and its comparison with another. */
#include "explain/overtake.h"
#include "formats/io/text.h"
#include "util/os/clock.h"
#include "web/http/router.h"
#include "web/snapshot/job_context.h"

#include <stdlib.h>

/* A pass keeps points alone, so the scores behind them are asked for again. If the engine has moved
 * on and gives other points, the score stays unknown. */
static void add_scores(mr_engine *engine, mr_explained *room)
{
    const mr_explanation *why = &room->why;
    const mr_explanation *fresh = mr_forecast(engine, why->job->id, why->partition, why->now, NULL);
    for (size_t i = 0; fresh && i < MR_MIN(fresh->site_part_count, why->site_part_count); i++) {
        mr_site_part *part = &room->site_parts[i];
        if (!part->error && fresh->site_parts[i]->points == part->points)
            part->score = fresh->site_parts[i]->score;
    }
}

/* The last of `count` positions is the other job's, if `has_other`. */
static int write_report(mr_request *request, const uint32_t *positions, size_t count,
                        bool has_other, mr_job_context *places, mr_explained *rooms, mr_error *err)
{
    double deadline = mr_monotonic_seconds() + MR_FORECAST_SECONDS;
    for (size_t i = 0; i < count; i++) {
        mr_fill_job_context(request, positions[i], &places[i], &rooms[i]);
        if (mr_monotonic_seconds() < deadline)
            add_scores(request->engine, &rooms[i]);
    }
    mr_job_report report = {.settings = &request->board->still.settings,
                            .places = places,
                            .place_count = count - has_other};
    if (has_other && mr_compare_with(request->engine, &report, &places[count - 1],
                                     mr_monotonic_seconds() + MR_FORECAST_SECONDS, err) < 0)
        return -1;
    mr_json_job_report(&request->reply, &report);
    return 0;
}

mr_route_result mr_serve_job(mr_request *request, mr_error *err)
{
    const char *id, *partitions = mr_request_param(request, "partition");
    const char *versus = mr_request_param(request, "vs");
    mr_job_positions own, other;
    if (mr_request_job_id(request, &id, err) < 0 || mr_check_names(partitions, err) < 0)
        return MR_REJECTED;
    if (mr_find_positions(request->board, id, partitions, &own, err) < 0)
        return mr_await_publication(request, id);
    if (versus && mr_find_positions(request->board, versus, partitions, &other, err) < 0)
        return mr_await_publication(request, versus);
    if (!request->engine)
        return MR_DEFER;

    uint32_t positions[MR_COUNT(own.items) + 1];
    size_t count = own.count;
    memcpy(positions, own.items, count * sizeof *positions);
    if (versus)
        positions[count++] = other.items[0];
    mr_job_context *places = calloc(count, sizeof *places);
    mr_explained *rooms = calloc(count, sizeof *rooms);
    int result = places && rooms
                     ? write_report(request, positions, count, versus != NULL, places, rooms, err)
                     : mr_fail_memory(err);
    free(places);
    free(rooms);
    return result;
}
