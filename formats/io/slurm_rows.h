/* Splits the pipe-separated output of sacct and squeue into rows, for table_reader.c. Slurm escapes
 * nothing, so a job's name or command line may contain pipes and newlines. The shapes of the other
 * columns show where such a value begins and ends. */
#pragma once

#include "formats/io/tokenizer.h"

typedef struct mr_slurm_rows mr_slurm_rows;

/* A cell is this very pointer if the row can be split in several ways that differ in that cell. */
extern const char mr_ambiguous_cell[];

/* Borrows `shapes`, one for each of `count` columns. Returns NULL if memory runs out. */
mr_slurm_rows *mr_slurm_rows_new(const mr_column_shape *shapes, size_t count);
void mr_slurm_rows_free(mr_slurm_rows *rows); /* Accepts NULL. */

/* Does what mr_tokenizer_next does, with the tokenizer's input and into its row. */
int mr_slurm_rows_next(mr_slurm_rows *rows, mr_tokenizer *tokenizer, mr_error *err);

/* Fails if `line` is not a row but a message that sacct or squeue has printed among the rows. */
int mr_reject_slurm_message(const char *line, mr_error *err);
