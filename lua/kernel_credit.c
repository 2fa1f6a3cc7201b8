#include "lua/kernel_credit.h"

#include "lua/sandbox/work.h"

enum {
    SHORT_RUN = 16, /* The rows of the smallest tile. */
    COSTLY_RUN = 4, /* The fewest rows to try if their misses cost more than a tile. */
    MEAN_SPAN = 32, /* Samples. */
    FIRST_SAMPLES = 8,
    SAMPLE_COST = 3, /* Measuring a job takes this many times its work. */
    JOBS_PER_SAMPLE = 256,
};

/* The shares of the interpreter's work that the kernel may lose. The first is granted when a pass
 * begins, so that lookups which the next pass will find again are filled for the same first jobs,
 * whose savings then pay for more. The second is granted job by job. */
#define PASS_SHARE 0.04
#define JOB_SHARE  0.02

static double job_work(const mr_kernel_credit *credit)
{
    return MR_MAX(credit->job_work, (double)MR_WORK_JOB);
}

static double pass_allowance(const mr_kernel_credit *credit)
{
    return PASS_SHARE * credit->pass_jobs * job_work(credit);
}

static double available(const mr_kernel_credit *credit)
{
    return credit->balance + pass_allowance(credit) + credit->overdraft;
}

void mr_credit_begin_round(mr_kernel_credit *credit, double jobs, double kept)
{
    credit->balance = MR_MIN(credit->balance + pass_allowance(credit), kept);
    credit->pass_jobs = jobs;
    credit->overdraft = 0;
}

bool mr_kernel_always_wins(const mr_compiled_costs *costs)
{
    return costs->is_fixed && costs->shortest_run <= MR_WORK_SIMPLEST_SCORE;
}

bool mr_credit_covers(const mr_kernel_credit *credit, double work)
{
    return available(credit) >= work;
}

/* Lookups over few distinct strings miss at first, and then never again. */
static double safe_overdraft(const mr_kernel_credit *credit, const mr_compiled_costs *costs)
{
    double saving = (1 - credit->undecided_share) * job_work(credit) - costs->row;
    return costs->all_entries < credit->pass_jobs * saving ? costs->all_entries : 0;
}

bool mr_credit_is_too_short(const mr_kernel_credit *credit, const mr_compiled_costs *costs,
                            uint32_t rows)
{
    if (rows >= SHORT_RUN)
        return false;
    uint32_t saved = rows - costs->repeats_a_row;
    return saved == 0 || available(credit) < 0 ||
           (credit->sample_count >= FIRST_SAMPLES &&
            costs->shortest_run > saved * job_work(credit));
}

/* A run is short enough that the credit covers it even if every lookup misses. */
uint32_t mr_credit_plan_run(mr_kernel_credit *credit, const mr_compiled_costs *costs, uint32_t rows)
{
    credit->overdraft = safe_overdraft(credit, costs);
    if (available(credit) < 0)
        return 0;
    double covered = available(credit) / (costs->row + costs->misses);
    uint32_t most = (uint32_t)MR_MIN(covered, (double)credit->rows_tried);
    most -= most % (most < MR_TILE_MAX ? SHORT_RUN : MR_TILE_MAX);
    uint32_t least = costs->misses > costs->shortest_run ? COSTLY_RUN : SHORT_RUN;
    return MR_MIN(rows, MR_MAX(most, least));
}

void mr_credit_charge(mr_kernel_credit *credit, double work)
{
    credit->balance -= work;
    credit->unproven_work += work;
}

void mr_credit_add_run(mr_kernel_credit *credit, uint32_t rows, double decided)
{
    credit->balance += decided * job_work(credit);
    credit->unproven_work = MR_MAX(credit->unproven_work - decided * MR_WORK_JOB, 0.0);
    credit->rows_tried = MR_MIN(credit->rows_tried + rows, (uint32_t)MR_BATCH_MAX);
    credit->undecided_share +=
        (rows - decided - rows * credit->undecided_share) / MR_MAX(credit->rows_tried, rows);
}

void mr_credit_add_interpreted(mr_kernel_credit *credit, uint64_t jobs)
{
    credit->balance += JOB_SHARE * (double)jobs * job_work(credit);
}

/* A kernel that beats even the simplest interpreted job is never sampled. */
bool mr_credit_take_sample(mr_kernel_credit *credit)
{
    double jobs = credit->sample_count < FIRST_SAMPLES ? 1 : JOBS_PER_SAMPLE;
    if (credit->unproven_work < jobs * job_work(credit))
        return false;
    credit->unproven_work -= jobs * job_work(credit);
    credit->balance -= SAMPLE_COST * job_work(credit);
    return true;
}

void mr_credit_add_sample(mr_kernel_credit *credit, double job_work)
{
    credit->sample_count += credit->sample_count < MEAN_SPAN;
    credit->job_work += (job_work - credit->job_work) / credit->sample_count;
}
