#include "tests/lua/cpu_clock.h"

bool is_cpu_clock_running;

/* The linker's --wrap gives these two their meaning. */
double real_cpu_seconds(void) __asm__("__real_mr_cpu_seconds");
double wrapped_cpu_seconds(void) __asm__("__wrap_mr_cpu_seconds");

double wrapped_cpu_seconds(void)
{
    return is_cpu_clock_running ? real_cpu_seconds() : 0;
}
