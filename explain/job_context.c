#include "explain/job_context.h"

#include "explain/copy.h"
#include "explain/filter.h"
#include "formats/io/text.h"
#include "util/array.h"

#include <stdlib.h>

static int add_place(mr_engine *engine, const mr_row *row, mr_inquiry *inquiry, mr_error *err)
{
    if (MR_RESERVE(inquiry->places, inquiry->capacity, inquiry->count + 1, err) < 0)
        return -1;
    mr_job_context *place = &inquiry->places[inquiry->count];
    place->row = *row;
    place->why = mr_copy_explanation(engine, row->id, row->partition, err);
    if (!place->why)
        return -1;
    place->row.id = place->why->job->id;
    place->row.partition = place->why->partition;
    inquiry->count++;
    return 0;
}

/* Notes how a ready row stands to `place`. */
static int count_row(mr_engine *engine, const mr_row *row, mr_job_context *place, mr_error *err)
{
    place->ready_rows++;
    place->higher_tier_rows += row->tier > place->row.tier;
    if (strcmp(row->partition, place->row.partition) != 0)
        return 0;
    place->partition_ready_rows++;
    place->reserved_rows += *mr_or_empty(mr_get_job(engine, row->id)->reservation) != '\0';
    if (!mr_is_job_ahead(row->partition_rank, place->row.partition_rank))
        return 0;
    const mr_explanation *why = mr_explain(engine, row->id, row->partition, err);
    if (!why)
        return -1;
    mr_add_job_ahead(&place->rivals, why);
    return 0;
}

int mr_reject_inquiry(const mr_job *job, const char *id, const char *partitions, mr_error *err)
{
    if (!job)
        return mr_fail(err, MR_ENOENT, "there is no job '%s' in the queue", mr_excerpt(id).text);
    if (job->state == MR_RUNNING)
        return mr_fail(err, MR_ESTATE, "job '%s' is running: only a waiting job has a priority",
                       mr_excerpt(id).text);
    return mr_fail(err, MR_ENOENT, "job '%s' is not in partition '%s': it asks for '%s'",
                   mr_excerpt(id).text, mr_excerpt(mr_or_empty(partitions)).text,
                   mr_excerpt(mr_or_empty(job->partitions)).text);
}

int mr_inquire(mr_engine *engine, const char *id, const char *partitions, mr_inquiry *inquiry,
               mr_error *err)
{
    const mr_row *row;
    for (mr_walk(engine, NULL); (row = mr_next_row(engine));) {
        if (strcmp(row->id, id) == 0 && mr_filter_admits(partitions, row->partition) &&
            add_place(engine, row, inquiry, err) < 0)
            return -1;
    }
    if (!inquiry->count)
        return mr_reject_inquiry(mr_get_job(engine, id), id, partitions, err);
    for (mr_walk(engine, NULL); (row = mr_next_row(engine)) && row->rank;) {
        for (size_t i = 0; i < inquiry->count; i++) {
            if (count_row(engine, row, &inquiry->places[i], err) < 0)
                return -1;
        }
    }
    return 0;
}

void mr_clear_inquiry(mr_inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->count; i++)
        mr_free_explanation(inquiry->places[i].why);
    free(inquiry->places);
    *inquiry = (mr_inquiry){0};
}
