#include "slurm/snapshot.h"

#include "formats/text.h"
#include "formats/units.h"
#include "slurm/queue.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct mr_snapshot {
    char *folder;
    char *jobs_path;
    mr_time now;
    mr_cluster cluster;
    mr_sprio_marks marks;
};

typedef struct {
    const char *name;
    const char *content; /* For the message if it is missing. */
    int (*read_cluster)(mr_cluster *cluster, mr_input *input, mr_error *err);
    int (*read)(mr_snapshot *snapshot, mr_input *input, mr_error *err);
    bool (*is_needed)(const mr_cluster *cluster); /* NULL: always. */
} file;

static int read_now(mr_snapshot *snapshot, mr_input *input, mr_error *err)
{
    char *line;
    int found = mr_input_line(input, &line, NULL, err);
    if (found >= 0 && mr_parse_time(found ? mr_trim(line) : "", &snapshot->now, err) < 0)
        return mr_fail_at(err, "%s:1", mr_input_name(input));
    return found;
}

static int read_conf(mr_snapshot *snapshot, mr_input *input, mr_error *err)
{
    return mr_read_slurm_conf_flags(&snapshot->cluster, input, snapshot->folder, err);
}

static int read_marks(mr_snapshot *snapshot, mr_input *input, mr_error *err)
{
    return mr_read_sprio_marks(&snapshot->marks, input, err);
}

static bool has_dbd(const mr_cluster *cluster)
{
    return cluster->has_dbd;
}

static const file files[] = {
    {"config.txt", "the output of `scontrol show config`", .read_cluster = mr_read_slurm_config},
    {"slurm.conf", "the controller's file, which alone says which NO_NORMAL flags are set",
     .read = read_conf, .is_needed = mr_cluster_needs_conf},
    {"now", "the Unix time of Slurm's last priority calculation", .read = read_now},
    {"partitions.txt", "the output of `scontrol -o show partition`",
     .read_cluster = mr_read_slurm_partitions},
    {"nodes.txt", "the output of `scontrol -o show node`", .read_cluster = mr_read_slurm_nodes},
    {"qos.txt", "the output of `sacctmgr -P show qos`", .read_cluster = mr_read_slurm_qos,
     .is_needed = has_dbd},
    {"assoc.txt", "the output of `" MR_SACCTMGR_ASSOC "`",
     .read_cluster = mr_read_slurm_associations, .is_needed = has_dbd},
    {"sshare.txt", "the output of `sshare -a -l -P`", .read_cluster = mr_read_slurm_shares,
     .is_needed = has_dbd},
    {"sprio.txt", "the output of `" MR_SPRIO_COMMAND "`", .read = read_marks},
};

static const file jobs_file = {.name = "squeue.json", .content = "the output of `squeue --json`"};

/* The path of the file or else of its gzipped twin, for the caller to free. */
static char *locate(const char *folder, const file *wanted, mr_error *err)
{
    static const char *const endings[] = {"", ".gz"};
    for (size_t i = 0; i < MR_COUNT(endings); i++) {
        char *path;
        if (asprintf(&path, "%s/%s%s", folder, wanted->name, endings[i]) < 0) {
            mr_set_error(err, MR_ENOMEM, "out of memory");
            return NULL;
        }
        if (access(path, F_OK) == 0 || errno != ENOENT)
            return path;
        free(path);
    }
    mr_set_error(err, MR_ENOENT, "%s/%s is missing: a snapshot holds there %s", folder,
                 wanted->name, wanted->content);
    return NULL;
}

static int read_file(mr_snapshot *snapshot, const file *wanted, mr_error *err)
{
    if (wanted->is_needed && !wanted->is_needed(&snapshot->cluster))
        return 0;
    char *path = locate(snapshot->folder, wanted, err);
    mr_input *input = path ? mr_input_open(path, err) : NULL;
    int status = -1;
    if (input)
        status = wanted->read ? wanted->read(snapshot, input, err)
                              : wanted->read_cluster(&snapshot->cluster, input, err);
    mr_input_close(input);
    free(path);
    return status;
}

static int read_folder(mr_snapshot *snapshot, const char *folder, mr_error *err)
{
    struct stat facts;
    if (stat(folder, &facts) < 0)
        return mr_fail(err, errno == ENOENT ? MR_ENOENT : MR_EIO, "%s: %s", folder,
                       strerror(errno));
    if (!S_ISDIR(facts.st_mode))
        return mr_fail(err, MR_EINVAL, "%s is a file: expected the folder of a snapshot", folder);
    size_t length = strlen(folder);
    if (!(snapshot->folder = strndup(folder, length - (folder[length - 1] == '/'))))
        return mr_fail_memory(err);
    for (size_t i = 0; i < MR_COUNT(files); i++) {
        if (read_file(snapshot, &files[i], err) < 0)
            return -1;
    }
    if (!(snapshot->jobs_path = locate(snapshot->folder, &jobs_file, err)))
        return -1;
    if (mr_cluster_reconcile(&snapshot->cluster, err) < 0)
        return mr_fail_at(err, "%s", snapshot->folder);
    return 0;
}

mr_snapshot *mr_snapshot_open(const char *folder, mr_log log, void *log_data, mr_error *err)
{
    mr_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot) {
        mr_set_error(err, MR_ENOMEM, "out of memory");
        return NULL;
    }
    snapshot->cluster.log = log;
    snapshot->cluster.log_data = log_data;
    if (read_folder(snapshot, folder, err) < 0) {
        mr_snapshot_close(snapshot);
        return NULL;
    }
    return snapshot;
}

void mr_snapshot_close(mr_snapshot *snapshot)
{
    if (!snapshot)
        return;
    mr_cluster_clear(&snapshot->cluster);
    mr_sprio_marks_clear(&snapshot->marks);
    free(snapshot->jobs_path);
    free(snapshot->folder);
    free(snapshot);
}

mr_time mr_snapshot_now(const mr_snapshot *snapshot)
{
    return snapshot->now;
}

int mr_snapshot_rules(const mr_snapshot *snapshot, mr_rules *rules, mr_error *err)
{
    return mr_cluster_rules(&snapshot->cluster, rules, err);
}

int mr_snapshot_jobs(const mr_snapshot *snapshot,
                     int (*sink)(void *data, const mr_job *job, mr_error *err), void *data,
                     mr_error *err)
{
    mr_slurm_queue queue = {&snapshot->cluster, &snapshot->marks, snapshot->now, sink, data};
    return mr_read_slurm_queue(snapshot->jobs_path, &queue, err);
}
