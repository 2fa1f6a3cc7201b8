#include "sources/slurm/model/fetch.h"

#include "formats/values/units.h"
#include "sources/slurm/model/history.h"

#include <stdio.h>

enum { HAS_SUBMIT_LINE = 2108 };

/* Times are asked for as Unix time, so that the snapshot reads the same in any time zone. */
static int fetch(mr_slurm_snapshot *snapshot, mr_slurm_output output, const char *const *argv,
                 const mr_run_options *limits, mr_error *err)
{
    mr_run run = {.argv = argv,
                  .environment = MR_WORDS("SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0")};
    int status = mr_run_all(&run, 1, limits, err) < 0 ? -1 : mr_run_check(&run, err);
    if (status == 0) {
        mr_buffer_clear(&mr_slurm_snapshot_outputs(snapshot)->texts[output]);
        mr_slurm_snapshot_outputs(snapshot)->texts[output] = run.output;
        run.output = (mr_buffer){0};
    }
    mr_run_clear(&run);
    return status < 0 ? mr_fail_at(err, "cannot read Slurm") : 0;
}

/* PrivateData can hide these, and a replay without them is still of use. */
static void fetch_if_allowed(mr_slurm_snapshot *snapshot, mr_slurm_output output,
                             const char *const *argv, const mr_run_options *limits)
{
    mr_error err;
    if (fetch(snapshot, output, argv, limits, &err) < 0)
        MR_CLUSTER_WARN(mr_slurm_snapshot_cluster(snapshot), "going on without %s: %s",
                        mr_slurm_output_file(output), err.text);
}

int mr_fetch_reservations(mr_slurm_snapshot *snapshot, const mr_run_options *limits, mr_error *err)
{
    return fetch(snapshot, MR_OUTPUT_RESERVATIONS,
                 MR_WORDS("scontrol", "-o", "show", "reservation"), limits, err);
}

/* `states` is as in mr_sacct_request. */
static int fetch_jobs(mr_slurm_snapshot *snapshot, mr_time since, const char *states,
                      const mr_run_options *limits, mr_error *err)
{
    const mr_cluster *cluster = mr_slurm_snapshot_cluster(snapshot);
    if (!cluster->has_dbd)
        return mr_fail(err, MR_EINVAL, "this cluster has no slurmdbd, so it keeps no history");
    mr_sacct_request request = {.since = since, .states = states};
    request.columns =
        cluster->release < HAS_SUBMIT_LINE ? MR_HISTORY_FORMAT : MR_HISTORY_FORMAT ",SubmitLine";
    mr_buffer *output = &mr_slurm_snapshot_outputs(snapshot)->texts[MR_OUTPUT_HISTORY];
    return mr_run_sacct(&request, limits, output, err) < 0 ? mr_fail_at(err, "cannot read Slurm")
                                                           : 0;
}

int mr_fetch_ended_jobs(mr_slurm_snapshot *snapshot, mr_time since, const mr_run_options *limits,
                        mr_error *err)
{
    return fetch_jobs(snapshot, since, "CA,CD,F,NF,OOM,PR,TO", limits, err);
}

int mr_fetch_history(mr_slurm_snapshot *snapshot, mr_time since, const mr_run_options *limits,
                     mr_error *err)
{
    char start[sizeof "Start=" + sizeof(mr_short_text)];
    snprintf(start, sizeof start, "Start=%s", mr_format_accounting_time(since).text);
    mr_run_options patient = *limits;
    patient.timeout *= MR_HISTORY_PATIENCE;
    if (fetch_jobs(snapshot, since, NULL, &patient, err) < 0)
        return -1;
    mr_slurm_outputs_set_time(mr_slurm_snapshot_outputs(snapshot), MR_OUTPUT_HISTORY_START, since);
    fetch_if_allowed(snapshot, MR_OUTPUT_PAST_RESERVATIONS,
                     MR_WORDS("sacctmgr", "-P", "show", "reservation", start,
                              "format=Cluster,Name,Start,End,NodeNames,Flags"),
                     &patient);
    fetch_if_allowed(snapshot, MR_OUTPUT_OUTAGES,
                     MR_WORDS("sacctmgr", "-P", "show", "event", "Event=Node", start,
                              "format=Cluster,NodeName,Start,End,State"),
                     &patient);
    return 0;
}
