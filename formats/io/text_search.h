/* Searches many strings for the same text, in any case. It answers as mr_contains_any_case does,
 * but takes only a few cycles for each byte of a string that is ASCII. */
#pragma once

#include "formats/io/text.h"

#include <string.h>

enum { MR_ASCII_END = 0x80, MR_SEARCH_LANES = 16, MR_SEARCH_PROBES = 4 };

typedef uint8_t mr_search_lanes __attribute__((vector_size(MR_SEARCH_LANES)));

typedef struct {
    const char *text;
    uint64_t places[256]; /* By byte: a bit for each character of the text that it matches. */
    uint64_t last_place;  /* 0 if the text is empty, or too long for those bits. */
    /* The text's first characters, each in every lane, and which of those the text has. */
    mr_search_lanes probes[MR_SEARCH_PROBES];
    mr_search_lanes probe_masks[MR_SEARCH_PROBES];
} mr_text_search;

/* Borrows `text`. */
void mr_text_search_init(mr_text_search *search, const char *text);

/* This is the shift-and algorithm: bit N of `ends` says that the first N + 1 characters of the text
 * end at this byte. */
static inline bool mr_text_search_matches(const mr_text_search *search, const char *string)
{
    uint64_t ends = 0, ever = 0;
    unsigned all_bytes = 0;
    for (const unsigned char *byte = (const unsigned char *)string; *byte; byte++) {
        ends = (2 * ends + 1) & search->places[*byte];
        ever |= ends;
        all_bytes |= *byte;
    }
    if (all_bytes >= MR_ASCII_END || !search->last_place)
        return mr_contains_any_case(string, search->text);
    return ever & search->last_place;
}

/* Returns false only for a string that does not match, and does so for most. The string must be at
 * most MR_SEARCH_LANES long, and padded with NULs to MR_SEARCH_PROBES - 1 bytes more than that. */
static inline bool mr_text_search_may_match(const mr_text_search *search, const char *padded)
{
    mr_search_lanes bytes, differences = {0};
    for (size_t i = MR_SEARCH_PROBES; i-- > 0;) {
        memcpy(&bytes, padded + i, sizeof bytes);
        differences |= (bytes ^ search->probes[i]) & search->probe_masks[i];
    }
    mr_search_lanes hits = (mr_search_lanes)(differences == 0) | (bytes & MR_ASCII_END);
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    return halves[0] | halves[1];
}
