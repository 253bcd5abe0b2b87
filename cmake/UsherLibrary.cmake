# usher_library(FOLDER [RECURSIVE] [RARELY_RUN] [HEADERS …] [VECTORISED …] [USES …] [PUBLIC …] [PRIVATE …])
#
# Makes a static library from the files in FOLDER. That of `model/base` is the target `usher_model_base`.
#
#   RECURSIVE   takes in the subfolders too, but for the files that an earlier library has taken
#   RARELY_RUN  says that none of it runs for each pod, so that it is compiled with -O1, which is quicker
#   HEADERS     are its own although they lie in another folder, as the manual has promised their include paths
#   VECTORISED  are the sources whose loops are written for the vectoriser, which needs -O3
#   USES        are the folders of earlier libraries. It can include their headers and those of what they use
#   PUBLIC and PRIVATE are other projects' libraries
#
# A library reaches headers as "usher/FOLDER/…" through a tree of links that holds only those that it may use.
# So an include that points the wrong way does not compile.
include(UsherBatches)

function(usher_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "RECURSIVE;RARELY_RUN" "" "HEADERS;VECTORISED;USES;PUBLIC;PRIVATE")
  string(REPLACE / _ name "${folder}")
  set(target usher_${name})

  set(glob GLOB)
  if(given_RECURSIVE)
    set(glob GLOB_RECURSE)
  endif()
  file(${glob} files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/${folder}/*.[ch]pp")
  get_property(taken GLOBAL PROPERTY USHER_FILES)
  list(REMOVE_ITEM files ${taken} ${USHER_HEADERS_OF_OTHER_FOLDERS} cli/main.cpp)
  list(APPEND files ${given_HEADERS})
  set_property(GLOBAL APPEND PROPERTY USHER_FILES ${files})
  set_property(GLOBAL APPEND PROPERTY USHER_LIBRARIES ${target})

  set(sources ${files})
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  set(visible ${files})
  list(FILTER visible INCLUDE REGEX "\\.hpp$")
  list(TRANSFORM given_USES REPLACE / _)
  list(TRANSFORM given_USES PREPEND usher_)
  foreach(used IN LISTS given_USES)
    get_target_property(theirs ${used} USHER_VISIBLE_HEADERS)
    list(APPEND visible ${theirs})
  endforeach()
  list(REMOVE_DUPLICATES visible)

  if(sources)
    add_library(${target} STATIC)
    list(TRANSFORM given_VECTORISED PREPEND "${folder}/")
    usher_add_batches(${target} SOURCES ${sources} VECTORISED ${given_VECTORISED})
    usher_link_headers(${target} ${visible})
    if(given_RARELY_RUN)
      target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O1>")
    endif()
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(${target} PUBLIC ${given_USES} ${given_PUBLIC}
                          PRIVATE ${given_PRIVATE} "$<BUILD_INTERFACE:usher_options>")
  else()
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${given_USES} ${given_PUBLIC})
  endif()
  set_target_properties(${target} PROPERTIES USHER_VISIBLE_HEADERS "${visible}" EXPORT_NAME part_${name})
endfunction()

function(usher_link_headers target)
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  file(REMOVE_RECURSE "${root}")
  foreach(header IN LISTS ARGN)
    cmake_path(GET header PARENT_PATH folder)
    if(NOT IS_DIRECTORY "${root}/usher/${folder}")
      file(MAKE_DIRECTORY "${root}/usher/${folder}")
    endif()
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${header}" "${root}/usher/${header}" SYMBOLIC)
  endforeach()
  target_include_directories(${target} PRIVATE "${root}" "${USHER_GENERATED_HEADERS}")
endfunction()

# usher_interface(NAME LIBRARY) makes usher::NAME, through which a program or a plugin's file links to LIBRARY.
function(usher_interface name library)
  set(root "${PROJECT_BINARY_DIR}/include/all")
  file(MAKE_DIRECTORY "${root}/usher")
  foreach(folder actors apiclient cli config explain messages model plugins scheduling test)
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${root}/usher/${folder}" SYMBOLIC)
  endforeach()

  add_library(usher_for_${name} INTERFACE)
  add_library(usher::${name} ALIAS usher_for_${name})
  set_target_properties(usher_for_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY USHER_LIBRARIES usher_for_${name})
  target_compile_features(usher_for_${name} INTERFACE cxx_std_20)
  target_include_directories(usher_for_${name} INTERFACE "$<BUILD_INTERFACE:${root}>"
                             "$<BUILD_INTERFACE:${USHER_GENERATED_HEADERS}>")
  target_link_libraries(usher_for_${name} INTERFACE ${library})
endfunction()
