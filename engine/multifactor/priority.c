#include "engine/multifactor/priority.h"

#include "engine/kernel/kernel.h"

enum { BLOCK = 256 };

typedef struct {
    double weights[MR_BUILTIN_COUNT];
    double max_age;
    double now;
    const double *fairshare; /* By association, like the next. */
    const double *assoc;
} formula;

static formula formula_at(const mr_priority_inputs *inputs, mr_time now)
{
    formula f = {
        .weights[MR_TRES] = 1,
        .max_age = (double)MR_MAX(inputs->settings->max_age, 1),
        .now = (double)now,
        .fairshare = inputs->fairshare,
        .assoc = inputs->assoc,
    };
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        f.weights[factor] = inputs->settings->weights[factor];
    return f;
}

static inline double age(const formula *f, double accrues_from)
{
    double value = mr_wait(accrues_from, f->now) / f->max_age;
    return value < 1 ? value : 1;
}

static inline double within(double value, double least, double most)
{
    value = value > least ? value : least;
    return value < most ? value : most;
}

static inline uint32_t to_priority(double sum, double fixed_priority, bool held)
{
    double priority = fixed_priority > 0 ? fixed_priority : within(sum, 1, MR_PRIORITY_MAX);
    return (uint32_t)priority & -(uint32_t)!held;
}

int64_t mr_site_total(const mr_priority_inputs *inputs, uint32_t slot, const int32_t *points)
{
    int64_t site = (int64_t)inputs->jobs->numbers[MR_NUMBER_MANUAL][slot];
    for (size_t i = 0; i < inputs->factors->count; i++) {
        const mr_factor *factor = inputs->factors->items[i];
        if (!factor->shadow)
            site += points ? points[i] : factor->points[slot];
    }
    return MR_MIN(MR_MAX(site, -MR_SITE_MAX), MR_SITE_MAX);
}

/* The order of the additions is Slurm's, since it decides the last digit. */
static MR_ALWAYS_INLINE uint32_t row_priority(const mr_priority_inputs *inputs, const formula *f,
                                              uint32_t slot, uint32_t row, int64_t site,
                                              double values[MR_BUILTIN_COUNT])
{
    const mr_rows *rows = inputs->rows;
    const double *const *numbers = inputs->jobs->numbers;
    bool several = rows->next[slot] != MR_NONE;
    const double *w = f->weights;
    values[MR_AGE] = age(f, numbers[MR_NUMBER_ACCRUES_FROM][slot]);
    values[MR_ASSOC] = f->assoc[rows->association[slot]];
    values[MR_FAIRSHARE] = f->fairshare[rows->association[slot]];
    for (mr_builtin factor = MR_JOB_SIZE; factor <= MR_TRES; factor++)
        values[factor] = rows->fixed[factor][row];
    double partition = values[MR_PARTITION] * w[MR_PARTITION];
    double sum = values[MR_AGE] * w[MR_AGE] + values[MR_ASSOC] * w[MR_ASSOC] +
                 values[MR_FAIRSHARE] * w[MR_FAIRSHARE] + values[MR_JOB_SIZE] * w[MR_JOB_SIZE] +
                 (several ? 0 : partition) + values[MR_QOS] * w[MR_QOS] + values[MR_TRES];
    sum = sum + (double)site - numbers[MR_NUMBER_NICE][slot] + (several ? partition : 0);
    return to_priority(sum, numbers[MR_NUMBER_FIXED_PRIORITY][slot],
                       mr_jobs_state(inputs->jobs, slot) == MR_HELD);
}

uint32_t mr_row_priority(const mr_priority_inputs *inputs, uint32_t row, mr_time now, int64_t site,
                         mr_part parts[MR_BUILTIN_COUNT])
{
    formula f = formula_at(inputs, now);
    double values[MR_BUILTIN_COUNT];
    uint32_t priority = row_priority(inputs, &f, inputs->rows->job[row], row, site, values);
    for (mr_builtin factor = 0; factor < MR_BUILTIN_COUNT; factor++)
        parts[factor] =
            (mr_part){values[factor], f.weights[factor], values[factor] * f.weights[factor]};
    return priority;
}

static MR_ALWAYS_INLINE void set_job(const mr_priority_inputs *inputs, const formula *f,
                                     uint32_t slot)
{
    double values[MR_BUILTIN_COUNT];
    int64_t site = mr_site_total(inputs, slot, NULL);
    for (uint32_t row = slot; row != MR_NONE; row = inputs->rows->next[row])
        inputs->rows->priority[row] = row_priority(inputs, f, slot, row, site, values);
}

/* What a block of jobs needs from other places than their own columns. */
typedef struct {
    double site[BLOCK];
    double assoc[BLOCK];
    double fairshare[BLOCK];
} gathered;

