/* Clocks for measuring. Neither is moved when somebody sets the time. */
#pragma once

double mr_monotonic_seconds(void);
/* Returns the CPU time of the calling thread. */
double mr_cpu_seconds(void);

typedef struct {
    double wall;
    double cpu;
} mr_timing;

static inline mr_timing mr_timing_begin(void)
{
    return (mr_timing){mr_monotonic_seconds(), mr_cpu_seconds()};
}

static inline mr_timing mr_timing_since(mr_timing began)
{
    double cpu = mr_cpu_seconds() - began.cpu;
    return (mr_timing){mr_monotonic_seconds() - began.wall, cpu};
}
