/* The widths of fields vary at random, so a loop over characters mispredicts a branch for each.
 * This finds the blanks of 64 bytes at once, as the bits of a word. */
#include "replay/log/swf_fields.h"

#include <stdint.h>
#include <string.h>

enum { BLOCK = 64 };

typedef signed char sixteen __attribute__((vector_size(16)));

static uint64_t find_blanks(const char *block)
{
    static const sixteen bits = {1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128};
    const uint64_t byte_sum =
        0x0101010101010101U; /* A product's top byte is the sum of the bytes. */
    uint64_t blanks = 0;
    for (size_t at = 0; at < BLOCK; at += sizeof(sixteen)) {
        sixteen bytes;
        uint64_t halves[2];
        memcpy(&bytes, block + at, sizeof bytes);
        bytes = ((bytes == ' ') | (bytes == '\t')) & bits;
        memcpy(halves, &bytes, sizeof halves);
        blanks |= (halves[0] * byte_sum >> 56 | halves[1] * byte_sum >> 56 << 8) << at;
    }
    return blanks;
}

/* What lies past the end of the line counts as blank. */
static uint64_t find_blanks_at(const char *line, size_t length, size_t offset)
{
    size_t left = length - offset;
    if (left >= BLOCK)
        return find_blanks(line + offset);
    if (length >= BLOCK)
        return find_blanks(line + length - BLOCK) >> (BLOCK - left) | UINT64_MAX << left;
    char padded[BLOCK];
    memset(padded, ' ', BLOCK);
    memcpy(padded, line, length);
    return find_blanks(padded);
}

size_t mr_split_swf_fields(char *line, size_t length, const char **fields, size_t most)
{
    size_t count = 0;
    uint64_t follows_blank = 1;
    for (size_t offset = 0; offset < length; offset += BLOCK) {
        uint64_t blanks = find_blanks_at(line, length, offset);
        uint64_t edges = blanks ^ (blanks << 1 | follows_blank);
        follows_blank = blanks >> (BLOCK - 1);
        for (uint64_t ends = edges & blanks; ends; ends &= ends - 1)
            line[offset + (size_t)__builtin_ctzll(ends)] = '\0';
        for (uint64_t starts = edges & ~blanks; starts; starts &= starts - 1) {
            const char *field = line + offset + __builtin_ctzll(starts);
            if (*field == ';')
                return count;
            if (count < most)
                fields[count] = field;
            count++;
        }
    }
    return count;
}
