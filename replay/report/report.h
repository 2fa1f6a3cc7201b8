/* Replays side by side as one HTML page that needs no script and no network. */
#ifndef MR_REPLAY_REPORT_REPORT_H
#define MR_REPLAY_REPORT_REPORT_H

#include "replay/metrics.h"
#include "replay/simulate.h"

/* There is at least one schedule, and all are of the whole log. The one labelled "recorded", if
 * any, comes first. The first replay is what the others are compared with. */
int mr_write_report(const char *path, const char *log_name, const mr_job_log *log,
                    const mr_replay_settings *settings, const mr_schedule *schedules, size_t count,
                    mr_error *err);

#endif
