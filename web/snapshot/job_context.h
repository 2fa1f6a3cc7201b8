/* A job's rows on a board, with the queue around them. It gives what mr_inquire would, but from the
 * board's indexes, at a cost that does not grow with the queue. */
#ifndef MR_WEB_SNAPSHOT_JOB_CONTEXT_H
#define MR_WEB_SNAPSHOT_JOB_CONTEXT_H

#include "engine/queue_snapshot.h"
#include "web/http/request.h"

typedef struct {
    uint32_t items[MR_JOB_PARTITIONS_MAX]; /* In the order of the queue. */
    size_t count;
} mr_job_positions;

/* Of a pending job's rows in `partitions` (names with commas, or NULL for all). */
int mr_find_positions(const mr_web_snapshot *board, const char *id, const char *partitions,
                      mr_job_positions *found, mr_error *err);
/* Follows its failure. A client that has just submitted or requeued the job through the host's
 * routes must not hear that there is none, so the request waits until the board has caught up. */
mr_route_result mr_await_publication(mr_request *request, const char *id);

/* Fills a zeroed place, as the viewer may see it. Its explanation goes in `room`. */
void mr_fill_job_context(const mr_request *request, uint32_t position, mr_job_context *place,
                         mr_explained *room);

#endif
