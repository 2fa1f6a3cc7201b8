#include "sources/slurm/plugin/job_view.h"

#include "util/array.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#define ENTRY_BYTES ((size_t)1 << 20) /* A group's entry lists its members. */

typedef enum { USER, GROUP } name_kind;

void mr_job_viewer_clear(mr_job_viewer *viewer)
{
    mr_buffer_clear(&viewer->strings.tres);
    mr_symbols_clear(&viewer->numbers);
    mr_symbols_clear(&viewer->names);
    free(viewer->name_of);
    *viewer = (mr_job_viewer){0};
}

static const char *look_up(mr_symbols *names, name_kind kind, uint32_t number)
{
    char *buffer = malloc(ENTRY_BYTES);
    struct passwd user, *found_user = NULL;
    struct group group, *found_group = NULL;
    if (buffer && kind == USER)
        getpwuid_r(number, &user, buffer, ENTRY_BYTES, &found_user);
    else if (buffer)
        getgrgid_r(number, &group, buffer, ENTRY_BYTES, &found_group);
    const char *name = found_user ? user.pw_name : found_group ? group.gr_name : "";
    if (mr_symbols_keep(names, &name, NULL) == MR_NONE)
        name = NULL;
    free(buffer);
    return name;
}

static const char *name_of(mr_job_viewer *viewer, name_kind kind, uint32_t number)
{
    const uint32_t key[] = {kind, number};
    uint32_t symbol = mr_symbols_add_bytes(&viewer->numbers, key, sizeof key);
    if (symbol == MR_NONE || MR_RESERVE(viewer->name_of, viewer->capacity, symbol + 1, NULL) < 0)
        return NULL;
    mr_cached_name *cached = &viewer->name_of[symbol];
    if (!cached->name || (!*cached->name && cached->failed_in != viewer->round))
        *cached = (mr_cached_name){look_up(&viewer->names, kind, number), viewer->round};
    return cached->name;
}

void mr_job_viewer_retry_names(mr_job_viewer *viewer)
{
    viewer->round++;
}

void mr_job_viewer_read(mr_job_viewer *viewer, const mr_controller *controller, void *job)
{
    viewer->view = (mr_controller_job){.slurm = mr_slurm_job_defaults()};
    controller->read_job(job, &viewer->view);
}

const mr_job *mr_job_viewer_complete(mr_job_viewer *viewer, mr_error *err)
{
    mr_slurm_job *slurm = &viewer->view.slurm;
    slurm->job.user = name_of(viewer, USER, viewer->view.user_id);
    slurm->job.group = name_of(viewer, GROUP, viewer->view.group_id);
    return mr_slurm_job_convert(slurm, &viewer->strings, err) < 0 ? NULL : &slurm->job;
}
