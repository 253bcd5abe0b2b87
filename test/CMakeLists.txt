# A compromise between the time to compile the tests and the time to run the seeded ones.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" support/*.cpp)
add_library(test_support STATIC)
usher_add_batches(test_support SOURCES ${sources})
target_link_libraries(test_support PUBLIC usher::usher usher_options)

# Each source file is one suite and one CTest entry: `ctest -R unit/queue`.
function(usher_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${folder}/*.cpp")
  add_executable(${folder}_tests)
  usher_add_batches(${folder}_tests SOURCES ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM suite)
    add_test(NAME ${folder}/${suite} COMMAND ${folder}_tests -n -v 3 -r 600 -s "^${suite}$")
    # CAF reports success if no test matches.
    set_tests_properties(${folder}/${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "tests: +0\n")
  endforeach()
endfunction()

usher_tests(unit)
usher_tests(actors)
target_link_libraries(unit_tests PRIVATE OpenSSL::SSL)

# The program with one more plugin.
foreach(source bench/costly_usher.cpp e2e/faulty_usher.cpp)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE usher::usher usher_options)
endforeach()

# Plugins' files and hosts. e2e/package builds them again, against the installed package.
add_subdirectory(../examples examples)
add_subdirectory(outside)
foreach(target render_farm recently_used namespace_quota host probes node_load)
  target_link_libraries(${target} PRIVATE usher_options)
endforeach()

# Tests of the program from outside. Those in e2e/, parity/live and parity/selectors need a real control plane.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */test_*.py)
set(python_path "${PROJECT_SOURCE_DIR}/scripts/lib:${CMAKE_CURRENT_SOURCE_DIR}/support:${CMAKE_CURRENT_SOURCE_DIR}/bench")
foreach(module IN LISTS modules)
  string(REGEX REPLACE "test_(.*)\\.py" "\\1" name "${module}")
  cmake_path(GET module PARENT_PATH folder)
  cmake_path(GET module STEM stem)
  add_test(NAME ${name} COMMAND python3 -B -m unittest -v ${stem}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "Ran 0 tests"
                       ENVIRONMENT "USHER=$<TARGET_FILE:usher>;PYTHONPATH=${python_path}")
endforeach()

set_tests_properties(e2e/large_objects PROPERTIES TIMEOUT 3600) # For FULL_SIZE=1.
set_tests_properties(e2e/package PROPERTIES TIMEOUT 2400) # It builds from scratch if the cache misses.
if(CMAKE_CXX_FLAGS_DEBUG MATCHES -fsanitize)
  set_tests_properties(e2e/package PROPERTIES DISABLED TRUE) # Outside programs cannot link to sanitized libraries.
  set_tests_properties(cli/memory_limit PROPERTIES DISABLED TRUE) # The sanitizer reserves terabytes of addresses.
  set_tests_properties(parity/recorded PROPERTIES TIMEOUT 2400)
endif()

add_subdirectory(fuzz)
