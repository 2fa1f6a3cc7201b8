#include "formats/io/text_search.h"

#include "formats/io/text.h"

enum { ASCII_END = 0x80 };

void mr_text_search_init(mr_text_search *search, const char *text)
{
    *search = (mr_text_search){.text = text};
    uint64_t place = 1;
    for (; *text && place; place <<= 1) {
        uint32_t wanted = mr_fold_case(mr_utf8_next(&text));
        for (uint32_t byte = 1; byte < ASCII_END; byte++)
            search->places[byte] |= mr_fold_case(byte) == wanted ? place : 0;
        search->last_place = place;
    }
    if (*text)
        search->last_place = 0;
}

/* This is the shift-and algorithm: bit N of `ends` says that the first N + 1 characters of the text
 * end at this byte. */
bool mr_text_search_matches(const mr_text_search *search, const char *string)
{
    uint64_t ends = 0, ever = 0;
    unsigned all_bytes = 0;
    for (const unsigned char *byte = (const unsigned char *)string; *byte; byte++) {
        ends = (2 * ends + 1) & search->places[*byte];
        ever |= ends;
        all_bytes |= *byte;
    }
    if (all_bytes >= ASCII_END || !search->last_place)
        return mr_contains_any_case(string, search->text);
    return ever & search->last_place;
}
