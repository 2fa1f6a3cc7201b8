#include "replay/pool_limits.h"

#include "formats/io/text.h"
#include "util/buffer.h"

static void put_item(mr_buffer *items, const char *what, size_t count, const char *noun)
{
    if (count)
        mr_put_format(items, "%s%s %zu %s%s", items->length ? ", " : "", what, count, noun,
                      count == 1 ? "" : "s");
}

int mr_warn_of_pool_limits(const mr_job_log *log, mr_log warn, void *data, mr_error *err)
{
    mr_symbols partitions = {0};
    size_t with_gpus = 0, with_memory = 0;
    bool failed = false;
    for (const mr_logged_job *job = log->jobs; job < log->jobs + log->count && !failed; job++) {
        with_gpus += job->gpus > 0;
        with_memory += job->memory > 0;
        if (job == log->jobs || job->partitions != job[-1].partitions)
            failed = mr_symbols_add(&partitions, job->partitions) == MR_NONE;
    }
    mr_buffer items = {0};
    put_item(&items, "the GPUs of", with_gpus, "job");
    put_item(&items, "the memory of", with_memory, "job");
    put_item(&items, "the bounds of", partitions.count > 1 ? partitions.count : 0, "partition");
    int status = failed ? mr_fail_memory(err) : mr_buffer_flush(&items, err);
    if (status == 0 && items.length)
        mr_note(warn, data,
                "the machine is one pool of CPUs, so waits come out too short where jobs compete "
                "for anything else. Left out: %s%s",
                mr_buffer_text(&items),
                log->is_from_slurm ? ". 'replay --slurm-dir DIR' brings in the cluster's nodes and "
                                     "partitions, from 'moonrank slurm capture DIR'"
                                   : "");
    mr_buffer_clear(&items);
    mr_symbols_clear(&partitions);
    return status;
}
