/* Writes replays side by side as one HTML page that needs no script and no network. */
#pragma once

#include "replay/results.h"

/* `all` must have every breakdown measured. The other replays are compared with the first. */
int mr_write_report(const char *path, const mr_replay_results *all, mr_error *err);
