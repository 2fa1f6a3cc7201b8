#include "sources/slurm/accounting/backfills.h"

#include "formats/io/text.h"
#include "formats/job_file/table.h"
#include "formats/values/scan.h"
#include "formats/values/units.h"
#include "sources/slurm/accounting/cluster_filter.h"
#include "util/array.h"

#include <stdlib.h>

void mr_backfills_clear(mr_backfills *list)
{
    mr_symbols_clear(&list->partitions);
    free(list->items);
    free(list->keys);
    free(list->levels);
    *list = (mr_backfills){0};
}

int mr_backfills_add(mr_backfills *list, const char *partition, mr_backfill_start start,
                     mr_error *err)
{
    if ((start.partition = mr_symbols_keep(&list->partitions, &partition, err)) == MR_NONE ||
        MR_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    list->items[list->count++] = start;
    return 0;
}

int mr_backfills_copy(mr_backfills *list, const mr_backfills *from, mr_time first, mr_time end,
                      mr_error *err)
{
    for (size_t i = 0; i < from->count; i++) {
        mr_backfill_start item = from->items[i];
        const char *partition = mr_symbols_text(&from->partitions, item.partition);
        if (item.start >= first && item.start < end &&
            mr_backfills_add(list, partition, item, err) < 0)
            return -1;
    }
    return 0;
}

/* ---- Reading sacct's output ----------------------------------------------------------------- */

typedef struct {
    mr_backfills *list;
    mr_cluster_filter clusters;
    mr_time first;
    mr_symbols runs; /* The id and start of each, since saved outputs may overlap. */
    bool has_running_job;
} row_reader;

static int check_header(const mr_job_file_table *table, const mr_table_row *header, mr_error *err)
{
    static const char *const needed[] = {"JobID", "Partition", "Start", "End", "Priority"};
    (void)table;
    for (size_t i = 0; i < MR_COUNT(needed); i++) {
        bool has_column = false;
        for (size_t k = 0; k < header->count; k++)
            has_column |= mr_same_word(header->cells[k], needed[i]);
        if (!has_column)
            return mr_fail(err, MR_EINVAL,
                           "job.bypassed needs the column %s: add it to sacct's --format, or use "
                           "moonrank slurm capture --history",
                           needed[i]);
    }
    return 0;
}

/* Returns 1 for a run that no earlier row has shown, 0 for a repeat, or -1. */
static int note_run(row_reader *r, const char *id, mr_time start, mr_error *err)
{
    struct {
        mr_time start;
        char id[56];
    } key = {start, ""};
    memcpy(key.id, id, strnlen(id, sizeof key.id));
    size_t known = r->runs.count;
    if (mr_symbols_add_bytes(&r->runs, &key, sizeof key) == MR_NONE)
        return mr_fail_memory(err);
    return r->runs.count > known;
}

static uint32_t array_of(const char *id)
{
    int64_t number = 0;
    return mr_scan_digits(&id, &number) && *id == '_' ? (uint32_t)number : 0;
}

/* Slurm flags each start with the scheduler that made it, and a job that never started with none.
 */
static bool was_backfilled(const mr_job_file_table *table, mr_time start, mr_time end)
{
    const char *flags = mr_job_table_named(table, "Flags");
    return *flags ? strstr(flags, "SchedBackfill") != NULL : start != end;
}

static int take_row(void *data, const mr_job_file_table *table, mr_job_builder *builder,
                    mr_error *err)
{
    row_reader *r = data;
    const char *id = mr_job_table_cell(table, MR_COLUMN_JOB_ID);
    int64_t start, end, priority;
    if (!mr_cluster_filter_accepts(&r->clusters, table))
        return 0;
    if (mr_job_table_number(table, MR_COLUMN_START, &start, err) < 0 ||
        mr_job_table_number(table, MR_COLUMN_END, &end, err) < 0)
        return -1;
    r->has_running_job |= start > 0 && end <= 0;
    if (start <= 0 || start < r->first || !was_backfilled(table, start, end))
        return 0;
    if (mr_parse_integer_in(mr_job_table_named(table, "Priority"), 0, UINT32_MAX, &priority, err) <
        0)
        return mr_fail_at(err, "Priority");
    int is_new = note_run(r, id, start, err);
    mr_backfill_start run = {
        .array_id = array_of(id), .start = start, .priority = (uint32_t)priority};
    return is_new <= 0 ? is_new : mr_backfills_add(r->list, builder->job.partitions, run, err);
}

int mr_backfills_read(mr_backfills *list, mr_input *input, const char *cluster_name, mr_time first,
                      mr_error *err)
{
    row_reader rows = {list, {.own = cluster_name}, .first = first};
    mr_job_parser parser = {.reader = &(mr_job_reader){0}, .name = mr_input_name(input)};
    mr_job_table_reader reader = {check_header, take_row, &rows, .is_log = true};
    int result = mr_read_job_table(&parser, input, &reader, err);
    mr_job_parser_clear(&parser);
    mr_symbols_clear(&rows.runs);
    if (result == 0)
        result = mr_cluster_filter_check(&rows.clusters, mr_input_name(input), err);
    return result < 0 ? -1 : rows.has_running_job;
}

/* ---- Counting ------------------------------------------------------------------------------- */

static int compare_keys(const void *left, const void *right)
{
    const mr_backfill_start *a = left, *b = right;
    if (a->partition != b->partition)
        return a->partition < b->partition ? -1 : 1;
    if (a->array_id != b->array_id)
        return a->array_id < b->array_id ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* Merges the two sorted halves of `from`. */
static void merge_halves(uint32_t *to, const uint32_t *from, size_t half)
{
    for (size_t left = 0, right = half; left + right < 3 * half;)
        *to++ = right == 2 * half || (left < half && from[left] <= from[right]) ? from[left++]
                                                                                : from[right++];
}

int mr_backfills_index(mr_backfills *list, mr_error *err)
{
    size_t count = 0, level_count = 1;
    if (MR_RESIZE(list->keys, 2 * list->count + 1, err) < 0)
        return -1;
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].array_id)
            list->keys[count++] = list->items[i];
        list->keys[count] = list->items[i];
        list->keys[count++].array_id = 0;
    }
    qsort(list->keys, count, sizeof *list->keys, compare_keys);
    while (count >> level_count)
        level_count++;
    if (MR_RESIZE(list->levels, level_count * count + 1, err) < 0)
        return -1;
    uint32_t *level = list->levels;
    for (size_t i = 0; i < count; i++)
        level[i] = list->keys[i].priority;
    for (size_t half = 1; 2 * half <= count; half *= 2, level += count) {
        for (size_t first = 0; first + 2 * half <= count; first += 2 * half)
            merge_halves(level + count + first, level + first, half);
    }
    list->key_count = count;
    return 0;
}

