#include "sources/slurm/plugin/policy_inputs.h"

#include "formats/io/text.h"
#include "util/array.h"

#include <stdlib.h>

enum {
    FROM_CONTROLLER = 1U << MR_NEED_MACHINE | 1U << MR_NEED_MAINTENANCE,
    FROM_SACCT = 1U << MR_NEED_HISTORY | 1U << MR_NEED_BYPASSED,
};

void mr_policy_inputs_clear(mr_policy_inputs *inputs)
{
    mr_accounting_reader_clear(&inputs->reader);
    mr_past_jobs_clear(&inputs->past);
    mr_cluster_state_free(inputs->state);
    free(inputs->standings);
}

static int64_t times_bypassed(const void *host, const mr_jobs *jobs, uint32_t slot)
{
    const mr_policy_inputs *inputs = host;
    if (slot >= inputs->standing_capacity) /* The job is not pending. */
        return 0;
    return mr_backfills_count_for_slot(&inputs->past.backfills, jobs, slot,
                                       inputs->standings[slot]);
}

int mr_policy_inputs_share(mr_policy_inputs *inputs, const mr_rules *rules, mr_error *err)
{
    if (!mr_needs_cluster_state(mr_rules_needs(rules)))
        return 0;
    if (!inputs->state && !(inputs->state = mr_cluster_state_new(NULL, err)))
        return -1;
    inputs->state->times_bypassed = times_bypassed;
    inputs->state->host = inputs;
    return mr_rules_set_cluster_state(rules, mr_cluster_state_share(inputs->state), err);
}

static bool is_lacking(const mr_policy_inputs *inputs, mr_needs needs, unsigned kinds)
{
    return (needs.kinds & kinds & ~inputs->supplied.kinds) ||
           needs.window > inputs->supplied.window;
}

bool mr_policy_inputs_are_lacking(const mr_policy_inputs *inputs, const mr_rules *rules)
{
    return is_lacking(inputs, mr_rules_needs(rules), FROM_CONTROLLER | FROM_SACCT);
}

void mr_policy_inputs_begin_update(mr_policy_inputs *inputs, mr_needs wanted,
                                   const mr_controller *controller)
{
    inputs->wanted = wanted;
    inputs->supplied.kinds &= wanted.kinds & FROM_SACCT;
    if (!(wanted.kinds & FROM_CONTROLLER))
        return;
    mr_cluster_state_forget_nodes(inputs->state);
    inputs->state->maintenance_count = 0;
    if (controller->read_nodes(inputs->state))
        inputs->supplied.kinds |= FROM_CONTROLLER;
    else
        controller->log_error(NULL, "jobs keep their latest points: out of memory");
}

int mr_policy_inputs_set_standing(mr_policy_inputs *inputs, uint32_t slot, mr_job_standing standing,
                                  mr_error *err)
{
    if (!mr_has_need(inputs->wanted, MR_NEED_BYPASSED))
        return 0;
    if (MR_RESERVE(inputs->standings, inputs->standing_capacity, (size_t)slot + 1, err) < 0)
        return -1;
    inputs->standings[slot] = standing;
    return 0;
}

/* Takes ownership of `answer`. Its history must have the windows that the rules rely on. */
static int install(mr_policy_inputs *inputs, mr_past_jobs *answer, mr_error *err)
{
    mr_finished_jobs *history = &inputs->state->history;
    for (size_t i = 0; i < history->window_count; i++) {
        if (mr_finished_jobs_add_window(&answer->finished, history->windows[i].length, err) < 0) {
            mr_past_jobs_clear(answer);
            return -1;
        }
    }
    mr_finished_jobs_clear(history);
    *history = answer->finished;
    answer->finished = (mr_finished_jobs){0};
    mr_past_jobs_clear(&inputs->past);
    inputs->past = *answer;
    inputs->past_window = inputs->reader.query.needs.window;
    return 0;
}

/* Returns the earliest of one time among the jobs in `state`, or MR_NEVER. */
static mr_time earliest(const mr_jobs *jobs, mr_state state, mr_number time)
{
    double least = MR_AMOUNT_MAX;
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        if (mr_jobs_state(jobs, slot) == state && jobs->numbers[time][slot] > 0)
            least = MR_MIN(least, jobs->numbers[time][slot]);
    }
    return least < MR_AMOUNT_MAX ? (mr_time)least : MR_NEVER;
}

/* What was read for policies that have gone would be out of date if they came back. */
static void forget_past(mr_policy_inputs *inputs)
{
    mr_accounting_reader_clear(&inputs->reader);
    mr_past_jobs_clear(&inputs->past);
    inputs->supplied.window = inputs->past_window = 0;
    inputs->is_awaited = false;
}

void mr_policy_inputs_renew_past(mr_policy_inputs *inputs, const mr_jobs *jobs, mr_time now,
                                 const mr_loaded_config *loaded, const mr_controller *controller)
{
    if (!mr_needs_past_jobs(inputs->wanted)) {
        forget_past(inputs);
        return;
    }
    mr_error err;
    mr_past_jobs answer;
    int result = mr_accounting_reader_collect(&inputs->reader, &answer, &err);
    if (result > 0)
        result = install(inputs, &answer, &err);

    mr_past_query query = {inputs->wanted, NULL, now,
                           earliest(jobs, MR_READY, MR_NUMBER_ACCRUES_FROM),
                           earliest(jobs, MR_RUNNING, MR_NUMBER_START)};
    unsigned known = inputs->past.kinds & inputs->wanted.kinds & FROM_SACCT;
    if (inputs->past.first > query.oldest_wait)
        known &= ~(1U << MR_NEED_BYPASSED);
    inputs->supplied =
        (mr_needs){(inputs->supplied.kinds & FROM_CONTROLLER) | known, inputs->past_window};
    bool lacks_some = is_lacking(inputs, inputs->wanted, FROM_SACCT);

    if (mr_accounting_reader_start(&inputs->reader, &query, loaded, controller->conf_file, &err) <
        0)
        result = -1;
    if (result < 0)
        mr_note(controller->log_error, NULL, "cannot read Slurm's accounting, so %s: %s",
                lacks_some ? "the policies that need it do not run yet"
                           : "the policies see what it said last",
                err.text);
    inputs->is_awaited = lacks_some && result >= 0;
}
