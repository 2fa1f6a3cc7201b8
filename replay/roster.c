#include "replay/roster.h"

#include <stdlib.h>
#include <string.h>

void mr_roster_clear(mr_roster *roster)
{
    free(roster->entries);
}

/* A binary search with no branch to mispredict. */
static size_t count_greater(const mr_roster *roster, int64_t key)
{
    if (!roster->count)
        return 0;
    size_t low = 0;
    for (size_t left = roster->count; left > 1; left -= left / 2)
        low += roster->entries[low + left / 2].key > key ? left / 2 : 0;
    return low + (roster->entries[low].key > key);
}

int mr_roster_add(mr_roster *roster, int64_t key, const mr_logged_job *job, mr_error *err)
{
    if (roster->count == roster->capacity &&
        MR_RESERVE(roster->entries, roster->capacity, roster->count + 1, err) < 0)
        return -1;
    size_t place = count_greater(roster, key);
    mr_roster_entry *entry = &roster->entries[place];
    memmove(entry + 1, entry, (roster->count++ - place) * sizeof *entry);
    *entry = (mr_roster_entry){key, job};
    return 0;
}

void mr_roster_remove(mr_roster *roster, int64_t key, const mr_logged_job *job)
{
    size_t place = count_greater(roster, key - 1) - 1;
    while (roster->entries[place].job != job)
        place--;
    mr_roster_entry *entry = &roster->entries[place];
    memmove(entry, entry + 1, (--roster->count - place) * sizeof *entry);
}
