/* The keys of a configuration, as tables. They drive the check for unknown keys, libcyaml's schema,
 * the parsing of values and where those are stored. A new key is a new row in keys.c. */
#pragma once

#include "lua/policy.h"

typedef struct mr_key mr_key;

/* What the file has for one key. */
typedef struct mr_conf_value {
    /* libcyaml fills these three. */
    char *text;
    struct mr_conf_value *members; /* One for each key of a section, or of each entry of a list. */
    uint32_t entry_count;

    const mr_node *node; /* NULL if the key is not given. */
    union {
        int64_t integer;
        uint32_t narrow_integer;
        double number;
        bool boolean;
        mr_fairshare fairshare;
        const char *text;
        const mr_node *tree;
    } as;
} mr_conf_value;

typedef enum {
    MR_SCALAR,  /* One value. */
    MR_SECTION, /* A mapping with fixed keys. */
    MR_LIST,    /* A sequence of such mappings. */
    MR_OPEN,    /* Any YAML: its parser is passed the node. */
} mr_key_shape;

/* Sets value->as, or fails with a message that lacks only the place and the key. */
typedef int mr_value_parser(const mr_key *key, mr_conf_value *value, mr_error *err);

struct mr_key {
    const char *name; /* NULL ends a table. */
    mr_value_parser *parse;
    size_t offset; /* Where the value goes in the structure that the table describes. */
    size_t size;   /* 0 if the value is not stored. */
    int64_t least;
    int64_t most;
    mr_key_shape shape;
    const mr_key *keys; /* Of a section or a list. */
    bool required;
    bool identifies; /* No two entries of a list may agree in all such keys. */
};

/* What an entry of `site_factors` describes. */
typedef struct {
    mr_site_factor factor;
    const char *policy;
    const char *formula;
    const mr_node *params;
    mr_policy_limits limits;
    bool needs[MR_NEED_COUNT]; /* But for the history, which has a window instead. */
    mr_time window;
} mr_factor_keys;

extern const mr_key mr_top_keys[];

/* The row of `keys` with that name, or NULL. */
const mr_key *mr_find_key(const mr_key *keys, const char *name);
size_t mr_key_count(const mr_key *keys);
