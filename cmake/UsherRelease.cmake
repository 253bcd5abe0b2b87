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
