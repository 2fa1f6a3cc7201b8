#include "tests/lua/odd_queue.h"

#include "lua/check/sample_queue.h"
#include "lua/policy.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NOW 1700000000

/* Each list ends with NULL. */
static const struct {
    mr_text column;
    const char *extra;
    const char *choices[10];
} texts[] = {
    {MR_TEXT_USER, NULL, {"alice", "bob", "carol", "svc_backup", "u1042", "root", ""}},
    {MR_TEXT_GROUP, NULL, {"staff", "students", ""}},
    {MR_TEXT_ACCOUNT, NULL, {"physics", "chem", "bio_lab7", "cs101", "hep", "10", ""}},
    {MR_TEXT_QOS, NULL, {"normal", "high", "low", "debug", ""}},
    {MR_TEXT_PARTITION, NULL, {"batch", "gpu", "debug", "long"}},
    {MR_TEXT_PARTITIONS, NULL, {"batch", "batch,gpu", "debug,gpu,long", "long", ""}},
    {MR_TEXT_NAME, NULL, {"ci-build-17", "train_42", "Interactive", "bash", "0x10", "2.5", ""}},
    {MR_TEXT_COMMENT, NULL, {"boost=25", "urgent prio=3 x=9", "boost=1e999", "prio=-0.0", ""}},
    {MR_TEXT_ADMIN_COMMENT, NULL, {"", "", "boost:500", "boost:9007199254740993", "hold"}},
    {MR_TEXT_RESERVATION, NULL, {"", "", "maint"}},
    {MR_TEXT_EXTRA, "licenses", {"", "matlab:2", "ansys:4,matlab:1", "comsol"}},
    {MR_TEXT_EXTRA, "tres", {"", "cpu=4,gres/gpu:a100=2", "cpu=64,gres/gpu=8"}},
    {MR_TEXT_EXTRA, MR_EXTRA_GPU_TYPE, {"", "", "a100", "2080"}},
    {MR_TEXT_EXTRA, "level", {"", "3", "-7", "0.5", "high"}},
};

static double amount(uint64_t *seed, unsigned rarity, double ordinary, bool may_be_endless)
{
    static const double extremes[] = {0, 0, 1, 2, 4294967296.0, 94906267, 1e15 - 1, 1e15};
    if (!rarity || random_below(seed, rarity) != 0)
        return ordinary;
    return may_be_endless && random_below(seed, 2) ? INFINITY : RANDOM_ITEM(seed, extremes);
}

static void set_numbers(mr_jobs *jobs, uint32_t slot, uint64_t *seed, unsigned rarity)
{
    static const double limits[] = {60, 600, 1800, 3600, 14400, 86400, 604800, INFINITY};
    static const double nices[] = {0, 0, 0, -100, 7, 1000, -1};
    double nodes = 1 << random_below(seed, 9), submit = NOW - random_below(seed, 700000);
    double ordinary[MR_STORED_NUMBER_COUNT] = {
        [MR_NUMBER_SUBMIT] = submit,
        [MR_NUMBER_ACCRUES_FROM] = random_below(seed, 8) ? submit : INFINITY,
        [MR_NUMBER_TIME_LIMIT] = RANDOM_ITEM(seed, limits),
        [MR_NUMBER_DEADLINE] = random_below(seed, 2) ? INFINITY : submit + 400000,
        [MR_NUMBER_NODES] = nodes,
        [MR_NUMBER_TASKS] = 1,
    };
    ordinary[MR_NUMBER_CPUS] = nodes * (1 + random_below(seed, 48));
    ordinary[MR_NUMBER_GPUS] = random_below(seed, 2) ? 0 : random_below(seed, 9);
    ordinary[MR_NUMBER_MEMORY] = random_below(seed, 500000);
    ordinary[MR_NUMBER_RESTARTS] = random_below(seed, 4);
    for (mr_number column = 0; column < MR_STORED_NUMBER_COUNT; column++) {
        bool may_be_endless = column == MR_NUMBER_DEADLINE || column == MR_NUMBER_TIME_LIMIT;
        mr_jobs_set_number(jobs, column, slot,
                           amount(seed, rarity, ordinary[column], may_be_endless));
    }
    double nice = RANDOM_ITEM(seed, nices);
    mr_jobs_set_number(jobs, MR_NUMBER_NICE, slot,
                       amount(seed, rarity, 0, false) > 1 ? -MR_SITE_MAX : nice);
}

static void set_optional_numbers(odd_queue *q, uint32_t slot, uint64_t *seed, unsigned rarity)
{
    for (const mr_field *field = mr_fields; field->name; field++) {
        if (field->type == MR_TYPE_TEXT || mr_need_of_field(field) == MR_NEED_COUNT)
            continue;
        bool may_be_endless = field->column == MR_NUMBER_UNTIL_MAINTENANCE;
        double ordinary = random_below(seed, 4) ? random_below(seed, 3000) : 0;
        size_t column = field->column - MR_FIRST_OPTIONAL_NUMBER;
        q->optional.numbers[column] = q->optional_numbers[column];
        q->optional_numbers[column][slot] = amount(
            seed, rarity, field->type == MR_TYPE_FLOAT ? ordinary / 7 : ordinary, may_be_endless);
    }
}

