#include "cli/output/rank_table.h"

#include "cli/ranked_queue.h"
#include "explain/pending_reason.h"
#include "formats/values/units.h"
#include "util/array.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { RANK, ID, PARTITION, TIER, USER, ACCOUNT, QUEUE, WAIT, LIMIT, PRIORITY };

static const struct {
    const char *title;
    const char *short_title;
    size_t shortest;
    unsigned spare;
} job_columns[] = {
    [RANK] = {"RANK", "#", 0, 0},
    [ID] = {"ID", NULL, 20, 0},
    [PARTITION] = {"PARTITION", "PART", 8, 0},
    [TIER] = {"TIER", NULL, 0, 1},
    [USER] = {"USER", NULL, 8, 0},
    [ACCOUNT] = {"ACCOUNT", NULL, 8, 5},
    [QUEUE] = {"QUEUE", NULL, 12, 2},
    [WAIT] = {"WAIT", NULL, 0, 1},
    [LIMIT] = {"LIMIT", NULL, 0, 2},
    [PRIORITY] = {"PRIORITY", "PRIO", 0, 0},
};

static const char *const short_titles[MR_BUILTIN_COUNT] = {
    [MR_FAIRSHARE] = "FAIR", [MR_JOB_SIZE] = "SIZE", [MR_PARTITION] = "PART"};

