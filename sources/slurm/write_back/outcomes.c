#include "sources/slurm/write_back/outcomes.h"

#include "util/array.h"

#include <stdlib.h>
#include <string.h>

#define CHECK_CONTROLLER ": check the controller"
#define BE_OPERATOR      ": run moonrank as an operator (sacctmgr's AdminLevel)"

typedef struct {
    const char *words;
    mr_write_outcome outcome;
    const char *advice;
} known_message;

static const known_message *look_up(const char *message)
{
    static const known_message messages[] = {
        /* If some tasks of an array fail, scontrol lists the others too. */
        {"No error", MR_WRITE_DONE, ""},
        {": Success", MR_WRITE_DONE, ""},
        {"already finished", MR_WRITE_JOB_ENDED, ""},
        {"already completing", MR_WRITE_JOB_ENDED, ""},
        {"Invalid job id", MR_WRITE_JOB_ENDED, ""},
        {"scrontab", MR_WRITE_SKIPPED, ""},
        {"DB index", MR_WRITE_PUT_OFF,
         ": slurmdbd has yet to record the job, so check its database"},
        {"try again", MR_WRITE_PUT_OFF, ""},
        {"Rate limit", MR_WRITE_PUT_OFF, ": lower slurm.write_rate"},
        {"temporarily", MR_WRITE_PUT_OFF, ""},
        {"timed out", MR_WRITE_PUT_OFF, CHECK_CONTROLLER},
        {"Unable to contact", MR_WRITE_PUT_OFF, CHECK_CONTROLLER},
        {"Zero Bytes", MR_WRITE_PUT_OFF, CHECK_CONTROLLER},
        {"standby", MR_WRITE_PUT_OFF, CHECK_CONTROLLER},
        {"denied", MR_WRITE_REJECTED, BE_OPERATOR},
        {"Invalid user", MR_WRITE_REJECTED, BE_OPERATOR},
        {"", MR_WRITE_REJECTED, ""},
    };
    const known_message *known = messages;
    while (!strcasestr(message, known->words))
        known++;
    return known;
}

mr_write_outcome mr_outcome_of_message(const char *message)
{
    return look_up(message)->outcome;
}

const char *mr_advice_for_message(const char *message)
{
    return look_up(message)->advice;
}

mr_failed_write mr_failed_writes_find(const mr_failed_writes *failed, uint32_t id)
{
    uint32_t symbol = failed ? mr_symbols_find_bytes(&failed->ids, &id, sizeof id) : MR_NONE;
    return symbol == MR_NONE ? (mr_failed_write){0} : failed->items[symbol - 1];
}

int mr_failed_writes_put(mr_failed_writes *failed, mr_failed_write entry, mr_error *err)
{
    if (MR_RESERVE(failed->items, failed->capacity, failed->ids.count + 1, err) < 0)
        return -1;
    uint32_t symbol = mr_symbols_add_bytes(&failed->ids, &entry.id, sizeof entry.id);
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    failed->items[symbol - 1] = entry;
    return 0;
}

void mr_failed_writes_clear(mr_failed_writes *failed)
{
    mr_symbols_clear(&failed->ids);
    free(failed->items);
    *failed = (mr_failed_writes){0};
}
