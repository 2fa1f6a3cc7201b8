/* Turns an mr_explanation into one flat list of terms, for tables and comparisons. A term is one
 * summand of the priority: a built-in factor, a site factor, `manual` or nice. */
#pragma once

#include "engine/site_factors/scorer.h"
#include "util/buffer.h"

#include <moonrank/engine.h>

#define MR_TERMS_MAX (MR_BUILTIN_COUNT + MR_FACTORS_MAX + 2)

/* In the order of a list, so a built-in term's index is its mr_builtin. */
typedef enum { MR_TERM_BUILTIN, MR_TERM_SITE, MR_TERM_MANUAL, MR_TERM_NICE } mr_term_kind;

typedef struct {
    const char *name;
    const char *error; /* Why a site factor failed for this job, or NULL. */
    double value;      /* Before the weight. NaN if it is not known. */
    double weight;
    double points; /* What it adds to the priority. For nice, that has the opposite sign. */
    double whole;  /* `points`, rounded up or down so that the terms add up to the priority. */
    double share;  /* Its part of the sum of all absolute points, with its own sign. */
    mr_term_kind kind;
    bool shadow;
} mr_term;

/* Under the same rules, every job has the same terms in the same order. */
typedef struct {
    mr_term items[MR_TERMS_MAX];
    size_t count;
} mr_terms;

/* The terms point into `why`. */
void mr_list_terms(const mr_explanation *why, mr_terms *terms);

/* "builtin", "site", "manual" or "nice". */
const char *mr_term_kind_name(mr_term_kind kind);
/* Whether the rules or the job make any use of it. */
bool mr_term_in_use(const mr_term *term);
/* Writes what term `index` was computed from, as in "waited 3d 4h of the 7d that count". */
void mr_put_term_input(mr_buffer *out, const mr_explanation *why, const mr_settings *settings,
                       const mr_terms *terms, size_t index);
