/* GET /api/v1/histogram: counts the ready rows by priority. The rows of one section are in order of
 * priority, so each bucket is found by bisection, and the cost does not grow with the queue. */
#include "formats/io/text.h"
#include "util/array.h"
#include "util/radix_sort.h"
#include "web/http/router.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_BUCKETS = 50, BUCKETS_MAX = 1000, ROWS_PER_RUN_MIN = 4096 };

/* Lists that are each in order of priority, and none of them empty. */
typedef struct {
    const mr_queue_snapshot *queue;
    mr_positions *lists;
    size_t count;
    size_t capacity;
    uint32_t *merged; /* The positions of the only list, if the lists had to be merged. */
} runs;

static int add_run(runs *all, mr_positions list, mr_error *err)
{
    if (MR_RESERVE(all->lists, all->capacity, all->count + 1, err) < 0)
        return -1;
    all->lists[all->count] = list;
    all->count += list.count > 0;
    return 0;
}

static int find_runs(const mr_web_snapshot *snapshot, const char *partition, runs *all,
                     mr_error *err)
{
    const mr_queue_snapshot *queue = all->queue = &snapshot->queue;
    mr_positions rest = {.count = queue->ready};
    if (partition) {
        uint32_t symbol = mr_symbols_find(&queue->jobs.texts[MR_TEXT_PARTITION].table, partition);
        rest = symbol == MR_NONE ? (mr_positions){0} : mr_ready_rows_of(&snapshot->index, symbol);
    }
    while (rest.count) {
        mr_positions section = rest;
        section.count = mr_count_at_least(queue, &rest, mr_key_section,
                                          mr_key_section(queue, mr_position_at(&rest, 0)));
        if (add_run(all, section, err) < 0)
            return -1;
        rest = (mr_positions){rest.items ? rest.items + section.count : NULL,
                              rest.first + section.count, rest.count - section.count};
    }
    return 0;
}

/* A queue tree can break the queue into so many sections that one sort is cheaper than bisecting
 * each of them for every bucket. */
static int merge_short_runs(runs *all, mr_error *err)
{
    uint32_t count = all->queue->ready;
    if (all->count <= 1 + count / ROWS_PER_RUN_MIN || !all->queue->has_queue_tree)
        return 0;
    mr_sorter sorter = {0};
    int result = mr_sorter_grow(&sorter, count, err) < 0 ? -1 : MR_RESIZE(all->merged, count, err);
    if (result == 0) {
        count = 0;
        for (const mr_positions *list = all->lists; list < all->lists + all->count; list++) {
            for (uint32_t i = 0; i < list->count; i++) {
                uint32_t position = mr_position_at(list, i);
                sorter.items[count++] =
                    (mr_sort_item){~mr_key_priority(all->queue, position), position};
            }
        }
        mr_sort(&sorter, count, all->merged);
        all->lists[0] = (mr_positions){all->merged, 0, count};
        all->count = 1;
    }
    mr_sorter_clear(&sorter);
    return result;
}

static uint32_t count_from(const runs *all, uint64_t least)
{
    uint32_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += mr_count_at_least(all->queue, &all->lists[i], mr_key_priority, least);
    return count;
}

/* The lowest priority there is from `least` on, or UINT64_MAX. */
static uint64_t lowest_from(const runs *all, uint64_t least)
{
    uint64_t lowest = UINT64_MAX;
    for (const mr_positions *list = all->lists; list < all->lists + all->count; list++) {
        uint32_t count = mr_count_at_least(all->queue, list, mr_key_priority, least);
        if (count)
            lowest = MR_MIN(lowest, mr_key_priority(all->queue, mr_position_at(list, count - 1)));
    }
    return lowest;
}

static uint64_t highest_of(const runs *all)
{
    uint64_t highest = 0;
    for (const mr_positions *list = all->lists; list < all->lists + all->count; list++)
        highest = MR_MAX(highest, mr_key_priority(all->queue, mr_position_at(list, 0)));
    return highest;
}

static bool has_few_priorities(const runs *all, int64_t most)
{
    uint64_t priority = lowest_from(all, 0);
    for (; priority != UINT64_MAX && most > 0; most--)
        priority = lowest_from(all, priority + 1);
    return priority == UINT64_MAX;
}

static void write_bucket(mr_json_writer *json, const runs *all, uint64_t from, uint64_t to)
{
    mr_json_begin_object(json, NULL);
    mr_json_integer(json, "from", (int64_t)from);
    mr_json_integer(json, "to", (int64_t)to);
    mr_json_integer(json, "count", count_from(all, from) - count_from(all, to + 1));
    mr_json_end_object(json);
}

static void write_ranges(mr_json_writer *json, const runs *all, int64_t buckets, bool logarithmic)
{
    uint64_t from = lowest_from(all, 0), end = highest_of(all) + 1;
    double low = (double)from, high = (double)end;
    for (int64_t i = 1; i <= buckets; i++) {
        double part = (double)i / (double)buckets;
        double edge = logarithmic ? low * pow(high / low, part) : low + (high - low) * part;
        uint64_t next = i == buckets ? end : MR_MIN((uint64_t)edge, end);
        if (next > from)
            write_bucket(json, all, from, next - 1);
        from = MR_MAX(from, next);
    }
}

static void write_histogram(mr_request *request, const runs *all, int64_t buckets, bool logarithmic)
{
    bool exact = has_few_priorities(all, buckets);
    mr_json_writer json = mr_reply_object(request);
    mr_json_integer(&json, "now", all->queue->now);
    mr_json_integer(&json, "total", count_from(all, 0));
    mr_json_boolean(&json, "exact", exact);
    mr_json_begin_array(&json, "buckets");
    if (!exact)
        write_ranges(&json, all, buckets, logarithmic);
    for (uint64_t priority = 0; exact && (priority = lowest_from(all, priority + 1)) != UINT64_MAX;)
        write_bucket(&json, all, priority, priority);
    mr_json_end_array(&json);
    mr_json_end_object(&json);
}

mr_route_result mr_serve_histogram(mr_request *request, mr_error *err)
{
    int64_t buckets = DEFAULT_BUCKETS;
    const char *scale = mr_request_param(request, "scale");
    bool logarithmic = scale && strcmp(scale, "log") == 0;
    if (scale && !logarithmic && strcmp(scale, "linear") != 0)
        return mr_fail(err, MR_EINVAL, "scale: '%s' is not linear or log", mr_excerpt(scale).text);
    if (mr_request_integer(request, "buckets", 1, BUCKETS_MAX, &buckets, err) < 0)
        return MR_REJECTED;
    const char *partition = mr_request_param(request, "partition");
    if (partition && strchr(partition, ','))
        return mr_fail(err, MR_EINVAL, "partition: give one name, or none for the whole queue");
    runs all = {0};
    int result = find_runs(request->snapshot, partition, &all, err);
    if (result == 0)
        result = merge_short_runs(&all, err);
    if (result == 0)
        write_histogram(request, &all, buckets, logarithmic);
    free(all.lists);
    free(all.merged);
    return result;
}
