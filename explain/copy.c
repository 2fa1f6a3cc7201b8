#include "explain/copy.h"

#include "engine/jobs/fields.h"
#include "engine/site/scorer.h"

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

typedef struct {
    mr_explanation why; /* First, so that a pointer to it is a pointer to the whole. */
    mr_owned_job job;   /* It keeps the other texts too. */
    mr_site_part parts[MR_FACTORS_MAX];
    const mr_site_part *part_list[MR_FACTORS_MAX];
} kept_explanation;

static bool fill(kept_explanation *kept, const mr_explanation *why)
{
    mr_owned_job *job = &kept->job;
    kept->why = *why;
    kept->why.job = &job->job;
    kept->why.site_parts = kept->part_list;
    bool ok = mr_copy_job(job, why->job, NULL) == 0 && keep_text(job, &kept->why.partition);
    for (size_t i = 0; ok && i < why->site_part_count; i++) {
        kept->parts[i] = *why->site_parts[i];
        kept->part_list[i] = &kept->parts[i];
        ok = keep_text(job, &kept->parts[i].name) && keep_text(job, &kept->parts[i].error);
    }
    return ok;
}

static kept_explanation *keep(const mr_explanation *why, mr_error *err)
{
    kept_explanation *kept = calloc(1, sizeof *kept);
    if (kept && fill(kept, why))
        return kept;
    mr_free_explanation(kept ? &kept->why : NULL);
    (void)mr_fail_memory(err);
    return NULL;
}

const mr_explanation *mr_copy_explanation(mr_engine *engine, const char *id, const char *partition,
                                          mr_error *err)
{
    const mr_explanation *why = mr_explain(engine, id, partition, err);
    kept_explanation *kept = why ? keep(why, err) : NULL;
    if (!kept)
        return NULL;
    /* A pass keeps points alone. A forecast for the same moment gives the scores behind them. */
    why = mr_forecast(engine, kept->why.job->id, kept->why.partition, kept->why.now, err);
    if (!why) {
        mr_free_explanation(&kept->why);
        return NULL;
    }
    for (size_t i = 0; i < kept->why.site_part_count; i++) {
        if (!kept->parts[i].error)
            kept->parts[i].score = why->site_parts[i]->score;
    }
    return &kept->why;
}

void mr_free_explanation(const mr_explanation *why)
{
    kept_explanation *kept = (kept_explanation *)why;
    if (!kept)
        return;
    mr_owned_job_clear(&kept->job);
    free(kept);
}
