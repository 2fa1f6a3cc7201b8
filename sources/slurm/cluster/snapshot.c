#include "sources/slurm/cluster/snapshot.h"

#include "formats/io/text.h"
#include "formats/values/units.h"
#include "sources/slurm/jobs/merge.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PASS_SECONDS 30 /* Allowed for a pass, and for the commands, on top of the period. */

struct mr_slurm_snapshot {
    char *dir; /* NULL if the output is in memory. */
    mr_slurm_outputs outputs;
    char *jobs_path;
    bool jobs_are_json;
    mr_time now;
    mr_time taken; /* When the commands ran; 0 if it is not known. */
    mr_cluster cluster;
    mr_sprio_values sprio;
};

typedef struct {
    mr_slurm_output output;
    /* Describes the file in the error if it is missing. NULL if it is optional. */
    const char *content;
    int (*read_cluster)(mr_cluster *cluster, mr_input *input, mr_error *err);
    int (*read)(mr_slurm_snapshot *snapshot, mr_input *input, mr_error *err);
    bool (*is_needed)(const mr_cluster *cluster); /* NULL if it is always needed. */
} file;

static int read_version(mr_slurm_snapshot *snapshot, mr_input *input, mr_error *err)
{
    (void)snapshot;
    char *line;
    int found = mr_input_line(input, &line, NULL, err);
    const char *version = found > 0 ? mr_trim(line) : "";
    if (found >= 0 && strcmp(version, mr_format_integer(MR_SNAPSHOT_VERSION).text) != 0)
        return mr_fail(err, MR_EINVAL,
                       "%s: the snapshot has version '%s', but this moonrank reads %d",
                       mr_input_name(input), mr_excerpt(version).text, MR_SNAPSHOT_VERSION);
    return found;
}

static int read_time(mr_input *input, mr_time *time, mr_error *err)
{
    char *line;
    int found = mr_input_line(input, &line, NULL, err);
    if (found >= 0 && mr_parse_time(found ? mr_trim(line) : "", time, err) < 0)
        return mr_fail_at(err, "%s:1", mr_input_name(input));
    return found;
}

static int read_now(mr_slurm_snapshot *snapshot, mr_input *input, mr_error *err)
{
    return read_time(input, &snapshot->now, err);
}

static int read_taken(mr_slurm_snapshot *snapshot, mr_input *input, mr_error *err)
{
    return read_time(input, &snapshot->taken, err);
}

static int read_conf(mr_slurm_snapshot *snapshot, mr_input *input, mr_error *err)
{
    return mr_read_slurm_conf_flags(&snapshot->cluster, input, mr_or_empty(snapshot->dir), err);
}

static int read_sprio(mr_slurm_snapshot *snapshot, mr_input *input, mr_error *err)
{
    return mr_read_sprio_values(&snapshot->sprio, input, err);
}

static int read_sizes(mr_slurm_snapshot *snapshot, mr_input *input, mr_error *err)
{
    return mr_read_sprio_sizes(&snapshot->sprio, input, err);
}

static bool has_dbd(const mr_cluster *cluster)
{
    return cluster->has_dbd;
}

static const file files[] = {
    {MR_OUTPUT_VERSION, .read = read_version},
    {MR_OUTPUT_CONFIG, "the output of `scontrol show config`",
     .read_cluster = mr_read_slurm_config},
    {MR_OUTPUT_CONF, "the controller's file, which alone says which NO_NORMAL flags are set",
     .read = read_conf, .is_needed = mr_cluster_needs_conf},
    {MR_OUTPUT_NOW, "the Unix time of Slurm's last priority calculation", .read = read_now},
    {MR_OUTPUT_TAKEN, .read = read_taken},
    {MR_OUTPUT_PARTITIONS, "the output of `scontrol -o show partition`",
     .read_cluster = mr_read_slurm_partitions},
    {MR_OUTPUT_NODES, "the output of `scontrol -o show node`", .read_cluster = mr_read_slurm_nodes},
    {MR_OUTPUT_QOS, "the output of `sacctmgr -P show qos`", .read_cluster = mr_read_slurm_qos,
     .is_needed = has_dbd},
    {MR_OUTPUT_ASSOCIATIONS, "the output of `" MR_SACCTMGR_ASSOC "`",
     .read_cluster = mr_read_slurm_associations, .is_needed = has_dbd},
    {MR_OUTPUT_SHARES, "the output of `sshare -a -l -P`", .read_cluster = mr_read_slurm_shares,
     .is_needed = has_dbd},
    {MR_OUTPUT_SPRIO, "the output of `" MR_SPRIO_COMMAND "`", .read = read_sprio},
    {MR_OUTPUT_SIZES, .read = read_sizes},
};

