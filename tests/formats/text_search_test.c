/* The fast search for a text, against mr_contains_any_case. */
#include "formats/io/text.h"
#include "formats/io/text_search.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <stdio.h>

/* The Kelvin sign and the long s are cases of ASCII letters, and the last piece is not UTF-8. */
static const char *const pieces[] = {"k",        "K",        "s",        "1",   "\xE2\x84\xAA",
                                     "\xC5\xBF", "\xC3\xA9", "\xC3\x89", "\xC3"};

static const char *invent(mr_buffer *text, uint64_t *seed, uint32_t length)
{
    uint32_t kinds = random_below(seed, 4) ? 2 + random_below(seed, 3) : MR_COUNT(pieces);
    text->length = 0;
    while (length--)
        mr_put(text, pieces[random_below(seed, kinds)]);
    return mr_buffer_text(text);
}

START_TEST(the_search_agrees_with_a_plain_one)
{
    uint64_t seed = 1;
    size_t found = 0;
    mr_buffer wanted = {0}, string = {0};
    for (int round = 0; round < 2000; round++) {
        uint32_t length = round % 8 ? random_below(&seed, 5) : 62 + random_below(&seed, 5);
        mr_text_search search;
        mr_text_search_init(&search, invent(&wanted, &seed, length));
        for (int i = 0; i < 20; i++) {
            const char *text = invent(&string, &seed, random_below(&seed, length + 16));
            bool matches = mr_text_search_matches(&search, text);
            if (matches != mr_contains_any_case(text, search.text))
                ck_abort_msg("'%s' in '%s'", search.text, text);
            char padded[MR_SEARCH_LANES + MR_SEARCH_PROBES] = "";
            if (matches && snprintf(padded, sizeof padded, "%s", text) <= MR_SEARCH_LANES &&
                !mr_text_search_may_match(&search, padded))
                ck_abort_msg("'%s' was ruled out for '%s'", search.text, text);
            found += matches && length > 60;
        }
    }
    ck_assert_uint_gt(found, 0);
    mr_buffer_clear(&wanted);
    mr_buffer_clear(&string);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_search_agrees_with_a_plain_one);
}
