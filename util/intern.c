#include "util/intern.h"

#include "util/array.h"
#include "util/hash.h"

#include <stdlib.h>

enum { HEAD_BYTES = 8, FIRST_CHUNK = 256, LARGEST_CHUNK = 1 << 16, FIRST_BUCKETS = 32 };

struct mr_symbol_chunk {
    struct mr_symbol_chunk *next;
    size_t used;
    size_t size;
    char bytes[];
};

void mr_symbols_clear(mr_symbols *symbols)
{
    while (symbols->chunks) {
        struct mr_symbol_chunk *next = symbols->chunks->next;
        free(symbols->chunks);
        symbols->chunks = next;
    }
    free(symbols->texts);
    free(symbols->buckets);
    *symbols = (mr_symbols){0};
}

void mr_symbols_move(mr_symbols *to, mr_symbols *from)
{
    mr_symbols_clear(to);
    *to = *from;
    *from = (mr_symbols){0};
}

/* The bucket that holds these bytes, or the vacant one where they belong. */
static inline mr_symbol_bucket *probe(const mr_symbols *symbols, const void *bytes, size_t length)
{
    size_t mask = symbols->bucket_count - 1;
    uint64_t head = mr_hash_tail(bytes, MR_MIN(length, HEAD_BYTES));
    for (size_t i = mr_hash(bytes, length, symbols->seed);; i++) {
        mr_symbol_bucket *bucket = &symbols->buckets[i & mask];
        if (bucket->head == head && bucket->length == length &&
            (length <= HEAD_BYTES || !memcmp(symbols->texts[bucket->symbol - 1], bytes, length)))
            return bucket;
        if (!bucket->symbol)
            return bucket;
    }
}

static int grow_buckets(mr_symbols *symbols)
{
    mr_symbol_bucket *old = symbols->buckets;
    size_t old_count = symbols->bucket_count;
    size_t count = old_count ? 2 * old_count : FIRST_BUCKETS;
    mr_symbol_bucket *buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return -1;
    symbols->buckets = buckets;
    symbols->bucket_count = count;
    if (!old_count)
        symbols->seed = mr_hash_seed(buckets);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].symbol)
            *probe(symbols, symbols->texts[old[i].symbol - 1], old[i].length) = old[i];
    }
    free(old);
    return 0;
}

static const char *keep(mr_symbols *symbols, const void *bytes, size_t length)
{
    struct mr_symbol_chunk *chunk = symbols->chunks;
    if (!chunk || chunk->size - chunk->used <= length) {
        size_t size = chunk ? MR_MIN(2 * chunk->size, LARGEST_CHUNK) : FIRST_CHUNK;
        size = MR_MAX(size, length + 1);
        if (!(chunk = malloc(sizeof *chunk + size)))
            return NULL;
        *chunk = (struct mr_symbol_chunk){.next = symbols->chunks, .size = size};
        symbols->chunks = chunk;
    }
    char *copy = memcpy(chunk->bytes + chunk->used, bytes, length);
    copy[length] = '\0';
    chunk->used += length + 1;
    return copy;
}

static void file(mr_symbols *symbols, uint32_t symbol, size_t length)
{
    const void *bytes = symbols->texts[symbol - 1];
    *probe(symbols, bytes, length) = (mr_symbol_bucket){
        .head = mr_hash_tail(bytes, MR_MIN(length, HEAD_BYTES)),
        .length = (uint32_t)length,
        .symbol = symbol,
    };
}

static uint32_t add_new(mr_symbols *symbols, const void *bytes, size_t length)
{
    if (length >= MR_NONE || mr_symbols_end(symbols) >= MR_NONE ||
        MR_RESERVE(symbols->texts, symbols->capacity, symbols->count + 1, NULL) < 0)
        return MR_NONE;
    /* Small tables stay sparse, as a second probe costs a mispredicted branch. */
    size_t buckets_per_text = symbols->count < 1024 ? 4 : 2;
    if (symbols->count * buckets_per_text >= symbols->bucket_count && grow_buckets(symbols) < 0)
        return MR_NONE;
    const char *copy = keep(symbols, bytes, length);
    if (!copy)
        return MR_NONE;
    symbols->texts[symbols->count++] = copy;
    file(symbols, (uint32_t)symbols->count, length);
    return (uint32_t)symbols->count;
}

static inline uint32_t find(const mr_symbols *symbols, const void *bytes, size_t length)
{
    if (length == 0)
        return 0;
    uint32_t symbol = symbols->count ? probe(symbols, bytes, length)->symbol : 0;
    return symbol ? symbol : MR_NONE;
}

uint32_t mr_symbols_find_bytes(const mr_symbols *symbols, const void *bytes, size_t length)
{
    return find(symbols, bytes, length);
}

uint32_t mr_symbols_add_bytes(mr_symbols *symbols, const void *bytes, size_t length)
{
    uint32_t symbol = find(symbols, bytes, length);
    return symbol != MR_NONE ? symbol : add_new(symbols, bytes, length);
}

uint32_t mr_symbols_find(const mr_symbols *symbols, const char *text)
{
    return text ? mr_symbols_find_bytes(symbols, text, strlen(text)) : 0;
}

uint32_t mr_symbols_add(mr_symbols *symbols, const char *text)
{
    return text ? mr_symbols_add_bytes(symbols, text, strlen(text)) : 0;
}

uint32_t mr_symbols_keep(mr_symbols *symbols, const char **text, mr_error *err)
{
    uint32_t symbol = mr_symbols_add(symbols, *text);
    if (symbol == MR_NONE)
        mr_set_error(err, MR_ENOMEM, "out of memory");
    else
        *text = mr_symbols_text(symbols, symbol);
    return symbol;
}

int mr_symbols_copy_new(mr_symbols *copy, const mr_symbols *symbols, mr_error *err)
{
    while (copy->count < symbols->count) {
        if (mr_symbols_add(copy, symbols->texts[copy->count]) == MR_NONE)
            return mr_fail_memory(err);
    }
    return 0;
}

bool mr_symbols_are_equal(const mr_symbols *a, const mr_symbols *b)
{
    bool are_equal = a->count == b->count;
    for (size_t i = 0; are_equal && i < a->bucket_count; i++) {
        uint32_t symbol = a->buckets[i].symbol;
        are_equal = find(b, mr_symbols_text(a, symbol), a->buckets[i].length) == symbol;
    }
    return are_equal;
}

void mr_symbols_swap(mr_symbols *symbols, uint32_t a, uint32_t b)
{
    const char *first = symbols->texts[a - 1], *second = symbols->texts[b - 1];
    mr_symbol_bucket *of_first = probe(symbols, first, strlen(first));
    mr_symbol_bucket *of_second = probe(symbols, second, strlen(second));
    of_first->symbol = b;
    of_second->symbol = a;
    symbols->texts[a - 1] = second;
    symbols->texts[b - 1] = first;
}

void mr_symbols_rewrite(mr_symbols *symbols, uint32_t symbol, const void *bytes, size_t length)
{
    memcpy((char *)symbols->texts[symbol - 1], bytes, length);
}

void mr_symbols_rehash(mr_symbols *symbols, size_t length)
{
    for (size_t i = 0; i < symbols->bucket_count; i++)
        symbols->buckets[i] = (mr_symbol_bucket){0};
    for (uint32_t symbol = 1; symbol <= symbols->count; symbol++)
        file(symbols, symbol, length);
}
