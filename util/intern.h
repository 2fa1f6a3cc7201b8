/* String interning. Each distinct string gets a number, its symbol, so that columns can hold
 * integers. Symbol 0 is always the empty string. A zeroed table is ready to use. */
#pragma once

#include "util/error.h"

typedef struct {
    uint64_t head; /* The text's first bytes: all that a short one needs to be recognised. */
    uint32_t length;
    uint32_t symbol; /* 0: vacant. */
} mr_symbol_bucket;

typedef struct {
    const char **texts; /* By symbol, less one. A text never moves. */
    size_t count;       /* Of texts other than the empty one. */
    size_t capacity;
    mr_symbol_bucket *buckets;
    size_t bucket_count;
    uint64_t seed;
    struct mr_symbol_chunk *chunks;
} mr_symbols;

void mr_symbols_clear(mr_symbols *symbols);
/* Replaces the table `to` with `from`, which is left empty. */
void mr_symbols_move(mr_symbols *to, mr_symbols *from);

/* The symbol of `length` bytes, which may hold NULs, or MR_NONE if they have none. */
uint32_t mr_symbols_find_bytes(const mr_symbols *symbols, const void *bytes, size_t length);
/* The same, but new bytes get the next symbol. MR_NONE if memory ran out. */
uint32_t mr_symbols_add_bytes(mr_symbols *symbols, const void *bytes, size_t length);

/* The same two for strings. NULL is the empty one. */
uint32_t mr_symbols_find(const mr_symbols *symbols, const char *text);
uint32_t mr_symbols_add(mr_symbols *symbols, const char *text);
/* mr_symbols_add, which also points `*text` at the table's own copy, or else fills `err`. */
uint32_t mr_symbols_keep(mr_symbols *symbols, const char **text, mr_error *err);

/* Adds the strings that `symbols` has gained since `copy` was the same as it, or was empty. */
int mr_symbols_copy_new(mr_symbols *copy, const mr_symbols *symbols, mr_error *err);

/* Whether two tables have the same strings under the same symbols. */
bool mr_symbols_are_equal(const mr_symbols *a, const mr_symbols *b);

/* Exchanges the symbols of two strings that hold no NUL. Neither string moves. */
void mr_symbols_swap(mr_symbols *symbols, uint32_t a, uint32_t b);
/* Overwrites a text with as many other bytes. Nothing can be found until mr_symbols_rehash. */
void mr_symbols_rewrite(mr_symbols *symbols, uint32_t symbol, const void *bytes, size_t length);
/* For a table whose texts are all distinct and `length` long. It needs no memory. */
void mr_symbols_rehash(mr_symbols *symbols, size_t length);

/* One past the highest symbol. */
static inline size_t mr_symbols_end(const mr_symbols *symbols)
{
    return symbols->count + 1;
}

static inline const char *mr_symbols_text(const mr_symbols *symbols, uint32_t symbol)
{
    return symbol ? symbols->texts[symbol - 1] : "";
}