/* Returns the path of the file, or else of its .gz version, for the caller to free. */
static char *locate(const char *dir, const char *name, const char *content, mr_error *err)
{
    static const char *const endings[] = {"", ".gz"};
    for (size_t i = 0; i < MR_COUNT(endings); i++) {
        char *path;
        if (asprintf(&path, "%s/%s%s", dir, name, endings[i]) < 0) {
            mr_set_error(err, MR_ENOMEM, "out of memory");
            return NULL;
        }
        if (access(path, F_OK) == 0 || errno != ENOENT)
            return path;
        free(path);
    }
    mr_set_error(err, MR_ENOENT, "%s/%s is missing: a snapshot holds there %s", dir, name,
                 mr_or_empty(content));
    return NULL;
}

static bool has_file(const char *dir, const char *name)
{
    char *path = locate(dir, name, NULL, NULL);
    bool found = path != NULL;
    free(path);
    return found;
}

bool mr_slurm_snapshot_has(const mr_slurm_snapshot *snapshot, mr_slurm_output output)
{
    return snapshot->dir ? has_file(snapshot->dir, mr_slurm_output_file(output))
                         : snapshot->outputs.texts[output].length > 0;
}

static mr_input *open_output(const mr_slurm_snapshot *snapshot, mr_slurm_output output,
                             const char *content, mr_error *err)
{
    const mr_buffer *text = &snapshot->outputs.texts[output];
    if (!snapshot->dir)
        return mr_input_from_memory(mr_slurm_output_origin(output), mr_or_empty(text->bytes),
                                    text->length, err);
    char *path = locate(snapshot->dir, mr_slurm_output_file(output), content, err);
    mr_input *input = path ? mr_input_open(path, err) : NULL;
    free(path);
    return input;
}

static int read_file(mr_slurm_snapshot *snapshot, const file *wanted, mr_error *err)
{
    if ((wanted->is_needed && !wanted->is_needed(&snapshot->cluster)) ||
        (!wanted->content && !mr_slurm_snapshot_has(snapshot, wanted->output)))
        return 0;
    mr_input *input = open_output(snapshot, wanted->output, wanted->content, err);
    int status = -1;
    if (input)
        status = wanted->read ? wanted->read(snapshot, input, err)
                              : wanted->read_cluster(&snapshot->cluster, input, err);
    mr_input_close(input);
    return status;
}

static int read_files(mr_slurm_snapshot *snapshot, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(files); i++) {
        if (read_file(snapshot, &files[i], err) < 0)
            return -1;
    }
    if (mr_cluster_check_fairshare(&snapshot->cluster, err) < 0)
        return mr_fail_at(err, "%s", snapshot->dir ? snapshot->dir : "Slurm's accounts");
    return 0;
}

static int read_directory(mr_slurm_snapshot *snapshot, const char *dir, mr_error *err)
{
    struct stat facts;
    if (stat(dir, &facts) < 0)
        return mr_fail(err, errno == ENOENT ? MR_ENOENT : MR_EIO, "%s: %s", dir, strerror(errno));
    if (!S_ISDIR(facts.st_mode))
        return mr_fail(err, MR_EINVAL, "%s is a file: expected the directory of a snapshot", dir);
    size_t length = strlen(dir);
    if (!(snapshot->dir = strndup(dir, length - (dir[length - 1] == '/'))))
        return mr_fail_memory(err);
    if (read_files(snapshot, err) < 0)
        return -1;
    snapshot->jobs_are_json = !mr_slurm_snapshot_has(snapshot, MR_OUTPUT_JOBS);
    const char *name =
        snapshot->jobs_are_json ? "squeue.json" : mr_slurm_output_file(MR_OUTPUT_JOBS);
    snapshot->jobs_path =
        locate(snapshot->dir, name, "the output of `squeue --json`, unless it has squeue.txt", err);
    return snapshot->jobs_path ? 0 : -1;
}

static int read_cluster(mr_slurm_snapshot *snapshot, const mr_run_options *limits, mr_error *err)
{
    const mr_cluster *cluster = &snapshot->cluster;
    if (mr_slurm_outputs_take(&snapshot->outputs, limits, cluster->log, cluster->log_data, err) <
            0 ||
        read_files(snapshot, err) < 0)
        return -1;
    if (cluster->has_private_jobs && geteuid() != 0)
        MR_CLUSTER_WARN(
            cluster,
            "Slurm has PrivateData=jobs: unless you are an operator, it shows only your jobs");
    return 0;
}

static mr_slurm_snapshot *new_snapshot(mr_log log, void *log_data, mr_error *err)
{
    mr_slurm_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot) {
        mr_set_error(err, MR_ENOMEM, "out of memory");
        return NULL;
    }
    snapshot->cluster.log = log;
    snapshot->cluster.log_data = log_data;
    return snapshot;
}

mr_slurm_snapshot *mr_slurm_snapshot_open(const char *dir, mr_log log, void *log_data,
                                          mr_error *err)
{
    mr_slurm_snapshot *snapshot = new_snapshot(log, log_data, err);
    if (snapshot && read_directory(snapshot, dir, err) == 0)
        return snapshot;
    mr_slurm_snapshot_close(snapshot);
    return NULL;
}

