/* Finds options in sacct's SubmitLine, the only record of a job's dependencies and the like. */
#pragma once

#include "util/comma_list.h"

/* Finds the last `--name`, or `-letter` unless that is 0, before the script or command, and sets
 * `value` to its value, which may be empty. Returns false if the line lacks the option. */
bool mr_find_submit_option(const char *line, const char *name, char letter, mr_item *value);
