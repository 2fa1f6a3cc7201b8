#include "slurm/squeue_json.h"
