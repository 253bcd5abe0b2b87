# A compromise between the time to compile the tests and the time to run the seeded ones.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" support/*.cpp)
add_library(test_support STATIC)
list(REMOVE_ITEM sources test/support/test.cpp) # It has `main`, which a benchmark must not get with its batch.
usher_add_batches(test_support SOURCES ${sources})
add_library(test_main STATIC support/test.cpp)
target_link_libraries(test_main PRIVATE usher::usher usher_options)
target_link_libraries(test_support PUBLIC usher::usher usher_options)

# scripts/test runs suites side by side, so none may use a fixed port or change a file that another reads.
#
# A control plane that is short of processor time makes a test fail. So only two suites with one run at a time: one
# of these, which have short Leases or time-outs, and one of the others. All other suites take what time is left.
set(suites_with_deadlines e2e/failover e2e/faults e2e/large_objects e2e/resilience e2e/surroundings e2e/workers)

function(usher_add_suite name)
  if(name IN_LIST suites_with_deadlines)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK deadlines COST 2)
  elseif(name MATCHES "^e2e/|^parity/(decoders|live|selectors)$|^cli/workers$")
    add_test(NAME ${name} COMMAND nice -n 5 ${ARGN})
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK servers COST 2)
  else()
    add_test(NAME ${name} COMMAND nice -n 15 ${ARGN})
    set_tests_properties(${name} PROPERTIES COST 1)
  endif()
endfunction()

# Each source file is one suite and one CTest entry: `ctest -R unit/queue`.
function(usher_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${folder}/*.cpp")
  add_executable(${folder}_tests)
  usher_add_batches(${folder}_tests SOURCES ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support test_main)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM suite)
    usher_add_suite(${folder}/${suite} $<TARGET_FILE:${folder}_tests> -n -v 3 -r 1200 -s "^${suite}$")
    # CAF reports success if no test matches.
    set_tests_properties(${folder}/${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "tests: +0\n")
  endforeach()
endfunction()

usher_tests(unit)
usher_tests(actors)
target_link_libraries(unit_tests PRIVATE OpenSSL::SSL)

# The program with one more plugin, and a part of a test.
foreach(source bench/costly_usher.cpp e2e/faulty_usher.cpp parity/compare_decoders.cpp)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE usher::usher usher_options)
endforeach()

add_executable(day bench/day.cpp)
target_link_libraries(day PRIVATE test_support)

add_library(last_sample MODULE bench/last_sample.cpp)
target_link_libraries(last_sample PRIVATE usher::plugins usher_options)
set_target_properties(last_sample PROPERTIES PREFIX "")

# e2e/release compiles this by itself, in two ways. The target gives clang-tidy its flags.
add_library(token_plugin OBJECT EXCLUDE_FROM_ALL e2e/token_plugin.cpp)
target_link_libraries(token_plugin PRIVATE usher_options)

# Plugins' files and hosts. e2e/package builds them again, against the installed package.
add_subdirectory(../examples examples)
add_subdirectory(outside)
foreach(target render_farm recently_used namespace_quota host probes node_load)
  target_link_libraries(${target} PRIVATE usher_options)
endforeach()

# Tests of the program from outside. Those in e2e/, and three in parity/, need a real control plane.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */test_*.py)
string(JOIN : python_path "${PROJECT_SOURCE_DIR}/scripts/lib" "${CMAKE_CURRENT_SOURCE_DIR}/support"
            "${CMAKE_CURRENT_SOURCE_DIR}/e2e/support" "${CMAKE_CURRENT_SOURCE_DIR}/bench")
# The control plane trades memory for processor time, and its data need not survive a power cut.
set(cheap_control_plane GOGC=400 ETCD_UNSAFE_NO_FSYNC=true)
foreach(module IN LISTS modules)
  string(REGEX REPLACE "test_(.*)\\.py" "\\1" name "${module}")
  cmake_path(GET module PARENT_PATH folder)
  cmake_path(GET module STEM stem)
  usher_add_suite(${name} python3 -B -m unittest -v ${stem})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 FAIL_REGULAR_EXPRESSION "Ran 0 tests"
                       WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${folder}"
                       ENVIRONMENT "USHER=$<TARGET_FILE:usher>;PYTHONPATH=${python_path};${cheap_control_plane}")
endforeach()

set_tests_properties(e2e/large_objects PROPERTIES TIMEOUT 3600) # For FULL_SIZE=1.
set_tests_properties(e2e/package PROPERTIES TIMEOUT 2400) # It builds from scratch if the cache misses.
set_tests_properties(e2e/release PROPERTIES TIMEOUT 3600) # For FULL_SIZE=1.
if(CMAKE_CXX_FLAGS_DEBUG MATCHES -fsanitize)
  set_tests_properties(e2e/release PROPERTIES DISABLED TRUE) # No sanitized program is released.
  set_tests_properties(e2e/package PROPERTIES DISABLED TRUE) # Outside programs cannot link to sanitized libraries.
  set_tests_properties(cli/memory_limit PROPERTIES DISABLED TRUE) # The sanitizer reserves terabytes of addresses.
  set_tests_properties(parity/recorded parity/simulated PROPERTIES TIMEOUT 3600)
  # Each of its 16 nodes that cannot fit then takes the whole 10 s of a search.
  set_property(TEST cli/slow_searches APPEND PROPERTY ENVIRONMENT USHER_TEST_TIME_LIMIT=400)
endif()

add_subdirectory(fuzz)
