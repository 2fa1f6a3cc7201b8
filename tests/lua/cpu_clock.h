/* A policy's budget also counts CPU time, which would make a test's outcome depend on the machine.
 * In these tests, mr_cpu_seconds therefore stands still unless a test starts it. */
#pragma once

#include <stdbool.h>

extern bool is_cpu_clock_running;
