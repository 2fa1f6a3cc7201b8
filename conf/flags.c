#include "conf/flags.h"

#include <strings.h>

const char *const mr_fairshare_names[] = {
    [MR_FAIR_TREE] = "fair_tree",
    [MR_CLASSIC] = "classic",
    [MR_DEPTH_OBLIVIOUS] = "depth_oblivious",
};

const mr_priority_flag mr_priority_flags[] = {
    {"ACCRUE_ALWAYS", .flags = MR_ACCRUE_ALWAYS},
    {"CALCULATE_RUNNING", .ignored = "moonrank ranks only pending jobs"},
    {"DEPTH_OBLIVIOUS", .fairshare = MR_DEPTH_OBLIVIOUS},
    {"FAIR_TREE", .fairshare = MR_FAIR_TREE},
    {"INCR_ONLY", .ignored = "moonrank computes each priority afresh, so it may fall"},
    {"MAX_TRES", .flags = MR_MAX_TRES},
    {"MAX_TRES_GRES", .ignored = "running jobs are charged as if it were not set"},
    {"NO_FAIR_TREE", .fairshare = MR_CLASSIC},
    {"NO_NORMAL_ALL",
     .flags = MR_NO_NORMAL_ASSOC | MR_NO_NORMAL_PART | MR_NO_NORMAL_QOS | MR_NO_NORMAL_TRES},
    {"NO_NORMAL_ASSOC", .flags = MR_NO_NORMAL_ASSOC},
    {"NO_NORMAL_PART", .flags = MR_NO_NORMAL_PART},
    {"NO_NORMAL_QOS", .flags = MR_NO_NORMAL_QOS},
    {"NO_NORMAL_TRES", .flags = MR_NO_NORMAL_TRES},
    {"SMALL_RELATIVE_TO_TIME", .flags = MR_SMALL_RELATIVE_TO_TIME},
    {0},
};

const mr_priority_flag *mr_find_priority_flag(const char *name, size_t length)
{
    for (const mr_priority_flag *flag = mr_priority_flags; flag->name; flag++) {
        if (strlen(flag->name) == length && strncasecmp(flag->name, name, length) == 0)
            return flag;
    }
    return NULL;
}
