/* The report's sections on kinds of job: bands of size and time limit, and users and accounts. */
#include "replay/report/page.h"

#include <math.h>
#include <stdlib.h>

enum { BAR_PITCH = 14, LONGEST_BAR = 62 /* Percent. */, NAMES_EACH_WAY = 5 };

static void put_class_name(mr_buffer *out, const mr_job_class *class)
{
    mr_html_text(out, *class->name ? class->name : "(unknown)");
}

static void begin_row(mr_buffer *out, const mr_job_class *class)
{
    mr_put(out, "<tr><td class=name>");
    put_class_name(out, class);
    mr_put_format(out, "<td class=number>%s", mr_html_count(class->measures.jobs).text);
}

/* ---- Bands ---------------------------------------------------------------------------------- */

static void put_band(mr_report_page *page, mr_facet facet, size_t band, double longest)
{
    mr_buffer *out = &page->out;
    begin_row(out, &page->results[page->count - 1].by[facet].classes[band]);
    mr_put_format(out, "<td class=bars><svg width=100%% height=%zu>", page->count * BAR_PITCH);
    for (size_t i = 0; i < page->count; i++) {
        const mr_measures *measures = &page->results[i].by[facet].classes[band].measures;
        if (!measures->jobs)
            continue;
        double width = LONGEST_BAR * measures->mean_wait / longest;
        mr_put_format(out,
                      "<text y=%zu>%s</text>"
                      "<rect class='%s' x=14 y=%zu width=%.1f%% height=10 rx=1.5 />"
                      "<text x=%.1f%% dx=19 y=%zu>%s</text>",
                      i * BAR_PITCH + 11, mr_html_letter(page, i).text,
                      mr_html_series(page, i).text, i * BAR_PITCH + 2, width, width,
                      i * BAR_PITCH + 11, mr_html_wait(measures->mean_wait).text);
    }
    mr_put(out, "</svg>\n");
}

static void put_bands(mr_report_page *page, mr_facet facet, const char *title)
{
    size_t band_count = page->results->by[facet].count;
    double longest = 1;
    for (size_t i = 0; i < page->count; i++) {
        for (size_t band = 0; band < band_count; band++)
            longest = fmax(longest, page->results[i].by[facet].classes[band].measures.mean_wait);
    }
    mr_put_format(&page->out, "<table class=bands>\n<tr><th>%s<th class=number>Jobs<th>Mean wait\n",
                  title);
    for (size_t band = 0; band < band_count; band++)
        put_band(page, facet, band, longest);
    mr_put(&page->out, "</table>\n");
}

void mr_html_bands(mr_report_page *page)
{
    mr_html_section(&page->out, "Which jobs wait",
                    "A better average can hide a kind of job that pays for it.");
    mr_html_legend(page);
    mr_put(&page->out, "<div class=pair>\n");
    put_bands(page, MR_FACET_SIZE, "Size");
    put_bands(page, MR_FACET_LIMIT, "Time limit");
    if (page->all->is_on_cluster) {
        put_bands(page, MR_FACET_PARTITION, "Partition");
        put_bands(page, MR_FACET_QOS, "QOS");
    }
    mr_put(&page->out, "</div>\n</section>\n");
}

/* ---- Winners and losers --------------------------------------------------------------------- */

typedef struct {
    const mr_job_class *before;
    const mr_job_class *after;
    double added; /* Seconds of waiting, over all its jobs. */
} change;

/* A change too small to notice counts as none. */
static change change_between(const mr_job_class *before, const mr_job_class *after)
{
    double old = before->measures.mean_wait, new = after->measures.mean_wait;
    bool changes = before->measures.jobs &&
                   mr_metric_direction(&before->measures, &after->measures, MR_MEAN_WAIT);
    return (change){before, after, changes ? (new - old) * (double)after->measures.jobs : 0};
}

static int compare_changes(const void *left, const void *right)
{
    const change *a = left, *b = right;
    if (a->added != b->added)
        return a->added < b->added ? -1 : 1;
    return a->after < b->after ? -1 : a->after > b->after;
}

static void put_change(mr_buffer *out, const change *item, double greatest)
{
    double width = 50 * fabs(item->added) / greatest;
    bool gains = item->added < 0;
    begin_row(out, item->after);
    mr_put_format(out,
                  "<td class=number>%s<td class='number %s'>%s<td class=bars>"
                  "<svg width=100%% height=14><rect class=%s x=%.1f%% y=2 width=%.1f%% height=10 "
                  "rx=1.5 /><line class=axis x1=50%% x2=50%% y2=14 /></svg>\n",
                  mr_html_wait(item->before->measures.mean_wait).text, gains ? "better" : "worse",
                  mr_html_wait(item->after->measures.mean_wait).text, gains ? "gain" : "loss",
                  gains ? 50 - width : 50, width);
}

static void put_changes(mr_buffer *out, const change *changes, size_t count, const char *noun)
{
    size_t winners = 0, losers = 0;
    for (size_t i = 0; i < count; i++) {
        winners += changes[i].added < 0;
        losers += changes[i].added > 0;
    }
    mr_put_format(out,
                  "<figure><figcaption>%s: <b class=better>%s</b> waiting less, <b class=worse>%s"
                  "</b> more, %s the same</figcaption>\n",
                  noun, mr_html_count(winners).text, mr_html_count(losers).text,
                  mr_html_count(count - winners - losers).text);
    if (winners || losers) {
        double greatest = fmax(-changes[0].added, changes[count - 1].added);
        mr_put(out,
               "<table class=changes>\n<tr><th>Name<th class=number>Jobs<th class=number>Before"
               "<th class=number>After<th class=middle>In total\n");
        for (size_t i = 0; i < MR_MIN(winners, NAMES_EACH_WAY); i++)
            put_change(out, &changes[i], greatest);
        for (size_t i = count - MR_MIN(losers, NAMES_EACH_WAY); i < count; i++)
            put_change(out, &changes[i], greatest);
        mr_put(out, "</table>\n");
    }
    mr_put(out, "</figure>\n");
}

