/* A copy of an explanation that owns its job and its texts, and so outlives the engine's. */
#ifndef MR_FORMATS_KEPT_H
#define MR_FORMATS_KEPT_H

#include <moonrank/engine.h>

/* What mr_explain gives, with each site factor's score filled in. On failure: NULL. */
const mr_explanation *mr_keep_explanation(mr_engine *engine, const char *id, const char *partition,
                                          mr_error *err);
/* Only for what mr_keep_explanation gave. Accepts NULL. */
void mr_free_explanation(const mr_explanation *why);

#endif
