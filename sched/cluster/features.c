#include "sched/cluster/features.h"

#include "util/comma_list.h"

enum { DEPTH_MAX = 16 };

typedef struct {
    const char *features;
    const char *at;
    int depth;
    bool has_counts;
} matcher;

static bool match_expression(matcher *m);

static bool match_term(matcher *m)
{
    bool matches;
    if (*m->at && strchr("([", *m->at) && m->depth < DEPTH_MAX) {
        m->at++;
        m->depth++;
        matches = match_expression(m);
        m->depth--;
        m->at += *m->at != '\0';
    } else {
        size_t length = strcspn(m->at, "&,|*)]");
        matches = mr_list_has_any_case(m->features, m->at, length);
        m->at += length;
    }
    if (*m->at == '*') {
        m->has_counts = true;
        m->at += strspn(m->at, "*0123456789");
    }
    return matches;
}

/* As in Slurm, the operators have equal precedence and are taken from left to right. */
static bool match_expression(matcher *m)
{
    bool matches = match_term(m);
    while (*m->at && strchr("&,|", *m->at)) {
        bool is_or = *m->at++ == '|' || m->has_counts;
        bool next = match_term(m);
        matches = is_or ? matches || next : matches && next;
    }
    return matches;
}

bool mr_features_match(const char *features, const char *constraints)
{
    return !*constraints || match_expression(&(matcher){.features = features, .at = constraints});
}
