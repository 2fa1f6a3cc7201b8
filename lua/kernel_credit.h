/* Decides when a native policy's kernel is worth running, and compiling again.
 *
 * A kernel can be slower than the interpreter: its lookups may miss for every job, it runs all
 * branches, and it may leave most jobs undecided. So a policy keeps a credit. Each job that the
 * kernel decides adds what interpreting it would have cost, and all work on the kernel is taken
 * off. While the credit is used up, jobs are interpreted. Every job adds a small share of its cost
 * too, so the kernel is tried again now and then, and loses no more than that share.
 *
 * Work is counted (sandbox/work.h), never timed, so the same input takes the same path. */
#pragma once

#include "lua/compiler/compile.h"

/* A zeroed one is valid. */
typedef struct {
    double balance;
    double pass_jobs; /* How many jobs the present pass is known to have; 0 outside a pass. */
    double overdraft; /* What this pass may spend on lookups that are sure to repay it. */

    double job_work; /* The interpreter's, for a job that the kernel can decide: a moving mean. */
    unsigned sample_count;
    double unproven_work; /* Since the last sample: what the kernel did, less its sure savings. */

    double undecided_share; /* Of the rows that the kernel was given: a moving mean. */
    uint32_t rows_tried;    /* By this kernel, up to MR_BATCH_MAX. */
} mr_kernel_credit;

/* Begins a pass over at least `jobs` jobs or, with 0, another round. No more than `kept` is carried
 * over, so that one good pass cannot pay for many bad ones. */
void mr_credit_begin_round(mr_kernel_credit *credit, double jobs, double kept);

/* Whether such a kernel is faster than the simplest interpreted job, so that it needs no credit. */
bool mr_kernel_always_wins(const mr_compiled_costs *costs);

bool mr_credit_covers(const mr_kernel_credit *credit, double work);
/* Whether a batch has too few rows to be worth planning a run. It is quicker than the next. */
bool mr_credit_is_too_short(const mr_kernel_credit *credit, const mr_compiled_costs *costs,
                            uint32_t rows);
/* Returns how many of the next `rows` rows to give to the kernel in one run; perhaps none. */
uint32_t mr_credit_plan_run(mr_kernel_credit *credit, const mr_compiled_costs *costs,
                            uint32_t rows);

void mr_credit_charge(mr_kernel_credit *credit, double work);
/* Records a run over `rows` rows, which spared the interpreter `decided` jobs. */
void mr_credit_add_run(mr_kernel_credit *credit, uint32_t rows, double decided);
void mr_credit_add_interpreted(mr_kernel_credit *credit, uint64_t jobs);

/* Whether the interpreter should be measured on one more job. If so, that job is charged for. */
bool mr_credit_take_sample(mr_kernel_credit *credit);
void mr_credit_add_sample(mr_kernel_credit *credit, double job_work);
