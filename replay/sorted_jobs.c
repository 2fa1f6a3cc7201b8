#include "replay/sorted_jobs.h"

#include "util/array.h"

#include <stdlib.h>
#include <string.h>

/* Up to here, moving entries one by one beats a search and a call of memmove. */
enum { SHORT_LIST = 32 };

void mr_sorted_jobs_clear(mr_sorted_jobs *list)
{
    free(list->entries);
}

/* A binary search with no branch to mispredict. The list is not empty. */
static size_t count_greater(const mr_sorted_jobs *list, int64_t key)
{
    size_t low = 0;
    for (size_t left = list->count; left > 1; left -= left / 2)
        low += list->entries[low + left / 2].key > key ? left / 2 : 0;
    return low + (list->entries[low].key > key);
}

int mr_sorted_jobs_add(mr_sorted_jobs *list, int64_t key, const mr_logged_job *job, mr_error *err)
{
    if (list->count == list->capacity &&
        MR_RESERVE(list->entries, list->capacity, list->count + 1, err) < 0)
        return -1;
    mr_sorted_job *entries = list->entries;
    size_t position = list->count;
    if (position > SHORT_LIST) {
        position = count_greater(list, key);
        memmove(&entries[position + 1], &entries[position],
                (list->count - position) * sizeof *entries);
    }
    for (; position > 0 && entries[position - 1].key <= key; position--)
        entries[position] = entries[position - 1];
    entries[position] = (mr_sorted_job){key, job};
    list->count++;
    return 0;
}

static void remove_from_short(mr_sorted_jobs *list, const mr_logged_job *job)
{
    mr_sorted_job *entry = &list->entries[--list->count];
    for (mr_sorted_job moving = *entry; moving.job != job;) {
        mr_sorted_job displaced = *--entry;
        *entry = moving;
        moving = displaced;
    }
}

void mr_sorted_jobs_remove(mr_sorted_jobs *list, int64_t key, const mr_logged_job *job)
{
    if (list->count <= SHORT_LIST) {
        remove_from_short(list, job);
        return;
    }
    size_t position = count_greater(list, key - 1) - 1;
    while (list->entries[position].job != job)
        position--;
    mr_sorted_job *entry = &list->entries[position];
    memmove(entry, entry + 1, (--list->count - position) * sizeof *entry);
}
