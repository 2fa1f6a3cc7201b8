# Compiler settings for everything in the tree.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(stands_alone)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  # The parent's flags come first, and the engine needs infinities, NaN and exact sums.
  add_compile_options(-fno-fast-math)
endif()

add_compile_options(
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings
  -Wstrict-prototypes -Wmissing-prototypes
  # Lua and Slurm round a*b+c twice; a fused multiply-add would give other results.
  -ffp-contract=off
  # Nothing reads errno or the exception flags after arithmetic, and both block vector code.
  -fno-math-errno -fno-trapping-math)

if(MOONRANK_WERROR)
  add_compile_options(-Werror)
endif()

if(MOONRANK_SANITIZE)
  add_compile_options(-fsanitize=${MOONRANK_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${MOONRANK_SANITIZE})
endif()
