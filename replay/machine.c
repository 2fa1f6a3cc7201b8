#include "replay/machine.h"

#include <stdlib.h>
#include <string.h>

void mr_machine_clear(mr_machine *machine)
{
    free(machine->limits.items);
    free(machine->ends.items);
}

/* How many endings are later than `time`. */
static size_t count_later(const mr_timetable *table, mr_time time)
{
    if (!table->count)
        return 0;
    size_t low = 0;
    for (size_t left = table->count; left > 1; left -= left / 2)
        low += table->items[low + left / 2].time > time ? left / 2 : 0;
    return low + (table->items[low].time > time);
}

static int add(mr_timetable *table, mr_ending ending, mr_error *err)
{
    if (table->count == table->capacity &&
        MR_RESERVE(table->items, table->capacity, table->count + 1, err) < 0)
        return -1;
    size_t place = count_later(table, ending.time);
    memmove(&table->items[place + 1], &table->items[place],
            (table->count++ - place) * sizeof ending);
    table->items[place] = ending;
    return 0;
}

int mr_machine_start(mr_machine *machine, const mr_logged_job *job, mr_time now, mr_error *err)
{
    machine->idle -= job->cpus;
    if (add(&machine->limits, (mr_ending){now + job->time_limit, job}, err) < 0)
        return -1;
    return add(&machine->ends, (mr_ending){now + job->run, job}, err);
}

void mr_machine_release(mr_machine *machine, const mr_logged_job *job, mr_time start)
{
    mr_timetable *limits = &machine->limits;
    size_t place = count_later(limits, start + job->time_limit - 1) - 1;
    while (limits->items[place].job != job)
        place--;
    memmove(&limits->items[place], &limits->items[place + 1],
            (--limits->count - place) * sizeof *limits->items);
    machine->idle += job->cpus;
}

mr_reservation mr_machine_reserve(const mr_machine *machine, int64_t cpus)
{
    mr_reservation reservation = {.spare = machine->idle - cpus};
    for (size_t i = machine->limits.count; i-- > 0;) {
        const mr_ending *ending = &machine->limits.items[i];
        if (reservation.spare >= 0 && ending->time > reservation.time)
            break;
        reservation.time = ending->time;
        reservation.spare += ending->job->cpus;
    }
    return reservation;
}
