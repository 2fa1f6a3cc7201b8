#include "cli/commands/commands.h"
#include "cli/ranked_queue.h"
#include "formats/io/json_writer.h"
#include "formats/io/text.h"
#include "sources/slurm/source.h"
#include "sources/slurm/verify.h"

#include <inttypes.h>

static void put_difference(void *out, const mr_difference *found)
{
    mr_put(out, "job ");
    mr_put_printable(out, found->id);
    mr_put(out, " in ");
    mr_put_printable(out, found->partition);
    for (size_t i = 0; i <= found->factor_count; i++) {
        const mr_disagreement *part = i ? &found->factors[i - 1] : &found->priority;
        mr_put_format(out, "%s %s %" PRId64 " in Slurm, %" PRId64 " here", i ? ";" : ":",
                      part->name, part->slurm, part->ours);
    }
    mr_put(out, found->factor_count ? "\n" : "; the factors agree as sprio rounds them\n");
}

static void put_verdict(mr_buffer *out, const mr_verdict *verdict)
{
    size_t rows = verdict->same + verdict->rounded + verdict->different + verdict->skipped;
    mr_put_format(out, "%zu of sprio's %zu rows agree", verdict->same + verdict->rounded, rows);
    if (verdict->rounded)
        mr_put_format(out, " (%zu only as far as sshare's decimals go)", verdict->rounded);
    if (verdict->different)
        mr_put_format(out, "; %zu differ%s", verdict->different,
                      verdict->different == 1 ? "s" : "");
    if (verdict->skipped)
        mr_put_format(out, "; %zu cannot be compared", verdict->skipped);
    mr_put_char(out, '\n');
}

static void write_disagreement(mr_json_writer *json, const mr_disagreement *part)
{
    mr_json_begin_object(json, part->name);
    mr_json_integer(json, "slurm", part->slurm);
    mr_json_integer(json, "moonrank", part->ours);
    mr_json_end_object(json);
}

static void write_difference(void *json, const mr_difference *found)
{
    mr_json_begin_object(json, NULL);
    mr_json_string(json, "id", found->id);
    mr_json_string(json, "partition", found->partition);
    write_disagreement(json, &found->priority);
    mr_json_begin_object(json, "factors");
    for (size_t i = 0; i < found->factor_count; i++)
        write_disagreement(json, &found->factors[i]);
    mr_json_end_object(json);
    mr_json_end_object(json);
}

static int verify_as_json(mr_slurm_snapshot *snapshot, mr_buffer *out, mr_verdict *verdict,
                          mr_error *err)
{
    mr_json_writer json = {.out = out, .line_depth = 2};
    mr_json_begin_object(&json, NULL);
    mr_json_begin_array(&json, "differences");
    if (mr_verify(snapshot, write_difference, &json, verdict, err) < 0)
        return -1;
    mr_json_end_array(&json);
    mr_json_integer(&json, "same", (int64_t)verdict->same);
    mr_json_integer(&json, "rounded", (int64_t)verdict->rounded);
    mr_json_integer(&json, "different", (int64_t)verdict->different);
    mr_json_integer(&json, "skipped", (int64_t)verdict->skipped);
    mr_json_boolean(&json, "ok", !verdict->different);
    mr_json_end_object(&json);
    return mr_buffer_flush(out, err);
}

static int verify_as_text(mr_slurm_snapshot *snapshot, mr_buffer *out, mr_verdict *verdict,
                          mr_error *err)
{
    if (mr_verify(snapshot, put_difference, out, verdict, err) < 0)
        return -1;
    put_verdict(out, verdict);
    return mr_buffer_flush(out, err);
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    if (arguments->values[MR_OPT_SLURM_DIR] && arguments->values[MR_OPT_SLURM])
        return mr_usage_error(arguments->command,
                              "--slurm-dir and --slurm are both sources: give one");
    if (arguments->format != MR_AS_TABLE && arguments->format != MR_AS_JSON)
        return mr_usage_error(arguments->command, "--format: slurm verify prints table or json");
    mr_error err;
    mr_verdict verdict;
    mr_buffer report = {0}; /* Buffered, so that an error prints no partial report. */
    mr_config *config;
    mr_source *source = mr_read_given_config(arguments, &config, &err) < 0
                            ? NULL
                            : mr_open_slurm(arguments, config, &err);
    mr_slurm_snapshot *snapshot = source ? mr_slurm_snapshot_of(source) : NULL;
    int status = -1;
    if (snapshot)
        status = arguments->format == MR_AS_JSON
                     ? verify_as_json(snapshot, &report, &verdict, &err)
                     : verify_as_text(snapshot, &report, &verdict, &err);
    if (status == 0)
        mr_put(&terminal->out, mr_buffer_text(&report));
    mr_buffer_clear(&report);
    mr_source_close(source);
    mr_config_free(config);
    if (status < 0)
        return mr_bad_input(&err);
    return verdict.different ? MR_EXIT_BAD_INPUT : MR_EXIT_DONE;
}

const mr_command mr_slurm_verify_command = {
    .name = "slurm verify",
    .synopsis = "[--slurm | --slurm-dir DIR] [OPTIONS]",
    .summary = "compare every priority with sprio's",
    .details = "Recomputes each row of sprio under Slurm's own settings, and names the factors\n"
               "behind each difference. The status is 1 if there is one. Of a configuration it\n"
               "reads only the section `slurm`.",
    .options = MR_TAKES(SLURM) | MR_TAKES(SLURM_DIR) | MR_TAKES(CONFIG) | MR_TAKES(FORMAT),
    .formats = "table or json",
    .examples = {{"See whether moonrank understands your cluster", "--slurm"},
                 {"The same for a snapshot, as JSON", "--slurm-dir snapshot --format json"}},
    .run = run,
};
