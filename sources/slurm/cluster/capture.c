#include "sources/slurm/cluster/capture.h"

#include "sources/slurm/cluster/snapshot.h"
#include "sources/slurm/write_back/manual.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_to_save(const char *folder, mr_error *err)
{
    if (errno == ENOTEMPTY || errno == ENOTDIR)
        return mr_fail(err, MR_EEXIST, "%s is in use: name a new or an empty folder", folder);
    return mr_fail(err, MR_EIO, "cannot save %s: %s", folder, strerror(errno));
}

/* This only spares the wait for Slurm. It is the renaming that protects other files. */
static int check_unused(const char *folder, mr_error *err)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT ? 0 : fail_to_save(folder, err);
    size_t count = 0;
    while (readdir(entries))
        count++;
    closedir(entries);
    errno = ENOTEMPTY;
    return count > 2 ? fail_to_save(folder, err) : 0;
}

/* These two fail with errno set. */

static int write_file(int folder, const char *name, const mr_buffer *text)
{
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    ssize_t written = 0;
    for (size_t done = 0; done < text->length && written >= 0; done += (size_t)written)
        written = write(fd, text->bytes + done, text->length - done);
    bool failed = written < 0 || fsync(fd) < 0;
    return close(fd) < 0 || failed ? -1 : 0;
}

static int fill(int folder, const mr_slurm_outputs *listings)
{
    for (mr_slurm_output i = 0; i < MR_OUTPUT_COUNT; i++) {
        const mr_buffer *text = &listings->texts[i];
        /* sprio's is needed even if it is empty. */
        if ((text->length || i == MR_OUTPUT_SPRIO) &&
            write_file(folder, mr_slurm_output_file(i), text) < 0)
            return -1;
    }
    return fsync(folder);
}

/* The files are written in a folder beside the one that is wanted, which it then becomes. */
static int save(const mr_slurm_outputs *listings, const char *folder, mr_error *err)
{
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s.partial-%d", folder, (int)getpid());
    if (mkdir(draft, 0777) < 0)
        return fail_to_save(folder, err);
    int fd = open(draft, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat existing;
    /* An empty folder may have been made private on purpose. */
    bool failed = fd < 0 ||
                  (stat(folder, &existing) == 0 && fchmod(fd, existing.st_mode & ALLPERMS) < 0) ||
                  fill(fd, listings) < 0 || rename(draft, folder) < 0;
    if (failed) {
        fail_to_save(folder, err);
        for (mr_slurm_output i = 0; i < MR_OUTPUT_COUNT && fd >= 0; i++)
            unlinkat(fd, mr_slurm_output_file(i), 0);
        rmdir(draft);
    }
    if (fd >= 0)
        close(fd);
    return failed ? -1 : 0;
}

static int save_undisturbed(const mr_slurm_outputs *listings, const char *folder, mr_error *err)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int status = save(listings, folder, err);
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

/* Without it, a policy tried on the snapshot would come on top of the points that moonrank wrote.
 */
static int add_book(mr_slurm_snapshot *snapshot, const mr_config *config, mr_error *err)
{
    mr_buffer *listing = &mr_slurm_snapshot_outputs(snapshot)->texts[MR_OUTPUT_STATE_FILE];
    char *text =
        mr_state_file_text(mr_state_file_dir(mr_slurm_snapshot_cluster(snapshot), config), NULL);
    mr_put(listing, mr_or_empty(text));
    free(text);
    return mr_buffer_flush(listing, err);
}

int mr_capture(const char *folder, const mr_config *config, mr_log log, size_t *jobs, mr_error *err)
{
    char path[PATH_MAX];
    if (!realpath(folder, path)) {
        size_t length = strlen(folder);
        while (length && folder[length - 1] == '/')
            length--;
        if (!length || length >= sizeof path)
            return mr_fail(err, MR_EINVAL, "the folder's name is %s",
                           length ? "too long" : "empty");
        snprintf(path, sizeof path, "%.*s", (int)length, folder);
    }
    *jobs = 0;
    mr_run_limits limits = mr_source_limits(config);
    mr_slurm_snapshot *snapshot =
        check_unused(path, err) < 0 ? NULL : mr_slurm_snapshot_take(&limits, log, NULL, err);
    int status = snapshot && add_book(snapshot, config, err) == 0
                     ? mr_slurm_snapshot_jobs(snapshot, count_job, jobs, err)
                     : -1;
    if (status == 0) {
        mr_slurm_outputs *listings = mr_slurm_snapshot_outputs(snapshot);
        if (listings->last_pass)
            mr_slurm_outputs_set_time(listings, MR_OUTPUT_NOW, listings->last_pass);
        status = save_undisturbed(listings, path, err);
    }
    mr_slurm_snapshot_close(snapshot);
    return status;
}
