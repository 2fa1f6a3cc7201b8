/* Applies what a configuration says about the cluster: scheduler parameters, limits and nodes. */
#pragma once

#include "sources/slurm/model/model.h"

/* Errors name the configuration's file and line. */
int mr_change_cluster(const mr_config *config, mr_slurm_model *model, mr_error *err);
/* Whether the configuration says any such thing. */
bool mr_changes_cluster(const mr_config *config);
