/* Searches many strings for the same text, in any case. It answers as mr_contains_any_case does,
 * but takes only a few cycles for each byte of a string that is ASCII. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *text;
    uint64_t places[256]; /* By byte: a bit for each character of the text that it matches. */
    uint64_t last_place;  /* 0 if the text is empty, or too long for those bits. */
} mr_text_search;

/* Borrows `text`. */
void mr_text_search_init(mr_text_search *search, const char *text);
bool mr_text_search_matches(const mr_text_search *search, const char *string);
