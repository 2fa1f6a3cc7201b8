#include "explain/summary.h"

#include "engine/host.h"
#include "formats/values/units.h"

#include <inttypes.h>

static mr_comparison decided(mr_decider decider, bool a_leads, const mr_explanation *a,
                             const mr_explanation *b)
{
    return (mr_comparison){.ahead = a_leads ? a : b,
                           .behind = a_leads ? b : a,
                           .decider = decider,
                           .overtakes_at = MR_NEVER,
                           .regains_at = MR_NEVER};
}

mr_comparison mr_compare_rows(const mr_explanation *a, const mr_explanation *b)
{
    if (a->job->state != MR_READY || b->job->state != MR_READY)
        return decided(MR_DECIDED_BY_STATE, b->job->state != MR_READY, a, b);
    if (a->tier != b->tier)
        return decided(MR_DECIDED_BY_TIER, a->tier > b->tier, a, b);
    if (a->priority != b->priority)
        return decided(MR_DECIDED_BY_PRIORITY, a->priority > b->priority, a, b);
    if (a->job->submit != b->job->submit)
        return decided(MR_DECIDED_BY_SUBMIT, a->job->submit < b->job->submit, a, b);
    return decided(MR_DECIDED_BY_ID, mr_compare_ids(a->job->id, b->job->id) < 0, a, b);
}

/* Returns whether the tree decides between two ready rows of one tier, and then says how. */
static bool compare_queues(const mr_job_context *a, const mr_job_context *b,
                           mr_comparison *comparison)
{
    const mr_job_context *ahead = a->row.rank < b->row.rank ? a : b, *behind = ahead == a ? b : a;
    mr_comparison by_queue = decided(MR_DECIDED_BY_QUEUE, true, ahead->why, behind->why);
    mr_queue_side *sides = by_queue.sides;
    if (!mr_find_queue_sides(a->tree, ahead->queue, behind->queue, &sides[0], &sides[1]))
        return false;
    sides[0].queue = mr_visible_queue(ahead);
    sides[1].queue = mr_visible_queue(behind);
    *comparison = by_queue;
    return true;
}

mr_comparison mr_compare_contexts(const mr_job_context *a, const mr_job_context *b)
{
    mr_comparison comparison = mr_compare_rows(a->why, b->why);
    if (a->tree && comparison.decider > MR_DECIDED_BY_TIER && compare_queues(a, b, &comparison))
        return comparison;
    if (!a->slurm || comparison.decider == MR_DECIDED_BY_STATE)
        return comparison;
    bool a_leads, a_ranks_first = a->row.rank < b->row.rank;
    mr_order_rule rule = mr_deciding_rule(a->slurm, a->rules.standing, b->rules.standing, &a_leads);
    if (rule != MR_RULE_NONE)
        comparison = decided((mr_decider)(MR_DECIDED_BY_EXPEDITED + rule), a_leads, a->why, b->why);
    if ((comparison.ahead == a->why) != a_ranks_first) {
        comparison = decided(MR_DECIDED_BY_PREEMPTION, a_ranks_first, a->why, b->why);
        comparison.is_indirect = true;
    }
    return comparison;
}

const char *mr_decider_name(mr_decider decider)
{
    static const char *const names[] = {"state", "expedited", "preemption", "reservation", "tier",
                                        "queue", "priority",  "submit",     "id"};
    return names[decider];
}

/* Names the term that puts `gainer` furthest above `loser`, if there is one. */
static void put_best_term(mr_buffer *out, const char *verb, const mr_explanation *gainer,
                          const mr_explanation *loser)
{
    mr_terms ours, theirs;
    mr_list_terms(gainer, &ours);
    mr_list_terms(loser, &theirs);
    const char *name = NULL;
    double widest_gap = 0;
    for (size_t i = 0; i < ours.count; i++) {
        double gap = ours.items[i].whole - theirs.items[i].whole;
        if (!ours.items[i].shadow && ours.items[i].points > theirs.items[i].points &&
            gap > widest_gap) {
            name = ours.items[i].name;
            widest_gap = gap;
        }
    }
    if (name)
        mr_put_format(out, " Job %s %s most on %s (+%.0f).", gainer->job->id, verb, name,
                      widest_gap);
}

static void put_priority_lead(mr_buffer *out, const mr_explanation *ahead,
                              const mr_explanation *behind)
{
    uint32_t lead = ahead->priority - behind->priority;
    mr_put_format(out, " by %" PRIu32 " point%s.", lead, lead == 1 ? "" : "s");
    if (ahead->job->fixed_priority && behind->job->fixed_priority) {
        mr_put(out, " Both priorities are fixed, so the factors do not count.");
    } else if (ahead->job->fixed_priority || behind->job->fixed_priority) {
        mr_put_format(out, " The priority of job %s is fixed, so its factors do not count.",
                      (ahead->job->fixed_priority ? ahead : behind)->job->id);
    } else {
        put_best_term(out, "gains", ahead, behind);
        put_best_term(out, "makes up", behind, ahead);
    }
}