mr_slurm_snapshot *mr_slurm_snapshot_take(const mr_run_options *limits, mr_log log, void *log_data,
                                          mr_error *err)
{
    mr_slurm_snapshot *snapshot = new_snapshot(log, log_data, err);
    if (snapshot && read_cluster(snapshot, limits, err) == 0) {
        mr_buffer_text(&snapshot->outputs.texts[MR_OUTPUT_JOBS]); /* Ends it with a NUL. */
        return snapshot;
    }
    mr_slurm_snapshot_close(snapshot);
    return NULL;
}

void mr_slurm_snapshot_close(mr_slurm_snapshot *snapshot)
{
    if (!snapshot)
        return;
    mr_cluster_clear(&snapshot->cluster);
    mr_sprio_values_clear(&snapshot->sprio);
    mr_slurm_outputs_clear(&snapshot->outputs);
    free(snapshot->jobs_path);
    free(snapshot->dir);
    free(snapshot);
}

mr_time mr_slurm_snapshot_now(const mr_slurm_snapshot *snapshot)
{
    return snapshot->now;
}

mr_span mr_slurm_snapshot_scoring_span(const mr_slurm_snapshot *snapshot)
{
    mr_time now = snapshot->now, period = snapshot->cluster.settings.calc_period;
    if (!snapshot->taken)
        return (mr_span){now, now + period};
    if (snapshot->outputs.last_pass)
        return (mr_span){snapshot->outputs.last_pass, now};
    if (now < snapshot->taken)
        return (mr_span){now, snapshot->taken};
    return (mr_span){now - period - PASS_SECONDS, now};
}

const mr_cluster *mr_slurm_snapshot_cluster(const mr_slurm_snapshot *snapshot)
{
    return &snapshot->cluster;
}

const mr_symbols *mr_slurm_snapshot_listed(const mr_slurm_snapshot *snapshot)
{
    return &snapshot->sprio.ids;
}

const mr_slurm_priorities *mr_slurm_snapshot_priorities(const mr_slurm_snapshot *snapshot)
{
    return &snapshot->sprio.priorities;
}

int mr_slurm_snapshot_sprio(const mr_slurm_snapshot *snapshot, mr_sprio_sink sink, void *data,
                            mr_error *err)
{
    mr_input *input = open_output(snapshot, MR_OUTPUT_SPRIO, "sprio's output", err);
    int status = input ? mr_read_sprio(input, sink, data, err) : -1;
    mr_input_close(input);
    return status;
}

mr_input *mr_slurm_snapshot_input(const mr_slurm_snapshot *snapshot, mr_slurm_output output,
                                  mr_error *err)
{
    return open_output(snapshot, output, mr_slurm_output_origin(output), err);
}

int mr_slurm_snapshot_history_start(const mr_slurm_snapshot *snapshot, mr_time *start,
                                    mr_error *err)
{
    if (!mr_slurm_snapshot_has(snapshot, MR_OUTPUT_HISTORY_START))
        return 0;
    mr_input *input = mr_slurm_snapshot_input(snapshot, MR_OUTPUT_HISTORY_START, err);
    int status = input ? read_time(input, start, err) : -1;
    mr_input_close(input);
    return status < 0 ? -1 : 0;
}

mr_slurm_outputs *mr_slurm_snapshot_outputs(mr_slurm_snapshot *snapshot)
{
    return &snapshot->outputs;
}

static int read_queue(const mr_slurm_snapshot *snapshot, const mr_slurm_queue *queue, mr_error *err)
{
    if (!snapshot->dir)
        return mr_read_slurm_queue(mr_slurm_output_origin(MR_OUTPUT_JOBS),
                                   mr_or_empty(snapshot->outputs.texts[MR_OUTPUT_JOBS].bytes),
                                   queue, err);
    char *fields = NULL;
    if (!snapshot->jobs_are_json &&
        !(fields = mr_read_file(snapshot->jobs_path, MR_RUN_OUTPUT_MAX, NULL, err)))
        return -1;
    int status = mr_read_slurm_queue(snapshot->jobs_path, fields, queue, err);
    free(fields);
    return status;
}

int mr_slurm_snapshot_jobs(mr_slurm_snapshot *snapshot,
                           int (*sink)(void *data, const mr_job *job, mr_error *err), void *data,
                           mr_error *err)
{
    mr_slurm_queue queue = {&snapshot->cluster, &snapshot->sprio, snapshot->now, sink, data, NULL};
    return read_queue(snapshot, &queue, err);
}

int mr_slurm_snapshot_job_details(const mr_slurm_snapshot *snapshot, mr_job_detail_sink sink,
                                  void *data, mr_error *err)
{
    mr_cluster quiet = snapshot->cluster;
    mr_sprio_values sprio = snapshot->sprio;
    quiet.log = NULL;
    mr_slurm_queue queue = {&quiet, &sprio, snapshot->now, NULL, data, sink};
    return read_queue(snapshot, &queue, err);
}
