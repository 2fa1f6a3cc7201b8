#include "explain/priority_terms.h"

#include "formats/values/units.h"

#include <inttypes.h>
#include <math.h>

static void add_term(mr_terms *terms, mr_term_kind kind, const char *name, mr_part part)
{
    terms->items[terms->count++] = (mr_term){.kind = kind,
                                             .name = name,
                                             .value = part.value,
                                             .weight = part.weight,
                                             .points = part.points};
}

static void set_shares(mr_terms *terms)
{
    double total = 0;
    for (size_t i = 0; i < terms->count; i++)
        total += terms->items[i].shadow ? 0 : fabs(terms->items[i].points);
    for (size_t i = 0; total > 0 && i < terms->count; i++)
        terms->items[i].share = terms->items[i].shadow ? 0 : terms->items[i].points / total;
}

static double fraction_left(const mr_term *term)
{
    return term->points - term->whole;
}

/* A priority is the sum cut to a whole number, so terms that are each rounded to the nearest can
 * miss it by several points. This rounds all down, and then the largest fractions up. Only built-in
 * factors have fractions. */
static void set_whole_points(mr_terms *terms, uint32_t priority)
{
    double sum = 0, whole_sum = 0;
    for (mr_term *term = terms->items; term < terms->items + terms->count; term++) {
        term->whole = floor(term->points);
        sum += term->shadow ? 0 : term->points;
        whole_sum += term->shadow ? 0 : term->whole;
    }
    /* The engine adds in another order, which can decide a sum that is all but whole. */
    double total = fabs(sum - priority) <= 1 ? priority : floor(sum);
    int missing = (int)fmin(fmax(total - whole_sum, 0), MR_BUILTIN_COUNT);
    for (; missing > 0; missing--) {
        mr_term *largest = terms->items;
        for (mr_term *term = terms->items; term < terms->items + MR_BUILTIN_COUNT; term++)
            largest = fraction_left(term) > fraction_left(largest) ? term : largest;
        largest->whole = ceil(largest->points);
    }
}

void mr_list_terms(const mr_explanation *why, mr_terms *terms)
{
    terms->count = 0;
    for (mr_builtin factor = 0; factor < MR_BUILTIN_COUNT; factor++)
        add_term(terms, MR_TERM_BUILTIN, mr_builtin_name(factor), why->parts[factor]);
    for (size_t i = 0; i < why->site_part_count; i++) {
        const mr_site_part *part = why->site_parts[i];
        add_term(terms, MR_TERM_SITE, part->name,
                 (mr_part){part->score, part->weight, part->points});
        terms->items[terms->count - 1].shadow = part->shadow;
        terms->items[terms->count - 1].error = part->error;
    }
    const mr_job *job = why->job;
    add_term(terms, MR_TERM_MANUAL, "manual",
             (mr_part){(double)job->manual, 1, (double)job->manual});
    add_term(terms, MR_TERM_NICE, "nice", (mr_part){(double)job->nice, -1, (double)-job->nice});
    set_shares(terms);
    set_whole_points(terms, why->priority);
}

const char *mr_term_kind_name(mr_term_kind kind)
{
    static const char *const names[] = {"builtin", "site", "manual", "nice"};
    return names[kind];
}

bool mr_term_in_use(const mr_term *term)
{
    if (term->kind == MR_TERM_SITE || term->points != 0)
        return true;
    /* The weights of TRES are inside its value, so the one outside says nothing. */
    return term->kind == MR_TERM_BUILTIN && term->weight != 0 &&
           strcmp(term->name, mr_builtin_name(MR_TRES)) != 0;
}

static void put_amount(mr_buffer *out, const char *before, int64_t amount, const char *noun)
{
    mr_put_format(out, "%s%" PRId64 " %s%s", before, amount, noun, amount == 1 ? "" : "s");
}

static void put_named(mr_buffer *out, const char *noun, const char *name)
{
    if (name && *name)
        mr_put_format(out, "%s %s", noun, name);
    else
        mr_put_format(out, "no %s", noun);
}

static void put_age(mr_buffer *out, const mr_explanation *why, const mr_settings *settings)
{
    if (why->wait == 0 && why->job->state != MR_READY) {
        mr_put_format(out, "does not age while %s", mr_state_name(why->job->state));
        return;
    }
    mr_put_format(out, "waited %s", mr_format_duration_human(why->wait).text);
    if (settings->max_age > 0 && settings->max_age != MR_UNLIMITED)
        mr_put_format(out, why->wait < settings->max_age ? " of %s" : ", full since %s",
                      mr_format_duration_human(settings->max_age).text);
}

static void put_size(mr_buffer *out, const mr_explanation *why, const mr_settings *settings)
{
    const mr_job *job = why->job;
    put_amount(out, "", job->nodes, "node");
    put_amount(out, ", ", job->placed_cpus ? job->placed_cpus : job->cpus, "CPU");
    if (!(settings->flags & MR_SMALL_RELATIVE_TO_TIME))
        return;
    if (isfinite(why->time_limit))
        mr_put_format(out, " for %s", mr_format_duration_human((mr_time)why->time_limit).text);
    else
        mr_put(out, ", no time limit");
}

static void put_resources(mr_buffer *out, const mr_job *job)
{
    put_amount(out, "", job->cpus, "CPU");
    if (job->memory >= 1024)
        mr_put_format(out, ", %.*f GiB", job->memory % 1024 ? 1 : 0, (double)job->memory / 1024);
    else if (job->memory)
        mr_put_format(out, ", %" PRId64 " MiB", job->memory);
    if (job->gpus)
        put_amount(out, ", ", job->gpus, "GPU");
}

static void put_builtin_input(mr_buffer *out, const mr_explanation *why,
                              const mr_settings *settings, mr_builtin factor)
{
    const mr_job *job = why->job;
    switch (factor) {
    case MR_AGE:
        put_age(out, why, settings);
        break;
    case MR_ASSOC:
    case MR_FAIRSHARE:
        if (*mr_or_empty(job->user) && *mr_or_empty(job->account))
            mr_put_format(out, "%s%s in %s", factor == MR_FAIRSHARE ? "past use by " : "",
                          job->user, job->account);
        else
            mr_put(out, *mr_or_empty(job->user) ? "no account" : "no user");
        break;
    case MR_JOB_SIZE:
        put_size(out, why, settings);
        break;
    case MR_PARTITION:
        put_named(out, "partition", why->partition);
        break;
    case MR_QOS:
        put_named(out, "QOS", job->qos);
        break;
    default:
        put_resources(out, job);
    }
}

/* Only a policy knows its inputs, so this describes what happened to its score instead. */
static const char *site_input(const mr_term *term)
{
    if (term->error)
        return "its policy failed";
    if (term->shadow)
        return "shadow: not counted";
    double unbounded = trunc(term->value * term->weight);
    if (term->points < unbounded)
        return "policy score, cut to its max";
    return term->points > unbounded ? "policy score, raised to its min" : "policy score";
}

void mr_put_term_input(mr_buffer *out, const mr_explanation *why, const mr_settings *settings,
                       const mr_terms *terms, size_t index)
{
    const mr_term *term = &terms->items[index];
    if (term->kind == MR_TERM_BUILTIN)
        put_builtin_input(out, why, settings, (mr_builtin)index);
    else if (term->kind == MR_TERM_SITE)
        mr_put(out, site_input(term));
    else if (term->points == 0)
        mr_put(out, "not set");
    else
        mr_put(out, term->kind == MR_TERM_MANUAL ? "set by an administrator" : "set on the job");
}
