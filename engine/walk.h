/* What a listing needs of the walk, beyond the public calls. */
#ifndef MR_ENGINE_WALK_H
#define MR_ENGINE_WALK_H

#include <moonrank/engine.h>

/* How many rows a walk of the whole queue gives. It may end a walk that is under way. */
size_t mr_count_rows(mr_engine *engine);
/* Sends for what mr_explain will read of the walk's next rows. They lie all over a long queue. */
void mr_prefetch_walk(mr_engine *engine);

#endif
