/* Prints the result of `moonrank tune`, as a table or as JSON. */
#pragma once

#include "cli/output/terminal.h"
#include "replay/tune/tune.h"

/* `saved_as` is the winner's file, or NULL. */
void mr_print_tuned(mr_terminal *terminal, const mr_tuning *tuning, const mr_tuned *tuned,
                    const char *saved_as);
void mr_json_tuned(mr_buffer *out, const mr_tuning *tuning, const mr_tuned *tuned,
                   const char *saved_as);
