#include "replay/sorted_jobs.h"

#include "util/array.h"

#include <stdlib.h>
#include <string.h>

/* Up to here, moving entries one by one beats a search and a call of memmove. */
enum { SHORT_ROSTER = 32 };

void mr_sorted_jobs_clear(mr_sorted_jobs *roster)
{
    free(roster->entries);
}

/* A binary search with no branch to mispredict. The roster is not empty. */
static size_t count_greater(const mr_sorted_jobs *roster, int64_t key)
{
    size_t low = 0;
    for (size_t left = roster->count; left > 1; left -= left / 2)
        low += roster->entries[low + left / 2].key > key ? left / 2 : 0;
    return low + (roster->entries[low].key > key);
}

int mr_sorted_jobs_add(mr_sorted_jobs *roster, int64_t key, const mr_logged_job *job, mr_error *err)
{
    if (roster->count == roster->capacity &&
        MR_RESERVE(roster->entries, roster->capacity, roster->count + 1, err) < 0)
        return -1;
    mr_sorted_job *entries = roster->entries;
    size_t place = roster->count;
    if (place > SHORT_ROSTER) {
        place = count_greater(roster, key);
        memmove(&entries[place + 1], &entries[place], (roster->count - place) * sizeof *entries);
    }
    for (; place > 0 && entries[place - 1].key <= key; place--)
        entries[place] = entries[place - 1];
    entries[place] = (mr_sorted_job){key, job};
    roster->count++;
    return 0;
}

static void remove_from_short(mr_sorted_jobs *roster, const mr_logged_job *job)
{
    mr_sorted_job *entry = &roster->entries[--roster->count];
    for (mr_sorted_job moving = *entry; moving.job != job;) {
        mr_sorted_job displaced = *--entry;
        *entry = moving;
        moving = displaced;
    }
}

void mr_sorted_jobs_remove(mr_sorted_jobs *roster, int64_t key, const mr_logged_job *job)
{
    if (roster->count <= SHORT_ROSTER) {
        remove_from_short(roster, job);
        return;
    }
    size_t place = count_greater(roster, key - 1) - 1;
    while (roster->entries[place].job != job)
        place--;
    mr_sorted_job *entry = &roster->entries[place];
    memmove(entry, entry + 1, (--roster->count - place) * sizeof *entry);
}
