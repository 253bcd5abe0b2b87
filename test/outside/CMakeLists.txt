# What a user might build. It uses only the installed headers.
cmake_minimum_required(VERSION 3.25)
project(usher_outside LANGUAGES CXX)

if(NOT TARGET usher::usher)
  find_package(usher REQUIRED)
endif()

add_executable(host host.cpp)
target_link_libraries(host PRIVATE usher::usher)

foreach(plugin probes node_load)
  add_library(${plugin} MODULE ${plugin}.cpp)
  target_link_libraries(${plugin} PRIVATE usher::plugins)
  set_target_properties(${plugin} PROPERTIES PREFIX "")
endforeach()
