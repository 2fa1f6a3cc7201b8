#include "sources/slurm/cluster/command_output.h"

#include "conf/flags.h"
#include "formats/io/text.h"
#include "sources/slurm/jobs/sprio.h"
#include "sources/slurm/jobs/squeue_fields.h"
#include "sources/slurm/write_back/state_file.h"

#include <endian.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Before this release squeue can list each record of an array once. Later it must list each task,
 * or else it folds those that were split off back into their array. */
#define LACKS_ARRAY_UNIQUE 2302

static const struct {
    const char *file;
    const char *origin;
} names[MR_OUTPUT_COUNT] = {
    [MR_OUTPUT_VERSION] = {"version", "the version"},
    [MR_OUTPUT_CONFIG] = {"config.txt", "scontrol show config"},
    [MR_OUTPUT_CONF] = {"slurm.conf", "slurm.conf"},
    [MR_OUTPUT_NOW] = {"now", "the clock"},
    [MR_OUTPUT_TAKEN] = {"taken", "the clock"},
    [MR_OUTPUT_PARTITIONS] = {"partitions.txt", "scontrol show partition"},
    [MR_OUTPUT_NODES] = {"nodes.txt", "scontrol show node"},
    [MR_OUTPUT_QOS] = {"qos.txt", "sacctmgr show qos"},
    [MR_OUTPUT_ASSOCIATIONS] = {"assoc.txt", "sacctmgr show assoc"},
    [MR_OUTPUT_SHARES] = {"sshare.txt", "sshare"},
    [MR_OUTPUT_SPRIO] = {"sprio.txt", "sprio"},
    [MR_OUTPUT_SIZES] = {"sprio-normalized.txt", "sprio"},
    [MR_OUTPUT_JOBS] = {"squeue.txt", "squeue"},
    [MR_OUTPUT_RESERVATIONS] = {"reservations.txt", "scontrol show reservation"},
    [MR_OUTPUT_HISTORY] = {"sacct.txt", "sacct"},
    [MR_OUTPUT_HISTORY_START] = {"since", "the clock"},
    [MR_OUTPUT_PAST_RESERVATIONS] = {"past-reservations.txt", "sacctmgr show reservation"},
    [MR_OUTPUT_OUTAGES] = {"events.txt", "sacctmgr show event"},
    [MR_OUTPUT_STATE_FILE] = {MR_STATE_FILE_NAME, "the state file"},
};

const char *mr_slurm_output_file(mr_slurm_output output)
{
    return names[output].file;
}

const char *mr_slurm_output_origin(mr_slurm_output output)
{
    return names[output].origin;
}

typedef struct {
    mr_run runs[MR_RUNS_MAX];
    mr_slurm_output outputs[MR_RUNS_MAX];
    size_t count;
} command_batch;

static mr_run *add(command_batch *batch, mr_slurm_output output, const char *const *argv)
{
    batch->outputs[batch->count] = output;
    batch->runs[batch->count] = (mr_run){.argv = argv};
    return &batch->runs[batch->count++];
}

static int run_batch(mr_slurm_outputs *outputs, command_batch *batch, const mr_run_options *limits,
                     mr_error *err)
{
    int status = mr_run_all(batch->runs, batch->count, limits, err);
    for (size_t i = 0; i < batch->count; i++) {
        mr_run *run = &batch->runs[i];
        if (status == 0)
            status = mr_run_check(run, err);
        outputs->texts[batch->outputs[i]] = run->output;
        run->output = (mr_buffer){0};
        mr_run_clear(run);
    }
    return status < 0 ? mr_fail_at(err, "cannot read Slurm") : 0;
}

static int fetch_config(mr_slurm_outputs *outputs, mr_cluster *cluster,
                        const mr_run_options *limits, mr_error *err)
{
    command_batch batch = {0};
    add(&batch, MR_OUTPUT_CONFIG, MR_WORDS("scontrol", "show", "config"));
    if (run_batch(outputs, &batch, limits, err) < 0)
        return -1;
    mr_buffer *text = &outputs->texts[MR_OUTPUT_CONFIG];
    mr_input *input = mr_input_from_memory(names[MR_OUTPUT_CONFIG].origin, mr_buffer_text(text),
                                           text->length, err);
    int status = input ? mr_read_slurm_config(cluster, input, err) : -1;
    mr_input_close(input);
    return status;
}

/* The format goes in the environment, where other users cannot read its secret delimiter. */
static int fetch_rest(mr_slurm_outputs *outputs, const mr_cluster *cluster, const char *format,
                      const mr_run_options *limits, mr_error *err)
{
    const char *arrays = cluster->release < LACKS_ARRAY_UNIQUE ? "--array-unique" : "--array";
    const char *with_size = MR_SPRIO_FORMAT "|%j";
    const char *const *sprio = MR_WORDS("sprio", "--local", "-o", with_size);
    const char *const *qos = MR_WORDS("sacctmgr", "-P", "show", "qos");
    const char *with_limits = MR_ASSOC_FORMAT MR_ASSOC_LIMITS;
    const char *const *associations = MR_WORDS("sacctmgr", "-P", "show", "assoc", with_limits);
    const char *const *shares = MR_WORDS("sshare", "-a", "-l", "-P");
    command_batch batch = {0};
    add(&batch, MR_OUTPUT_JOBS, MR_WORDS("squeue", "--local", "--all", "--sort=i", arrays))
        ->environment = MR_WORDS(format, "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0");
    add(&batch, MR_OUTPUT_PARTITIONS, MR_WORDS("scontrol", "-a", "-o", "show", "partition"));
    add(&batch, MR_OUTPUT_NODES, MR_WORDS("scontrol", "-a", "-F", "-o", "show", "node"));
    if (cluster->is_multifactor)
        add(&batch, MR_OUTPUT_SPRIO, sprio);
    if (cluster->has_dbd) {
        add(&batch, MR_OUTPUT_QOS, qos);
        add(&batch, MR_OUTPUT_ASSOCIATIONS, associations);
        add(&batch, MR_OUTPUT_SHARES, shares);
    }
    return run_batch(outputs, &batch, limits, err);
}

