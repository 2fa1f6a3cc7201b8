/* Slurm knows the records of an array by raw ids, and squeue prints them as 4711_3 or 4711_[4-9].
 */
#ifndef MR_SLURM_ARRAY_ID_H
#define MR_SLURM_ARRAY_ID_H

#include <moonrank/engine.h>

/* The engine's id for `name`, for the caller to free: that of the one waiting record that holds the
 * task or tasks named, or else `name` itself. It may take the engine's walk. On failure: NULL. */
char *mr_resolve_array_id(mr_engine *engine, const char *name, mr_error *err);

#endif
