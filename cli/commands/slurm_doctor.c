#include "cli/commands/commands.h"
#include "cli/ranked_queue.h"
#include "formats/io/json_writer.h"
#include "formats/io/text.h"
#include "sources/slurm/doctor/doctor.h"

#include <string.h>

enum { STATUS_WIDTH = 9, CHECK_WIDTH = 17 };

static const struct {
    unsigned bit;
    const char *name;
    const char *title;
} uses[] = {
    {MR_USE_WATCH, "watch", "Watching"},
    {MR_USE_WRITE_BACK, "write-back", "Write-back"},
    {MR_USE_PLUGIN, "plugin", "The plugin"},
};

static bool rules_out(const mr_doctor_finding *finding, unsigned wanted)
{
    return finding->status == MR_DOCTOR_FAILED && (finding->uses & wanted);
}

static bool is_ready(const mr_doctor_report *report, unsigned wanted)
{
    for (size_t i = 0; i < report->count; i++) {
        if (rules_out(&report->findings[i], wanted))
            return false;
    }
    return true;
}

static void print_cell(mr_terminal *terminal, mr_style style, const char *text, size_t width)
{
    mr_put_repeated(&terminal->out, ' ', width - mr_print_styled(terminal, style, text, width));
}

/* A failure that concerns only another use than the wanted one is shown as "not yet". */
static void print_finding(mr_terminal *terminal, const mr_doctor_finding *finding, unsigned wanted)
{
    if (finding->status == MR_DOCTOR_OK)
        print_cell(terminal, MR_GOOD, "ok", STATUS_WIDTH);
    else if (finding->status == MR_DOCTOR_WARNING)
        print_cell(terminal, MR_CAUTION, "warning", STATUS_WIDTH);
    else if (rules_out(finding, wanted))
        print_cell(terminal, MR_BAD, "FAILED", STATUS_WIDTH);
    else
        print_cell(terminal, MR_FAINT, "not yet", STATUS_WIDTH);
    print_cell(terminal, MR_STRONG, finding->check, CHECK_WIDTH);
    mr_print_wrapped(terminal, MR_PLAIN, STATUS_WIDTH + CHECK_WIDTH, finding->text);
    if (*finding->advice) {
        print_cell(terminal, MR_PLAIN, "", STATUS_WIDTH + CHECK_WIDTH);
        mr_print_wrapped(terminal, MR_PLAIN, STATUS_WIDTH + CHECK_WIDTH, finding->advice);
    }
}

static void print_report(mr_terminal *terminal, const mr_doctor_report *report, unsigned wanted)
{
    for (size_t i = 0; i < report->count; i++)
        print_finding(terminal, &report->findings[i], wanted);
    mr_put_char(&terminal->out, '\n');
    for (size_t u = 0; u < MR_COUNT(uses); u++) {
        mr_buffer words = {0};
        mr_put_format(&words, "%s is %s", uses[u].title,
                      is_ready(report, uses[u].bit) ? "ready" : "not ready");
        for (size_t i = 0, listed = 0; i < report->count; i++) {
            if (rules_out(&report->findings[i], uses[u].bit))
                mr_put_format(&words, "%s %s", listed++ ? "," : ": see", report->findings[i].check);
        }
        mr_put_char(&words, '.');
        mr_print_words(terminal, uses[u].bit & wanted ? MR_STRONG : MR_PLAIN, &words);
    }
}

static void write_uses(mr_json_writer *json, const char *key, unsigned bits)
{
    mr_json_begin_array(json, key);
    for (size_t u = 0; u < MR_COUNT(uses); u++) {
        if (bits & uses[u].bit)
            mr_json_string(json, NULL, uses[u].name);
    }
    mr_json_end_array(json);
}

static void write_report(mr_buffer *out, const mr_doctor_report *report, unsigned wanted)
{
    static const char *const statuses[] = {
        [MR_DOCTOR_OK] = "ok", [MR_DOCTOR_WARNING] = "warning", [MR_DOCTOR_FAILED] = "failed"};
    mr_json_writer json = {.out = out, .line_depth = 2};
    mr_json_begin_object(&json, NULL);
    mr_json_begin_array(&json, "checks");
    for (const mr_doctor_finding *at = report->findings; at < report->findings + report->count;
         at++) {
        mr_json_begin_object(&json, NULL);
        mr_json_string(&json, "check", at->check);
        mr_json_string(&json, "status", statuses[at->status]);
        write_uses(&json, "for", at->uses);
        mr_json_string(&json, "text", at->text);
        mr_json_string(&json, "advice", *at->advice ? at->advice : NULL);
        mr_json_end_object(&json);
    }
    mr_json_end_array(&json);
    unsigned ready = 0;
    for (size_t u = 0; u < MR_COUNT(uses); u++)
        ready |= is_ready(report, uses[u].bit) ? uses[u].bit : 0;
    write_uses(&json, "ready", ready);
    write_uses(&json, "for", wanted);
    mr_json_boolean(&json, "ok", is_ready(report, wanted));
    mr_json_end_object(&json);
}

/* Returns 0 if there is no use of that name. */
static unsigned find_use(const char *name)
{
    for (size_t u = 0; u < MR_COUNT(uses); u++) {
        if (strcmp(name, uses[u].name) == 0)
            return uses[u].bit;
    }
    return 0;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    const char *use = arguments->values[MR_OPT_FOR];
    if (use && !find_use(use))
        return mr_usage_error(arguments->command, "--for: '%s' is not watch, write-back or plugin",
                              mr_excerpt(use).text);
    if (arguments->format != MR_AS_TABLE && arguments->format != MR_AS_JSON)
        return mr_usage_error(arguments->command, "--format: slurm doctor prints table or json");
    mr_error err;
    mr_config *config;
    if (mr_read_given_config(arguments, &config, &err) < 0)
        return mr_bad_input(&err);
    mr_doctor_report report;
    mr_run_doctor(config, &report);
    mr_config_free(config);
    unsigned wanted = use ? find_use(use) : MR_USE_WATCH | (report.has_plugin ? MR_USE_PLUGIN : 0);
    if (arguments->format == MR_AS_JSON)
        write_report(&terminal->out, &report, wanted);
    else
        print_report(terminal, &report, wanted);
    return is_ready(&report, wanted) ? MR_EXIT_DONE : MR_EXIT_BAD_INPUT;
}

const mr_command mr_slurm_doctor_command = {
    .name = "slurm doctor",
    .synopsis = "[OPTIONS]",
    .summary = "check that the cluster is ready for moonrank, and say what to mend",
    .details = "Checks Slurm's commands, release and settings, this user's permissions, the state\n"
               "directory and the plugin, and changes nothing. Run it as the user and on the\n"
               "machine that will run moonrank. The status is 1 if a check rules out the use\n"
               "that --for names.",
    .options = MR_TAKES(CONFIG) | MR_TAKES(FOR) | MR_TAKES(FORMAT),
    .formats = "table or json",
    .examples = {{"See what works on this cluster", ""},
                 {"Before starting write-back, as its user", "--for write-back -c site.yaml"},
                 {"Before restarting the controller, on that machine", "--for plugin"}},
    .run = run,
};
