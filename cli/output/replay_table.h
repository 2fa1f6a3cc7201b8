/* Prints the tables of `moonrank replay`. */
#pragma once

#include "cli/output/terminal.h"
#include "replay/results.h"

/* A breakdown shows at most `top` classes. */
void mr_print_replays(mr_terminal *terminal, const mr_replay_results *all, size_t top);
