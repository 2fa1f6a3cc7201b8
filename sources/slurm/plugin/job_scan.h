/* Reads the summary of every job in the controller, which is most of the time of an update.
 *
 * Following Slurm's linked list waits for memory once for each job, and reading the jobs' fields
 * takes as much memory traffic as one core can make. So on a long queue the hook follows the list
 * while a second thread reads the jobs that it has passed, and the lock is held for less time. */
#pragma once

#include "sources/slurm/plugin/controller.h"

typedef void (*mr_summary_visitor)(void *data, const mr_job_summary *summary);

/* The memory that one scan leaves to the next. Start from a zeroed struct. */
typedef struct {
    struct mr_scan_batch *batches;
    size_t capacity;
} mr_job_scanner;

void mr_job_scanner_clear(mr_job_scanner *scanner);

/* Each of these calls `visit` for every job, on the calling thread and in the controller's order.
 * The first picks the faster of the other two. */
void mr_scan_jobs(mr_job_scanner *scanner, const mr_controller *controller,
                  mr_summary_visitor visit, void *data);
void mr_scan_jobs_alone(const mr_controller *controller, mr_summary_visitor visit, void *data);
/* Returns false, having visited no job, if it lacks memory or a thread. */
bool mr_scan_jobs_with_helper(mr_job_scanner *scanner, const mr_controller *controller,
                              mr_summary_visitor visit, void *data);
