#include "engine/jobs/store.h"

#include "util/column.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 64, FIRST_GC_THRESHOLD = 1024 };

_Static_assert(MR_STORED_NUMBER_COUNT <= 32, "used_numbers has a bit for each column");

int mr_jobs_init(mr_jobs *jobs, mr_error *err)
{
    for (mr_state state = MR_READY; state <= MR_RUNNING; state++) {
        if (mr_symbols_add(&jobs->texts[MR_TEXT_STATE].table, mr_state_name(state)) == MR_NONE)
            return mr_fail_memory(err);
    }
    for (size_t column = 0; column < MR_COUNT(jobs->texts); column++)
        jobs->texts[column].gc_threshold = FIRST_GC_THRESHOLD;
    return mr_jobs_grow(jobs, FIRST_CAPACITY, err);
}

void mr_jobs_clear(mr_jobs *jobs)
{
    for (size_t column = 0; column < MR_COUNT(jobs->numbers); column++)
        mr_column_free(jobs->own_numbers[column]);
    for (size_t column = 0; column < MR_COUNT(jobs->texts); column++) {
        if (jobs->texts[column].symbols != jobs->zeros)
            mr_column_free(jobs->texts[column].symbols);
        mr_symbols_clear(&jobs->texts[column].table);
    }
    free(jobs->zeros);
    mr_symbols_clear(&jobs->extra_names);
    mr_ids_clear(&jobs->ids);
    mr_column_free(jobs->vacant);
    mr_column_free(jobs->vacant_words);
}

static int grow_zeros(mr_jobs *jobs, uint32_t capacity, mr_error *err)
{
    void *zeros = calloc(capacity, sizeof(double));
    if (!zeros)
        return mr_fail_memory(err);
    for (size_t column = 0; column < MR_COUNT(jobs->numbers); column++) {
        if (!(jobs->used_numbers >> column & 1))
            jobs->numbers[column] = zeros;
    }
    for (size_t column = 0; column < MR_GIVEN_TEXT_COUNT; column++) {
        if (jobs->texts[column].symbols == jobs->zeros)
            jobs->texts[column].symbols = zeros;
    }
    free(jobs->zeros);
    jobs->zeros = zeros;
    return 0;
}

int mr_jobs_grow_fields(mr_jobs *jobs, uint32_t capacity, mr_error *err)
{
    if (grow_zeros(jobs, capacity, err) < 0)
        return -1;
    for (size_t column = 0; column < MR_COUNT(jobs->numbers); column++) {
        if (MR_GROW(jobs->own_numbers[column], capacity, err) < 0)
            return -1;
        if (jobs->used_numbers >> column & 1)
            jobs->numbers[column] = jobs->own_numbers[column];
    }
    for (uint32_t column = 0; column < mr_jobs_text_columns(jobs); column++) {
        if (column != MR_TEXT_ID && jobs->texts[column].symbols != jobs->zeros &&
            MR_GROW_ZEROED(jobs->texts[column].symbols, capacity, err) < 0)
            return -1;
    }
    return 0;
}

void mr_jobs_use_numbers(mr_jobs *jobs, mr_number column)
{
    jobs->numbers[column] = memset(jobs->own_numbers[column], 0, jobs->end * sizeof(double));
    jobs->used_numbers |= 1U << column;
}

int mr_jobs_use_symbols(mr_jobs *jobs, uint32_t column, mr_error *err)
{
    mr_text_column *texts = &jobs->texts[column];
    texts->symbols = NULL;
    if (MR_GROW_ZEROED(texts->symbols, jobs->capacity, err) == 0)
        return 0;
    texts->symbols = jobs->zeros;
    return -1;
}

int mr_jobs_grow(mr_jobs *jobs, uint32_t capacity, mr_error *err)
{
    if (mr_jobs_grow_fields(jobs, capacity, err) < 0 ||
        MR_GROW_ZEROED(jobs->vacant, capacity / 64 + 1, err) < 0 ||
        MR_GROW(jobs->vacant_words, capacity / 64 + 1, err) < 0 ||
        mr_ids_grow(&jobs->ids, capacity, err) < 0)
        return -1;
    jobs->capacity = capacity;
    return 0;
}

static int reject_extra(const char *name, mr_error *err)
{
    return mr_fail(err, MR_ELIMIT, "extra field '%.60s' is one too many: the limit is %d names",
                   name, MR_EXTRAS_MAX);
}

/* Returns the symbol of an extra's name, and adds its column if it has none, unless `is_full`. On
 * failure: MR_NONE. */
