option(USHER_FUZZ "Link the fuzz targets with libFuzzer, rather than only replay their seeds" OFF)

set(sources admin.cpp apiclient.cpp model.cpp plans.cpp selectors.cpp settings.cpp targets.cpp)
list(TRANSFORM sources PREPEND test/fuzz/)
add_executable(fuzz)
usher_add_batches(fuzz SOURCES ${sources})
target_link_libraries(fuzz PRIVATE usher::usher usher_options)
# Its own code is glue, so the time to compile it is what counts.
target_compile_options(fuzz PRIVATE -O0)

if(USHER_FUZZ)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz PRIVATE replay.cpp)
  add_test(NAME fuzz/seeds COMMAND fuzz "${CMAKE_CURRENT_SOURCE_DIR}/seeds")
endif()
