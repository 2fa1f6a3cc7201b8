#include "sources/slurm/sprio_output.h"

#include "engine/host.h"
#include "formats/io/text.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

struct mr_sprio_line {
    size_t offset;
    size_t position; /* The partition's position in the job's own list. */
    uint32_t tier;
};

static bool is_listed(const mr_sprio_report *report, mr_state state)
{
    bool always = mr_rules_settings(report->rules)->flags & MR_ACCRUE_ALWAYS;
    return state == MR_READY || (state == MR_BLOCKED && always);
}

/* The layout has no quoting, so a pipe in a value is replaced. */
static void put_field(mr_buffer *out, const char *text)
{
    size_t start = out->length;
    mr_put_printable(out, mr_or_empty(text));
    for (size_t i = start; i < out->length; i++) {
        if (out->bytes[i] == '|')
            out->bytes[i] = '?';
    }
    mr_put_char(out, '|');
}

/* Slurm prints a resource's type in lower case, and what follows a slash as it is. */
static void put_resource(mr_buffer *out, const mr_tres_part *part)
{
    bool in_type = true;
    for (size_t i = 0; i < part->name_length; i++) {
        in_type &= part->name[i] != '/';
        mr_put_char(out, (char)(in_type ? tolower((unsigned char)part->name[i]) : part->name[i]));
    }
    mr_put_format(out, "=%.0f", part->points);
}

static void put_resources(mr_sprio_report *report, const mr_explanation *why)
{
    size_t count = mr_rules_tres_parts(report->rules, why->job, why->partition, NULL, 0);
    if (MR_RESERVE(report->tres, report->tres_capacity, count, NULL) < 0) {
        report->text.failure = ENOMEM;
        return;
    }
    mr_rules_tres_parts(report->rules, why->job, why->partition, report->tres, count);
    for (size_t i = 0, printed = 0; i < count; i++) {
        if (report->tres[i].points == 0)
            continue;
        mr_put(&report->text, printed++ ? "," : "");
        put_resource(&report->text, &report->tres[i]);
    }
}

static void put_line(mr_sprio_report *report, const mr_explanation *why)
{
    mr_buffer *out = &report->text;
    put_field(out, why->job->id);
    put_field(out, why->partition);
    put_field(out, why->job->user);
    mr_put_format(out, "%" PRIu32 "|", why->priority);
    if (why->job->fixed_priority) {
        mr_put(out, "0|0|0|0|0|0|0|0|");
        return;
    }
    mr_put_format(out, "%" PRId64 "|", why->site);
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        mr_put_format(out, "%.0f|", why->parts[factor].points);
    mr_put_format(out, "%" PRId64 "|", why->job->nice);
    put_resources(report, why);
}

void mr_sprio_add_row(mr_sprio_report *report, const mr_explanation *why)
{
    const mr_job *job = why->job;
    if (!is_listed(report, job->state))
        return;
    if (MR_RESERVE(report->lines, report->capacity, report->count + 1, NULL) < 0) {
        report->text.failure = ENOMEM;
        return;
    }
    report->lines[report->count++] = (struct mr_sprio_line){
        .offset = report->text.length,
        .position = mr_position_in_list(mr_or_empty(job->partitions), why->partition),
        .tier = why->tier};
    mr_put_bytes(&report->text, job->id, strlen(job->id) + 1);
    put_line(report, why);
    mr_put_char(&report->text, '\0');
}

/* Sorts by id, and a job's partitions by tier and then in the job's own order. */
static int compare_lines(const void *first, const void *second, void *text)
{
    const struct mr_sprio_line *a = first, *b = second;
    int order = mr_compare_ids((const char *)text + a->offset, (const char *)text + b->offset);
    if (order)
        return order;
    if (a->tier != b->tier)
        return a->tier > b->tier ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

void mr_sprio_finish(mr_sprio_report *report, mr_buffer *out)
{
    if (!out->failure)
        out->failure = report->text.failure;
    if (!out->failure && report->count)
        qsort_r(report->lines, report->count, sizeof *report->lines, compare_lines,
                report->text.bytes);
    mr_put(out, "JOBID|PARTITION|USER|PRIORITY|SITE|AGE|ASSOC|FAIRSHARE|JOBSIZE|PARTITION|QOS|NICE|"
                "TRES\n");
    for (size_t i = 0; i < report->count && !out->failure; i++) {
        const char *id = report->text.bytes + report->lines[i].offset;
        mr_put(out, id + strlen(id) + 1);
        mr_put_char(out, '\n');
    }
    mr_buffer_clear(&report->text);
    free(report->lines);
    free(report->tres);
}
