/* Starts one task of an array as a job of its own. */
#pragma once

#include "engine/internal.h"

/* Starts the next task of the ready array that has `row`, in that row's partition. The array must
 * have several tasks. Returns the new job's row, or MR_NONE on failure. */
uint32_t mr_start_task(mr_engine *engine, uint32_t row, mr_error *err);
/* Undoes the array's last mr_start_task, which made the job in the slot `task`. */
void mr_return_task(mr_engine *engine, uint32_t task, uint32_t array);
