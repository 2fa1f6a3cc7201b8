# Stops if the C library is too old, which no package and no other library can make up for.
include(CheckCSourceCompiles)
check_c_source_compiles([[
  #include <stdlib.h>
  #if defined __GLIBC__ && __GLIBC__ == 2 && __GLIBC_MINOR__ < 28
  #error
  #endif
  int main(void) { return 0; }]] MOONRANK_GLIBC_IS_NEW_ENOUGH)
if(NOT MOONRANK_GLIBC_IS_NEW_ENOUGH)
  unset(MOONRANK_GLIBC_IS_NEW_ENOUGH CACHE)
  message(FATAL_ERROR "moonrank needs glibc 2.28 or later, as in RHEL 8, Debian 10 and Ubuntu 20.04.")
endif()
