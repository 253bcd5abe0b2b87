# Compiler settings, as the target `usher_options`.

set(CMAKE_CXX_EXTENSIONS OFF)

find_program(CCACHE ccache)
if(CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base directory, clones in different places share one cache. The other setting spares a cache miss the
  # extra run of the preprocessor.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_DEPEND=1 "${CCACHE}")
endif()

add_library(usher_options INTERFACE)
target_compile_features(usher_options INTERFACE cxx_std_20)
target_compile_options(usher_options INTERFACE
  -Wall -Wextra -Wshadow
  # Designated initialisers leave fields at their defaults on purpose.
  -Wno-missing-field-initializers
  # GCC takes every source of a batch for a header, in which an anonymous namespace would be a mistake.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
  # GCC 12 sees a read beyond the end wherever one of Boost's small vectors is moved.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>
  # It collects its garbage only beyond 768 MiB, and so hardly ever.
  $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=786432>
  # Scores must round as kube-scheduler's do, so a multiplication and an addition are never fused.
  -ffp-contract=off
  # Neither of these changes a result. They let loops with divisions and square roots be vectorised.
  -fno-trapping-math -fno-math-errno
  # The libraries can go into a plugin's file. With this, that costs the program nothing.
  -fno-semantic-interposition)
