# Writes usher/release.hpp. A plugin's file loads only in a program whose headers have the same digest.

file(GLOB_RECURSE headers CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/model/*.hpp" "${PROJECT_SOURCE_DIR}/plugins/framework/*.hpp"
  "${PROJECT_SOURCE_DIR}/plugins/runtime/*.hpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})

set(digests "")
foreach(header IN LISTS headers)
  file(SHA256 "${header}" digest)
  string(APPEND digests "${digest}")
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING "${digest}" 0 12 USHER_HEADER_DIGEST)

set(USHER_GENERATED_HEADERS "${PROJECT_BINARY_DIR}/include/generated")
set(USHER_RELEASE_HEADER "${USHER_GENERATED_HEADERS}/usher/release.hpp")
configure_file("${CMAKE_CURRENT_LIST_DIR}/release.hpp.in" "${USHER_RELEASE_HEADER}" @ONLY)

# usher_add_protocol_version(TARGET) gives it a source that is written anew whenever the protocol may have changed.
function(usher_add_protocol_version target)
  set(SOURCE "${PROJECT_SOURCE_DIR}")
  set(script "${PROJECT_SOURCE_DIR}/cmake/protocol_version.cmake")
  set(output "${PROJECT_BINARY_DIR}/protocol_version.cpp")
  include("${script}")
  add_custom_command(OUTPUT "${output}" DEPENDS "${script}" ${protocol_sources}
                     COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${SOURCE}" "-DOUTPUT=${output}" -P "${script}")
  target_sources(${target} PRIVATE "${output}")
endfunction()
