#include "formats/kept.h"

#include "engine/factors.h"
#include "engine/fields.h"
#include "engine/symbols.h"

#include <stdlib.h>

typedef struct {
    mr_explanation why; /* First, so that a pointer to it is a pointer to the whole. */
    mr_job job;
    mr_pair *extra;
    mr_site_part parts[MR_FACTORS_MAX];
    const mr_site_part *part_list[MR_FACTORS_MAX];
    mr_symbols texts;
    bool out_of_memory;
} kept_explanation;

static void keep_text(kept_explanation *kept, const char **text)
{
    if (!*text)
        return;
    uint32_t symbol = mr_symbols_add(&kept->texts, *text);
    kept->out_of_memory |= symbol == MR_NONE;
    *text = mr_symbols_text(&kept->texts, symbol == MR_NONE ? 0 : symbol);
}

static void keep_job(kept_explanation *kept, const mr_job *job)
{
    kept->job = *job;
    keep_text(kept, &kept->job.id);
#define KEEP_MEMBER(constant, member, ...) keep_text(kept, &kept->job.member);
    MR_GIVEN_TEXTS(KEEP_MEMBER)
#undef KEEP_MEMBER
    kept->job.extra = kept->extra = calloc(job->extra_count + 1, sizeof *kept->extra);
    kept->out_of_memory |= !kept->extra;
    for (size_t i = 0; kept->extra && i < job->extra_count; i++) {
        kept->extra[i] = job->extra[i];
        keep_text(kept, &kept->extra[i].name);
        keep_text(kept, &kept->extra[i].value);
    }
}

static kept_explanation *keep(const mr_explanation *why, mr_error *err)
{
    kept_explanation *kept = calloc(1, sizeof *kept);
    if (kept) {
        kept->why = *why;
        kept->why.job = &kept->job;
        kept->why.site_parts = kept->part_list;
        keep_text(kept, &kept->why.partition);
        keep_job(kept, why->job);
        for (size_t i = 0; i < why->site_part_count; i++) {
            kept->parts[i] = *why->site_parts[i];
            kept->part_list[i] = &kept->parts[i];
            keep_text(kept, &kept->parts[i].name);
            keep_text(kept, &kept->parts[i].error);
        }
        if (!kept->out_of_memory)
            return kept;
        mr_free_explanation(&kept->why);
    }
    mr_set_error(err, MR_ENOMEM, "out of memory");
    return NULL;
}

const mr_explanation *mr_keep_explanation(mr_engine *engine, const char *id, const char *partition,
                                          mr_error *err)
{
    const mr_explanation *why = mr_explain(engine, id, partition, err);
    kept_explanation *kept = why ? keep(why, err) : NULL;
    if (!kept)
        return NULL;
    /* A pass keeps points alone. A forecast for the same moment gives the scores behind them. */
    why = mr_forecast(engine, kept->job.id, kept->why.partition, kept->why.now, err);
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
    mr_symbols_clear(&kept->texts);
    free(kept->extra);
    free(kept);
}
