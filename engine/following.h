/* For an engine that follows another scheduler's queue, and reads it again and again. */
#ifndef MR_ENGINE_FOLLOWING_H
#define MR_ENGINE_FOLLOWING_H

#include <moonrank/engine.h>

/* Swaps in `rules`, which have no site factors, and keeps those in force with all their state.
 * Usage is what `rules` say at `now`: the other scheduler keeps the accounts. A
 * pass must follow. Takes `rules`, even on failure. O(jobs). */
int mr_rebase(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err);

/* Submits, changes and cancels jobs until the engine has those of `model`. Jobs that are the same
 * in both are not touched. After a failure, some of that has been done. O(jobs). */
int mr_mirror(mr_engine *engine, mr_engine *model, mr_time now, mr_error *err);

#endif
