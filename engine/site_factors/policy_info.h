/* A site factor's description of itself, which commands and the web page display. */
#pragma once

#include <moonrank/base.h>

typedef struct {
    const char *name;
    const char *type; /* "number", "duration", "time", "string", "boolean", "table" or "file". */
    const char *help;
    const char *default_text; /* Empty if it has no default. */
    const char *value_text;   /* A long table is cut short. */
    bool given;               /* Whether the configuration sets it. */
} mr_policy_param;

/* No string here is NULL. */
typedef struct {
    const char *label;  /* The shipped policy's file name, the path, or "formula". */
    const char *origin; /* "shipped", "file", "formula" or "string". It is a constant. */
    const char *description;
    const char *source;
    char hash[17];                 /* Of the source, in hex. It is not cryptographic. */
    const mr_policy_param *params; /* In order of name. */
    size_t param_count;
    size_t example_count;
    bool native;        /* As of the last update. Before the first it is false. */
    int line;           /* The line that keeps the policy interpreted, or 0. */
    const char *reason; /* Why it is interpreted; empty if it is native. */
} mr_policy_info;
