#include "engine/kernel/tiles.h"

#define LANES 2
#define TARGET
#define RUN_TILES mr_run_tiles_baseline
#include "engine/kernel/tiles.inc.h"
