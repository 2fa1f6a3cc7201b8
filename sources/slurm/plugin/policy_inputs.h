/* The optional inputs of the plugin's policies: nodes and maintenance from the controller, and
 * finished jobs and bypasses from sacct. Each update renews those that some policy wants. Only the
 * thread that has claimed the worker may use an mr_policy_inputs, unless a function says otherwise.
 */
#pragma once

#include "sources/slurm/plugin/accounting_reader.h"
#include "sources/slurm/plugin/controller.h"

/* Start from a zeroed struct. */
typedef struct {
    mr_cluster_state *state; /* NULL until a policy needs it. The rules share it. */
    mr_needs wanted;         /* By the active policies and the candidate, at the last update. */
    mr_needs supplied;       /* The part of that which `state` has. */

    mr_accounting_reader reader;
    mr_past_jobs past;      /* The last answer, whose finished jobs have moved to `state`. */
    mr_time past_window;    /* The history that it covers. */
    atomic_bool is_awaited; /* Policies cannot score until sacct answers. */

    mr_job_standing *standings; /* By slot, while bypasses are wanted. */
    size_t standing_capacity;
} mr_policy_inputs;

void mr_policy_inputs_clear(mr_policy_inputs *inputs);
/* Gives the rules the cluster state, if they need one. */
int mr_policy_inputs_share(mr_policy_inputs *inputs, const mr_rules *rules, mr_error *err);
/* Whether the rules must wait for an update before they can score. */
bool mr_policy_inputs_are_lacking(const mr_policy_inputs *inputs, const mr_rules *rules);

/* Sets what is wanted, and reads the nodes if they are. Only the update hook may call it. */
void mr_policy_inputs_begin_update(mr_policy_inputs *inputs, mr_needs wanted,
                                   const mr_controller *controller);
/* Records a pending job's standing, if bypasses are wanted. */
int mr_policy_inputs_set_standing(mr_policy_inputs *inputs, uint32_t slot, mr_job_standing standing,
                                  mr_error *err);
/* Takes in sacct's last answer, and asks for the next. It runs on the worker, before a pass, with
 * the jobs of the whole queue. */
void mr_policy_inputs_renew_past(mr_policy_inputs *inputs, const mr_jobs *jobs, mr_time now,
                                 const mr_loaded_config *loaded, const mr_controller *controller);

/* Whether an update would be in vain, because sacct is still at work on an answer that the policies
 * cannot do without. Any thread may call it. */
static inline bool mr_policy_inputs_are_on_their_way(const mr_policy_inputs *inputs)
{
    return inputs->is_awaited && inputs->reader.is_reading;
}