static bool is_queue_tie(const mr_comparison *comparison)
{
    return comparison->decider == MR_DECIDED_BY_QUEUE &&
           mr_shown_priority(&comparison->sides[0], comparison->ahead->priority) ==
               mr_shown_priority(&comparison->sides[1], comparison->behind->priority);
}

static void put_queue_lead(mr_buffer *out, const mr_comparison *comparison)
{
    const mr_explanation *ahead = comparison->ahead, *behind = comparison->behind;
    mr_put(out, " in the queue tree.");
    mr_put_queue_side(out, &comparison->sides[0], ahead->job->id, ahead->priority);
    mr_put_queue_side(out, &comparison->sides[1], behind->job->id, behind->priority);
    if (is_queue_tie(comparison))
        mr_put(out, " Of equal queues, the one whose best job was submitted first goes next.");
}

void mr_put_lead(mr_buffer *out, const mr_comparison *comparison)
{
    const mr_explanation *ahead = comparison->ahead, *behind = comparison->behind;
    const mr_job *first = ahead->job, *second = behind->job;
    if (first->state != MR_READY) {
        mr_put_format(out, "Neither has a place in the queue: job %s is %s, and job %s is %s.",
                      first->id, mr_state_name(first->state), second->id,
                      mr_state_name(second->state));
        return;
    }
    mr_put_format(out, "Job %s is ahead of job %s", first->id, second->id);
    switch (comparison->decider) {
    case MR_DECIDED_BY_STATE:
        mr_put_format(out, ", which is %s and has no place in the queue.",
                      mr_state_name(second->state));
        break;
    case MR_DECIDED_BY_EXPEDITED:
        mr_put(out, " because it is expedited, and Slurm tries such jobs before all others.");
        break;
    case MR_DECIDED_BY_PREEMPTION:
        mr_put(out,
               comparison->is_indirect
                   ? ", which comes after other jobs that may preempt it. Slurm compares jobs "
                     "in pairs, and may itself put these two either way round."
                   : " because it may preempt that job, and preemption comes before priorities.");
        break;
    case MR_DECIDED_BY_RESERVATION:
        mr_put(out,
               " because it has a reservation, and reservations come before tiers and priorities.");
        break;
    case MR_DECIDED_BY_TIER:
        mr_put_format(out,
                      " because its partition has a higher tier (%" PRIu32 " against %" PRIu32
                      "), and tiers come before priorities.",
                      ahead->tier, behind->tier);
        break;
    case MR_DECIDED_BY_QUEUE:
        put_queue_lead(out, comparison);
        break;
    case MR_DECIDED_BY_PRIORITY:
        put_priority_lead(out, ahead, behind);
        break;
    case MR_DECIDED_BY_SUBMIT:
        mr_put_format(out, ": their priorities are equal, and it was submitted %s earlier.",
                      mr_format_duration_human(second->submit - first->submit).text);
        break;
    case MR_DECIDED_BY_ID:
        mr_put(out, ": their priorities and submit times are equal, and its id is lower.");
        break;
    }
    if (behind->scheduler_rank && behind->scheduler_rank < ahead->scheduler_rank)
        mr_put_format(out,
                      " Slurm itself has them the other way round, with priority %" PRIu32
                      " for job %s and %" PRIu32 " for job %s.",
                      behind->scheduler_priority, second->id, ahead->scheduler_priority, first->id);
}

void mr_put_outlook(mr_buffer *out, const mr_comparison *comparison)
{
    const mr_explanation *ahead = comparison->ahead, *behind = comparison->behind;
    if (comparison->decider == MR_DECIDED_BY_STATE)
        mr_put(out, "Priorities decide only when both are ready.");
    else if (!mr_priorities_matter(comparison) && is_queue_tie(comparison))
        mr_put(out, "So their order depends on the other jobs in their queues.");
    else if (!mr_priorities_matter(comparison))
        mr_put(out, "Waiting does not change that.");
    else if (comparison->overtakes_at != MR_NEVER)
        mr_put_format(out, "If nothing else changes, job %s overtakes it in %s, at %s.",
                      behind->job->id,
                      mr_format_duration_human(comparison->overtakes_at - ahead->now).text,
                      mr_format_time(comparison->overtakes_at).text);
    else if (comparison->horizon)
        mr_put_format(out, "If nothing else changes, job %s stays ahead for at least %s.",
                      ahead->job->id, mr_format_duration_human(comparison->horizon).text);
    else
        mr_put(out, "There is no forecast while a policy fails for either job.");
    if (comparison->regains_at != MR_NEVER)
        mr_put_format(
            out, " It loses the lead again %s later.",
            mr_format_duration_human(comparison->regains_at - comparison->overtakes_at).text);
}