typedef int conf_reader(mr_cluster *cluster, mr_input *input, const char *dir, mr_error *err);

const char *mr_slurm_conf_path(const mr_cluster *cluster)
{
    /* In a configless cluster, a node keeps the controller's file here. */
    const char *cached = "/run/slurm/conf/slurm.conf", *given = getenv("SLURM_CONF");
    const char *path = given ? given : mr_or_empty(cluster->conf_path);
    return access(path, R_OK) < 0 && access(cached, R_OK) == 0 ? cached : path;
}

static int read_conf(mr_cluster *cluster, conf_reader *read, mr_error *err)
{
    const char *path = mr_slurm_conf_path(cluster);
    char dir[PATH_MAX];
    snprintf(dir, sizeof dir, "%s", path);
    mr_input *input = mr_input_open(path, err);
    int status = input ? read(cluster, input, dirname(dir), err) : -1;
    mr_input_close(input);
    return status;
}

/* Slurm 22.05 prints this setting as "(null)" whatever it is. A later line overrides that. */
static void add_site_plugin(mr_slurm_outputs *outputs, mr_cluster *cluster)
{
    mr_error err;
    if (!*mr_or_empty(cluster->site_plugin) &&
        read_conf(cluster, mr_read_slurm_conf_site_plugin, &err) == 0 &&
        *mr_or_empty(cluster->site_plugin))
        mr_put_format(&outputs->texts[MR_OUTPUT_CONFIG],
                      "\nFrom slurm.conf:\nPrioritySiteFactorPlugin = %s\n", cluster->site_plugin);
}

/* Keeps the one line of slurm.conf that matters, so that no included file is needed. */
static void add_conf_flags(mr_slurm_outputs *outputs, mr_cluster *cluster, mr_log log,
                           void *log_data)
{
    mr_error err;
    if (read_conf(cluster, mr_read_slurm_conf_flags, &err) < 0)
        mr_note(log, log_data, "all four NO_NORMAL flags are taken as set: %s", err.text);
    mr_buffer *out = &outputs->texts[MR_OUTPUT_CONF];
    for (const mr_priority_flag *flag = mr_priority_flags; flag->name; flag++) {
        if (flag->flags && (flag->flags & cluster->settings.flags) == flag->flags)
            mr_put_format(out, "%s%s", out->length ? "," : "PriorityFlags=", flag->name);
    }
    mr_put_char(out, '\n');
}

static mr_time read_last_pass(const mr_cluster *cluster)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/priority_last_decay_ran",
             mr_or_empty(cluster->state_directory));
    FILE *file = fopen(path, "rbe");
    uint64_t packed = 0;
    if (!file)
        return 0;
    bool is_whole = fread(&packed, sizeof packed, 1, file) == 1;
    fclose(file);
    return is_whole && be64toh(packed) <= (uint64_t)time(NULL) ? (mr_time)be64toh(packed) : 0;
}

int mr_slurm_outputs_take(mr_slurm_outputs *outputs, const mr_run_options *limits, mr_log log,
                          void *log_data, mr_error *err)
{
    mr_cluster cluster = {0};
    mr_buffer format = {0};
    mr_put(&format, "SQUEUE_FORMAT2=");
    int status = -1;
    if (fetch_config(outputs, &cluster, limits, err) == 0 &&
        mr_put_squeue_format(&format, cluster.release, err) == 0) {
        /* Read this before the jobs, so that none of them was scored earlier. */
        outputs->last_pass = read_last_pass(&cluster);
        status = fetch_rest(outputs, &cluster, mr_buffer_text(&format), limits, err);
    }
    if (status == 0) {
        mr_put_format(&outputs->texts[MR_OUTPUT_VERSION], "%d\n", MR_SNAPSHOT_VERSION);
        mr_time now = time(NULL);
        mr_slurm_outputs_set_time(outputs, MR_OUTPUT_NOW, now);
        mr_slurm_outputs_set_time(outputs, MR_OUTPUT_TAKEN, now);
        add_site_plugin(outputs, &cluster);
        if (mr_cluster_needs_conf(&cluster))
            add_conf_flags(outputs, &cluster, log, log_data);
    }
    for (size_t i = 0; i < MR_OUTPUT_COUNT && status == 0; i++)
        status = mr_buffer_flush(&outputs->texts[i], err);
    mr_buffer_clear(&format);
    mr_cluster_clear(&cluster);
    return status;
}

void mr_slurm_outputs_set_time(mr_slurm_outputs *outputs, mr_slurm_output output, mr_time time)
{
    outputs->texts[output].length = 0;
    mr_put_format(&outputs->texts[output], "%" PRId64 "\n", time);
}

void mr_slurm_outputs_clear(mr_slurm_outputs *outputs)
{
    for (size_t i = 0; i < MR_OUTPUT_COUNT; i++)
        mr_buffer_clear(&outputs->texts[i]);
}
