/* Numbers, durations, times and sizes as text, whatever the locale.
 *
 * Each parser takes the whole of `text` or rejects it. An error leaves `out` alone and says
 * "'VALUE' is not ...: expected ...", for the caller to put a place before with mr_fail_at. */
#pragma once

#include "util/buffer.h"

/* Parses a decimal integer with an optional sign. 4.0 and 1e6 are accepted; 1.5 and 0x10 are
 * not. */
int mr_parse_integer(const char *text, int64_t *out, mr_error *err);
/* Like mr_parse_integer, but the value must be from `least` to `most`. */
int mr_parse_integer_in(const char *text, int64_t least, int64_t most, int64_t *out, mr_error *err);
/* Parses a finite decimal number. */
int mr_parse_number(const char *text, double *out, mr_error *err);
/* Parses true/false, yes/no, on/off or 1/0, in any case. */
int mr_parse_boolean(const char *text, bool *out, mr_error *err);

/* What a duration without a unit means. */
typedef enum { MR_BARE_REJECTED /* Unless it is 0. */, MR_BARE_SECONDS, MR_BARE_MINUTES } mr_bare;

/* Parses 90s, 10m, 1h30m, 1.5h, 7d or 2w; Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S; and
 * "unlimited" or "infinite" in any case, as MR_UNLIMITED. The result is never negative. */
int mr_parse_duration(const char *text, mr_bare bare, mr_time *out, mr_error *err);

/* Parses Unix time, or ISO 8601 (2024-03-01, 2024-03-01T12:00, 2024-03-01 12:00:00+01:00). A time
 * without a zone is local. Fractions of a second are dropped. */
int mr_parse_time(const char *text, mr_time *out, mr_error *err);
/* Like mr_parse_time, but also accepts a duration after or before `base`, as in +6h or -1d. */
int mr_parse_time_from(const char *text, mr_time base, mr_time *out, mr_error *err);

/* Parses 4096, 512M, 1.5T, 4GB or 4 GiB into MiB, rounded up. Units are powers of 1024. */
int mr_parse_memory(const char *text, int64_t *out, mr_error *err);

/* Returned by value, so that mr_format_time(t).text can be an argument of printf. */
typedef struct {
    char text[40];
} mr_short_text;

/* Formats exactly, so that mr_parse_duration reads it back: 0s, 1m30s, 2d4h, unlimited. */
mr_short_text mr_format_duration(mr_time seconds);
/* Formats only the largest unit and the next, as in 45s, 3h 20m and 2d 4h. */
mr_short_text mr_format_duration_human(mr_time seconds);
/* Formats local time, as in 2024-03-01T12:00:00+0100, or "never" for MR_NEVER. */
mr_short_text mr_format_time(mr_time time);
/* Formats UTC, as in 2024-03-01T11:00:00Z. */
mr_short_text mr_format_time_utc(mr_time time);
mr_short_text mr_format_integer(int64_t value);
/* Formats the fewest digits that read back as `value`: 5, 0.1, 1e+300, inf, -inf, nan. */
mr_short_text mr_format_number(double value);
/* Appends what mr_format_number returns. */
void mr_put_number(mr_buffer *out, double value);
