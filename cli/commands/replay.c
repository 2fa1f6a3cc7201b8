#include "cli/commands/commands.h"
#include "cli/output/replay_table.h"
#include "cli/ranked_queue.h"
#include "cli/replay_runs.h"
#include "formats/io/text.h"
#include "replay/report/report.h"
#include "util/array.h"
#include "util/comma_list.h"
#include "util/os/atomic_file.h"

#include <errno.h>
#include <stdlib.h>

/* The model of Slurm also replays the current settings, and the log has a schedule of its own. */
enum { RUNS_MAX = MR_CONFIGS_MAX + 1, SCHEDULES_MAX = RUNS_MAX + 1 };

#define CURRENT_LABEL "current settings"

typedef struct {
    const mr_arguments *arguments;
    mr_replay_input source;
    mr_replay_run runs[RUNS_MAX];
    size_t run_count;
    mr_time *recorded;
    mr_schedule recorded_on_cluster;
    mr_schedule schedules[SCHEDULES_MAX];
    mr_run_result results[SCHEDULES_MAX];
    mr_replay_results all;
} replay;

static mr_exit read_facets(const mr_arguments *arguments, unsigned *facets)
{
    MR_FOR_EACH_ITEM (name, arguments->values[MR_OPT_BY]) {
        mr_facet facet = 0;
        while (facet < MR_FACET_COUNT && !mr_item_is(name, mr_facet_name(facet)))
            facet++;
        if (facet == MR_FACET_COUNT)
            return mr_usage_error(
                arguments->command,
                "--by: unknown kind '%.*s': use size, time_limit, user, account, partition or qos",
                (int)name.length, name.start);
        *facets |= 1U << facet;
    }
    return MR_EXIT_DONE;
}

/* JSON and the report have these breakdowns without being asked. */
static unsigned usual_facets(const replay *self)
{
    return (1U << (self->source.is_on_cluster ? MR_FACET_COUNT : MR_FACET_PARTITION)) - 1;
}

static mr_exit check_outputs(const mr_arguments *arguments)
{
    static const mr_option outputs[] = {MR_OPT_REPORT, MR_OPT_JOBS_CSV, MR_OPT_TRACE,
                                        MR_OPT_ACTIVITY};
    const mr_command *command = arguments->command;
    const char *const *values = arguments->values;
    if (arguments->config_count > 1 && (values[MR_OPT_TRACE] || values[MR_OPT_ACTIVITY]))
        return mr_usage_error(command, "--trace and --activity follow one run: give one -c");
    for (size_t i = 0; i < MR_COUNT(outputs); i++) {
        const char *path = values[outputs[i]];
        if (path && mr_is_input(arguments, path))
            return mr_usage_error(command, "'%s' is an input: write to another file", path);
    }
    return MR_EXIT_DONE;
}

static void add_schedule(replay *self, const char *label, const mr_time *starts)
{
    const mr_job_log *log = &self->source.log;
    self->schedules[self->all.count++] = (mr_schedule){.label = label,
                                                       .jobs = log->jobs,
                                                       .starts = starts,
                                                       .count = log->count,
                                                       .cpus = log->cpus};
}

static int add_recorded(replay *self, mr_error *err)
{
    const mr_job_log *log = &self->source.log;
    if (MR_RESIZE(self->recorded, log->count, err) < 0)
        return -1;
    for (size_t i = 0; i < log->count; i++) {
        const mr_logged_job *job = &log->jobs[i];
        self->recorded[i] = job->recorded_wait < 0 ? MR_UNSET : job->submit + job->recorded_wait;
        self->all.has_recorded |= job->recorded_wait >= 0;
    }
    if (!self->all.has_recorded)
        return 0;
    add_schedule(self, "recorded", self->recorded);
    if (!self->source.is_on_cluster)
        return 0;
    int status =
        mr_recorded_schedule(&self->source.cluster_log, log, &self->recorded_on_cluster, err);
    self->schedules[0] = self->recorded_on_cluster;
    return status;
}