static uint32_t find_or_add_extra(mr_jobs *jobs, const char *name, bool is_full, mr_error *err)
{
    uint32_t symbol = mr_symbols_find(&jobs->extra_names, name);
    if (symbol != 0 && symbol != MR_NONE)
        return symbol;
    if (symbol == 0)
        mr_set_error(err, MR_EINVAL, "an extra field needs a name");
    else if (is_full)
        reject_extra(name, err);
    else if (MR_GROW_ZEROED(jobs->texts[mr_jobs_text_columns(jobs)].symbols, jobs->capacity, err) ==
             0)
        return mr_symbols_keep(&jobs->extra_names, &name, err);
    return MR_NONE;
}

uint32_t mr_jobs_extra_column(mr_jobs *jobs, const char *name, mr_error *err)
{
    bool is_full = jobs->pinned_extras == MR_EXTRAS_MAX;
    uint32_t symbol = find_or_add_extra(jobs, name, is_full, err);
    if (symbol == MR_NONE)
        return MR_NONE;
    mr_text_column *extras = &jobs->texts[MR_TEXT_EXTRA];
    if (symbol <= jobs->pinned_extras)
        return MR_TEXT_EXTRA + symbol - 1;
    if (is_full) {
        reject_extra(name, err);
        return MR_NONE;
    }
    uint32_t position = jobs->pinned_extras++;
    mr_text_column displaced = extras[position];
    extras[position] = extras[symbol - 1];
    extras[symbol - 1] = displaced;
    mr_symbols_swap(&jobs->extra_names, symbol, position + 1);
    jobs->extras_epoch++;
    return MR_TEXT_EXTRA + position;
}

static uint32_t add_text(mr_jobs *jobs, uint32_t column, const char *name, const char *text,
                         mr_error *err)
{
    mr_text_column *texts = &jobs->texts[column];
    uint32_t symbol = MR_NONE;
    if (strlen(text) > MR_TEXT_MAX)
        mr_set_error(err, MR_ELIMIT, "%.60s is longer than the limit of %u MiB", name,
                     MR_TEXT_MAX >> 20);
    else if (column == MR_TEXT_REQUESTED_PARTITIONS &&
             mr_jobs_is_at_limit(jobs, texts->table.count, MR_PARTITION_LISTS_MAX))
        mr_set_error(err, MR_ELIMIT,
                     "jobs have given more lists of partitions than the limit of %d",
                     MR_PARTITION_LISTS_MAX);
    else if (texts->symbols != jobs->zeros || mr_jobs_use_symbols(jobs, column, err) == 0)
        symbol = mr_symbols_keep(&texts->table, &text, err);
    jobs->gc_due |= texts->table.count >= texts->gc_threshold;
    return symbol;
}

/* `name` is the field's, for an error. */
static inline bool intern(mr_jobs *jobs, uint32_t column, const char *name, const char *text,
                          uint32_t *symbol, mr_error *err)
{
    *symbol = text && *text ? mr_symbols_find(&jobs->texts[column].table, text) : 0;
    if (*symbol == MR_NONE)
        *symbol = add_text(jobs, column, name, text, err);
    return *symbol != MR_NONE;
}

static int intern_extras(mr_jobs *jobs, const mr_job *job, uint32_t *extras, mr_error *err)
{
    size_t cleared = 0;
    if (job->extra_count > MR_EXTRAS_MAX)
        return reject_extra(mr_or_empty(job->extra[MR_EXTRAS_MAX].name), err);
    for (size_t i = 0; i < job->extra_count; i++) {
        bool is_full =
            mr_jobs_is_at_limit(jobs, jobs->extra_names.count - jobs->pinned_extras, MR_EXTRAS_MAX);
        uint32_t symbol = find_or_add_extra(jobs, job->extra[i].name, is_full, err);
        if (symbol == MR_NONE)
            return -1;
        while (cleared < jobs->extra_names.count)
            extras[cleared++] = 0;
        if (!intern(jobs, MR_TEXT_EXTRA + symbol - 1, job->extra[i].name, job->extra[i].value,
                    &extras[symbol - 1], err))
            return -1;
    }
    while (cleared < jobs->extra_names.count)
        extras[cleared++] = 0;
    return 0;
}

