/* The limits of QOS and associations, as sacctmgr and a configuration spell them. */
#pragma once

#include "sources/slurm/model/model.h"

/* A column of sacctmgr that holds a limit, or a list of limits on resources. */
typedef struct {
    const char *name;    /* Slurm's. */
    const char *columns; /* Its titles, with slashes between them. */
    const char *key;     /* In a configuration. */
    mr_limit_scope scope;
    mr_limit_resource resource; /* MR_LIMIT_CPUS stands for a TRES list. */
} mr_limit_kind;

/* Each ends with a NULL name. */
extern const mr_limit_kind mr_qos_limit_kinds[];
extern const mr_limit_kind mr_association_limit_kinds[];

/* Parses a value of that kind into `limits`. `owner` supplies the members about the limit's owner.
 * "unlimited" lifts the limits of that kind. */
int mr_read_limit(mr_slurm_model *model, const mr_limit_kind *kind, const char *text,
                  mr_sched_limit owner, mr_sched_limits *limits, mr_error *err);

static inline mr_sched_limit mr_qos_as_owner(const mr_sched_qos *qos)
{
    return (mr_sched_limit){.owner = MR_OWNER_QOS, .owner_name = qos->name, .owner_user = ""};
}

static inline mr_sched_limit mr_association_as_owner(const mr_sched_association *association)
{
    return (mr_sched_limit){.owner = MR_OWNER_ASSOCIATION,
                            .owner_name = association->account,
                            .owner_user = association->user};
}
