/* Searches many strings for the same text, in any case. It answers as mr_contains_any_case does,
 * but takes only a few cycles for each byte of a string that is ASCII. */
#pragma once

#include "formats/io/text.h"

enum { MR_ASCII_END = 0x80 };

typedef struct {
    const char *text;
    uint64_t places[256]; /* By byte: a bit for each character of the text that it matches. */
    uint64_t last_place;  /* 0 if the text is empty, or too long for those bits. */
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
