#include "web/snapshot/job_context.h"

#include "explain/array_id.h"
#include "explain/filter.h"
#include "explain/job_context.h"
#include "util/os/clock.h"
#include "web/http/access.h"
#include "web/web.h"

static void insert_in_order(mr_job_positions *found, uint32_t position)
{
    size_t i = found->count++;
    for (; i > 0 && found->items[i - 1] > position; i--)
        found->items[i] = found->items[i - 1];
    found->items[i] = position;
}

int mr_find_positions(const mr_web_snapshot *board, const char *id, const char *partitions,
                      mr_job_positions *found, mr_error *err)
{
    const mr_queue_snapshot *still = &board->still;
    uint32_t slot = mr_find_job_or_task(&still->jobs, id);
    if (slot == MR_NONE)
        return mr_reject_inquiry(NULL, id, partitions, err);
    found->count = 0;
    for (uint32_t row = slot; row != MR_NONE; row = still->rows.next[row]) {
        if (still->position[row] != MR_NONE &&
            mr_filter_admits(partitions, mr_jobs_text(&still->jobs, MR_TEXT_PARTITION, row)))
            insert_in_order(found, still->position[row]);
    }
    if (found->count)
        return 0;
    mr_job_copy copy;
    mr_jobs_load(&still->jobs, slot, &copy);
    return mr_reject_inquiry(&copy.job, id, partitions, err);
}

mr_route_result mr_await_publication(mr_request *request, const char *id)
{
    enum { WAIT_SECONDS = 10 };
    if (!request->web->host_routes)
        return MR_REJECTED;
    if (!request->engine)
        return MR_DEFER;
    const mr_jobs *shown = &request->board->still.jobs;
    uint32_t slot = mr_find_job_or_task(shown, id);
    const mr_job *job = mr_get_job(request->engine, id);
    bool is_behind = job && (slot == MR_NONE || mr_jobs_state(shown, slot) != job->state);
    double now = mr_monotonic_seconds();
    if (request->parked_until == 0)
        request->parked_until = now + WAIT_SECONDS;
    return is_behind && now < request->parked_until ? MR_PARKED : MR_REJECTED;
}

void mr_fill_job_context(const mr_request *request, uint32_t position, mr_job_context *place,
                         mr_explained *room)
{
    const mr_web_snapshot *board = request->board;
    const mr_queue_snapshot *still = &board->still;
    uint32_t row = still->row_at[position];
    mr_positions ready = {.count = still->ready};
    uint32_t partition = mr_row_symbol(still, MR_TEXT_PARTITION, row);
    mr_positions rivals = mr_web_snapshot_partition(board, partition);
    place->row = mr_web_snapshot_row(board, position);
    place->ready_rows = ready.count;
    place->partition_ready_rows = rivals.count;
    place->reserved_rows = board->reserved_rows[partition];
    place->higher_tier_rows =
        mr_count_at_least(still, &ready, mr_key_tier, (uint64_t)place->row.tier + 1);
    size_t rank = place->row.partition_rank;
    for (size_t i = 0; i + 1 < rank; i += mr_jobs_ahead_stride(rank))
        mr_add_job_ahead(&place->rivals,
                         mr_queue_snapshot_explain(still, still->row_at[rivals.items[i]], room));
    place->why = mr_explain_to_viewer(request, row, room);
}