int mr_jobs_intern(mr_jobs *jobs, const mr_job *job, mr_job_symbols *symbols, mr_error *err)
{
    bool ok = true;
#define INTERN(constant, member, ...)                                                              \
    ok &= intern(jobs, MR_TEXT_##constant, #member, job->member,                                   \
                 &symbols->texts[MR_TEXT_##constant], err);
    MR_GIVEN_TEXTS(INTERN)
#undef INTERN
    return ok ? intern_extras(jobs, job, symbols->extras, err) : -1;
}

static inline double to_cell(int64_t value, unsigned flags)
{
    if ((flags & MR_MAY_ENDLESS) && value == MR_NEVER)
        return INFINITY;
    return (flags & MR_MAY_UNSET) && value == MR_UNSET ? -INFINITY : (double)value;
}

static inline int64_t from_cell(double cell, unsigned flags)
{
    if ((flags & MR_MAY_ENDLESS) && cell == INFINITY)
        return MR_NEVER;
    return (flags & MR_MAY_UNSET) && cell == -INFINITY ? MR_UNSET : (int64_t)cell;
}

void mr_jobs_store(mr_jobs *jobs, uint32_t slot, const mr_job *job, const mr_job_symbols *symbols)
{
#define STORE(constant, member, unit, flags, ...)                                                  \
    mr_jobs_set_number(jobs, MR_NUMBER_##constant, slot, to_cell(job->member, flags));
    MR_GIVEN_NUMBERS(STORE)
#undef STORE
    for (size_t column = 0; column < MR_GIVEN_TEXT_COUNT; column++)
        mr_jobs_set_symbol(jobs, column, slot, symbols->texts[column]);
    for (size_t extra = 0; extra < jobs->extra_names.count; extra++)
        jobs->texts[MR_TEXT_EXTRA + extra].symbols[slot] = symbols->extras[extra];
}

void mr_jobs_load(const mr_jobs *jobs, uint32_t slot, mr_job_copy *copy)
{
    mr_job *job = &copy->job;
    job->size = sizeof *job;
    job->id = mr_ids_text(&jobs->ids, slot);
    job->state = mr_jobs_state(jobs, slot);
#define LOAD_NUMBER(constant, member, unit, flags, ...)                                            \
    job->member = from_cell(jobs->numbers[MR_NUMBER_##constant][slot], flags);
#define LOAD_TEXT(constant, member, ...) job->member = mr_jobs_text(jobs, MR_TEXT_##constant, slot);
    MR_GIVEN_NUMBERS(LOAD_NUMBER)
    MR_GIVEN_TEXTS(LOAD_TEXT)
#undef LOAD_NUMBER
#undef LOAD_TEXT
    job->extra = copy->extra;
    job->extra_count = 0;
    for (uint32_t extra = 0; extra < jobs->extra_names.count; extra++) {
        const char *value = mr_jobs_text(jobs, MR_TEXT_EXTRA + extra, slot);
        if (*value)
            copy->extra[job->extra_count++] =
                (mr_pair){mr_symbols_text(&jobs->extra_names, extra + 1), value};
    }
}

void mr_jobs_blank(mr_jobs *jobs, uint32_t slot)
{
    for (size_t column = 0; column < MR_COUNT(jobs->numbers); column++) {
        if (jobs->used_numbers >> column & 1)
            jobs->own_numbers[column][slot] = 1;
    }
}

/* Fills `kept` with the texts that jobs still have, and `renumbered` with their new symbols. */
static int collect(const mr_jobs *jobs, const mr_text_column *column, mr_symbols *kept,
                   uint32_t *renumbered)
{
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        uint32_t symbol = column->symbols[slot];
        if (!mr_jobs_is_live(jobs, slot) || renumbered[symbol])
            continue;
        renumbered[symbol] = mr_symbols_add(kept, mr_symbols_text(&column->table, symbol));
        if (renumbered[symbol] == MR_NONE)
            return -1;
    }
    return 0;
}

/* Without the memory for it the column stays as it is, which is only wasteful. */
void mr_jobs_collect_garbage(mr_jobs *jobs, uint32_t column)
{
    mr_text_column *texts = &jobs->texts[column];
    mr_symbols kept = {0};
    uint32_t *renumbered = NULL;
    if (mr_jobs_has_spare_texts(jobs, column))
        renumbered = calloc(mr_symbols_end(&texts->table), sizeof *renumbered);
    if (renumbered && collect(jobs, texts, &kept, renumbered) == 0) {
        for (uint32_t slot = 0; slot < jobs->end; slot++)
            texts->symbols[slot] = renumbered[texts->symbols[slot]];
        mr_symbols dropped = texts->table;
        texts->table = kept;
        texts->epoch++;
        kept = dropped;
    }
    mr_symbols_clear(&kept);
    free(renumbered);
    /* The threshold is high enough for the new strings to amortise the next scan. */
    texts->gc_threshold = 2 * texts->table.count + jobs->end / 8 + FIRST_GC_THRESHOLD;
}
