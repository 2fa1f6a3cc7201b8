/* Splits a line of Standard Workload Format into its fields. */
#pragma once

#include <stddef.h>

/* Ends each field of the string `line` with a NUL, and points `fields` at the first `most` of them.
 * Fields are separated by spaces and tabs, and one that begins with a semicolon begins a comment.
 * Returns how many fields there are, which may be more than `most`. */
size_t mr_split_swf_fields(char *line, size_t length, const char **fields, size_t most);
