/* What Slurm's commands print at one moment: the files of a snapshot, in memory. */
#ifndef MR_SOURCES_SLURM_CLUSTER_COMMAND_OUTPUT_H
#define MR_SOURCES_SLURM_CLUSTER_COMMAND_OUTPUT_H

#include "sources/slurm/command.h"

#define MR_SNAPSHOT_VERSION 1

/* In the order in which they are read. */
typedef enum {
    MR_LIST_VERSION,
    MR_LIST_CONFIG,
    MR_LIST_CONF,
    MR_LIST_NOW,
    MR_LIST_TAKEN,
    MR_LIST_PARTITIONS,
    MR_LIST_NODES,
    MR_LIST_QOS,
    MR_LIST_ASSOCIATIONS,
    MR_LIST_SHARES,
    MR_LIST_SPRIO,
    MR_LIST_SIZES,
    MR_LIST_JOBS,
    MR_LIST_BOOK, /* No command prints it: see site_book.h. */
    MR_LIST_COUNT,
} mr_listing;

/* Start from a zeroed one. A listing that the cluster does not need stays empty. */
typedef struct {
    mr_output texts[MR_LIST_COUNT];
    mr_time last_pass; /* When Slurm last calculated priorities; 0 if this user may not know. */
} mr_listings;

/* In a snapshot's folder. */
const char *mr_listing_file(mr_listing listing);
/* The command that prints it, in a word or two. */
const char *mr_listing_origin(mr_listing listing);

/* Asks the cluster. MR_LIST_NOW and MR_LIST_TAKEN are the time at which the last command answered.
 * Clear the listings even after a failure. */
int mr_listings_take(mr_listings *listings, const mr_run_limits *limits, mr_log log, void *log_data,
                     mr_error *err);
void mr_listings_set_time(mr_listings *listings, mr_listing listing, mr_time time);
void mr_listings_clear(mr_listings *listings);

#endif
