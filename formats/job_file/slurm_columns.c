#include "formats/job_file/slurm_columns.h"

#include "formats/values/scan.h"
#include "formats/values/units.h"

#include <math.h>
#include <string.h>

static bool is_none(const char *text)
{
    static const char *const words[] = {"",          "Unknown", "None",
                                        "UNLIMITED", "INVALID", "Partition_Limit"};
    for (size_t i = 0; i < MR_COUNT(words) && !mr_is_digit(*text); i++) {
        if (mr_same_word(text, words[i]))
            return true;
    }
    return false;
}

static int give(const char *text, double value, int64_t *out, mr_error *err)
{
    if (value > (double)MR_LOG_VALUE_MAX)
        return mr_reject_value(err, text, "in range: it is too large");
    *out = (int64_t)ceil(value);
    return 0;
}

int mr_sacct_time(const char *text, int64_t *out, mr_error *err)
{
    *out = -1;
    const char *fraction = text + strspn(text, "0123456789");
    if (*fraction == '.' && !fraction[1 + strspn(fraction + 1, "0123456789")])
        return mr_reject_value(err, text,
                               "a time of sacct: has a spreadsheet turned it into days?");
    return is_none(text) ? 0 : mr_parse_time(text, out, err);
}

int mr_sacct_duration(const char *text, int64_t *out, mr_error *err)
{
    mr_time seconds = -1;
    if (!is_none(text) && mr_parse_duration(text, MR_BARE_REJECTED, &seconds, NULL) < 0)
        return mr_reject_value(err, text, "a duration: expected [DAYS-]HH:MM:SS");
    return give(text, (double)seconds, out, err);
}

int mr_sacct_minutes(const char *text, int64_t *out, mr_error *err)
{
    int64_t minutes = 0;
    *out = -1;
    if (is_none(text))
        return 0;
    if (mr_parse_integer_in(text, 0, UINT32_MAX, &minutes, err) < 0)
        return -1;
    return give(text, (double)minutes * 60, out, err);
}

int mr_sacct_count(const char *text, int64_t *out, mr_error *err)
{
    const char *rest = text;
    double value;
    *out = -1;
    if (is_none(text))
        return 0;
    if (mr_scan_decimal(&rest, &value)) {
        double unit = mr_scan_char(&rest, 'K') ? 0x1p10 : mr_scan_char(&rest, 'M') ? 0x1p20 : 1;
        if (!*rest && (unit > 1 || value == trunc(value)))
            return give(text, round(value * unit), out, err);
    }
    return mr_reject_value(err, text, "a count: expected one such as 12 or 2K");
}

int mr_sacct_memory(const char *text, int64_t cpus, int64_t nodes, int64_t *out, mr_error *err)
{
    char size[32];
    size_t length = strlen(text);
    int64_t each;
    *out = -1;
    if (is_none(text))
        return 0;
    /* Slurm 21.08 prints 0? for a job that asked for none. */
    char last = text[length - 1];
    length -= last == 'c' || last == 'n' || last == '?';
    snprintf(size, sizeof size, "%.*s", (int)MR_MIN(length, sizeof size), text);
    if (length >= sizeof size || mr_parse_memory(size, &each, NULL) < 0)
        return mr_reject_value(err, text, "an amount of memory: expected one such as 4G or 2800Mc");
    int64_t times = last == 'c' ? cpus : last == 'n' ? nodes : 1;
    return give(text, (double)each * (double)MR_MAX(times, 1), out, err);
}

int mr_sacct_resource(const char *list, mr_tres_kind kind, int64_t *out, mr_error *err)
{
    static const char typed_gpu[] = "gres/gpu:";
    double amount = -1, by_type = -1;
    mr_tres item;
    int status;
    for (const char *rest = list; (status = mr_tres_next(&rest, &item, err)) > 0;) {
        if (item.kind == kind)
            amount = item.value;
        else if (kind == MR_TRES_GPU && strncmp(item.name, typed_gpu, strlen(typed_gpu)) == 0)
            by_type = MR_MAX(by_type, 0) + item.value;
    }
    return status < 0 ? -1 : give(list, amount < 0 ? by_type : amount, out, err);
}
