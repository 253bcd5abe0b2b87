# What a user might build. It uses only the installed headers.
cmake_minimum_required(VERSION 3.25)
project(usher_outside LANGUAGES CXX)

if(NOT TARGET usher::usher)
  find_package(usher REQUIRED)
endif()

add_executable(host host.cpp)
target_link_libraries(host PRIVATE usher::usher)

add_library(probes MODULE probes.cpp)
target_link_libraries(probes PRIVATE usher::plugins)
set_target_properties(probes PROPERTIES PREFIX "")