static void set_texts(mr_jobs *jobs, uint32_t slot, uint64_t *seed)
{
    for (size_t i = 0; i < MR_COUNT(texts); i++) {
        size_t count = 1;
        while (texts[i].choices[count])
            count++;
        uint32_t column =
            texts[i].extra ? mr_jobs_extra_column(jobs, texts[i].extra, NULL) : texts[i].column;
        const char *text = texts[i].choices[random_below(seed, count)];
        jobs->texts[column].symbols[slot] = mr_symbols_add(&jobs->texts[column].table, text);
    }
    jobs->texts[MR_TEXT_STATE].symbols[slot] = random_below(seed, 4) ? MR_READY : MR_HELD;
    char text[40];
    snprintf(text, sizeof text, slot % 5 ? "%u" : "%u_3.a-rather-long-name", 4700 + slot);
    mr_id id;
    if (mr_ids_prepare(&jobs->ids, text, &id, NULL) < 0)
        ck_abort_msg("no memory for an id");
    mr_ids_add(&jobs->ids, slot, &id);
}

odd_queue *odd_queue_new(uint32_t count, uint64_t seed, unsigned rarity)
{
    odd_queue *q = calloc(1, sizeof *q);
    ck_assert(q && mr_jobs_init(&q->jobs, NULL) == 0 && mr_open_text_columns(&q->jobs, NULL) == 0);
    ck_assert(count <= q->jobs.capacity || mr_jobs_grow(&q->jobs, count, NULL) == 0);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = mr_jobs_claim(&q->jobs);
        set_numbers(&q->jobs, slot, &seed, rarity);
        set_optional_numbers(q, slot, &seed, rarity);
        set_texts(&q->jobs, slot, &seed);
        q->groups[slot] = random_below(&seed, ODD_GROUPS);
        q->ranks[slot] = random_below(&seed, 6);
    }
    for (size_t group = 0; group < ODD_GROUPS; group++) {
        q->fairshare[group] = (double)group / (ODD_GROUPS - 1);
        for (size_t i = 0; i < MR_COUNT(q->counts); i++)
            q->counts[i][group] = random_below(&seed, i < 2 ? 20 : 3000);
    }
    q->peers = (mr_peer_columns){q->groups,    q->ranks,     q->counts[0],
                                 q->counts[1], q->counts[2], q->counts[3]};
    q->cluster_state = (mr_cluster_state){.gpus = 96, .used_gpus = random_below(&seed, 97)};
    q->view = (mr_view){.jobs = &q->jobs,
                        .association = q->groups,
                        .fairshare = q->fairshare,
                        .peers = &q->peers,
                        .optional = &q->optional,
                        .cluster_state = &q->cluster_state,
                        .now = NOW + random_below(&seed, 600000),
                        .cluster_nodes = 512,
                        .cluster_cpus = 24576,
                        .ready = count,
                        .running_cpus = random_below(&seed, 24576)};
    return q;
}

void odd_queue_free(odd_queue *queue)
{
    mr_jobs_clear(&queue->jobs);
    free(queue);
}

/* Between them they show the last digits of a score of nearly any size. */
static const double weights[] = {1, 1e-9, -1e-4, 1e5, 1e11, 0};

static void compare_row(const mr_scorer *scorer, const odd_queue *queue, uint32_t slot,
                        int32_t points[][ODD_JOBS_MAX], agreement *result)
{
    mr_error err = {0};
    double score = NAN;
    bool has_failed = scorer->ops->score_one(scorer->self, &queue->view, slot, &score, &err) < 0;
    for (size_t i = 0; i < MR_COUNT(weights); i++) {
        mr_scale scale = {weights[i], -MR_SITE_MAX, MR_SITE_MAX};
        if (has_failed || points[i][slot] != mr_points(&scale, score))
            snprintf(result->difference, sizeof result->difference,
                     "slot %u, weight %g: the kernel gives %d points, the interpreter %.17g %s",
                     slot, weights[i], points[i][slot], score, err.text);
    }
}

bool compare_with_interpreter(const mr_scorer *scorer, odd_queue *queue, agreement *result)
{
    mr_error err;
    if (scorer->ops->update(scorer->self, &queue->jobs, &queue->view, &err) < 0)
        ck_abort_msg("update: %s", err.text);
    if (!scorer->ops->is_native(scorer->self))
        return false;
    uint32_t count = queue->jobs.end, slots[ODD_JOBS_MAX];
    for (uint32_t slot = 0; slot < count; slot++)
        slots[slot] = slot;
    int32_t points[MR_COUNT(weights)][ODD_JOBS_MAX];
    bool has_undecided = true;
    for (size_t i = 0; i < MR_COUNT(weights); i++) {
        mr_batch batch = {i % 2 ? slots : NULL, 0, count};
        mr_scale scale = {weights[i], -MR_SITE_MAX, MR_SITE_MAX};
        has_undecided &=
            scorer->ops->score_batch(scorer->self, &queue->view, &batch, &scale, points[i]);
    }
    for (uint32_t slot = 0; slot < count; slot++) {
        result->rows++;
        if (points[0][slot] != MR_UNDECIDED || !has_undecided) {
            result->decided++;
            compare_row(scorer, queue, slot, points, result);
        } else if (mr_policy_has_effects(mr_scorer_policy(scorer))) {
            /* The kernel may be waiting for the interpreter to set a default. */
            scorer->ops->score_one(scorer->self, &queue->view, slot, &(double){0}, NULL);
        }
    }
    return true;
}
