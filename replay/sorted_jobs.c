#include "replay/sorted_jobs.h"

#include "util/array.h"

#include <stdlib.h>
#include <string.h>

/* Up to here, moving entries one by one beats a search and a call of memmove. */
enum { SHORT_ROSTER = 32 };

void mr_roster_clear(mr_roster *roster)
{
    free(roster->entries);
}

/* A binary search with no branch to mispredict. The roster is not empty. */
static size_t count_greater(const mr_roster *roster, int64_t key)
{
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
    mr_roster_entry *entries = roster->entries;
    size_t place = roster->count;
    if (place > SHORT_ROSTER) {
        place = count_greater(roster, key);
        memmove(&entries[place + 1], &entries[place], (roster->count - place) * sizeof *entries);
    }
    for (; place > 0 && entries[place - 1].key <= key; place--)
        entries[place] = entries[place - 1];
    entries[place] = (mr_roster_entry){key, job};
    roster->count++;
    return 0;
}

static void remove_from_short(mr_roster *roster, const mr_logged_job *job)
{
    mr_roster_entry *entry = &roster->entries[--roster->count];
    for (mr_roster_entry moving = *entry; moving.job != job;) {
        mr_roster_entry displaced = *--entry;
        *entry = moving;
        moving = displaced;
    }
}

void mr_roster_remove(mr_roster *roster, int64_t key, const mr_logged_job *job)
{
    if (roster->count <= SHORT_ROSTER) {
        remove_from_short(roster, job);
        return;
    }
    size_t place = count_greater(roster, key - 1) - 1;
    while (roster->entries[place].job != job)
        place--;
    mr_roster_entry *entry = &roster->entries[place];
    memmove(entry, entry + 1, (--roster->count - place) * sizeof *entry);
}
