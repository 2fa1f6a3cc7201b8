/* The vector interpreter, built once for each instruction set from tiles.inc.h. */
#pragma once

#include "engine/kernel/kernel.h"

/* As mr_kernel_run, once the setup has run. */
bool mr_run_tiles_baseline(const mr_kernel *kernel, const mr_kernel_call *call, int32_t *points);
bool mr_run_tiles_avx2(const mr_kernel *kernel, const mr_kernel_call *call, int32_t *points);
bool mr_run_tiles_avx512(const mr_kernel *kernel, const mr_kernel_call *call, int32_t *points);

typedef bool mr_tile_runner(const mr_kernel *kernel, const mr_kernel_call *call, int32_t *points);

/* mr_choose_isa among `runners`, which has NULL for each instruction set that the CPU lacks. */
mr_isa mr_choose_isa_among(mr_tile_runner *const runners[MR_ISA_COUNT], mr_log log, void *log_data);
