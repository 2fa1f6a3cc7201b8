#include "web/metrics/text_format.h"

#include "formats/values/units.h"

#include <math.h>
#include <string.h>

void mr_describe_metric(mr_buffer *out, const char *name, const char *help)
{
    bool is_counter = strstr(name, "_total") != NULL;
    mr_put_format(out, "# HELP moonrank_%s %s\n# TYPE moonrank_%s %s\n", name, help, name,
                  is_counter ? "counter" : "gauge");
}

/* Bytes that are not plain ASCII become %XX, so that two names never give one label. */
static void put_label(mr_buffer *out, mr_pair label)
{
    mr_put_format(out, "%s=\"", label.name);
    for (const unsigned char *byte = (const unsigned char *)label.value; *byte; byte++) {
        if (*byte < ' ' || *byte > '~' || strchr("\"\\%", *byte))
            mr_put_format(out, "%%%02X", *byte);
        else
            mr_put_char(out, (char)*byte);
    }
    mr_put_char(out, '"');
}

void mr_put_sample(mr_buffer *out, const char *name, const mr_pair *labels, size_t label_count,
                   double value)
{
    if (isnan(value))
        return;
    mr_put_format(out, "moonrank_%s", name);
    for (size_t i = 0; i < label_count; i++) {
        mr_put_char(out, i ? ',' : '{');
        put_label(out, labels[i]);
    }
    mr_put_format(out, "%s %s\n", label_count ? "}" : "", mr_format_number(value).text);
}

void mr_put_metric(mr_buffer *out, const char *name, const char *help, double value)
{
    mr_describe_metric(out, name, help);
    mr_put_sample(out, name, NULL, 0, value);
}
