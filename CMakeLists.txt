cmake_minimum_required(VERSION 3.25)
project(usher VERSION 0.2.0 DESCRIPTION "A Kubernetes scheduler on CAF actors" LANGUAGES CXX)

option(USHER_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(USHER_INSTALL "Install the program, the manual and the library" ${PROJECT_IS_TOP_LEVEL})
option(USHER_JEMALLOC "Link the program with jemalloc, which is quicker than glibc's allocator" ${PROJECT_IS_TOP_LEVEL})

list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Toolchain)
include(UsherLibrary)
include(UsherDependencies)
include(UsherRelease)
find_package(CLI11 REQUIRED)

# These headers lie where the manual has promised them, and belong to the library that names them below.
set(USHER_HEADERS_OF_OTHER_FOLDERS
  actors/scheduler.hpp model/decode.hpp model/manifests.hpp model/object.hpp model/write.hpp
  plugins/framework/filter_node.hpp)

usher_library(model/base PUBLIC Boost::headers fmt::fmt)
usher_library(model/formats USES model/base VECTORISED bracket_matcher.cpp
  PUBLIC Boost::json PRIVATE usher::yaml OpenSSL::Crypto)
usher_library(model USES model/formats)
usher_library(model/storage USES model)
usher_library(model/devices USES model)
usher_library(model/groups USES model)
usher_library(model/objects HEADERS model/object.hpp model/write.hpp USES model/storage model/devices model/groups)
usher_library(model/decode HEADERS model/decode.hpp USES model/objects)

usher_library(plugins/framework USES model/decode)
usher_library(plugins/indexes RECURSIVE USES plugins/framework
  VECTORISED pods/count_scanner.cpp resource_columns.cpp row_order.cpp)
usher_library(plugins/runtime HEADERS plugins/framework/filter_node.hpp USES plugins/indexes)
usher_library(plugins/cel RECURSIVE USES model/devices PRIVATE absl::time usher::re2)
usher_library(plugins RECURSIVE USES plugins/runtime plugins/cel
  VECTORISED node_resources/balanced_allocation.cpp node_resources/fit.cpp pod_affinity/score.cpp
             topology_spread/score.cpp load/load_scanner.cpp fragmentation/device_type.cpp)

usher_library(scheduling/engine USES plugins/runtime
  VECTORISED block_search.cpp column.cpp column_sum.cpp leaf_loops.cpp)
usher_library(scheduling/cycle USES scheduling/engine plugins)
usher_library(scheduling/gangs USES scheduling/cycle)
usher_library(scheduling/reservations USES scheduling/gangs)
usher_library(scheduling/moves USES scheduling/reservations)

usher_library(explain/manifests HEADERS model/manifests.hpp USES model/decode VECTORISED lines.cpp)
usher_library(explain/admission USES explain/manifests)
usher_library(explain/text USES model)
usher_library(explain/sandbox USES explain/admission scheduling/reservations)
usher_library(explain/causes USES explain/sandbox)
usher_library(explain/remedies USES explain/causes)
usher_library(explain/pod USES explain/remedies explain/text)
usher_library(explain/workloads USES explain/sandbox)
usher_library(explain/state USES explain/sandbox)
usher_library(explain/controllers RARELY_RUN USES explain/state explain/workloads)
usher_library(explain/cluster USES explain/controllers)
usher_library(explain/simulation USES explain/cluster explain/text)
usher_library(explain/capacity RARELY_RUN USES explain/simulation)
usher_library(explain/plans USES explain/sandbox scheduling/moves)
usher_library(explain/reports USES explain/capacity explain/pod explain/plans)

usher_library(config RARELY_RUN USES plugins)

usher_library(apiclient/http USES model/decode PRIVATE Boost::url OpenSSL::SSL)
usher_library(apiclient/auth USES apiclient/http PRIVATE OpenSSL::SSL)
usher_library(apiclient/transport USES apiclient/auth PRIVATE OpenSSL::SSL Threads::Threads)
usher_library(apiclient USES apiclient/transport)
usher_library(apiclient/watch USES apiclient/http)
usher_library(apiclient/writes USES apiclient apiclient/watch)

usher_library(messages USES config PUBLIC CAF::core)
usher_library(messages/internal USES messages scheduling/moves)
usher_add_protocol_version(usher_messages_internal)

usher_library(actors USES messages/internal apiclient)
usher_library(actors/informer USES actors apiclient/writes)
usher_library(actors/queue USES actors)
usher_library(actors/shard USES actors)
usher_library(actors/coordinator/clients USES actors/shard)
usher_library(actors/planner RARELY_RUN USES actors explain/plans)
usher_library(actors/coordinator RECURSIVE USES actors/coordinator/clients actors/informer actors/planner)
usher_library(actors/binder USES actors)
usher_library(actors/reporter USES actors apiclient/writes)
usher_library(actors/elector RARELY_RUN USES actors)
usher_library(actors/cluster USES actors/informer apiclient/writes)
usher_library(actors/https RARELY_RUN USES model/objects PRIVATE Boost::url OpenSSL::SSL Threads::Threads)
usher_library(actors/remote RARELY_RUN USES actors/shard actors/https PRIVATE CAF::openssl OpenSSL::SSL)
usher_library(actors/supervisor RARELY_RUN HEADERS actors/scheduler.hpp
  USES actors/queue actors/coordinator actors/binder actors/reporter actors/elector actors/remote)
usher_library(actors/shadow USES actors/coordinator explain/reports)
usher_library(actors/admin RARELY_RUN USES actors/https actors/shadow PRIVATE prometheus-cpp::core)

usher_library(cli/flags RARELY_RUN USES actors/remote explain/simulation PRIVATE "$<BUILD_INTERFACE:CLI11::CLI11>")
usher_library(cli/daemon RARELY_RUN USES cli/flags actors/admin actors/cluster actors/supervisor
  PRIVATE spdlog::spdlog ${CMAKE_DL_LIBS})
usher_library(cli/commands USES cli/daemon)
usher_library(cli USES cli/commands)
foreach(part flags daemon commands)
  target_compile_definitions(usher_cli_${part} PRIVATE USHER_VERSION="${PROJECT_VERSION}")
endforeach()

usher_interface(plugins usher_plugins)
usher_interface(usher usher_cli)

add_executable(usher cli/main.cpp)
target_link_libraries(usher PRIVATE usher::usher usher_options)
target_link_options(usher PRIVATE LINKER:--gc-sections LINKER:-z,pack-relative-relocs) # Fewer resident pages.
if(USHER_JEMALLOC)
  find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
  target_link_libraries(usher PRIVATE "${JEMALLOC_LIBRARY}")
endif()

foreach(name kube-scheduler kubectl-usher)
  file(CREATE_LINK usher "${PROJECT_BINARY_DIR}/${name}" SYMBOLIC)
endforeach()

if(USHER_INSTALL)
  include(UsherInstall)
endif()

if(USHER_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
