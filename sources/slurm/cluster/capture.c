#include "sources/slurm/cluster/capture.h"

#include "sources/slurm/cluster/snapshot.h"
#include "sources/slurm/model/fetch.h"
#include "sources/slurm/write_back/manual_values.h"
#include "util/os/atomic_file.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_to_save(const char *dir, mr_error *err)
{
    if (errno == ENOTEMPTY || errno == ENOTDIR)
        return mr_fail(err, MR_EEXIST, "%s is in use: name a new or an empty directory", dir);
    return mr_fail(err, MR_EIO, "cannot save %s: %s", dir, strerror(errno));
}

/* This check only fails early, before waiting for Slurm. The final rename protects existing
 * files. */
static int check_unused(const char *dir, mr_error *err)
{
    DIR *entries = opendir(dir);
    if (!entries)
        return errno == ENOENT ? 0 : fail_to_save(dir, err);
    size_t count = 0;
    while (readdir(entries))
        count++;
    closedir(entries);
    errno = ENOTEMPTY;
    return count > 2 ? fail_to_save(dir, err) : 0;
}

/* Saves each output as a file in `dir` or, to `undo` that, removes the files. */
static int save_files(mr_slurm_outputs *outputs, const char *dir, bool undo, mr_error *err)
{
    for (mr_slurm_output i = 0; i < MR_OUTPUT_COUNT; i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s/%s", dir, mr_slurm_output_file(i));
        bool is_needed = outputs->texts[i].length || i == MR_OUTPUT_SPRIO;
        if (undo)
            unlink(path);
        else if (is_needed && mr_save_file(path, &outputs->texts[i], MR_USUAL_MODE, err) < 0)
            return -1;
    }
    return 0;
}

/* The files are written to a temporary directory, which is then renamed. */
static int save(mr_slurm_outputs *outputs, const char *dir, mr_error *err)
{
    char partial[PATH_MAX + 32];
    snprintf(partial, sizeof partial, "%s.partial-%d", dir, (int)getpid());
    if (mkdir(partial, 0777) < 0)
        return fail_to_save(dir, err);
    struct stat existing;
    /* An empty directory may have been made private on purpose. */
    bool has_mode = stat(dir, &existing) < 0 || chmod(partial, existing.st_mode & ALLPERMS) == 0;
    int result = has_mode ? save_files(outputs, partial, false, err) : fail_to_save(dir, err);
    if (result == 0 && rename(partial, dir) < 0)
        result = fail_to_save(dir, err);
    if (result < 0) {
        save_files(outputs, partial, true, NULL);
        rmdir(partial);
    }
    return result;
}

static int save_with_signals_blocked(mr_slurm_outputs *outputs, const char *dir, mr_error *err)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int status = save(outputs, dir, err);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static int count_job(void *count, const mr_job *job, mr_error *err)
{
    (void)job;
    (void)err;
    ++*(size_t *)count;
    return 0;
}

/* Without the state file, a policy tried on the snapshot would add to points that moonrank
 * wrote. */
static int add_state_file(mr_slurm_snapshot *snapshot, const mr_config *config, mr_error *err)
{
    mr_buffer *output = &mr_slurm_snapshot_outputs(snapshot)->texts[MR_OUTPUT_STATE_FILE];
    char *text =
        mr_state_file_text(mr_state_file_dir(mr_slurm_snapshot_cluster(snapshot), config), NULL);
    mr_put(output, mr_or_empty(text));
    free(text);
    return mr_buffer_flush(output, err);
}

static int add_model_inputs(mr_slurm_snapshot *snapshot, mr_time history,
                            const mr_run_options *limits, mr_error *err)
{
    if (mr_fetch_reservations(snapshot, limits, err) < 0)
        return -1;
    if (!history)
        return 0;
    /* The saved snapshot shows Slurm's last pass, and a policy's window counts back from then. */
    mr_time last_pass = mr_slurm_snapshot_outputs(snapshot)->last_pass;
    mr_time shown = last_pass ? last_pass : mr_slurm_snapshot_now(snapshot);
    return mr_fetch_history(snapshot, shown - history, limits, err);
}

int mr_capture(const char *dir, const mr_config *config, mr_time history, mr_log log, size_t *jobs,
               mr_error *err)
{
    char path[PATH_MAX];
    if (!realpath(dir, path)) {
        size_t length = strlen(dir);
        while (length && dir[length - 1] == '/')
            length--;
        if (!length || length >= sizeof path)
            return mr_fail(err, MR_EINVAL, "the directory's name is %s",
                           length ? "too long" : "empty");
        snprintf(path, sizeof path, "%.*s", (int)length, dir);
    }
    *jobs = 0;
    mr_run_options limits = mr_slurm_run_options((double)mr_config_slurm(config)->timeout, -1);
    mr_slurm_snapshot *snapshot =
        check_unused(path, err) < 0 ? NULL : mr_slurm_snapshot_take(&limits, log, NULL, err);
    int status = snapshot && add_model_inputs(snapshot, history, &limits, err) == 0 &&
                         add_state_file(snapshot, config, err) == 0
                     ? mr_slurm_snapshot_jobs(snapshot, count_job, jobs, err)
                     : -1;
    if (status == 0) {
        mr_slurm_outputs *outputs = mr_slurm_snapshot_outputs(snapshot);
        if (outputs->last_pass)
            mr_slurm_outputs_set_time(outputs, MR_OUTPUT_NOW, outputs->last_pass);
        status = save_with_signals_blocked(outputs, path, err);
    }
    mr_slurm_snapshot_close(snapshot);
    return status;
}