static int compare_names(mr_buffer *out, const mr_breakdown *before, const mr_breakdown *after,
                         const char *noun, mr_error *err)
{
    if (after->count < 2) {
        mr_put_format(out, "<p class=note>%s: the log does not tell them apart.</p>\n", noun);
        return 0;
    }
    change *changes = calloc(after->count, sizeof *changes);
    if (!changes)
        return mr_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < after->count; i++) {
        if (before->classes[i].measures.jobs)
            changes[count++] = change_between(&before->classes[i], &after->classes[i]);
    }
    qsort(changes, count, sizeof *changes, compare_changes);
    put_changes(out, changes, count, noun);
    free(changes);
    return 0;
}

int mr_html_winners(mr_report_page *page, mr_error *err)
{
    if (page->count < 2)
        return 0;
    const mr_breakdown *before = page->results[page->baseline].by;
    mr_buffer *out = &page->out;
    mr_html_section(out, "Who gains and who loses",
                    "The mean wait of those whose total waiting falls most, and rises most. "
                    "&ldquo;Before&rdquo; is under this order:");
    mr_put(out, "<p class=legend>");
    mr_html_label(page, page->baseline);
    mr_put(out, "</p>\n");
    for (size_t i = page->baseline + 1; i < page->count; i++) {
        const mr_breakdown *after = page->results[i].by;
        mr_put(out, "<h3>");
        mr_html_label(page, i);
        mr_put(out, "</h3>\n<div class=pair>\n");
        if (compare_names(out, &before[MR_FACET_USER], &after[MR_FACET_USER], "Users", err) < 0 ||
            compare_names(out, &before[MR_FACET_ACCOUNT], &after[MR_FACET_ACCOUNT], "Accounts",
                          err) < 0)
            return -1;
        mr_put(out, "</div>\n");
    }
    mr_put(out, "</section>\n");
    return 0;
}

/* ---- Who is worse off ----------------------------------------------------------------------- */

static const struct {
    const char *plural;
    const char *prefix; /* Goes before the name of a class. */
} facet_words[MR_FACET_COUNT] = {
    [MR_FACET_SIZE] = {"job sizes", "jobs of "},
    [MR_FACET_LIMIT] = {"time limits", "limits of "},
    [MR_FACET_USER] = {"users", "user "},
    [MR_FACET_ACCOUNT] = {"accounts", "account "},
    [MR_FACET_PARTITION] = {"partitions", "partition "},
    [MR_FACET_QOS] = {"QOS", "QOS "},
};

/* The classes of one facet that wait longer under a schedule than under the baseline. */
typedef struct {
    size_t count;
    size_t out_of;
    change worst; /* The class whose total waiting rises most. */
} losses;

static losses find_losses(const mr_report_page *page, size_t schedule, mr_facet facet)
{
    const mr_breakdown *before = &page->results[page->baseline].by[facet],
                       *after = &page->results[schedule].by[facet];
    losses found = {.out_of = after->count};
    for (size_t i = 0; i < after->count; i++) {
        change item = change_between(&before->classes[i], &after->classes[i]);
        found.count += item.added > 0;
        if (item.added > found.worst.added)
            found.worst = item;
    }
    return found;
}

void mr_html_worse_off(mr_report_page *page, size_t schedule)
{
    mr_buffer *out = &page->out;
    mr_put(out, "<div class=losses>\n");
    for (mr_facet facet = 0; facet < MR_FACET_COUNT; facet++) {
        losses found = find_losses(page, schedule, facet);
        if (found.out_of < 2)
            continue;
        mr_put_format(out, "<p><b%s>Worse for %s of %s %s</b>", found.count ? " class=worse" : "",
                      found.count ? mr_html_count(found.count).text : "none",
                      mr_html_count(found.out_of).text, facet_words[facet].plural);
        if (!found.worst.after)
            continue;
        mr_put_format(out, " Most for %s", facet_words[facet].prefix);
        put_class_name(out, found.worst.after);
        mr_put_format(out, " <span>%s &rarr; %s</span>\n",
                      mr_html_wait(found.worst.before->measures.mean_wait).text,
                      mr_html_wait(found.worst.after->measures.mean_wait).text);
    }
    mr_put(out, "</div>\n");
}

void mr_html_worse_off_briefly(mr_report_page *page, size_t schedule)
{
    mr_buffer *out = &page->out;
    size_t listed = 0;
    mr_put(out, "<small>Worse for ");
    for (mr_facet facet = 0; facet < MR_FACET_COUNT; facet++) {
        losses found = find_losses(page, schedule, facet);
        if (!found.count)
            continue;
        mr_put_format(out, "%s<span>%s of %s %s</span>", listed++ ? ", " : "",
                      mr_html_count(found.count).text, mr_html_count(found.out_of).text,
                      facet_words[facet].plural);
    }
    mr_put(out, listed ? "</small>" : "no job size, time limit, user or account</small>");
}
