#include "engine/kernel/tiles.h"

#ifdef __x86_64__
#define LANES     8
#define TARGET    __attribute__((target("avx512f,avx512dq")))
#define RUN_TILES mr_run_tiles_avx512
#include "engine/kernel/tiles.inc.h"
#endif