static mr_column *add_factor_column(mr_rank_table *table, const char *name, bool shadow)
{
    mr_column *column = mr_add_column(&table->grid, "", 0);
    snprintf(column->title, sizeof column->title, shadow ? "(%.60s)" : "%.60s", name);
    for (char *letter = column->title; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    column->idle = true;
    column->spare = shadow ? 1 : 0;
    table->term_count++;
    return column;
}

static mr_column *other_column(const mr_rank_table *table)
{
    return &table->factors[table->term_count];
}

static mr_column *reason_column(const mr_rank_table *table)
{
    return other_column(table) + 2;
}

/* Slurm's own rank and priority, as in "12:7815". */
static mr_column *slurm_column(const mr_rank_table *table)
{
    return other_column(table) + 1;
}

static mr_column *name_column(const mr_rank_table *table)
{
    return reason_column(table) + 1;
}

void mr_begin_rank_table(mr_rank_table *table, mr_terminal *terminal, const mr_pass_report *pass,
                         const mr_settings *settings)
{
    *table = (mr_rank_table){.terminal = terminal, .pass = pass, .settings = settings};
    for (size_t i = 0; i < MR_COUNT(job_columns); i++) {
        mr_column *column =
            mr_add_column(&table->grid, job_columns[i].title, job_columns[i].shortest);
        column->short_title = job_columns[i].short_title;
        column->spare = job_columns[i].spare;
        column->idle = i == PARTITION || i == TIER || i == USER || i == ACCOUNT || i == QUEUE;
    }
    table->factors = &table->grid.columns[table->grid.count];
    for (mr_builtin factor = 0; factor < MR_BUILTIN_COUNT; factor++)
        add_factor_column(table, mr_builtin_name(factor), false)->short_title =
            short_titles[factor];
    for (size_t i = 0; i < pass->factor_count; i++)
        add_factor_column(table, pass->factors[i].name, pass->factors[i].shadow);
    add_factor_column(table, "manual", false);
    add_factor_column(table, "nice", false);
    mr_add_column(&table->grid, "OTHER", 0)->omitted = true;
    mr_column *slurm = mr_add_column(&table->grid, "SLURM", 0);
    slurm->spare = 1;
    slurm->idle = true;
    mr_column *reason = mr_add_column(&table->grid, "REASON", 12);
    reason->spare = 3;
    reason->idle = true;
    mr_column *name = mr_add_column(&table->grid, "NAME", 12);
    name->spare = 4;
    name->idle = true;
}

static void add_text(mr_column *column, const char *text)
{
    mr_add_cell(column, MR_PLAIN, text);
    column->idle &= !*mr_or_empty(text);
}

/* The duration has no space in it, so that awk sees one field. */
static void add_duration(mr_column *column, mr_time seconds)
{
    mr_short_text words = mr_format_duration_human(seconds);
    char *blank = strchr(words.text, ' ');
    if (blank)
        memmove(blank, blank + 1, strlen(blank));
    mr_add_cell(column, MR_PLAIN, seconds == MR_UNLIMITED ? "none" : words.text);
}

static void add_terms(mr_rank_table *table, const mr_explanation *why)
{
    mr_terms terms;
    mr_list_terms(why, &terms);
    size_t first = table->rows * terms.count;
    bool keeps = table->terminal->width != SIZE_MAX;
    if (keeps && MR_RESERVE(table->points, table->points_capacity, first + terms.count, NULL) < 0) {
        table->terminal->out.failure = ENOMEM;
        return;
    }
    for (size_t i = 0; i < terms.count; i++) {
        const mr_term *term = &terms.items[i];
        bool counts = !term->shadow && !why->job->fixed_priority && why->priority;
        /* Like sprio, it shows nice as the job gives it. */
        mr_add_points(&table->factors[i],
                      term->error ? MR_BAD
                      : counts    ? MR_PLAIN
                                  : MR_FAINT,
                      term->error ? "!" : "",
                      term->kind == MR_TERM_NICE ? term->value : term->whole);
        table->factors[i].idle &= term->whole == 0 && !term->error;
        table->failed[i] |= term->error != NULL;
        table->magnitudes[i] += fabs(term->points);
        if (keeps)
            table->points[first + i] = term->whole;
    }
}

static void add_slurms_numbers(mr_rank_table *table, const mr_row *row, const mr_explanation *why)
{
    char text[32] = "";
    if (why->scheduler_rank)
        snprintf(text, sizeof text, "%" PRIu32 ":%" PRIu32, why->scheduler_rank,
                 why->scheduler_priority);
    mr_add_cell(slurm_column(table), MR_PLAIN, text);
    slurm_column(table)->idle &= !mr_differs_from_slurm(row, why);
}

void mr_add_rank_row(mr_rank_table *table, const mr_row *row, const mr_explanation *why)
{
    mr_column *columns = table->grid.columns;
    const mr_job *job = why->job;
    bool fixed = job->fixed_priority && row->state != MR_HELD;
    if (!table->rows)
        table->first_tier = row->tier;
    table->any_fixed |= fixed;
    columns[TIER].idle &= row->tier == table->first_tier;

    if (row->rank)
        mr_add_points(&columns[RANK], MR_PLAIN, "", (double)row->rank);
    else
        mr_add_cell(&columns[RANK], MR_CAUTION, mr_state_name(row->state));
    add_text(&columns[ID], job->id);
    add_text(&columns[PARTITION], why->partition);
    mr_add_points(&columns[TIER], MR_PLAIN, "", row->tier);
    add_text(&columns[USER], job->user);
    add_text(&columns[ACCOUNT], job->account);
    add_text(&columns[QUEUE], job->queue);
    add_duration(&columns[WAIT], why->wait);
    add_duration(&columns[LIMIT],
                 isfinite(why->time_limit) ? (mr_time)why->time_limit : MR_UNLIMITED);
    mr_add_points(&columns[PRIORITY], MR_STRONG, fixed ? "=" : "", row->priority);
    add_terms(table, why);
    add_slurms_numbers(table, row, why);
    add_text(reason_column(table), mr_pending_reason(job));
    add_text(name_column(table), job->name);
    table->rows++;
}

static bool is_site_factor(const mr_rank_table *table, size_t term)
{
    return term >= MR_BUILTIN_COUNT && term < MR_BUILTIN_COUNT + table->pass->factor_count;
}

static bool is_configured(const mr_rank_table *table, size_t term)
{
    if (term < MR_TRES)
        return table->settings->weights[term] != 0;
    if (term == MR_TRES)
        return *mr_or_empty(table->settings->tres_weights) != '\0';
    return is_site_factor(table, term);
}

/* A column that says nothing is noise at any width. Zeros from a configured factor do say
 * something, so they stay while there is room. */
static void omit_idle_columns(mr_rank_table *table)
{
    for (size_t i = 0; i < table->grid.count; i++)
        table->grid.columns[i].omitted |= table->grid.columns[i].idle;
    for (size_t i = 0; i < table->term_count; i++)
        table->factors[i].omitted &= !is_configured(table, i);
}

static bool is_folded(const mr_column *factor)
{
    return factor->omitted && !factor->idle;
}

/* The term that matters least of those that count and are still shown, or `term_count`. One that
 * has failed goes last, and a site factor after the built-in ones. */
static size_t least_term(const mr_rank_table *table)
{
    size_t least = table->term_count;
    int least_class = 0;
    for (size_t i = 0; i < table->term_count; i++) {
        const mr_column *column = &table->factors[i];
        if (column->omitted || column->idle || column->spare)
            continue;
        int class = is_site_factor(table, i) + table->failed[i];
        if (least == table->term_count || class < least_class ||
            (class == least_class && table->magnitudes[i] < table->magnitudes[least])) {
            least = i;
            least_class = class;
        }
    }
    return least;
}

static void sum_omitted_terms(mr_rank_table *table)
{
    mr_column *other = other_column(table);
    mr_clear_column(other);
    other->omitted = false;
    for (size_t row = 0; row < table->rows; row++) {
        double sum = 0;
        for (size_t i = 0; i < table->term_count; i++)
            sum += is_folded(&table->factors[i]) ? table->points[row * table->term_count + i] : 0;
        mr_add_points(other, MR_PLAIN, "", sum);
    }
}

/* Sums the smallest factors in one column until the table fits, so that each row still adds up. */
static void fold_to_fit(mr_rank_table *table)
{
    while (!table->terminal->out.failure && !mr_fit_grid(&table->grid, table->terminal->width)) {
        size_t least = least_term(table);
        if (least == table->term_count)
            return;
        table->factors[least].omitted = true;
        sum_omitted_terms(table);
    }
}

static void put_legend(const mr_rank_table *table, mr_buffer *words)
{
    size_t folded = 0;
    bool any_failed = false, any_shadow = false, any_configured = false;
    for (size_t i = 0; i < table->term_count; i++) {
        const mr_column *column = &table->factors[i];
        const char *sign = i + 1 == table->term_count ? " - " : folded ? " + " : " ";
        if (is_folded(column))
            mr_put_format(words, "%s%s%s", folded++ ? "" : "OTHER is", sign, column->title);
        any_configured |= is_configured(table, i);
        any_failed |= table->failed[i] && column->width;
        any_shadow |= column->spare && column->width;
    }
    const char *marks[] = {
        table->any_fixed ? "= fixed priority" : NULL, any_failed ? "! its policy failed" : NULL,
        any_shadow ? "() shadow, not counted" : NULL,
        slurm_column(table)->width ? "SLURM: its own rank:priority, by which it schedules" : NULL,
        any_configured ? NULL : "no factors are configured: see -c FILE"};
    for (size_t i = 0; i < MR_COUNT(marks); i++) {
        if (marks[i])
            mr_put_format(words, "%s%s", words->length ? "; " : "", marks[i]);
    }
}

void mr_end_rank_table(mr_rank_table *table, size_t total)
{
    mr_terminal *terminal = table->terminal;
    omit_idle_columns(table);
    fold_to_fit(table);
    free(table->points);
    mr_print_grid(&table->grid, terminal);

    mr_buffer words = {0};
    put_legend(table, &words);
    if (words.length || words.failure)
        mr_print_words(terminal, MR_FAINT, &words);
    if (table->rows < total)
        mr_put_format(&words, "%zu of ", table->rows);
    mr_put_format(&words, "%zu row%s", total, total == 1 ? "" : "s");
    mr_print_footer(terminal, table->pass, &words);
}
