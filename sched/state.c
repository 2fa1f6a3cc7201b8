#include "sched/state.h"

#include "util/array.h"
#include "util/buffer.h"
#include "util/random.h"

void *mr_sched_allocate(mr_sched *s, size_t count, size_t size)
{
    void *memory = mr_arena_take(&s->arena, count * size);
    if (!memory) {
        (void)mr_fail_memory(mr_sched_error(s));
        return NULL;
    }
    return memset(memory, 0, count * size);
}

mr_node_set mr_sched_new_set(mr_sched *s)
{
    mr_node_set set = mr_nodes_new(&s->arena, s->occupancy.idle.size);
    if (!set.words)
        (void)mr_fail_memory(mr_sched_error(s));
    return set;
}

static uint32_t intern_key(mr_symbols *keys, const mr_cache_key *key)
{
    mr_buffer bytes = {0};
    mr_put_char(&bytes, key->kind);
    mr_put_bytes(&bytes, key->numbers, sizeof key->numbers);
    for (size_t i = 0; i < MR_COUNT(key->strings); i++) {
        mr_put(&bytes, mr_or_empty(key->strings[i]));
        mr_put_char(&bytes, '\0');
    }
    uint32_t symbol =
        bytes.failure ? MR_NONE : mr_symbols_add_bytes(keys, bytes.bytes, bytes.length);
    mr_buffer_clear(&bytes);
    return symbol;
}

void *mr_sched_cached(mr_sched *s, mr_cache_key key, size_t size)
{
    mr_sched_cache *cache = &s->cache;
    uint32_t symbol = intern_key(&cache->keys, &key);
    if (symbol == MR_NONE ||
        MR_RESERVE(cache->records, cache->capacity, (size_t)symbol + 1, NULL) < 0) {
        (void)mr_fail_memory(mr_sched_error(s));
        return NULL;
    }
    if (!cache->records[symbol])
        cache->records[symbol] = mr_sched_allocate(s, 1, size);
    return cache->records[symbol];
}

mr_time mr_sched_jitter(mr_sched *s, mr_time bound)
{
    if (!s->options.seed || bound <= 0)
        return 0;
    return (mr_time)(mr_random_next(&s->random) % (uint64_t)bound);
}

void mr_sched_add_event(mr_sched *s, mr_time time, mr_event_kind kind, uint32_t job)
{
    if (time != MR_NEVER)
        mr_event_heap_push(&s->events, (mr_sched_event){time, kind, job}, mr_sched_error(s));
}

void mr_sched_note_change(mr_sched *s)
{
    s->timers.changed_at = MR_MIN(s->timers.changed_at, s->now);
}
