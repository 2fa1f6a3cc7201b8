/* Seeded hashing. Each table has its own random seed, so names cannot be chosen to collide. */
#pragma once

#include <stdint.h>
#include <string.h>
#include <sys/random.h>

static inline uint64_t mr_hash_mix(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t mr_hash_address(const void *address)
{
    return mr_hash_mix((uintptr_t)address, 0x9e3779b97f4a7c15U) | 1;
}

/* An address alone can be guessed where the system does not place memory at random. It is all that
 * is left in the first moments of a boot, when the kernel has no random bytes yet. */
static inline uint64_t mr_hash_seed(const void *address)
{
    uint64_t secret;
    if (getrandom(&secret, sizeof secret, GRND_NONBLOCK) < 0)
        secret = 0;
    return (mr_hash_address(address) ^ secret) | 1;
}

/* Every byte of a text of at most eight, in one word, without reading past its end. */
static inline uint64_t mr_hash_tail(const unsigned char *bytes, size_t length)
{
    if (length >= 4) {
        uint32_t low, high;
        memcpy(&low, bytes, 4);
        memcpy(&high, bytes + length - 4, 4);
        return low | (uint64_t)high << 32;
    }
    if (length == 0)
        return 0;
    return bytes[0] | (uint64_t)bytes[length / 2] << 8 | (uint64_t)bytes[length - 1] << 16;
}

static inline uint32_t mr_hash(const void *data, size_t length, uint64_t seed)
{
    const uint64_t odd = 0xd6e8feb86659fd93U;
    const unsigned char *bytes = data;
    uint64_t state = seed * (2 * length + 1);
    for (; length > 8; bytes += 8, length -= 8) {
        uint64_t word;
        memcpy(&word, bytes, 8);
        state = mr_hash_mix(state ^ word, odd) + seed;
    }
    return (uint32_t)mr_hash_mix(mr_hash_mix(state ^ mr_hash_tail(bytes, length), odd), odd);
}