static size_t first_key_after(const mr_backfills *list, mr_backfill_start key)
{
    size_t low = 0;
    for (size_t high = list->key_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&list->keys[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t count_below(const uint32_t *sorted, size_t count, uint32_t priority)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sorted[middle] < priority)
            low = middle + 1;
        else
            high = middle;
    }
    return (int64_t)low;
}

/* Counts the keys of the partition and array of `job` that have a later start and a lower priority.
 * Their range is made up of at most two blocks from each level. */
static int64_t count_keys(const mr_backfills *list, mr_backfill_start job)
{
    size_t first = first_key_after(list, job);
    size_t end =
        first_key_after(list, (mr_backfill_start){job.partition, job.array_id, MR_NEVER, 0});
    int64_t count = 0;
    const uint32_t *level = list->levels;
    for (size_t size = 1; first < end; size *= 2, level += list->key_count) {
        if (first & size) {
            count += count_below(level + first, size, job.priority);
            first += size;
        }
        if (end & size) {
            end -= size;
            count += count_below(level + end, size, job.priority);
        }
    }
    return count;
}

int64_t mr_backfills_count(const mr_backfills *list, const char *partition, mr_time since,
                           mr_job_standing job)
{
    mr_backfill_start key = {mr_symbols_find(&list->partitions, partition), 0, since, job.priority};
    int64_t all = count_keys(list, key);
    key.array_id = job.array_id;
    return all && job.array_id ? all - count_keys(list, key) : all;
}

int64_t mr_backfills_count_for_slot(const mr_backfills *list, const mr_jobs *jobs, uint32_t slot,
                                    mr_job_standing job)
{
    double since = jobs->numbers[MR_NUMBER_ACCRUES_FROM][slot];
    if (mr_jobs_state(jobs, slot) != MR_READY || since > MR_AMOUNT_MAX)
        return 0;
    return mr_backfills_count(list, mr_jobs_text(jobs, MR_TEXT_PARTITION, slot), (mr_time)since,
                              job);
}