static MR_ALWAYS_INLINE void gather(const mr_priority_inputs *inputs, const formula *f,
                                    size_t first, size_t count, gathered *restrict block)
{
    const double *manual = inputs->jobs->numbers[MR_NUMBER_MANUAL] + first;
    const uint32_t *association = inputs->rows->association + first;
    for (size_t i = 0; i < count; i++) {
        block->site[i] = manual[i];
        block->assoc[i] = f->assoc[association[i]];
        block->fairshare[i] = f->fairshare[association[i]];
    }
    for (size_t k = 0; k < inputs->factors->count; k++) {
        const mr_factor *factor = inputs->factors->items[k];
        const int32_t *points = factor->points + first;
        for (size_t i = 0, end = factor->shadow ? 0 : count; i < end; i++)
            block->site[i] += points[i];
    }
}

/* The vectorised set_job, for a range of slots. It treats each as a job of one partition. */
static MR_ALWAYS_INLINE void set_block(const mr_priority_inputs *inputs, formula f, size_t first,
                                       size_t count, uint32_t *restrict priority)
{
    gathered block;
    gather(inputs, &f, first, count, &block);
    const double *accrues_from = inputs->jobs->numbers[MR_NUMBER_ACCRUES_FROM];
    const double *nice = inputs->jobs->numbers[MR_NUMBER_NICE];
    const double *fixed_priority = inputs->jobs->numbers[MR_NUMBER_FIXED_PRIORITY];
    const uint32_t *state = inputs->jobs->texts[MR_TEXT_STATE].symbols;
    const double *fixed[MR_BUILTIN_COUNT];
    memcpy(fixed, inputs->rows->fixed, sizeof fixed);
    for (size_t i = 0, slot = first; i < count; i++, slot++) {
        double sum = age(&f, accrues_from[slot]) * f.weights[MR_AGE] +
                     block.assoc[i] * f.weights[MR_ASSOC] +
                     block.fairshare[i] * f.weights[MR_FAIRSHARE] +
                     fixed[MR_JOB_SIZE][slot] * f.weights[MR_JOB_SIZE] +
                     fixed[MR_PARTITION][slot] * f.weights[MR_PARTITION] +
                     fixed[MR_QOS][slot] * f.weights[MR_QOS] + fixed[MR_TRES][slot] +
                     within(block.site[i], -MR_SITE_MAX, MR_SITE_MAX) - nice[slot];
        priority[slot] = to_priority(sum, fixed_priority[slot], state[slot] == MR_HELD);
    }
}

static MR_ALWAYS_INLINE void set_blocks(const mr_priority_inputs *inputs, const formula *f,
                                        uint32_t end)
{
    for (uint32_t first = 0; first < end; first += BLOCK)
        set_block(inputs, *f, first, MR_MIN(end - first, BLOCK), inputs->rows->priority);
}

/* The same source in wider vectors. */
MR_WITH_AVX2 static void set_blocks_avx2(const mr_priority_inputs *inputs, const formula *f,
                                         uint32_t end)
{
    set_blocks(inputs, f, end);
}

static void set_all(const mr_priority_inputs *inputs, const formula *f, uint32_t end)
{
    if (mr_isa_is_supported(MR_ISA_AVX2))
        set_blocks_avx2(inputs, f, end);
    else
        set_blocks(inputs, f, end);
    for (uint32_t slot = 0; inputs->rows->chained && slot < end; slot++) {
        if (inputs->rows->next[slot] != MR_NONE && mr_is_pending(mr_jobs_state(inputs->jobs, slot)))
            set_job(inputs, f, slot);
    }
}

static bool has_builtin_weights(const mr_settings *settings)
{
    uint32_t any = 0;
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        any |= settings->weights[factor];
    return any || *settings->tres_weights;
}

/* A faster set_job for jobs of one partition, where every built-in factor adds 0. */
static void set_from_site(const mr_priority_inputs *inputs, const mr_selection *selection)
{
    const double *nice = inputs->jobs->numbers[MR_NUMBER_NICE];
    const double *fixed_priority = inputs->jobs->numbers[MR_NUMBER_FIXED_PRIORITY];
    uint32_t *restrict priority = inputs->rows->priority;
    for (uint32_t i = 0, count = selection->count; i < count; i++) {
        uint32_t slot = selection->slots[i];
        priority[slot] =
            to_priority((double)mr_site_total(inputs, slot, NULL) - nice[slot],
                        fixed_priority[slot], mr_jobs_state(inputs->jobs, slot) == MR_HELD);
    }
}

void mr_set_priorities(const mr_priority_inputs *inputs, const mr_selection *selection, mr_time now)
{
    if (selection->slots && !inputs->rows->chained && !has_builtin_weights(inputs->settings)) {
        set_from_site(inputs, selection);
        return;
    }
    formula f = formula_at(inputs, now);
    if (!selection->slots)
        set_all(inputs, &f, selection->count);
    for (uint32_t i = 0; selection->slots && i < selection->count; i++)
        set_job(inputs, &f, selection->slots[i]);
}
