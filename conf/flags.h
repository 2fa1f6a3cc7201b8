/* The table of Slurm's PriorityFlags, for the YAML configuration and for slurm.conf. */
#pragma once

#include <moonrank/rules.h>

typedef struct {
    const char *name;       /* As Slurm spells it. */
    uint32_t flags;         /* What it adds to mr_settings.flags. */
    mr_fairshare fairshare; /* The algorithm that it selects. Of several, the highest wins. */
    const char *ignored;    /* If moonrank does not act on it: a note that says so. */
} mr_priority_flag;

/* By mr_fairshare, as a configuration spells them. */
extern const char *const mr_fairshare_names[MR_DEPTH_OBLIVIOUS + 1];

/* Ends with a NULL name. */
extern const mr_priority_flag mr_priority_flags[];

/* The flag whose name is these `length` bytes, in any case; NULL if there is none. */
const mr_priority_flag *mr_find_priority_flag(const char *name, size_t length);
