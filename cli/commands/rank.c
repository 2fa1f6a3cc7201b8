#include "cli/commands/commands.h"
#include "cli/output/rank_table.h"
#include "cli/ranked_queue.h"
#include "engine/host.h"
#include "engine/multifactor/queue_rules.h"
#include "explain/filter.h"
#include "sources/slurm/sprio_output.h"

/* Returns the next row that passes `filter`, which may be NULL. Its rank is in the whole queue. */
static const mr_row *next_match(mr_engine *engine, const mr_filter *filter)
{
    const mr_row *row;
    while ((row = mr_next_row(engine)) && filter &&
           !mr_filter_admits(filter, mr_get_job(engine, row->id), row->partition))
        continue;
    return row;
}

static size_t count_matches(mr_engine *engine, const mr_filter *filter)
{
    if (!filter)
        return mr_count_rows(engine);
    size_t count = 0;
    for (mr_walk(engine, NULL); next_match(engine, filter);)
        count++;
    return count;
}

static void note_empty_ranking(const mr_arguments *arguments, const mr_counters *counters)
{
    if (counters->nsubmitted > counters->nrunning)
        mr_note_no_match(arguments, "waiting");
    else if (counters->nrunning)
        mr_say("no job is waiting; %zu %s running", counters->nrunning,
               counters->nrunning == 1 ? "is" : "are");
}

/* The state of printing a ranking, in any format. */
typedef struct {
    mr_output_format format;
    mr_buffer *out;
    bool has_queues;
    mr_rank_table table;
    mr_json_writer json;
    mr_sprio_report sprio;
} ranking_output;

static void begin_output(ranking_output *list, mr_terminal *terminal, const mr_ranked_queue *queue,
                         size_t total)
{
    if (list->format == MR_AS_TABLE)
        mr_begin_rank_table(&list->table, terminal, &queue->pass, queue->settings);
    else if (list->format == MR_AS_JSON)
        list->json = mr_json_begin_ranking(list->out, &queue->pass, total);
    else if (list->format == MR_AS_CSV)
        mr_csv_ranking_header(list->out, &queue->pass, list->has_queues);
    else
        list->sprio.rules = mr_engine_rules(queue->engine);
}

static void add_row(ranking_output *list, const mr_row *row, const mr_explanation *why)
{
    if (list->format == MR_AS_TABLE)
        mr_add_rank_row(&list->table, row, why);
    else if (list->format == MR_AS_JSON)
        mr_json_ranking_row(&list->json, row, why);
    else if (list->format == MR_AS_CSV)
        mr_csv_ranking_row(list->out, row, why, list->has_queues);
    else
        mr_sprio_add_row(&list->sprio, why);
}

static void end_output(ranking_output *list, size_t total)
{
    if (list->format == MR_AS_TABLE)
        mr_end_rank_table(&list->table, total);
    else if (list->format == MR_AS_JSON)
        mr_json_end_ranking(&list->json);
    else if (list->format == MR_AS_SPRIO)
        mr_sprio_finish(&list->sprio, list->out);
}

static mr_exit print_ranking(const mr_arguments *arguments, mr_terminal *terminal,
                             const mr_ranked_queue *queue)
{
    const mr_filter chosen = mr_chosen_filter(arguments);
    const mr_filter *filter = chosen.users || chosen.accounts || chosen.partitions ? &chosen : NULL;
    size_t total = count_matches(queue->engine, filter);
    size_t wanted = MR_MIN(total, arguments->top);
    ranking_output list = {.format = arguments->format,
                           .out = &terminal->out,
                           .has_queues = mr_rules_have_queues(mr_engine_rules(queue->engine))};
    mr_exit status = MR_EXIT_DONE;
    mr_error err;

    if (!total)
        note_empty_ranking(arguments, mr_get_counters(queue->engine));
    begin_output(&list, terminal, queue, total);
    mr_walk(queue->engine, NULL);
    for (size_t shown = 0; shown < wanted && !status && !terminal->out.failure; shown++) {
        const mr_row *row = next_match(queue->engine, filter);
        mr_prefetch_walk(queue->engine);
        const mr_explanation *why = mr_explain(queue->engine, row->id, row->partition, &err);
        if (why)
            add_row(&list, row, why);
        else
            status = mr_bad_input(&err);
    }
    end_output(&list, total);
    return status;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    return mr_with_queue(arguments, terminal, print_ranking);
}

const mr_command mr_rank_command = {
    .name = "rank",
    .synopsis = "(--jobs FILE | --slurm-dir DIR | --slurm) [OPTIONS]",
    .summary = "list the queue in order, with one column for each factor",
    .details = "Lists the queue in the order in which a scheduler should try it, with one\n"
               "column for each factor. A job has one row in each of its partitions. Blocked\n"
               "and held jobs come last. Filters hide rows, and leave the ranks as they are.",
    .options = MR_TAKES_SOURCE | MR_TAKES(TOP) | MR_TAKES(USER) | MR_TAKES(ACCOUNT) |
               MR_TAKES(PARTITION) | MR_TAKES(FORMAT),
    .examples = {{"The first 20 jobs of a file, under a configuration",
                  "--jobs queue.csv -c site.yaml --top 20"},
                 {"One user's jobs in a Slurm snapshot, as they will stand in six hours",
                  "--slurm-dir snapshot --user alice --now +6h"},
                 {"Slurm's queue, for a program to read",
                  "--jobs squeue.json -c site.yaml --format json"},
                 {"In the layout of Slurm's sprio", "--slurm-dir snapshot --format sprio"}},
    .run = run,
};