/* Every policy is loaded before any is replayed, so that a mistake in the last shows at once. */
static int add_runs(replay *self, mr_error *err)
{
    const mr_arguments *arguments = self->arguments;
    const mr_job_log *log = &self->source.log;
    mr_options options = mr_library_options(arguments);
    options.log = mr_say_and_keep;
    self->run_count = MR_MAX(arguments->config_count, 1);
    for (size_t i = 0; i < self->run_count; i++) {
        mr_replay_run *run = &self->runs[i];
        run->label = arguments->config_count ? arguments->configs[i]
                     : log->source           ? CURRENT_LABEL
                                             : "first come";
        options.log_data = &run->warnings;
        run->rules = mr_replay_rules(log, self->source.configs[i], &options, err);
        if (!run->rules || MR_RESIZE(run->starts, log->count, err) < 0)
            return -1;
        add_schedule(self, run->label, run->starts);
    }
    return 0;
}

static int add_cluster_runs(replay *self, mr_error *err)
{
    const mr_arguments *arguments = self->arguments;
    const mr_replay_input *source = &self->source;
    self->run_count = arguments->config_count + 1;
    self->all.first_asked += arguments->config_count > 0;
    for (size_t i = 0; i < self->run_count; i++) {
        mr_replay_run *run = &self->runs[i];
        run->label = i ? arguments->configs[i - 1] : CURRENT_LABEL;
        run->on_cluster = (mr_cluster_replay){.cluster_log = &source->cluster_log,
                                              .log = &source->log,
                                              .config = i ? source->configs[i - 1] : NULL,
                                              .options = mr_library_options(arguments),
                                              .seed = source->seed,
                                              .run_count = source->runs};
        run->on_cluster.options.log = mr_say_and_keep;
        run->on_cluster.options.log_data = &run->warnings;
        if (mr_prepare_cluster_replay(&run->on_cluster, err) < 0)
            return -1;
    }
    return 0;
}

static int simulate(replay *self, mr_error *err)
{
    const char *paje = self->arguments->values[MR_OPT_TRACE];
    const char *activity = self->arguments->values[MR_OPT_ACTIVITY];
    mr_trace **trace = &self->source.settings.trace;
    if ((paje || activity) && !(*trace = mr_trace_open(paje, activity, err)))
        return -1;
    int status = mr_run_replays(&self->source, self->runs, self->run_count, err);
    if (mr_trace_close(*trace, status < 0 ? NULL : err) < 0)
        status = -1;
    *trace = NULL;
    for (size_t i = 0; i < self->run_count; i++) {
        mr_add_warnings(&self->source.warnings, &self->runs[i].warnings);
        if (status == 0 && self->source.is_on_cluster)
            self->schedules[self->all.count++] =
                mr_typical_run(&self->runs[i].on_cluster, self->runs[i].label);
        if (self->runs[i].status > 0)
            self->results[self->all.has_recorded + i].failure = self->runs[i].err.text;
    }
    return status;
}

static int write_jobs(const char *path, const mr_replay_results *all, mr_error *err)
{
    mr_buffer out = {0};
    mr_csv_replayed_jobs(&out, all);
    int result = mr_save_file(path, &out, MR_USUAL_MODE, err);
    mr_buffer_clear(&out);
    return result;
}

static int write_files(const replay *self, mr_error *err)
{
    const char *jobs = self->arguments->values[MR_OPT_JOBS_CSV];
    const char *report = self->arguments->values[MR_OPT_REPORT];
    if (jobs && write_jobs(jobs, &self->all, err) < 0)
        return -1;
    return report ? mr_write_report(report, &self->all, err) : 0;
}

static void print_results(const replay *self, mr_terminal *terminal)
{
    if (self->arguments->format == MR_AS_JSON)
        mr_json_results(&terminal->out, &self->all);
    else if (self->arguments->format == MR_AS_CSV)
        mr_csv_results(&terminal->out, &self->all);
    else
        mr_print_replays(terminal, &self->all, self->arguments->top);
    /* Results first, so that on a terminal the failures do not scroll away. */
    mr_buffer_flush(&terminal->out, NULL);
    if (self->arguments->format == MR_AS_CSV && self->source.log.is_generated)
        mr_say("%s is generated: no machine ran its jobs", self->source.name);
}

