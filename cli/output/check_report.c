#include "cli/output/check_report.h"

#include "explain/report.h"
#include "formats/io/csv_writer.h"

enum { MARGIN = 2, TEXT_COLUMN = 12 };

static const struct {
    const char *name;
    mr_style style;
} kinds[] = {
    [MR_FINDING_MODE] = {"mode", MR_FAINT},         [MR_FINDING_NOTE] = {"note", MR_FAINT},
    [MR_FINDING_WARNING] = {"warning", MR_CAUTION}, [MR_FINDING_FAILURE] = {"failure", MR_BAD},
    [MR_FINDING_KERNEL] = {"kernel", MR_FAINT},
};

static void print_label(mr_terminal *terminal, mr_style style, const char *label)
{
    mr_put_repeated(&terminal->out, ' ', MARGIN);
    size_t used = mr_print_styled(terminal, style, label, TEXT_COLUMN - MARGIN - 1);
    mr_put_repeated(&terminal->out, ' ', TEXT_COLUMN - MARGIN - used);
}

static void print_finding(const mr_check_report *report, mr_finding kind, const char *text)
{
    mr_terminal *terminal = report->terminal;
    if (kind == MR_FINDING_KERNEL) {
        print_label(terminal, MR_FAINT, report->last_kind == kind ? "" : kinds[kind].name);
        mr_print_styled(terminal, MR_PLAIN, text, SIZE_MAX);
        mr_put_char(&terminal->out, '\n');
        return;
    }
    mr_style mode_style = report->native ? MR_GOOD : MR_CAUTION;
    print_label(terminal, kinds[kind].style, kinds[kind].name);
    mr_print_wrapped(terminal, kind == MR_FINDING_MODE ? mode_style : MR_PLAIN, TEXT_COLUMN, text);
}

static void write_csv_row(mr_buffer *out, const char *policy, const char *kind, const char *text)
{
    mr_csv_writer csv = {.out = out};
    mr_csv_text(&csv, policy);
    mr_csv_text(&csv, kind);
    mr_csv_text(&csv, text);
    mr_csv_end_row(&csv);
}

static void take_finding(void *data, mr_finding kind, const char *text)
{
    mr_check_report *report = data;
    if (kind == MR_FINDING_KERNEL && !report->shows_kernels)
        return;
    if (kind == MR_FINDING_MODE)
        report->native = strcmp(text, mr_mode_name(true)) == 0;
    report->warnings += kind == MR_FINDING_WARNING;
    if (report->format == MR_AS_JSON) {
        mr_json_begin_object(&report->json, NULL);
        mr_json_string(&report->json, "kind", kinds[kind].name);
        mr_json_string(&report->json, "text", text);
        mr_json_end_object(&report->json);
    } else if (report->format == MR_AS_CSV) {
        write_csv_row(&report->terminal->out, report->name, kinds[kind].name, text);
    } else {
        print_finding(report, kind, text);
    }
    report->last_kind = kind;
}

static void print_description(mr_terminal *terminal, const char *name, const mr_policy_info *info)
{
    mr_buffer words = {0};
    mr_put(&words, name);
    if (strcmp(name, info->label) != 0)
        mr_put_format(&words, " (%s)", info->label);
    mr_print_words(terminal, MR_STRONG, &words);
    if (*info->description) {
        mr_put_repeated(&terminal->out, ' ', MARGIN);
        mr_print_wrapped(terminal, MR_PLAIN, MARGIN, info->description);
    }
    for (size_t i = 0; i < info->param_count; i++) {
        const mr_policy_param *param = &info->params[i];
        mr_put_format(&words, "%s = %s%s%s%s", param->name, param->value_text,
                      param->given ? "" : " (default)", *param->help ? ": " : "", param->help);
        print_label(terminal, MR_FAINT, i ? "" : "params");
        mr_print_wrapped(terminal, MR_PLAIN, TEXT_COLUMN, mr_buffer_text(&words));
        mr_buffer_finish_scratch(&terminal->out, &words);
    }
}

