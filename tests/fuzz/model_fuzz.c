/* Reads a snapshot into the scheduler model. The working directory has the snapshot in `whole/`.
 * The first line of the input names one of its files, and the rest takes that file's place. */
#include "sources/slurm/model/history.h"
#include "sources/slurm/model/queue.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void read_history(const mr_slurm_snapshot *snapshot, const mr_slurm_model *model)
{
    mr_error err = {0};
    mr_slurm_history history = {0};
    mr_history_options options = {.model = model, .cluster_name = "lab", .log = take_note};
    mr_input *input = mr_slurm_snapshot_input(snapshot, MR_OUTPUT_HISTORY, &err);
    accepted(input ? mr_read_slurm_history(input, &options, &history, &err) : -1, &err);
    mr_input_close(input);
    mr_workload_clear(&history.workload);
}

static void read_snapshot(void)
{
    mr_error err = {0};
    mr_slurm_model model = {0};
    mr_workload queue = {0};
    mr_slurm_snapshot *snapshot = mr_slurm_snapshot_open("whole", take_note, NULL, &err);
    if (accepted(snapshot ? mr_read_slurm_model(snapshot, NULL, &model, &err) : -1, &err)) {
        accepted(mr_read_model_queue(snapshot, &model.cluster, NULL, &queue, &err), &err);
        read_history(snapshot, &model);
    }
    mr_workload_clear(&queue);
    mr_slurm_model_clear(&model);
    mr_slurm_snapshot_close(snapshot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *whole = text_of(data, size), *text = whole, path[64];
    const char *name = strsep(&text, "\n");
    snprintf(path, sizeof path, "whole/%s", name);
    if (text && !strchr(name, '/') && strstr(path, ".txt") && rename(path, "set-aside") == 0) {
        require(symlink(file_of(text), path) == 0);
        read_snapshot();
        require(rename("set-aside", path) == 0);
    }
    free(whole);
    return 0;
}
