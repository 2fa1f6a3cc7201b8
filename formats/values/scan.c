#include "formats/values/scan.h"

bool mr_scan_decimal(const char **text, double *value)
{
    int64_t whole;
    size_t digits = mr_scan_digits(text, &whole);
    *value = (double)whole;
    if (!mr_scan_char(text, '.'))
        return digits > 0;
    int64_t fraction;
    double scale = 1;
    for (size_t places = mr_scan_digits(text, &fraction); places > 0; places--)
        scale *= 10;
    *value += (double)fraction / scale;
    return scale > 1;
}

mr_word mr_scan_word(const char **text)
{
    mr_word word = {{0}};
    if (**text == ' ' && mr_is_letter((*text)[1]))
        ++*text;
    for (size_t i = 0; i + 1 < sizeof word.text && mr_is_letter(**text); i++)
        word.text[i] = mr_lower(*(*text)++);
    return word;
}
