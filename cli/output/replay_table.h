/* Prints the tables of `moonrank replay`. */
#ifndef MR_CLI_TABLES_REPLAY_TABLE_H
#define MR_CLI_TABLES_REPLAY_TABLE_H

#include "cli/output/terminal.h"
#include "replay/results.h"

/* A breakdown shows at most `top` classes. */
void mr_print_replays(mr_terminal *terminal, const mr_replay_results *all, size_t top);

#endif
