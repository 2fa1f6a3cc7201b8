#include "explain/job_copy.h"

#include "engine/jobs/fields.h"

#include <stdlib.h>

/* NULL stays NULL. */
static bool keep_text(mr_owned_job *copy, const char **text)
{
    return !*text || mr_symbols_keep(&copy->texts, text, NULL) != MR_NONE;
}

int mr_copy_job(mr_owned_job *copy, const mr_job *job, mr_error *err)
{
    copy->job = *job;
    copy->job.extra = copy->extra = calloc(job->extra_count + 1, sizeof *copy->extra);
    bool ok = copy->extra && keep_text(copy, &copy->job.id);
#define KEEP_MEMBER(constant, member, ...) ok = ok && keep_text(copy, &copy->job.member);
    MR_GIVEN_TEXTS(KEEP_MEMBER)
#undef KEEP_MEMBER
    for (size_t i = 0; ok && i < job->extra_count; i++) {
        copy->extra[i] = job->extra[i];
        ok = keep_text(copy, &copy->extra[i].name) && keep_text(copy, &copy->extra[i].value);
    }
    return ok ? 0 : mr_fail_memory(err);
}

void mr_owned_job_clear(mr_owned_job *copy)
{
    mr_symbols_clear(&copy->texts);
    free(copy->extra);
}
