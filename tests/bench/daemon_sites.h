/* The files that the daemon's benchmark serves, in the build directory. Each `edition` of a queue
 * differs from the one before in 1% of its jobs, and has one job more. */
#pragma once

#include <stddef.h>

#define BENCH_CONFIG   BUILD_DIR "/daemon_bench.yaml"
#define BENCH_JOB_FILE BUILD_DIR "/daemon_bench.csv"
#define BENCH_SNAPSHOT BUILD_DIR "/daemon_bench.snapshot"

/* A job file, and the configuration of the generated cluster with xfactor. */
void bench_write_job_file(size_t jobs, size_t edition);
void bench_write_cluster_config(const char *period);

/* A snapshot of Slurm, and a configuration that adds xfactor to it. */
void bench_write_snapshot(size_t jobs, size_t edition);
void bench_write_slurm_config(const char *period);

void bench_remove_sites(void);
