#include "engine/site_factors/factor.h"

#include "engine/site_factors/optional_columns.h"
#include "util/column.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A long selection begins with a short batch, so that a scorer soon has the results of the jobs
     * that it leaves undecided. A policy learns from them which of its paths is faster. */
    FIRST_BATCH = 64,
    LONG_SELECTION = 8 * FIRST_BATCH,
    GRACE_PASSES = 3,    /* A failing job keeps its last good points for this long. */
    MESSAGES_MAX = 1000, /* A message may quote the job, so a million could all differ. */
};

int mr_factor_grow(mr_factor *factor, uint32_t capacity, mr_error *err)
{
    if (MR_GROW_ZEROED(factor->points, capacity, err) < 0 ||
        MR_GROW_ZEROED(factor->failures, capacity, err) < 0 ||
        MR_GROW(factor->message, capacity, err) < 0 ||
        mr_optional_columns_grow(&factor->optional, factor->scorer.needs, capacity, err) < 0)
        return -1;
    return factor->peers.field_count ? mr_peers_grow(&factor->peers, capacity, err) : 0;
}

void mr_factor_clear_results(mr_factor *factor)
{
    mr_symbols_clear(&factor->messages);
    mr_column_free(factor->points);
    mr_column_free(factor->failures);
    mr_column_free(factor->message);
}

void mr_factor_free(mr_factor *factor)
{
    factor->scorer.ops->destroy(factor->scorer.self);
    mr_peers_clear(&factor->peers);
    mr_optional_columns_clear(&factor->optional);
    mr_factor_clear_results(factor);
    free(factor);
}

static void show_columns(const mr_factor *factor, mr_view *view)
{
    view->peers = factor->peers.field_count ? &factor->peers.columns : NULL;
    view->optional = &factor->optional;
}

static void fill_optional(mr_factor *factor, const mr_view *view, const uint32_t *slots,
                          uint32_t count)
{
    if (mr_needs_cluster_state(factor->scorer.needs))
        mr_optional_columns_fill(&factor->optional, factor->scorer.needs, view, slots, count);
}

void mr_factor_update(mr_factor *factor, mr_jobs *jobs, mr_view *view)
{
    const mr_scorer *scorer = &factor->scorer;
    show_columns(factor, view);
    fill_optional(factor, view, NULL, jobs->end); /* This serves the whole pass. */
    factor->update_failed =
        scorer->ops->update && scorer->ops->update(scorer->self, jobs, view, &factor->error) < 0;
}

bool mr_factor_is_native(const mr_factor *factor)
{
    const mr_scorer *scorer = &factor->scorer;
    return scorer->ops->is_native && scorer->ops->is_native(scorer->self);
}

static void begin_round(const mr_scorer *scorer)
{
    if (scorer->ops->begin_round)
        scorer->ops->begin_round(scorer->self);
}

static inline int score_one(const mr_factor *factor, const mr_view *view, uint32_t slot,
                            double *score, mr_error *err)
{
    if (factor->scorer.ops->score_one(factor->scorer.self, view, slot, score, err) < 0)
        return -1;
    return isnan(*score) ? mr_fail(err, MR_EPOLICY, "the score is NaN") : 0;
}

int mr_factor_try(mr_factor *factor, mr_view view, uint32_t slot, double *score, mr_error *err)
{
    if (factor->update_failed)
        return mr_fail(err, MR_EPOLICY, "%s", factor->error.text);
    show_columns(factor, &view);
    fill_optional(factor, &view, &slot, 1);
    begin_round(&factor->scorer);
    return score_one(factor, &view, slot, score, err);
}

/* Returns the symbol of the factor's current error, or 0 if it cannot be stored. */
static uint32_t keep_message(mr_factor *factor)
{
    uint32_t symbol = factor->messages.count < MESSAGES_MAX
                          ? mr_symbols_add(&factor->messages, factor->error.text)
                          : mr_symbols_find(&factor->messages, factor->error.text);
    return symbol == MR_NONE ? 0 : symbol;
}

typedef struct {
    mr_factor *factor;
    const mr_view *view;
    bool is_pass;
    bool is_exhausted; /* Every job now fails without being tried. */
    uint32_t message;  /* Of the last failure. */
} scoring;

static void record_failure(const scoring *s, uint32_t slot)
{
    mr_factor *factor = s->factor;
    uint8_t *failures = &factor->failures[slot];
    if (!*failures) {
        *failures = 1;
        factor->failing++;
    }
    if (s->is_pass && *failures > GRACE_PASSES)
        factor->points[slot] = 0;
    else if (s->is_pass)
        ++*failures;
    factor->message[slot] = s->message;
}

