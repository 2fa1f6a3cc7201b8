#include "explain/copy.h"

#include "engine/jobs/fields.h"

#include <stdlib.h>

/* NULL stays NULL. */
static bool keep_text(mr_owned_job *kept, const char **text)
{
    return !*text || mr_symbols_keep(&kept->texts, text, NULL) != MR_NONE;
}

int mr_copy_job(mr_owned_job *kept, const mr_job *job, mr_error *err)
{
    kept->job = *job;
    kept->job.extra = kept->extra = calloc(job->extra_count + 1, sizeof *kept->extra);
    bool ok = kept->extra && keep_text(kept, &kept->job.id);
#define KEEP_MEMBER(constant, member, ...) ok = ok && keep_text(kept, &kept->job.member);
    MR_GIVEN_TEXTS(KEEP_MEMBER)
#undef KEEP_MEMBER
    for (size_t i = 0; ok && i < job->extra_count; i++) {
        kept->extra[i] = job->extra[i];
        ok = keep_text(kept, &kept->extra[i].name) && keep_text(kept, &kept->extra[i].value);
    }
    return ok ? 0 : mr_fail_memory(err);
}

void mr_owned_job_clear(mr_owned_job *kept)
{
    mr_symbols_clear(&kept->texts);
    free(kept->extra);
}
