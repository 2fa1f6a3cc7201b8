#include "cli/commands/commands.h"
#include "formats/io/text.h"
#include "sources/slurm/import/import.h"

#include <libgen.h>
#include <stdlib.h>

/* Notes wait until the end, so that a rejection is the only message. */
static void keep_note(void *data, const char *message)
{
    mr_put_printable(data, message);
    mr_put_char(data, '\0');
}

static int read_conf(const char *path, mr_cluster *cluster, mr_error *err)
{
    char *directory = strdup(path);
    if (!directory)
        return mr_fail_memory(err);
    mr_input *input = mr_input_open(path, err);
    int status = input ? mr_import_slurm_conf(cluster, input, dirname(directory), err) : -1;
    mr_input_close(input);
    free(directory);
    return status;
}

static void print_notes(mr_buffer *out, const mr_buffer *notes)
{
    mr_put(out, "# Imported from slurm.conf. Notes:\n");
    for (size_t at = 0; at < notes->length; at += strlen(notes->bytes + at) + 1) {
        mr_say_logged(NULL, notes->bytes + at);
        mr_put_format(out, "# - %s\n", notes->bytes + at);
    }
}

static mr_exit run_import(const mr_arguments *arguments, mr_terminal *terminal)
{
    mr_buffer notes = {0};
    mr_cluster cluster = {.log = keep_note, .log_data = &notes};
    mr_error err;
    mr_exit status = MR_EXIT_DONE;
    if (read_conf(arguments->operand, &cluster, &err) < 0 || mr_buffer_flush(&notes, &err) < 0) {
        status = mr_bad_input(&err);
    } else {
        print_notes(&terminal->out, &notes);
        mr_put_cluster_yaml(&terminal->out, &cluster);
    }
    mr_cluster_clear(&cluster);
    mr_buffer_clear(&notes);
    return status;
}

const mr_command mr_slurm_import_command = {
    .name = "slurm import",
    .synopsis = "SLURM.CONF",
    .summary = "print a slurm.conf's priority settings as a configuration",
    .details =
        "Prints the priority settings, cluster size and partitions as YAML, and names what it\n"
        "left out. Included files are looked for beside SLURM.CONF. Slurm need not be running.\n"
        "The result is for job files and logs. With --slurm, it would hide later changes to\n"
        "slurm.conf.",
    .operand = "a slurm.conf",
    .needs_operand = true,
    .examples = {{"Use Slurm's weights with a job file", "/etc/slurm/slurm.conf > site.yaml"}},
    .run = run_import,
};
