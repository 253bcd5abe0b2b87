# usher_add_batches(TARGET SOURCES … [VECTORISED …]) compiles the sources, several at a time as one unit.
#
# Most of the time that a small source takes goes into the headers, and into inline functions that its neighbours
# compile too. A batch pays for those once. In return, names in anonymous namespaces have to be unique within a target.
#
# CMake's own unity build counts files and not bytes, and names each by its absolute path, which ccache cannot share
# between checkouts. Paths are relative to the project.
set(USHER_BATCH_BYTES 100000 CACHE STRING "How much source is compiled as one unit; 0 compiles each file alone")

function(usher_add_batches target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;VECTORISED")
  if(given_VECTORISED)
    list(REMOVE_ITEM given_SOURCES ${given_VECTORISED})
    usher_write_batches(${target}_vectorised units ${given_VECTORISED})
    set_source_files_properties(${units} PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>")
    target_sources(${target} PRIVATE ${units})
  endif()
  usher_write_batches(${target} units ${given_SOURCES})
  target_sources(${target} PRIVATE ${units})
endfunction()

# Divides the sources into batches of about equal size, and sets `result` to the files that hold those.
function(usher_write_batches name result)
  set(total 0)
  foreach(source IN LISTS ARGN)
    file(SIZE "${PROJECT_SOURCE_DIR}/${source}" bytes_of_${source})
    math(EXPR total "${total} + ${bytes_of_${source}}")
  endforeach()
  set(count ${total})
  if(USHER_BATCH_BYTES GREATER 0)
    math(EXPR count "1 + ${total} / ${USHER_BATCH_BYTES}")
  endif()

  set(folder "${PROJECT_BINARY_DIR}/batches")
  cmake_path(RELATIVE_PATH PROJECT_SOURCE_DIR BASE_DIRECTORY "${folder}" OUTPUT_VARIABLE project)
  set(before 0)
  set(numbers "")
  foreach(source IN LISTS ARGN)
    math(EXPR number "(${before} + ${bytes_of_${source}} / 2) * ${count} / ${total}")
    math(EXPR before "${before} + ${bytes_of_${source}}")
    list(APPEND numbers ${number})
    string(APPEND text_${number} "#include \"${project}/${source}\" // NOLINT(bugprone-suspicious-include)\n")
  endforeach()

  list(REMOVE_DUPLICATES numbers)
  set(units "")
  foreach(number IN LISTS numbers)
    file(CONFIGURE OUTPUT "${folder}/${name}_${number}.cpp" CONTENT "${text_${number}}" @ONLY)
    list(APPEND units "${folder}/${name}_${number}.cpp")
  endforeach()
  set(${result} ${units} PARENT_SCOPE)
endfunction()
