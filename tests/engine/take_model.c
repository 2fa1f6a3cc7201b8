#include "tests/engine/take_model.h"

#include "engine/host.h"
#include "tests/support/suite.h"
#include "util/comma_list.h"

#include <stdio.h>
#include <stdlib.h>

#define COPY(to, from) snprintf(to, sizeof(to), "%s", from)

static void add_row(take_model *model, mr_engine *engine, const mr_job *job, mr_item partition)
{
    ck_assert_uint_lt(model->count, TAKE_MODEL_ROWS_MAX);
    take_model_row *row = &model->rows[model->count++];
    *row = (take_model_row){.job = *job, .time_limit = job->time_limit};
    COPY(row->id, job->id);
    COPY(row->queue, job->queue);
    COPY(row->account, job->account);
    memcpy(row->partition, partition.start, partition.length);
    row->fpgas = *job->tres ? strtod(strchr(job->tres, '=') + 1, NULL) : 0;
    if (job->time_limit == MR_UNSET)
        row->time_limit = mr_rules_partition(model->rules, row->partition)->max_time;
    const mr_explanation *why = mr_explain(engine, row->id, row->partition, NULL);
    row->tier = why->tier;
    row->priority = why->priority;
}

void take_model_fill(take_model *model, mr_engine *engine, bool has_tree)
{
    model->rules = mr_engine_rules(engine);
    model->has_tree = has_tree;
    model->count = 0;
    size_t cursor = 0;
    for (const mr_job *next; (next = mr_next_job(engine, &cursor));) {
        const mr_job job = *next;
        MR_FOR_EACH_ITEM (partition, job.state == MR_READY ? job.partitions : NULL)
            add_row(model, engine, &job, partition);
    }
}

static bool admits(const char *list, const char *name)
{
    return !list || mr_position_in_list(list, name) != SIZE_MAX;
}

static bool admits_queue(const char *list, const char *queue)
{
    char path[48];
    COPY(path, queue);
    while (!admits(list, path) && strchr(path, '.'))
        *strrchr(path, '.') = '\0';
    return admits(list, path);
}

void take_model_restrict(take_model *model, const mr_offer *offer, double fpgas)
{
    for (take_model_row *row = model->rows; row < model->rows + model->count; row++) {
        const char *queue = model->has_tree && !*row->queue ? "root" : row->queue;
        row->is_out |= row->job.nodes > offer->nodes || row->job.cpus > offer->cpus ||
                       row->job.gpus > offer->gpus || row->job.memory > offer->memory ||
                       row->time_limit > offer->time_limit || row->fpgas > fpgas ||
                       !admits(offer->partitions, row->partition) ||
                       !admits(offer->accounts, row->account) ||
                       !admits_queue(offer->queues, queue);
    }
}

typedef struct {
    take_model_row *row;
    int64_t shown;
} candidate;

static bool beats(candidate a, candidate b)
{
    if (!b.row || a.row->tier != b.row->tier)
        return !b.row || a.row->tier > b.row->tier;
    if (a.shown != b.shown)
        return a.shown > b.shown;
    if (a.row->job.submit != b.row->job.submit)
        return a.row->job.submit < b.row->job.submit;
    int by_id = mr_compare_ids(a.row->id, b.row->id);
    return (by_id ? by_id : strcmp(a.row->partition, b.row->partition)) < 0;
}

static candidate best_in(take_model *model, const char *queue)
{
    candidate best = {0};
    char last_child[48] = "";
    size_t length = strlen(queue);
    for (take_model_row *row = model->rows; row < model->rows + model->count; row++) {
        const char *name = model->has_tree && *row->queue ? row->queue : "root";
        if (row->is_out || strncmp(name, queue, length) != 0 ||
            (name[length] && name[length] != '.'))
            continue;
        candidate next = {row, row->priority};
        if (name[length]) {
            char child[48] = "";
            memcpy(child, name, length + 1 + strcspn(name + length + 1, "."));
            if (strcmp(child, last_child) == 0)
                continue;
            COPY(last_child, child);
            next = best_in(model, child);
        }
        best = beats(next, best) ? next : best;
    }
    const mr_queue *rule = mr_rules_queue(model->rules, queue);
    if (rule)
        best.shown = rule->offset + (rule->fence ? 0 : best.shown);
    return best;
}

take_model_row *take_model_best(take_model *model)
{
    return best_in(model, "root").row;
}
