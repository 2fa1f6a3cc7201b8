#include "engine/kernel/tiles.h"

#ifdef __x86_64__
#define LANES     4
#define TARGET    __attribute__((target("avx2")))
#define RUN_TILES mr_run_tiles_avx2
#include "engine/kernel/tiles.inc.h"
#endif
