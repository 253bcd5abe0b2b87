# usher_library(FOLDER PUBLIC … PRIVATE …) makes the library usher::FOLDER from the sources in FOLDER.
#
# Its headers are reached as "usher/FOLDER/…" through a link that only its dependents can see, so an include
# that points the wrong way does not compile.
function(usher_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  cmake_path(GET folder FILENAME name)
  set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${include_root}/usher")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${include_root}/usher/${name}" SYMBOLIC)

  add_library(usher_${name} STATIC ${sources})
  add_library(usher::${name} ALIAS usher_${name})
  set_target_properties(usher_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_features(usher_${name} PUBLIC cxx_std_20)
  target_include_directories(usher_${name} PUBLIC "$<BUILD_INTERFACE:${include_root}>")
  target_link_libraries(usher_${name} ${ARGN} PRIVATE "$<BUILD_INTERFACE:usher_options>")

  # Files named *_scan.cpp hold the loops that are written for the vectoriser.
  list(FILTER sources INCLUDE REGEX "_scan\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>")
endfunction()
