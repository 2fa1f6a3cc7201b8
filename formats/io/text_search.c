#include "formats/io/text_search.h"

/* The two cases of an ASCII letter differ in one bit, which the masks leave out. */
static void set_probes(mr_text_search *search, const char *text)
{
    for (size_t i = 0; i < MR_SEARCH_PROBES && *text; i++) {
        search->probes[i] += (uint8_t)mr_fold_case(mr_utf8_next(&text));
        search->probe_masks[i] += (uint8_t) ~('a' ^ 'A');
    }
}

void mr_text_search_init(mr_text_search *search, const char *text)
{
    *search = (mr_text_search){.text = text};
    set_probes(search, text);
    uint64_t place = 1;
    for (; *text && place; place <<= 1) {
        uint32_t wanted = mr_fold_case(mr_utf8_next(&text));
        for (uint32_t byte = 1; byte < MR_ASCII_END; byte++)
            search->places[byte] |= mr_fold_case(byte) == wanted ? place : 0;
        search->last_place = place;
    }
    if (*text)
        search->last_place = 0;
}