void mr_begin_check_report(mr_check_report *report)
{
    report->json = (mr_json_writer){.out = &report->terminal->out, .line_depth = 4};
    if (report->format == MR_AS_CSV) {
        write_csv_row(&report->terminal->out, "policy", "kind", "text");
    } else if (report->format == MR_AS_JSON) {
        mr_json_begin_object(&report->json, NULL);
        mr_json_begin_array(&report->json, "policies");
    }
}

static void begin_policy(mr_check_report *report, const char *name)
{
    report->name = name;
    report->policies++;
    if (report->format != MR_AS_JSON)
        return;
    mr_json_begin_object(&report->json, NULL);
    mr_json_string(&report->json, "name", name);
    mr_json_begin_array(&report->json, "findings");
}

/* `mode` is NULL for a policy that did not load. */
static void end_policy(mr_check_report *report, const char *mode, bool passed)
{
    report->failed += !passed;
    if (report->format == MR_AS_JSON) {
        mr_json_end_array(&report->json);
        mr_json_string(&report->json, "mode", mode);
        mr_json_boolean(&report->json, "ok", passed);
        mr_json_end_object(&report->json);
    }
    /* This keeps the order of results and of what the next policy prints on standard error. */
    mr_buffer_flush(&report->terminal->out, NULL);
}

/* Returns whether the current policy fails for any job of the cluster. */
static bool report_queue(mr_check_report *report)
{
    const mr_counters *counters = mr_get_counters(report->queue);
    const mr_factor_status *status = mr_get_factor_status(report->queue, report->policies - 1);
    size_t pending = counters->nsubmitted - counters->nrunning;
    char text[sizeof(mr_error) + 100];
    if (status->errors)
        snprintf(text, sizeof text, "it fails for %zu of the cluster's %zu pending jobs: %s",
                 status->errors, pending, status->error);
    else
        snprintf(text, sizeof text, "it scores all of the cluster's pending jobs (%zu)", pending);
    take_finding(report, status->errors ? MR_FINDING_FAILURE : MR_FINDING_NOTE, text);
    return status->errors > 0;
}

void mr_report_policy(mr_check_report *report, const char *name, const mr_policy *policy,
                      const mr_site_factor *factor)
{
    bool is_table = report->format == MR_AS_TABLE;
    begin_policy(report, name);
    if (is_table)
        print_description(report->terminal, name, mr_policy_describe(policy));
    size_t failures = mr_policy_check(policy, factor, take_finding, report);
    failures += report->queue && report_queue(report);
    mr_put(&report->terminal->out, is_table ? "\n" : "");
    end_policy(report, mr_mode_name(report->native), failures == 0);
}

void mr_report_unloadable(mr_check_report *report, const char *name, const mr_error *err)
{
    mr_bad_input(err);
    begin_policy(report, name);
    if (report->format != MR_AS_TABLE)
        take_finding(report, MR_FINDING_FAILURE, err->text);
    end_policy(report, NULL, false);
    report->unloadable++;
}

static void print_verdict(const mr_check_report *report, const char *subject)
{
    mr_buffer words = {0};
    mr_put_format(&words, "%s is ok", subject);
    if (!report->policies)
        mr_put(&words, "; it has no site factors");
    if (report->warnings)
        mr_put_format(&words, ", with %zu warning%s", report->warnings,
                      report->warnings == 1 ? "" : "s");
    mr_print_words(report->terminal, report->warnings ? MR_CAUTION : MR_GOOD, &words);
}

bool mr_end_check_report(mr_check_report *report, const char *subject)
{
    if (report->format == MR_AS_JSON) {
        mr_json_end_array(&report->json);
        mr_json_boolean(&report->json, "ok", report->failed == 0);
        mr_json_end_object(&report->json);
    } else if (report->format == MR_AS_TABLE && !report->failed) {
        print_verdict(report, subject);
    }
    mr_buffer_flush(&report->terminal->out, NULL);
    if (report->policies > 1 && report->failed)
        mr_say("%s: %zu of %zu policies failed", subject, report->failed, report->policies);
    else if (report->failed >
             report->unloadable) /* A policy that did not load has had its message already. */
        mr_say("%s failed its check", subject);
    return report->failed == 0;
}
