/* Brings a queue snapshot's copy of the jobs and rows up to date, by copying only the rows in the
 * change log. All that can fail comes first, and leaves the copy as readers knew it. */
#pragma once

#include "engine/jobs/change_log.h"
#include "engine/jobs/rows.h"
#include "util/arena.h"

typedef struct {
    mr_jobs *jobs;
    mr_rows *rows;
    mr_arena *long_ids; /* The copy's ids point into it, so mr_ids_discard must not see them. */
    const mr_jobs *source_jobs;
    const mr_rows *source_rows;

    /* The rest starts zeroed. The slots below `kept` need no copying unless they are in `changed`.
     */
    uint32_t kept;
    const uint32_t *changed;
    uint32_t changed_count;
    mr_arena new_long_ids; /* It replaces `long_ids` if no slot is kept. */
    char *next_long_id;
    /* These replace the symbol tables that the source has renumbered. */
    mr_symbols new_tables[MR_TEXT_EXTRA + MR_EXTRA_COLUMNS_MAX];
    mr_symbols new_extra_names;
} mr_copy_update;

/* Allocates for the changes since `position` in the source's log. Position 0 copies everything. */
int mr_copy_update_prepare(mr_copy_update *update, const mr_change_log *log, uint64_t position,
                           mr_error *err);
void mr_copy_update_apply(mr_copy_update *update);
/* Call it last, whether or not the update was applied. */
void mr_copy_update_clear(mr_copy_update *update);
