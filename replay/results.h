/* The measured results of several replays of one log, and their output as JSON or CSV. */
#pragma once

#include "formats/io/json_writer.h"
#include "replay/measures.h"
#include "replay/simulate.h"
#include "replay/warning_list.h"
#include "util/buffer.h"

typedef struct {
    mr_measures overall;
    mr_breakdown by[MR_FACET_COUNT];
    const char *failure; /* How a policy failed, or NULL. */
} mr_run_result;

typedef struct {
    const char *log_name;
    const mr_job_log *log;
    const mr_replay_settings *settings;
    const mr_warning_list *warnings;
    const mr_schedule *schedules; /* Each of the whole log. */
    mr_run_result *results;       /* By schedule; zeroed at first. */
    size_t count;
    bool has_recorded; /* The first schedule is the log's own. */
    /* The replays are on the model of Slurm, and the first is of its current settings. */
    bool is_on_cluster;
    size_t first_asked; /* The first schedule that the user asked for. */
    unsigned facets;    /* A bit for each breakdown that is printed. */
} mr_replay_results;

/* Returns how many of the metrics these replays have. */
static inline mr_metric mr_metric_count(const mr_replay_results *all)
{
    return all->is_on_cluster ? MR_MODEL_METRIC_COUNT : MR_METRIC_COUNT;
}

/* Fills in `results` with those breakdowns. They need clearing even after a failure. */
int mr_measure_results(const mr_replay_results *all, unsigned facets, mr_error *err);
void mr_clear_results(const mr_replay_results *all);

/* Returns a schedule's label without the directories that all configurations share. */
const char *mr_short_label(const mr_replay_results *all, size_t schedule);

/* Writes the member "range": the lowest and the highest value of each metric over the runs. */
void mr_json_ranges(mr_json_writer *json, const mr_measures *measures);
void mr_json_results(mr_buffer *out, const mr_replay_results *all);
void mr_csv_results(mr_buffer *out, const mr_replay_results *all);
/* Writes a line for each job, with its start and its wait in every schedule. */
void mr_csv_replayed_jobs(mr_buffer *out, const mr_replay_results *all);
