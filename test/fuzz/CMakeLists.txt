option(USHER_FUZZ "Link the fuzz targets with libFuzzer, rather than only replay their seeds" OFF)

add_executable(fuzz admin.cpp apiclient.cpp model.cpp selectors.cpp settings.cpp targets.cpp)
target_link_libraries(fuzz PRIVATE usher_options)
# Its own code is glue, so the time to compile it is what counts.
target_compile_options(fuzz PRIVATE -O0)

if(NOT USHER_FUZZ)
  target_sources(fuzz PRIVATE replay.cpp)
  target_include_directories(fuzz PRIVATE "${PROJECT_BINARY_DIR}/include/support")
  target_link_libraries(fuzz PRIVATE usher::cli)
  add_test(NAME fuzz/seeds COMMAND fuzz "${CMAKE_CURRENT_SOURCE_DIR}/seeds")
  return()
endif()

# The libraries above config hold CAF and Beast, which take minutes to compile. Only their parsers are needed.
set(parsers
  actors/admin/certificates actors/admin/gatekeeper actors/admin/health_checks actors/admin/http_message
  actors/admin/reviews apiclient/amendments apiclient/encoding apiclient/endpoint apiclient/exec_plugin
  apiclient/http apiclient/list_watch apiclient/protobuf_claims apiclient/proxy apiclient/requests
  apiclient/tunnel apiclient/url cli/flag cli/manual cli/options cli/scheduler_flags cli/tool_flags
  messages/bytes)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
target_sources(fuzz PRIVATE ${parsers})
foreach(library actors apiclient cli insight messages support)
  target_include_directories(fuzz PRIVATE "${PROJECT_BINARY_DIR}/include/${library}")
endforeach()
target_compile_definitions(fuzz PRIVATE USHER_VERSION="${PROJECT_VERSION}")
target_link_libraries(fuzz PRIVATE usher::config CLI11::CLI11 OpenSSL::SSL)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
