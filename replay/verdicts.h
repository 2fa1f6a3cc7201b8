/* Sentences that say how far a replay on the model of Slurm can be trusted. The terminal and the
 * report print the same ones. */
#pragma once

#include "formats/values/units.h"
#include "replay/results.h"

/* Says how close the replay of the current settings comes to the recorded schedule. */
void mr_put_fidelity(mr_buffer *out, const mr_replay_results *all);
/* Says whether a schedule's mean wait differs from the current settings' by more than noise. It
 * does not name the schedule. */
void mr_put_certainty(mr_buffer *out, const mr_replay_results *all, size_t schedule);

/* Formats a value of any metric, as in "3h 20m", "12.5" or "81.0%". */
mr_short_text mr_format_metric(mr_metric metric, double value);
