# Against an installed usher:  cmake -S examples -B /tmp/examples && cmake --build /tmp/examples
# Or against its source:       the same with -DUSHER_GIT_URL=…
cmake_minimum_required(VERSION 3.25)
project(usher_examples LANGUAGES CXX)

if(USHER_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(usher GIT_REPOSITORY "${USHER_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(usher)
elseif(NOT TARGET usher::usher)
  find_package(usher REQUIRED)
endif()

add_executable(render_farm render_farm.cpp)
target_link_libraries(render_farm PRIVATE usher::usher)

foreach(plugin recently_used namespace_quota)
  add_library(${plugin} MODULE ${plugin}.cpp)
  target_link_libraries(${plugin} PRIVATE usher::plugins)
  set_target_properties(${plugin} PROPERTIES PREFIX "")
endforeach()
