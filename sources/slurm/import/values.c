#include "sources/slurm/import/values.h"

#include "formats/values/scan.h"

#include <inttypes.h>
#include <stdlib.h>

int mr_pick_values(const mr_pair *pairs, size_t pair_count, const char *const *keys,
                   size_t key_count, const char **values, mr_symbols *texts, mr_error *err)
{
    for (size_t i = 0; i < pair_count; i++) {
        for (size_t k = 0; k < key_count; k++) {
            if (!mr_same_word(pairs[i].name, keys[k]))
                continue;
            values[k] = pairs[i].value;
            if (mr_symbols_keep(texts, &values[k], err) == MR_NONE)
                return -1;
        }
    }
    return 0;
}

int mr_slurm_conf_integer(const char *key, const char *text, int64_t max, int64_t *out,
                          mr_error *err)
{
    if (!text)
        return 0;
    if (mr_same_word(text, "UNLIMITED") || mr_same_word(text, "INFINITE")) {
        *out = max;
        return 0;
    }
    char *end;
    int64_t number = strtoll(text, &end, 0);
    int64_t unit = mr_lower(*end) == 'k' ? 1024 : 1;
    if (!mr_is_digit(*text) || end[unit > 1] || number > max / unit)
        return mr_fail(err, MR_EINVAL, "%s: '%s' is not a whole number from 0 to %" PRId64, key,
                       mr_excerpt(text).text, max);
    *out = number * unit;
    return 0;
}