static inline void set_points(mr_factor *factor, uint32_t slot, int32_t points)
{
    factor->points[slot] = points;
    mr_factor_forget(factor, slot);
}

static void score_slowly(scoring *s, uint32_t slot)
{
    mr_factor *factor = s->factor;
    const mr_scorer *scorer = &factor->scorer;
    if (!s->is_exhausted) {
        double score;
        if (score_one(factor, s->view, slot, &score, &factor->error) == 0) {
            set_points(factor, slot, mr_points(&factor->scale, score));
            return;
        }
        s->message = keep_message(factor);
        s->is_exhausted = scorer->ops->is_exhausted && scorer->ops->is_exhausted(scorer->self);
    }
    record_failure(s, slot);
}

static void score_batch(scoring *s, const mr_batch *batch, bool native)
{
    mr_factor *factor = s->factor;
    const mr_scorer *scorer = &factor->scorer;
    if (native && !factor->failing && !batch->slots && scorer->ops->score_in_place &&
        scorer->ops->score_in_place(scorer->self, s->view, batch, &factor->scale,
                                    factor->points + batch->first))
        return;
    _Alignas(64) int32_t points[MR_BATCH_MAX];
    bool undecided =
        !native || scorer->ops->score_batch(scorer->self, s->view, batch, &factor->scale, points);
    if (!undecided && !factor->failing && !batch->slots) {
        memcpy(factor->points + batch->first, points, batch->count * sizeof *points);
        return;
    }
    if (!undecided && !factor->failing) {
        for (uint32_t i = 0, count = batch->count; i < count; i++)
            factor->points[batch->slots[i]] = points[i];
        return;
    }
    for (uint32_t i = 0; i < batch->count; i++) {
        uint32_t slot = batch->slots ? batch->slots[i] : batch->first + i;
        if (native && points[i] != MR_UNDECIDED)
            set_points(factor, slot, points[i]);
        else if (mr_is_pending(mr_jobs_state(s->view->jobs, slot)))
            score_slowly(s, slot);
    }
}

/* If the selection is a range of slots, it begins at `offset`. */
static void score_selection(mr_factor *factor, mr_view *view, const mr_selection *selection,
                            uint32_t offset)
{
    scoring s = {factor, view, selection->is_pass, factor->update_failed, 0};
    show_columns(factor, view);
    if (factor->update_failed)
        s.message = keep_message(factor);
    bool native = !factor->update_failed && mr_factor_is_native(factor);
    uint32_t most = offset == 0 && selection->count > LONG_SELECTION ? FIRST_BATCH : MR_BATCH_MAX;
    for (uint32_t first = 0; first < selection->count; first += most, most = MR_BATCH_MAX) {
        mr_batch batch = {.count = MR_MIN(selection->count - first, most)};
        if (selection->slots)
            batch.slots = selection->slots + first;
        else
            batch.first = offset + first;
        score_batch(&s, &batch, native);
    }
}

void mr_factor_score(mr_factor *factor, mr_view *view, const mr_selection *selection)
{
    if (!selection->is_pass) {
        fill_optional(factor, view, selection->slots, selection->count);
        begin_round(&factor->scorer);
    } else if (factor->messages.count) {
        mr_symbols_clear(&factor->messages);
    }
    score_selection(factor, view, selection, 0);
}

void mr_factor_score_run(mr_factor *factor, mr_view *view, uint32_t first, uint32_t count)
{
    score_selection(factor, view, &(mr_selection){NULL, count, true}, first);
}

void mr_factor_carry(mr_factor *factor, uint32_t from, uint32_t to)
{
    factor->points[to] = factor->points[from];
    if (factor->failures[from]) {
        factor->failures[to] = factor->failures[from];
        factor->message[to] = factor->message[from];
        factor->failures[from] = 0;
    }
}

const char *mr_factor_error(const mr_factor *factor, uint32_t slot)
{
    if (!factor->failures[slot])
        return NULL;
    if (!factor->message[slot])
        return "failed, with one of too many different errors to keep";
    return mr_symbols_text(&factor->messages, factor->message[slot]);
}

const char *mr_factor_first_error(const mr_factor *factor)
{
    if (factor->messages.count)
        return mr_symbols_text(&factor->messages, 1);
    return factor->failing ? factor->error.text : NULL;
}