static mr_exit compare(replay *self, mr_terminal *terminal)
{
    mr_error err;
    if (self->arguments->format == MR_AS_JSON)
        self->all.facets |= usual_facets(self);
    unsigned facets =
        self->all.facets | (self->arguments->values[MR_OPT_REPORT] ? usual_facets(self) : 0);
    self->all.is_on_cluster = self->source.is_on_cluster;
    self->all.log_name = self->source.name;
    if (add_recorded(self, &err) < 0)
        return mr_bad_input(&err);
    self->all.first_asked = self->all.has_recorded;
    if ((self->source.is_on_cluster ? add_cluster_runs : add_runs)(self, &err) < 0 ||
        simulate(self, &err) < 0 || mr_measure_results(&self->all, facets, &err) < 0)
        return mr_bad_input(&err);
    print_results(self, terminal);
    mr_exit status = MR_EXIT_DONE;
    for (size_t i = 0; i < self->all.count; i++) {
        if (self->results[i].failure) {
            mr_say("%s: %s", self->schedules[i].label, self->results[i].failure);
            status = MR_EXIT_POLICY_FAILED;
        }
    }
    return write_files(self, &err) < 0 ? mr_bad_input(&err) : status;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    replay self = {.arguments = arguments};
    self.all = (mr_replay_results){.log = &self.source.log,
                                   .settings = &self.source.settings,
                                   .warnings = &self.source.warnings,
                                   .schedules = self.schedules,
                                   .results = self.results};
    if (read_facets(arguments, &self.all.facets) || check_outputs(arguments))
        return MR_EXIT_USAGE;
    mr_exit status = mr_open_replay_input(arguments, &self.source);
    if (status == MR_EXIT_DONE)
        status = compare(&self, terminal);
    mr_clear_results(&self.all);
    for (size_t i = 0; i < self.run_count; i++) {
        mr_rules_free(self.runs[i].rules);
        free(self.runs[i].starts);
        mr_cluster_replay_clear(&self.runs[i].on_cluster);
        mr_warning_list_clear(&self.runs[i].warnings);
    }
    free(self.recorded);
    mr_recorded_schedule_clear(&self.recorded_on_cluster);
    mr_close_replay_input(&self.source);
    return status;
}

const mr_command mr_replay_command = {
    .name = "replay",
    .synopsis = "[LOG] [--slurm-dir DIR] [-c FILE]... [OPTIONS]",
    .summary = "simulate a job log under each configuration, and compare the waits",
    .details = "Runs the jobs of a log again on a simulated machine, once for each -c, and\n"
               "compares the waits. LOG is in Standard Workload Format or from sacct -P; gzip\n"
               "or not; - is stdin. With --slurm-dir or --slurm the machine is a model of that\n"
               "cluster, each -c is laid over its settings, and LOG defaults to its history.\n"
               "Otherwise it is a pool of CPUs, and with no -c the order is first come.",
    .operand = "a job log",
    .takes_many_configs = true,
    .options = MR_TAKES_LOG | MR_TAKES(BY) | MR_TAKES(TOP) | MR_TAKES(REPORT) | MR_TAKES(JOBS_CSV) |
               MR_TAKES(TRACE) | MR_TAKES(ACTIVITY) | MR_TAKES(FORMAT),
    .formats = "table, json or csv",
    .examples = {{"Two configurations on the generated sample log",
                  "examples/sample.swf -c conf/first-come.yaml -c conf/xfactor.yaml"},
                 {"A new policy on a model of the cluster, from slurm capture --history",
                  "--slurm-dir snapshot -c new.yaml --by partition --report replay.html"},
                 {"Who gains and who pays, in a cluster's own history",
                  "sacct.txt --cpus 4096 -c now.yaml -c new.yaml --by size,user"},
                 {"A page of plots, with priorities refreshed as Slurm does",
                  "log.swf.gz -c site.yaml --every 5m --report replay.html"}},
    .run = run,
};
