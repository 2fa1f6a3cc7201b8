/* A site factor written in C. */
#include "engine/site_factors/scorer.h"

#include <stdlib.h>

typedef struct {
    mr_score_fn score;
    void *data;
    mr_job_copy copy;
} callback;

static int score_one(void *self, const mr_view *view, uint32_t slot, double *score, mr_error *err)
{
    (void)err;
    callback *c = self;
    mr_jobs_load(view->jobs, slot, &c->copy);
    mr_time wait = (mr_time)mr_view_number(view, MR_NUMBER_WAIT, slot);
    *score = c->score(c->data, &c->copy.job, wait, view->now);
    return 0;
}

int mr_rules_add_callback(mr_rules *rules, const mr_site_factor *factor, mr_score_fn score,
                          void *data, mr_error *err)
{
    static const mr_scorer_ops ops = {.score_one = score_one, .destroy = free};
    if (!score)
        return mr_fail(err, MR_EINVAL, "a site factor needs a score function");
    callback *c = malloc(sizeof *c);
    if (!c)
        return mr_fail_memory(err);
    c->score = score;
    c->data = data;
    return mr_rules_add_scorer(rules, factor, &(mr_scorer){.ops = &ops, .self = c}, err);
}
